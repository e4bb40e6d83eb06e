//! The public API, used as firmware uses it.

mod clock;
mod config;
mod deadlines;
mod driver;
mod lean;
mod limits;
mod locks;
mod policy;
mod queue;
mod real_parts;
mod rig;
mod services;
mod snapshot;
mod stats;
mod surprises;
mod time;
mod transitions;
