//! The power model of a managed part.

mod builder;
mod model;
mod quirks;
mod state;

pub use builder::DeviceBuilder;
pub use model::Device;
pub use quirks::{LateWake, MAX_LATE_WAKES, Upkeep};
pub use state::{MAX_SLEEP_STATES, SleepState, Transition};
