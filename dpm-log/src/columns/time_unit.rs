//! Works out the unit of times that are plain numbers.

use crate::input::{Result, refuse};
use crate::options::TimeUnit;
use crate::table::{Number, Sample, leading_digits};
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
pub fn detect(sample: &Sample, column: usize) -> Result<TimeUnit> {
    let (name, title) = (sample.name(column), &sample.titles[column]);
    let (mark, cells) = (sample.mark(column), sample.cells(column));
    let numbers = Vec::from_iter(cells.filter_map(|cell| Number::parse(cell, mark)));
    let values = Vec::from_iter(numbers.iter().map(|number| number.value()));
    let stated = title.unit().or_else(|| numbers.first()?.unit);
    let epoch = epoch(&values).filter(|_| !title.has("uptime tick ticks cycles jiffies"));
    let is_rounded = |cell: &[u8]| cell.len() < 12 && matches!(cell, [.., b'E' | b'e', b'+', _, _]);
    let are_all = |test: fn(&f64) -> bool| !values.is_empty() && values.iter().all(test);
    let is_firmware = sample.cx.is_console.get() || title.has("uptime") || title.ends_oddly();
    // Firmware counts ticks or milliseconds. Seconds that someone typed start small, and stay so.
    let are_counted = sample.all(column, |cell| !cell.iter().any(|byte| b".,".contains(byte)));
    let may_be_ticks = are_all(|value| value.fract() == 0.0)
        && (mean_step(&values) >= 100.0
            || (are_counted && (is_firmware || are_all(|&value| value >= 100.0))));

    if epoch.is_some() && values.len() > 2 && sample.all(column, is_rounded) {
        refuse!(
            "the times in {name} have lost their last digits, as in a spreadsheet; export them in full"
        );
    } else if let Some((unit, (clock, other))) = stated.zip(epoch)
        && unit.nanos() > other.nanos()
    {
        let (unit, other) = (unit.name(), other.name());
        refuse!(
            "{name} is titled {unit}, but looks like {clock} in {other}; choose with --time-unit"
        );
    } else if epoch.is_none() && title.has_unknown_unit() {
        refuse!("{name} has a unit that is not known here; give --time-unit or --tick-rate");
    } else if let Some(unit) = stated {
        return Ok(unit);
    } else if let Some((clock, unit)) = epoch {
        (sample.cx).say(format!("The times are {clock}, judging by their size."));
        return Ok(unit);
    } else if sample.all(column, |cell| is_packed(cell, sample.rows.len())) {
        refuse!(
            "{name} looks like dates or times of day without their separators; give a --time-format such as %H%M%S, or --time-unit if they are plain numbers"
        );
    } else if are_all(|value| SERIAL_DAYS.contains(value)) && !sample.cx.is_console.get() {
        refuse!(
            "{name} may hold seconds or a spreadsheet's serial dates; choose with --time-unit s|d"
        );
    } else if may_be_ticks {
        refuse!(
            "{name} has no unit, and its whole numbers may count fractions of a second; give --time-unit s|ms|us|ns or --tick-rate"
        );
    }
    (sample.cx).warn(format!(
        "assumed that {name} is in seconds (see --time-unit)"
    ));
    Ok(TimeUnit::Seconds)
}

/// Whether `cell`, in one of so many `rows`, is like `202401312359`, `240131235930` or `235930`.
fn is_packed(cell: &[u8], rows: usize) -> bool {
    let is_under = |at: usize, limit: &[u8; 2]| cell[at..at + 2] < limit[..];
    match leading_digits(cell) {
        // Fewer rows could fit by chance.
        6 => rows >= 20 && is_under(0, b"24") && is_under(2, b"60") && is_under(4, b"60"),
        12 | 17 => is_under(6, b"32") && is_under(8, b"60") && is_under(10, b"60"),
        _ => false,
    }
}
