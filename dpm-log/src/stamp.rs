//! A cell that holds a date, a time of day, or both.

use super::clock::{Clock, Suffixes, clock, figures, suffixes};
use super::date::{Date, Order, date, skip_date_marks};
use super::scan::{digits, skip, skip_spaces};

/// A date, a time of day, or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub date: Option<Date>,
    pub clock: Option<Clock>,
}

/// Remembers the text before and after the last time of day, since most rows repeat both.
#[derive(Default)]
pub(super) struct StampParser {
    prefix: Vec<u8>,
    date: Option<Date>,
    suffix: Vec<u8>,
    suffixes: Suffixes,
}

impl StampParser {
    #[inline(always)]
    pub fn parse(&mut self, text: &[u8]) -> Option<Stamp> {
        if let Some((prefix, rest)) = text.split_at_checked(self.prefix.len())
            && same(prefix, &self.prefix)
        {
            if rest.is_empty() && self.date.is_some() {
                return Some(Stamp {
                    date: self.date,
                    clock: None,
                });
            }
            // A prefix that ends in a digit is a whole cell, and no part of a longer one.
            if !prefix.last().is_some_and(u8::is_ascii_digit)
                && let Some((local, suffix)) = figures(rest, false)
                && (same(suffix, &self.suffix) || self.learn_suffix(suffix))
            {
                return Some(Stamp {
                    date: self.date,
                    clock: Some(self.suffixes.apply(local)?),
                });
            }
        }
        self.parse_afresh(text)
    }

    fn learn_suffix(&mut self, text: &[u8]) -> bool {
        let Some((suffixes, [])) = suffixes(text) else {
            return false;
        };
        text.clone_into(&mut self.suffix);
        self.suffixes = suffixes;
        true
    }

    fn parse_afresh(&mut self, text: &[u8]) -> Option<Stamp> {
        // The quotes keep a spreadsheet from changing the text.
        let start = skip(text, b"[='\"");
        if let Some((clock, rest)) = clock(start, false) {
            let date = match skip(rest, b" ,") {
                [] => None,
                rest => Some(date(rest).filter(|(_, rest)| rest.is_empty())?.0),
            };
            return Some(Stamp {
                date,
                clock: Some(clock),
            });
        }
        let (mut date, after_date) = date(start)?;
        let rest = skip_spaces(skip(skip_date_marks(after_date), b" :_T@"));
        let rest = rest.strip_prefix(b"at ").unwrap_or(rest);
        let (clock, tail) = match skip(rest, b"]") {
            [] if date.has_year => (None, &[][..]),
            _ => clock(rest, true).map(|(clock, tail)| (Some(clock), tail))?,
        };
        match digits(tail) {
            _ if tail.is_empty() => {
                self.prefix = text[..text.len() - rest.len()].to_vec();
                self.date = Some(date);
            }
            // C's `ctime` puts the year last.
            (year, 4, [] | [b']']) if !date.has_year && date.order == Order::Known => {
                (date.parts[0], date.has_year) = (year as u16, true);
            }
            _ => return None,
        }
        Some(Stamp {
            date: Some(date),
            clock,
        })
    }
}

/// `memcmp` on an empty vector's dangling pointer costs some CPUs over 100 ns.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}
