//! Gathers all of a row but its time, which only the whole log settles.

use crate::columns::{Layout, Numbers};
use crate::counts::{self, Interval};
use crate::format::plain;
use crate::input::{Result, refuse};
use crate::table::{Kind, Row, Sample};
use crate::text::{listed, printable, quoted};
use crate::trace::{Request, Tags, Trace, TraceBuilder, Work};
use dpm_traits::{Duration, Instant, Source};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;

#[derive(Default)]
pub struct Requests {
    requests: TraceBuilder,
    intervals: Vec<Interval>,
    /// For each row that has a time, whether it is in `requests` or `intervals`.
    are_kept: Vec<bool>,
    /// How long before its row each request arrived, if the log says.
    ages: Vec<Duration>,
    after_restart: bool,
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        !self.are_kept.contains(&true)
    }

    /// Says whether the row's time is needed.
    pub fn add(&mut self, row: &Row, sample: &Sample, layout: &Layout) -> Result<bool> {
        let (options, part) = (sample.cx.options, name(row, layout.part));
        let is_wanted = |only: &String| part.as_deref() == Some(only);
        let is_kept = !row.is_unmatched && options.only_part.as_ref().is_none_or(is_wanted);
        if !sample.cx.is_console.get() && row.is_restart() {
            (sample.cx).tally(row.line, "skipped {rows} marking a restart");
            self.after_restart = true;
            return Ok(false);
        } else if is_kept {
            let is_implied = options.parts.len() <= usize::from(part.is_none());
            if !is_implied && !options.parts.iter().any(is_wanted) {
                let part = quoted(part.unwrap_or_default().as_bytes());
                let parts = listed(options.parts.iter().map(|part| printable(part)));
                refuse!(row.line => "the board has no part {part}; its parts are {parts} (see --match and --part-column)");
            }
            let part = part.filter(|_| !options.merge_parts);
            let part = part.map(|part| self.requests.part(&part));
            match (part, &layout.amounts[..]) {
                (Some(None), _) => {
                    refuse!(row.line => "there are over 65,536 parts; see --merge-parts")
                }
                (part, []) => self.add_request(row, sample, layout, part.flatten())?,
                (None | Some(Some(0)), _) if options.parts.len() < 2 => {
                    self.add_count(row, sample, layout)?
                }
                _ => {
                    refuse!(row.line => "counts and rates can only be for one part; pick it with --only-part, or add them up with --merge-parts")
                }
            }
        }
        let is_timed = is_kept || sample.cx.is_console.get();
        self.are_kept.extend(is_timed.then_some(is_kept));
        Ok(is_timed)
    }

    fn add_request(
        &mut self,
        row: &Row,
        sample: &Sample,
        layout: &Layout,
        part: Option<u16>,
    ) -> Result<()> {
        let (mut request, mut tags) = (Request::at(Instant::ZERO), Tags::default());
        request.service = span(row, sample, layout.service, "a service time")?;
        let is_used = |numbers: Numbers| sample.kinds[numbers.column] != Kind::Empty;
        let tally = |warning| sample.cx.tally(row.line, warning);
        if request.service.is_none() && layout.service.is_some_and(is_used) {
            tally("used the device's service time for {rows} with none");
        }
        request.urgent = truth(row, sample, layout.urgent)?;
        let source = name(row, layout.source).map(|name| self.requests.source(&name));
        if source == Some(None) {
            tally("gave no source to {rows}, as 65,536 others had been named");
        }
        self.ages.extend(span(row, sample, layout.age, "an age")?);
        tags.deadline = span(row, sample, layout.deadline, "a deadline")?;
        (tags.source, tags.part) = (source.flatten(), part);
        let mut work = Work::default();
        let activity = name(row, layout.activity).and_then(|name| self.requests.activity(&name));
        (work.activity_name, work.optional) = (activity, truth(row, sample, layout.optional)?);
        self.requests.push_work(request, tags, work);
        Ok(())
    }

    fn add_count(&mut self, row: &Row, sample: &Sample, layout: &Layout) -> Result<()> {
        let (mut count, mut has_blanks) = (0.0, false);
        for numbers in &layout.amounts {
            match numbers.read(row, sample, "a count or rate")? {
                Some(amount) if amount.unit.is_some() => {
                    refuse!(row.line => "{} holds a time, not a count or rate", sample.name(numbers.column))
                }
                Some(amount) => count += amount.value() / (numbers.unit.nanos() / 1e9),
                None => has_blanks = true,
            }
        }
        let tally = |warning| sample.cx.tally(row.line, warning);
        let is_vmstat = matches!(&sample.titles[..], [r, b, ..] if r.text == "r" && b.text == "b");
        if is_vmstat && self.intervals.is_empty() {
            tally("left out vmstat's first row, which is a mean since the boot");
            count = 0.0;
        } else if has_blanks {
            tally("counted no requests for the blank cells in {rows}");
        }
        // Nothing was measured while the machine was down.
        let usual = std::mem::take(&mut self.after_restart).then_some(Duration::ZERO);
        let stated = span(row, sample, layout.interval, "an interval")?;
        let (start, length) = (Instant::ZERO, stated.or(usual).unwrap_or(Duration::MAX));
        self.intervals.push(Interval {
            start,
            length,
            count,
        });
        Ok(())
    }

    /// `times` has one for each row whose time was needed.
    pub fn finish(
        mut self,
        times: impl Iterator<Item = Instant>,
        sample: &Sample,
        layout: &Layout,
    ) -> Result<(Trace, Vec<Interval>)> {
        let times = times.zip(self.are_kept).filter(|(_, is_kept)| *is_kept);
        let starts = self.intervals.iter_mut().map(|row| &mut row.start);
        let mut ages = self.ages.into_iter();
        for (slot, (time, _)) in starts.chain(self.requests.arrivals()).zip(times) {
            *slot = time - ages.next().unwrap_or_default();
        }
        if !self.intervals.is_empty() {
            let intervals = counts::cover(self.intervals, sample.cx)?;
            return Ok((counts::spread(&intervals)?, intervals));
        }
        let trace = self.requests.finish();
        describe(&trace, sample, layout).map(|()| (trace, Vec::new()))
    }
}

