//! How limits, locks and faults bend a plan.
//!
//! This runs seldom, so it is kept out of line, for size.

use super::clock::{NEVER, after, between};
use super::plan::Action;
use super::record::Record;
use crate::{Device, Duration, Fault, Instant, Override, SleepState};

impl Record {
    /// Makes the plan legal, and notes whether later plans need this too.
    #[inline(never)]
    pub fn bound(&mut self, device: &Device) {
        let period = self.limits.cycle_period(device);
        let is_locked = self.locks.any() || self.locked_until > self.now;
        self.restricted = is_locked
            || self.fault.is_some()
            || self.expected > self.now
            || self.limits.max_wait().is_some()
            || !self.limits.min_awake().is_zero()
            || !period.is_zero();

        match (self.action, self.resting) {
            (Action::Serve, _) => self.deadline = self.retry_at(Fault::ServiceFailed, device),
            (Action::Sleep, _) => {
                self.delay_sleep(device, period);
                self.limit_depth(device);
            }
            (Action::Wake, Some(depth)) => {
                self.hasten_wake(device.sleep_state(depth), is_locked);
                self.deadline = self.deadline.max(self.retry_at(Fault::WakeFailed, device));
            }
            _ => {}
        }
    }

    /// Puts a sleep off for as long as the device must stay as it is.
    #[inline(always)]
    fn delay_sleep(&mut self, device: &Device, cycle_period: Duration) {
        self.deadline = self.deadline.max(self.now);
        let locked_until = if self.locks.any() {
            NEVER
        } else {
            self.locked_until
        };
        self.delay(Override::Lock, locked_until);
        self.delay(Override::Retry, self.retry_at(Fault::SleepRefused, device));
        if self.resting.is_none() {
            let settled = after(self.awake_since, self.limits.min_awake());
            self.delay(Override::MinAwake, settled);
            let affordable = after(self.budget_empty_at, cycle_period);
            self.delay(Override::CycleBudget, affordable);
        }
    }

    /// Takes the deepest state that can be left in time, or else waits for the announced event.
    #[inline(always)]
    fn limit_depth(&mut self, device: &Device) {
        let mut longest = self.limits.max_wait().unwrap_or(Duration::MAX);
        if self.deadline == NEVER {
            self.action = Action::Nothing;
        } else if !self.fit(device, Override::MaxWait, longest) {
            (self.action, self.deadline) = (Action::Nothing, NEVER);
        } else if self.expected > self.deadline {
            let to_spare = between(self.deadline, self.expected).as_micros() - 1;
            longest = longest.min(Duration::from_micros(to_spare));
            if !self.fit(device, Override::Expected, longest) {
                self.deadline = self.expected;
            }
        }
    }

    /// Makes the sleep shallower until entering and leaving take at most `longest`. If no state
    /// will do, it returns false and leaves the depth.
    #[inline(never)]
    fn fit(&mut self, device: &Device, cause: Override, longest: Duration) -> bool {
        let mut depth = self.depth;
        while self.resting < Some(depth) {
            if device.sleep_state(depth).round_trip() <= longest {
                self.depth = depth;
                return true;
            }
            self.cause = Some(cause);
            let Some(shallower) = depth.checked_sub(1) else {
                break;
            };
            depth = shallower;
        }
        false
    }

    /// Brings a wake from `state` forward as far as the limits demand. Of the causes that demand it
    /// at once, the first is named.
    #[inline(always)]
    fn hasten_wake(&mut self, state: &SleepState, is_locked: bool) {
        let is_awaited = self.pending > 0;
        if is_awaited {
            let held = after(self.queue_since, self.limits.hold_in(state));
            self.hasten(Override::Hold, held);
        }
        let mut at = self.now;
        let cause = if is_awaited && self.urgent {
            Override::Urgent
        } else if is_awaited && self.pending >= self.batch_limit() {
            Override::QueueFilling
        } else if is_locked {
            Override::Lock
        } else if !self.limits.allows(state) {
            Override::MaxWait
        } else if self.expected > self.now {
            at = self.expected - state.wake.time;
            Override::Expected
        } else {
            return;
        };
        self.hasten(cause, at);
    }

    #[inline(never)]
    fn delay(&mut self, cause: Override, at: Instant) {
        if at > self.deadline {
            (self.cause, self.deadline) = (Some(cause), at);
        }
    }

    #[inline(never)]
    fn hasten(&mut self, cause: Override, at: Instant) {
        if at < self.deadline && self.now < self.deadline {
            (self.cause, self.deadline) = (Some(cause), at);
        }
    }

    /// The earliest time for a command whose failure is `fault`.
    #[inline(never)]
    fn retry_at(&self, fault: Fault, device: &Device) -> Instant {
        if self.fault != Some(fault) {
            return Instant::ZERO;
        }
        after(self.since, device.back_off(self.failures_in_a_row))
    }
}
