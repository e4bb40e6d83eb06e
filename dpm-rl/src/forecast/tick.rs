//! The forecast's unit of time. It suits the device and the price, so that 32 bits do for any.

use super::moment::LONG;
use dpm_traits::{Duration, Instant};
use serde::{Deserialize, Serialize};

/// The length of a tick: 2 to this power, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tick(pub u8);

impl Tick {
    /// The tick of which `span` has from 2,048 to 4,096, but from 1 µs to 36 min.
    pub const fn for_span(span: Duration) -> Self {
        match (span.as_micros() | 1).ilog2().saturating_sub(11) {
            bits @ ..32 => Self(bits as u8),
            _ => Self(31),
        }
    }

    pub const fn bits(self) -> u8 {
        self.0 % 32
    }

    pub const fn count(self, span: Duration) -> u32 {
        match span.as_micros() >> self.bits() {
            ticks if ticks < LONG as u64 => ticks as u32,
            _ => LONG,
        }
    }

    pub fn span(self, ticks: u32) -> Duration {
        Duration::from_micros(u64::from(ticks) << self.bits())
    }

    /// Moves `clock` on to the start of the tick that `now` is in, and counts the ticks between.
    /// Successive spans thus add up with no drift.
    pub fn advance(self, clock: &mut Instant, now: Instant) -> u32 {
        let start = Instant::from_micros(now.as_micros() >> self.bits() << self.bits());
        self.count(start - core::mem::replace(clock, start))
    }
}
