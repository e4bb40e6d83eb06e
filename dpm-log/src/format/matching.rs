//! `--match`: picks rows by their text, and adds a column for each named group.

use crate::input::{Problem, refuse};
use crate::notes::Notes;
use crate::table::row::{Row, Rows};
use crate::text::{printable, quoted};
use regex::bytes::{CaptureLocations, Regex};

pub fn compile(pattern: &str) -> Result<Regex, Problem> {
    Regex::new(pattern).or_else(|error| {
        let cause = printable(
            error
                .to_string()
                .rsplit("error: ")
                .next()
                .unwrap_or_default(),
        );
        refuse!("--match {} is not a regex: {cause}", quoted(pattern))
    })
}

pub struct Matching<'a> {
    rows: Box<dyn Rows + 'a>,
    pattern: Regex,
    /// The numbers of the named groups, which become the columns after the first `width`.
    groups: Vec<usize>,
    width: usize,
    found: CaptureLocations,
    keeps_others: bool,
}

impl<'a> Matching<'a> {
    pub fn new(
        rows: Box<dyn Rows + 'a>,
        pattern: &Regex,
        width: usize,
        keeps_others: bool,
    ) -> Self {
        let groups = (0..)
            .zip(pattern.capture_names())
            .filter_map(|(group, name)| name.and(Some(group)))
            .collect();
        let (found, pattern) = (pattern.capture_locations(), pattern.clone());
        Self {
            rows,
            pattern,
            groups,
            width,
            found,
            keeps_others,
        }
    }
}

impl Rows for Matching<'_> {
    fn read(&mut self, row: &mut Row, notes: &mut Notes) -> Result<bool, Problem> {
        while self.rows.read(row, notes)? {
            let text = self.rows.text(row);
            row.is_unmatched = match self.groups.is_empty() {
                true => !self.pattern.is_match(text),
                false => self.pattern.captures_read(&mut self.found, text).is_none(),
            };
            if row.is_unmatched {
                notes.tally("--match left out {lines}", row.line);
            } else if !self.groups.is_empty() {
                row.record.truncate(self.width);
                (row.record.len()..self.width).for_each(|_| row.record.push_field(b""));
                let spans = self
                    .groups
                    .iter()
                    .map(|&group| self.found.get(group).unwrap_or_default());
                row.record
                    .extend(spans.map(|(start, end)| &text[start..end]));
            }
            if !row.is_unmatched || self.keeps_others {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn text(&mut self, row: &Row) -> &[u8] {
        self.rows.text(row)
    }
}
