//! Which column has which job.

mod layout;
mod stamp_columns;
mod time_column;
mod time_reader;
mod time_unit;

pub use layout::{Layout, Numbers};
pub use time_reader::TimeReader;
