//! Which of two runs serves a goal better.

use crate::sim::Totals;
use dpm_traits::{Goal, Target};
use std::cmp::Ordering;

/// A controller holds a mean by steering around it, so a run may end just past it.
const TOLERANCE: f64 = 0.01;

/// Stands for the infinite price of ω = 1.
const HIGHEST_PRICE: f64 = 1e12;

/// A run's mean latency in seconds, or mean power in watts, beside its goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excess {
    /// The mean that the run had.
    pub reached: f64,
    /// The mean that it was not to exceed.
    pub most: f64,
}

impl Excess {
    /// `None` unless the goal is a mean.
    pub fn new(goal: Goal, run: &Totals) -> Option<Self> {
        let (reached, most) = match goal.target() {
            Target::MeanLatency(most) => (run.mean_latency_s(), most.as_secs_f64()),
            Target::MeanPower(most) => (run.mean_power_w(), most.as_watts()),
            Target::Price(_) | Target::Weight(_) => return None,
        };
        Some(Self { reached, most })
    }

    /// How far the mean is over the goal, as a share of the goal. It is negative if under.
    pub fn share(&self) -> f64 {
        self.reached / self.most - 1.0
    }

    /// Whether the mean is at most 1% over the goal.
    pub fn is_met(&self) -> bool {
        self.share() <= TOLERANCE
    }
}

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
        match self.goal.target() {
            Target::Price(price) => Some(price.as_watts()),
            Target::Weight(millionths) => {
                let omega = f64::from(millionths) / 1e6;
                let mean_gap_s =
                    self.always_on.duration.as_secs_f64() / self.always_on.served.max(1) as f64;
                Some((omega / (1.0 - omega) * mean_gap_s).min(HIGHEST_PRICE))
            }
            Target::MeanLatency(_) | Target::MeanPower(_) => None,
        }
    }

    /// A run's [avoidable cost](Totals::avoidable_cost_j), unless the goal is a mean.
    pub fn cost_j(&self, run: &Totals) -> Option<f64> {
        self.price()
            .map(|price| run.avoidable_cost_j(price, &self.always_on))
    }

    /// Whether a run loses no more requests than always-on, and keeps a mean to within 1%.
    pub fn is_met(&self, run: &Totals) -> bool {
        let [lost, excess, _] = self.key(run);
        lost == 0.0 && excess == 0.0
    }

    /// The better run first.
    pub fn order(&self, a: &Totals, b: &Totals) -> Ordering {
        self.key(a)
            .partial_cmp(&self.key(b))
            .unwrap_or(Ordering::Equal)
    }

    /// Whether `run` keeps the goal as well as `rival` does, and is within 1% of it otherwise.
    pub(super) fn is_near(&self, run: &Totals, rival: &Totals) -> bool {
        let [lost, excess, least] = self.key(rival);
        self.key(run) <= [lost, excess, least + TOLERANCE * least.abs()]
    }

    /// The requests lost, the excess over the target, and what is to be least.
    fn key(&self, run: &Totals) -> [f64; 3] {
        let lost = self.always_on.served.saturating_sub(run.served) as f64;
        let excess = Excess::new(self.goal, run).map(|excess| excess.share());
        let missed = excess.filter(|&share| share > self.tolerance);
        let least = match self.goal.target() {
            Target::MeanLatency(_) => run.mean_power_w(),
            Target::MeanPower(_) => run.mean_latency_s(),
            Target::Price(_) | Target::Weight(_) => self.cost_j(run).unwrap_or_default(),
        };
        [lost, missed.unwrap_or(0.0), least]
    }
}
