//! Locks: uses that are not requests, and bars on the deep states.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::event::Event;
use crate::layers::locks::{self, LockError, Reason};
use crate::layers::memory::Full;
use crate::machine::Machine;
use crate::policy::Policy;
use crate::state::Priority;
use crate::status::Flag;
use crate::time::{Duration, Instant};
use core::borrow::Borrow;

impl<P: Policy, D: Borrow<Device>> PowerManager<P, D> {
    /// Wakes the device, and keeps it awake until as many calls of [`unlock`](Self::unlock).
    ///
    /// Being locked is a use. The policy learns from it as from an urgent request, its wait for the
    /// wake counts as latency, and the idle time starts when the last lock ends.
    ///
    /// # Errors
    /// If 255 locks are already held for `reason`.
    pub fn lock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        locks::take(self.restrict(now).layers.locks.of_reason(reason))?;
        self.follow_locks();
        Ok(())
    }

    /// Releases one lock.
    ///
    /// # Errors
    /// If none is held for `reason`.
    pub fn unlock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        locks::release(self.restrict(now).layers.locks.of_reason(reason))?;
        self.follow_locks();
        Ok(())
    }

    /// Wakes the device, and keeps it awake for `span` from `now`. It needs no release.
    ///
    /// Of timed locks that overlap, the one that ends last is kept.
    pub fn lock_for(&mut self, now: Instant, reason: Reason, span: Duration) {
        let record = self.restrict(now);
        let until = record.status.now + span;
        if until > record.layers.locked_until {
            record.layers.locked_until = until;
            record.layers.locks.timed_reason = reason;
        }
        self.follow_locks();
    }

    /// The reasons for which locks were held at the last call.
    pub fn locks(&self) -> impl Iterator<Item = Reason> + use<P, D> {
        let record = &self.0.record;
        (record.layers.locks).reasons(record.status.now < record.layers.locked_until)
    }

    /// Forbids the states deeper than `deepest`, until as many calls of
    /// [`unlock_depth`](Self::unlock_depth). A device that is in one is woken.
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
        let allowed = self.context().deepest_allowed();
        let counts = &mut self.restrict(now).layers.locks.by_depth;
        counts
            .get_mut(usize::from(deepest))
            .map_or(Ok(()), change)?;
        if self.context().deepest_allowed() != allowed {
            self.0.announce(Event::LimitsChanged);
        }
        Ok(())
    }

    /// Begins or ends the one use that stands for all locks.
    pub(super) fn follow_locks(&mut self) {
        let record = &self.0.record;
        let layers = &record.layers;
        let is_locked = layers.locks.keep_awake() || layers.locked_until > record.status.now;
        match (record.status.is(Flag::Locked), is_locked) {
            (true, false) => return self.0.end_lock(),
            (false, true) if record.status.pending < u32::MAX => {
                self.before_use();
                let record = &mut self.0.record;
                let totals = &mut record.layers.totals;
                totals.locks = totals.locks.saturating_add(1);
                totals.start_waits(record.status.now, (!record.status.state.is_awake()).into());
                record.status.set(Flag::Locked, true);
                self.0.begin_use(Priority::Urgent);
            }
            _ => {}
        }
        self.0.replan();
    }
}

impl<P: Policy, D: Borrow<Device>> Machine<P, D, Full> {
    #[inline(always)]
    pub(super) fn end_lock(&mut self) {
        if let Some(rules) = self.linked.0 {
            (rules.releasing)(&mut self.record);
        }
        self.announce(if self.status().state.is_awake() {
            let took = Duration::ZERO;
            Event::Served { count: 1, took }
        } else {
            Event::Withdrawn
        });
    }
}
