//! What every manager knows: the time, the device's state, and its uses.

use crate::event::Event;
use crate::state::{Priority, State};
use crate::time::{Duration, Instant};
use serde::{Deserialize, Serialize};

pub(crate) const NEVER: Instant = Instant::from_micros(u64::MAX);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Status {
    pub state: State,
    /// The uses that wait or are in progress: requests, and one for all locks.
    pub pending: u32,
    /// Whether requests wait for a wake, and each has a deadline.
    pub all_have_deadlines: bool,
    pub now: Instant,
    /// When `state` began.
    pub since: Instant,
    /// When `pending` last became zero, or last ceased to be.
    pub pending_since: Instant,
}

impl Status {
    pub const fn new(now: Instant) -> Self {
        Self {
            state: State::Idle,
            pending: 0,
            all_have_deadlines: false,
            now,
            since: now,
            pending_since: now,
        }
    }

    #[inline]
    pub fn time_in_state(&self) -> Duration {
        self.now.since(self.since)
    }

    /// Changes state, and returns the time spent in the last.
    #[inline]
    pub fn enter(&mut self, state: State) -> Duration {
        let took = self.time_in_state();
        (self.state, self.since) = (state, self.now);
        took
    }

    #[inline]
    pub fn set_pending(&mut self, pending: u32) {
        if self.pending == 0 || pending == 0 {
            self.pending_since = self.now;
        }
        self.pending = pending;
    }

    /// Counts one more use, and returns what to tell the policy.
    #[inline]
    pub fn begin_use(&mut self, priority: Priority) -> Event {
        let idle = (self.pending == 0).then(|| self.now.since(self.pending_since));
        self.set_pending(self.pending.wrapping_add(1));
        Event::Arrival { idle, priority }
    }

    #[inline]
    pub fn end_uses(&mut self, count: u32) {
        self.set_pending(self.pending.wrapping_sub(count));
    }

    /// When to wake with nothing pending, for a policy that asks for `wish`. Time must pass in each
    /// idle cycle, or instant transitions could loop for ever.
    #[inline]
    pub fn early_wake(&self, wish: Option<Instant>) -> Instant {
        match wish.unwrap_or(NEVER) {
            at if at > self.since => at,
            _ => self.since + Duration::from_micros(1),
        }
    }
}
