//! A policy's view of its manager.

use crate::device::Device;
use crate::limits::Limits;
use crate::record::Full;
use crate::sleep_state::Transition;
use crate::state::State;
use crate::stats::Stats;
use crate::status::{NEVER, Status};
use crate::time::{Duration, Instant};

/// What a [`Policy`](crate::Policy) may know: the present and the past.
///
/// Its times are on the manager's own clock, which never goes back. A policy that is generic over
/// `L`, the kind of manager, can ask only what a [`LeanManager`](crate::LeanManager) knows too.
#[derive(Debug)]
pub struct Context<'a, L = Full> {
    device: &'a Device,
    status: &'a Status,
    record: &'a L,
}

impl<L> Clone for Context<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for Context<'_, L> {}

impl<'a, L> Context<'a, L> {
    pub(crate) fn new(device: &'a Device, status: &'a Status, record: &'a L) -> Self {
        Self {
            device,
            status,
            record,
        }
    }

    /// The present.
    pub fn now(&self) -> Instant {
        self.status.now
    }

    /// The managed device.
    pub fn device(&self) -> &'a Device {
        self.device
    }

    /// What the device is doing.
    pub fn state(&self) -> State {
        self.status.state
    }

    /// When the present state began. Idle time starts afresh when a lock is released.
    pub fn since(&self) -> Instant {
        self.status.since
    }

    /// The requests that wait or are being served, and one more while the device is locked awake.
    pub fn pending(&self) -> u32 {
        self.status.pending
    }

    /// Since when anything has been pending. Unless the device is awake, that is the arrival of the
    /// oldest request.
    pub fn waiting_since(&self) -> Option<Instant> {
        (self.pending() > 0).then_some(self.status.pending_since)
    }

    /// Since when nothing has been pending.
    pub fn empty_since(&self) -> Option<Instant> {
        (self.pending() == 0).then_some(self.status.pending_since)
    }

    /// When a policy that does not batch requests [wakes](crate::Policy::wake): at once for one that
    /// has no deadline, and otherwise only when it must.
    pub fn wake_on_demand(&self) -> Option<Instant> {
        (self.waiting_since()).filter(|_| !self.status.all_have_deadlines)
    }
}

impl<'a> Context<'a> {
    /// The limits in force.
    pub fn limits(&self) -> &'a Limits {
        &self.record.settings.limits
    }

    /// The number of pending requests at which the manager ends a hold: half the queue, so that the
    /// other half takes what arrives during the wake.
    pub fn batch_limit(&self) -> u32 {
        self.record.batch_limit()
    }

    /// When the manager will end the hold of the requests that wait for a wake, by their deadlines
    /// and the limits. `None` if none waits, or nothing ends the hold.
    pub fn latest_wake(&self) -> Option<Instant> {
        let record = self.record;
        if self.pending() == 0 || self.state().is_awake() {
            None
        } else if record.is_locked {
            Some(self.now())
        } else {
            let end = record.end_of_hold(self.device).1;
            (end != NEVER).then_some(end)
        }
    }

    /// The event that the caller has [announced](crate::PowerManager::expect), unless it is past.
    pub fn expected(&self) -> Option<Instant> {
        Some(self.last_expected()).filter(|&expected| expected > self.now())
    }

    /// The time of that event, past or not; zero if there has been none.
    pub fn last_expected(&self) -> Instant {
        self.record.expected
    }

    /// The deepest state that the maximum wait and the locks allow, if any.
    pub fn deepest_allowed(&self) -> Option<u8> {
        (self.device.depths())
            .rev()
            .find(|&depth| self.allows(depth))
    }

    /// Whether the maximum wait and the locks allow the sleep state at `depth`.
    pub fn allows(&self, depth: u8) -> bool {
        self.record.forbids(self.device, depth).is_none()
    }

    /// The cycle budget's savings, as time: each sleep spends one
    /// [`cycle_period`](Limits::cycle_period) of it. At most a day.
    pub fn cycle_credit(&self) -> Duration {
        (self.now() - self.record.budget_empty_at).min(Duration::DAY)
    }

    /// What the wake from `depth` will take, `slept` after the end of entry: of the sleep in
    /// progress, or else of one that begins now. It counts late wakes, a refresh and a loss of power.
    #[inline]
    pub fn wake_after(&self, depth: u8, slept: Duration) -> Transition {
        self.record.wake_after(self.device, depth, slept)
    }

    /// What others pay, beyond the device's own cycle, if it sleeps. For a rail, that is the cold
    /// wakes of the parts on it.
    pub fn wake_penalty(&self) -> Transition {
        self.record.settings.wake_penalty
    }

    /// The totals so far.
    pub fn stats(&self) -> Stats<'a> {
        Stats {
            record: self.record,
            device: self.device,
        }
    }
}
