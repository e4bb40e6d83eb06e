//! One sleep state, and the ways in and out.

use crate::time::Duration;
use crate::units::{Energy, Power};
use serde::Serialize;

/// The most sleep states that a [`Device`](crate::Device) can have.
pub const MAX_SLEEP_STATES: usize = 4;

/// The most [`LateWake`]s that a device can have, over all its sleep states.
pub const MAX_LATE_WAKES: usize = 4;

/// The time and the whole energy of entering or leaving a sleep state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Transition {
    /// How long it takes. It cannot be interrupted.
    pub time: Duration,
    /// All that the device uses in that time.
    pub energy: Energy,
}

impl Transition {
    /// One that takes no time and no energy.
    pub const INSTANT: Self = Self {
        time: Duration::ZERO,
        energy: Energy::ZERO,
    };

    /// The longer time and the greater energy of the two.
    pub(crate) fn or_dearer(self, other: Self) -> Self {
        Self {
            time: self.time.max(other.time),
            energy: self.energy.max(other.energy),
        }
    }
}

/// What a wake costs after a long sleep, such as a GNSS receiver's cold start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct LateWake {
    /// The time asleep from which it applies.
    pub after: Duration,
    /// Its time and energy.
    pub wake: Transition,
}

impl LateWake {
    /// The longest stay that has the device awake by `ready`: this wake either fits or is forestalled.
    pub(crate) fn longest_stay(&self, ready: Duration) -> Duration {
        (self.after - Duration::from_micros(1)).max(ready - self.wake.time)
    }
}

/// A dearer wake that falls due however short the sleeps are, as a GNSS receiver's ephemeris ages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Refresh {
    /// The time from the end of one until the next wake is another.
    pub every: Duration,
    /// Its time and energy.
    pub wake: Transition,
}

/// Work that a part does at intervals while it sleeps, such as a modem's check-in with its network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Upkeep {
    /// The interval, counted afresh in each stay.
    pub every: Duration,
    /// The energy of each full interval.
    pub energy: Energy,
}

impl Upkeep {
    /// How many times its energy is spent in one `stay`; none if the interval is zero.
    #[inline]
    pub fn intervals(&self, stay: Duration) -> u64 {
        let intervals = stay.as_micros().checked_div(self.every.as_micros());
        intervals.unwrap_or(0)
    }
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
    pub(crate) min_time: Duration,
    // In these two, an interval of zero means none. C shares the layout, and has no `Option`.
    pub(crate) upkeep: Upkeep,
    pub(crate) refresh: Refresh,
}

impl SleepState {
    /// A state that costs nothing to enter, stay in or leave, beyond `power`.
    pub(crate) const fn ideal(power: Power) -> Self {
        Self {
            power,
            entry: Transition::INSTANT,
            wake: Transition::INSTANT,
            cycle_energy: Energy::ZERO,
            break_even: Duration::ZERO,
            min_time: Duration::ZERO,
            upkeep: Upkeep {
                every: Duration::ZERO,
                energy: Energy::ZERO,
            },
            refresh: Refresh {
                every: Duration::ZERO,
                wake: Transition::INSTANT,
            },
        }
    }

    /// The time to enter and leave at once.
    pub(crate) fn round_trip(&self) -> Duration {
        self.entry.time + self.wake.time
    }
}
