//! How limits, locks, announcements, back-offs and the quirks of a real part bend a plan.
//!
//! All of it is reached through [`RULES`], so firmware that needs none of it links none.

use super::memory::Full;
use crate::device::{Device, Rules};
use crate::event::{Override, Sleep};
use crate::state::{Fault, State};
use crate::status::{Action, Flag, NEVER, Record, after};
use crate::time::{Duration, Instant};

pub(crate) static RULES: Rules = Rules {
    bound: Record::bound,
    changing: Record::charge,
    arriving: |record, is_undated| {
        record.note_untried();
        if is_undated && record.status.is(Flag::SomeDated) {
            record.hold_among_dated(record.status.now);
        }
    },
    leaving: Record::note_done,
    releasing: Record::release,
};

impl Record<Full> {
    /// Makes the plan legal, and returns whether later plans may need this too.
    fn bound(&mut self, device: &Device, wish: Option<&Sleep>) -> bool {
        let (status, layers) = (&self.status, &self.layers);
        let is_locked = status.is(Flag::Locked);
        // A timed lock that ends while the device is busy or in transition is released afterwards.
        let release_at = if is_locked && !layers.locks.keep_awake() {
            layers.locked_until.max(status.now)
        } else {
            NEVER
        };
        match status.state {
            State::Asleep(depth) => self.bound_asleep(device, depth, wish),
            _ if status.pending == 0 => self.bound_sleep(device),
            _ if status.requests() == 0 => self.status.plan_nothing(),
            _ if self.has_only_failed() => self.plan_back_off(device, wish),
            _ => {}
        }
        let next = match self.status.action {
            Action::Nothing => NEVER,
            Action::Serve => self.status.now,
            _ => self.status.deadline.max(self.status.now),
        };
        if release_at != NEVER && release_at <= next {
            self.status.plan(Action::Release, release_at);
        }

        let Record { status, layers } = &*self;
        is_locked
            || status.is(Flag::Unpowered)
            || status.is(Flag::WakeOwed)
            || status.is(Flag::SomeDated)
            || self.is_backing_off()
            || layers.expected > status.pending_since.min(status.now)
            || layers.locks.by_depth != [0; 3]
            || layers.limits.restricts()
            || device.rules.0.is_some()
    }

    /// Puts a planned sleep off for as long as the device must stay as it is, and no deeper than it
    /// may go.
    #[inline(never)]
    fn bound_sleep(&mut self, device: &Device) {
        if self.status.action != Action::Sleep {
            return;
        }
        self.status.deadline = self.status.deadline.max(self.status.now);
        self.space_retry(device);
        let since = self.status.since;
        if self.status.resting().is_none() {
            let (layers, limits) = (&self.layers, &self.layers.limits);
            let woke = if self.is_backing_off() {
                since
            } else {
                layers.mark
            };
            let settled = after(woke, limits.min_awake());
            let affordable = after(layers.budget_empty_at, limits.cycle_period(device));
            self.status
                .delay(Override::Tail, after(since, device.tail()));
            self.status.delay(Override::MinAwake, settled);
            self.status.delay(Override::CycleBudget, affordable);
        }

        if self.status.deadline == NEVER {
            self.status.action = Action::Nothing;
        } else if !self.fit(device, None) {
            (self.status.action, self.status.deadline) = (Action::Nothing, NEVER);
        } else if let Some(end_of_grace) = self.end_of_grace(device)
            && !self.fit(device, Some(self.layers.expected - self.status.deadline))
        {
            self.status.cause = Some(Override::Expected);
            self.status.deadline = self.status.deadline.max(end_of_grace);
        }
    }

    /// Makes the planned sleep shallower until it is allowed, and can be left in under `within`. If
    /// no state will do, it returns false and leaves the depth.
    #[inline(never)]
    fn fit(&mut self, device: &Device, within: Option<Duration>) -> bool {
        let shallowest = self
            .status
            .resting()
            .map_or(0, |depth| depth.saturating_add(1));
        for depth in (shallowest..self.status.depth.saturating_add(1)).rev() {
            let cause = self.forbids(device, depth).or_else(|| {
                (device.shortest_sleep(depth) >= within?).then_some(Override::Expected)
            });
            if cause.is_none() {
                self.status.depth = depth;
                return true;
            }
            self.status.cause = cause;
        }
        false
    }

    /// What forbids the sleep state at `depth`, if anything.
    #[inline(never)]
    pub fn forbids(&self, device: &Device, depth: u8) -> Option<Override> {
        if !self.layers.locks.allow(depth) {
            Some(Override::Lock)
        } else if !self.layers.limits.allows_depth(device, depth) {
            Some(Override::MaxWait)
        } else {
            None
        }
    }

