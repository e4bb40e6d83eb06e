//! A small neural network that learns online, and two workload estimators built on it.
//!
//! It is `no_std`, with no heap and no panic, and gives the same bits on every platform. To manage
//! a device's power, use `dpm-rl` instead, which re-exports the estimators.
//!
//! ```
//! use dpm_ann::{Duration, GapClassifier, Load, WorkloadEstimator};
//!
//! // Will the next request come within 10 s? Here they come in pairs, a minute apart.
//! let mut estimator = GapClassifier::new(Duration::from_secs(10));
//! for gap in [2, 60].repeat(500) {
//!     estimator.observe(Duration::from_secs(gap));
//! }
//! assert_eq!(estimator.predict(), Load::High);
//! estimator.observe(Duration::from_secs(2));
//! assert_eq!(estimator.predict(), Load::Low);
//! ```
//!
//! | type | is |
//! |---|---|
//! | [`Network`] | one hidden layer, trained by backpropagation with momentum |
//! | [`GapPredictor`] | the estimator of Khan and Rinner, which predicts the next gap's length |
//! | [`GapClassifier`] | a smaller and more accurate one, which predicts the gap's class |
//!
//! # Features
//!
//! - `defmt`: public types implement `defmt::Format`.
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod classifier;
mod network;
mod predictor;
mod scalar;

pub use classifier::GapClassifier;
pub use dpm_traits::{Duration, Load, PortableRng, WorkloadEstimator, rand_core};
pub use network::{Loss, Network, Pass, Training};
pub use predictor::GapPredictor;
pub use scalar::Scalar;
