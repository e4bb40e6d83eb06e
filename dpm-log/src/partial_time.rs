//! Keeps a column that has only part of the time from being taken for all of it.

use super::kind::Kind;
use super::scan::digits;
use super::table::Table;
use super::time_column::TimeColumn;
use super::title::Timelike;
use super::{Problem, time_unit};
use crate::text::quoted;

/// Refuses `time` if another column may have the rest. The `taken` columns have other jobs.
pub(super) fn rule_out(table: &Table, time: &TimeColumn, taken: &[usize]) -> Result<(), Problem> {
    let (used, main) = (time.columns(), time.main());
    let others = table.columns().filter(|column| {
        !used.contains(column) && !taken.contains(column) && table.varies(*column)
    });
    let (kind, is_dated) = match *time {
        TimeColumn::Number(_) => (
            Kind::Number,
            time_unit::epoch(&table.values(main)).is_some(),
        ),
        TimeColumn::Stamp { kind, date, .. } => {
            (kind, kind == Kind::DateAndClock || date.is_some())
        }
    };
    let lacks_fraction = !table.cells(main).any(ends_in_fraction);
    let mut parts = others.clone().filter(|&column| {
        (!is_dated && is_calendar_part(table, column))
            || (lacks_fraction && column == used[used.len() - 1] + 1 && is_fraction(table, column))
    });
    if let Some(part) = parts.next() {
        return Err(spread_over(table, [main, part]));
    }
    let mut clocks = others
        .filter(|&column| table.cells(column).all(has_clock) && !table.title(column).is_span());
    let (doubt, column) = match (kind, clocks.next()) {
        (Kind::Date, Some(column)) => (
            "is not a time of day that can be read; write it like 23:59:30.5",
            column,
        ),
        (Kind::Clock, _) if !is_dated && may_lack_hours(table, main) => (
            "may be minutes and seconds; add the hours, or if it has them give --time-column",
            main,
        ),
        _ => return Ok(()),
    };
    let first = &table.sample[0];
    let cause = format!(
        "{} in {} {doubt}",
        quoted(first.cell(column)),
        table.name(column)
    );
    Err(Problem::at(first.line, cause))
}

pub(super) fn spread_over(table: &Table, columns: impl IntoIterator<Item = usize>) -> Problem {
    Problem::new(format!(
        "{} may each hold part of the time; join them into one column, or use one alone with --time-column",
        table.names(columns)
    ))
}

pub(super) fn is_calendar_number(table: &Table, time: &TimeColumn) -> bool {
    matches!(*time, TimeColumn::Number(column) if is_calendar_part(table, column))
}

fn is_calendar_part(table: &Table, column: usize) -> bool {
    let title = table.title(column);
    table.kind(column) == Kind::Date
        || (title.words.len() == 1
            && title.has(&["date", "year", "month", "day", "hour", "minute"]))
}

/// As `tv_usec` or `Millisecond`: titled with a unit alone, and always under a second.
fn is_fraction(table: &Table, column: usize) -> bool {
    let (title, values) = (table.title(column), table.values(column));
    let is_unit_alone = title.timelike() == Timelike::Wholly || title.has(&["tv"]);
    title.unit().is_some_and(|unit| {
        is_unit_alone
            && unit.seconds() < 1.0
            && !values.is_empty()
            && values.iter().all(|value| value * unit.seconds() < 1.0)
    })
}

fn ends_in_fraction(cell: &[u8]) -> bool {
    let seconds = cell.rsplit(|&byte| byte == b':').next().unwrap_or(cell);
    matches!(digits(seconds), (_, _, [b'.' | b',', ..]))
}

fn has_clock(cell: &[u8]) -> bool {
    cell.windows(4)
        .any(|part| matches!(part, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']))
}

/// Whether times such as `12:30` are titled `mm:ss`, or run past any hour of the day.
fn may_lack_hours(table: &Table, column: usize) -> bool {
    let mut cells = table.cells(column);
    cells
        .clone()
        .all(|cell| matches!(digits(cell), (_, _, [b':', _, _])))
        && (table.title(column).has(&["ss", "sec", "s"]) || cells.any(|cell| digits(cell).0 > 24))
}
