//! Scores every policy on one device against hindsight, and picks the smallest that does the job.
//!
//! ```
//! use dpm_sim::compare::Comparison;
//! use dpm_sim::{Scenario, device::CAMERA, workload::RoadDay};
//! use dpm_traits::Goal;
//!
//! let day = RoadDay::DEFAULT.trace(1);
//! let scenario = Scenario::new(&CAMERA, &day);
//! let comparison = Comparison::new(&scenario, Some(Goal::price(1.0)?), 0);
//! let best = &comparison.recommended.outcome.totals;
//! assert!(best.energy_j < comparison.always_on.energy_j);
//! # Ok::<(), dpm_traits::ConfigError>(())
//! ```

mod bound;
mod comparison;
mod criterion;
mod holdout;
mod prices;
mod ranking;
mod rounds;
mod sizing;

pub use crate::board::Excess;
pub use crate::firmware::rust_lines;
pub use bound::Bound;
pub use comparison::{Comparison, OtherHold, Tradeoff};
pub use criterion::Criterion;
pub use holdout::Holdout;
pub use ranking::Entry;
