//! From a file to a log.

use crate::columns::{Layout, TimeReader};
use crate::context::Context;
use crate::counts::Interval;
use crate::format::open;
use crate::input::{InputError, Result, refuse};
use crate::limits::MAX_REQUESTS;
use crate::options::{DateOrder, Options};
use crate::requests::Requests;
use crate::samples;
use crate::table::{Kind, Row, Title};
use crate::text::{printable, seconds};
use crate::time::Timeline;
use crate::trace::Trace;
use dpm_traits::{Duration, Instant};
use std::io::Read;

/// A capture may run to gigabytes, so it is known for one by this many rows.
const EARLY_ROWS: usize = 100_000;

/// A log that has been read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Log {
    /// Its requests; at least one.
    pub trace: Trace,
    /// For a log of counts or rates, its intervals in order; otherwise empty.
    pub intervals: Vec<Interval>,
    /// The titles of its columns of currents, powers or energies, which no simulation uses.
    pub unused_draws: Vec<String>,
    /// How it was read, a sentence for each finding.
    pub reading: Vec<String>,
    /// What was assumed, skipped or reordered. Show these to the user.
    pub warnings: Vec<String>,
}

/// Reads a log in UTF-8, or in UTF-16 with a byte-order mark. Errors call it `name`.
///
/// # Errors
///
/// If the log is ambiguous, has a row that cannot be read, holds no request, or exceeds
/// [`MAX_REQUESTS`] or 1 MiB in a row.
pub fn read(mut input: impl Read, name: &str, options: &Options) -> Result<Log, InputError> {
    read_text(&mut input, &Context::new(options)).map_err(|problem| problem.in_file(name))
}

fn read_text(input: &mut dyn Read, cx: &Context) -> Result<Log> {
    let (sample, mut next) = open(input, cx)?;
    let layout = Layout::detect(&sample)?;
    let mut time = TimeReader::new(&sample, &layout.taken())?;
    let taken = Vec::from_iter(layout.taken().into_iter().chain(time.column.columns()));
    // Android's logcat writes the month first, and no year.
    let is_logcat =
        sample.cx.is_console.get() && matches!(sample.first(0), [_, _, b'-', _, _, b' ', ..]);
    let mut timeline = Timeline::new(
        cx.options
            .date_order
            .or(is_logcat.then_some(DateOrder::Mdy)),
    );
    let (mut requests, mut row) = (Requests::default(), Row::default());
    let (mut line, mut width) = (0, 0);
    while next(&mut row)? {
        if !requests.add(&row, &sample, &layout)? {
            continue;
        }
        (line, width) = (row.line, row.len());
        let pushed = timeline.push(time.read(&row)?, line);
        pushed.map_err(|fault| time.blame(&row, fault))?;
        if timeline.times.len() > MAX_REQUESTS {
            refuse!(line => "the log is too long: the limit is {MAX_REQUESTS} rows");
        } else if timeline.times.len() == EARLY_ROWS {
            let times = Vec::from_iter(timeline.times.iter().copied().map(instant));
            samples::rule_out(&times, &sample, &taken)?;
        }
    }
    // A recording that is stopped may end within a time.
    let is_narrow = (sample.rows.iter()).all(|row| row.line == line || row.len() > width);
    let steps_back = matches!(timeline.times[..], [.., before, last] if last < before);
    if is_narrow && steps_back && width == time.column.main() + 1 {
        refuse!(line => "the last row is cut short, and its time with it; remove it");
    } else if requests.is_empty() {
        refuse!("there are no data rows, or none that --match or --only-part picks");
    } else if time.column.kind == Kind::Date && layout.amounts.is_empty() {
        cx.warn("found dates but no time of day, so every request is at midnight");
    }
    cx.close_tallies();
    let times = timeline.finish(time.clock, cx)?.into_iter().map(instant);
    let (trace, intervals) = requests.finish(times, &sample, &layout)?;
    samples::rule_out(trace.arrivals(), &sample, &taken)?;
    if let Some(gap) = trace.gaps().max().filter(|&gap| gap > Duration::DAY * 300) {
        let gap = seconds(gap.as_secs_f64());
        cx.warn(format!(
            "one gap lasts {gap}; check the first and last times"
        ));
    }
    let mut draws = sample.titled(Title::is_draw);
    draws.retain(|column| !taken.contains(column) && sample.kinds[*column] != Kind::Empty);
    let unused_draws = Vec::from_iter(draws.iter().map(|&at| printable(&sample.titles[at].text)));
    if !draws.is_empty() {
        let names = sample.names(draws);
        cx.warn(format!(
            "did not use {names}: what a request draws comes from the device's figures"
        ));
    }
    Ok(Log {
        unused_draws,
        trace,
        intervals,
        reading: cx.reading.take(),
        warnings: cx.warnings.take(),
    })
}

/// A log's times may be negative, and a trace is shifted to start at zero anyway.
fn instant(micros: i64) -> Instant {
    Instant::from_micros(micros.saturating_add(1 << 62) as u64)
}
