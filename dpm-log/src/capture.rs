//! Streams the samples of a current or power capture.
//!
//! ```
//! use dpm_log::capture::{self, Options};
//!
//! let text = "Timestamp(ms),Current(uA)\n0,3\n0.01,5000\n";
//! let mut options = Options::default();
//! options.supply = Some(2.0);
//! let mut watts = Vec::new();
//! capture::read(text.as_bytes(), "ppk2.csv", &options, |sample| watts.push(sample.watts))?;
//! assert_eq!(watts, [6e-6, 0.01]);
//! # Ok::<(), dpm_log::InputError>(())
//! ```

use crate::columns::time_reader::TimeReader;
use crate::format::open::open;
use crate::input::{InputError, Problem, refuse};
use crate::notes::Notes;
use crate::options::{self, DecimalMark};
use crate::table::kind::Kind;
use crate::table::number::{Number, why_not};
use crate::table::preview::Preview;
use crate::table::row::Row;
use crate::table::title::{Timelike, Title};
use crate::text::{figure, quoted};
use crate::time::calendar::days;
use crate::time::jumps::Clock;
use crate::time::stamp::{Dates, Stamp};
use crate::units::{self, Unit};
use std::io::Read;

/// Settles what a capture leaves open. Each field is the flag of `dpm measure` of the same name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How the table and its times are written, as for a log.
    pub table: options::Options,
    /// The column of current or power.
    pub column: Option<String>,
    /// The unit of that column, such as `uA` or `mW`.
    pub unit: Option<String>,
    /// The supply in volts, for a capture of current that has no voltage.
    pub supply: Option<f64>,
    /// The samples in a second. If it is given, any times in the file are ignored.
    pub sample_rate: Option<f64>,
    /// A digital channel, such as PPK2's `D0`.
    pub marker: Option<String>,
}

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
    stream(&mut input, options, &mut take).map_err(|problem| problem.in_file(name))
}

fn stream(
    input: &mut dyn Read,
    options: &Options,
    take: &mut dyn FnMut(Sample),
) -> Result<Capture, Problem> {
    let mut notes = Notes::default();
    let (preview, mut rows) = open(input, &options.table, &mut notes)?;
    let (draw, voltage) = channels(&preview, options, &mut notes)?;
    let marker = options
        .marker
        .as_deref()
        .map(|name| marker(&preview, name))
        .transpose()?;
    let taken = [
        Some(draw.column),
        voltage.map(|voltage| voltage.column),
        marker.map(|marker| marker.0),
    ];
    let has_times = (preview.columns()).any(|column| {
        preview.kinds[column].is_value()
            && !taken.contains(&Some(column))
            && !preview.titles[column].text.starts_with("D0")
    });
    let mut time = match options.sample_rate {
        Some(1e-6..=1e12) => None,
        Some(_) => refuse!("--sample-rate must be from 1e-6 to 1e12"),
        None if !has_times => refuse!("the capture has no times; give --sample-rate"),
        None => Some(TimeReader::new(
            &preview,
            &options.table,
            &Vec::from_iter(taken.into_iter().flatten()),
            &mut notes,
        )?),
    };

    let first_voltage = voltage.and_then(|voltage| {
        preview
            .rows
            .iter()
            .find_map(|row| voltage.read(row, &preview).ok()?)
    });
    let (mut volts, mut volts_sum) = (first_voltage.or(options.supply), 0.0);
    let (mut row, mut count, mut stopwatch) = (Row::default(), 0.0, Stopwatch::default());
    // A recording that is stopped may end within a row, so each waits for the next.
    let mut pending: Option<Result<Option<Sample>, Problem>> = None;
    let mut last = (0, false);
    while rows.read(&mut row, &mut notes)? {
        pending
            .take()
            .transpose()?
            .flatten()
            .into_iter()
            .for_each(&mut *take);
        let mut sample = || {
            let time_s = match &mut time {
                Some(time) => {
                    let elapsed = stopwatch.elapsed(time.read(&row)?, time.clock == Clock::Cyclic);
                    elapsed.ok_or_else(|| time.blame(&row, "is earlier than the row before; split the capture there, or give --sample-rate"))?
                }
                None => count / options.sample_rate.unwrap_or(1.0),
            };
            volts = voltage
                .map_or(Ok(None), |voltage| voltage.read(&row, &preview))?
                .or(volts);
            (count, volts_sum) = (count + 1.0, volts_sum + volts.unwrap_or(0.0));
            let factor = volts.filter(|_| draw.unit == Unit::Ampere).unwrap_or(1.0);
            let watts = draw.read(&row, &preview)?.map(|value| value * factor);
            let is_marked = marker.is_some_and(|(column, bit)| is_high(row.cell(column), bit));
            Ok::<_, String>(watts.map(|watts| Sample {
                time_s,
                watts,
                is_marked,
            }))
        };
        pending = Some(sample().map_err(|cause| Problem::at(row.line, cause)));
        if matches!(pending, Some(Ok(None))) {
            notes.tally("skipped {rows} with no reading", row.line);
        }
        last = (row.line, row.record.len() < preview.rows[0].record.len());
    }
    match pending.filter(|_| !last.1) {
        Some(sample) => sample?.into_iter().for_each(take),
        None => notes.tally("skipped the last row, which is cut short", last.0),
    }

    let supply_v = volts
        .map(|_| volts_sum / count)
        .filter(|_| voltage.is_some())
        .or(options.supply);
    if let (Some(given), Some(measured)) = (options.supply, supply_v)
        && (given - measured).abs() > 0.02 * given
    {
        notes.warn(format!(
            "used the capture's own voltage, {} V, and not --supply",
            figure(measured)
        ));
    }
    notes.close_tallies();
    let Notes {
        reading, warnings, ..
    } = notes;
    Ok(Capture {
        supply_v: supply_v.filter(|&volts| volts > 0.0),
        reading,
        warnings,
    })
}

