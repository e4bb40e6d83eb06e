//! How one pass is judged against hindsight.

use crate::board::{Excess, Merit, TOLERANCE, price_of};
use crate::sim::Totals;
use dpm_traits::{Goal, Target};
use std::cmp::Ordering;

/// A goal, as it applies to one trace.
#[derive(Clone, Copy, Debug)]
pub struct Criterion {
    goal: Goal,
    always_on: Totals,
    tolerance: f64,
}

impl Criterion {
    pub(super) fn new(goal: Goal, always_on: &Totals) -> Self {
        Self {
            goal,
            always_on: *always_on,
            tolerance: TOLERANCE,
        }
    }

    /// The same with no tolerance, which tuning would only use up.
    pub(super) fn strict(self) -> Self {
        Self {
            tolerance: 0.0,
            ..self
        }
    }

    pub(super) fn goal(&self) -> Goal {
        self.goal
    }

    /// The price of waiting in joules per request-second, unless the goal is a mean.
    pub fn price(&self) -> Option<f64> {
        let served = self.always_on.served.max(1) as f64;
        price_of(self.goal, self.always_on.duration.as_secs_f64() / served)
    }

    /// A run's [avoidable cost](Totals::avoidable_cost_j), unless the goal is a mean.
    pub fn cost_j(&self, run: &Totals) -> Option<f64> {
        self.price()
            .map(|price| run.avoidable_cost_j(price, &self.always_on))
    }

    /// Whether a run loses no more requests than always-on, and keeps a mean to within 1%.
    pub fn is_met(&self, run: &Totals) -> bool {
        let merit = self.merit(run);
        merit.lost == 0.0 && merit.excess == 0.0
    }

    /// The better run first.
    pub fn order(&self, a: &Totals, b: &Totals) -> Ordering {
        self.merit(a).order(&self.merit(b))
    }

    pub(super) fn merit(&self, run: &Totals) -> Merit {
        let lost = self.always_on.served.saturating_sub(run.served) as f64;
        let excess = Excess::new(self.goal, run).map(|excess| excess.share());
        let missed = excess.filter(|&share| share > self.tolerance);
        let least = match self.goal.target() {
            Target::MeanLatency(_) => run.mean_power_w(),
            Target::MeanPower(_) => run.mean_latency_s(),
            Target::Price(_) | Target::Weight(_) => self.cost_j(run).unwrap_or_default(),
        };
        Merit {
            lost,
            excess: missed.unwrap_or(0.0),
            skipped: 0.0,
            least,
        }
    }
}
