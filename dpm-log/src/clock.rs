//! Times of day, on either clock and in any zone.

use super::scan::{digits, skip, skip_spaces, two_digits, word};

pub(super) const HOUR: i64 = 3_600_000_000;
pub(super) const DAY: i64 = 24 * HOUR;

/// A time of day, in microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Clock {
    pub local: i64,
    /// East of UTC.
    pub offset: Option<i64>,
}

/// A time of day with its suffixes, and the rest of the text.
pub(super) fn clock(text: &[u8], after_date: bool) -> Option<(Clock, &[u8])> {
    let (local, rest) = figures(text, after_date)?;
    let (suffixes, rest) = suffixes(rest)?;
    Some((suffixes.apply(local)?, rest))
}

/// Hours, minutes and seconds, in microseconds. After a date, the colons may also be dots or
/// dashes, or be left out.
#[inline(always)]
pub(super) fn figures(text: &[u8], after_date: bool) -> Option<(i64, &[u8])> {
    let hours = match two_digits(text) {
        Some((hour, rest @ [b':', ..])) => (hour, 2, rest),
        _ => digits(text),
    };
    let (hour, minute, second, mut rest) = match hours {
        (all, 6, rest) if after_date => (all / 10_000, all / 100 % 100, Some(all % 100), rest),
        (hour, 1..=4, &[mark, ref rest @ ..])
            if mark == b':' || (after_date && matches!(mark, b'.' | b'-')) =>
        {
            match two_digits(rest)? {
                (minute, [next, rest @ ..]) if *next == mark => {
                    let (second, rest) = two_digits(rest)?;
                    (hour, minute, Some(second), rest)
                }
                (minute, rest) => (hour, minute, None, rest),
            }
        }
        _ => return None,
    };
    if minute > 59 || second > Some(60) {
        return None;
    }
    let mut local = ((hour * 60 + minute) * 60 + second.unwrap_or(0)) * 1_000_000;
    if let (Some(_), [b'.' | b',', fraction @ ..]) = (second, rest) {
        let (value, length);
        (value, length, rest) = digits(fraction);
        local += match [0, 100_000, 10_000, 1_000, 100, 10, 1].get(length) {
            Some(scale) => value * scale,
            // The seventh decimal rounds the sixth.
            None => (digits(&fraction[..7]).0 + 5) / 10,
        };
        // Zephyr writes microseconds after a comma.
        if let (3, [b',', micros @ ..]) = (length, rest)
            && let (micros, 3, after) = digits(micros)
        {
            (local, rest) = (local + micros, after);
        }
    }
    Some((local, rest))
}

/// What may follow the figures: AM or PM, and a zone.
#[derive(Clone, Copy, Default)]
pub(super) struct Suffixes {
    /// When the half of the day starts, on a 12-hour clock.
    half: Option<i64>,
    offset: Option<i64>,
}

impl Suffixes {
    #[inline(always)]
    pub fn apply(self, local: i64) -> Option<Clock> {
        let local = match self.half {
            None => local,
            Some(half) if local < 12 * HOUR => half + local,
            Some(half) if local < 13 * HOUR => half + local - 12 * HOUR,
            Some(_) => return None,
        };
        Some(Clock {
            local,
            offset: self.offset,
        })
    }
}

pub(super) fn suffixes(text: &[u8]) -> Option<(Suffixes, &[u8])> {
    let (mut rest, mut half) = (skip_spaces(text), None);
    if let [letter @ (b'a' | b'A' | b'p' | b'P'), after @ ..] = rest
        && let [b'm' | b'M', after @ ..] = skip_spaces(skip(after, b"."))
    {
        half = Some(if letter.eq_ignore_ascii_case(&b'p') {
            12 * HOUR
        } else {
            0
        });
        rest = skip_spaces(skip(after, b"."));
    }
    let mut offset = zone(&mut rest);
    if let [sign @ (b'+' | b'-'), after @ ..] = rest {
        let (hours, minutes, after) = match digits(after) {
            (both, 4, after) => (both / 100, both % 100, after),
            (hours, 1 | 2, [b':', after @ ..]) => {
                two_digits(after).map(|(minutes, after)| (hours, minutes, after))?
            }
            // Standing apart, -12 is more likely a number in the next column.
            (hours, 1 | 2, after) if offset.is_some() || rest.len() == text.len() => {
                (hours, 0, after)
            }
            _ => return None,
        };
        if hours > 14 || minutes > 59 {
            return None;
        }
        offset = Some((hours * 60 + minutes) * (HOUR / 60) * if *sign == b'-' { -1 } else { 1 });
        rest = skip_spaces(after);
        zone(&mut rest);
    }
    // Java names the region too.
    if offset.is_some() && matches!(rest, [b'[', b'A'..=b'Z', .., b']']) && !rest.contains(&b' ') {
        rest = &[];
    }
    Some((Suffixes { half, offset }, skip(rest, b" ]'\"")))
}

/// Only differences matter, so a name that two regions share does no harm.
fn zone(rest: &mut &[u8]) -> Option<i64> {
    let (name, after) = word(rest);
    let hours = match name {
        b"Z" | b"z" | b"UTC" | b"GMT" | b"WET" => 0,
        b"CET" | b"BST" | b"WEST" => 1,
        b"CEST" | b"EET" => 2,
        b"EEST" | b"MSK" => 3,
        b"JST" | b"KST" => 9,
        b"AEST" => 10,
        b"AEDT" => 11,
        b"EDT" => -4,
        b"EST" | b"CDT" => -5,
        b"CST" | b"MDT" => -6,
        b"MST" | b"PDT" => -7,
        b"PST" => -8,
        _ => return None,
    };
    *rest = after;
    Some(hours * HOUR)
}
