//! From a log of requests to a power controller in firmware, after Tan and Qiu, "A Framework of
//! Stochastic Power Management Using Hidden Markov Model".
//!
//! On a host, train a hidden Markov model of the traffic, join it to a [`Device`], and solve for a
//! small stochastic controller that uses the least power within a limit on latency or loss. In
//! firmware, run that controller from a table in flash: `no_std`, no heap, no floating point.
//!
//! A controller does not learn in the field. If you have no log, or your traffic changes, use
//! `dpm-rl` instead.
//!
//! # In firmware
//!
//! The `dpm` command, from the `dpm-sim` crate, does the host's part:
//!
//! ```console
//! dpm fit log.csv --device camera --output workload.json
//! dpm solve workload.json --device camera --mean-latency 9 --hold 160 --rust src/controller.rs
//! ```
//!
//! That file holds one `const`, and a [`ControllerPolicy`] runs it. Give the manager the device and
//! the hold that it was solved for. All of `dpm-traits` is re-exported, so firmware needs no other crate.
//!
//! ```
//! use dpm_hmm::{Command, ControllerPolicy, Device, Duration, Instant, Limits, PowerManager, checked};
//! # mod controller { include!("../tests/data/camera-controller.rs"); }
//! use controller::CONTROLLER;
//!
//! static BOARD: Device = checked!(Device::builder()
//!     .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
//!     .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
//!     .build());
//! const LIMITS: Limits = Limits::new().with_hold(Duration::from_secs(160));
//!
//! CONTROLLER.check_device(&BOARD)?;
//! let seed = 1;
//! let policy = ControllerPolicy::new(CONTROLLER, &LIMITS, seed)?;
//! let mut manager = PowerManager::new(&BOARD, policy, Instant::ZERO).with_limits(LIMITS);
//!
//! // Report each event, poll after it and at `manager.poll_at()`, and obey the commands.
//! manager.request(Instant::ZERO)?;
//! assert_eq!(manager.poll(Instant::ZERO), Some(Command::Serve));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # On a host
//!
//! With the `solve` feature, the same two steps in Rust:
//!
//! ```
//! # #[cfg(feature = "solve")] {
//! use dpm_hmm::*;
//!
//! let board = Device::builder()
//!     .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
//!     .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
//!     .build()?;
//!
//! // Requests in each slot of 5 s: here, synthetic rushes between quiet spells.
//! let counts: Vec<f64> = (0..2000).map(|slot| f64::from(slot % 200 < 40 || slot % 31 == 0)).collect();
//! let options = FitOptions { states: 2..=2, ..Default::default() };
//! let (workload, _) = Workload::fit(&[&counts], Duration::from_secs(5), Levels::arrivals(), &options)?;
//!
//! let hold = Duration::from_secs(160);
//! let options = ModelOptions { hold: Some(hold), queue: 4, ..Default::default() };
//! let model = Pomdp::for_device(&workload, &board, &options)?;
//! let limit = Constraints::LongRun { loss_rate: None, latency: Some(9.0) };
//! let solution = model.solve(limit, &SolveOptions { nodes: 4, starts: Some(4), ..Default::default() })?;
//! assert!(solution.evaluation.long_run.power < 16.0);
//!
//! // What `dpm solve --rust` writes. A build script can put it in `OUT_DIR`.
//! let source = solution.controller.to_rust()?;
//! assert!(source.contains("pub const CONTROLLER"));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! None is on by default.
//!
//! | feature | adds | needs `std` |
//! |---|---|---|
//! | | [`ControllerPolicy`], which runs a [`ControllerTable`]; [`BeliefFilter`], a [`WorkloadEstimator`] | no |
//! | `defmt` | `defmt::Format` for those | no |
//! | `train` | `Hmm`, with its likelihood, Viterbi path and samples; `BaumWelch`; `Workload`, fitted to a log | yes |
//! | `solve` | all of `train`; `Pomdp`, to evaluate and solve; `Components`; `Controller` | yes |
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "train")]
extern crate std;

#[cfg(feature = "train")]
mod check;
#[cfg(feature = "train")]
mod dense;
#[cfg(feature = "train")]
mod error;
mod figures;
mod filter;
#[cfg(feature = "train")]
mod json;
mod policy;
#[cfg(feature = "train")]
mod random;
#[cfg(feature = "solve")]
mod solve;
mod table;
#[cfg(feature = "train")]
mod train;

pub use dpm_traits::*;
pub use filter::{BeliefFilter, FilterModel};
pub use policy::ControllerPolicy;
#[cfg(feature = "solve")]
pub use solve::{
    Components, Constraints, Controller, Evaluation, ModelOptions, Pomdp, Solution, SolveOptions,
    Totals,
};
pub use table::ControllerTable;
#[cfg(feature = "train")]
pub use {
    error::Error,
    json::MAX_JSON_BYTES,
    train::{BaumWelch, Fit, FitOptions, Hmm, Levels, Trial, Workload},
};
