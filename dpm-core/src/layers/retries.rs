//! Transitions that fail, or are never confirmed.

use super::memory::Full;
use crate::device::{Device, Doubling};
use crate::event::Override;
use crate::state::{Fault, State};
use crate::status::{Action, Flag, Record};
use crate::time::Instant;

/// No wait can double more often than this before it saturates.
const MOST_DOUBLINGS: u8 = 64;

impl Record<Full> {
    #[inline(always)]
    pub fn succeed(&mut self) {
        let failures = &mut self.layers.failures;
        (failures.fault, failures.in_a_row) = (None, 0);
    }

    #[inline(never)]
    pub fn fail(&mut self, fault: Fault) {
        let Full {
            failures, totals, ..
        } = &mut self.layers;
        totals.faults = totals.faults.saturating_add(1);
        let before = if failures.fault.replace(fault) == Some(fault) {
            failures.in_a_row.min(MOST_DOUBLINGS)
        } else {
            0
        };
        failures.in_a_row = before + 1;
        self.status.set(Flag::Restricted, true);
    }

    /// Whether the last command failed, and was a wake or a sleep as `is_wake` says.
    #[inline(always)]
    fn has_failed(&self, is_wake: bool) -> bool {
        match self.layers.failures.fault {
            None | Some(Fault::ServiceFailed) => false,
            Some(fault) => is_wake == (fault == Fault::WakeFailed),
        }
    }

    /// Plans to stop waiting for the transition in progress.
    #[inline]
    pub fn plan_time_out(&mut self, device: &Device) {
        self.status.plan(
            Action::TimeOut,
            self.status.now + device.transition_timeout(),
        );
        if self.status.is(Flag::Restricted)
            && self.has_failed(matches!(self.status.state, State::Waking(_)))
        {
            self.status.deadline =
                self.wait_out(&device.transition_timeout, self.layers.failures.in_a_row);
        }
    }

    #[inline(never)]
    fn wait_out(&self, wait: &Doubling, doublings: u8) -> Instant {
        self.status.since + wait.after(doublings)
    }

    /// Puts off a transition that has just failed.
    #[inline]
    pub fn space_retry(&mut self, device: &Device) {
        let action = self.status.action;
        if matches!(action, Action::Sleep | Action::Wake) && self.has_failed(action == Action::Wake)
        {
            let doublings = self.layers.failures.in_a_row.saturating_sub(1);
            self.status.deadline = self.status.deadline.max(self.status.now);
            self.status
                .delay(Override::Retry, self.wait_out(&device.back_off, doublings));
        }
    }

    /// Bends the plan after a fault. A device in doubt is told again to sleep; if it is to be awake
    /// instead, it must be woken.
    #[inline(always)]
    pub fn recover(&mut self, device: &Device) {
        self.space_retry(device);
        self.status.set(Flag::Restricted, true);
        let status = &self.status;
        let sleeps = status.action == Action::Sleep;
        if status.doubted().is_some() && (!sleeps || status.cause == Some(Override::Expected)) {
            self.status.plan(Action::Rouse, self.status.now);
        }
    }
}
