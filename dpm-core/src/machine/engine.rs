//! The state machine: it follows the device and its users, tells the policy, and plans one action.
//!
//! It plans only when something has happened, so that extra polls change nothing.

use super::hooks::Layers;
use crate::context::Context;
use crate::device::Device;
use crate::event::{Event, Sleep};
use crate::policy::Policy;
use crate::state::{Command, Fault, Priority, State};
use crate::status::{Action, Flag, NEVER, Record, Status, after, between};
use crate::time::{Duration, Instant};
use core::borrow::Borrow;

/// What a manager wants of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use = "start the command and set the alarm, or the manager waits in vain"]
pub struct Next {
    /// What to start now.
    pub command: Option<Command>,
    /// When to ask again, if nothing is reported first. `None` means that only a report can change
    /// anything.
    pub poll_at: Option<Instant>,
}

// The record comes first, within reach of short loads however large the policy is.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Machine<P, D, L: Layers> {
    pub record: Record<L>,
    pub linked: L::Linked,
    pub device: D,
    pub policy: P,
}

impl<P: Policy<L>, D: Borrow<Device>, L: Layers> Machine<P, D, L> {
    #[inline(always)]
    pub fn status(&self) -> &Status {
        &self.record.status
    }

    #[inline(always)]
    pub fn context(&self) -> Context<'_, L> {
        Context::new(self.device.borrow(), &self.record)
    }

    pub fn tell(&mut self, event: Event) {
        let cx = Context::new(self.device.borrow(), &self.record);
        self.policy.on_event(event, &cx);
        // For a policy that never has a timer, this leaves no code.
        if self.status().is(Flag::TimerStalled) && self.policy.timer().is_some() {
            self.record.status.set(Flag::TimerStalled, false);
        }
    }

    #[inline]
    pub fn announce(&mut self, event: Event) {
        self.tell(event);
        self.replan();
    }

    /// Counts one more use, and tells the policy.
    #[inline(always)]
    pub fn begin_use(&mut self, priority: Priority) {
        let status = &mut self.record.status;
        let idle = (status.pending == 0).then(|| between(status.pending_since, status.now));
        if idle.is_some() {
            status.pending_since = status.now;
        }
        status.pending = status.pending.wrapping_add(1);
        self.tell(Event::Arrival { idle, priority });
    }

    /// Counts `count` uses fewer.
    #[inline(always)]
    pub fn end_uses(&mut self, count: u32) {
        let status = &mut self.record.status;
        status.pending = status.pending.wrapping_sub(count);
        if status.pending == 0 {
            status.pending_since = status.now;
        }
    }

    /// A request has arrived.
    #[inline(always)]
    pub fn arrive(&mut self, priority: Priority) {
        self.begin_use(priority);
        match self.status().state {
            State::Idle => self.plan_service(),
            State::Asleep(_) => self.replan_asleep(),
            _ => {}
        }
    }

    /// The service in progress has ended, and `count` requests with it.
    #[inline(always)]
    pub fn finish(&mut self, count: u32) {
        let took = self.change(State::Busy, State::Idle);
        self.end_uses(count);
        self.tell(Event::Served { count, took });
        self.replan_idle();
    }

    /// The device has left its sleep state. If `is_use`, something outside has woken it with nothing pending, which the
    /// policy hears of as it would of a request that took no time.
    #[inline(always)]
    pub fn rise(&mut self, is_use: bool) {
        let was_commanded = matches!(self.status().state, State::Waking(_));
        let status = &mut self.record.status;
        if is_use {
            let idle = Some(between(status.pending_since, status.now));
            (status.pending, status.pending_since) = (1, status.now);
            let priority = Priority::Urgent;
            self.tell(Event::Arrival { idle, priority });
        }
        let took = self.enter(State::Idle);
        self.record.status.set_resting(None);
        self.tell(Event::Awake {
            took: was_commanded.then_some(took),
        });
        if is_use {
            self.record.status.pending = 0;
            let took = Duration::ZERO;
            self.tell(Event::Served { count: 1, took });
        }
        self.replan();
    }

    /// The device has reached the sleep state of `depth`.
    #[inline(always)]
    pub fn rest(&mut self, depth: u8, was_commanded: bool) {
        let took = self.enter(State::Asleep(depth));
        self.record.status.set_resting(Some(depth));
        self.tell(Event::Asleep {
            took: was_commanded.then_some(took),
        });
        self.replan_asleep();
    }

    /// What it would be called if the command in progress failed.
    #[inline(always)]
    pub fn fault_of_command(&self) -> Option<Fault> {
        match self.status().state {
            State::Idle | State::Asleep(_) => None,
            State::Busy => Some(Fault::ServiceFailed),
            State::Entering(_) => Some(Fault::SleepRefused),
            State::Waking(_) => Some(Fault::WakeFailed),
        }
    }

    /// The command in progress has failed, and the device is as it was before.
    #[inline(always)]
    pub fn undo(&mut self, fault: Fault) {
        let to = self.status().resting().map_or(State::Idle, State::Asleep);
        self.enter(to);
        self.announce(Event::Failed(fault));
    }

    /// Changes state, and returns the time spent in the last.
    #[inline]
    pub fn enter(&mut self, to: State) -> Duration {
        L::leave(&mut self.record, self.device.borrow(), self.linked, to);
        self.change(self.status().state, to)
    }

    #[inline(always)]
    fn change(&mut self, from: State, to: State) -> Duration {
        let Record { status, layers } = &mut self.record;
        let took = status.time_in_state();
        layers.spent(from, took);
        (status.state, status.since) = (to, status.now);
        took
    }

    #[inline(never)]
    pub fn replan(&mut self) {
        match self.status().state {
            State::Idle => self.replan_idle(),
            State::Asleep(_) => self.replan_asleep(),
            // Work in progress cannot be interrupted, so the plan stands.
            State::Busy | State::Entering(_) | State::Waking(_) => {}
        }
    }

    /// This is the path of nearly every request, and makes no call unless something restricts it.
    #[inline(always)]
    fn replan_idle(&mut self) {
        if self.status().pending > 0 {
            return self.plan_service();
        }
        let wish = self.policy.sleep(&self.context());
        let status = &mut self.record.status;
        match wish {
            Some(Sleep { at, depth }) => {
                status.depth = depth.min(self.device.borrow().deepest());
                status.plan(Action::Sleep, at);
                status.drop_endless_plan();
            }
            None => status.plan_nothing(),
        }
        self.bound_if_restricted();
    }

    #[inline(always)]
    fn plan_service(&mut self) {
        self.record.status.plan_untimed(Action::Serve);
        self.bound_if_restricted();
    }

    #[inline(never)]
    fn replan_asleep(&mut self) {
        let wish = self.policy.wake(&self.context()).unwrap_or(NEVER);
        let status = &mut self.record.status;
        status.plan(Action::Wake, wish);
        if status.pending > 0 {
            if wish > status.now {
                L::end_hold(&mut self.record);
            }
        } else if wish != NEVER && wish <= status.since {
            // Time must pass in each idle cycle, or instant transitions could loop for ever.
            status.deadline = after(status.since, Duration::from_micros(1));
        }
        self.record.status.drop_endless_plan();
        self.bound_if_restricted();
    }

    #[inline(always)]
    fn bound_if_restricted(&mut self) {
        if L::is_restricted(&self.record) {
            self.bound();
        }
    }

    #[cold]
    #[inline(never)]
    fn bound(&mut self) {
        let device = self.device.borrow();
        let asks = L::may_sleep(&self.record, device);
        let wish = asks.then(|| self.policy.sleep(&self.context())).flatten();
        L::bound(&mut self.record, device, &mut self.linked, wish.as_ref());
    }

    /// Starts a service if one is due. Whatever else is due is `act`'s. `answer` is called apart in
    /// each case, so that in the common ones it folds to almost nothing.
    #[inline(always)]
    pub fn poll<T>(
        &mut self,
        act: impl FnOnce(&mut Self) -> Option<Command>,
        answer: impl FnOnce(Option<Command>, &Self) -> T,
    ) -> T {
        let now = self.status().now;
        if self.timer().is_some_and(|timer| timer <= now) {
            self.announce(Event::Timer);
            let is_stalled = self.policy.timer().is_some_and(|timer| timer <= now);
            self.record.status.set(Flag::TimerStalled, is_stalled);
        }
        match self.status().action {
            Action::Serve => answer(Some(self.serve()), self),
            Action::Nothing => answer(None, self),
            _ if now < self.status().deadline => answer(None, self),
            _ => answer(act(self), self),
        }
    }

    #[inline(always)]
    pub fn decide(&mut self, act: impl FnOnce(&mut Self) -> Option<Command>) -> Next {
        self.poll(
            act,
            #[inline(always)]
            |command, machine| Next {
                command,
                poll_at: machine.poll_at(),
            },
        )
    }

    #[inline(always)]
    pub fn serve(&mut self) -> Command {
        self.change(State::Idle, State::Busy);
        self.record.status.plan_nothing();
        Command::Serve
    }

    /// Starts the planned sleep or wake, if that is the plan and it is due.
    #[inline(always)]
    pub fn start_transition(&mut self) -> Option<Command> {
        let status = self.status();
        let depth = status.depth;
        let (state, event, command) = match (status.action, status.state) {
            (Action::Sleep, _) => (
                State::Entering(depth),
                Event::Entering,
                Command::Sleep(depth),
            ),
            (Action::Wake, State::Asleep(depth)) => {
                (State::Waking(depth), Event::Waking, Command::Wake)
            }
            _ => return None,
        };
        if let Some(cause) = status.cause {
            self.tell(Event::Overridden(cause));
        }
        self.enter(state);
        self.tell(event);
        L::await_transition(&mut self.record, self.device.borrow());
        Some(command)
    }

    #[inline(always)]
    pub fn poll_at(&self) -> Option<Instant> {
        let status = self.status();
        let planned = match status.action {
            Action::Nothing => None,
            Action::Serve => Some(status.now),
            _ => Some(status.deadline),
        };
        let time = Instant::earliest(planned, self.timer())?;
        Some(L::reading_at(&self.record, time))
    }

    #[inline(always)]
    fn timer(&self) -> Option<Instant> {
        (self.policy.timer()).filter(|_| !self.status().is(Flag::TimerStalled))
    }
}
