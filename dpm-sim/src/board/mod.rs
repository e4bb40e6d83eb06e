//! Whole boards: several parts, the rails that they sit on, one battery and one goal.
//!
//! ```
//! use dpm_sim::board::{BoardScenario, tracker, tracker_traffic};
//! use dpm_traits::Goal;
//!
//! let board = tracker();
//! let battery = board.battery.expect("the tracker has one");
//! let scenario = BoardScenario::new(board, &tracker_traffic(7, 0))?;
//!
//! let three_years = 3.0 * 365.25 * 86_400.0;
//! let outcome = scenario.run(Some(Goal::mean_power(battery.mean_power_w(three_years))?))?;
//! assert!(battery.life_s(outcome.totals.mean_power_w()) > 0.99 * three_years);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod changes;
mod comparison;
mod description;
mod file;
mod managed_device;
mod meter;
mod outcome;
mod rust;
mod scenario;
mod schema;
mod simulation;
mod timeline;
mod tracker;

pub use changes::{Change, Saving};
pub use comparison::{BoardComparison, Uniform};
pub use description::{Battery, Board, Part};
pub use file::MAX_PARTS;
pub use outcome::BoardOutcome;
pub use scenario::{BoardError, BoardScenario};
pub use tracker::{TRACKER, tracker, tracker_traffic};
