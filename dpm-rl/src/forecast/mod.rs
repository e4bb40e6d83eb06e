//! A forecast of firmware traffic, as one more rule of ShadowQ.
//!
//! One arrival goes through these files in order:
//!
//! | file | what happens there |
//! |---|---|
//! | `forecaster` | ShadowQ reports the arrival, and what sleeping and waiting cost |
//! | `streams` | it is given to a *stream*: a timer that is due, or the rest of its source |
//! | `stream` | that updates its `interval`s, its `phase` and its `followers` |
//! | `history` | if nothing foretold the arrival, a new timer is looked for |
//! | `outlook` | the streams give the windows in which the next arrival may come |
//! | `plan` | the windows give the times to sleep and to wake |
//!
//! All times are in ShadowQ's ticks.

mod finder;
mod followers;
mod forecaster;
mod history;
mod interval;
mod moment;
mod outlook;
mod phase;
mod plan;
mod stream;
mod streams;
mod timer;

pub use finder::TimerFinder;
pub use forecaster::Forecast;
pub use timer::{Timer, Timers};
