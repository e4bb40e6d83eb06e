//! Collects a log's stamps, and makes them times on one clock.

use super::calendar::{Calendar, DAY};
use super::jumps::{self, Clock, Fault, steps_back};
use super::stamp::Stamp;
use crate::context::Context;
use crate::input::{Result, refuse};
use crate::options::DateOrder;
use crate::text::{counted, quoted};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

const MINUTE: i64 = 60_000_000;
const YEAR_2000: i64 = 10_957 * DAY;

pub struct Timeline {
    /// The times so far, which lack their dates.
    pub times: Vec<i64>,
    /// The rows that do not follow the line of the row before, and their lines.
    lines: Vec<(usize, u64)>,
    calendar: Calendar,
    has_offsets: Option<bool>,
}

impl Timeline {
    pub fn new(order: Option<DateOrder>) -> Self {
        Self {
            times: Vec::new(),
            lines: Vec::new(),
            calendar: Calendar::new(order),
            has_offsets: None,
        }
    }

    /// Adds a row, or says what is wrong with its time.
    pub fn push(&mut self, stamp: Stamp, line: u64) -> Result<(), &'static str> {
        let row = self.times.len();
        let nanos = stamp.nanos.unwrap_or(0);
        let micros = nanos.saturating_add(500).div_euclid(1_000);
        let has_offset = stamp.offset.is_some();
        if micros.abs() >= 1 << 61 || (stamp.date.is_some() && micros > (DAY + 1_000_000).into()) {
            return Err("is out of range for a time");
        } else if stamp.nanos.is_some() && *self.has_offsets.get_or_insert(has_offset) != has_offset
        {
            return Err("differs from earlier rows in having a UTC offset");
        } else if row > 0 && stamp.date.is_some() != self.calendar.has_years().is_some() {
            return Err("differs from earlier rows in having a date");
        } else if let Some(dates) = stamp.date {
            self.calendar.add(dates, row)?;
        }
        let skips = |&(first, at): &(usize, u64)| at + (row - first) as u64 != line;
        if self.lines.last().is_none_or(skips) {
            self.lines.push((row, line));
        }
        self.times
            .push(micros as i64 - i64::from(stamp.offset.unwrap_or(0)) * 1_000_000);
        Ok(())
    }

    /// Each row's time. `clock` is what to take times with no date for.
    pub fn finish(mut self, mut clock: Clock, cx: &Context) -> Result<Vec<i64>> {
        let (options, times) = (cx.options, &mut self.times[..]);
        let has_years = self.calendar.has_years();
        let has_years = has_years.map(|has| has || options.year.is_some());
        if let Some(has_years) = has_years {
            self.calendar.finish(times, cx)?;
            // A clock that was never set starts at 1970 or 2000 with each boot.
            let (first, last) = (times.iter().min(), times.iter().max());
            let is_unset = last.is_some_and(|last| (0..365 * DAY).contains(last))
                || first.is_some_and(|first| (YEAR_2000..YEAR_2000 + 10 * MINUTE).contains(first));
            clock = match (is_unset, has_years) {
                (true, _) => Clock::Uptime(1e3),
                (_, true) => Clock::Absolute,
                _ => Clock::Cyclic,
            };
        } else if clock == Clock::Cyclic && cx.is_console.get() && !is_time_of_day(times) {
            clock = Clock::Uptime(1e3);
        }
        let is_undated = has_years.is_none() && clock == Clock::Cyclic;
        let is_local = self.has_offsets == Some(false) && (has_years.is_some() || is_undated);
        let is_unexplained = options.time_jump.is_none();
        let rises = times.windows(2).filter(|pair| pair[0] < pair[1]).count();
        let falls = steps_back(times).count() > (10 * rises).max(usize::from(is_undated));
        let is_newest_first = falls && is_unexplained && !matches!(clock, Clock::Uptime(_));
        if is_newest_first {
            times.reverse();
            cx.say("The newest row comes first.");
        }
        if is_undated && is_unexplained {
            pass_midnights(times, cx);
        }
        let settled = match options.time_zone.as_deref().filter(|_| is_local) {
            Some(name) if has_years == Some(true) => localise(times, &time_zone(name)?, cx),
            Some(_) => refuse!("--time-zone needs dates, with their year or with --year"),
            None if is_local && is_unexplained => rule_out_summer_time(times, has_years),
            None => Ok(()),
        };
        if let Err((row, cause)) = settled.and_then(|()| jumps::follow(times, clock, cx)) {
            let last = times.len() - 1;
            let row = if is_newest_first { last - row } else { row };
            let (first, line) = self.lines[self.lines.partition_point(|run| run.0 <= row) - 1];
            refuse!(line + (row - first) as u64 => "{cause}");
        }
        if is_newest_first {
            times.reverse();
        }
        Ok(self.times)
    }
}

