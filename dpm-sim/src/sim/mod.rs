//! An event-driven simulator that runs the real manager.

mod caller;
mod classes;
mod hardware;
mod latencies;
mod outcome;
mod queue;
mod rig;
mod scenario;
mod service;
mod timeline;

pub use classes::ClassTotal;
pub use outcome::{ActivityTotal, Outcome, StateTotal, Totals};
pub use scenario::{Scenario, Simulation};

pub(crate) use caller::Caller;
pub(crate) use outcome::{totalled_states, uses_j};
pub(crate) use rig::Rig;
pub(crate) use service::{activities, busy_w, service_time};
pub(crate) use timeline::Timeline;
