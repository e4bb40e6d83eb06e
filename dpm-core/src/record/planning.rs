//! From the policy's wish to a plan that heeds limits, locks, deadlines, retries and the device.

use super::full::Full;
use super::plan::{Action, Plan};
use super::retries::Direction;
use crate::device::Device;
use crate::event::{Override, Sleep};
use crate::status::NEVER;
use crate::time::{Duration, Instant};

/// How early or late an announced event may come: an eighth of the break-even time.
fn grace(device: &Device) -> Duration {
    Duration::from_micros(device.break_even().as_micros() / 8 + 1)
}

impl Full {
    /// Plans for an idle device. `wish` is the policy's, if nothing untried is pending.
    #[inline]
    pub(crate) fn plan_idle(&mut self, device: &Device, wish: Option<Sleep>) {
        let now = self.status.now;
        self.plan = if self.is_sleep_ordered {
            Plan::new(Action::Sleep(device.deepest()), now)
        } else if self.status.pending == 0 {
            wish.map_or(Plan::NOTHING, |wish| self.bound_sleep(device, wish))
        } else if self.requests() == 0 {
            Plan::NOTHING
        } else if self.back_off.has_only_failed() {
            self.await_retry(device, wish)
        } else {
            Plan::new(Action::Serve, now)
        };
        if self.doubted.is_some() {
            self.settle_doubt(device);
        }
        if self.is_locked {
            self.release_first();
        }
    }

    /// A device in doubt is told to sleep. If it is to be awake instead, it must be woken.
    fn settle_doubt(&mut self, device: &Device) {
        let sleeps = matches!(self.plan.action, Action::Sleep(_));
        if !sleeps || self.plan.cause == Some(Override::Expected) {
            let (action, direction) = match self.settings.may_wake {
                true => (Action::WakeDoubted, Direction::Wake),
                false => (Action::Sleep(device.deepest()), Direction::Sleep),
            };
            let at = self.status.since + self.retries.pause(device, direction);
            self.plan = Plan::new(action, at);
        }
    }

    /// Plans for a device that is asleep at `depth`, from the policy's wishes to wake and to go
    /// deeper.
    pub(crate) fn plan_asleep(
        &mut self,
        device: &Device,
        depth: u8,
        wake: Option<Instant>,
        deeper: Option<Sleep>,
    ) {
        self.plan = self.bound_wake(device, depth, wake);
        self.is_sleep_ordered &= self.settings.is_powered && device.can_deepen(depth);
        if self.is_sleep_ordered {
            self.plan = Plan::new(Action::Sleep(device.deepest()), self.status.now);
        } else if !self.settings.is_powered {
            self.await_power();
        } else if let Some(wish) = deeper {
            let deeper = self.bound_sleep(device, wish);
            if deeper.at < self.plan.at {
                self.plan = deeper;
            }
        }
        if self.is_locked {
            self.release_first();
        }
    }

    /// Plans to stop waiting for the transition that has just begun.
    pub(crate) fn plan_time_out(&mut self, device: &Device, direction: Direction) {
        let overrun = match direction {
            Direction::Sleep => &self.entry_overrun,
            Direction::Wake => &self.wake_overrun,
        };
        let timeout = self.retries.timeout(device, direction, overrun.patience());
        self.plan = Plan::new(Action::TimeOut, self.status.now + timeout);
    }

    /// Ends the timed locks first, if they end no later than the plan is due.
    fn release_first(&mut self) {
        let (now, end) = (self.status.now, self.locks.end());
        if end != NEVER && end <= self.plan.at.max(now) {
            self.plan = Plan::new(Action::Release, end.max(now));
        }
    }

