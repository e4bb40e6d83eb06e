//! Locks: uses that are not requests, and bars on the deep states.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::event::Event;
use crate::policy::Policy;
use crate::record::locks::{self, LockError, Reason};
use crate::state::{Priority, State};
use crate::time::{Duration, Instant};
use core::borrow::Borrow;

impl<P: Policy + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// Wakes the device, and keeps it awake until as many calls of [`unlock`](Self::unlock).
    ///
    /// Being locked is a use. The policy learns from it as from an urgent request, its wait for the
    /// wake counts as latency, and the idle time starts when the last lock ends.
    ///
    /// # Errors
    /// If 255 locks are already held for `reason`.
    pub fn lock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        self.advance(now);
        locks::take(self.record.locks.of_reason(reason))?;
        self.follow_locks();
        Ok(())
    }

    /// Releases one lock.
    ///
    /// # Errors
    /// If none is held for `reason`.
    pub fn unlock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        self.advance(now);
        locks::release(self.record.locks.of_reason(reason))?;
        self.follow_locks();
        Ok(())
    }

    /// Wakes the device, and keeps it awake for `span` from `now`. It needs no release.
    ///
    /// Of timed locks for one reason, the one that ends last is kept.
    pub fn lock_for(&mut self, now: Instant, reason: Reason, span: Duration) {
        self.advance(now);
        let end = self.record.locks.timed_end(reason);
        *end = (self.record.status.now + span).max(*end);
        self.follow_locks();
    }

    /// Ends the timed lock for `reason` early, if there is one.
    pub fn end_lock_for(&mut self, now: Instant, reason: Reason) {
        self.advance(now);
        *self.record.locks.timed_end(reason) = Instant::ZERO;
        self.follow_locks();
    }

    /// The reasons for which locks were held at the last call.
    pub fn locks(&self) -> impl Iterator<Item = Reason> + use<P, D> {
        self.record.locks.reasons(self.record.status.now)
    }

    /// Whether a lock of [`lock_depth`](Self::lock_depth) is held, even if this device has no deeper
    /// state. Its rail must then stay on.
    pub fn is_depth_locked(&self) -> bool {
        self.record.locks.limit_depth()
    }

    /// Forbids the states deeper than `deepest`, until as many calls of
    /// [`unlock_depth`](Self::unlock_depth). A device that is in one, or that has lost its power, is
    /// woken.
    ///
    /// This is no use: shallower sleep goes on, and requests are held as before.
    ///
    /// # Errors
    /// If 255 such locks are already held.
    pub fn lock_depth(&mut self, now: Instant, deepest: u8) -> Result<(), LockError> {
        self.count_depth(now, deepest, locks::take)
    }

    /// Releases one lock that [`lock_depth`](Self::lock_depth) took with the same `deepest`.
    ///
    /// # Errors
    /// If none is held, unless it would forbid nothing on any device.
    pub fn unlock_depth(&mut self, now: Instant, deepest: u8) -> Result<(), LockError> {
        self.count_depth(now, deepest, locks::release)
    }

    fn count_depth(
        &mut self,
        now: Instant,
        deepest: u8,
        change: fn(&mut u8) -> Result<(), LockError>,
    ) -> Result<(), LockError> {
        self.advance(now);
        let view = |it: &Self| {
            (
                it.context().deepest_allowed(),
                it.is_depth_locked() && it.record.is_cold,
            )
        };
        let before = view(self);
        let count = self.record.locks.by_depth.get_mut(usize::from(deepest));
        count.map_or(Ok(()), change)?;
        if view(self) != before {
            self.announce(Event::LimitsChanged);
        }
        Ok(())
    }

    /// Begins or ends the one use that stands for all locks.
    pub(super) fn follow_locks(&mut self) {
        let record = &self.record;
        match (record.is_locked, record.locks.end() > record.status.now) {
            (true, false) => return self.end_lock(),
            (false, true) if record.status.pending < u32::MAX => {
                self.before_use();
                let record = &mut self.record;
                record.totals.locks = record.totals.locks.saturating_add(1);
                record.is_locked = true;
                let arrival = record.status.begin_use(Priority::Urgent);
                self.tell(arrival);
            }
            _ => {}
        }
        self.replan();
    }

    pub(super) fn end_lock(&mut self) {
        let record = &mut self.record;
        record.is_locked = false;
        record.status.end_uses(1);
        if record.status.state == State::Idle {
            (record.status.since, record.activity) = (record.status.now, None);
        }
        self.announce(if self.state().is_awake() {
            let took = Duration::ZERO;
            Event::Served { count: 1, took }
        } else {
            Event::Withdrawn
        });
    }
}
