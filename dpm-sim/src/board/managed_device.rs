//! The device that each part's manager is given.

use super::description::Board;
use crate::device::Description;
use crate::sim::activities;
use dpm_traits::{ConfigError, Device, DeviceBuilder, Transition};

impl Board {
    /// The part at `index`, with the power that sleeping parts draw counted at their rail.
    ///
    /// A rail's policy then sees all that switching off saves, and the managers' totals add up to the
    /// board's.
    pub(crate) fn managed_device(&self, index: usize) -> Result<Description, ConfigError> {
        let floor_w = |index: usize| {
            let device = &self.parts[index].description.device;
            device.sleep_state(device.deepest()).power.as_watts()
        };
        let part = &self.parts[index];
        let given_w = part.rail.map_or(0.0, |_| floor_w(index));
        let taken_w: f64 = self.parts_on(index).map(floor_w).sum();
        let mut description = part.description.clone();
        description.device = redrawn(&description.device, 1.0, taken_w - given_w, -given_w)?;
        Ok(description)
    }
}

/// `device`, drawing `scale` times as much; then `asleep_w` more while it is asleep, and `awake_w`
/// more at all other times.
pub(super) fn redrawn(
    device: &Device,
    scale: f64,
    awake_w: f64,
    asleep_w: f64,
) -> Result<Device, ConfigError> {
    if (scale, awake_w, asleep_w) == (1.0, 0.0, 0.0) {
        return Ok(*device);
    }
    builder(device, scale, awake_w, asleep_w).build()
}

pub(super) fn without_tail(device: &Device) -> Device {
    let built = builder(device, 1.0, 0.0, 0.0).tail_secs(0.0).build();
    built.unwrap_or(*device)
}

fn builder(device: &Device, scale: f64, awake_w: f64, asleep_w: f64) -> DeviceBuilder {
    let awake = |power: dpm_traits::Power| scale * power.as_watts() + awake_w;
    let cost = |transition: Transition| {
        let secs = transition.time.as_secs_f64();
        let joules = scale * transition.energy.as_joules() + awake_w * secs;
        (secs, joules.max(0.0))
    };
    let mut builder = Device::builder()
        .idle_watts(awake(device.idle_power()))
        .busy_watts(awake(device.busy_power()))
        .service_secs(device.service_time().as_secs_f64())
        .tail_secs(device.tail().as_secs_f64())
        .deepens_asleep(device.deepens_asleep());
    for (activity, cost) in activities(device).zip(device.activities()) {
        builder = builder.activity(activity, awake(cost.busy), cost.service.as_secs_f64());
    }
    let mut shallower_entry_joules = 0.0;
    for (depth, state) in (0..).zip(device.sleep_states()) {
        let ((entry_secs, mut entry_joules), usual) = (cost(state.entry), cost(state.wake));
        // The builder wants these in order, and drawing less could upset that.
        if device.deepens_asleep() {
            entry_joules = entry_joules.max(shallower_entry_joules);
            shallower_entry_joules = entry_joules;
        }
        builder = builder
            .sleep_watts(scale * state.power.as_watts() + asleep_w)
            .entry_secs(entry_secs)
            .entry_joules(entry_joules)
            .wake_secs(usual.0)
            .wake_joules(usual.1)
            .min_time_secs(device.min_time(depth).as_secs_f64());
        let mut wake_joules = usual.1;
        for late in device.late_wakes(depth) {
            let (secs, joules) = cost(late.wake);
            wake_joules = joules.max(wake_joules);
            builder = builder.late_wake(late.after.as_secs_f64(), secs, wake_joules);
        }
        if let Some(refresh) = device.refresh(depth) {
            let (secs, joules) = cost(refresh.wake);
            builder = builder.refresh(refresh.every.as_secs_f64(), secs, joules.max(usual.1));
        }
        if let Some(upkeep) = device.upkeep(depth) {
            let joules = scale * upkeep.energy.as_joules();
            builder = builder.upkeep(upkeep.every.as_secs_f64(), joules);
        }
    }
    if let Some(cycles) = device.cycles_per_day() {
        builder = builder.cycles_per_day(cycles);
    }
    if let Some(timeout) = device.custom_transition_timeout() {
        builder = builder.transition_timeout_secs(timeout.as_secs_f64());
    }
    if let Some((first, longest)) = device.custom_back_off() {
        builder = builder.back_off_secs(first.as_secs_f64(), longest.as_secs_f64());
    }
    builder
}
