//! Transitions that fail, or are never confirmed.

use super::memory::Full;
use crate::device::Device;
use crate::event::Override;
use crate::state::{Fault, State};
use crate::status::{Action, Flag, NEVER, Record, after};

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
        // After a refusal the device is as it was before, which may still be in doubt.
        let fault = match (failures.fault, fault) {
            (Some(doubt @ Fault::SleepUnconfirmed), Fault::SleepRefused) => doubt,
            _ => fault,
        };
        let before = if failures.fault.replace(fault) == Some(fault) {
            failures.in_a_row.min(MOST_DOUBLINGS)
        } else {
            0
        };
        failures.in_a_row = before + 1;
        self.status.set(Flag::Restricted, true);
    }

    /// Whether the device counts as idle, but may be asleep.
    #[inline(always)]
    pub fn is_in_doubt(&self) -> bool {
        self.layers.failures.fault == Some(Fault::SleepUnconfirmed)
            && self.status.state == State::Idle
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
    #[inline(never)]
    pub fn plan_time_out(&mut self, device: &Device) {
        let timeout = if self.has_failed(matches!(self.status.state, State::Waking(_))) {
            device.transition_timeout_after(self.layers.failures.in_a_row)
        } else {
            device.transition_timeout()
        };
        self.status
            .plan(Action::TimeOut, self.status.since + timeout);
    }

    /// Puts off a transition that has just failed.
    #[inline(never)]
    pub fn space_retry(&mut self, device: &Device) {
        let action = self.status.action;
        if matches!(action, Action::Sleep | Action::Wake) && self.has_failed(action == Action::Wake)
        {
            let pause = device.back_off(self.layers.failures.in_a_row);
            self.status
                .delay(Override::Retry, after(self.status.since, pause));
        }
    }

    /// A device in doubt is told again to sleep. If it is to be awake instead, it must be woken.
    #[inline(always)]
    pub fn settle_doubt(&mut self) {
        let status = &self.status;
        let sleeps = status.action == Action::Sleep && status.deadline != NEVER;
        if self.is_in_doubt() && (!sleeps || status.cause == Some(Override::Expected)) {
            self.status.plan(Action::Rouse, self.status.now);
        }
    }
}
