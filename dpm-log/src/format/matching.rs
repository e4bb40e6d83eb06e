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

/// The groups follow the first `width` cells. Rows that do not match are marked, not dropped.
pub fn mark<'a>(mut rows: Rows<'a>, pattern: Regex, width: usize, cx: &'a Context) -> Rows<'a> {
    let names = pattern.capture_names().enumerate();
    let groups = Vec::from_iter(names.filter_map(|(group, name)| name.and(Some(group))));
    let mut found = pattern.capture_locations();
    Box::new(move |row| {
        row.is_unmatched = false;
        let is_row = rows(row)?;
        if !is_row || row.is_unmatched {
            return Ok(is_row);
        }
        row.is_unmatched = match groups.is_empty() {
            true => !pattern.is_match(&row.text),
            false => pattern.captures_read(&mut found, &row.text).is_none(),
        };
        if row.is_unmatched {
            cx.tally(row.line, "--match left out {lines}");
            return Ok(true);
        }
        row.record.truncate(width);
        (row.len()..width).for_each(|_| row.record.push_field(b""));
        for (start, end) in groups
            .iter()
            .map(|&group| found.get(group).unwrap_or((0, 0)))
        {
            row.record.push_field(&row.text[start..end]);
        }
        Ok(true)
    })
}

pub fn drop_unmatched(mut rows: Rows) -> Rows {
    Box::new(move |row| {
        while rows(row)? {
            if !row.is_unmatched {
                return Ok(true);
            }
        }
        Ok(false)
    })
}