/// A column of currents, powers or voltages.
#[derive(Clone, Copy)]
struct Channel {
    column: usize,
    mark: Option<DecimalMark>,
    /// What 1 is in `unit`.
    scale: f64,
    unit: Unit,
}

impl Channel {
    #[inline]
    fn read(self, row: &Row, preview: &Preview) -> Result<Option<f64>, String> {
        let cell = row.cell(self.column);
        let bare = Number::parse(cell, self.mark).filter(|number| number.unit.is_none());
        let value = bare.map(|number| number.value() * self.scale).or_else(|| {
            let (figures, symbol) = split_unit(cell);
            let (scale, _) = quantity(&symbol).filter(|&(_, unit)| unit == self.unit)?;
            Some(Number::parse(figures, self.mark)?.value() * scale)
        });
        match value {
            // Meters write 9.9e37 when they are over range.
            Some(value) => Ok(Some(value).filter(|value| value.abs() < 1e9)),
            None if cell.is_empty() || cell.eq_ignore_ascii_case(b"nan") => Ok(None),
            None => Err(format!(
                "{} ({})",
                why_not(cell, self.mark, "a reading"),
                preview.name(self.column)
            )),
        }
    }
}

/// `1.5 mA` in its two parts.
fn split_unit(cell: &[u8]) -> (&[u8], String) {
    let (figures, symbol) = cell.split_at(
        cell.iter()
            .rposition(u8::is_ascii_digit)
            .map_or(0, |last| last + 1),
    );
    (figures, String::from_utf8_lossy(symbol).trim().into())
}

/// What a word such as `uA`, `mw` or `Amps` stands for.
fn quantity(word: &str) -> Option<(f64, Unit)> {
    let word = word
        .to_lowercase()
        .replace("milli", "m")
        .replace("micro", "u")
        .replace("nano", "n");
    let names = [
        ("A", "a amp amps ampere amperes"),
        ("W", "w watt watts"),
        ("V", "v volt volts"),
    ];
    names.into_iter().find_map(|(symbol, names)| {
        let prefix = names
            .split(' ')
            .filter_map(|name| word.strip_suffix(name))
            .min_by_key(|prefix| prefix.len())?;
        units::parse(
            &format!("1 {prefix}{symbol}"),
            &[Unit::Ampere, Unit::Watt, Unit::Volt],
        )
        .ok()
    })
}

