//! Bounds that the manager enforces on every policy.

use crate::time::Duration;
use serde::{Deserialize, Serialize};

/// Stands for the device's own rating. No budget has a period this short.
const RATED: Duration = Duration::from_micros(1);

/// Bounds that hold whatever a policy asks for.
///
/// | limit | default |
/// |---|---|
/// | [hold](Self::with_hold) | zero: no request waits on purpose |
/// | [maximum wait](Self::with_max_wait) | none |
/// | [cycle budget](Self::with_cycles_per_day) | the device's rating, if it has one |
/// | [minimum awake time](Self::with_min_awake) | zero |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Limits {
    hold: Duration,
    /// `Duration::MAX` if there is no cap.
    max_wait: Duration,
    min_awake: Duration,
    cycle_period: Duration,
}

impl Limits {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            hold: Duration::ZERO,
            max_wait: Duration::MAX,
            min_awake: Duration::ZERO,
            cycle_period: RATED,
        }
    }

    /// Lets a policy keep the oldest request waiting for up to `hold` before it commands the wake,
    /// so that several are served in one cycle.
    ///
    /// Grant a hold only if callers go on without an answer. One that blocks sends nothing more
    /// while it waits, so holding its request only delays it. A request's own deadline takes the place
    /// of the hold.
    pub const fn with_hold(self, hold: Duration) -> Self {
        Self { hold, ..self }
    }

    /// Caps the time from an arrival until the device is awake; `None` lifts the cap.
    ///
    /// The cap shortens the hold, and forbids each state that takes longer to enter and leave.
    pub const fn with_max_wait(self, max_wait: Option<Duration>) -> Self {
        Self {
            max_wait: if let Some(cap) = max_wait {
                cap
            } else {
                Duration::MAX
            },
            ..self
        }
    }

    /// Replaces the device's rated sleeps per day; `None` lifts the budget, and 0 forbids sleep.
    ///
    /// The budget is a token bucket that is empty at a cold start, fills evenly, and holds at most
    /// a day's worth. It delays sleeps, never wakes.
    pub const fn with_cycles_per_day(self, cycles: Option<u32>) -> Self {
        Self {
            cycle_period: if let Some(cycles) = cycles {
                Duration::day_over(cycles)
            } else {
                Duration::ZERO
            },
            ..self
        }
    }

    /// Keeps the device awake for at least `min_awake` after each wake, and after the start.
    pub const fn with_min_awake(self, min_awake: Duration) -> Self {
        Self { min_awake, ..self }
    }

    /// The hold as granted. [`hold_in`](Self::hold_in) also heeds the maximum wait.
    pub const fn hold(&self) -> Duration {
        self.hold
    }

    /// The cap on the time from an arrival until the device is awake.
    pub const fn max_wait(&self) -> Option<Duration> {
        if self.max_wait.as_micros() == u64::MAX {
            None
        } else {
            Some(self.max_wait)
        }
    }

    /// The least time awake.
    pub const fn min_awake(&self) -> Duration {
        self.min_awake
    }

    /// The time in which the budget earns one sleep, unless the device's rating holds.
    pub(crate) const fn own_cycle_period(&self) -> Option<Duration> {
        match self.cycle_period {
            period if period.as_micros() == RATED.as_micros() => None,
            period => Some(period),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}
