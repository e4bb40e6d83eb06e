//! What limits come to on a given device.

use super::model::Device;
use crate::limits::Limits;
use crate::sleep_state::SleepState;
use crate::time::Duration;

impl Limits {
    /// The time in which the budget earns `device` one sleep: zero if there is no budget.
    pub const fn cycle_period(&self, device: &Device) -> Duration {
        match self.own_cycle_period() {
            Some(period) => period,
            None => device.cycle_period,
        }
    }

    /// Whether the maximum wait allows `state`, on a device with no late wake or minimum time.
    pub fn allows(&self, state: &SleepState) -> bool {
        self.max_wait().is_none_or(|cap| state.round_trip() <= cap)
    }

    /// Whether the maximum wait allows the state of `device` at `depth`, however long the stay.
    pub fn allows_depth(&self, device: &Device, depth: u8) -> bool {
        self.max_wait()
            .is_none_or(|cap| device.longest_wait(depth) <= cap)
    }

    /// Each depth of `device` that the maximum wait [allows](Self::allows_depth), shallowest first.
    pub fn allowed_depths<'a>(self, device: &'a Device) -> impl Iterator<Item = u8> + use<'a> {
        (device.depths()).filter(move |&depth| self.allows_depth(device, depth))
    }

    /// How long the oldest request may be held while the device is in `state`.
    pub fn hold_in(&self, state: &SleepState) -> Duration {
        let cap = self.max_wait().unwrap_or(Duration::MAX);
        self.hold().min(cap - state.wake.time)
    }

    /// The longest time from the arrival of a request without a deadline until `device` is awake,
    /// under any policy.
    ///
    /// It assumes that transitions succeed in their stated time, and that the manager is polled
    /// when due. A request's latency adds its own service and that of the requests ahead of it.
    pub fn worst_case_wait(&self, device: &Device) -> Duration {
        let cap = self.max_wait().unwrap_or(Duration::MAX);
        self.allowed_depths(device)
            .map(|depth| {
                let held = self.hold() + device.dearest_wake(depth).time;
                held.min(cap).max(device.longest_wait(depth))
            })
            .max()
            .unwrap_or_default()
    }
}
