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
//! let two_years = 2.0 * 365.25 * 86_400.0;
//! let steady = scenario.steady(Some(Goal::mean_power(battery.mean_power_w(two_years))?))?;
//! assert!(battery.life_s(steady.mean_power_w()) > 0.99 * two_years);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agenda;
mod built_in;
mod changes;
mod choice;
mod comparison;
mod description;
mod file;
mod harvest;
mod long_run;
mod managed_device;
mod merit;
mod meter;
mod outcome;
mod rates;
mod savings;
mod scenario;
mod schema;
mod simulation;
mod sizing;
mod sunlight;
mod traffic;
mod window;

pub use built_in::{SOLAR, TRACKER, solar, solar_traffic, tracker, tracker_traffic};
pub use changes::Change;
pub use comparison::{BoardComparison, Uniform};
pub use description::{Battery, Board, Harvest, Part, Regulator};
pub use file::MAX_PARTS;
pub use harvest::StoreOutcome;
pub use merit::Excess;
pub use outcome::BoardOutcome;
pub use rates::{Rates, Steady};
pub use savings::Saving;
pub use scenario::{BoardError, BoardScenario};
pub use sizing::Sizes;

pub(crate) use long_run::LongRun;
pub(crate) use merit::{Merit, TOLERANCE, price_of, rounded, smallest_near_best};
