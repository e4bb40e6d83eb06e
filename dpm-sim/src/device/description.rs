//! A device with its names.

use dpm_traits::Device;

/// A device, with what the simulator and its reports need besides.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// What to call it. This may be the user's text, with control characters escaped.
    pub name: String,
    /// Its power model.
    pub device: Device,
    /// What to call each sleep state, likewise.
    pub state_names: Vec<String>,
    /// What to call each activity, by its number, likewise. They are in the order of the file.
    pub activity_names: Vec<String>,
    /// How many requests its queue holds, if that is bounded.
    pub capacity: Option<u32>,
    /// Its supply, in volts, if that is given.
    pub supply_v: Option<f64>,
}
