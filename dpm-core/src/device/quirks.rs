//! How real parts depart from the ideal: tails, late wakes, upkeep and minimum times.

use super::state::{MAX_SLEEP_STATES, Transition};
use crate::time::Duration;
use crate::units::Energy;
use core::fmt;

/// The most [`LateWake`]s that a device can have, over all its sleep states.
pub const MAX_LATE_WAKES: usize = 4;

/// What a wake costs after a long sleep, such as a GNSS receiver's cold start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LateWake {
    /// The time asleep from which it applies.
    pub after: Duration,
    /// Its time and energy.
    pub wake: Transition,
}

/// Work that a part does at intervals while it sleeps, such as a modem's check-in with its network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Upkeep {
    /// The interval, counted afresh in each stay.
    pub every: Duration,
    /// The energy of each full interval.
    pub energy: Energy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Quirks {
    pub code: Linked,
    /// The depth that each late wake belongs to, or `UNUSED`.
    pub(super) late_depths: [u8; MAX_LATE_WAKES],
    pub(super) tail: Duration,
    pub(super) min_time: [Duration; MAX_SLEEP_STATES],
    /// An interval of zero means none.
    pub(super) upkeep: [Upkeep; MAX_SLEEP_STATES],
    pub(super) late: [LateWake; MAX_LATE_WAKES],
}

const UNUSED: u8 = u8::MAX;

/// The arithmetic of quirks. Only a device that has one points to it, so only then is it linked.
#[derive(Clone, Copy)]
pub(crate) struct Linked(Option<&'static Code>);

struct Code {
    upkeep_over: fn(&Upkeep, Duration) -> Energy,
    late_wake: fn(&Quirks, usize, Duration) -> Option<&Transition>,
    longest_stay: fn(&Quirks, usize, Duration, Duration) -> Duration,
}

impl Linked {
    pub const ALL: Self = Self(Some(&Code {
        upkeep_over: |upkeep, stay| {
            let intervals = stay.as_micros().checked_div(upkeep.every.as_micros());
            upkeep.energy.times(intervals.unwrap_or(0))
        },
        late_wake: |quirks, depth, slept| {
            let due = quirks.late_wakes(depth).filter(|late| late.after <= slept);
            due.last().map(|late| &late.wake)
        },
        longest_stay: |quirks, depth, ready, usual| {
            // A later wake is never quicker, so each either takes over or is to be forestalled.
            quirks.late_wakes(depth).fold(usual, |stay, late| {
                let forestalled = late.after - Duration::from_micros(1);
                stay.min(forestalled.max(ready - late.wake.time))
            })
        },
    }));
}

impl Quirks {
    pub const NONE: Self = Self {
        code: Linked(None),
        late_depths: [UNUSED; MAX_LATE_WAKES],
        tail: Duration::ZERO,
        min_time: [Duration::ZERO; MAX_SLEEP_STATES],
        upkeep: [Upkeep {
            every: Duration::ZERO,
            energy: Energy::ZERO,
        }; MAX_SLEEP_STATES],
        late: [LateWake {
            after: Duration::ZERO,
            wake: Transition::INSTANT,
        }; MAX_LATE_WAKES],
    };

    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.code.0.is_none()
    }

    pub const fn upkeep(&self, depth: usize) -> Option<Upkeep> {
        let upkeep = self.upkeep[depth % MAX_SLEEP_STATES];
        if upkeep.every.is_zero() {
            None
        } else {
            Some(upkeep)
        }
    }

    pub fn late_wakes(&self, depth: usize) -> impl Iterator<Item = &LateWake> + Clone {
        let all = self.late.iter().zip(self.late_depths);
        all.filter_map(move |(late, of)| (usize::from(of) == depth).then_some(late))
    }

    #[inline]
    pub fn upkeep_over(&self, depth: usize, stay: Duration) -> Energy {
        let upkeep = &self.upkeep[depth % MAX_SLEEP_STATES];
        (self.code.0).map_or(Energy::ZERO, |code| (code.upkeep_over)(upkeep, stay))
    }

    #[inline]
    pub fn late_wake(&self, depth: usize, slept: Duration) -> Option<&Transition> {
        (self.code.0?.late_wake)(self, depth, slept)
    }

    #[inline]
    pub fn longest_stay(&self, depth: usize, ready: Duration, usual: Duration) -> Duration {
        (self.code.0).map_or(usual, |code| (code.longest_stay)(self, depth, ready, usual))
    }
}

impl PartialEq for Linked {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_some() == other.0.is_some()
    }
}

impl Eq for Linked {}

impl fmt::Debug for Linked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.is_some().fmt(f)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Linked {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.0.is_some().format(f);
    }
}
