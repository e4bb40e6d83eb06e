//! Finds the columns that hold dates and times of day.

use super::kind::Kind;
use super::scan::digits;
use super::stamp::StampParser;
use super::table::Table;
use super::time_column::TimeColumn;
use super::{Problem, Separator};
use crate::text::quoted;
use std::ops::Range;

/// Every date, time of day, or pairing of the two.
pub(super) fn stamps(table: &Table, named: &[usize]) -> Vec<TimeColumn> {
    let mut found: Vec<(Range<usize>, Kind)> = Vec::new();
    let mut start = 0;
    while start < table.kinds.len() {
        let span = longest_stamp(table, start);
        start = span.as_ref().map_or(start + 1, |(cells, _)| cells.end);
        found.extend(span);
    }
    let is_date = |(cells, kind): &&(Range<usize>, Kind)| *kind == Kind::Date && cells.len() == 1;
    let dates: Vec<_> = found
        .iter()
        .filter(is_date)
        .map(|(cells, _)| cells.start)
        .collect();
    let mut stamps: Vec<_> = found
        .iter()
        .map(|(cells, kind)| {
            let distance =
                |&date: &usize| (!named.contains(&date), date.abs_diff(cells.start), date);
            let is_clock = *kind == Kind::Clock && !table.title(cells.start).is_span();
            let date = dates
                .iter()
                .copied()
                .min_by_key(distance)
                .filter(|_| is_clock);
            TimeColumn::Stamp {
                cells: cells.clone(),
                kind: *kind,
                date,
            }
        })
        .collect();
    let paired: Vec<_> = stamps
        .iter()
        .filter_map(|stamp| match stamp {
            TimeColumn::Stamp { date, .. } => *date,
            TimeColumn::Number(_) => None,
        })
        .collect();
    stamps.retain(|stamp| !paired.contains(&stamp.main()));
    stamps
}

/// The most cells from `start` that make a date or a time in most rows.
fn longest_stamp(table: &Table, start: usize) -> Option<(Range<usize>, Kind)> {
    let rows = &table.sample[..table.sample.len().min(40)];
    let completes_start = |cell: &[u8]| {
        let is_packed_clock = digits(cell).1 == 6 && table.title(start + 1).words == ["time"];
        is_packed_clock || cell.eq_ignore_ascii_case(b"am") || cell.eq_ignore_ascii_case(b"pm")
    };
    let longest = match table.separator {
        // As in "Thu Nov 16 6:17:03 PM CET 2023".
        Separator::Space => 7,
        _ => 1 + usize::from(rows.iter().any(|row| completes_start(row.cell(start + 1)))),
    };
    // 20231116 is a date only if nothing says that it is a number.
    let title = table.title(start);
    let may_be_date = title.unit().is_none()
        && (title.has(&["date", "day"]) || digits(rows[0].cell(start)).1 == 14);
    let mut buffer = Vec::new();
    (1..=longest)
        .rev()
        .map(|length| start..start + length)
        .find_map(|cells| {
            if cells.len() == 1 && table.kind(start) == Kind::Number && !may_be_date {
                return None;
            }
            let complete = rows
                .iter()
                .filter(|row| !row.cell(cells.end - 1).is_empty());
            let parsed: Vec<_> = complete
                .filter_map(|row| StampParser::default().parse(row.joined(&cells, &mut buffer)))
                .collect();
            let dated = parsed.iter().any(|stamp| stamp.date.is_some());
            // A spreadsheet pads a date with midnight.
            let timed = parsed
                .iter()
                .any(|stamp| stamp.clock.is_some_and(|clock| clock.local != 0));
            let kind = match (dated, timed) {
                (true, true) => Kind::DateAndClock,
                (true, false) => Kind::Date,
                (false, _) => Kind::Clock,
            };
            (2 * parsed.len() >= rows.len()).then_some((cells, kind))
        })
}

/// Refuses `06:00-06:15`, whose end would be read as an offset from UTC.
pub(super) fn rule_out_ranges(table: &Table, column: usize) -> Result<(), Problem> {
    let halves = |row: usize| {
        let cell = table.sample.get(row)?.cell(column);
        let dash = memchr::memrchr(b'-', cell)?;
        Some((&cell[..dash], &cell[dash + 1..]))
    };
    let ends_where_next_starts = |row: usize| {
        matches!((halves(row), halves(row + 1)), (Some((_, end)), Some((start, next_end)))
            if end.contains(&b':') && start.ends_with(end) && next_end != end)
    };
    match (0..table.sample.len()).find(|&row| ends_where_next_starts(row)) {
        Some(row) => Err(Problem::at(
            table.sample[row].line,
            format!(
                "{} is a range of times; keep only its start",
                quoted(table.sample[row].cell(column))
            ),
        )),
        None => Ok(()),
    }
}
