//! What goes into a search, and what comes out.

use crate::solve::controller::Controller;
use crate::solve::evaluate::Evaluation;

/// How [`Pomdp::solve`](crate::Pomdp::solve) searches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SolveOptions {
    /// The controller's size, from 1 to 32. Default: 8.
    pub nodes: usize,
    /// How many starts to make, since the problem is not convex. Default: 96, and fewer for a large model.
    pub starts: Option<usize>,
    /// Watts that each waiting request is worth; it is added to the power to be minimised. Default: 0.
    pub price: f64,
    /// Equal seeds give equal controllers, on any number of threads. Default: 0.
    pub seed: u64,
}

impl Default for SolveOptions {
    fn default() -> Self {
        Self {
            nodes: 8,
            starts: None,
            price: 0.0,
            seed: 0,
        }
    }
}

/// The best controller found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// The controller. It meets the limits.
    pub controller: Controller,
    /// Its exact values.
    pub evaluation: Evaluation,
    /// What was minimised: power over the constraints' horizon, plus the price of waiting.
    pub objective: f64,
    /// The least objective of any policy that sees the true state. No controller can do better.
    pub bound: f64,
    /// How many starts were made.
    pub starts: usize,
}

impl Solution {
    /// How far the objective is above the bound, as a share of the bound. It is the cost of not
    /// seeing the state, of having few nodes and of a local optimum, all together.
    pub fn gap(&self) -> f64 {
        if self.objective > self.bound {
            self.objective / self.bound - 1.0
        } else {
            0.0
        }
    }
}
