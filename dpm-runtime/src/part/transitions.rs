//! When a part is suspended and resumed, and what follows if that fails or is cut short.

use super::line::{Places, Refusal};
use super::link::NEVER;
use super::state::{Part, User};
use core::borrow::Borrow;
use dpm_traits::{Command, Device, Instant, Policy, State};

/// A transition for the owner of a [`Part`] to carry out, and then to [`finish`](Part::finish).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Work {
    /// Enter the sleep state of this depth.
    Suspend(u8),
    /// Wake.
    Resume,
}

impl<P: Policy, const N: usize, D: Borrow<Device>, S: Places> Part<P, N, D, S> {
    /// Returns the transition that is due at `now`, if any. That has the driver from then on.
    pub fn step(&mut self, now: Instant) -> Option<Work> {
        self.advance(now);
        self.enforce_ban();
        if self.is_in_transition() || !self.may_poll() {
            return None;
        }
        if self.is_sleep_owed() {
            self.owes_sleep = false;
            self.manager.sleep_now(now);
        }
        let work = match self.unfinished() {
            Some(work) => work,
            None => match self.poll()? {
                Command::Sleep(depth) => Work::Suspend(depth),
                Command::Wake => Work::Resume,
                // A retry's turn has come.
                Command::Serve => return None,
            },
        };
        self.user = match work {
            Work::Suspend(_) => User::Suspend,
            Work::Resume => User::Resume,
        };
        Some(work)
    }

    /// When to call [`step`](Self::step) next, if nothing else is called first. During a transition,
    /// when to ask [`has_timed_out`](Self::has_timed_out).
    pub fn poll_at(&self) -> Option<Instant> {
        Some(self.alarm()).filter(|&alarm| alarm != NEVER)
    }

    /// [`poll_at`](Self::poll_at), which is cheaper to compare without the `Option`.
    pub(crate) fn alarm(&self) -> Instant {
        let own = if !self.is_in_transition() && !self.may_poll() {
            NEVER
        } else if self.is_sleep_owed() || self.unfinished().is_some() {
            self.now
        } else {
            self.manager.poll_at().unwrap_or(NEVER)
        };
        own.min(self.next_refusal()).min(self.rail.alarm)
    }

    /// Ends the transition. A resume that has not succeeded refuses every caller that waits.
    pub fn finish(&mut self, now: Instant, has_succeeded: bool) {
        if !self.is_in_transition() {
            return;
        }
        self.advance(now);
        let is_resume = self.user == User::Resume;
        if !has_succeeded {
            self.manager.transition_failed(now);
            if is_resume {
                self.fail_wake(Refusal::Failed, true);
            }
        } else if is_resume {
            (self.is_unknown, self.owes_sleep) = (false, self.orders.is_to_sleep());
            self.manager.awake(now);
        } else {
            self.is_unknown = false;
            self.count_fall();
            self.manager.asleep(now);
        }
        self.put_down();
    }

    /// Whether the transition in progress has taken too long. If so, stop it and call
    /// [`abandon`](Self::abandon).
    ///
    /// A wake that has timed out refuses the callers that have no deadline. The others wait for the
    /// next try, unless this one had the device's longest timeout.
    pub fn has_timed_out(&mut self, now: Instant) -> bool {
        self.advance(now);
        self.enforce_ban();
        if !self.is_in_transition() {
            return false;
        }
        let since = self.manager.context().since();
        let has_timed_out = self.manager.poll_transition(now);
        if has_timed_out && self.user == User::Resume {
            let cx = self.manager.context();
            let was_last_try = cx.now() - since >= cx.device().transition_timeout_after(u8::MAX);
            self.fail_wake(Refusal::TimedOut, was_last_try);
        }
        has_timed_out
    }

    /// Ends a transition that was cut short, and so has left the part in any state. Unless it had
    /// timed out, the next [`step`](Self::step) starts it again.
    pub fn abandon(&mut self, now: Instant) {
        if self.is_in_transition() {
            self.advance(now);
            self.is_unknown = true;
            if self.user == User::Suspend {
                self.count_fall();
            }
            self.put_down();
        }
    }

    /// A wake has not succeeded. Unless it was the last try, callers with a deadline wait on.
    pub(super) fn fail_wake(&mut self, refusal: Refusal, was_last_try: bool) {
        let count = match was_last_try {
            true => &mut self.history.failures,
            false => &mut self.history.time_outs,
        };
        *count = count.wrapping_add(1);
        self.refuse(refusal, |caller| {
            was_last_try || caller.request.demand.deadline.is_none()
        });
    }

    pub(super) fn poll(&mut self) -> Option<Command> {
        self.manager.poll(self.now)
    }

    /// The transition that the manager has commanded, if nobody is carrying it out.
    pub(super) fn unfinished(&self) -> Option<Work> {
        match self.manager.state() {
            _ if self.is_in_use() => None,
            State::Entering(depth) => Some(Work::Suspend(depth)),
            State::Waking(_) => Some(Work::Resume),
            _ => None,
        }
    }

    /// Whether the part could do what the manager may command.
    fn may_poll(&self) -> bool {
        // The tie keeps a sleeping part from commands. Any other must wait here for its rail.
        if !self.rail.news.is_awake && !self.is_asleep() {
            false
        } else if self.orders.is_to_sleep() {
            self.is_sleep_owed() || self.unfinished().is_some()
        } else {
            // A service starts only when its caller takes the driver.
            !self.has_ready_caller()
        }
    }

    fn is_sleep_owed(&self) -> bool {
        self.owes_sleep
            && !self.is_in_use()
            && self.unfinished().is_none()
            && self.parts.holding == 0
            && (self.orders.is_to_sleep() || self.manager.context().pending() == 0)
    }

    /// Refuses the callers who need a wake that is forbidden, and can wait no longer.
    fn enforce_ban(&mut self) {
        let now = self.now;
        if self.next_refusal() <= now {
            self.refuse(Refusal::Forbidden, |caller| caller.urgent_at() <= now);
        }
    }

    fn next_refusal(&self) -> Instant {
        let needs_wake = || !self.is_awake() && !matches!(self.manager.state(), State::Waking(_));
        if self.orders.is_to_sleep() || (self.orders.forbids_wakes && needs_wake()) {
            self.line.urgent_at()
        } else {
            NEVER
        }
    }
}
