//! The sums from which [`Stats`](crate::Stats) are worked out. Each costs an addition or two.

use crate::sleep_state::MAX_SLEEP_STATES;
use crate::state::State;
use crate::time::{Duration, Instant};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Totals {
    /// The sum of the times at which waits ended, less that of the times at which they began, in
    /// microseconds, modulo 2⁶⁴. With nothing pending, that is the total latency.
    pub ends_less_starts: u64,
    pub served: u64,
    /// Microseconds in each state, up to the last change of state. All other time was idle.
    pub time: [u64; 3 + MAX_SLEEP_STATES],
    /// The energy of upkeep, and of late wakes beyond the usual, in the device's own unit for that.
    pub surcharge: u64,
    /// Sleeps by the deepest state that each reached: the low 32 bits, and the 8 above them.
    pub cycles: [u32; MAX_SLEEP_STATES],
    pub cycles_high: [u8; MAX_SLEEP_STATES],
    pub locks: u32,
    pub lost: u32,
    pub faults: u32,
}

/// Where the time in `state` is kept. Idle time is not.
#[inline(always)]
pub(crate) const fn slot(state: State) -> Option<usize> {
    match state {
        State::Idle => None,
        State::Busy => Some(0),
        State::Entering(_) => Some(1),
        State::Waking(_) => Some(2),
        State::Asleep(depth) => Some(3 + depth as usize % MAX_SLEEP_STATES),
    }
}

impl Totals {
    pub const ZERO: Self = Self {
        ends_less_starts: 0,
        served: 0,
        time: [0; 3 + MAX_SLEEP_STATES],
        surcharge: 0,
        cycles: [0; MAX_SLEEP_STATES],
        cycles_high: [0; MAX_SLEEP_STATES],
        locks: 0,
        lost: 0,
        faults: 0,
    };

    #[inline(always)]
    pub fn start_waits(&mut self, at: Instant, count: u32) {
        let sum = at.as_micros().wrapping_mul(count.into());
        self.ends_less_starts = self.ends_less_starts.wrapping_sub(sum);
    }

    #[inline(always)]
    pub fn end_waits(&mut self, at: Instant, count: u32) {
        let sum = at.as_micros().wrapping_mul(count.into());
        self.ends_less_starts = self.ends_less_starts.wrapping_add(sum);
    }

    #[inline(always)]
    pub fn add_time(&mut self, state: State, span: Duration) {
        if let Some(time) = slot(state).and_then(|slot| self.time.get_mut(slot)) {
            // The spans are parts of the manager's clock, so their sum fits.
            *time = time.wrapping_add(span.as_micros());
        }
    }

    #[inline]
    pub fn cycles_to(&self, depth: u8) -> u64 {
        let place = usize::from(depth) % MAX_SLEEP_STATES;
        u64::from(self.cycles_high[place]) << 32 | u64::from(self.cycles[place])
    }

    /// Adds 1 or −1 to the sleeps that reached `depth`.
    #[inline(never)]
    pub fn count_cycle(&mut self, depth: u8, change: i8) {
        let cycles = self.cycles_to(depth).wrapping_add_signed(change.into());
        if let Ok(high) = u8::try_from(cycles >> 32) {
            let place = usize::from(depth) % MAX_SLEEP_STATES;
            (self.cycles_high[place], self.cycles[place]) = (high, cycles as u32);
        }
    }
}
