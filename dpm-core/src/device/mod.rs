//! The power model of a managed part.

mod builder;
mod limits;
mod model;

pub use builder::DeviceBuilder;
pub use model::Device;
pub(crate) use model::Doubling;
