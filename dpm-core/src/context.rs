//! A policy's view of its manager.

use crate::device::Device;
use crate::layers::memory::Full;
use crate::limits::Limits;
use crate::state::State;
use crate::stats::Stats;
use crate::status::{Flag, NEVER, Record};
use crate::time::{Duration, Instant};

/// What a [`Policy`](crate::Policy) may know: the present and the past.
///
/// Its times are on the manager's own clock, which never goes back. A policy that is generic over
/// `L`, the manager's layers, can ask only what the state machine itself knows.
#[derive(Debug)]
pub struct Context<'a, L = Full> {
    device: &'a Device,
    record: &'a Record<L>,
}

impl<L> Clone for Context<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for Context<'_, L> {}

impl<'a, L> Context<'a, L> {
    #[inline(always)]
    pub(crate) fn new(device: &'a Device, record: &'a Record<L>) -> Self {
        Self { device, record }
    }

    /// The present.
    #[inline]
    pub fn now(&self) -> Instant {
        self.record.status.now
    }

    /// The managed device.
    #[inline]
    pub fn device(&self) -> &'a Device {
        self.device
    }

    /// What the device is doing.
    #[inline]
    pub fn state(&self) -> State {
        self.record.status.state
    }

    /// When the present state began. Idle time starts afresh when a lock is released.
    #[inline]
    pub fn since(&self) -> Instant {
        self.record.status.since
    }

    /// The requests that wait or are being served, and one more while the device is locked awake.
    #[inline]
    pub fn pending(&self) -> u32 {
        self.record.status.pending
    }

    /// Since when anything has been pending. Unless the device is awake, that is the arrival of the
    /// oldest request.
    #[inline]
    pub fn waiting_since(&self) -> Option<Instant> {
        (self.pending() > 0).then_some(self.record.status.pending_since)
    }

    /// Since when nothing has been pending.
    #[inline]
    pub fn empty_since(&self) -> Option<Instant> {
        (self.pending() == 0).then_some(self.record.status.pending_since)
    }

    /// When a policy that does not batch requests [wakes](crate::Policy::wake): at once for one that
    /// has no deadline, and otherwise only when it must.
    #[inline]
    pub fn wake_on_demand(&self) -> Option<Instant> {
        (self.waiting_since()).filter(|_| !self.record.status.is(Flag::AllDated))
    }
}

impl<'a> Context<'a> {
    /// The limits in force.
    #[inline]
    pub fn limits(&self) -> &'a Limits {
        &self.record.layers.limits
    }

    /// The number of pending requests at which the manager ends a hold: half the queue, so that the
    /// other half takes what arrives during the wake.
    #[inline]
    pub fn batch_limit(&self) -> u32 {
        self.record.status.batch_limit()
    }

    /// When the manager will end the hold of the requests that wait for a wake, by their deadlines
    /// and the limits. `None` if none waits, or nothing ends the hold.
    pub fn latest_wake(&self) -> Option<Instant> {
        let record = self.record;
        if self.pending() == 0 || self.state().is_awake() {
            None
        } else if record.status.is(Flag::Locked) {
            Some(self.now())
        } else {
            let end = record
                .end_of_hold()
                .1
                .min(record.end_of_max_wait(self.device));
            (end != NEVER).then_some(end)
        }
    }

    /// The event that the caller has [announced](crate::PowerManager::expect), unless it is past.
    #[inline]
    pub fn expected(&self) -> Option<Instant> {
        Some(self.last_expected()).filter(|&expected| expected > self.now())
    }

    /// The time of that event, past or not; zero if there has been none.
    #[inline]
    pub fn last_expected(&self) -> Instant {
        self.record.layers.expected
    }

    /// The deepest state that the maximum wait and the locks allow, if any.
    pub fn deepest_allowed(&self) -> Option<u8> {
        (0..self.device.deepest().saturating_add(1))
            .rev()
            .find(|&depth| self.allows(depth))
    }

    /// Whether the maximum wait and the locks allow the sleep state at `depth`.
    #[inline]
    pub fn allows(&self, depth: u8) -> bool {
        self.record.forbids(self.device, depth).is_none()
    }

    /// The cycle budget's savings, as time: each sleep spends one
    /// [`cycle_period`](Limits::cycle_period) of it. At most a day.
    #[inline]
    pub fn cycle_credit(&self) -> Duration {
        (self.now() - self.record.layers.budget_empty_at).min(Duration::DAY)
    }

    /// The totals so far.
    #[inline]
    pub fn stats(&self) -> Stats<'a> {
        Stats {
            record: self.record,
            device: self.device,
        }
    }
}
