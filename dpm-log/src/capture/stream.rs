//! Reads a capture's rows as samples of power.

use super::channels::{Channel, Marker};
use super::options::Options;
use crate::columns::TimeReader;
use crate::context::Context;
use crate::format::open;
use crate::input::{InputError, Result, refuse};
use crate::table::Row;
use crate::text::figure;
use crate::time::{Clock, Dates, Stamp, days};
use crate::units::Unit;
use std::io::Read;

/// One row of a capture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// Seconds since the first row, and never less than the sample before.
    pub time_s: f64,
    /// The power. It is finite, but noise may take it below zero.
    pub watts: f64,
    /// Whether [`Options::marker`] is high.
    pub is_marked: bool,
}

/// What is known of a capture besides its samples.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Capture {
    /// The mean of its voltages, or else [`Options::supply`].
    pub supply_v: Option<f64>,
    /// How it was read, a sentence for each finding.
    pub reading: Vec<String>,
    /// What was assumed or skipped. Show these to the user.
    pub warnings: Vec<String>,
}

/// Passes each sample to `take`, and keeps none of them. Errors call the capture `name`.
///
/// # Errors
///
/// If it has no clear column of current or power, its unit or supply is unknown, a row cannot be
/// read, or its time goes back.
pub fn read(
    mut input: impl Read,
    name: &str,
    options: &Options,
    mut take: impl FnMut(Sample),
) -> Result<Capture, InputError> {
    let mut latest_s = 0.0;
    let mut in_order = |sample: Sample, line| {
        if sample.time_s < std::mem::replace(&mut latest_s, sample.time_s) {
            refuse!(line => "the time goes back; split the capture there, or give --sample-rate");
        }
        take(sample);
        Ok(())
    };
    stream(&mut input, options, false, &mut in_order).map_err(|problem| problem.in_file(name))
}

/// Passes on each sample and its line, in any order of time.
pub fn stream(
    input: &mut dyn Read,
    options: &Options,
    assumes_watts: bool,
    take: &mut dyn FnMut(Sample, u64) -> Result<()>,
) -> Result<Capture> {
    let cx = &Context::new(&options.table);
    let (table, mut next) = open(input, cx)?;
    let draw = Channel::draw(&table, options, assumes_watts)?;
    let (voltage, first_volts) = Channel::voltage(&table).unzip();
    let marker = (options.marker.as_ref())
        .map(|name| Marker::find(&table, name))
        .transpose()?;
    let is_current = draw.scale.1 == Unit::Ampere;
    let mut volts = match (first_volts, options.supply) {
        (_, Some(volts)) if !(1e-3..=1e4).contains(&volts) => {
            refuse!("--supply must be from 1 mV to 10 kV")
        }
        (None, None) if is_current => {
            refuse!("the capture has currents but no voltage; give --supply, such as --supply 3.3")
        }
        (measured, given) => measured.or(given).unwrap_or(0.0),
    };
    let mut taken =
        table.titled(|title| matches!(title.text.as_bytes(), b"D0-D7" | [b'D', b'0'..=b'7']));
    taken.extend([draw].iter().chain(&voltage).map(|channel| channel.column));
    taken.extend(marker.map(|marker| marker.0));
    let may_be_time =
        |column: usize| table.kinds[column].is_value() || table.titles[column].is_time();
    let others = table.which(|column| may_be_time(column) && !taken.contains(&column));
    let mut time = match options.sample_rate {
        Some(1e-6..=1e12) => None,
        Some(_) => refuse!("--sample-rate must be from 1e-6 to 1e12"),
        None if others.is_empty() => refuse!("the capture has no times; give --sample-rate"),
        None => Some(TimeReader::new(&table, &taken)?),
    };

    let (mut count, mut volts_sum, mut stopwatch) = (0.0, 0.0, Stopwatch::default());
    let mut is_marked = false;
    let mut add = |row: &Row| -> Result<()> {
        let mut time_s = count / options.sample_rate.unwrap_or(1.0);
        if let Some(time) = &mut time {
            let elapsed = stopwatch.elapsed(time.read(row)?, time.clock == Clock::Cyclic);
            time_s = elapsed.ok_or_else(|| time.blame(row, "is out of range for a time"))?;
        }
        if let Some(voltage) = voltage {
            volts = voltage.read(row, &table)?.unwrap_or(volts);
        }
        (count, volts_sum) = (count + 1.0, volts_sum + volts);
        is_marked = marker.is_some_and(|marker| marker.is_high(row, is_marked));
        let Some(value) = draw.read(row, &table)? else {
            cx.tally(row.line, "skipped {rows} with no reading");
            return Ok(());
        };
        let sample = Sample {
            time_s,
            watts: if is_current { value * volts } else { value },
            is_marked,
        };
        take(sample, row.line)
    };
    // A recording that is stopped may end within a row, so each waits for the next.
    let (mut row, mut ahead) = (Row::default(), Row::default());
    let mut has_ahead = next(&mut ahead)?;
    while has_ahead {
        std::mem::swap(&mut row, &mut ahead);
        has_ahead = next(&mut ahead)?;
        match has_ahead || row.len() >= table.rows[0].len() {
            true => add(&row)?,
            false => cx.tally(row.line, "skipped the last row, which is cut short"),
        }
    }

    let supply_v = voltage.map(|_| volts_sum / count).or(options.supply);
    if let Some((given, measured)) = options.supply.zip(supply_v)
        && (given - measured).abs() > 0.02 * given
    {
        let measured = figure(measured);
        cx.warn(format!(
            "used the capture's own voltage, {measured} V, and not --supply"
        ));
    }
    cx.close_tallies();
    Ok(Capture {
        supply_v: supply_v.filter(|&volts| volts > 0.0),
        reading: cx.reading.take(),
        warnings: cx.warnings.take(),
    })
}

/// Times samples from the first. They are close together, which settles a date's order and midnight.
#[derive(Default)]
struct Stopwatch {
    /// The last sample's date and its time of day, in nanoseconds.
    last: Option<(Option<Dates>, i128)>,
    elapsed: i64,
}

impl Stopwatch {
    /// `None` if the time cannot follow the one before.
    fn elapsed(&mut self, stamp: Stamp, is_time_of_day: bool) -> Option<f64> {
        const DAY: i128 = 86_400_000_000_000;
        let offset = i128::from(stamp.offset.unwrap_or(0)) * 1_000_000_000;
        let time = stamp.nanos.unwrap_or(0).clamp(-1 << 100, 1 << 100) - offset;
        let (date, before) = (self.last.replace((stamp.date, time))).unwrap_or((stamp.date, time));
        let days_passed = match (date, stamp.date) {
            (Some(from), Some(to)) if from != to => {
                let readings = from.by_order.into_iter().zip(to.by_order);
                let steps = readings.filter_map(|(from, to)| Some(days(to?) - days(from?)));
                steps.min_by_key(|step| step.abs())?
            }
            (None, _) => i64::from(is_time_of_day && before - time > DAY / 2),
            _ => 0,
        };
        let step = i64::try_from(time - before + i128::from(days_passed) * DAY).ok()?;
        self.elapsed = self.elapsed.checked_add(step)?;
        Some(self.elapsed as f64 / 1e9)
    }
}