/// The unit that the file gives `column`.
fn stated_unit(preview: &Preview, column: usize) -> Option<(f64, Unit)> {
    let in_title = |title: &Title| quantity(title.words.last()?);
    let title = &preview.titles[column];
    // A bench meter has a column for the unit, and a Joulescope writes SI units with no word of them.
    let beside = (preview.titles.get(column + 1)).filter(|next| next.is("unit units", ""));
    let beside =
        beside.and_then(|_| quantity(Title::new(preview.rows[0].cell(column + 1)).words.first()?));
    let is_joulescope = preview.titles[0].text == "#time"
        || preview
            .titles
            .iter()
            .filter(|title| {
                ["current", "voltage", "power", "charge", "energy"].contains(&&*title.text)
            })
            .count()
            == 5;
    let symbol = [("current", "A"), ("power", "W"), ("voltage", "V")]
        .into_iter()
        .find(|(name, _)| is_joulescope && title.text == *name);
    (in_title(title)
        .or(beside)
        .filter(|_| preview.kinds[column] == Kind::Number))
    .or_else(|| {
        quantity(&split_unit(preview.rows[0].cell(column)).1)
            .filter(|_| preview.rows[0].cell(column).iter().any(u8::is_ascii_digit))
    })
    .or_else(|| quantity(symbol?.1))
}

/// The column of current or power, and that of the supply's voltage.
fn channels(
    preview: &Preview,
    options: &Options,
    notes: &mut Notes,
) -> Result<(Channel, Option<Channel>), Problem> {
    let in_unit = |unit| {
        let is_aside = |title: &Title| title.has("shunt adc sense min max std peak");
        let mut found = preview.titled(|title| !is_aside(title));
        found.retain(|&column| stated_unit(preview, column).is_some_and(|stated| stated.1 == unit));
        let main = found
            .iter()
            .find(|&&column| preview.titles[column].has("main"));
        main.map_or(found.clone(), |&main| vec![main])
    };
    let mut numbers =
        preview.titled(|title| title.timelike() == Timelike::No && !title.has("index"));
    numbers.retain(|&column| {
        preview.kinds[column] == Kind::Number
            && (preview.has_header() || column > 0 || options.sample_rate.is_some())
    });
    let guesses = [
        in_unit(Unit::Watt),
        in_unit(Unit::Ampere),
        preview.titled(|title| title.has("current power")),
        numbers,
    ];
    let column = match (
        &options.column,
        guesses.into_iter().find(|found| !found.is_empty()),
    ) {
        (Some(name), _) => preview.find("--column", name)?,
        (_, Some(found)) if found.len() == 1 => found[0],
        (_, Some(found)) => refuse!(
            "the current or power could be any of {}; choose with --column",
            preview.names(found)
        ),
        _ => refuse!(
            "found no current or power among {}; choose with --column",
            preview.names(preview.columns())
        ),
    };
    let name = preview.name(column);
    let channel = |column, (scale, unit)| Channel {
        column,
        mark: preview.mark(column, &options.table),
        scale,
        unit,
    };
    let draw = match (
        &options.unit,
        options
            .unit
            .as_deref()
            .map_or_else(|| stated_unit(preview, column), quantity),
    ) {
        (_, Some(unit @ (_, Unit::Ampere | Unit::Watt))) => channel(column, unit),
        (Some(unit), _) => refuse!(
            "--unit {} is none of A, mA, uA, nA, W, mW and uW",
            quoted(unit)
        ),
        _ => refuse!("{name} has no unit of current or power; give --unit A|mA|uA|W|mW|uW"),
    };
    let (what, symbol) = if draw.unit == Unit::Watt {
        ("power", "W")
    } else {
        ("current", "A")
    };
    let prefix = [(1e-9, "n"), (1e-6, "µ"), (1e-3, "m"), (1.0, ""), (1e3, "k")]
        .into_iter()
        .find(|(scale, _)| *scale == draw.scale);
    notes.say(format!(
        "The {what} is {name}, in {}{symbol}.",
        prefix.map_or("p", |(_, prefix)| prefix)
    ));
    let voltage = match in_unit(Unit::Volt)[..] {
        [only] if only != column => stated_unit(preview, only).map(|unit| channel(only, unit)),
        _ => None,
    };
    let voltage = voltage.filter(|voltage| {
        preview.rows.iter().any(|row| {
            voltage
                .read(row, preview)
                .is_ok_and(|volts| volts.is_some())
        })
    });
    match (voltage, options.supply) {
        (_, Some(volts)) if !(1e-3..=1e4).contains(&volts) => {
            refuse!("--supply must be from 1 mV to 10 kV")
        }
        (Some(voltage), _) => {
            notes.say(format!("The voltage is {}.", preview.name(voltage.column)))
        }
        (_, None) if draw.unit == Unit::Ampere => {
            refuse!("the capture has currents but no voltage; give --supply, such as --supply 3.3")
        }
        _ => {}
    }
    Ok((draw, voltage))
}