    /// Waits for the end of the back-off: asleep, if that pays and the policy sleeps at all.
    #[inline(always)]
    fn plan_back_off(&mut self, device: &Device, wish: Option<&Sleep>) {
        if wish.is_some_and(|wish| wish.at != NEVER) && !self.status.is(Flag::Locked) {
            for depth in (0..device.deepest().saturating_add(1)).rev() {
                self.status.plan(Action::Sleep, self.status.now);
                self.status.depth = depth;
                self.bound_sleep(device);
                if self.status.action == Action::Sleep && self.planned_sleep_pays(device) {
                    return;
                }
            }
        }
        self.status.plan(Action::Retry, self.layers.mark);
    }

    /// Bounds the wake, and plans to go deeper instead if the policy wishes that sooner.
    #[inline(always)]
    fn bound_asleep(&mut self, device: &Device, depth: u8, wish: Option<&Sleep>) {
        self.status.action = Action::Wake;
        if self.status.is(Flag::WakeOwed) {
            self.status.deadline = self.status.deadline.min(self.status.now);
        }
        self.hasten_wake(device, depth);
        self.space_retry(device);
        // A wish that is older than the sleep is no sign of a minimum time.
        self.status.deadline = self.status.deadline.max(self.status.since);
        let rested = after(self.status.since, device.min_time(depth));
        self.status.delay(Override::MinTime, rested);

        self.status.drop_endless_plan();

        let wake = (self.status.action, self.status.cause, self.status.deadline);
        if self.status.is(Flag::Unpowered) {
            self.status.action = Action::Nothing;
            // The rail is being raised for this wake. Were the policy to take it back, as it may when
            // that costs energy, the rail would rise and fall over and over.
            if self.status.deadline <= self.status.now {
                let flag = match self.status.requests() {
                    0 => Flag::WakeOwed,
                    _ => Flag::Urgent,
                };
                self.status.set(flag, true);
            }
        } else if let Some(wish) = wish {
            self.status.plan(Action::Sleep, wish.at);
            self.status.depth = wish.depth.min(device.deepest());
            self.bound_sleep(device);
            if self.status.deadline >= wake.2 {
                (self.status.action, self.status.cause, self.status.deadline) = wake;
            }
        }
    }

    /// Brings the wake forward as far as anything demands. Of the causes that demand it at once,
    /// the first is named.
    #[inline(always)]
    fn hasten_wake(&mut self, device: &Device, depth: u8) {
        let now = self.status.now;
        if self.has_only_failed() {
            // The policy would wake for them at once.
            self.status.plan(Action::Wake, NEVER);
        } else if self.status.pending > 0 {
            self.status
                .hasten(Override::Hold, self.end_of_max_wait(device));
        }
        if self.is_backing_off() {
            self.status
                .hasten(Override::Retry, self.wake_for(device, self.layers.mark));
        }
        let locked = self.status.is(Flag::Locked).then_some(Override::Lock);
        if let Some(cause) = locked.or(self.forbids(device, depth)) {
            self.status.hasten(cause, now);
        } else if self.layers.expected > now {
            let at = self.wake_for(device, self.layers.expected);
            self.status.hasten(Override::Expected, at);
        }
    }

    /// The latest wake that keeps the oldest request within the maximum wait.
    #[inline(always)]
    pub fn end_of_max_wait(&self, device: &Device) -> Instant {
        self.layers.limits.max_wait().map_or(NEVER, |cap| {
            self.wake_for(device, after(self.status.pending_since, cap))
        })
    }

    /// Ends the use that stands for the locks.
    fn release(&mut self) {
        let status = &mut self.status;
        status.set(Flag::Locked, false);
        status.set_pending(status.pending.wrapping_sub(1));
        (self.layers.totals).end_waits(status.now, (!status.state.is_awake()).into());
        if status.state == State::Idle {
            status.since = status.now;
        }
    }

    /// Books what a change to the state `to` costs beyond its time.
    fn charge(&mut self, device: &Device, to: State) {
        let Record { status, layers } = self;
        let period = layers.limits.cycle_period(device);
        match (status.state, to) {
            // The budget holds at most a day's worth.
            (State::Idle, State::Entering(_)) => {
                let full_since = status.now - Duration::DAY;
                layers.budget_empty_at = after(layers.budget_empty_at.max(full_since), period);
            }
            (State::Entering(_), State::Idle)
                if layers.failures.fault == Some(Fault::SleepRefused) =>
            {
                layers.budget_empty_at = layers.budget_empty_at - period;
            }
            (State::Asleep(depth), _) => {
                status.set(Flag::WakeOwed, false);
                let wakes = matches!(to, State::Waking(_) | State::Idle);
                let more = device.surcharge(depth, status.time_in_state(), wakes);
                layers.totals.surcharge = layers.totals.surcharge.saturating_add(more);
            }
            _ => {}
        }
        // A lock waits for as long as the device is not awake.
        if status.is(Flag::Locked) {
            layers
                .totals
                .end_waits(status.now, (!status.state.is_awake()).into());
            layers
                .totals
                .start_waits(status.now, (!to.is_awake()).into());
        }
    }
}
