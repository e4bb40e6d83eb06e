//! What goes into a manager about its device: that it is awake, is asleep, or has failed.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::layers::memory::Full;
use crate::machine::Machine;
use crate::policy::Policy;
use crate::state::{Fault, State};
use crate::status::Flag;
use crate::time::{Duration, Instant};
use core::borrow::Borrow;

/// A device that is awake again this soon, with nothing to do, has in effect refused to sleep.
const BOUNCE: Duration = Duration::from_millis(1);

impl<P: Policy, D: Borrow<Device>> PowerManager<P, D> {
    /// Reports that the device is awake: after [`Command::Wake`](crate::Command::Wake), or because
    /// it was found so. Its idle time starts afresh.
    ///
    /// A wake from outside is a use, and the policy learns from it as from a request. While the
    /// device is entering sleep, or within a millisecond after, it is also a refusal to sleep.
    pub fn awake(&mut self, now: Instant) {
        let machine = &mut self.0;
        let record = &mut machine.record;
        record.advance_quickly(now);
        let (status, fault) = (&record.status, record.layers.failures.fault);
        let is_use = match status.state {
            State::Busy => return,
            State::Idle if status.doubted().is_none() => return,
            State::Idle => {
                record.status.set_resting(None);
                return machine.replan();
            }
            State::Entering(_) if status.resting().is_none() => {
                record.status.set_resting(None);
                return machine.fail(Fault::SleepRefused);
            }
            State::Waking(_) => false,
            // After a wake that timed out, this is its confirmation.
            _ => status.pending == 0 && fault != Some(Fault::WakeFailed),
        };
        let has_bounced =
            is_use && matches!(status.state, State::Asleep(_)) && status.time_in_state() < BOUNCE;
        record.succeed();
        if has_bounced {
            record.fail(Fault::SleepRefused);
        }
        record.clear_holds();
        if !record.is_backing_off() {
            record.layers.mark = record.status.now;
        }
        machine.rise(is_use);
    }

    /// Reports that the device is asleep, after [`Command::Sleep`](crate::Command::Sleep).
    ///
    /// If no sleep was commanded, this is [`found_asleep`](Self::found_asleep) in the deepest state.
    pub fn asleep(&mut self, now: Instant) {
        let record = &mut self.0.record;
        record.advance_quickly(now);
        let (depth, was_commanded) = match record.status.state {
            State::Entering(depth) => (depth, true),
            _ => (record.status.last_depth(), false),
        };
        self.0.fall_asleep(depth, was_commanded);
    }

    /// Reports that the device was found in the sleep state of this depth, or the deepest if there
    /// are not that many.
    ///
    /// A request that was being served is kept, and wakes the device at once. While the device is
    /// waking, this is a failure to wake.
    pub fn found_asleep(&mut self, now: Instant, depth: u8) {
        self.0.record.advance(now);
        self.0.fall_asleep(depth, false);
    }

    /// Reports that the last command was refused or has failed, and the device is as it was before.
    ///
    /// No request is dropped, and [`fault`](Self::fault) shows the failure. The command is tried
    /// again after a [back-off](crate::DeviceBuilder::back_off_secs).
    ///
    /// If it was a service, move that request behind all others, those still to come included. They
    /// are served meanwhile, and once none is left the device sleeps through the back-off if that
    /// pays. Or else call [`give_up`](Self::give_up) in place of this.
    pub fn failed(&mut self, now: Instant) {
        if self.state() != State::Busy {
            return self.transition_failed(now);
        }
        self.restrict(now);
        self.0.record.back_off(self.0.device.borrow());
        self.0.fail(Fault::ServiceFailed);
    }

    /// [`failed`](Self::failed), for a sleep or a wake alone. It links no code for failed services.
    pub fn transition_failed(&mut self, now: Instant) {
        self.0.record.advance(now);
        match self.0.fault_of_command() {
            None | Some(Fault::ServiceFailed) => {}
            Some(fault) => self.0.fail(fault),
        }
    }
}

impl<P: Policy, D: Borrow<Device>> Machine<P, D, Full> {
    #[inline(never)]
    pub(super) fn fall_asleep(&mut self, depth: u8, was_commanded: bool) {
        let depth = depth.min(self.device.borrow().deepest());
        let record = &mut self.record;
        match record.status.state {
            _ if was_commanded || record.status.doubted().is_some() => record.succeed(),
            State::Waking(_) => return self.fail(Fault::WakeFailed),
            State::Asleep(known) if known == depth => return,
            _ => {}
        }
        let status = &mut record.status;
        // Nothing was planned for this sleep, so what waits is not held.
        if !was_commanded
            && status.pending > 0
            && (status.state.is_awake() || status.is(Flag::SomeDated))
        {
            status.set(Flag::Urgent, true);
        }
        // A sleep counts once, however many steps it takes.
        if let Some(shallower) = status.resting() {
            record.layers.totals.count_cycle(shallower, -1);
        }
        record.layers.totals.count_cycle(depth, 1);
        self.rest(depth, was_commanded);
    }

    #[cold]
    #[inline(never)]
    pub(super) fn fail(&mut self, fault: Fault) {
        let record = &mut self.record;
        record.fail(fault);
        if record.status.resting().is_none() {
            if let (Fault::SleepUnconfirmed, State::Entering(depth)) = (fault, record.status.state)
            {
                record.status.doubt(depth);
            }
            record.clear_holds();
        } else if fault == Fault::WakeFailed && record.status.pending > 0 {
            // Whatever it was woken for has waited long enough.
            record.status.set(Flag::Urgent, true);
        }
        if fault != Fault::ServiceFailed {
            // A transition that did not happen saved nothing, so its time counts as idle.
            record.status.since = record.status.now;
        }
        self.undo(fault);
    }
}
