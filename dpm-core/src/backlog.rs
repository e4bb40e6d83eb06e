//! How long the requests that wait for a wake may be held.

use crate::demand::Waiting;
use crate::device::Device;
use crate::state::Priority;
use crate::status::NEVER;
use crate::time::{Duration, Instant};
use serde::{Deserialize, Serialize};

/// The requests that wait for a wake, reduced to what decides its latest time.
///
/// A [`PowerManager`](crate::PowerManager) has one built in. It is public for tools that work out
/// what a manager would do without running it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Backlog {
    pub(crate) count: u32,
    pub(crate) is_urgent: bool,
    /// When service must start, for every deadline to be met.
    pub(crate) ready_by: Instant,
    /// The arrival of the oldest request that has no deadline.
    pub(crate) held_since: Instant,
    pub(crate) longest_service: Duration,
}

impl Backlog {
    /// No request.
    pub const EMPTY: Self = Self {
        count: 0,
        is_urgent: false,
        ready_by: NEVER,
        held_since: NEVER,
        longest_service: Duration::ZERO,
    };

    /// Takes in one more request.
    #[inline]
    pub fn add(&mut self, device: &Device, request: Waiting) {
        let service = device.activity(request.demand.activity).service;
        self.longest_service = self.longest_service.max(service);
        self.is_urgent |= request.demand.priority == Priority::Urgent;
        match request.due() {
            None => self.held_since = self.held_since.min(request.since),
            Some(due) if self.ready_by == NEVER => self.ready_by = due,
            // It is served first, and puts off each of the others.
            Some(due) if due <= self.ready_by => self.ready_by = due.min(self.ready_by - service),
            // Whichever it puts off are due later still, and none has more than `count` ahead.
            Some(due) => {
                self.ready_by = self.ready_by.min(due - self.longest_service * self.count);
            }
        }
        self.count = self.count.saturating_add(1);
    }

    /// The latest time at which to command the wake, if requests without a deadline may be held for
    /// `hold`. `wake_for` gives the latest wake that has the device awake by a given time.
    #[inline]
    pub fn latest_wake(
        &self,
        hold: Duration,
        wake_for: impl FnOnce(Instant) -> Instant,
    ) -> Instant {
        if self.is_urgent || self.count == 0 {
            Instant::ZERO
        } else if self.ready_by == NEVER {
            self.held_since + hold
        } else {
            (self.held_since + hold).min(wake_for(self.ready_by))
        }
    }

    pub(crate) fn all_have_deadlines(&self) -> bool {
        self.count > 0 && self.held_since == NEVER
    }
}
