//! Follows a timer of 16, 24 or 32 bits through its overflows.

use super::number::MAX_MICROS;
use super::{Notes, TimeUnit};
use crate::text::counted;
use dpm_traits::{Duration, Instant};

const WIDTHS: [i32; 3] = [16, 24, 32];

/// Undoes overflows, if they explain every step back in `times`, which are offset by `MAX_MICROS`.
pub(super) fn unwrap(times: &mut [Instant], unit: TimeUnit, notes: &mut Notes) {
    if times.is_sorted() {
        return;
    }
    let period = |bits| Duration::from_secs_f64(unit.seconds() * 2f64.powi(bits));
    let fitting = |bits| {
        Some((
            bits,
            period(bits).filter(|&period| overflows_at(times, period))?,
        ))
    };
    let Some((bits, period)) = WIDTHS.into_iter().find_map(fitting) else {
        return;
    };
    let (mut previous, mut overflows) = (Instant::ZERO, 0);
    for time in times {
        overflows += u32::from(*time < previous);
        previous = *time;
        *time += period * overflows;
    }
    let overflows = counted(overflows as usize, "overflow");
    notes.warnings.push(format!(
        "took the time for a {bits}-bit counter, and followed it through {overflows}"
    ));
}

/// Whether each step back is a gap across the end of `period`, and no unusually long one.
/// Shuffled rows have many steps back that are not.
fn overflows_at(times: &[Instant], period: Duration) -> bool {
    let zero = Instant::from_micros(MAX_MICROS as u64);
    let pairs = || times.windows(2).map(|pair| (pair[0], pair[1]));
    let longest_gap = pairs()
        .map(|(before, after)| after - before)
        .max()
        .unwrap_or_default();
    let most = (longest_gap * 2).min(Duration::from_micros(period.as_micros() / 8));
    times
        .iter()
        .all(|time| (zero..zero + period).contains(time))
        && pairs().all(|(before, after)| before <= after || after + period - before <= most)
}
