//! Reads every row, now that the layout is known.

use super::calendar::Calendar;
use super::counts::{self, Interval};
use super::kind::Kind;
use super::layout::{Layout, Numbers};
use super::number::{MAX_MICROS, Number, why_not};
use super::row::Row;
use super::rows::{Rows, too_many_rows};
use super::skipped::{Skipped, Tally, is_total};
use super::stamp::StampParser;
use super::table::Table;
use super::time_column::TimeColumn;
use super::{MAX_REQUESTS, Notes, Options, Problem, samples, wrap};
use crate::text::{counted, quoted, seconds};
use crate::trace::TraceBuilder;
use crate::{Request, Tags, Trace};
use dpm_traits::{Duration, Instant};

pub(super) fn requests(
    mut rows: Rows,
    table: &Table,
    layout: &Layout,
    options: &Options,
    notes: &mut Notes,
) -> Result<(Trace, Vec<Interval>), Problem> {
    let mut collector = Collector::new(table, layout, options);
    let mut skipped = Skipped::new(table);
    // A row of totals may have the sum of the times where a time belongs.
    let has_text_before_time = matches!(layout.time, TimeColumn::Number(1..));
    let watch_totals =
        has_text_before_time && table.sample.iter().filter(|row| is_total(row)).count() <= 1;
    let (mut row, mut count, mut last_request) = (Row::default(), 0, None);
    while rows.read(&mut row)? {
        if row.line < table.first_line {
            continue;
        }
        count += 1;
        if count > MAX_REQUESTS {
            return Err(too_many_rows(row.line));
        }
        let suspect = watch_totals
            && matches!(
                row.cell(0),
                [b'T' | b't', b'O' | b'o', b'T' | b't', ..] | [b'#', ..]
            );
        if suspect && skipped.takes(&row, table) {
            continue;
        }
        match collector.add(&row) {
            Ok(()) => last_request = Some(row.line),
            Err(_) if skipped.takes(&row, table) => {}
            Err(cause) => return Err(Problem::at(row.line, cause)),
        }
    }
    if last_request == Some(row.line) && collector.is_cut_short(&row) {
        return Err(Problem::at(
            row.line,
            "the last row is cut short, and its time with it; remove it",
        ));
    }
    skipped.report(notes);
    collector.finish(options, notes)
}

struct Collector<'a> {
    table: &'a Table,
    layout: &'a Layout,
    /// Arrivals are offset by `MAX_MICROS`, since a log's times may be negative.
    rows: TraceBuilder,
    amounts: Vec<f64>,
    calendar: Calendar,
    stamps: StampParser,
    dates: StampParser,
    buffer: Vec<u8>,
    blank: Tally,
    multiline: Tally,
}

impl<'a> Collector<'a> {
    fn new(table: &'a Table, layout: &'a Layout, options: &Options) -> Self {
        Self {
            table,
            layout,
            rows: TraceBuilder::default(),
            amounts: Vec::new(),
            calendar: Calendar::new(options.date_order),
            stamps: StampParser::default(),
            dates: StampParser::default(),
            buffer: Vec::new(),
            blank: Tally::default(),
            multiline: Tally::default(),
        }
    }

    #[inline(always)]
    fn add(&mut self, row: &Row) -> Result<(), String> {
        if row.len > self.layout.max_width || row.spans_lines {
            self.check_shape(row)?;
        }
        let time = self.time(row)?;
        let mut request = Request::at(Instant::from_micros((time + MAX_MICROS) as u64));
        if let Some((numbers, unit)) = self.layout.service {
            let micros = |number: Number| u64::try_from(number.micros(unit)?).ok();
            request.service = self
                .optional(row, numbers, "a service time", micros)?
                .map(Duration::from_micros);
        }
        if let Some(column) = self.layout.urgent {
            request.urgent = truth(row.cell(column)).map_err(|cause| self.blame(column, &cause))?;
        }
        if !self.layout.amounts.is_empty() {
            let amount = |number: Number| {
                Some(number.value())
                    .filter(|value| (0.0..f64::INFINITY).contains(value) && number.unit.is_none())
            };
            let mut sum = 0.0;
            for &(numbers, divisor) in &self.layout.amounts {
                sum += self
                    .optional(row, numbers, "a count or rate", amount)?
                    .unwrap_or(0.0)
                    / divisor;
            }
            self.amounts.push(sum);
        }
        let mut tags = Tags::default();
        if let Some((numbers, unit)) = self.layout.deadline
            && !row.cell(numbers.column).is_empty()
        {
            let micros = |number: Number| u64::try_from(number.micros(unit)?).ok();
            tags.deadline = self
                .optional(row, numbers, "a deadline", micros)?
                .map(Duration::from_micros);
        }
        let name = |column: Option<usize>| {
            Some(String::from_utf8_lossy(row.cell(column?))).filter(|name| !name.is_empty())
        };
        tags.source = name(self.layout.source).and_then(|name| self.rows.source(&name));
        tags.part = name(self.layout.part).and_then(|name| self.rows.part(&name));
        self.rows.push_tagged(request, tags);
        Ok(())
    }

