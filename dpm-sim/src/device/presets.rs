//! The devices that come with dpm.

use super::description::Description;
use dpm_traits::{Device, checked};

/// The processing board of Khan and Rinner's Table II. Its service time of 1 s is our assumption.
pub static CAMERA: Device = checked!(
    Device::builder()
        .idle_watts(25.0)
        .busy_watts(32.0)
        .service_secs(1.0)
        .sleep_watts(3.0)
        .entry_secs(4.0)
        .entry_joules(15.0 * 4.0)
        .wake_secs(6.0)
        .wake_joules(15.0 * 6.0)
        .build()
);

/// The hard disk of Tan and Qiu's Table 3. They give a service rate of 0.7 requests a slot; the
/// service time of 10 ms is our assumption.
pub static DISK: Device = checked!(
    Device::builder()
        .idle_watts(2.0)
        .busy_watts(2.0)
        .service_secs(0.01)
        .sleep_watts(0.6)
        .entry_secs(1.111111)
        .entry_joules(2.1 * 1.111111)
        .wake_secs(2.0)
        .wake_joules(2.8 * 2.0)
        .build()
);

/// The normalised model of Antoniadis et al. (NeurIPS 2021): nothing in it takes any time.
pub static FOUR_STATE: Device = checked!(
    Device::builder()
        .idle_watts(1.0)
        .busy_watts(1.0)
        .service_secs(0.0)
        .deepens_asleep(true)
        .sleep_watts(0.47)
        .wake_secs(0.0)
        .wake_joules(0.12)
        .sleep_watts(0.105)
        .wake_secs(0.0)
        .wake_joules(0.33)
        .sleep_watts(0.0)
        .wake_secs(0.0)
        .wake_joules(1.0)
        .build()
);

/// Each preset's name and its device file, whose comments give its source and assumptions.
pub const PRESETS: &[(&str, &str)] = &[
    ("camera", include_str!("../../devices/camera.toml")),
    ("disk", include_str!("../../devices/disk.toml")),
    ("four-state", include_str!("../../devices/four-state.toml")),
    ("laptop-hdd", include_str!("../../devices/laptop-hdd.toml")),
    ("nrf24l01", include_str!("../../devices/nrf24l01.toml")),
    ("nrf9160", include_str!("../../devices/nrf9160.toml")),
    (
        "nrf9160-nb-iot",
        include_str!("../../devices/nrf9160-nb-iot.toml"),
    ),
    (
        "nrf9160-rai",
        include_str!("../../devices/nrf9160-rai.toml"),
    ),
    ("nvme", include_str!("../../devices/nvme.toml")),
    ("sam-m8q", include_str!("../../devices/sam-m8q.toml")),
    ("sx1262", include_str!("../../devices/sx1262.toml")),
    ("w25q128", include_str!("../../devices/w25q128.toml")),
];

/// The names of the [`PRESETS`], with commas between them.
pub fn preset_names() -> String {
    Vec::from_iter(PRESETS.iter().map(|(name, _)| *name)).join(", ")
}

impl Description {
    /// The one of the [`PRESETS`] that has this name.
    pub fn preset(name: &str) -> Option<Self> {
        let (_, text) = PRESETS.iter().find(|(preset, _)| *preset == name)?;
        Self::read(text.as_bytes(), name).ok()
    }
}
