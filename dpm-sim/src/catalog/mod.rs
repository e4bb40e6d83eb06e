//! Policies by name.

mod build;
mod error;
mod footprint;
mod forecast;
mod list;
mod names;

pub use error::PolicyError;
pub use footprint::Footprint;
pub(crate) use forecast::FORECAST_PLACES;
pub use list::PolicySpec;
