//! `--match`: picks rows by their text, and adds a column for each named group.

use crate::context::Context;
use crate::input::{Result, refuse};
use crate::table::Rows;
use crate::text::{printable, quoted};
use regex::bytes::Regex;

pub fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).or_else(|error| {
        let error = error.to_string();
        let cause = printable(error.rsplit("error: ").next().unwrap_or(&error));
        refuse!("--match {} is not a regex: {cause}", quoted(pattern))
    })
}

/// The groups follow the first `width` cells. Rows that do not match are marked if it `keeps` them.
pub fn mark<'a>(
    mut rows: Rows<'a>,
    only: Regex,
    width: usize,
    keeps: bool,
    cx: &'a Context,
) -> Rows<'a> {
    let names = only.capture_names().enumerate();
    let groups = Vec::from_iter(names.filter_map(|(group, name)| name.and(Some(group))));
    let mut found = only.capture_locations();
    Box::new(move |row| {
        row.is_unmatched = false;
        while rows(row)? {
            let is_match = !row.is_unmatched && only.is_match(&row.text);
            if is_match && !groups.is_empty() {
                only.captures_read(&mut found, &row.text);
                row.record.truncate(width);
                (row.len()..width).for_each(|_| row.record.push_field(b""));
                let spans = groups.iter().map(|&at| found.get(at).unwrap_or((0, 0)));
                spans.for_each(|(start, end)| row.record.push_field(&row.text[start..end]));
            } else if !is_match && !row.is_unmatched {
                cx.tally(row.line, "--match left out {lines}");
            }
            if is_match || keeps {
                row.is_unmatched = !is_match;
                return Ok(true);
            }
        }
        Ok(false)
    })
}
