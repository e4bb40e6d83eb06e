//! What the caller may change while a manager runs: limits, goal, hints and the clock.

use super::power_manager::PowerManager;
use crate::context::Context;
use crate::device::Device;
use crate::error::ConfigError;
use crate::event::Event;
use crate::goal::Goal;
use crate::limits::Limits;
use crate::policy::Policy;
use crate::share::Share;
use crate::time::{Duration, Instant};
use core::borrow::Borrow;

impl<P: Policy, D: Borrow<Device>> PowerManager<P, D> {
    /// Starts with `limits` in place of the defaults.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.set_limits(self.record.reading, limits);
        self
    }
}

impl<P: Policy + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// Replaces the limits, with effect at once: a sleep state that is now forbidden is left.
    pub fn set_limits(&mut self, now: Instant, limits: Limits) {
        self.advance(now);
        self.record.settings.limits = limits;
        self.announce(Event::LimitsChanged);
    }

    /// Says how many normal requests the queue holds, the one in service included; `None`, the
    /// default, is unbounded. Keep one slot more for an urgent request.
    ///
    /// The manager then ends a hold once the queue is half full, and refuses what does not fit.
    pub fn set_capacity(&mut self, now: Instant, capacity: Option<u32>) {
        self.advance(now);
        self.record.settings.capacity = capacity.unwrap_or(u32::MAX);
        self.announce(Event::LimitsChanged);
    }

    /// Gives the policy a new goal. It keeps what it has learned.
    ///
    /// # Errors
    /// If the policy cannot pursue that kind of goal. The old one stays.
    pub fn set_goal(&mut self, now: Instant, goal: Goal) -> Result<(), ConfigError> {
        self.advance(now);
        let cx = Context::new(self.device.borrow(), &self.record.status, &self.record);
        self.policy.set_goal(goal, &cx)?;
        self.replan();
        Ok(())
    }

    /// Has at most `share` of the optional requests served; see [`skips`](Self::skips). Default: all.
    pub fn set_optional_share(&mut self, now: Instant, share: Share) {
        self.advance(now);
        self.record.settings.optional_share = share;
    }

    /// Announces a known event, `after` from `now`; zero withdraws the announcement. Of two events
    /// that are still to come, only the sooner is kept, so announce the other again after it.
    ///
    /// The device will be awake by then if it can be. Until then it enters only states that it can
    /// leave in time, and a policy may use the knowledge to sleep sooner. If the event is late, the
    /// device waits for an eighth of its break-even time.
    pub fn expect(&mut self, now: Instant, after: Duration) {
        self.advance(now);
        let record = &mut self.record;
        if after.is_zero() {
            record.expected = Instant::ZERO;
        } else {
            record.announce(self.device.borrow(), record.status.now + after);
        }
        self.replan();
    }

    /// Reports only the time, as when the alarm goes off, or so that the [totals](Self::stats) reach
    /// up to `now`.
    pub fn advance(&mut self, now: Instant) {
        self.record.advance(now);
    }

    /// Says that the clock was set: it now reads `now`, and `elapsed` has passed since the last
    /// call. Deadlines, the cycle budget and learning carry over.
    pub fn rebase(&mut self, now: Instant, elapsed: Duration) {
        self.record.reading = now;
        self.record.pass(elapsed);
    }
}
