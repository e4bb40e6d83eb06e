//! A timeout that survives a reset of the clock.

use dpm_traits::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Countdown {
    pub checked_at: Instant,
    left: Duration,
}

impl Countdown {
    pub const fn new(now: Instant, span: Duration) -> Self {
        Self {
            checked_at: now,
            left: span,
        }
    }

    pub fn has_run_out(&mut self, now: Instant) -> bool {
        *self = Self::new(now, self.left - (now - self.checked_at));
        self.left.is_zero()
    }

    pub fn ends_at(&self) -> Instant {
        self.checked_at + self.left
    }
}
