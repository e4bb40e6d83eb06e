//! Tells a reboot, a counter's overflow and rows out of order apart.

use super::calendar::DAY;
use crate::context::Context;
use crate::options::TimeJump;
use crate::text::{counted, seconds};

const SECOND: i64 = 1_000_000;

/// A gap of five years is a clock being set.
const LEAP: i64 = 5 * 365 * DAY;

const TICK_RATES: [f64; 7] = [100.0, 128.0, 1e3, 1_024.0, 1e4, 32_768.0, 1e6];
const CORE_MHZ: [u8; 15] = [
    8, 16, 24, 32, 48, 64, 72, 80, 84, 96, 100, 120, 125, 160, 240,
];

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
    let (choice, mut leap) = (cx.options.time_jump, LEAP);
    if cx.is_console.get() && choice != Some(TimeJump::Sort) {
        mend(times, cx);
        leap = absurd_gap(times, clock).unwrap_or(LEAP).min(LEAP);
    }
    match choice {
        Some(TimeJump::Sort) => {}
        Some(TimeJump::Reboot) => join_runs(times, clock, leap, cx),
        _ if times.is_sorted() => {}
        _ => match period(times, clock, choice.is_some()) {
            Some(period) => unwrap(times, period, cx),
            None => rule_out_restarts(times, clock, choice.is_some())?,
        },
    }
    if let Some(longest) = steps_back(times).map(|(_, step)| step).max() {
        let (count, longest) = (counted(steps_back(times).count(), "time"), span(longest));
        cx.warn(format!("sorted the rows, which were out of order: the time goes back {count}, by up to {longest}"));
    }
    let step = |row: usize| (times[row] - times[row - 1]).abs();
    match (1..times.len()).find(|&row| step(row) >= leap) {
        Some(row) if choice.is_none() && (leap < LEAP || is_set_midway(times, clock)) => {
            let advice = "close the gap with --time-jump reboot, or keep it with --time-jump sort";
            let (leap, cause) = (span(step(row)), "as when a clock is set or a line is cut");
            Err((row, format!("the time leaps by {leap}, {cause}; {advice}")))
        }
        _ => Ok(()),
    }
}

/// Gives a line that is far out of step with both of its neighbours the time of the one before.
fn mend(times: &mut [i64], cx: &Context) {
    let steady = times.windows(4).filter(|four| four.is_sorted());
    let usual = steady.map(|four| (four[2] - four[1]).max(SECOND)).max();
    let usual = usual.filter(|_| 10 * steps_back(times).count() <= times.len());
    let mut mended = 0;
    for row in 2..times.len() {
        let [before, time, after] = [times[row - 2], times[row - 1], times[row]];
        let distance = (before - time).max(time - after) * i64::from(before <= after);
        let is_far = usual.is_some_and(|usual| distance / 4 > usual);
        // An ESP32's second core logs the time 0 as it starts.
        if is_far || (time == 0 && (1..2 * SECOND).contains(&distance)) {
            (times[row - 1], mended) = (before, mended + usize::from(is_far));
        }
    }
    if mended > 0 {
        let lines = counted(mended, "garbled line");
        cx.warn(format!("gave {lines} the time of the line before"));
    }
}

/// A gap that dwarfs all others, if it follows a first line that may have been cut, or comes as soon
/// after the boot as a time of day is set.
fn absurd_gap(times: &[i64], clock: Clock) -> Option<i64> {
    let gaps = || (1..times.len()).map(|row| (times[row] - times[row - 1], row));
    let may_be = times.len() > 5 && clock != Clock::Absolute;
    let (gap, row) = gaps().max().filter(|_| may_be)?;
    let next = gaps().filter(|other| other.1 != row).max()?.0;
    let is_cut = row == 1 && gap > (times[times.len() - 1] - times[1]).max(600 * SECOND);
    let is_set = clock == Clock::Uptime(1e3) && times[row - 1] < 600 * SECOND && gap > DAY / 24;
    (gap / 20 > next && (is_cut || is_set)).then_some(gap)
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
            "which no counter of a usual width and rate explains; see --time-jump reboot|sort"
        }
        Clock::Cyclic => {
            "which may be a new day or year, a reboot or a row out of order; add full dates, or give --time-jump reboot|sort"
        }
        _ => {
            "as after a reboot; give --time-jump reboot to join the runs end to end, wrap if a counter overflowed, or sort if the rows are only out of order"
        }
    };
    let step = span(step);
    Err((row, format!("the time goes back by {step}, {advice}")))
}

