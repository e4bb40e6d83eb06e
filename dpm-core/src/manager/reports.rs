//! What goes into a manager about its device: that it is awake, is asleep, or has failed.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::event::Event;
use crate::policy::Policy;
use crate::record::retries::Direction;
use crate::state::{Fault, Priority, State};
use crate::time::{Duration, Instant};
use core::borrow::Borrow;

/// A device that is awake again this soon, with nothing to do, has in effect refused to sleep.
const BOUNCE: Duration = Duration::from_millis(1);

impl<P: Policy + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// Reports that the device is awake: after [`Command::Wake`](crate::Command::Wake), or because
    /// it was found so. Its idle time starts afresh.
    ///
    /// A wake from outside is a use, and the policy learns from it as from a request. While the
    /// device is entering sleep, or within a millisecond after, it is also a refusal to sleep.
    pub fn awake(&mut self, now: Instant) {
        self.advance(now);
        let record = &mut self.record;
        let status = &record.status;
        let is_use = match (status.state, record.resting) {
            (State::Busy, _) => return,
            (State::Idle, _) => {
                if record.doubted.take().is_some() {
                    self.replan();
                }
                return;
            }
            (State::Entering(_), None) => {
                record.doubted = None;
                return self.fail(Fault::SleepRefused);
            }
            (State::Waking(_), _) => false,
            // After a wake that timed out, this is its confirmation.
            _ => status.pending == 0 && record.retries.fault != Some(Fault::WakeFailed),
        };
        let was_commanded = matches!(status.state, State::Waking(_));
        let has_bounced =
            is_use && matches!(status.state, State::Asleep(_)) && status.time_in_state() < BOUNCE;
        record.succeed();
        if has_bounced {
            record.count_fault(Fault::SleepRefused);
        }
        if is_use {
            let arrival = record.status.begin_use(Priority::Urgent);
            self.tell(arrival);
        }
        let took = was_commanded.then_some(self.record.rise(self.device.borrow()));
        self.tell(Event::Awake { took });
        if is_use {
            self.record.status.end_uses(1);
            let took = Duration::ZERO;
            self.tell(Event::Served { count: 1, took });
        }
        self.replan();
    }

    /// Reports that the device is asleep, after [`Command::Sleep`](crate::Command::Sleep).
    ///
    /// If no sleep was commanded, this is [`found_asleep`](Self::found_asleep) in the deepest state.
    pub fn asleep(&mut self, now: Instant) {
        self.advance(now);
        let record = &self.record;
        let (depth, was_commanded) = match record.status.state {
            State::Entering(depth) => (Some(depth), true),
            State::Asleep(depth) => (Some(depth), false),
            _ => (record.doubted, false),
        };
        self.fall_asleep(depth.unwrap_or(u8::MAX), was_commanded);
    }

    /// Reports that the device was found in the sleep state of this depth, or the deepest if there
    /// are not that many.
    ///
    /// A request that was being served is kept, and wakes the device at once. While the device is
    /// waking, this is a failure to wake.
    pub fn found_asleep(&mut self, now: Instant, depth: u8) {
        self.advance(now);
        self.fall_asleep(depth, false);
    }

    /// Reports that the device may be in any state, as after a reset of the microcontroller alone.
    /// It does nothing while a command is in progress.
    ///
    /// The device counts as idle. It is woken before its first use, and put to sleep if it has none.
    pub fn set_unknown(&mut self, now: Instant) {
        self.advance(now);
        let (record, device) = (&mut self.record, self.device.borrow());
        match record.status.state {
            State::Idle => record.doubted = record.doubted.or(Some(device.deepest())),
            State::Asleep(depth) => {
                // The sleep is counted again once it is known, or once the device is woken.
                record.enter(device, State::Idle);
                record.uncount_sleep();
                record.clear_backlog();
                record.doubted = Some(depth);
                self.tell(Event::Awake { took: None });
            }
            _ => return,
        }
        self.replan();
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
        self.advance(now);
        let record = &mut self.record;
        if record.status.state != State::Busy {
            return self.transition_failed(now);
        }
        let others = record.requests().saturating_sub(1);
        (record.back_off).fail(self.device.borrow(), record.status.now, others);
        self.fail(Fault::ServiceFailed);
    }

    /// [`failed`](Self::failed), for a sleep or a wake alone.
    pub fn transition_failed(&mut self, now: Instant) {
        self.advance(now);
        match self.state().fault() {
            None | Some(Fault::ServiceFailed) => {}
            Some(fault) => self.fail(fault),
        }
    }

    pub(super) fn fall_asleep(&mut self, depth: u8, was_commanded: bool) {
        let (record, device) = (&mut self.record, self.device.borrow());
        let (depth, state) = (depth.min(device.deepest()), record.status.state);
        match state {
            State::Waking(_) => return self.fail(Fault::WakeFailed),
            State::Asleep(known) if known == depth => return,
            // A sleep says nothing of wakes, so the next is still given longer than the last.
            _ if record.retries.failures(Direction::Wake) > 0 => {}
            _ if was_commanded || record.doubted.is_some() => record.succeed(),
            _ => {}
        }
        // Nothing was planned for this sleep, so what waits is not held.
        record.backlog.is_urgent |= state.is_awake() && record.status.pending > 0;
        let took = was_commanded.then_some(record.rest(device, depth));
        if let Some(took) = took {
            (record.entry_overrun).note(took, device.sleep_state(depth).entry.time);
        }
        self.announce(Event::Asleep { took });
    }

    pub(super) fn fail(&mut self, fault: Fault) {
        self.record.undo(self.device.borrow(), fault);
        self.announce(Event::Failed(fault));
    }
}
