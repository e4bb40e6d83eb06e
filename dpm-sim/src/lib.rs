//! Finds out what a power-management policy would save on your device and your traffic, before you
//! flash it. The simulator runs the same [`PowerManager`](dpm_traits::PowerManager) and the same
//! policies as firmware does.
//!
//! It runs on a host. In firmware use `dpm-rl`, or the crate that `dpm compare` names. To test a policy
//! or a driver of your own, use `dpm-test`.
//!
//! # The command
//!
//! ```console
//! cargo install dpm-sim
//! dpm compare log.csv --device camera --mean-latency 9 --report report.html
//! ```
//!
//! That ranks every policy, recommends one, and prints the Rust that sets it up. `dpm --help` lists
//! the other subcommands.
//!
//! # The library
//!
//! A [`Scenario`] joins a device to a [`Trace`] of requests, and runs any
//! [`Policy`](dpm_traits::Policy) on them:
//!
//! ```
//! use dpm_sim::{PolicySpec, Scenario, device::CAMERA, log};
//!
//! let csv = "time,door\n08:00:00,north\n08:00:05,south\n08:10:00,north\n";
//! let trace = log::read(csv.as_bytes(), "door.csv", &log::Options::default())?.trace;
//! let scenario = Scenario::new(&CAMERA, &trace);
//!
//! let mut policy = "timeout:10".parse::<PolicySpec>()?.build(&scenario, None, 0)?;
//! let outcome = scenario.run(&mut *policy);
//! assert_eq!(outcome.sleep_cycles, 1);
//! assert!(outcome.totals.mean_power_w() < 4.0); // Awake and idle, the camera draws 25 W.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | read your own log, or make a synthetic one | [`log`], [`workload`] |
//! | describe a device in a datasheet's units, or take a preset | [`device`] |
//! | run one policy, whole or step by step | [`Scenario`], [`Simulation`], [`PolicySpec`] |
//! | run a whole board, for its battery life | [`board`] |
//! | run a controller from `dpm solve` | [`controller`] |
//! | rank every policy for a goal | [`compare`] |
//! | measure a policy against the best fixed rule and the clairvoyant bound | [`Hindsight`] |
//!
//! # Features
//!
//! | feature | default | adds |
//! |---|---|---|
//! | `cli` | yes | the `dpm` command. For the library alone, use `cargo add dpm-sim --no-default-features` |
//! | `proptest` | no | `Arbitrary` for [`Trace`] |
#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod board;
mod catalog;
pub mod compare;
pub mod controller;
pub mod device;
mod firmware;
mod hindsight;
pub mod measure;
mod sim;
pub mod workload;

// Public only so that the `dpm` command can share them; they may change in any release.
#[doc(hidden)]
pub use dpm_log::{text, units};

pub use catalog::{Footprint, PolicyError, PolicySpec};
pub use dpm_log as log;
pub use dpm_log::{InputError, Request, Trace};
pub use firmware::MOST_WAITERS;
pub use hindsight::{FixedRule, Hindsight, Tuned};
pub use sim::{ActivityTotal, ClassTotal, Outcome, Scenario, Simulation, StateTotal, Totals};
