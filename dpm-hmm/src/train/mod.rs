//! Hidden Markov models of a workload: section 3.1 of the paper.

mod accelerate;
mod baum_welch;
mod expectation;
mod fit;
mod grammar;
mod hmm;
mod inference;
mod levels;
mod race;
mod starts;
mod workload;

pub use baum_welch::BaumWelch;
pub use fit::{Fit, FitOptions, Trial};
pub use hmm::Hmm;
pub use levels::Levels;
pub use workload::Workload;
