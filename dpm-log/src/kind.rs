//! What a cell holds.

use super::number::Number;
use super::stamp::StampParser;

/// In rising order of likeness to a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Empty,
    Text,
    Number,
    Clock,
    Date,
    DateAndClock,
}

impl Kind {
    pub fn of(cell: &[u8]) -> Self {
        if !cell.iter().any(u8::is_ascii_digit) {
            return if cell.is_empty() {
                Self::Empty
            } else {
                Self::Text
            };
        }
        if Number::readings(cell) != [None, None] {
            return Self::Number;
        }
        match StampParser::default()
            .parse(cell)
            .map(|stamp| (stamp.date, stamp.clock))
        {
            Some((Some(_), Some(_))) => Self::DateAndClock,
            Some((Some(_), None)) => Self::Date,
            Some((None, _)) => Self::Clock,
            None => Self::Text,
        }
    }

    pub fn is_value(self) -> bool {
        self > Self::Text
    }
}
