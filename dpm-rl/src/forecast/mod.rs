//! A forecast of firmware traffic, as one more plan of ShadowQ.
//!
//! One arrival goes through these files in order:
//!
//! | file | what happens there |
//! |---|---|
//! | `forecaster` | the last plan is costed on ShadowQ's model, and the arrival is passed on |
//! | `streams` | it is given to a *stream*: a timer that is due, or the rest of its source |
//! | `stream` | that updates its `interval`s, its `phase` and its `followers` |
//! | `history` | if nothing foretold the arrival, a new timer is looked for |
//! | `outlook` | the streams give the windows in which the next arrival may come |
//! | `naps` | the windows give the times to sleep and to wake |
//!
//! Their times are whole `tick`s.

mod finder;
mod followers;
mod forecaster;
mod history;
mod interval;
mod moment;
mod naps;
mod outlook;
mod phase;
mod stream;
mod streams;
mod tick;
mod timer;

pub use finder::TimerFinder;
pub use forecaster::Forecast;
pub use timer::{Timer, Timers};
