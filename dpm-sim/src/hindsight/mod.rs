//! What could have been achieved by someone who had seen the whole trace.

mod clairvoyant;
mod closed_form;
mod envelope;
mod rule;
mod surcharge;

pub use rule::FixedRule;

use crate::sim::{Scenario, Totals};

/// A fixed rule, and what it would have cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuned {
    /// The rule.
    pub rule: FixedRule,
    /// Its energy and latency.
    pub totals: Totals,
}

/// Yardsticks for one scenario, at any price.
///
/// Costs are [avoidable costs](Totals::avoidable_cost_j). A policy's *score* is its cost over that
/// of the [tuned rule](Self::tuned): under 1, it beats anything picked by hand from that grid.
#[derive(Clone, Debug)]
pub struct Hindsight<'a> {
    scenario: Scenario<'a>,
    rules: Vec<Tuned>,
}

impl<'a> Hindsight<'a> {
    /// Runs each rule of the [grid](FixedRule::grid), in parallel.
    pub fn new(scenario: &Scenario<'a>) -> Self {
        let grid = FixedRule::grid(scenario);
        let totals = closed_form::totals(&grid, scenario);
        let rules = (grid.into_iter().zip(totals)).map(|(rule, totals)| Tuned { rule, totals });
        Self {
            scenario: *scenario,
            rules: rules.collect(),
        }
    }

    pub(crate) fn scenario(&self) -> &Scenario<'a> {
        &self.scenario
    }

    /// Every rule of the grid.
    pub fn rules(&self) -> &[Tuned] {
        &self.rules
    }

    /// The totals of never sleeping.
    pub fn always_on(&self) -> &Totals {
        &self.rules[0].totals
    }

    /// The avoidable cost of a run, in joules, at `price` joules per request-second.
    pub fn cost_j(&self, totals: &Totals, price: f64) -> f64 {
        totals.avoidable_cost_j(price, self.always_on())
    }

    /// An avoidable cost over the tuned rule's. Where neither costs anything, it is 1.
    pub fn score(&self, cost_j: f64, price: f64) -> f64 {
        self.ratio(cost_j, self.tuned(price), price)
    }

    /// A run's [score](Self::score). It has none if it lost more requests than always-on, since a
    /// lost request costs neither energy nor waiting.
    pub fn run_score(&self, run: &Totals, price: f64) -> Option<f64> {
        self.serves_all(run)
            .then(|| self.score(self.cost_j(run, price), price))
    }

    /// Whether a run serves as many requests as always-on.
    pub fn serves_all(&self, run: &Totals) -> bool {
        run.served >= self.always_on().served
    }

    /// A cost over the [best timeout](Self::best_timeout)'s, for a run that had no hold.
    pub fn plain_score(&self, cost_j: f64, price: f64) -> f64 {
        self.ratio(cost_j, self.best_timeout(price), price)
    }

    /// The cheapest rule at `price`.
    pub fn tuned(&self, price: f64) -> &Tuned {
        self.cheapest(price, |_| true)
    }

    /// The cheapest rule at `price` of those that hold no request.
    pub fn best_timeout(&self, price: f64) -> &Tuned {
        self.cheapest(price, |rule| rule.hold.is_zero())
    }

    /// A cost that no policy can beat at `price` while it serves every request in order, even with
    /// knowledge of the future.
    ///
    /// It is the optimum of an easier problem, in which transitions cost their energy but no time
    /// and sleeps are not rationed. No request waits longer than the limits and its deadline allow,
    /// and tails and minimum times hold. Upkeep and late wakes are charged for the time in which no
    /// request can be waiting.
    pub fn clairvoyant_cost_j(&self, price: f64) -> f64 {
        clairvoyant::cost_j(&self.scenario, price)
    }

    fn ratio(&self, cost_j: f64, rival: &Tuned, price: f64) -> f64 {
        let rival_j = self.cost_j(&rival.totals, price);
        // The simulator and the closed form round their sums differently.
        if (cost_j - rival_j).abs() <= 1e-12 * rival.totals.energy_j {
            1.0
        } else {
            cost_j / rival_j
        }
    }

    /// Dropping requests saves both energy and latency, so a rule that does cannot win.
    fn cheapest(&self, price: f64, eligible: impl Fn(&FixedRule) -> bool) -> &Tuned {
        let rivals = self
            .rules
            .iter()
            .filter(|tuned| eligible(&tuned.rule) && self.serves_all(&tuned.totals));
        let cheapest = rivals.min_by(|a, b| {
            self.cost_j(&a.totals, price)
                .total_cmp(&self.cost_j(&b.totals, price))
        });
        cheapest.unwrap_or(&self.rules[0])
    }
}
