//! Turns dates into days. One late row can settle their order, so that waits for the log's end.

use super::clock::{Clock, DAY, HOUR};
use super::date::{Date, Order};
use super::stamp::Stamp;
use super::{DateOrder, Notes, Problem};
use crate::text::{counted, quoted};
use dpm_traits::Instant;
use jiff::civil;

/// Stands in for a year that a log leaves out. Neither it nor the next is a leap year.
const SOME_YEAR: u16 = 2001;

const ORDERS: [DateOrder; 3] = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];

/// Rows that share a date.
struct Run {
    first_row: u32,
    date: Date,
}

pub(super) struct Calendar {
    /// The orders that fit every date so far.
    orders: Vec<DateOrder>,
    runs: Vec<Run>,
    /// The first date that could be read in two ways, and its line.
    first_open: Option<(String, u64)>,
    has_offsets: Option<bool>,
    undated: Undated,
}

impl Calendar {
    pub fn new(order: Option<DateOrder>) -> Self {
        Self {
            orders: order.map_or(ORDERS.to_vec(), |order| vec![order]),
            runs: Vec::new(),
            first_open: None,
            has_offsets: None,
            undated: Undated::default(),
        }
    }

    /// The time of request number `row`, in microseconds, to which `finish` adds its date.
    #[inline(always)]
    pub fn time(
        &mut self,
        stamp: Stamp,
        row: usize,
        text: &[u8],
        line: u64,
    ) -> Result<i64, String> {
        let Clock { local, offset } = stamp.clock.unwrap_or_default();
        if stamp.clock.is_some()
            && *self.has_offsets.get_or_insert(offset.is_some()) != offset.is_some()
        {
            return Err(format!(
                "{}: some times have a UTC offset and others do not",
                quoted(text)
            ));
        }
        let time = local - offset.unwrap_or(0);
        match stamp.date {
            None => self.undated.time(time),
            Some(_) if local > DAY + 1_000_000 => {
                Err(format!("{} is not a time of day", quoted(text)))
            }
            Some(date) => {
                if self.runs.last().is_none_or(|run| run.date != date) {
                    self.start_run(date, row, text, line)?;
                }
                Ok(time)
            }
        }
    }

    fn start_run(&mut self, date: Date, row: usize, text: &[u8], line: u64) -> Result<(), String> {
        let fits = |order: &DateOrder| civil_date(date, *order, 0).is_some();
        self.orders.retain(fits);
        if self.orders.is_empty() {
            let why = if ORDERS.iter().any(fits) {
                "does not fit the date order of earlier rows or of --date-order"
            } else {
                "is not a date in the calendar"
            };
            return Err(format!("{} {why}", quoted(text)));
        }
        if date.order != Order::Known && self.first_open.is_none() {
            self.first_open = Some((quoted(text), line));
        }
        self.runs.push(Run {
            first_row: row as u32,
            date,
        });
        Ok(())
    }

    /// Adds each row's date to its time.
    pub fn finish(self, times: &mut [Instant], notes: &mut Notes) -> Result<(), Problem> {
        if self.runs.is_empty() {
            let days = counted(self.undated.midnights as usize + 1, "day");
            notes.warnings.push(format!(
                "the times have no date; assumed that they span {days}"
            ));
            return Ok(());
        }
        let order = self.order(notes)?;
        if self.runs.iter().any(|run| !run.date.has_year) {
            notes
                .warnings
                .push("the dates have no year; assumed that it is not a leap year".into());
        }
        let (mut previous_month, mut years_passed) = (0, 0u16);
        for (index, run) in self.runs.iter().enumerate() {
            let month = civil_date(run.date, order, 0).map_or(0, civil::Date::month);
            years_passed = years_passed.saturating_add(u16::from(previous_month - month > 6));
            previous_month = month;
            let date = civil_date(run.date, order, years_passed);
            let days = days(
                date.ok_or_else(|| Problem::new("the dates have no year, and are out of order"))?,
            );
            let end = self
                .runs
                .get(index + 1)
                .map_or(times.len(), |next| next.first_row as usize);
            for time in &mut times[run.first_row as usize..end] {
                *time = Instant::from_micros(time.as_micros().wrapping_add_signed(days * DAY));
            }
        }
        Ok(())
    }

    fn order(&self, notes: &mut Notes) -> Result<DateOrder, Problem> {
        let order = self.orders[0];
        let Some((example, line)) = &self.first_open else {
            return Ok(order);
        };
        let name = |order: &DateOrder| format!("{order:?}").to_lowercase();
        let dotted =
            order == DateOrder::Dmy && self.runs.iter().all(|run| run.date.order != Order::Open);
        // If every date moves alike, as when there is only one, no gap depends on the order.
        let matters = self.orders[1..].iter().any(|&other| {
            let shift = |run: &Run| {
                Some(days(civil_date(run.date, order, 0)?) - days(civil_date(run.date, other, 0)?))
            };
            self.runs
                .iter()
                .any(|run| shift(run) != shift(&self.runs[0]))
        });
        if matters && !dotted {
            let choices = self.orders.iter().map(name).collect::<Vec<_>>().join("|");
            let cause = format!(
                "dates such as {example} can be read in more than one order; choose with --date-order {choices}"
            );
            return Err(Problem::at(*line, cause));
        }
        if matters {
            notes.warnings.push(format!(
                "assumed that dates such as {example} have the day first (see --date-order)"
            ));
        }
        notes.reading.push(match self.orders.len() > 1 && !matters {
            true => "The order of day and month makes no difference to this log.".into(),
            false => format!("Dates are in {} order.", name(&order)),
        });
        Ok(order)
    }
}

fn civil_date(date: Date, order: DateOrder, years_passed: u16) -> Option<civil::Date> {
    let [a, b, c] = date.parts;
    let (year, month, day) = match order {
        _ if date.order == Order::Known => (a, b, c),
        DateOrder::Dmy => (c, b, a),
        DateOrder::Mdy => (c, a, b),
        DateOrder::Ymd => (a, b, c),
    };
    let year = match year {
        _ if !date.has_year => SOME_YEAR.checked_add(years_passed)?,
        // POSIX's rule for two digits.
        0..69 => year + 2000,
        69..100 => year + 1900,
        _ => year,
    };
    civil::Date::new(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    )
    .ok()
}

fn days(date: civil::Date) -> i64 {
    date.duration_since(civil::date(1970, 1, 1)).as_hours() / 24
}

/// Counts the midnights in a log that has only times of day.
#[derive(Default)]
struct Undated {
    previous: Option<i64>,
    midnights: i64,
    stepped_back: bool,
    leapt_ahead: bool,
}

impl Undated {
    fn time(&mut self, time: i64) -> Result<i64, String> {
        let step = time - self.previous.replace(time).unwrap_or(time);
        let midnight = step < -DAY / 2;
        self.midnights += i64::from(midnight);
        self.stepped_back |= step < 0 && !midnight;
        self.leapt_ahead |= step > DAY / 2;
        if (step < -HOUR && !midnight)
            || (self.stepped_back && self.leapt_ahead)
            || self.midnights > 36_500
        {
            return Err("the time of day goes back, which may be a new day or a row out of order; the log needs dates".into());
        }
        Ok(time + self.midnights * DAY)
    }
}
