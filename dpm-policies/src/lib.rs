//! Classic power-management policies, for firmware and as baselines.
//!
//! It is `no_std`, with no heap and no panic, and re-exports `dpm-traits`. For a policy that learns
//! its timeout, and to put one under a driver, use `dpm-rl` instead.
//!
//! ```
//! use dpm_policies::{Command, Device, FixedTimeout, Instant, PowerManager};
//!
//! let board = Device::builder()
//!     .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
//!     .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
//!     .build()?;
//! let mut manager = PowerManager::new(&board, FixedTimeout::break_even(&board), Instant::ZERO);
//! assert_eq!(manager.poll(Instant::from_secs(9)), None);
//! assert_eq!(manager.poll(Instant::from_secs(10)), Some(Command::Sleep(0)));
//! # Ok::<(), dpm_policies::ConfigError>(())
//! ```
//!
//! # Features
//!
//! [`AlwaysOn`], [`FixedTimeout`] and [`FixedRule`], which `dpm compare` tunes on a log, are always there.
//!
//! | feature | adds | which |
//! |---|---|---|
//! | `adaptive-timeout` (default) | `AdaptiveTimeout` | lengthens its timeout after a sleep that was too short |
//! | `lower-envelope` (default) | `LowerEnvelope` | steps through several sleep states, at no more than twice the least energy |
//! | `n-policy` (default) | `NPolicy` | sleeps until N requests wait |
//! | `exponential-average` | `ExponentialAverage` | predicts the idle time, and wakes ahead of its end |
//! | `histogram` | `Histogram` | picks a state from recent idle times, in the manner of Linux's `teo` |
//! | `predictive` | `Predictive` | sleeps at once when a [`WorkloadEstimator`] expects a long gap |
//! | `randomized-timeout` | `RandomizedTimeout` | expects no more than 1.58 times the least energy |
//! | `moving-average` | `MovingAverage` | is a small [`WorkloadEstimator`] |
//! | `defmt` | | implements `defmt::Format` for public types |
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "adaptive-timeout")]
mod adaptive_timeout;
mod always_on;
#[cfg(feature = "exponential-average")]
mod exponential_average;
mod fixed_rule;
mod fixed_timeout;
#[cfg(feature = "histogram")]
mod histogram;
#[cfg(feature = "lower-envelope")]
mod lower_envelope;
#[cfg(feature = "moving-average")]
mod moving_average;
#[cfg(feature = "n-policy")]
mod n_policy;
#[cfg(feature = "predictive")]
mod predictive;
#[cfg(feature = "randomized-timeout")]
mod randomized_timeout;

#[cfg(feature = "adaptive-timeout")]
pub use adaptive_timeout::{AdaptiveTimeout, Adjustment};
pub use always_on::AlwaysOn;
pub use dpm_traits::*;
#[cfg(feature = "exponential-average")]
pub use exponential_average::ExponentialAverage;
pub use fixed_rule::FixedRule;
pub use fixed_timeout::FixedTimeout;
#[cfg(feature = "histogram")]
pub use histogram::Histogram;
#[cfg(feature = "lower-envelope")]
pub use lower_envelope::LowerEnvelope;
#[cfg(feature = "moving-average")]
pub use moving_average::MovingAverage;
#[cfg(feature = "n-policy")]
pub use n_policy::NPolicy;
#[cfg(feature = "predictive")]
pub use predictive::Predictive;
#[cfg(feature = "randomized-timeout")]
pub use randomized_timeout::RandomizedTimeout;
