//! Reads every row of a log as a request, or as a count of them.

use crate::columns::layout::{Layout, Numbers};
use crate::columns::time_reader::TimeReader;
use crate::counts::{self, Interval};
use crate::format::{console::plain, open::open};
use crate::input::{InputError, Problem, refuse};
use crate::limits::MAX_REQUESTS;
use crate::notes::Notes;
use crate::options::Options;
use crate::samples;
use crate::table::kind::Kind;
use crate::table::number::Number;
use crate::table::preview::{ConsoleTime, Preview};
use crate::table::row::Row;
use crate::text::{listed, printable, quoted, seconds};
use crate::time::calendar::Calendar;
use crate::time::timeline::Timeline;
use crate::trace::{Request, Tags, Trace, TraceBuilder};
use dpm_traits::{Duration, Instant};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use unicode_normalization::UnicodeNormalization;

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
    read_text(&mut input, options).map_err(|problem| problem.in_file(name))
}

fn read_text(input: &mut dyn Read, options: &Options) -> Result<Log, Problem> {
    let mut notes = Notes::default();
    let (preview, mut rows) = open(input, options, &mut notes)?;
    let layout = Layout::detect(&preview, options, &mut notes)?;
    let mut time = TimeReader::new(&preview, options, &layout.taken(), &mut notes)?;
    let spare = spare_numbers(&preview, &layout, &time, options);
    let order = match preview.console {
        Some(ConsoleTime::Dates(order)) => Some(order),
        _ => options.date_order,
    };
    let mut timeline = Timeline::new(Calendar::new(order));
    let mut collector = Collector::new(&preview, &layout, options);
    let (mut row, mut last) = (Row::default(), (0, 0));
    while rows.read(&mut row, &mut notes)? {
        if !collector
            .add(&row, &mut notes)
            .map_err(|cause| Problem::at(row.line, cause))?
        {
            continue;
        }
        let stamp = time.read(&row);
        let pushed = stamp.and_then(|stamp| {
            timeline
                .push(stamp, row.line)
                .map_err(|fault| time.blame(&row, fault))
        });
        pushed.map_err(|cause| Problem::at(row.line, cause))?;
        last = (row.line, row.record.len());
        if timeline.times().len() > MAX_REQUESTS {
            return Err(Problem::at(
                row.line,
                format!("the log is too long: the limit is {MAX_REQUESTS} rows"),
            ));
        } else if timeline.times().len() == EARLY_ROWS {
            samples::rule_out(
                &Vec::from_iter(timeline.times().iter().map(instant)),
                &preview,
                &spare,
            )?;
        }
    }
    // A recording that is stopped may end within a time.
    let is_narrow = preview
        .rows
        .iter()
        .all(|row| row.line == last.0 || row.record.len() > last.1);
    if is_narrow
        && last.1 == time.column.main() + 1
        && matches!(timeline.times(), [.., before, last] if last < before)
    {
        return Err(Problem::at(
            last.0,
            "the last row is cut short, and its time with it; remove it",
        ));
    } else if !collector.are_kept.contains(&true) {
        let filter = options
            .pattern
            .as_ref()
            .map(|_| "--match")
            .or(options.only_part.as_ref().map(|_| "--only-part"));
        refuse!(
            "there are no data rows{}",
            filter.map_or(String::new(), |flag| format!(" that {flag} picks"))
        );
    } else if time.column.kind == Kind::Date && layout.amounts.is_empty() {
        notes.warn("found dates but no time of day, so every request is at midnight".into());
    }
    notes.close_tallies();
    let times = timeline.finish(time.clock, options, &mut notes)?;
    let (trace, intervals) = collector.finish(times, &mut notes)?;
    samples::rule_out(trace.arrivals(), &preview, &spare)?;
    if let Some(gap) = trace.gaps().max().filter(|&gap| gap > Duration::DAY * 300) {
        notes.warn(format!(
            "one gap lasts {}; check the first and last times",
            seconds(gap.as_secs_f64())
        ));
    }
    let Notes {
        reading, warnings, ..
    } = notes;
    Ok(Log {
        trace,
        intervals,
        reading,
        warnings,
    })
}

/// A log's times may be negative, and a trace is shifted to start at zero anyway.
fn instant(&micros: &i64) -> Instant {
    Instant::from_micros(micros.saturating_add(1 << 62) as u64)
}

/// The columns of numbers that have no job, and so might be counts.
fn spare_numbers(
    preview: &Preview,
    layout: &Layout,
    time: &TimeReader,
    options: &Options,
) -> Vec<usize> {
    let taken = Vec::from_iter(layout.taken().into_iter().chain(time.column.columns()));
    // A dashboard writes `5 req/s`.
    let has_unit = |cell: &[u8]| matches!(Vec::from_iter(cell.split(|&byte| byte == b' '))[..], [number, _] if Number::readings(number) != [None, None]);
    let has_numbers = |column| {
        preview.kinds[column] == Kind::Number
            || (preview.kinds[column] == Kind::Text && preview.cells(column).all(has_unit))
    };
    let is_settled = options.one_per_row
        || !layout.amounts.is_empty()
        || options.pattern.is_some()
        || preview.console.is_some();
    Vec::from_iter(
        preview
            .columns()
            .filter(|&column| !is_settled && !taken.contains(&column) && has_numbers(column)),
    )
}

