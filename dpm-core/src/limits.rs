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
///
/// A time of over 8.9 years counts as endless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Limits {
    hold: Span,
    max_wait: Span,
    min_awake: Span,
    cycle_period: Span,
}

/// A duration in 48 bits, which saves each manager 8 bytes of RAM.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Duration", into = "Duration")]
struct Span([u16; 3]);

impl Span {
    const ENDLESS: u64 = (1 << 48) - 1;

    #[inline(always)]
    const fn new(span: Duration) -> Self {
        let micros = match span.as_micros() {
            micros @ ..Self::ENDLESS => micros,
            _ => Self::ENDLESS,
        };
        Self([micros as u16, (micros >> 16) as u16, (micros >> 32) as u16])
    }

    #[inline]
    const fn get(&self) -> Duration {
        let [low, middle, high] = self.0;
        match (high as u64) << 32 | (middle as u64) << 16 | low as u64 {
            Self::ENDLESS => Duration::MAX,
            micros => Duration::from_micros(micros),
        }
    }
}

impl From<Duration> for Span {
    fn from(span: Duration) -> Self {
        Self::new(span)
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        span.get()
    }
}

impl core::fmt::Debug for Span {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.get().fmt(f)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Span {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.get().format(f);
    }
}

impl Limits {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            hold: Span::new(Duration::ZERO),
            max_wait: Span::new(Duration::MAX),
            min_awake: Span::new(Duration::ZERO),
            cycle_period: Span::new(RATED),
        }
    }

    /// Lets a policy keep the oldest request waiting for up to `hold` before it commands the wake,
    /// so that several are served in one cycle.
    ///
    /// Grant a hold only if callers go on without an answer. One that blocks sends nothing more
    /// while it waits, so holding its request only delays it. A request's own deadline takes the place
    /// of the hold.
    pub const fn with_hold(self, hold: Duration) -> Self {
        Self {
            hold: Span::new(hold),
            ..self
        }
    }

    /// Caps the time from an arrival until the device is awake; `None` lifts the cap.
    ///
    /// The cap shortens the hold, and forbids each state that takes longer to enter and leave.
    pub const fn with_max_wait(self, max_wait: Option<Duration>) -> Self {
        Self {
            max_wait: Span::new(if let Some(cap) = max_wait {
                cap
            } else {
                Duration::MAX
            }),
            ..self
        }
    }

    /// Replaces the device's rated sleeps per day; `None` lifts the budget, and 0 forbids sleep.
    ///
    /// The budget is a token bucket that is empty at a cold start, fills evenly, and holds at most
    /// a day's worth. It delays sleeps, never wakes.
    pub const fn with_cycles_per_day(self, cycles: Option<u32>) -> Self {
        Self {
            cycle_period: Span::new(if let Some(cycles) = cycles {
                Duration::day_over(cycles)
            } else {
                Duration::ZERO
            }),
            ..self
        }
    }

    /// Keeps the device awake for at least `min_awake` after each wake, and after the start.
    pub const fn with_min_awake(self, min_awake: Duration) -> Self {
        Self {
            min_awake: Span::new(min_awake),
            ..self
        }
    }

    /// The hold as granted. [`hold_in`](Self::hold_in) also heeds the maximum wait.
    #[inline]
    pub const fn hold(&self) -> Duration {
        self.hold.get()
    }

    /// The cap on the time from an arrival until the device is awake.
    #[inline]
    pub const fn max_wait(&self) -> Option<Duration> {
        if self.max_wait.get().as_micros() == u64::MAX {
            None
        } else {
            Some(self.max_wait.get())
        }
    }

    /// The least time awake.
    #[inline]
    pub const fn min_awake(&self) -> Duration {
        self.min_awake.get()
    }

    /// Whether any limit but the hold is set.
    #[inline(always)]
    pub(crate) const fn restricts(&self) -> bool {
        self.max_wait().is_some()
            || !self.min_awake().is_zero()
            || matches!(self.own_cycle_period(), Some(period) if !period.is_zero())
    }

    /// The time in which the budget earns one sleep, unless the device's rating holds.
    #[inline(always)]
    pub(crate) const fn own_cycle_period(&self) -> Option<Duration> {
        match self.cycle_period.get() {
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
