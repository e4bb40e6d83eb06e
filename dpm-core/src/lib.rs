//! The core of the dpm family: describe a device that is costly to keep awake and slow to wake,
//! and let a policy decide when it sleeps.
//!
//! Most firmware depends on `dpm-rl` or `dpm-policies`, which re-export all of this. Depend on this
//! crate alone to write a policy or a hardware adapter. It is `no_std`, with no heap and no panic.
//!
//! ```
//! use dpm_traits::{Command, Context, Device, Instant, Policy, PowerManager, Sleep};
//!
//! /// Sleeps after the break-even time.
//! struct BreakEven;
//! impl Policy for BreakEven {
//!     fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
//!         Some(Sleep { at: cx.since() + cx.device().break_even(), depth: 0 })
//!     }
//! }
//!
//! let board = Device::builder()
//!     .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
//!     .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
//!     .build()?;
//! let mut manager = PowerManager::new(&board, BreakEven, Instant::ZERO);
//!
//! manager.request(Instant::from_secs(2))?;
//! assert_eq!(manager.poll(Instant::from_secs(2)), Some(Command::Serve));
//! manager.served(Instant::from_secs(3));
//! assert_eq!(manager.poll_at(), Some(Instant::from_secs(13)));
//! assert_eq!(manager.poll(Instant::from_secs(13)), Some(Command::Sleep(0)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | describe the hardware | [`Device`], with [`checked!`] for a `static` |
//! | say what you want, and what must never happen | [`Goal`], [`Limits`] |
//! | say how long one request can wait, what it does, or that it may be skipped | [`Demand`], [`Activity`] |
//! | run it from your own event loop | [`PowerManager`], or [`LeanManager`] for a plain timeout |
//! | have the loop written for you | [`Driver`], over [`ServiceRequestor`], [`ServiceQueue`] and [`ServiceProvider`] |
//! | keep what was learned across a reset | [`snapshot`] |
//! | put it under a driver that you already have | `Managed`, in `dpm-runtime` and `dpm-rl` |
//! | write a policy | [`Policy`], [`Context`], [`WorkloadEstimator`]; [`Governor`] to keep a mean; [`snapshot::Persist`] to save it |
//! | property-test a policy or a provider | the crate `dpm-test` |
//!
//! # Features
//!
//! - `defmt`: public types implement `defmt::Format`.
//! - `proptest`: [`Device`], [`Goal`], [`Limits`] and their parts implement `Arbitrary`, for tests on
//!   a host. It needs `std`.
//! - `random`: `rand_core`, and `PortableRng`, a generator whose state can be saved.
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod activity;
#[cfg(feature = "proptest")]
mod arbitrary;
mod backlog;
mod context;
mod demand;
mod device;
mod driver;
mod error;
mod estimator;
mod event;
#[cfg(feature = "defmt")]
mod format;
mod goal;
mod governor;
mod lean;
mod limits;
mod manager;
#[doc(hidden)]
pub mod math;
mod policy;
mod queue;
#[cfg(feature = "random")]
mod random;
mod record;
mod service;
mod share;
mod sleep_state;
pub mod snapshot;
mod state;
mod stats;
mod status;
mod time;
mod units;

pub use activity::{Activity, ActivityCost, MAX_ACTIVITIES};
pub use backlog::Backlog;
pub use context::Context;
pub use demand::{Demand, Source, Waiting};
pub use device::{Device, DeviceBuilder};
pub use driver::{Driver, DriverError};
pub use error::ConfigError;
pub use estimator::{Load, WorkloadEstimator};
pub use event::{Event, Override, Sleep};
pub use goal::{Goal, Target};
pub use governor::Governor;
pub use lean::{Lean, LeanManager};
pub use limits::Limits;
pub use manager::PowerManager;
pub use policy::Policy;
pub use queue::FixedQueue;
#[cfg(feature = "random")]
pub use rand_core;
#[cfg(feature = "random")]
pub use random::{PortableRng, uniform};
pub use record::Full;
pub use record::locks::{LockError, Reason};
pub use service::{Report, ServiceProvider, ServiceQueue, ServiceRequestor};
pub use share::Share;
pub use sleep_state::{
    LateWake, MAX_LATE_WAKES, MAX_SLEEP_STATES, Refresh, SleepState, Transition, Upkeep,
};
pub use state::{Command, Fault, Next, Priority, QueueFull, State};
pub use stats::Stats;
pub use time::{Duration, Instant};
pub use units::{Energy, Power};