/// Gathers all of a row but its time, which only the whole log settles.
struct Collector<'a> {
    preview: &'a Preview,
    layout: &'a Layout,
    options: &'a Options,
    requests: TraceBuilder,
    intervals: Vec<Interval>,
    /// For each row that has a time, whether it is in `requests` or `intervals`.
    are_kept: Vec<bool>,
    after_restart: bool,
}

impl<'a> Collector<'a> {
    fn new(preview: &'a Preview, layout: &'a Layout, options: &'a Options) -> Self {
        let (requests, intervals, are_kept) = Default::default();
        Self {
            preview,
            layout,
            options,
            requests,
            intervals,
            are_kept,
            after_restart: false,
        }
    }

    /// Whether the row's time is needed.
    fn add(&mut self, row: &Row, notes: &mut Notes) -> Result<bool, String> {
        let Options {
            only_part,
            parts,
            merge_parts,
            ..
        } = self.options;
        let part = name(row, self.layout.part);
        let is_kept =
            !row.is_unmatched && (only_part.is_none() || part.as_deref() == only_part.as_deref());
        if self.preview.console.is_none() && row.is_restart() {
            notes.tally("skipped {rows} marking a restart", row.line);
            self.after_restart = true;
            return Ok(false);
        } else if is_kept {
            let is_known = part.as_ref().map_or(parts.len() == 1, |part| {
                parts.iter().any(|known| known == part)
            });
            if !parts.is_empty() && !is_known {
                let (part, parts) = (
                    quoted(part.unwrap_or_default().as_bytes()),
                    listed(parts.iter().map(|part| printable(part))),
                );
                return Err(format!(
                    "the board has no part {part}; its parts are {parts} (see --match and --part-column)"
                ));
            }
            let part = part
                .filter(|_| !merge_parts)
                .map(|part| self.requests.part(&part));
            let part = part
                .map(|part| part.ok_or("there are over 65,536 parts; see --merge-parts"))
                .transpose()?;
            match (self.layout.amounts.is_empty(), part) {
                (true, _) => self.add_request(row, part, notes)?,
                (false, None | Some(0)) if parts.len() < 2 => self.add_interval(row, notes)?,
                _ => return Err("counts and rates can only be for one part; pick it with --only-part, or add them up with --merge-parts".into()),
            }
        }
        let is_timed = is_kept || self.preview.console.is_some();
        self.are_kept.extend(is_timed.then_some(is_kept));
        Ok(is_timed)
    }

    fn span(
        &self,
        row: &Row,
        numbers: Option<Numbers>,
        expected: &str,
    ) -> Result<Option<Duration>, String> {
        let Some(numbers) = numbers else {
            return Ok(None);
        };
        let micros = |number: Number| {
            i64::try_from(number.nanos(numbers.unit.nanos()).saturating_add(500) / 1_000)
                .ok()
                .filter(|_| number.value() >= 0.0)
        };
        let micros = numbers.read(row, self.preview, expected, micros)?;
        Ok(micros.map(|micros| Duration::from_micros(micros as u64)))
    }

    fn add_request(
        &mut self,
        row: &Row,
        part: Option<u16>,
        notes: &mut Notes,
    ) -> Result<(), String> {
        let service = self.span(row, self.layout.service, "a service time")?;
        if service.is_none()
            && self
                .layout
                .service
                .is_some_and(|numbers| self.preview.kinds[numbers.column] != Kind::Empty)
        {
            notes.tally(
                "used the device's service time for {rows} with none",
                row.line,
            );
        }
        let urgent = self.layout.urgent.map_or(Ok(false), |column| {
            let blame = || {
                format!(
                    "{} is none of 1, 0, true, false, yes and no ({})",
                    quoted(row.cell(column)),
                    self.preview.name(column)
                )
            };
            truth(row.cell(column)).ok_or_else(blame)
        })?;
        let source = name(row, self.layout.source).map(|name| self.requests.source(&name));
        if source == Some(None) {
            notes.tally(
                "gave no source to {rows}, as 65,536 others had been named",
                row.line,
            );
        }
        let tags = Tags {
            deadline: self.span(row, self.layout.deadline, "a deadline")?,
            source: source.flatten(),
            part,
        };
        self.requests.push_tagged(
            Request {
                arrival: Instant::ZERO,
                service,
                urgent,
            },
            tags,
        );
        Ok(())
    }

