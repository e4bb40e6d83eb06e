//! What a cell or a column holds.

use super::number::Number;
use crate::time::{Stamp, Stamps};

/// In rising order of likeness to a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Empty,
    Text,
    Number,
    Clock,
    Date,
    DateAndClock,
}

impl Kind {
    pub fn of(cell: &[u8], stamps: &Stamps) -> Self {
        let is_number = || Number::either(cell).is_some();
        match cell {
            [] => Self::Empty,
            _ if !cell.iter().any(u8::is_ascii_digit) => Self::Text,
            _ if stamps.format.is_none() && is_number() => Self::Number,
            _ => match stamps.parse(cell).filter(Stamp::exists) {
                Some(Stamp { date: None, .. }) => Self::Clock,
                Some(Stamp { nanos: None, .. }) => Self::Date,
                Some(_) => Self::DateAndClock,
                None if is_number() => Self::Number,
                None => Self::Text,
            },
        }
    }

    /// The commonest, apart from `Empty`.
    pub fn vote(kinds: impl Iterator<Item = Self>) -> Self {
        let mut kinds: Vec<_> = kinds.filter(|&kind| kind != Self::Empty).collect();
        kinds.sort_unstable();
        let commonest = kinds.chunk_by(PartialEq::eq).max_by_key(|run| run.len());
        commonest.map_or(Self::Empty, |run| run[0])
    }

    pub fn is_value(self) -> bool {
        self > Self::Text
    }
}
