//! Policies by name.

mod build;
mod error;
mod list;
mod names;

pub use error::PolicyError;
pub use list::PolicySpec;
