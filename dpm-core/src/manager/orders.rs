//! What the caller may order, whatever the policy wishes.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::event::Event;
use crate::policy::Policy;
use crate::time::Instant;
use core::borrow::Borrow;

impl<P: Policy + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// Makes the next command a sleep in the deepest state, as soon as the one in progress has ended.
    /// It overrules the policy, the limits, the tail and the locks, and waits for no request.
    ///
    /// Requests and locks are kept, and wake the device again unless you
    /// [forbid that](Self::forbid_wakes). A device that is asleep goes deeper only if it can without
    /// waking.
    pub fn sleep_now(&mut self, now: Instant) {
        self.advance(now);
        self.record.is_sleep_ordered = true;
        self.replan();
    }

    /// Ends the hold of the requests that wait for a wake, if there are any.
    pub fn wake_now(&mut self, now: Instant) {
        self.advance(now);
        self.record.backlog.is_urgent |= self.pending() > 0 && !self.state().is_awake();
        self.replan();
    }

    /// Commands no wake until [`allow_wakes`](Self::allow_wakes), as while a battery is too low.
    ///
    /// Requests and locks wait, past any deadline. A device that is awake goes on serving.
    pub fn forbid_wakes(&mut self, now: Instant) {
        self.set_may_wake(now, false);
    }

    /// Ends [`forbid_wakes`](Self::forbid_wakes).
    pub fn allow_wakes(&mut self, now: Instant) {
        self.set_may_wake(now, true);
    }

    /// Whether wakes are [allowed](Self::allow_wakes), as they are at first.
    pub fn may_wake(&self) -> bool {
        self.record.settings.may_wake
    }

    fn set_may_wake(&mut self, now: Instant, may_wake: bool) {
        self.advance(now);
        self.record.settings.may_wake = may_wake;
        self.announce(Event::LimitsChanged);
    }
}
