//! Counts a log's requests into slots of one length.

use dpm_log::Interval;
use dpm_log::Trace;
use dpm_log::text::seconds;
use dpm_traits::{Device, Duration};

/// The most slots that a log is cut into.
const MAX_SLOTS: u64 = 100_000_000;

/// A log would make more than 100 million slots.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the log is over {MAX_SLOTS} slots long; fit part of it, or use a slot over {}", seconds(.0.as_secs_f64()))]
pub struct TooManySlots(Duration);

/// A quarter of the break-even time. Finer slots save little more, and make a larger model.
pub fn default_slot(device: &Device) -> Duration {
    Duration::from_micros((device.break_even().as_micros() / 4).max(1))
}

/// The number of requests in each slot, from the first arrival to the last.
///
/// # Errors
/// If that is too many slots, as it always is for a slot of zero.
pub fn requests_per_slot(trace: &Trace, slot: Duration) -> Result<Vec<f64>, TooManySlots> {
    let mut counts = vec![0.0; slots_in(trace.duration(), slot)? + 1];
    for &arrival in trace.arrivals() {
        counts[slots_in(arrival - trace.arrivals()[0], slot)?] += 1.0;
    }
    Ok(counts)
}

/// A log of counts or rates as slots of its usual interval, and that interval.
///
/// Each row is one slot at its own rate, so uneven steps do not blur rows into each other. A row
/// several intervals long is repeated, and time that no row covers is empty.
///
/// # Errors
/// If that is too many slots.
pub fn rows_as_slots(rows: &[Interval]) -> Result<(Vec<f64>, Duration), TooManySlots> {
    let mut lengths = Vec::from_iter(rows.iter().map(|row| row.length));
    lengths.sort_unstable();
    let slot = lengths
        .get(rows.len() / 2)
        .copied()
        .unwrap_or(Duration::from_secs(1));
    let half = Duration::from_micros(slot.as_micros() / 2);
    let (mut counts, mut covered) = (Vec::new(), dpm_traits::Instant::ZERO);
    for row in rows {
        slots_in(row.start + row.length - rows[0].start, slot)?;
        counts.resize(
            counts.len() + slots_in(row.start - covered + half, slot)?,
            0.0,
        );
        let count = row.count * (slot.as_secs_f64() / row.length.as_secs_f64());
        counts.resize(
            counts.len() + slots_in(row.length + half, slot)?.max(1),
            count,
        );
        covered = row.start + row.length;
    }
    Ok((counts, slot))
}

fn slots_in(span: Duration, slot: Duration) -> Result<usize, TooManySlots> {
    let slots = span
        .as_micros()
        .checked_div(slot.as_micros())
        .filter(|&slots| slots < MAX_SLOTS);
    let shortest = Duration::from_micros(span.as_micros() / MAX_SLOTS + 1);
    slots
        .map(|slots| slots as usize)
        .ok_or(TooManySlots(shortest))
}
