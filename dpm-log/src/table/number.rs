//! Numbers in any region's spelling, brought to the one that the standard library parses.

use crate::options::{DecimalMark, Separator, TimeUnit};
use crate::text::quoted;

/// A number in two parts, since one float would lose the microseconds of an epoch time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    whole: i64,
    rest: f64,
    /// The unit that is written beside it.
    pub unit: Option<TimeUnit>,
}

impl Number {
    /// With no `mark`, accepts only a number that means the same under both.
    pub fn parse(cell: &[u8], mark: Option<DecimalMark>) -> Option<Self> {
        let is_plain = mark == Some(DecimalMark::Point) || !cell.contains(&b'.');
        let plain = str::from_utf8(cell).ok().filter(|_| is_plain);
        plain.and_then(Self::plain).or_else(|| match mark {
            Some(mark) => Self::regional(cell, mark),
            None => match Self::readings(cell) {
                [Some(point), Some(comma)] if point != comma => None,
                [point, comma] => point.or(comma),
            },
        })
    }

    /// What `cell` means with a decimal point, and with a decimal comma.
    pub fn readings(cell: &[u8]) -> [Option<Self>; 2] {
        [DecimalMark::Point, DecimalMark::Comma].map(|mark| Self::regional(cell, mark))
    }

    /// The first of its `readings`.
    pub fn either(cell: &[u8]) -> Option<Self> {
        let [point, comma] = Self::readings(cell);
        point.or(comma)
    }

    fn plain(text: &str) -> Option<Self> {
        // A float has too few digits for 1.28166481075232275e17, so move its point.
        if text.len() > 20
            && let Some((mantissa, exponent)) = text.split_once(['e', 'E'])
            && let (Some((first, digits)), Ok(places)) =
                (mantissa.split_once('.'), exponent.parse())
            && let Some((whole, fraction)) = digits.split_at_checked(places)
        {
            return Self::plain(&format!("{first}{whole}.{fraction}"));
        }
        let point = text.bytes().position(|byte| byte == b'.');
        let (whole, fraction) = text.split_at(point.unwrap_or(text.len()));
        let (whole, rest) = match whole.parse() {
            Ok(whole) if fraction.len() < 2 => (whole, 0.0),
            Ok(whole @ 1..) if !fraction.bytes().any(|byte| byte | 0x20 == b'e') => {
                (whole, fraction.parse().ok()?)
            }
            _ => (0, text.parse().ok().filter(|all: &f64| all.is_finite())?),
        };
        let unit = None;
        Some(Self { whole, rest, unit })
    }

    fn regional(cell: &[u8], mark: DecimalMark) -> Option<Self> {
        let (decimal, thousands) = match mark {
            DecimalMark::Point => ('.', ','),
            DecimalMark::Comma => (',', '.'),
        };
        let text = String::from_utf8_lossy(cell);
        let figures = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = match &text.trim()[figures.len()..] {
            "" => None,
            word => Some(TimeUnit::from_word(word)?),
        };
        let figures = figures.trim_end().replace('−', "-");
        let (whole, fraction) = figures.split_once(decimal).unwrap_or((&figures, ""));
        // The last of these stands for the no-break space of an 8-bit encoding.
        let is_mark = |c| c == thousands || "'’\u{a0}\u{2009}\u{202f}\u{fffd}".contains(c);
        let mut groups = whole.split(is_mark);
        let mut plain = groups.next()?.to_owned();
        let first = plain.trim_start_matches('-');
        let may_group = (1..=3).contains(&first.len()) && !first.starts_with('0');
        for group in groups {
            plain += Some(group).filter(|group| may_group && group.len() == 3)?;
        }
        plain.extend([".", fraction].into_iter().filter(|_| !fraction.is_empty()));
        Self::plain(&plain).map(|number| Self { unit, ..number })
    }

    pub fn value(self) -> f64 {
        self.whole as f64 + self.rest
    }

    /// In nanoseconds, if 1 is a `tick` of so many, or the unit that is written beside it.
    pub fn nanos(self, tick: f64) -> i128 {
        let tick = self.unit.map_or(tick, TimeUnit::nanos);
        let rest = self.whole as f64 * tick.fract() + self.rest * tick;
        (i128::from(self.whole) * i128::from(tick as i64)).saturating_add(rest.round() as i128)
    }
}

pub fn leading_digits(cell: &[u8]) -> usize {
    cell.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// The mark that a column's cells use, if they show it.
pub fn decimal_mark<'a>(
    cells: impl Iterator<Item = &'a [u8]>,
    separator: Separator,
) -> Option<DecimalMark> {
    let (mut points, mut commas) = (0, 0);
    let (mut largest_plain, mut largest_open, mut open_comma) = (0.0, None, false);
    for cell in cells {
        match Number::readings(cell).map(|reading| reading.map(Number::value)) {
            [Some(_), None] => points += 1,
            [None, Some(_)] => commas += 1,
            [Some(point), Some(comma)] if point == comma => {
                largest_plain = point.max(largest_plain)
            }
            [Some(point), Some(_)] => {
                largest_open = Some(point.max(largest_open.unwrap_or(0.0)));
                open_comma |= cell.contains(&b',');
            }
            [None, None] => {}
        }
    }
    // Failing those there is only 1,234 or 1.234. The second is a thousand where it follows 999.
    let is_point = match largest_open {
        _ if commas > points => return Some(DecimalMark::Comma),
        _ if points > 0 => true,
        Some(open) => !open_comma && open > largest_plain && separator != Separator::Semicolon,
        None => separator == Separator::Comma,
    };
    is_point.then_some(DecimalMark::Point)
}

/// Why `cell` is not the `expected` kind of number.
pub fn why_not(cell: &[u8], mark: Option<DecimalMark>, expected: &str) -> String {
    let cause = match (Number::parse(cell, mark), Number::readings(cell), cell) {
        (.., []) => return format!("expected {expected}, but the cell is empty"),
        (Some(_), ..) => &format!("is out of range for {expected}"),
        (_, [None, None], [_, _, b':', _, _, b'.' | b',', ..]) => {
            "has no hour (a spreadsheet drops it unless the format is yyyy-mm-dd hh:mm:ss.000)"
        }
        (_, [None, None], [.., b':', _, _, b'-', _, _, b':', _, _]) => {
            "is a range of times; keep only its start"
        }
        (_, [None, None], _) => &format!("is not {expected}"),
        (_, [Some(_), Some(_)], _) => {
            "may have a decimal mark or a thousands mark; choose with --decimal point|comma"
        }
        _ => "does not have the column's decimal mark (see --decimal)",
    };
    format!("{} {cause}", quoted(cell))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn either_mark_gives_the_standard_parsers_value(text in "-?[0-9]{1,11}(\\.[0-9]{0,14})?(e-?0?[01])?") {
            let expected: f64 = text.parse().unwrap();
            for (text, mark) in [(text.replace('.', ","), DecimalMark::Comma), (text, DecimalMark::Point)] {
                let nanos = Number::parse(text.as_bytes(), Some(mark)).unwrap().nanos(1e9) as f64;
                prop_assert!((nanos - expected * 1e9).abs() <= 0.5001 + 1e-6 * expected.abs());
            }
        }
    }
}
