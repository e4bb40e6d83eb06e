//! Tells a reboot, a counter's overflow and rows out of order apart.

use super::calendar::DAY;
use crate::context::Context;
use crate::options::TimeJump;
use crate::text::{counted, seconds};

const SECOND: i64 = 1_000_000;

/// A gap of five years is a clock being set.
const LEAP: i64 = 5 * 365 * DAY;

#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    /// Full dates or epoch times, which mean the same in any order.
    Absolute,
    /// A clock or a calendar that comes round again, with no date or no year.
    Cyclic,
    /// A number of ticks, each of so many nanoseconds, in rows that may have been rearranged.
    Relative(f64),
    /// The same since a boot, in the order of writing.
    Uptime(f64),
}

/// The row at fault, and the cause.
pub type Fault = (usize, String);

/// Makes `times` one timeline, which only needs sorting.
pub fn follow(times: &mut [i64], clock: Clock, cx: &Context) -> Result<(), Fault> {
    let choice = cx.options.time_jump;
    // An ESP32's second core logs the time 0 as it starts.
    for row in (2..times.len()).filter(|_| matches!(clock, Clock::Uptime(_))) {
        if times[row - 1] == 0
            && times[row - 2] < 2 * SECOND
            && is_jitter(times[row], times[row - 2] - times[row])
        {
            times[row - 1] = times[row - 2].max(0);
        }
    }
    match choice {
        Some(TimeJump::Sort) => {}
        Some(TimeJump::Reboot) => join_runs(times, clock, cx),
        _ if times.is_sorted() => {}
        _ => match counter(times, clock, choice.is_some()) {
            Some(counter) => unwrap(times, counter, cx),
            None => rule_out_restarts(times, clock, choice.is_some())?,
        },
    }
    if let Some(longest) = steps_back(times).map(|(_, step)| step).max() {
        let (count, longest) = (counted(steps_back(times).count(), "time"), span(longest));
        cx.warn(format!("sorted the rows, which were out of order: the time goes back {count}, by up to {longest}"));
    }
    let leap = |row: usize| (times[row] - times[row - 1]).abs();
    match (1..times.len()).find(|&row| leap(row) > LEAP) {
        Some(row) if choice.is_none() && is_set_midway(times, clock) => {
            let advice = "close the gap with --time-jump reboot, or keep it with --time-jump sort";
            let leap = span(leap(row));
            Err((
                row,
                format!("the time leaps by {leap}, as when a clock is set; {advice}"),
            ))
        }
        _ => Ok(()),
    }
}

/// Each row that is earlier than the one before, and by how much.
pub fn steps_back(times: &[i64]) -> impl Iterator<Item = (usize, i64)> {
    let steps = (1..).zip(times.windows(2).map(|pair| pair[0] - pair[1]));
    steps.filter(|&(_, step)| step > 0)
}

fn span(micros: i64) -> String {
    seconds(micros as f64 / 1e6)
}

/// Whether the times have a gap of years, after which they are present-day dates.
fn is_set_midway(times: &[i64], clock: Clock) -> bool {
    let mut sorted = times.to_vec();
    sorted.sort_unstable();
    let is_date = |time| clock == Clock::Absolute || time < 100 * 365 * DAY;
    (sorted.windows(2)).any(|pair| pair[1] - pair[0] > LEAP && is_date(pair[1]))
}

/// Threads and buffers swap lines that are close in time, and no boot is that short.
fn is_jitter(after: i64, step: i64) -> bool {
    step <= SECOND / 100 || step <= SECOND.min(after / 10)
}

