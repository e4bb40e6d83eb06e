//! How real parts depart from the ideal: tails, late wakes, upkeep and minimum times.

use crate::linked::Linked;
use crate::sleep_state::{MAX_SLEEP_STATES, Transition};
use crate::time::Duration;
use crate::units::Energy;
use serde::Serialize;

/// The most [`LateWake`]s that a device can have, over all its sleep states.
pub const MAX_LATE_WAKES: usize = 4;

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
    pub(super) fn intervals(&self, stay: Duration) -> u64 {
        let intervals = stay.as_micros().checked_div(self.every.as_micros());
        intervals.unwrap_or(0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub(crate) struct Quirks {
    #[serde(skip)]
    pub(super) code: Linked<Code>,
    /// A manager sums surcharges in units of 2 to this power of picojoules, so that 64 bits hold 2³²
    /// of the largest.
    pub(super) unit_bits: u8,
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
pub(super) struct Code {
    upkeep_over: fn(&Upkeep, Duration) -> Energy,
    late_wake: fn(&Quirks, usize, Duration) -> Option<&Transition>,
    longest_stay: fn(&Quirks, usize, Duration, Duration) -> Duration,
    surcharge: fn(&Quirks, usize, Duration, Option<Energy>) -> u64,
}

pub(super) static CODE: Code = Code {
    upkeep_over: |upkeep, stay| upkeep.energy.times(upkeep.intervals(stay)),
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
    surcharge: |quirks, depth, stay, usual| {
        let late = usual.zip(quirks.late_wake(depth, stay));
        let extra = late.map_or(0, |(usual, late)| {
            late.energy
                .as_picojoules()
                .saturating_sub(usual.as_picojoules())
        });
        let upkeep = &quirks.upkeep[depth % MAX_SLEEP_STATES];
        let picojoules = u128::from(upkeep.energy.as_picojoules())
            * u128::from(upkeep.intervals(stay))
            + u128::from(extra);
        let bits = quirks.unit_bits % 64;
        u64::try_from((picojoules + (1 << bits >> 1)) >> bits).unwrap_or(u64::MAX)
    },
};

impl Quirks {
    pub const NONE: Self = Self {
        code: Linked(None),
        unit_bits: 0,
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
    pub fn surcharge(&self, depth: usize, stay: Duration, usual_wake: Option<Energy>) -> u64 {
        (self.code.0).map_or(0, |code| (code.surcharge)(self, depth, stay, usual_wake))
    }

    #[inline]
    pub fn longest_stay(&self, depth: usize, ready: Duration, usual: Duration) -> Duration {
        (self.code.0).map_or(usual, |code| (code.longest_stay)(self, depth, ready, usual))
    }
}
