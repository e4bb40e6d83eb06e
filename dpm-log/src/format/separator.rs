//! Finds the table in the start of a file, and what separates its cells.

use super::delimited::records;
use super::header::{PROBED_ROWS, Table};
use crate::context::Context;
use crate::input::{Result, refuse};
use crate::options::Separator::{self, Bar, Comma, Semicolon, Space, Tab};
use crate::table::{Kind, Row, SAMPLED_ROWS, Sample, leading_digits, why_not};

/// Up to `count` rows of `head` that are not blank.
fn first_rows(head: &[u8], separator: Separator, count: usize) -> Result<Vec<Row>> {
    let (mut next, mut row, mut rows) = (records(head, separator), Row::default(), Vec::new());
    while rows.len() < count {
        match next(&mut row) {
            Ok(Some(_)) => rows.extend((!row.is_blank()).then(|| row.clone())),
            // Otherwise reading the whole file will meet the same fault, and report it.
            Err(problem) if rows.len() < 2 => return Err(problem),
            _ => break,
        }
    }
    Ok(rows)
}

pub fn find_table<'a>(head: &[u8], given: Option<Separator>, cx: &'a Context) -> Result<Table<'a>> {
    // In rising order of preference: the last seldom occur inside a cell.
    let candidates = [Space, Separator::None, Comma, Bar, Semicolon, Tab].into_iter();
    let merits = candidates.filter_map(|separator| Some((merit(head, separator, cx)?, separator)));
    let likeliest = || Some(merits.max_by_key(|&(merit, _)| merit)?.1);
    let separator = given.or_else(likeliest).unwrap_or(Comma);
    let rows = first_rows(head, separator, SAMPLED_ROWS)?;
    match (Table::find(rows.clone(), separator, cx), &rows[..]) {
        (Some(table), _) => Ok(table),
        (_, []) => refuse!("the file is empty"),
        _ if head.contains(&0) => {
            refuse!("this is not UTF-8 text, nor UTF-16 with a byte-order mark")
        }
        (_, [only]) => {
            refuse!(only.line => "there are no data rows, only this line without a time")
        }
        (_, [_, second, ..]) => {
            let cause = why_not(second.cell(0), None, "a time");
            refuse!(second.line => "{cause}, and no other row has a date, a time or a number (see --time-format, or --match with a group named time)")
        }
    }
}

/// A separator that only cuts up the date, or that the header lacks, is a last resort.
fn merit(head: &[u8], separator: Separator, cx: &Context) -> Option<[bool; 3]> {
    let is_none = separator == Separator::None;
    (is_none || head.contains(&separator.byte())).then_some(())?;
    let rows = first_rows(head, separator, PROBED_ROWS).ok()?;
    let Table { sample, header, .. } = Table::find(rows, separator, cx)?;
    let (titles, first) = (header.map_or(0, |header| header.len()), &sample.titles[0]);
    let header_fits = match is_none {
        // One comma may come before a unit.
        true => first.is_time() && first.text.matches(',').count() < 2,
        false => titles > 1 && !sample.kinds.iter().skip(titles).any(|kind| kind.is_value()),
    };
    // A separator that only a title row has finds values in that row alone.
    let is_value = |cell: &[u8]| Kind::of(cell, &sample.stamps).is_value();
    let mut valued = sample.rows.iter().filter(|row| row.cells().any(is_value));
    let has_values = sample.rows.len() < 4 || valued.nth(1).is_some();
    let has_stamps = sample.kinds.iter().any(|&kind| kind > Kind::Number);
    let splits = sample.kinds.len() > 1 && !(separator == Comma && splits_milliseconds(&sample));
    let merit = [header_fits || has_values, header_fits, has_stamps];
    (is_none || header_fits || splits).then_some(merit)
}

/// Whether the commas are those of times such as `18:17:03,042`.
fn splits_milliseconds(sample: &Sample) -> bool {
    let is_clock = |kind: &Kind| matches!(kind, Kind::Clock | Kind::DateAndClock);
    sample.kinds.iter().position(is_clock).is_some_and(|time| {
        sample.all(time + 1, |cell| leading_digits(cell) == 3)
            && !sample.all(time + 1, |cell| cell[0] != b'0' && cell.len() == 3)
    })
}
