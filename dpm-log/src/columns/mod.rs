//! Which column has which job.

pub mod layout;
pub mod time_column;
pub mod time_reader;
mod time_unit;
