//! The power model of a managed part.

mod builder;
pub mod integers;
mod limits;
mod model;
mod quirks;

pub use builder::DeviceBuilder;
pub use model::Device;
pub(crate) use model::{Doubling, LinkedRules, Rules};
pub use quirks::{LateWake, MAX_LATE_WAKES, Upkeep};
