//! Works out the unit of times that are plain numbers.

use super::number::Number;
use super::scan::digits;
use super::table::Table;
use super::{DecimalMark, Notes, Problem, TimeUnit};
use std::ops::Range;

/// Unix time from 1990 to 2100.
const UNIX_SECONDS: Range<f64> = 6.3e8..4.1e9;
/// The same years as a spreadsheet's serial dates.
const SERIAL_DAYS: Range<f64> = 32_874.0..73_050.0;

/// Each clock's name, its unit, and the seconds from its epoch to that of Unix.
const EPOCHS: [(&str, TimeUnit, f64); 6] = [
    ("Windows FILETIME", TimeUnit::Filetime, 11_644_473_600.0),
    (".NET time", TimeUnit::Filetime, 62_135_596_800.0),
    ("Unix time", TimeUnit::Seconds, 0.0),
    ("Unix time", TimeUnit::Milliseconds, 0.0),
    ("Unix time", TimeUnit::Microseconds, 0.0),
    ("Unix time", TimeUnit::Nanoseconds, 0.0),
];

/// The clock by which nearly all `values` are recent dates, close enough together to be a log.
pub(super) fn epoch(values: &[f64]) -> Option<(&'static str, TimeUnit)> {
    EPOCHS.into_iter().find_map(|(name, unit, offset)| {
        let dates = values.iter().map(|value| value * unit.seconds() - offset);
        let recent: Vec<_> = dates.filter(|date| UNIX_SECONDS.contains(date)).collect();
        let plausible = !recent.is_empty()
            && 10 * recent.len() >= 9 * values.len()
            && mean_step(&recent) < 7.0 * 86_400.0;
        plausible.then_some((name, unit))
    })
}

fn mean_step(values: &[f64]) -> f64 {
    let (least, most) = values
        .iter()
        .fold((f64::MAX, f64::MIN), |(least, most), &value| {
            (least.min(value), most.max(value))
        });
    (most - least).max(0.0) / (values.len().max(2) - 1) as f64
}

/// The unit of `column`, from its cells, its title or the size of its numbers.
pub(super) fn detect(
    table: &Table,
    column: usize,
    mark: Option<DecimalMark>,
    notes: &mut Notes,
) -> Result<TimeUnit, Problem> {
    let numbers: Vec<_> = table
        .cells(column)
        .filter_map(|cell| Number::parse(cell, mark))
        .collect();
    let values: Vec<_> = numbers.iter().map(|number| number.value()).collect();
    let name = table.name(column);
    let ask = |doubt: &str, choices: &str| {
        Err(Problem::new(format!(
            "{name} {doubt}; choose with --time-unit {choices}"
        )))
    };

    let stated = table
        .title(column)
        .unit()
        .or(numbers.first().and_then(|number| number.unit));
    let epoch = epoch(&values);
    if epoch.is_some() && numbers.len() > 2 && numbers.iter().all(|number| number.exponent > 3) {
        return Err(Problem::new(format!(
            "the times in {name} have lost their last digits, as in a spreadsheet; export them in full"
        )));
    }
    if epoch.is_none() && is_packed(table, column) {
        return Err(Problem::new(format!(
            "{name} looks like dates or times of day without their separators; write them like 2024-01-31 23:59:30, or give --time-unit if they are plain numbers"
        )));
    }
    match (stated, epoch) {
        (_, None) if table.title(column).has_unknown_unit() => ask(
            "has a unit that is not known here",
            "s|ms|us|ns|min|h, or convert it to one of those",
        ),
        (Some(unit), Some((clock, other))) if unit.seconds() > other.seconds() => ask(
            &format!(
                "is titled {}, but looks like {clock} in {}",
                unit.name(),
                other.name()
            ),
            "s|ms|us|ns|filetime",
        ),
        (Some(unit), _) => Ok(unit),
        (None, Some((clock, unit))) => {
            notes
                .reading
                .push(format!("The times are {clock}, judging by their size."));
            Ok(unit)
        }
        // Reading the rows will say what is wrong with them.
        _ if values.is_empty() => Ok(TimeUnit::Seconds),
        _ if values.iter().all(|value| SERIAL_DAYS.contains(value)) => {
            ask("may hold seconds or a spreadsheet's serial dates", "s|d")
        }
        _ if values.iter().all(|value| value.fract() == 0.0) && mean_step(&values) >= 100.0 => ask(
            "has no unit, and its large whole steps may be a fraction of a second each",
            "s|ms|us|ns",
        ),
        _ => {
            notes.warnings.push(format!(
                "assumed that {name} is in seconds (see --time-unit)"
            ));
            Ok(TimeUnit::Seconds)
        }
    }
}

/// Whether the cells are like `202401312359`, `240131235930` or `235930`.
fn is_packed(table: &Table, column: usize) -> bool {
    let width = digits(table.sample[0].cell(column)).1;
    let fits = |cell: &[u8]| {
        let is_under = |at: usize, limit| digits(&cell[at..at + 2]).0 < limit;
        digits(cell).1 == width
            && match width {
                // Fewer rows could fit by chance.
                6 => {
                    table.sample.len() >= 20
                        && is_under(0, 24)
                        && is_under(2, 60)
                        && is_under(4, 60)
                }
                12 | 17 => is_under(8, 60) && is_under(10, 60) && is_under(6, 32),
                _ => false,
            }
    };
    table.title(column).unit().is_none() && table.cells(column).all(fits)
}