fn rule_out_restarts(times: &[i64], clock: Clock, wants_wrap: bool) -> Result<(), Fault> {
    let is_shuffled = 3 * steps_back(times).count() > times.len() - 1;
    let is_alone = |row: usize| {
        row < 2 || times[row] >= times[row - 2] || times.get(row + 1) >= Some(&times[row - 1])
    };
    let is_innocent = |&(row, step): &(usize, i64)| match clock {
        _ if wants_wrap => false,
        Clock::Absolute => true,
        Clock::Uptime(_) => is_jitter(times[row], step),
        Clock::Cyclic if times[row].abs() < 365 * DAY && step > DAY / 24 => false,
        _ => is_shuffled || is_alone(row) || step <= (times[row - 1] - times[0]) / 10,
    };
    let Some((row, step)) = steps_back(times).find(|step| !is_innocent(step)) else {
        return Ok(());
    };
    let advice = match clock {
        _ if wants_wrap => {
            "which no counter of 16, 24 or 32 bits explains; see --time-jump reboot|sort"
        }
        Clock::Cyclic => {
            "which may be a new day or year, a reboot or a row out of order; add full dates, or give --time-jump reboot|sort"
        }
        _ => {
            "as after a reboot; give --time-jump reboot to join the runs end to end, wrap if a counter overflowed, or sort if the rows are only out of order"
        }
    };
    Err((
        row,
        format!("the time goes back by {}, {advice}", span(step)),
    ))
}

fn join_runs(times: &mut [i64], clock: Clock, cx: &Context) {
    let (mut previous, mut shift, mut reboots) = (times[0], 0i64, 0);
    for time in times {
        let step = previous - *time;
        if step < -LEAP || (step > 0 && !is_jitter(*time, step)) {
            // An uptime says how long after the boot its row came.
            let counts_from_boot = step > 0 && *time < LEAP && clock != Clock::Cyclic;
            shift = shift.saturating_add(if counts_from_boot {
                previous.max(step)
            } else {
                step
            });
            reboots += 1;
        }
        previous = *time;
        *time = time.saturating_add(shift).min(i64::MAX / 2);
    }
    if reboots > 0 {
        let reboots = counted(reboots, "reboot");
        cx.warn(format!("joined the runs across {reboots}; any time between a run's last row and the next boot is missing"));
    }
}

/// The bits and the period of the counter whose overflows are the steps back. Unless the user
/// `insists`, none of them may stand for an unusually long gap.
fn counter(times: &[i64], clock: Clock, insists: bool) -> Option<(i32, i64)> {
    let (Clock::Relative(tick) | Clock::Uptime(tick)) = clock else {
        return None;
    };
    let (least, most) = (*times.iter().min()?, *times.iter().max()?);
    let longest_gap = times.windows(2).map(|pair| pair[1] - pair[0]).max()?;
    let fits = |&(bits, period): &(i32, i64)| {
        let range = if least < 0 {
            -period / 2..period / 2
        } else {
            0..period
        };
        let is_usual = |gap: i64| gap <= period / 8 && gap / 2 <= longest_gap.max(period / 2_000);
        // A reboot after a minute looks much like the overflow of 16 bits of milliseconds.
        let is_credible = bits == 32 || longest_gap <= period / 8;
        let is_overflow = |(row, step)| is_jitter(times[row], step) || is_usual(period - step);
        range.contains(&least)
            && range.contains(&most)
            && steps_back(times).any(|(row, step)| !is_jitter(times[row], step))
            && (insists || (is_credible && steps_back(times).all(is_overflow)))
    };
    // A count of microseconds or milliseconds may be printed as seconds.
    let counters = [(16, tick), (24, tick), (32, tick), (32, 1e3), (32, 1e6)];
    let periods =
        counters.map(|(bits, tick)| (bits, (2f64.powi(bits) * tick / 1e3).round() as i64));
    periods
        .into_iter()
        .filter(fits)
        .min_by_key(|&(_, period)| period)
}

fn unwrap(times: &mut [i64], (bits, period): (i32, i64), cx: &Context) {
    let (mut previous, mut overflows) = (times[0], 0);
    for time in times {
        overflows += i64::from(*time < previous && !is_jitter(*time, previous - *time));
        previous = *time;
        *time = time
            .saturating_add(period.saturating_mul(overflows))
            .min(i64::MAX / 2);
    }
    let overflows = counted(overflows as usize, "overflow");
    cx.warn(format!(
        "took the time for a {bits}-bit counter, and followed it through {overflows}"
    ));
}
