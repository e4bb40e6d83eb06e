//! What a controller records of the device that it was solved for.

use dpm_traits::Device;
use serde::{Deserialize, Serialize};

/// The figures that a controller's model uses, in picowatts, picojoules and microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Figures {
    idle_pw: u64,
    busy_pw: u64,
    sleep_pw: u64,
    service_us: u64,
    tail_us: u64,
    /// Each is a time and an energy.
    entry_us_pj: [u64; 2],
    wake_us_pj: [u64; 2],
    upkeep_us_pj: [u64; 2],
}

impl Figures {
    /// Those of `device` with the sleep state at `depth`, or what no controller can plan for.
    pub fn new(device: &Device, depth: u8) -> Result<Self, &'static str> {
        if depth > device.deepest() {
            return Err("a sleep state that the device does not have");
        }
        if device.late_wakes(depth).next().is_some() {
            return Err("a wake that costs more after a long sleep");
        }
        if device.refresh(depth).is_some() {
            return Err("a wake that costs more at intervals");
        }
        if !device.min_time(depth).is_zero() {
            return Err("a minimum time asleep");
        }
        let state = device.sleep_state(depth);
        let [entry_us_pj, wake_us_pj] =
            [state.entry, state.wake].map(|way| [way.time.as_micros(), way.energy.as_picojoules()]);
        Ok(Self {
            idle_pw: device.idle_power().as_picowatts(),
            busy_pw: device.busy_power().as_picowatts(),
            sleep_pw: state.power.as_picowatts(),
            service_us: device.service_time().as_micros(),
            tail_us: device.tail().as_micros(),
            entry_us_pj,
            wake_us_pj,
            upkeep_us_pj: device.upkeep(depth).map_or([0; 2], |upkeep| {
                [upkeep.every.as_micros(), upkeep.energy.as_picojoules()]
            }),
        })
    }

    /// The 32-bit FNV-1a hash of the figures, made odd so that zero can stand for none.
    /// Generated code holds it, so it must never change.
    pub fn checksum(&self) -> u32 {
        let steady = [
            self.idle_pw,
            self.busy_pw,
            self.sleep_pw,
            self.service_us,
            self.tail_us,
        ];
        let pairs = [self.entry_us_pj, self.wake_us_pj, self.upkeep_us_pj];
        let figures = steady.iter().chain(pairs.as_flattened());
        let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        figures
            .flat_map(|figure| figure.to_le_bytes())
            .fold(0x811C_9DC5, mix)
            | 1
    }
}
