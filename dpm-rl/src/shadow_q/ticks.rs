//! Time in a unit that suits the device and the price, so that 32 bits do for any of them.

use core::ops::{Add, AddAssign, Mul, Shr, Sub};
use dpm_traits::{Duration, Instant};
use serde::{Deserialize, Serialize};

/// A span in ticks; also a sum of waiting, or a cost.
///
/// Subtraction stops at zero. Addition need not saturate, since inputs are cut to [`Self::LONG`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ticks(pub u32);

impl Ticks {
    pub const ZERO: Self = Self(0);
    /// The most error in a measured span, both of whose ends are rounded to a tick.
    pub const ROUNDING: Self = Self(2);
    /// All longer spans count as this: over 8,000 times the payback.
    pub const LONG: Self = Self(1 << 29);
    /// The most for one cost, such that 64 of them are still countable.
    pub const MOST_COST: Self = Self(1 << 23);

    /// Moves an exponential average 2^−`bits` of the way to `sample`.
    #[inline]
    pub fn approach(&mut self, sample: Self, bits: u32) {
        let distance = sample.0.wrapping_sub(self.0) as i32;
        let step = distance.wrapping_add(1 << (bits - 1)) >> bits;
        self.0 = self.0.wrapping_add_signed(step);
    }

    /// Adds `more` to a sum that has no bound.
    #[inline]
    pub fn grow(&mut self, more: Self) {
        self.0 = self.0.saturating_add(more.0);
    }

    pub fn distance(self, other: Self) -> Self {
        Self(self.0.abs_diff(other.0))
    }

    /// The share of each of `count`. Small cores divide in software, and most counts are 1.
    #[inline]
    pub fn per(self, count: u32) -> Self {
        if count > 1 {
            Self(self.0 / count)
        } else {
            self
        }
    }

    /// Doubles it that many times, or halves it if they are negative.
    pub fn rescale(&mut self, doublings: i32) {
        self.0 = doubled(self.0.into(), doublings).min(Self::LONG.0.into()) as u32;
    }
}

/// `value` × 2^`doublings`, rounded and saturating.
pub fn doubled(value: i64, doublings: i32) -> i64 {
    let bits = doublings.unsigned_abs().min(62);
    if doublings < 0 {
        value.saturating_add(1 << (bits - 1)) >> bits
    } else {
        value.saturating_mul(1 << bits)
    }
}

/// The length of a tick: 2 to this power, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tick(u8);

impl Tick {
    /// A tick of 2^`bits` µs, but no less than 1 µs and no more than 36 min.
    pub const fn of_bits(bits: i32) -> Self {
        Self(match bits {
            ..0 => 0,
            0..32 => bits as u8,
            32.. => 31,
        })
    }

    pub const fn bits(self) -> i32 {
        (self.0 % 32) as i32
    }

    #[inline]
    pub const fn count(self, span: Duration) -> Ticks {
        match span.as_micros() >> self.bits() {
            ticks if ticks < Ticks::LONG.0 as u64 => Ticks(ticks as u32),
            _ => Ticks::LONG,
        }
    }

    #[inline]
    pub fn span(self, ticks: Ticks) -> Duration {
        Duration::from_micros(u64::from(ticks.0) << self.bits())
    }

    /// Moves `clock` on to the start of the tick that `now` is in, and counts the ticks between.
    /// Successive spans thus add up with no drift.
    #[inline]
    pub fn advance(self, clock: &mut Instant, now: Instant) -> Ticks {
        let into_tick = now.as_micros() as u32 & !(u32::MAX << self.bits());
        let start = Instant::from_micros(now.as_micros() ^ u64::from(into_tick));
        let before = core::mem::replace(clock, start);
        let passed = start.as_micros().wrapping_sub(before.as_micros());
        match u32::try_from(passed) {
            Ok(micros) if micros < Ticks::LONG.0 => Ticks(micros >> self.bits()),
            _ => self.count(Duration::from_micros(passed)),
        }
    }
}

impl Add for Ticks {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl AddAssign for Ticks {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Ticks {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u32> for Ticks {
    type Output = Self;
    fn mul(self, factor: u32) -> Self {
        Self(self.0.wrapping_mul(factor))
    }
}

impl Shr<u32> for Ticks {
    type Output = Self;
    fn shr(self, bits: u32) -> Self {
        Self(self.0.wrapping_shr(bits))
    }
}
