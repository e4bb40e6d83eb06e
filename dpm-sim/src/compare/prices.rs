//! The prices of waiting that span a trade-off.

use crate::board::rounded;
use crate::sim::Totals;
use dpm_traits::{Device, Goal, checked};

/// A clear difference in price, as a ratio.
pub(super) const STEP: f64 = 3.0;

/// The prices on each side of the middle one.
const SIDE: i32 = 4;

/// Rising prices, from one at which waiting hardly counts to one at which sleep hardly pays.
pub(super) struct Sweep(pub Vec<f64>);

impl Sweep {
    pub fn new(device: &Device, always_on: &Totals, rules: &[Totals]) -> Self {
        let waiting_s = |rule: &Totals| rule.latency_s - always_on.latency_s;
        // The price at which a rule costs as much as never sleeping.
        let tie = |rule: &Totals| {
            (always_on.avoidable_energy_j - rule.avoidable_energy_j) / waiting_s(rule)
        };
        let thriftiest = rules
            .iter()
            .min_by(|a, b| a.avoidable_energy_j.total_cmp(&b.avoidable_energy_j))
            .unwrap_or(always_on);
        let usable = |price: &f64| price.is_finite() && *price > 0.0;
        // Where sleep saves nothing or delays nothing, the price hardly matters.
        let middle = Some(tie(thriftiest))
            .filter(usable)
            .unwrap_or(device.idle_power().as_watts())
            / STEP;
        let negligible = Some(0.05 * thriftiest.energy_j / waiting_s(thriftiest)).filter(usable);
        let lowest = negligible.unwrap_or(middle).min(middle / 10.0);
        let highest = rules
            .iter()
            .map(tie)
            .filter(usable)
            .fold(10.0 * STEP * middle, f64::max)
            / STEP;
        let price = |step: i32| {
            let end = if step < 0 { lowest } else { highest };
            let price = middle * libm::pow(end / middle, f64::from(step.abs()) / f64::from(SIDE));
            rounded(price.clamp(1e-10, 1e7), 2)
        };
        Self((-SIDE..=SIDE).map(price).collect())
    }

    /// A step below the price at which the thriftiest rule ties with never sleeping.
    pub fn middle(&self) -> f64 {
        self.0[SIDE as usize]
    }
}

/// For the prices of this module, which are all in range.
pub(super) fn goal(price: f64) -> Goal {
    Goal::price(price).unwrap_or(checked!(Goal::price(0.0)))
}