fn time_zone(name: &str) -> Result<TimeZone> {
    let (zone, name) = (TimeZone::get(name).or(TimeZone::posix(name)), quoted(name));
    zone.or_else(|_| refuse!("--time-zone {name} is not a zone such as Europe/Berlin or UTC"))
}

fn civil(time: i64) -> DateTime {
    Offset::UTC.to_datetime(Timestamp::from_microsecond(time).unwrap_or_default())
}

/// An uptime may pass 24 hours, and a reboot takes it back to the first minute from any hour.
fn is_time_of_day(times: &[i64]) -> bool {
    let is_boot = |(row, step)| times[row] < MINUTE && (DAY / 2..DAY * 11 / 12).contains(&step);
    times.iter().all(|&time| time <= DAY + MINUTE) && !steps_back(times).any(is_boot)
}

fn pass_midnights(times: &mut [i64], cx: &Context) {
    let (mut previous, mut midnights) = (times[0], 0);
    for time in times {
        midnights += i64::from(previous - *time > DAY / 2 && previous < DAY + DAY / 2);
        previous = *time;
        *time += midnights * DAY;
    }
    let days = counted(midnights as usize + 1, "day");
    cx.warn(format!(
        "the times have no date; assumed that they span {days}"
    ));
}

/// Refuses a log that goes back only within an hour that some region repeats.
fn rule_out_summer_time(times: &[i64], has_years: Option<bool>) -> Result<(), Fault> {
    let is_repeated = |&(row, _): &(usize, i64)| {
        let time = civil(times[row]);
        // Egypt changes its clocks on a Thursday night, and other regions at a weekend.
        let is_day = [4, 6, 7].contains(&time.weekday().to_monday_one_offset());
        let is_season = matches!(time.month(), 2..=4 | 9..=11);
        times[row] / (60 * MINUTE) == times[row - 1] / (60 * MINUTE)
            && matches!(time.hour(), 23 | 0..=3)
            && has_years.is_none_or(|has_years| is_season && (is_day || !has_years))
    };
    let mut steps = steps_back(times).filter(|&(_, step)| step > MINUTE);
    match steps.next().filter(is_repeated) {
        Some((row, _)) if steps.all(|step| is_repeated(&step)) => Err((row,
            "the time goes back as at the end of summer time; give the log's --time-zone, such as Europe/Berlin, or --time-jump sort if the rows are only out of order".into())),
        _ => Ok(()),
    }
}

/// In the hour that is repeated, a time is the first of the two until the log goes back.
fn localise(times: &mut [i64], zone: &TimeZone, cx: &Context) -> Result<(), Fault> {
    let (mut previous, mut in_doubt) = (i64::MIN, None);
    for (row, time) in times.iter_mut().enumerate() {
        let at = |offset: Offset| *time - i64::from(offset.seconds()) * 1_000_000;
        *time = match zone.to_ambiguous_timestamp(civil(*time)).offset() {
            AmbiguousOffset::Unambiguous { offset } => at(offset),
            AmbiguousOffset::Fold { before, after } if at(before) + MINUTE < previous => {
                in_doubt = Some(false);
                at(after)
            }
            AmbiguousOffset::Fold { before, .. } => {
                in_doubt.get_or_insert(true);
                at(before)
            }
            AmbiguousOffset::Gap { .. } => {
                let time = civil(*time);
                return Err((row, format!("clocks skipped {time}; check --time-zone")));
            }
        };
        previous = *time;
    }
    if in_doubt == Some(true) {
        cx.warn("took the times in the repeated hour for summer time, as none goes back");
    }
    Ok(())
}
