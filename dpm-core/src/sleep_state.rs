//! One sleep state, and the ways in and out.

use crate::time::Duration;
use crate::units::{Energy, Power};

/// The most sleep states that a [`Device`](crate::Device) can have.
pub const MAX_SLEEP_STATES: usize = 4;

/// The time and the whole energy of entering or leaving a sleep state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Transition {
    /// How long it takes. It cannot be interrupted.
    pub time: Duration,
    /// All that the device uses in that time.
    pub energy: Energy,
}

impl Transition {
    pub(crate) const INSTANT: Self = Self {
        time: Duration::ZERO,
        energy: Energy::ZERO,
    };
}

/// One low-power state of a [`Device`](crate::Device).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(C)]
pub struct SleepState {
    /// Power while asleep.
    pub power: Power,
    /// The way in, from idle.
    pub entry: Transition,
    /// The way out, to idle.
    pub wake: Transition,
    /// The energy of both transitions, above what sleeping for as long would use.
    pub cycle_energy: Energy,
    /// The shortest idle period in which this state saves energy: the larger of the transitions'
    /// total time and `cycle_energy` / (idle − sleep power).
    pub break_even: Duration,
}

impl SleepState {
    /// The time to enter and leave at once.
    #[inline]
    pub(crate) fn round_trip(&self) -> Duration {
        self.entry.time + self.wake.time
    }
}
