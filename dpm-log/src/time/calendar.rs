//! Turns dates into days. One late row can settle their order, so that waits for the log's end.

use super::stamp::{Dates, SOME_YEAR};
use crate::context::Context;
use crate::input::{Result, refuse};
use crate::options::DateOrder;
use jiff::civil::{Date, date};

/// In microseconds, as are all times from here on.
pub const DAY: i64 = 86_400_000_000;

pub struct Calendar {
    /// The orders that fit every date so far.
    orders: Vec<DateOrder>,
    /// Each date, and the first of the rows that have it.
    runs: Vec<(Dates, usize)>,
}

impl Calendar {
    pub fn new(order: Option<DateOrder>) -> Self {
        let all = vec![DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];
        let (orders, runs) = (order.map_or(all, |order| vec![order]), Vec::new());
        Self { orders, runs }
    }

    /// `None` if there are no dates.
    pub fn has_years(&self) -> Option<bool> {
        self.runs.first().map(|(dates, _)| dates.has_year)
    }

    /// Records the date of `row`, or says what is wrong with it.
    pub fn add(&mut self, dates: Dates, row: usize) -> Result<(), &'static str> {
        if self.runs.last().is_some_and(|(last, _)| *last == dates) {
            return Ok(());
        }
        self.orders
            .retain(|&order| dates.by_order[order as usize].is_some());
        self.runs.push((dates, row));
        match self.orders[..] {
            _ if dates.by_order == [None; 3] => Err("is not a date in the calendar"),
            [] => Err("does not fit the date order of earlier rows or of --date-order"),
            _ if self.has_years() != Some(dates.has_year) => {
                Err("differs from earlier rows in having a year")
            }
            _ => Ok(()),
        }
    }

    /// Adds each row's date to its time of day.
    pub fn finish(&self, times: &mut [i64], cx: &Context) -> Result<()> {
        let order = self.order(cx)?;
        let (mut year, mut previous) = (cx.options.year.unwrap_or(SOME_YEAR), None::<Date>);
        let ends = self.runs[1..].iter().map(|run| run.1).chain([times.len()]);
        for (&(dates, start), end) in self.runs.iter().zip(ends) {
            let mut day = dates.by_order[order as usize].unwrap_or_default();
            if !dates.has_year {
                let (before, month) = (previous.replace(day).unwrap_or(day).month(), day.month());
                let years = i16::from(before - month > 6) - i16::from(month - before == 11);
                year = year.saturating_add(years);
                let passes_february = match years {
                    0 => (before <= 2) != (month <= 2),
                    _ => before.min(month) > 2,
                };
                if cx.options.year.is_none() && (passes_february || (month, day.day()) == (2, 29)) {
                    refuse!(
                        "the dates have no year, and pass the end of February; give the first row's with --year"
                    );
                }
                let Ok(dated) = day.with().year(year).build() else {
                    let day = day.strftime("%b %-d");
                    refuse!("{day} is not a date in {year} (see --year)");
                };
                day = dated;
            }
            (times[start..end].iter_mut()).for_each(|time| *time += days(day) * DAY);
        }
        Ok(())
    }

    fn order(&self, cx: &Context) -> Result<DateOrder> {
        let order = self.orders[0];
        let name = |order| format!("{order:?}").to_lowercase();
        let names = Vec::from_iter(self.orders.iter().map(name)).join("|");
        let all_dates = || self.runs.iter().map(|(dates, _)| dates);
        // If every date moves alike, as when there is only one, no gap depends on the order.
        let matters = self.orders[1..].iter().any(|&other| {
            let day =
                |dates: &Dates, order: DateOrder| dates.by_order[order as usize].map_or(0, days);
            let shift = |dates| day(dates, order) - day(dates, other);
            all_dates().any(|dates| shift(dates) != shift(&self.runs[0].0))
        });
        if matters && !(order == DateOrder::Dmy && all_dates().all(|dates| dates.is_dotted)) {
            refuse!(
                "the dates can be read in more than one order; choose with --date-order {names}"
            );
        } else if matters {
            cx.warn("assumed that dates with dots have the day first (see --date-order)");
        } else if self.orders.len() == 1
            && all_dates().any(|dates| dates.by_order != [dates.by_order[0]; 3])
        {
            cx.say(format!("Dates are in {names} order."));
        }
        Ok(order)
    }
}

pub fn days(day: Date) -> i64 {
    day.duration_since(date(1970, 1, 1)).as_hours() / 24
}
