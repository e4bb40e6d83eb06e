//! What a switched rail means for its own manager, and for those of the parts on it.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::event::Event;
use crate::policy::Policy;
use crate::sleep_state::Transition;
use crate::state::{Fault, State};
use crate::time::Instant;
use core::borrow::Borrow;

impl<P: Policy + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// Says whether the device can count on its power, as a part on a switched rail may not.
    /// Default: it can.
    ///
    /// A sleeping device that cannot is given no command. [`wake_at`](Self::wake_at) says when it
    /// will need power. If the rail does fall, call [`lose_power`](Self::lose_power) too.
    pub fn set_powered(&mut self, now: Instant, is_powered: bool) {
        if self.record.settings.is_powered != is_powered {
            self.advance(now);
            self.record.settings.is_powered = is_powered;
            self.replan();
        }
    }

    /// Reports that the device's supply has been cut. A second report changes nothing.
    ///
    /// The device counts as asleep in its deepest state, and draws nothing until
    /// [`regain_power`](Self::regain_power). Its next wake is [cold](Device::cold_wake), and
    /// deadlines allow for that. A request that was being served is kept.
    pub fn lose_power(&mut self, now: Instant) {
        if self.record.is_off && self.state() == State::Asleep(self.device().deepest()) {
            return;
        }
        self.advance(now);
        match self.state() {
            State::Asleep(_) => {}
            State::Waking(_) => self.fail(Fault::WakeFailed),
            _ => self.fall_asleep(u8::MAX, false),
        }
        // It took no step to get deeper, so its sleep is counted where it was, and a pause before a
        // retry runs on.
        let (record, device) = (&mut self.record, self.device.borrow());
        let since = record.status.since;
        record.enter(device, State::Asleep(device.deepest()));
        record.status.since = since;
        (record.is_off, record.is_cold) = (true, true);
        self.announce(Event::LimitsChanged);
    }

    /// Reports that the device's supply is back, if it was lost. The device is still asleep.
    pub fn regain_power(&mut self, now: Instant) {
        if self.record.is_off {
            self.advance(now);
            (self.record.is_off, self.record.asleep_since) = (false, self.record.status.now);
            self.announce(Event::LimitsChanged);
        }
    }

    /// Says what others pay if this device sleeps: for a rail, what the wakes of the parts on it take
    /// more when they are cold. Its policy may [count that](crate::Context::wake_penalty); the totals
    /// do not. Default: nothing.
    pub fn set_wake_penalty(&mut self, now: Instant, penalty: Transition) {
        if self.record.settings.wake_penalty != penalty {
            self.advance(now);
            self.record.settings.wake_penalty = penalty;
            self.announce(Event::LimitsChanged);
        }
    }
}
