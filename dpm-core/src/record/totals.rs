//! The sums from which [`Stats`](crate::Stats) are worked out.

use crate::activity::{Activity, MAX_ACTIVITIES};
use crate::device::Device;
use crate::sleep_state::MAX_SLEEP_STATES;
use crate::state::State;
use crate::time::Duration;
use crate::units::Power;
use serde::{Deserialize, Serialize};

/// What a stretch of time is booked to.
#[derive(Clone, Copy)]
pub(crate) enum Account {
    State(State),
    Doing(Activity),
    /// Without power.
    Off,
}

impl Account {
    const COUNT: usize = 5 + MAX_SLEEP_STATES + MAX_ACTIVITIES;

    #[inline]
    fn place(self) -> usize {
        match self {
            Self::State(State::Idle) => 0,
            Self::State(State::Busy) => 1,
            Self::State(State::Entering(_)) => 2,
            Self::State(State::Waking(_)) => 3,
            Self::Off => 4,
            Self::State(State::Asleep(depth)) => 5 + usize::from(depth) % MAX_SLEEP_STATES,
            Self::Doing(activity) => 5 + MAX_SLEEP_STATES + usize::from(activity.number()),
        }
    }

    /// The steady draw. A transition has none, since its energy is counted whole.
    pub fn power(self, device: &Device) -> Power {
        match self {
            Self::State(State::Idle) => device.idle_power(),
            Self::State(State::Busy) => device.busy_power(),
            Self::State(State::Asleep(depth)) => device.sleep_state(depth).power,
            Self::Doing(activity) => device.activity(Some(activity)).busy,
            Self::State(State::Entering(_) | State::Waking(_)) | Self::Off => Power::default(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Totals {
    time: [Duration; Account::COUNT],
    /// Microseconds, modulo 2⁶⁴.
    pub latency: u64,
    pub served: u64,
    /// Sleeps, by the deepest state that each reached.
    pub cycles: [u64; MAX_SLEEP_STATES],
    /// The intervals of upkeep in the stays that have ended, by state.
    pub upkeeps: [u64; MAX_SLEEP_STATES],
    /// What late and cold wakes and refreshes took beyond the usual wake, in picojoules: the low
    /// and the high half, since C's storage is not aligned for a `u128`.
    surcharge: [u64; 2],
    pub locks: u32,
    pub lost: u32,
    pub faults: u32,
    pub late: u32,
    pub skipped: u32,
}

impl Totals {
    pub const ZERO: Self = Self {
        time: [Duration::ZERO; Account::COUNT],
        latency: 0,
        served: 0,
        cycles: [0; MAX_SLEEP_STATES],
        upkeeps: [0; MAX_SLEEP_STATES],
        surcharge: [0; 2],
        locks: 0,
        lost: 0,
        faults: 0,
        late: 0,
        skipped: 0,
    };

    pub fn surcharge_picojoules(&self) -> u128 {
        u128::from(self.surcharge[1]) << 64 | u128::from(self.surcharge[0])
    }

    pub fn add_surcharge(&mut self, picojoules: u128) {
        let sum = self.surcharge_picojoules().wrapping_add(picojoules);
        self.surcharge = [sum as u64, (sum >> 64) as u64];
    }

    #[inline]
    pub fn time(&self, account: Account) -> Duration {
        self.time[account.place()]
    }

    #[inline]
    pub fn time_mut(&mut self, account: Account) -> &mut Duration {
        &mut self.time[account.place()]
    }
}

/// The place of `depth` in an array by depth.
pub(crate) fn place(depth: u8) -> usize {
    usize::from(depth) % MAX_SLEEP_STATES
}
