//! Dates, in the spellings that logs use.

use super::scan::{digits, skip, word};

/// A date as written, which the whole log may be needed to make sense of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Date {
    /// Year, month and day if `order` is known; otherwise as written.
    pub parts: [u16; 3],
    pub order: Order,
    /// If not, the year's part is zero.
    pub has_year: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Known,
    /// `01/02/2024`
    Open,
    /// `01.02.2024`, which no region writes with the month first.
    Dotted,
}

#[derive(Clone, Copy)]
enum Part {
    Short(u16),
    Year(u16),
    Month(u16),
}

/// The date that `text` starts with, and the rest.
pub(super) fn date(text: &[u8]) -> Option<(Date, &[u8])> {
    let mut rest = match word(text) {
        (name, rest) if position(name, &WEEKDAYS).is_some() => skip(rest, b" ,."),
        _ => text,
    };
    let known = |year, month, day| Date {
        parts: [year, month, day],
        order: Order::Known,
        has_year: true,
    };
    if let (_, 8 | 14, _) = digits(rest) {
        let [year, month, day] = [0..4, 4..6, 6..8].map(|part| digits(&rest[part]).0 as u16);
        let plausible =
            (1970..2100).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day);
        return plausible.then(|| (known(year, month, day), &rest[8..]));
    }

    let (mut parts, mut marks) = ([None; 3], [None; 3]);
    for (index, slot) in parts.iter_mut().enumerate() {
        let next = if index == 0 {
            rest
        } else {
            skip_date_marks(rest)
        };
        let (part, after) = match (digits(next), word(next)) {
            ((_, 1 | 2, [b':', ..]), _) if rest.first() == Some(&b' ') => break,
            ((value, 1 | 2, after), _) => (Part::Short(value as u16), after),
            ((value, 4, after), _) => (Part::Year(value as u16), after),
            (_, (name, after)) => (Part::Month(position(name, &MONTHS)? + 1), after),
        };
        marks[index] = rest.first().copied();
        *slot = Some(part);
        rest = after;
    }

    use Part::{Month, Short, Year};
    let mark = marks[1];
    let open = |parts, has_year| Date {
        parts,
        order: if mark == Some(b'.') {
            Order::Dotted
        } else {
            Order::Open
        },
        has_year,
    };
    let punctuated =
        matches!(mark, Some(b'-' | b'/' | b'.')) && marks[2].is_none_or(|next| Some(next) == mark);
    let is_marked = punctuated || mark.is_some_and(|mark| !mark.is_ascii());
    let date = match (parts[0]?, parts[1]?, parts[2]) {
        (Year(year), Month(month), Some(Short(day))) => known(year, month, day),
        (Year(year), Short(month), Some(Short(day))) if is_marked => known(year, month, day),
        (Short(a), Short(b), Some(Year(c) | Short(c))) if punctuated => open([a, b, c], true),
        (Short(a), Short(b), None) if punctuated && mark != Some(b'.') => open([a, b, 0], false),
        (Short(day), Month(month), year) | (Month(month), Short(day), year) => match year {
            Some(Year(year) | Short(year)) => known(year, month, day),
            None => Date {
                has_year: false,
                ..known(0, month, day)
            },
            Some(Month(_)) => return None,
        },
        _ => return None,
    };
    Some((date, rest))
}

/// Skips punctuation, and the Chinese and Japanese signs for year, month and day.
pub(super) fn skip_date_marks(text: &[u8]) -> &[u8] {
    let after_sign = ["年", "月", "日"]
        .iter()
        .find_map(|sign| text.strip_prefix(sign.as_bytes()));
    skip(after_sign.unwrap_or(text), b" ,-/.")
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// Which of `names` starts with `word`, of three letters or more.
fn position(word: &[u8], names: &[&str]) -> Option<u16> {
    let matches = |name: &&str| {
        name.as_bytes()
            .get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    (word.len() >= 3)
        .then(|| names.iter().position(matches))?
        .map(|index| index as u16)
}
