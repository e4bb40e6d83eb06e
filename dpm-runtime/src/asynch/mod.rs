//! `Managed` for async code.

mod by_value;
mod clock;
mod managed;
mod suspend;
mod waiting;

pub use by_value::ByValue;
pub use clock::{Clock, Supply};
pub use managed::Managed;
pub use suspend::Suspend;
