//! From written times to one timeline.

mod calendar;
mod jumps;
mod shapes;
mod stamp;
mod timeline;

pub use calendar::days;
pub use jumps::Clock;
pub use stamp::{Dates, JOINT, Stamp, Stamps, time_pattern};
pub use timeline::Timeline;
