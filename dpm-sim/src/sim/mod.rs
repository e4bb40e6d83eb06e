//! An event-driven simulator that runs the real manager.

mod caller;
mod classes;
mod hardware;
mod latencies;
mod outcome;
mod queue;
mod rig;
mod scenario;

pub use classes::ClassTotal;
pub use outcome::{Outcome, StateTotal, Totals};
pub use scenario::{Scenario, Simulation};

pub(crate) use outcome::totalled_states;
pub(crate) use rig::Rig;
