//! The POMDP, and the three ways to make one.

mod components;
mod course;
mod device;
mod file;
mod n_policy;
mod pomdp;
mod provider;
mod whole;

pub use components::Components;
pub use device::ModelOptions;
pub use pomdp::Pomdp;
pub(super) use pomdp::{Costs, Draft, Landing, RealDevice, check_dimensions, exact_signals};
