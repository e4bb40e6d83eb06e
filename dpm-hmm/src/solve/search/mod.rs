//! The paper's constrained problem: the controller of a given size with the least power.

mod bound;
mod candidate;
mod descent;
mod effort;
mod meter;
mod options;
mod problem;
mod proposal;
mod simplify;
mod solver;

pub use options::{Solution, SolveOptions};
pub use problem::Constraints;

use super::chain::{MAX_WIDTH, with_width};
use super::model::Pomdp;
use crate::check::{check_amount, check_count};
use crate::error::Result;
use problem::Measure;
use solver::Solver;

impl Pomdp {
    /// Solves the problem of the paper's Figure 5, on all cores.
    ///
    /// # Errors
    /// [`Infeasible`](crate::Error::Infeasible), with the least limit that can be met. [`TooLarge`](crate::Error::TooLarge), before the
    /// memory is taken. [`Invalid`](crate::Error::Invalid), for an option out of range or a limit on something that
    /// the model does not describe.
    pub fn solve(&self, constraints: Constraints, options: &SolveOptions) -> Result<Solution> {
        check_count("nodes", options.nodes, MAX_WIDTH)?;
        check_count("starts", options.starts.unwrap_or(1), 10_000)?;
        check_amount("price", options.price)?;
        if options.price > 0.0 {
            Measure::Latency.check(self)?;
        }
        let (horizon, limits) = constraints.resolve(self)?;
        with_width!(options.nodes, W => Solver::<W>::new(self, horizon, options)?.solve(&limits))
    }
}