/// The column of a digital channel, and its place there if PPK2 has packed eight into one.
fn marker(preview: &Preview, name: &str) -> Result<(usize, Option<usize>), Problem> {
    match (
        preview.titled(|title| title.text == "D0-D7").pop(),
        name.as_bytes(),
    ) {
        (Some(packed), [b'D' | b'd', bit @ b'0'..=b'7'])
            if preview
                .titled(|title| title.text.eq_ignore_ascii_case(name))
                .is_empty() =>
        {
            Ok((packed, Some(usize::from(bit - b'0'))))
        }
        _ => Ok((preview.find("--marker", name)?, None)),
    }
}

fn is_high(cell: &[u8], bit: Option<usize>) -> bool {
    match (bit, cell) {
        // A spreadsheet drops the zeros in front.
        (Some(bit), _) => {
            (cell.len() + bit)
                .checked_sub(8)
                .and_then(|place| cell.get(place))
                == Some(&b'1')
        }
        (_, [b'1' | b'H' | b'h' | b'T' | b't', ..]) => true,
        _ => Number::parse(cell, Some(DecimalMark::Point)).is_some_and(|level| level.value() > 0.5),
    }
}

/// Times samples from the first. They are close together, which settles a date's order and midnight.
#[derive(Default)]
struct Stopwatch {
    /// The last sample's date and its time of day, in nanoseconds.
    last: Option<(Option<Dates>, i128)>,
    elapsed: i64,
}

impl Stopwatch {
    /// `None` if the time goes back.
    fn elapsed(&mut self, stamp: Stamp, is_time_of_day: bool) -> Option<f64> {
        const DAY: i128 = 86_400_000_000_000;
        let offset = i128::from(stamp.offset.unwrap_or(0)) * 1_000_000_000;
        let time = stamp.nanos.unwrap_or(0).clamp(-1 << 100, 1 << 100) - offset;
        let (date, before) = (self.last.replace((stamp.date, time))).unwrap_or((stamp.date, time));
        let days_passed = match (date, stamp.date) {
            (Some(from), Some(to)) if from != to => {
                let readings = from.by_order.into_iter().zip(to.by_order);
                let steps = readings.filter_map(|(from, to)| Some(days(to?) - days(from?)));
                steps.filter(|&step| step >= 0).min()?
            }
            (None, _) => i64::from(is_time_of_day && before - time > DAY / 2),
            _ => 0,
        };
        let step = i64::try_from(time - before + i128::from(days_passed) * DAY).ok()?;
        self.elapsed = self.elapsed.checked_add(step).filter(|_| step >= 0)?;
        Some(self.elapsed as f64 / 1e9)
    }
}
