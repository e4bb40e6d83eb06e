//! What the caller may change while a manager runs: limits, goal, hints, power and the clock.

use super::power_manager::PowerManager;
use crate::context::Context;
use crate::device::Device;
use crate::error::ConfigError;
use crate::event::Event;
use crate::goal::Goal;
use crate::limits::Limits;
use crate::policy::Policy;
use crate::status::Flag;
use crate::time::{Duration, Instant};
use core::borrow::Borrow;

impl<P: Policy, D: Borrow<Device>> PowerManager<P, D> {
    /// Starts with `limits` in place of the defaults.
    #[must_use]
    #[inline(always)]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.set_limits(self.0.record.layers.reading, limits);
        self
    }

    /// Replaces the limits, with effect at once: a sleep state that is now forbidden is left.
    // Inlined, so that constant limits which only grant a hold link no code for the others.
    #[inline(always)]
    pub fn set_limits(&mut self, now: Instant, limits: Limits) {
        if limits.restricts() {
            self.restrict(now);
        }
        let record = &mut self.0.record;
        record.advance(now);
        // The ages of the requests among those with deadlines are not known.
        let is_mixed = record.status.is(Flag::SomeDated) && !record.status.is(Flag::AllDated);
        if is_mixed && limits.hold() < record.layers.limits.hold() {
            record.status.set(Flag::Urgent, true);
        }
        record.layers.limits = limits;
        self.0.announce(Event::LimitsChanged);
    }

    /// Says how many normal requests the queue holds, the one in service included; `None`, the
    /// default, is unbounded. Keep one slot more for an urgent request.
    ///
    /// The manager then ends a hold once the queue is half full, and refuses what does not fit.
    pub fn set_capacity(&mut self, now: Instant, capacity: Option<u32>) {
        self.0.record.advance(now);
        self.0.record.status.capacity = capacity.unwrap_or(u32::MAX);
        self.0.announce(Event::LimitsChanged);
    }

    /// Gives the policy a new goal. It keeps what it has learned.
    ///
    /// # Errors
    /// If the policy cannot pursue that kind of goal. The old one stays.
    pub fn set_goal(&mut self, now: Instant, goal: Goal) -> Result<(), ConfigError> {
        let machine = &mut self.0;
        machine.record.advance(now);
        let cx = Context::new(machine.device.borrow(), &machine.record);
        machine.policy.set_goal(goal, &cx)?;
        machine.replan();
        Ok(())
    }

    /// Announces a known event, `after` from `now`; zero withdraws the announcement. Of two events
    /// that are still to come, only the sooner is kept, so announce the other again after it.
    ///
    /// The device will be awake by then if it can be. Until then it enters only states that it can
    /// leave in time, and a policy may use the knowledge to sleep sooner. If the event is late, the
    /// device waits for an eighth of its break-even time.
    pub fn expect(&mut self, now: Instant, after: Duration) {
        self.restrict(now);
        let record = &mut self.0.record;
        if after.is_zero() {
            record.layers.expected = Instant::ZERO;
        } else {
            record.announce(self.0.device.borrow(), record.status.now + after);
        }
        self.0.replan();
    }

    /// Says whether the device has power, as a part on a switched rail may not. Default: it has.
    ///
    /// A sleeping device without power is given no command. [`wake_at`](Self::wake_at) says when it
    /// will need some.
    pub fn set_powered(&mut self, now: Instant, is_powered: bool) {
        if self.0.status().is(Flag::Unpowered) == is_powered {
            self.restrict(now).status.set(Flag::Unpowered, !is_powered);
            self.0.replan();
        }
    }

    /// Reports only the time, as when the alarm goes off, or so that the [totals](Self::stats) reach
    /// up to `now`.
    #[inline]
    pub fn advance(&mut self, now: Instant) {
        self.0.record.advance_quickly(now);
    }

    /// Says that the clock was set: it now reads `now`, and `elapsed` has passed since the last
    /// call. Deadlines, the cycle budget and learning carry over.
    pub fn rebase(&mut self, now: Instant, elapsed: Duration) {
        self.0.record.layers.reading = now;
        self.0.record.status.now += elapsed;
    }
}
