//! Works out the unit of times that are plain numbers.

use crate::input::{Problem, refuse};
use crate::notes::Notes;
use crate::options::{DecimalMark, TimeUnit};
use crate::table::number::Number;
use crate::table::preview::Preview;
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
pub fn epoch(values: &[f64]) -> Option<(&'static str, TimeUnit)> {
    EPOCHS.into_iter().find_map(|(name, unit, offset)| {
        let dates = values
            .iter()
            .map(|value| value * unit.nanos() / 1e9 - offset);
        let recent = Vec::from_iter(dates.filter(|date| UNIX_SECONDS.contains(date)));
        let are_most = !recent.is_empty() && 10 * recent.len() >= 9 * values.len();
        (are_most && mean_step(&recent) < 7.0 * 86_400.0).then_some((name, unit))
    })
}

fn mean_step(values: &[f64]) -> f64 {
    let [least, most] =
        [f64::min, f64::max].map(|pick| values.iter().copied().fold(values[0], pick));
    (most - least) / (values.len().max(2) - 1) as f64
}

/// The unit of `column`, from its cells, its title or the size of its numbers.
pub fn detect(
    preview: &Preview,
    column: usize,
    mark: Option<DecimalMark>,
    notes: &mut Notes,
) -> Result<TimeUnit, Problem> {
    let numbers = Vec::from_iter(
        preview
            .cells(column)
            .filter_map(|cell| Number::parse(cell, mark)),
    );
    let values = Vec::from_iter(numbers.iter().map(|number| number.value()));
    let (name, title, epoch) = (
        preview.name(column),
        &preview.titles[column],
        epoch(&values),
    );
    let stated = title
        .unit()
        .or(numbers.first().and_then(|number| number.unit));
    let is_rounded =
        |cell: &[u8]| matches!(cell, [start @ .., b'E' | b'e', b'+', _, _] if start.len() < 8);
    // Firmware counts ticks or milliseconds. Seconds that someone typed start small, and stay so.
    let may_be_ticks = preview
        .cells(column)
        .all(|cell| !cell.iter().any(|byte| b".,".contains(byte)))
        && (preview.console.is_some()
            || title.has("uptime")
            || title.ends_oddly()
            || values.iter().all(|&value| value >= 100.0));
    match (stated, epoch) {
        (_, Some(_)) if numbers.len() > 2 && preview.cells(column).all(is_rounded) => {
            refuse!(
                "the times in {name} have lost their last digits, as in a spreadsheet; export them in full"
            )
        }
        (None, None) if is_packed(preview, column) => {
            refuse!(
                "{name} looks like dates or times of day without their separators; give a --time-format such as %H%M%S, or --time-unit if they are plain numbers"
            )
        }
        (_, None) if title.has_unknown_unit() => {
            refuse!("{name} has a unit that is not known here; give --time-unit or --tick-rate")
        }
        (Some(unit), Some((clock, other))) if unit.nanos() > other.nanos() => {
            let (unit, other) = (unit.name(), other.name());
            refuse!(
                "{name} is titled {unit}, but looks like {clock} in {other}; choose with --time-unit"
            )
        }
        (Some(unit), _) => Ok(unit),
        (None, Some((clock, unit))) if !title.has("uptime tick ticks cycles jiffies") => {
            notes.say(format!("The times are {clock}, judging by their size."));
            Ok(unit)
        }
        // Reading the rows will say what is wrong with them.
        _ if values.is_empty() => Ok(TimeUnit::Seconds),
        _ if values.iter().all(|value| SERIAL_DAYS.contains(value))
            && preview.console.is_none() =>
        {
            refuse!(
                "{name} may hold seconds or a spreadsheet's serial dates; choose with --time-unit s|d"
            )
        }
        _ if may_be_ticks
            || (values.iter().all(|value| value.fract() == 0.0) && mean_step(&values) >= 100.0) =>
        {
            refuse!(
                "{name} has no unit, and its whole numbers may count fractions of a second; give --time-unit s|ms|us|ns or --tick-rate"
            )
        }
        _ => {
            notes.warn(format!(
                "assumed that {name} is in seconds (see --time-unit)"
            ));
            Ok(TimeUnit::Seconds)
        }
    }
}

/// Whether the cells are like `202401312359`, `240131235930` or `235930`.
fn is_packed(preview: &Preview, column: usize) -> bool {
    let width = |cell: &[u8]| cell.iter().take_while(|byte| byte.is_ascii_digit()).count();
    preview.cells(column).all(|cell| {
        let is_under = |at: usize, limit: &[u8; 2]| cell[at..at + 2] < limit[..];
        match width(cell) {
            // Fewer rows could fit by chance.
            6 => {
                preview.rows.len() >= 20
                    && is_under(0, b"24")
                    && is_under(2, b"60")
                    && is_under(4, b"60")
            }
            12 | 17 => is_under(6, b"32") && is_under(8, b"60") && is_under(10, b"60"),
            _ => false,
        }
    })
}
