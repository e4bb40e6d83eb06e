//! What a wake will take, and so when to command it.

use super::full::Full;
use crate::device::Device;
use crate::sleep_state::{LateWake, Transition};
use crate::state::State;
use crate::status::NEVER;
use crate::time::{Duration, Instant};

impl Full {
    /// The depth that the device is in or on its way to or from; if it is awake, past the deepest.
    pub(crate) fn depth(&self) -> u8 {
        match self.status.state {
            State::Entering(depth) | State::Asleep(depth) | State::Waking(depth) => depth,
            State::Idle | State::Busy => u8::MAX,
        }
    }

    /// When the wake in progress was commanded, or else the present.
    pub(crate) fn wake_commanded_at(&self) -> Instant {
        match self.status.state {
            State::Waking(_) => self.status.since,
            _ => self.status.now,
        }
    }

    /// From when a wake from `depth` is a refresh.
    pub(crate) fn refresh_due(&self, device: &Device, depth: u8) -> Instant {
        (device.refresh(depth)).map_or(NEVER, |refresh| self.refreshed_at + refresh.every)
    }

    /// The end of entry into `depth`: of the sleep in progress, or else of one that begins now.
    fn end_of_entry(&self, device: &Device, depth: u8) -> Instant {
        let entry = device.sleep_state(depth).entry.time;
        match self.status.state {
            _ if self.resting.is_some() => self.asleep_since,
            State::Entering(_) => self.status.since + entry,
            _ => self.status.now + entry,
        }
    }

    /// The wake from `depth` that is commanded at `at`, after a stay of `slept`.
    pub(crate) fn wake(
        &self,
        device: &Device,
        depth: u8,
        slept: Duration,
        at: Instant,
    ) -> Transition {
        if self.is_cold {
            return device.cold_wake();
        }
        let wake = device.wake_after(depth, slept);
        match device.refresh(depth) {
            Some(refresh) if self.refreshed_at + refresh.every <= at => {
                wake.or_dearer(refresh.wake)
            }
            _ => wake,
        }
    }

    pub(crate) fn wake_after(&self, device: &Device, depth: u8, slept: Duration) -> Transition {
        self.wake(
            device,
            depth,
            slept,
            self.end_of_entry(device, depth) + slept,
        )
    }

    pub(crate) fn wake_at(&self, device: &Device, depth: u8, at: Instant) -> Transition {
        self.wake(device, depth, at - self.end_of_entry(device, depth), at)
    }

    /// The latest time at which to command the wake, for the device to be awake at `ready`.
    pub(crate) fn wake_for(&self, device: &Device, ready: Instant) -> Instant {
        let (depth, ready) = (self.depth(), ready - self.wake_overrun.allowance());
        if self.is_cold {
            return ready - device.cold_wake().time;
        }
        let asleep_since = self.end_of_entry(device, depth);
        let (state, ready) = (device.sleep_state(depth), ready - asleep_since);
        let refresh = LateWake {
            after: self.refresh_due(device, depth) - asleep_since,
            wake: state.refresh.wake,
        };
        asleep_since + (device.longest_stay(depth, ready)).min(refresh.longest_stay(ready))
    }
}
