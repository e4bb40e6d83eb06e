//! Numbers, kept exact: a float would lose the microseconds of an epoch time.

use super::scan::{append_digits, digits};
use super::{DecimalMark, Separator, TimeUnit};
use crate::text::quoted;

/// `digits` × 10^`exponent`, with the unit that was written beside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number {
    negative: bool,
    digits: u64,
    pub exponent: i32,
    pub unit: Option<TimeUnit>,
}

/// The greatest magnitude of a time, in microseconds: 146,000 years.
pub(super) const MAX_MICROS: i64 = 1 << 62;

const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut index) = ([1; 20], 1);
    while index < powers.len() {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

impl Number {
    /// With no `mark`, accepts only a number that means the same under both.
    #[inline(always)]
    pub fn parse(text: &[u8], mark: Option<DecimalMark>) -> Option<Self> {
        // Nearly every cell is a few digits with at most one mark.
        let (digits, rest) = append_digits(0, text);
        if (1..=19).contains(&text.len()) && rest.len() < text.len() {
            let plain = |digits, decimals: usize| {
                Some(Self {
                    negative: false,
                    digits,
                    exponent: -(decimals as i32),
                    unit: None,
                })
            };
            match rest {
                [] => return plain(digits, 0),
                [first, fraction @ ..] if mark.is_some_and(|mark| *first == mark.bytes().0) => {
                    if let (digits, []) = append_digits(digits, fraction) {
                        return plain(digits, fraction.len());
                    }
                }
                _ => {}
            }
        }
        match mark {
            Some(mark) => Self::parse_with(text, mark),
            None => match Self::readings(text) {
                [Some(point), Some(comma)] if point != comma => None,
                [point, comma] => point.or(comma),
            },
        }
    }

    /// What `text` means with a decimal point, and with a decimal comma.
    pub fn readings(text: &[u8]) -> [Option<Self>; 2] {
        [DecimalMark::Point, DecimalMark::Comma].map(|mark| Self::parse_with(text, mark))
    }

    fn parse_with(text: &[u8], mark: DecimalMark) -> Option<Self> {
        let (decimal, thousands) = mark.bytes();
        let text = String::from_utf8_lossy(text);
        let text = text.trim();
        let unsigned = text.strip_prefix(['-', '−']);
        let mut number = Self {
            negative: unsigned.is_some(),
            digits: 0,
            exponent: 0,
            unit: None,
        };
        let (whole, mut rest) = split_digits(unsigned.or(text.strip_prefix('+')).unwrap_or(text));
        number.push(whole, false);

        let group_marks = [
            char::from(thousands),
            '\'',
            '’',
            '\u{a0}',
            '\u{2009}',
            '\u{202f}',
            // The no-break space of an 8-bit encoding.
            char::REPLACEMENT_CHARACTER,
        ];
        while (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && let Some((group, after)) = rest.strip_prefix(group_marks).map(split_digits)
            && group.len() == 3
        {
            number.push(group, false);
            rest = after;
        }
        let (fraction, mut rest) = rest
            .strip_prefix(char::from(decimal))
            .map_or(("", rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        number.push(fraction, true);

        if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
            number.exponent += i32::from(exponent.parse::<i16>().ok()?);
            rest = "";
        }
        if !rest.is_empty() {
            number.unit = Some(TimeUnit::from_word(rest.trim_start())?);
        }
        Some(number)
    }

    /// Appends digits; those past the 19th only move the point.
    fn push(&mut self, digits: &str, fractional: bool) {
        for digit in digits.bytes() {
            if self.digits < POWERS_OF_TEN[18] {
                self.digits = 10 * self.digits + u64::from(digit - b'0');
                self.exponent -= i32::from(fractional);
            } else {
                self.exponent += i32::from(!fractional);
            }
        }
    }

    pub fn value(self) -> f64 {
        let scale = match POWERS_OF_TEN.get(self.exponent.unsigned_abs() as usize) {
            Some(&power) => power as f64,
            None => libm::exp10(f64::from(self.exponent.abs())),
        };
        let digits = if self.negative {
            -(self.digits as f64)
        } else {
            self.digits as f64
        };
        if self.exponent < 0 || self.digits == 0 {
            digits / scale
        } else {
            digits * scale
        }
    }

    /// To the nearest microsecond, in `unit` unless it has its own. `None` if out of range.
    #[inline(always)]
    pub fn micros(self, unit: TimeUnit) -> Option<i64> {
        let (factor, shift) = self.unit.unwrap_or(unit).micros();
        let exponent = self.exponent + shift;
        let micros = match (
            self.digits.checked_mul(factor),
            POWERS_OF_TEN.get(exponent.unsigned_abs() as usize),
        ) {
            (Some(scaled), Some(&power)) if exponent >= 0 => scaled.checked_mul(power)?,
            (Some(scaled), Some(&power)) => scaled / power + u64::from(scaled % power >= power / 2),
            _ => (Self { exponent, ..self }.value().abs() * factor as f64).round() as u64,
        };
        let micros = i64::try_from(micros)
            .ok()
            .filter(|&micros| micros < MAX_MICROS)?;
        Some(if self.negative { -micros } else { micros })
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

impl DecimalMark {
    /// The decimal mark and the thousands mark.
    fn bytes(self) -> (u8, u8) {
        match self {
            Self::Point => (b'.', b','),
            Self::Comma => (b',', b'.'),
        }
    }

    /// The mark that a column's cells use, if they show it.
    pub(super) fn detect<'a>(
        cells: impl Iterator<Item = &'a [u8]>,
        separator: Separator,
    ) -> Option<Self> {
        let (mut points, mut commas) = (0, 0);
        let (mut largest_plain, mut largest_open, mut open_comma) = (0.0, None, false);
        for cell in cells {
            match Number::readings(cell) {
                [Some(_), None] => points += 1,
                [None, Some(_)] => commas += 1,
                [Some(point), Some(comma)] if point == comma => {
                    largest_plain = point.value().max(largest_plain)
                }
                [Some(point), Some(_)] => {
                    largest_open = Some(point.value().max(largest_open.unwrap_or(0.0)));
                    open_comma |= cell.contains(&b',');
                }
                [None, None] => {}
            }
        }
        if points + commas > 0 {
            return Some(if points >= commas {
                Self::Point
            } else {
                Self::Comma
            });
        }
        // What is left is 1,234 or 1.234. The second is a thousand where it follows 999.
        let point = match largest_open {
            Some(open) => !open_comma && open > largest_plain && separator != Separator::Semicolon,
            None => separator == Separator::Comma,
        };
        point.then_some(Self::Point)
    }
}

/// Why `cell` is not the `expected` kind of number.
#[cold]
pub(super) fn why_not(cell: &[u8], mark: Option<DecimalMark>, expected: &str) -> String {
    let text = quoted(cell);
    match (Number::parse(cell, mark), Number::readings(cell)) {
        _ if cell.is_empty() => format!("expected {expected}, but the cell is empty"),
        (Some(_), _) => format!("{text} is out of range for {expected}"),
        (None, [None, None]) if is_minutes_and_seconds(cell) => format!(
            "{text} has no hour (a spreadsheet drops it unless the format is yyyy-mm-dd hh:mm:ss.000)"
        ),
        (None, [None, None]) => format!("{text} is not {expected}"),
        (None, [Some(_), Some(_)]) => format!(
            "{text} may have a decimal mark or a thousands mark; choose with --decimal point|comma"
        ),
        (None, _) => format!("{text} does not have the column's decimal mark (see --decimal)"),
    }
}

fn is_minutes_and_seconds(cell: &[u8]) -> bool {
    matches!(digits(cell), (_, 1.., [b':', _, _, b'.' | b',', ..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn numbers_agree_with_the_standard_parser(text in "-?[0-9]{1,11}(\\.[0-9]{0,14})?(e-?0?[01])?") {
            let expected: f64 = text.parse().unwrap();
            let number = Number::parse(text.as_bytes(), Some(DecimalMark::Point)).unwrap();
            prop_assert!((number.value() - expected).abs() <= 1e-14 * expected.abs());
            let micros = number.micros(TimeUnit::Seconds).unwrap() as f64;
            prop_assert!((micros - expected * 1e6).abs() <= 0.5001 + 1e-9 * expected.abs());
        }
    }
}
