//! From written times to one timeline.

pub mod calendar;
pub mod jumps;
pub mod shapes;
pub mod stamp;
pub mod timeline;
