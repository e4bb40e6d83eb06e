//! Collects a log's stamps, and makes them times on one clock.

use crate::input::{Problem, refuse};
use crate::notes::Notes;
use crate::options::Options;
use crate::text::{counted, printable, quoted};
use crate::time::calendar::{Calendar, DAY};
use crate::time::jumps::{self, Clock, Fault, steps_back};
use crate::time::stamp::Stamp;
use jiff::Timestamp;
use jiff::civil::{DateTime, Weekday};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

const MINUTE: i64 = 60_000_000;

pub struct Timeline {
    times: Vec<i64>,
    /// The rows that do not follow the line of the row before, and their lines.
    lines: Vec<(usize, u64)>,
    calendar: Calendar,
    has_offsets: Option<bool>,
}

impl Timeline {
    pub fn new(calendar: Calendar) -> Self {
        Self {
            times: Vec::new(),
            lines: Vec::new(),
            calendar,
            has_offsets: None,
        }
    }

    /// The times so far, which lack their dates.
    pub fn times(&self) -> &[i64] {
        &self.times
    }

    /// Adds a row, or says what is wrong with its time.
    pub fn push(&mut self, stamp: Stamp, line: u64) -> Result<(), &'static str> {
        let row = self.times.len();
        let micros = stamp
            .nanos
            .unwrap_or(0)
            .saturating_add(500)
            .div_euclid(1_000);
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
        if self
            .lines
            .last()
            .is_none_or(|&(first, at)| at + (row - first) as u64 != line)
        {
            self.lines.push((row, line));
        }
        self.times
            .push(micros as i64 - i64::from(stamp.offset.unwrap_or(0)) * 1_000_000);
        Ok(())
    }

    /// Each row's time. `clock` is what to take times with no date for.
    pub fn finish(
        mut self,
        mut clock: Clock,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<Vec<i64>, Problem> {
        let has_years = self
            .calendar
            .has_years()
            .map(|has| has || options.year.is_some());
        if let Some(has_years) = has_years {
            self.calendar.finish(&mut self.times, options, notes)?;
            // A clock that was never set counts from the boot.
            clock = match self.times.iter().max() {
                Some(&last) if (0..365 * DAY).contains(&last) => Clock::Uptime(1e3),
                _ if has_years => Clock::Absolute,
                _ => Clock::Cyclic,
            };
        }
        let is_local =
            self.has_offsets == Some(false) && (has_years.is_some() || clock == Clock::Cyclic);
        let zone = match options.time_zone.as_deref().filter(|_| is_local) {
            Some(_) if has_years != Some(true) => {
                refuse!("--time-zone needs dates, with their year or with --year")
            }
            Some(name) => Some(time_zone(name)?),
            None => None,
        };
        let times = &mut self.times[..];
        let rises = times.windows(2).filter(|pair| pair[0] < pair[1]).count();
        let is_newest_first = !matches!(clock, Clock::Uptime(_))
            && options.time_jump.is_none()
            && steps_back(times).count() > (10 * rises).max(usize::from(clock == Clock::Cyclic));
        if is_newest_first {
            times.reverse();
            notes.say("The newest row comes first.".into());
        }
        let settled = match zone {
            Some(zone) => localise(times, &zone, notes),
            None if is_local && options.time_jump.is_none() => {
                if has_years.is_none() {
                    pass_midnights(times, notes);
                }
                rule_out_summer_time(times, has_years)
            }
            None if clock == Clock::Cyclic
                && has_years.is_none()
                && options.time_jump.is_none() =>
            {
                pass_midnights(times, notes);
                Ok(())
            }
            None => Ok(()),
        };
        if let Err((row, cause)) =
            settled.and_then(|()| jumps::follow(times, clock, options.time_jump, notes))
        {
            let row = if is_newest_first {
                times.len() - 1 - row
            } else {
                row
            };
            let (first, line) = self.lines[self.lines.partition_point(|run| run.0 <= row) - 1];
            return Err(Problem::at(line + (row - first) as u64, cause));
        }
        if is_newest_first {
            times.reverse();
        }
        Ok(self.times)
    }
}

fn time_zone(name: &str) -> Result<TimeZone, Problem> {
    match TimeZone::get(name).or_else(|error| TimeZone::posix(name).map_err(|_| error)) {
        Ok(zone) => Ok(zone),
        Err(_) => refuse!(
            "--time-zone {} is not a zone such as Europe/Berlin or UTC",
            quoted(name)
        ),
    }
}

fn civil(time: i64) -> DateTime {
    Offset::UTC.to_datetime(Timestamp::from_microsecond(time).unwrap_or_default())
}

fn pass_midnights(times: &mut [i64], notes: &mut Notes) {
    let (mut previous, mut midnights) = (times[0], 0);
    for time in times {
        midnights += i64::from(previous - *time > DAY / 2 && previous < DAY + DAY / 2);
        previous = *time;
        *time += midnights * DAY;
    }
    let days = counted(midnights as usize + 1, "day");
    notes.warn(format!(
        "the times have no date; assumed that they span {days}"
    ));
}

/// Refuses a log that goes back only within an hour that some region repeats.
fn rule_out_summer_time(times: &[i64], has_years: Option<bool>) -> Result<(), Fault> {
    let is_repeated = |&(row, _): &(usize, i64)| {
        let time = civil(times[row]);
        let is_weekend = matches!(
            time.weekday(),
            Weekday::Thursday | Weekday::Saturday | Weekday::Sunday
        );
        times[row] / (60 * MINUTE) == times[row - 1] / (60 * MINUTE)
            && matches!(time.hour(), 23 | 0..=3)
            && has_years
                .is_none_or(|has| matches!(time.month(), 2..=4 | 9..=11) && (is_weekend || !has))
    };
    let mut steps = steps_back(times).filter(|&(_, step)| step > MINUTE);
    match steps.next().filter(is_repeated) {
        Some((row, _)) if steps.all(|step| is_repeated(&step)) => Err((row,
            "the time goes back as at the end of summer time; give the log's --time-zone, such as Europe/Berlin, or --time-jump sort if the rows are only out of order".into())),
        _ => Ok(()),
    }
}

/// In the hour that is repeated, a time is the first of the two until the log goes back.
fn localise(times: &mut [i64], zone: &TimeZone, notes: &mut Notes) -> Result<(), Fault> {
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
                let zone = printable(zone.iana_name().unwrap_or("that zone"));
                return Err((
                    row,
                    format!(
                        "clocks in {zone} skipped {}; check --time-zone",
                        civil(*time)
                    ),
                ));
            }
        };
        previous = *time;
    }
    if in_doubt == Some(true) {
        notes.warn("took the times in the repeated hour for summer time, as none goes back".into());
    }
    Ok(())
}
