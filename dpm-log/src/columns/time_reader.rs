//! Reads each row's time, for logs and captures alike.

use super::stamp_columns::{TimeColumn, is_zone};
use super::time_column;
use super::time_unit::{self, epoch};
use crate::input::{Problem, Result, refuse};
use crate::options::{DecimalMark, Separator, TimeUnit};
use crate::table::{Kind, Number, Row, Sample, Title, why_not};
use crate::text::{figure, quoted};
use crate::time::{Clock, JOINT, Stamp};

pub struct TimeReader<'a> {
    sample: &'a Sample<'a>,
    pub column: TimeColumn,
    /// What the times are, if they turn out to have no dates.
    pub clock: Clock,
    mark: Option<DecimalMark>,
    /// The nanoseconds that a plain 1 stands for.
    tick: f64,
    /// Columns that may hold a date or a zone that cannot be read, and so must not change.
    unread: Vec<usize>,
    buffer: Vec<u8>,
}

impl<'a> TimeReader<'a> {
    /// The `taken` columns have other jobs.
    pub fn new(sample: &'a Sample, taken: &[usize]) -> Result<Self> {
        let options = sample.cx.options;
        let find = |name: &String| sample.find("--time-column", name);
        let mut named = Result::<Vec<_>>::from_iter(options.time_column.iter().map(find))?;
        let (is_asked, is_console) = (!named.is_empty(), sample.cx.is_console.get());
        if is_console && !is_asked {
            named = sample.titled(|title| title.text == "time");
        }
        let column = time_column::choose(sample, &named, taken)?;
        if let Some(both) = column.columns().find(|column| taken.contains(column)) {
            let name = sample.name(both);
            refuse!("{name} is the time, and cannot have another job");
        }
        let (main, is_number, mut buffer) =
            (column.main(), column.kind == Kind::Number, Vec::new());
        let unit = match options.time_unit.or(sample.unit) {
            Some(unit) => unit,
            _ if !is_number || options.tick_rate.is_some() => TimeUnit::Seconds,
            _ => time_unit::detect(sample, main)?,
        };
        let example = quoted(column.text(&sample.rows[0], &mut buffer, b' '));
        let (tick, format) = match options.tick_rate {
            _ if !is_number && is_console => (1e3, "as a clock".into()),
            _ if !is_number => (1e3, format!("as in {example}")),
            Some(rate @ 1e-3..=1e12) => (1e9 / rate, format!("in ticks of {} Hz", figure(rate))),
            Some(_) => refuse!("--tick-rate must be from 0.001 to 1e12"),
            None => (unit.nanos(), format!("in {}", unit.name())),
        };
        let names = sample.names(column.columns());
        sample.cx.say(format!("The time is {names}, {format}."));

        let is_epoch = epoch(&sample.values(main)).is_some_and(|(_, unit)| unit.nanos() == tick);
        // Zephyr puts a comma before the microseconds.
        let first = sample.first(main);
        let is_uptime =
            first.starts_with(b"00:0") || matches!(first, [.., b'.', _, _, _, b',', _, _, _]);
        let is_counter = sample.titles[main].has("uptime millis micros tick ticks")
            || (is_console && (is_number || is_uptime));
        let clock = match is_number {
            _ if is_epoch => Clock::Absolute,
            _ if is_counter || options.tick_rate.is_some() => Clock::Uptime(tick),
            true => Clock::Relative(tick),
            false => Clock::Cyclic,
        };
        let lacks_date = !(is_asked || is_epoch || column.is_dated() || (is_console && is_number));
        let lacks_zone =
            !is_number && options.time_zone.is_none() && !sample.titles[main].has("utc gmt");
        let mut unread = sample.which(|other| match is_zone(&sample.titles[other]) {
            true => lacks_zone,
            false => lacks_date && may_be_date(sample, other, &column),
        });
        unread.retain(|other| !column.has(*other) && !taken.contains(other));
        Ok(Self {
            sample,
            column,
            clock,
            mark: sample.mark(main),
            tick,
            unread,
            buffer,
        })
    }

    #[inline]
    pub fn read(&mut self, row: &Row) -> Result<Stamp> {
        let (sample, main) = (self.sample, self.column.main());
        let mut stamp = Stamp::default();
        if self.column.kind == Kind::Number && sample.stamps.format.is_none() {
            let Some(number) = Number::parse(row.cell(main), self.mark) else {
                let cause = why_not(row.cell(main), self.mark, "a time");
                refuse!(row.line => "{cause} ({})", sample.name(main));
            };
            stamp.nanos = Some(number.nanos(self.tick));
        } else {
            let joint = sample.stamps.format.as_ref().map_or(JOINT, |_| b' ');
            let parsed = (sample.stamps).parse(self.column.text(row, &mut self.buffer, joint));
            let fault = "is not a date or time that can be read; see --time-format";
            stamp = parsed.ok_or_else(|| self.blame(row, fault))?;
        }
        let has_changed = |&&column: &&usize| row.cell(column) != sample.first(column);
        for &column in self.unread.iter().filter(has_changed) {
            let name = sample.name(column);
            if !is_zone(&sample.titles[column]) {
                refuse!(row.line => "{name} changes, and may hold part of the time; write the date like 2024-01-31, or use the time alone with --time-column");
            } else if stamp.offset.is_none() {
                refuse!(row.line => "the zone in {name} changes; write it like +02:00, or give the log's --time-zone");
            }
        }
        Ok(stamp)
    }

    /// Says that the time in `row` has a `fault`.
    pub fn blame(&mut self, row: &Row, fault: &str) -> Problem {
        let text = quoted(self.column.text(row, &mut self.buffer, b' '));
        let names = self.sample.names(self.column.columns());
        Problem::at(row.line, format!("{text} {fault} ({names})"))
    }
}

/// Going by its title, a year in it, or its place just before a time of day.
fn may_be_date(sample: &Sample, column: usize, time: &TimeColumn) -> bool {
    const TITLES: &str = "date datum fecha year month day weekday doy hour minute";
    let (title, kind) = (&sample.titles[column], sample.kinds[column]);
    let is_year = |run: &[u8]| matches!(run, [b'1', b'9', _, _] | [b'2', b'0', _, _]);
    let has_year = |cell: &[u8]| cell.split(|byte| !byte.is_ascii_digit()).any(is_year);
    let is_day = matches!(kind, Kind::Number if column > 0)
        || Title::new(sample.first(column)).has("mon tue wed thu fri sat sun");
    let has_digits = kind == Kind::Text && sample.first(column).iter().any(u8::is_ascii_digit);
    let leads = column + 1 == time.main() && !sample.has_header() && (is_day || has_digits);
    let is_near = leads && sample.separator == Separator::Space;
    let is_spelt_out = kind == Kind::Text && sample.all(column, has_year);
    let is_titled = title.words.len() == 1 && title.has(TITLES);
    kind == Kind::Date || is_titled || (time.kind == Kind::Clock && (is_near || is_spelt_out))
}