    /// Puts a sleep off for as long as the device must stay as it is, and makes it no deeper than it
    /// may go.
    fn bound_sleep(&self, device: &Device, wish: Sleep) -> Plan {
        let (status, limits) = (&self.status, &self.settings.limits);
        let mut plan = Plan::new(Action::Nothing, wish.at.max(status.now));
        let pause = self.retries.pause(device, Direction::Sleep);
        plan.delay(Override::Retry, status.since, pause);
        if self.resting.is_none() {
            plan.delay(Override::Tail, status.since, device.tail());
            plan.delay(Override::MinAwake, self.awake_since, limits.min_awake());
            plan.delay(
                Override::CycleBudget,
                self.budget_empty_at,
                limits.cycle_period(device),
            );
        }
        let depth = wish.depth.min(device.deepest());
        let is_free = self.resting.is_none()
            && self.forbids(device, depth).is_none()
            && status.pending_since >= self.expected;
        match plan.at {
            NEVER => {}
            _ if is_free => plan.action = Action::Sleep(depth),
            _ => self.fit_depth(device, &mut plan, depth),
        }
        plan
    }

    /// Gives `plan` the deepest state up to `wanted` that is allowed, and can be left before an
    /// announced event. If none can be left in time, it waits for the event.
    fn fit_depth(&self, device: &Device, plan: &mut Plan, wanted: u8) {
        let shallowest = self.resting.map_or(0, |depth| depth.saturating_add(1));
        let mut deepest_allowed = None;
        for depth in (shallowest..wanted.saturating_add(1)).rev() {
            if let Some(cause) = self.forbids(device, depth) {
                plan.cause = Some(cause);
            } else if self.status.pending_since < self.expected
                && self.round_trip(device, depth, plan.at) >= self.expected - plan.at
            {
                plan.cause = Some(Override::Expected);
                deepest_allowed = deepest_allowed.or(Some(depth));
            } else {
                plan.action = Action::Sleep(depth);
                return;
            }
        }
        plan.at = deepest_allowed.map_or(NEVER, |_| plan.at.max(self.expected + grace(device)));
        if let Some(depth) = deepest_allowed {
            (plan.action, plan.cause) = (Action::Sleep(depth), Some(Override::Expected));
        }
    }

    /// The least time from a sleep at `depth` being commanded at `at` until the device can be counted
    /// on to be awake. In any shorter gap, the wake would be due as soon as the sleep began.
    fn round_trip(&self, device: &Device, depth: u8, at: Instant) -> Duration {
        let state = device.sleep_state(depth);
        let settling = state.entry.time + state.min_time;
        // Time must pass asleep, or a refresh that is about to fall due would end each sleep at once.
        let woken_at = at + settling + Duration::from_micros(1);
        let wake = self.wake(device, depth, state.min_time, woken_at);
        settling + wake.time + self.wake_overrun.allowance()
    }

    /// What forbids the sleep state at `depth`, if anything.
    pub(crate) fn forbids(&self, device: &Device, depth: u8) -> Option<Override> {
        if !self.locks.allow(depth) {
            Some(Override::Lock)
        } else if !self.settings.limits.allows_depth(device, depth) {
            Some(Override::MaxWait)
        } else {
            None
        }
    }

    /// Waits for the end of the back-off: asleep, if that pays and the policy sleeps at all.
    fn await_retry(&self, device: &Device, wish: Option<Sleep>) -> Plan {
        let (at, retry_at) = (self.status.now, self.back_off.retry_at);
        if wish.is_some_and(|wish| wish.at != NEVER) && !self.is_locked {
            for depth in device.depths().rev() {
                let plan = self.bound_sleep(device, Sleep { at, depth });
                let time = retry_at - plan.at;
                if let Action::Sleep(depth) = plan.action
                    && time > device.sleep_state(depth).break_even
                    && time > self.round_trip(device, depth, plan.at)
                {
                    return plan;
                }
            }
        }
        Plan::new(Action::Retry, retry_at)
    }