    #[inline(always)]
    fn time(&mut self, row: &Row) -> Result<i64, String> {
        let Layout {
            time,
            time_mark,
            time_unit,
            ..
        } = self.layout;
        match time {
            &TimeColumn::Number(column) => {
                let cell = row.cell(column);
                let micros =
                    Number::parse(cell, *time_mark).and_then(|number| number.micros(*time_unit));
                micros.ok_or_else(|| self.blame(column, &why_not(cell, *time_mark, "a time")))
            }
            TimeColumn::Stamp { cells, kind, date } => {
                let unreadable = |column, text: &[u8], expected| {
                    format!(
                        "{} is not {expected} ({})",
                        quoted(text),
                        self.table.name(column)
                    )
                };
                let mut text = row.joined(cells, &mut self.buffer);
                let is_clock = *kind == Kind::Clock;
                let stamp = self
                    .stamps
                    .parse(text)
                    .filter(|stamp| stamp.date.is_none() == is_clock);
                let mut stamp = stamp.ok_or_else(|| {
                    unreadable(
                        cells.start,
                        text,
                        if is_clock {
                            "a time of day"
                        } else {
                            "a date and time"
                        },
                    )
                })?;
                if let Some(column) = *date {
                    text = row.cell(column);
                    let date = self.dates.parse(text).and_then(|stamp| stamp.date);
                    stamp.date = Some(date.ok_or_else(|| unreadable(column, text, "a date"))?);
                }
                self.calendar
                    .time(stamp, self.rows.arrivals().len(), text, row.line)
            }
        }
    }

    /// A number that may be left blank.
    #[inline(always)]
    fn optional<T>(
        &mut self,
        row: &Row,
        numbers: Numbers,
        expected: &str,
        convert: impl Fn(Number) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let cell = row.cell(numbers.column);
        if cell.is_empty() {
            self.blank.add(row.line);
            return Ok(None);
        }
        let value = Number::parse(cell, numbers.mark).and_then(convert);
        value
            .map(Some)
            .ok_or_else(|| self.blame(numbers.column, &why_not(cell, numbers.mark, expected)))
    }

    #[cold]
    fn blame(&self, column: usize, cause: &str) -> String {
        format!("{cause} ({})", self.table.name(column))
    }

    #[cold]
    fn check_shape(&mut self, row: &Row) -> Result<(), String> {
        if row.width() > self.layout.max_width {
            let (found, expected) = (row.width(), counted(self.layout.max_width, "column"));
            return Err(format!(
                "the row has {found} cells, but the table has {expected}; quote any cell that has the separator in it (see also --separator)"
            ));
        }
        if row.spans_lines {
            let column = self.layout.time.main();
            let is_row = |line: &[u8]| {
                let cell = line
                    .split(|&byte| byte == self.table.separator.byte())
                    .nth(column);
                cell.is_some_and(|cell| Kind::of(cell.trim_ascii()) == self.table.kind(column))
            };
            if row
                .cells()
                .any(|cell| cell.split(|&byte| byte == b'\n').skip(1).any(is_row))
            {
                return Err("a quotation mark opens here and swallows the next row".into());
            }
            self.multiline.add(row.line);
        }
        Ok(())
    }

    /// Whether `row`, the last, ends within a plain time, as when a capture is stopped.
    fn is_cut_short(&mut self, row: &Row) -> bool {
        let mut earlier = self
            .table
            .sample
            .iter()
            .filter(|other| other.line < row.line);
        self.layout.time == TimeColumn::Number(row.len - 1)
            && matches!(*self.rows.arrivals(), [.., previous, last] if last < previous)
            && earlier.all(|other| other.len > row.len)
    }

    fn finish(
        mut self,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<(Trace, Vec<Interval>), Problem> {
        let times = self.rows.arrivals();
        if times.is_empty() {
            return Err(Problem::new("there are no data rows"));
        }
        if matches!(self.layout.time, TimeColumn::Stamp { .. }) {
            self.calendar.finish(times, notes)?;
        } else {
            wrap::unwrap(times, self.layout.time_unit, notes);
        }
        self.multiline
            .warn("read", "with a quoted line break as one each", notes);
        warn_of_disorder(times, notes);

        if !self.layout.amounts.is_empty() {
            self.blank.warn(
                "counted no requests for the blank cells in",
                "of the log",
                notes,
            );
            let intervals = counts::intervals(times, self.amounts, options, notes)?;
            drop(self.rows);
            return Ok((counts::spread(&intervals)?, intervals));
        }
        self.blank
            .warn("used the device's service time for", "with none", notes);
        let trace = self.rows.finish();
        if !options.one_per_row {
            samples::rule_out(&trace, self.table, &self.layout.spare_numbers)?;
        }
        if let Some(gap) = trace.gaps().max().filter(|&gap| gap > Duration::DAY * 300) {
            notes.warnings.push(format!(
                "one gap lasts {}; check the first and last times",
                seconds(gap.as_secs_f64())
            ));
        }
        Ok((trace, Vec::new()))
    }
}

fn warn_of_disorder(times: &[Instant], notes: &mut Notes) {
    let steps_back = times
        .windows(2)
        .map(|pair| pair[0] - pair[1])
        .filter(|step| !step.is_zero());
    let (count, longest) = steps_back.fold((0, Duration::ZERO), |(count, longest), step| {
        (count + 1, longest.max(step))
    });
    if count > 0 {
        let (count, longest) = (counted(count, "time"), seconds(longest.as_secs_f64()));
        notes.warnings.push(format!("sorted the rows, which were out of order: the time goes back {count}, by up to {longest}; if the clock restarts there, split the log instead"));
    }
}

#[inline(always)]
fn truth(cell: &[u8]) -> Result<bool, String> {
    match cell {
        b"" | b"0" | b"false" => Ok(false),
        b"1" | b"true" => Ok(true),
        _ => match &cell.to_ascii_lowercase()[..] {
            b"false" | b"f" | b"no" | b"n" | b"0.0" | b"0,0" => Ok(false),
            b"true" | b"t" | b"yes" | b"y" | b"1.0" | b"1,0" => Ok(true),
            _ => Err(format!(
                "{} is none of 1, 0, true, false, yes and no",
                quoted(cell)
            )),
        },
    }
}
