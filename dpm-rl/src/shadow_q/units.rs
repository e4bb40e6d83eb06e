//! Between the core's integers and the learner's `f32`.

use dpm_traits::{Duration, Energy, Power};

pub fn secs(span: Duration) -> f32 {
    millionths(span.as_micros())
}

pub fn watts(power: Power) -> f32 {
    millionths(power.as_picowatts()) * 1e-6
}

pub fn joules(energy: Energy) -> f32 {
    millionths(energy.as_picojoules()) * 1e-6
}

/// An FPU converts 32 bits in one instruction, and 64 only by a call.
#[inline(never)] // Its fifty copies would take a kilobyte.
fn millionths(count: u64) -> f32 {
    let low = count as u32 as f32 * 1e-6;
    match (count >> 32) as u32 {
        0 => low,
        high => low + high as f32 * (u32::MAX as f32 * 1e-6),
    }
}

/// `secs`, or zero if that is negative. It errs upward by more than `f32`'s rounding, so that a
/// request which the model takes to be just in time really is.
#[inline(never)] // As above.
pub fn duration(secs: f32) -> Duration {
    let micros = secs * 1_000_001.0 + 0.99;
    Duration::from_micros(match micros as u32 {
        u32::MAX => micros as u64,
        short => short.into(),
    })
}