    /// Brings the wake forward as far as anything demands, and then puts it off for as long as the
    /// device must stay asleep.
    fn bound_wake(&self, device: &Device, depth: u8, wish: Option<Instant>) -> Plan {
        let (status, now) = (&self.status, self.status.now);
        let at = match status.pending {
            _ if !self.settings.may_wake => return Plan::NOTHING,
            _ if self.is_wake_owed => now,
            0 => status.early_wake(wish),
            // The policy would wake for them at once.
            _ if self.back_off.has_only_failed() => NEVER,
            _ => wish.unwrap_or(NEVER),
        };
        let mut plan = Plan::new(Action::Wake, at);
        if at > now {
            self.hasten_wake(device, depth, &mut plan);
        }
        if plan.at == NEVER {
            return Plan::NOTHING;
        }
        plan.at = plan.at.max(now);
        let pause = self.retries.pause(device, Direction::Wake);
        plan.delay(Override::Retry, status.since, pause);
        if !self.is_cold {
            plan.delay(Override::MinTime, status.since, device.min_time(depth));
        }
        plan
    }

    /// Of the causes that demand the wake at once, the first is named.
    fn hasten_wake(&self, device: &Device, depth: u8, plan: &mut Plan) {
        let now = self.status.now;
        if self.requests() > 0 && !self.back_off.has_only_failed() {
            let (cause, end) = self.end_of_hold(device);
            plan.hasten(now, cause, end);
        }
        if self.back_off.is_running() {
            let at = self.wake_for(device, self.back_off.retry_at);
            plan.hasten(now, Override::Retry, at);
        }
        // A lock on the depth is there to keep something that a loss of power does not.
        let is_locked = self.is_locked || (self.is_cold && self.locks.limit_depth());
        let forbidden = (is_locked.then_some(Override::Lock)).or(self.forbids(device, depth));
        if let Some(cause) = forbidden {
            plan.hasten(now, cause, now);
        } else if self.expected > now {
            plan.hasten(
                now,
                Override::Expected,
                self.wake_for(device, self.expected),
            );
        }
    }

    /// Keeps the planned wake back until the device has power.
    fn await_power(&mut self) {
        if self.plan.action != Action::Wake {
            return;
        }
        self.plan.action = Action::WakeOncePowered;
        // The rail is being raised for this wake. Were the policy to take it back, as it may when
        // that costs energy, the rail would rise and fall over and over.
        if self.plan.at <= self.status.now {
            match self.requests() {
                0 => self.is_wake_owed = true,
                _ => self.backlog.is_urgent = true,
            }
        }
    }

    /// When the hold of the requests that wait must end, and why.
    pub(crate) fn end_of_hold(&self, device: &Device) -> (Override, Instant) {
        let (status, limits) = (&self.status, &self.settings.limits);
        if self.backlog.is_urgent {
            return (Override::Urgent, status.now);
        } else if status.pending >= self.batch_limit() {
            return (Override::QueueFilling, status.now);
        }
        // The maximum wait is one more deadline, for the oldest request.
        let mut backlog = self.backlog;
        if let Some(cap) = limits.max_wait() {
            backlog.ready_by = backlog.ready_by.min(status.pending_since + cap);
        }
        let wake_for = |ready| self.wake_for(device, ready);
        (Override::Hold, backlog.latest_wake(limits.hold(), wake_for))
    }

    /// Keeps the sooner of `at` and an event that is still to come.
    pub(crate) fn announce(&mut self, device: &Device, at: Instant) {
        let (status, known) = (&self.status, self.expected);
        // A use just before its time was that event, and this is the one after.
        let came_early =
            status.pending_since > Instant::ZERO && status.pending_since + grace(device) >= known;
        if known <= status.now || came_early || at < known {
            self.expected = at;
        }
    }

    /// Whether the device must be awake at a known time: for an announced event, or for a retry.
    pub(crate) fn must_be_back(&self) -> bool {
        self.status.pending > 0 || self.status.pending_since < self.expected
    }
}
