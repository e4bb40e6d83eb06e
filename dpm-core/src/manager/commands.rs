//! What comes out of a manager: commands, and the time to ask for the next.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::layers::memory::Full;
use crate::machine::{Machine, Next};
use crate::policy::Policy;
use crate::state::{Command, Fault, State};
use crate::status::{Action, Flag, NEVER};
use crate::time::Instant;
use core::borrow::Borrow;

impl<P: Policy, D: Borrow<Device>> PowerManager<P, D> {
    /// Returns the command that is due as of the last report, if any, and when to
    /// [`advance`](Self::advance) and ask again. It is the cheapest way to poll.
    #[inline]
    pub fn decide(&mut self) -> Next {
        self.0.decide(Machine::act)
    }

    /// [`poll`](Self::poll) and [`poll_at`](Self::poll_at) in one call.
    #[inline]
    pub fn step(&mut self, now: Instant) -> Next {
        self.0.record.follow(now);
        self.decide()
    }

    /// Returns the command that is due at `now`, if any.
    ///
    /// An early call does nothing, and a late one acts at once. Report first whatever has happened
    /// up to `now`: a request that arrives just as a timeout ends is then served without sleeping.
    #[must_use = "start the command, or the manager waits for it in vain"]
    pub fn poll(&mut self, now: Instant) -> Option<Command> {
        self.poll_if(now, true)
    }

    /// As [`poll`](Self::poll), but unless `may_sleep`, a sleep that is due stays due.
    #[inline]
    pub(crate) fn poll_if(&mut self, now: Instant, may_sleep: bool) -> Option<Command> {
        let act = |machine: &mut Machine<P, D, Full>| {
            let allowed =
                may_sleep || !matches!(machine.status().action, Action::Sleep | Action::Release);
            allowed.then(|| machine.act())?
        };
        self.0.record.follow(now);
        self.0.poll(act, |command, _| command)
    }

    /// When to call [`poll`](Self::poll) next, if nothing is reported first. `None` means that only
    /// a report can change anything. A command that is already due gives the time of the last call.
    pub fn poll_at(&self) -> Option<Instant> {
        self.0.poll_at()
    }

    /// When the sleeping device is to be told to wake, [powered](Self::set_powered) or not; `None`
    /// if no wake is planned next.
    pub fn wake_at(&self) -> Option<Instant> {
        let status = self.0.status();
        let wakes = matches!(status.state, State::Asleep(_))
            && matches!(status.action, Action::Wake | Action::Nothing)
            && status.deadline != NEVER;
        wakes.then(|| self.0.record.reading_at(status.deadline))
    }
}

impl<P: Policy, D: Borrow<Device>> Machine<P, D, Full> {
    /// Does what is due, other than a first service.
    #[inline(never)]
    fn act(&mut self) -> Option<Command> {
        if self.status().is(Flag::Restricted) || self.status().action == Action::TimeOut {
            self.catch_up();
            let status = &mut self.record.status;
            let is_due = status.now >= status.deadline;
            match status.action {
                Action::Serve => return Some(self.serve()),
                Action::Retry if is_due => {
                    status.set(Flag::Retrying, true);
                    return Some(self.serve());
                }
                _ if !is_due => return None,
                _ => {}
            }
        }
        self.start_transition()
    }

    /// Does what is due and is no command.
    #[cold]
    #[inline(never)]
    fn catch_up(&mut self) {
        let status = self.status();
        match status.action {
            Action::TimeOut if matches!(status.state, State::Waking(_)) => {
                self.fail(Fault::WakeFailed)
            }
            Action::TimeOut => self.fail(Fault::SleepUnconfirmed),
            Action::Release => {
                // The idle time counts from the lock's end, however late this poll is.
                let status = &mut self.record.status;
                let now = status.now;
                if status.state == State::Idle {
                    status.now = status.deadline;
                }
                self.end_lock();
                self.record.status.now = now;
            }
            // A sleep that comes late may no longer fit before an announced event or a retry.
            Action::Sleep if status.now > status.deadline && self.record.has_date_to_keep() => {
                self.replan()
            }
            Action::Start => self.replan(),
            _ => {}
        }
        if let (Action::Rouse, Some(depth)) = (self.status().action, self.status().doubted()) {
            self.fall_asleep(depth, false);
            self.record.status.plan(Action::Wake, Instant::ZERO);
        }
    }
}