fn describe(trace: &Trace, sample: &Sample, layout: &Layout) -> Result<()> {
    let (cx, options) = (sample.cx, sample.cx.options);
    let [service, deadline] =
        [layout.service, layout.deadline].map(|numbers| Some(numbers?.column));
    let has_parts = !trace.part_names().is_empty() || options.merge_parts;
    let (has_optional, has_activities) = (trace.has_optional(), !trace.activity_names().is_empty());
    for (job, column, is_used) in [
        ("service time", service, trace.has_service_times()),
        ("mark of urgency", layout.urgent, trace.has_urgent()),
        ("deadline", deadline, trace.has_deadlines()),
        ("mark of optional work", layout.optional, has_optional),
        ("activity", layout.activity, has_activities),
        ("source", layout.source, trace.has_sources()),
        ("part", layout.part, has_parts),
    ] {
        let Some(column) = column else { continue };
        // Any name is a JSON field that may yet come, so a mistyped one shows only now.
        let is_named = options
            .columns()
            .any(|name| name == sample.titles[column].text);
        if is_used {
            cx.say(format!("The {job} is {}.", sample.name(column)));
        } else if is_named && sample.kinds[column] == Kind::Empty {
            refuse!("no row has a {job} in {}", sample.name(column));
        }
    }
    if sample.cx.is_console.get() && options.pattern.is_none() && options.only_part.is_none() {
        let mut counts = HashMap::new();
        for source in (0..trace.len()).filter_map(|index| trace.tags(index).source) {
            *counts.entry(source.number()).or_insert(0) += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(source, count)| (Reverse(count), source));
        let name = |source| trace.source_name(Source::new(source)).unwrap_or_default();
        let tags = listed(counts.iter().map(|it| format!("{} ({})", name(it.0), it.1)));
        let tags = (!tags.is_empty()).then(|| format!(". The tags are {tags}"));
        let advice = "every line with a time is a request; pick some with --match";
        cx.warn(advice.to_owned() + &tags.unwrap_or_default());
    }
    Ok(())
}

fn span(row: &Row, sample: &Sample, cell: Option<Numbers>, job: &str) -> Result<Option<Duration>> {
    let Some(cell) = cell else { return Ok(None) };
    let number = cell.read(row, sample, job)?;
    let micros = number.map(|number| number.nanos(cell.unit.nanos()).saturating_add(500) / 1_000);
    if micros > Some(i64::MAX.into()) {
        refuse!(row.line => "{} is out of range for {job}", quoted(row.cell(cell.column)));
    }
    Ok(micros.map(|micros| Duration::from_micros(micros as u64)))
}

/// The name of a source or a part, fit to print and the same however its accents are stored.
fn name(row: &Row, column: Option<usize>) -> Option<Cow<'_, str>> {
    let cell = Some(row.cell(column?)).filter(|cell| !cell.is_empty())?;
    if cell.iter().all(|byte| (b' '..=b'~').contains(byte)) {
        return str::from_utf8(cell).ok().map(Cow::from);
    }
    let composed = String::from_iter(String::from_utf8_lossy(&plain(cell)).trim().nfc());
    (!composed.is_empty()).then(|| printable(&composed).into())
}

fn truth(row: &Row, sample: &Sample, column: Option<usize>) -> Result<bool> {
    let Some(column) = column else {
        return Ok(false);
    };
    let cell = row.cell(column);
    let is_word = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
    let is_true = "1 true t yes y 1.0 1,0".split(' ').any(is_word);
    if !is_true && !" 0 false f no n 0.0 0,0".split(' ').any(is_word) {
        let (cell, name) = (quoted(cell), sample.name(column));
        refuse!(row.line => "{cell} is none of 1, 0, true, false, yes and no ({name})");
    }
    Ok(is_true)
}
