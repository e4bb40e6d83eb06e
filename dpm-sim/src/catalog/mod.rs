//! Policies by name.

mod build;
mod error;
mod forecast;
mod list;
mod names;

pub use error::PolicyError;
pub(crate) use forecast::FORECAST_PLACES;
pub use list::PolicySpec;
