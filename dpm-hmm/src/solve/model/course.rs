//! A real device, followed through part of a slot. Times are in slots, and energies in watt-slots.

use crate::table::{Layout, Mode};
use dpm_traits::{Device, Transition};

/// A device in the model's units.
pub(super) struct Hardware {
    pub idle_power: f64,
    pub sleep_power: f64,
    pub service_time: f64,
    /// Above idling for as long.
    pub service_energy: f64,
    pub entry: Passage,
    pub wake: Passage,
    /// The idling that must follow service. It costs no more than other idling.
    pub tail: Passage,
}

#[derive(Clone, Copy)]
pub(super) struct Passage {
    pub time: f64,
    /// Above sleeping for as long. It is charged whole as the passage begins.
    energy: f64,
}

impl Hardware {
    pub fn new(device: &Device, layout: Layout) -> Self {
        let state = device.sleep_state(layout.depth);
        let slot = layout.slot.as_secs_f64();
        let upkeep_power = (device.upkeep(layout.depth)).map_or(0.0, |upkeep| {
            upkeep.energy.as_joules() / upkeep.every.as_secs_f64()
        });
        let idle_power = device.idle_power().as_watts();
        let sleep_power = state.power.as_watts() + upkeep_power;
        let passage = |Transition { time, energy }| Passage {
            time: time.as_secs_f64() / slot,
            energy: (energy.as_joules() - sleep_power * time.as_secs_f64()) / slot,
        };
        let service_time = device.service_time().as_secs_f64() / slot;
        Self {
            idle_power,
            sleep_power,
            service_time,
            service_energy: (device.busy_power().as_watts() - idle_power) * service_time,
            entry: passage(state.entry),
            wake: passage(state.wake),
            tail: Passage {
                time: device.tail().as_secs_f64() / slot,
                energy: 0.0,
            },
        }
    }

    /// The passage that is under way in `mode`, if any.
    pub fn passage(&self, mode: Mode) -> Option<Passage> {
        match mode {
            Mode::Entering => Some(self.entry),
            Mode::Waking => Some(self.wake),
            Mode::Awake | Mode::Asleep => None,
        }
    }
}

/// Where the device has got to, and what that has cost.
pub(super) struct Course {
    pub mode: Mode,
    /// Of the passage under way.
    pub time_left: f64,
    pub tail_left: f64,
    /// The request in service counts by the share of it that is left.
    pub queue: f64,
    pub energy: f64,
    pub waiting: f64,
}

impl Course {
    pub fn advance(&mut self, hardware: &Hardware, action: usize, mut time: f64) {
        loop {
            let wakes = self.queue >= action.max(1) as f64;
            let (lasts, then) = match self.mode {
                Mode::Awake if self.queue > 0.0 => {
                    (self.queue * hardware.service_time, Mode::Awake)
                }
                Mode::Awake if action > 0 => (self.tail_left, Mode::Entering),
                Mode::Asleep if wakes => (0.0, Mode::Waking),
                Mode::Awake | Mode::Asleep => (f64::INFINITY, self.mode),
                Mode::Entering => (self.time_left, Mode::Asleep),
                Mode::Waking => (self.time_left, Mode::Awake),
            };
            let spent = lasts.min(time);
            time -= spent;
            if self.mode == Mode::Awake {
                let is_cut_short = spent < lasts && self.queue > 0.0;
                let queue = if is_cut_short {
                    self.queue - spent / hardware.service_time
                } else {
                    0.0
                };
                self.waiting +=
                    (wait_to_drain(self.queue) - wait_to_drain(queue)) * hardware.service_time;
                self.energy += spent * hardware.idle_power;
                self.tail_left = if self.queue > 0.0 {
                    hardware.tail.time
                } else {
                    (self.tail_left - spent).max(0.0)
                };
                self.queue = queue;
            } else {
                self.waiting += spent * self.queue;
                self.energy += spent * hardware.sleep_power;
                self.time_left = (self.time_left - spent).max(0.0);
            }
            if spent < lasts {
                return;
            }
            self.mode = then;
            if let Some(passage) = hardware.passage(then) {
                self.time_left = passage.time;
                self.energy += passage.energy;
            }
        }
    }
}

/// The summed wait, in service times, until `queue` is empty. A request counts whole until it is done.
fn wait_to_drain(queue: f64) -> f64 {
    let whole = queue.floor();
    (whole + 1.0) * (queue - whole / 2.0)
}