    fn add_interval(&mut self, row: &Row, notes: &mut Notes) -> Result<(), String> {
        let amount = |number: Number| {
            Some(number.value()).filter(|&value| value >= 0.0 && number.unit.is_none())
        };
        let (mut count, mut has_blanks) = (0.0, false);
        for numbers in &self.layout.amounts {
            let amount = numbers.read(row, self.preview, "a count or rate", amount)?;
            count += amount.unwrap_or(0.0) * 1e9 / numbers.unit.nanos();
            has_blanks |= amount.is_none();
        }
        if has_blanks {
            notes.tally(
                "counted no requests for the blank cells in {rows}",
                row.line,
            );
        }
        let is_vmstat =
            matches!(&self.preview.titles[..], [r, b, ..] if r.text == "r" && b.text == "b");
        if is_vmstat && self.intervals.is_empty() {
            notes.tally(
                "left out vmstat's first row, which is a mean since the boot",
                row.line,
            );
            count = 0.0;
        }
        // Nothing was measured while the machine was down.
        let longest = if std::mem::take(&mut self.after_restart) {
            Duration::ZERO
        } else {
            Duration::MAX
        };
        let length = self
            .span(row, self.layout.interval, "an interval")?
            .unwrap_or(longest);
        self.intervals.push(Interval {
            start: Instant::ZERO,
            length,
            count,
        });
        Ok(())
    }

    fn finish(
        mut self,
        times: Vec<i64>,
        notes: &mut Notes,
    ) -> Result<(Trace, Vec<Interval>), Problem> {
        let kept = (times.into_iter().zip(&self.are_kept))
            .filter(|(_, is_kept)| **is_kept)
            .map(|(time, _)| instant(&time));
        if !self.intervals.is_empty() {
            (self.intervals.iter_mut().zip(kept))
                .for_each(|(interval, time)| interval.start = time);
            let intervals = counts::cover(self.intervals, self.options, notes)?;
            return Ok((counts::spread(&intervals)?, intervals));
        }
        (self.requests.arrivals().iter_mut().zip(kept)).for_each(|(arrival, time)| *arrival = time);
        let (trace, layout, options) = (self.requests.finish(), self.layout, self.options);
        let column = |numbers: Option<Numbers>| numbers.map(|numbers| numbers.column);
        for (job, column, is_named, is_used) in [
            (
                "service time",
                column(layout.service),
                false,
                trace.has_service_times(),
            ),
            ("mark of urgency", layout.urgent, false, trace.has_urgent()),
            (
                "deadline",
                column(layout.deadline),
                options.deadline_column.is_some(),
                trace.has_deadlines(),
            ),
            (
                "source",
                layout.source,
                options.source_column.is_some(),
                trace.has_sources(),
            ),
            (
                "part",
                layout.part,
                options.part_column.is_some() && !options.merge_parts,
                !trace.part_names().is_empty(),
            ),
        ] {
            match column.map(|column| self.preview.name(column)) {
                Some(name) if is_used => notes.say(format!("The {job} is {name}.")),
                Some(name) if is_named => refuse!("no row has a {job} in {name}"),
                _ => {}
            }
        }
        if self.preview.console.is_some()
            && options.pattern.is_none()
            && options.only_part.is_none()
        {
            notes.warn(format!(
                "every line with a time is a request; pick some with --match{}",
                tags(&trace)
            ));
        }
        Ok((trace, Vec::new()))
    }
}

/// Lists a console's tags, the commonest first.
fn tags(trace: &Trace) -> String {
    let mut counts = BTreeMap::new();
    for source in (0..trace.len()).filter_map(|index| trace.tags(index).source) {
        counts.entry(source.number()).or_insert((0usize, source)).0 += 1;
    }
    let mut counts = Vec::from_iter(counts.into_values());
    counts.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
    let tags = counts.iter().map(|&(count, source)| {
        format!(
            "{} ({count})",
            trace.source_name(source).unwrap_or_default()
        )
    });
    match counts.is_empty() {
        true => String::new(),
        false => format!(". The tags are {}", listed(tags)),
    }
}

/// The name of a source or a part, fit to print and the same however its accents are stored.
fn name(row: &Row, column: Option<usize>) -> Option<Cow<'_, str>> {
    let cell = row.cell(column?);
    let name = match cell.iter().all(|byte| (b' '..=b'~').contains(byte)) {
        true => str::from_utf8(cell).ok()?.into(),
        false => printable(&String::from_iter(
            String::from_utf8_lossy(&plain(cell)).trim().nfc(),
        ))
        .into(),
    };
    Some(name).filter(|name: &Cow<str>| !name.is_empty())
}

fn truth(cell: &[u8]) -> Option<bool> {
    let is_among = |words: &[&str]| {
        words
            .iter()
            .any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
    };
    match is_among(&["", "0", "false", "f", "no", "n", "0.0", "0,0"]) {
        true => Some(false),
        false => is_among(&["1", "true", "t", "yes", "y", "1.0", "1,0"]).then_some(true),
    }
}
