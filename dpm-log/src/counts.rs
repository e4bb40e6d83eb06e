//! Logs that give a count or a rate for each interval.

use crate::context::Context;
use crate::input::{Result, refuse};
use crate::limits::MAX_REQUESTS;
use crate::text::{counted, figure, seconds};
use crate::trace::Trace;
use dpm_traits::{Duration, Instant};

/// One row of a log of counts or rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// When it starts, from the start of the log's first interval.
    pub start: Instant,
    /// How long it lasts; more than zero.
    pub length: Duration,
    /// The requests in it. A rate gives a fraction.
    pub count: f64,
}

impl Interval {
    /// Requests per second.
    pub fn rate(&self) -> f64 {
        self.count / self.length.as_secs_f64()
    }
}

/// Gives each row the stretch of time that it covers. It comes with its own time as its start, and
/// with the most that it can last as its length; zero stands for as long as the others.
pub fn cover(mut intervals: Vec<Interval>, cx: &Context) -> Result<Vec<Interval>> {
    let rows = intervals.len();
    intervals.sort_unstable_by_key(|interval| interval.start);
    intervals.dedup_by(|next, kept| {
        let tied = next.start == kept.start;
        kept.count += if tied { next.count } else { 0.0 };
        tied
    });
    if intervals.len() < rows {
        let rows = counted(rows - intervals.len(), "row");
        cx.warn(format!("added {rows} to earlier rows with the same time"));
    }
    let rises = intervals[intervals.len() / 2].count > intervals[0].count;
    if intervals.len() > 20 && rises && intervals.is_sorted_by_key(|row| row.count) {
        cx.warn(
            "the counts never fall; if they are running totals, give their differences instead",
        );
    }

    let steps = || (intervals.windows(2)).map(|pair| pair[1].start - pair[0].start);
    let usual = cx.options.interval.or_else(|| median(steps()));
    let Some(usual) = usual.filter(|usual| !usual.is_zero()) else {
        refuse!("the log does not show how long an interval is; give a positive --interval");
    };
    let is_long = |(step, next): &(Duration, &Interval)| next.length.min(*step) > usual * 2;
    let long = steps().zip(&intervals[1..]).filter(is_long).count();
    if long > 0 && cx.options.interval.is_none() {
        let (long, usual) = (counted(long, "interval"), seconds(usual.as_secs_f64()));
        cx.warn(format!("spread requests over {long} of more than twice the usual {usual}; if rows are missing there, give --interval"));
    }

    let is_rate = !cx.options.rate_column.is_empty();
    let longest = cx.options.interval.unwrap_or(Duration::MAX);
    let origin = intervals[0].start;
    let mut previous = None;
    for index in 0..intervals.len() {
        let time = intervals[index].start;
        let step = match is_rate {
            true => previous.replace(time).map(|previous| time - previous),
            false => intervals.get(index + 1).map(|next| next.start - time),
        };
        let interval = &mut intervals[index];
        let most = Some(interval.length).filter(|most| !most.is_zero());
        interval.length = (step.unwrap_or(usual).min(longest)).min(most.unwrap_or(usual));
        interval.start = Instant::ZERO + (time - origin);
        if is_rate {
            interval.start = interval.start + usual - interval.length;
            interval.count *= interval.length.as_secs_f64();
        }
    }
    Ok(intervals)
}

/// Spaces each interval's requests evenly, and carries its fraction of one into the next.
pub fn spread(intervals: &[Interval]) -> Result<Trace> {
    // Ten times 0.1 must make one request.
    const SLACK: f64 = 1e-9;
    let total: f64 = intervals.iter().map(|interval| interval.count).sum();
    if total > MAX_REQUESTS as f64 {
        let total = figure(total);
        refuse!("the log implies {total} requests: the limit is {MAX_REQUESTS}");
    }
    let (mut arrivals, mut carried) = (Vec::with_capacity(total as usize + 1), SLACK);
    for interval in intervals {
        carried += interval.count;
        let whole = carried as usize;
        carried -= whole as f64;
        let spacing = interval.length.as_micros() as f64 / whole as f64;
        arrivals.extend((0..whole).map(|index| {
            interval.start + Duration::from_micros((index as f64 * spacing + 0.5) as u64)
        }));
    }
    if arrivals.is_empty() {
        refuse!("the counts or rates add up to less than one request");
    }
    Ok(Trace::from_arrivals(arrivals))
}

/// The median step, if three quarters of the steps are within a quarter of it.
pub fn usual_step(steps: impl ExactSizeIterator<Item = Duration> + Clone) -> Option<Duration> {
    let usual = median(steps.clone()).filter(|usual| !usual.is_zero() && steps.len() >= 2)?;
    let is_near =
        |step: &Duration| step.as_micros().abs_diff(usual.as_micros()) <= usual.as_micros() / 4;
    (4 * steps.clone().filter(is_near).count() >= 3 * steps.len()).then_some(usual)
}

/// The median of up to a few thousand steps, taken from all over the log.
fn median(steps: impl ExactSizeIterator<Item = Duration>) -> Option<Duration> {
    let stride = (steps.len() / 2_000) | 1;
    let mut sample: Vec<_> = steps.step_by(stride).collect();
    sample.sort_unstable();
    sample.get(sample.len().checked_sub(1)? / 2).copied()
}
