//! The public API, used as firmware uses it.

mod activities;
mod clock;
mod config;
mod deadlines;
mod driver;
mod lean;
mod limits;
mod locks;
mod optional;
mod orders;
mod policy;
mod queue;
mod real_parts;
mod rig;
mod services;
mod slow_parts;
mod snapshot;
mod stats;
mod supply;
mod surprises;
mod time;
mod transitions;
