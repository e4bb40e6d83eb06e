//! `Managed` for async code.

mod clock;
mod host;
mod managed;
mod mending;
mod suspend;

pub use clock::{Clock, Supply};
pub use managed::Managed;
pub use suspend::Suspend;
