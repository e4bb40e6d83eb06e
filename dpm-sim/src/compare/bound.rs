//! What the clairvoyant bound says about power and latency.

use super::prices::STEP;
use crate::hindsight::Hindsight;
use crate::sim::Totals;
use rayon::prelude::*;

/// The [clairvoyant bound](Hindsight::clairvoyant_cost_j), in several forms.
///
/// Its cost at each price rules out a half-plane of power and latency. Means are taken over the
/// duration of the always-on run.
#[derive(Clone, Debug)]
pub struct Bound {
    always_on: Totals,
    /// Prices, and the least avoidable cost at each.
    costs: Vec<(f64, f64)>,
}

impl Bound {
    pub(super) fn new(hindsight: &Hindsight<'_>, middle: f64, goal_price: Option<f64>) -> Self {
        let prices: Vec<_> = (-5..=6)
            .map(|step| middle * STEP.powi(step))
            .chain([0.0])
            .chain(goal_price)
            .collect();
        let costs = prices
            .into_par_iter()
            .map(|price| (price, hindsight.clairvoyant_cost_j(price)));
        Self {
            always_on: *hindsight.always_on(),
            costs: costs.collect(),
        }
    }

    /// An avoidable cost, in joules, that no policy gets under at `price`.
    pub fn cost_j(&self, price: f64) -> f64 {
        let cheaper = self.costs.iter().filter(|(known, _)| *known <= price);
        cheaper.map(|&(_, cost_j)| cost_j).fold(0.0, f64::max)
    }

    /// A mean power, in watts, that no policy gets under at this mean latency.
    pub fn power_w(&self, mean_latency_s: f64) -> f64 {
        let waiting_s =
            (mean_latency_s * self.always_on.served as f64 - self.always_on.latency_s).max(0.0);
        let avoidable_j = self
            .costs
            .iter()
            .map(|(price, cost_j)| cost_j - price * waiting_s)
            .fold(0.0, f64::max);
        Totals {
            energy_j: self.unavoidable_j() + avoidable_j,
            ..self.always_on
        }
        .mean_power_w()
    }

    /// A mean latency, in seconds, that no policy gets under at this mean power; `None` if none
    /// reaches that power.
    pub fn latency_s(&self, mean_power_w: f64) -> Option<f64> {
        let allowed_j = mean_power_w * self.always_on.duration.as_secs_f64() - self.unavoidable_j();
        let over_allowance = self.costs.iter().filter(|(_, cost_j)| *cost_j > allowed_j);
        let waiting_s = over_allowance
            .map(|(price, cost_j)| (cost_j - allowed_j) / price)
            .fold(0.0, f64::max);
        let totals = Totals {
            latency_s: self.always_on.latency_s + waiting_s,
            ..self.always_on
        };
        waiting_s.is_finite().then(|| totals.mean_latency_s())
    }

    fn unavoidable_j(&self) -> f64 {
        self.always_on.energy_j - self.always_on.avoidable_energy_j
    }
}