fn join_runs(times: &mut [i64], clock: Clock, leap: i64, cx: &Context) {
    let (mut previous, mut shift, mut reboots) = (times[0], 0i64, 0);
    for time in times {
        let step = previous - *time;
        if step <= -leap || (step > 0 && !is_jitter(*time, step)) {
            // An uptime says how long after the boot its row came.
            let counts_from_boot = step > 0 && *time < LEAP && clock != Clock::Cyclic;
            let run = if counts_from_boot { previous } else { step };
            shift = shift.saturating_add(run.max(step));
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

/// The period of the counter whose overflows are the steps back. Unless the user `insists`, none
/// of them may stand for an unusually long gap.
fn period(times: &[i64], clock: Clock, insists: bool) -> Option<i64> {
    let (Clock::Relative(tick) | Clock::Uptime(tick)) = clock else {
        return None;
    };
    let (least, most) = (*times.iter().min()?, *times.iter().max()?);
    let longest_gap = times.windows(2).map(|pair| pair[1] - pair[0]).max()?;
    let is_fall = |&(row, step): &(usize, i64)| !is_jitter(times[row], step);
    let falls = Vec::from_iter(steps_back(times).filter(is_fall));
    let fits = |&(period, is_likely): &(i64, bool)| {
        let start = if least < 0 { -period / 2 } else { 0 };
        let is_usual = |gap: i64| match insists {
            true => gap / 4 <= longest_gap || gap <= period / 100,
            false => gap <= period / 8 && gap / 2 <= longest_gap.max(period / 2_000),
        };
        // A reboot after a minute looks much like the overflow of a short period.
        let is_credible =
            is_likely || (longest_gap <= period / 8 && (falls.len() > 2 || period > 500 * SECOND));
        (start <= least && most < start + period && !falls.is_empty())
            && (insists || is_credible)
            && falls.iter().all(|fall| is_usual(period - fall.1))
    };
    let micros = |bits: i32, hertz: f64| (2f64.powi(bits) * 1e6 / hertz).round() as i64;
    let widths = |hertz: f64| [16, 24, 32].map(|bits| micros(bits, hertz));
    let own = widths(1e9 / tick);
    let own = own.map(|period| (period, period == own[2] || longest_gap <= period / 8));
    // Ticks may be printed as seconds, and so may a core's cycles.
    let cycles = CORE_MHZ.map(|mhz| micros(32, f64::from(mhz) * 1e6));
    let others = [TICK_RATES.map(widths).as_flattened(), &cycles, &[DAY]].concat();
    let others = others.iter().map(|&it| (it, it == micros(32, 1e6)));
    Some(own.into_iter().find(fits).or(others.filter(fits).min())?.0)
}

fn unwrap(times: &mut [i64], period: i64, cx: &Context) {
    let (mut previous, mut overflows) = (times[0], 0);
    for time in times {
        overflows += i64::from(*time < previous && !is_jitter(*time, previous - *time));
        previous = *time;
        *time = (time.saturating_add(period.saturating_mul(overflows))).min(i64::MAX / 2);
    }
    let (overflows, period) = (counted(overflows as usize, "overflow"), span(period));
    cx.warn(format!(
        "followed the time through {overflows} of a counter that lasts {period}"
    ));
}
