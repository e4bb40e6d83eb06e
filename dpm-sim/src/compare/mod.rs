//! Runs every policy on one scenario, and picks the best for a goal.
//!
//! ```
//! use dpm_sim::compare::Comparison;
//! use dpm_sim::{Scenario, device::CAMERA, workload::RoadDay};
//! use dpm_traits::Goal;
//!
//! let day = RoadDay::DEFAULT.trace(1);
//! let scenario = Scenario::new(&CAMERA, &day);
//! let comparison = Comparison::new(&scenario, Some(Goal::price(1.0)?), 0);
//! let best = &comparison.ranking[0].outcome.totals;
//! assert!(best.energy_j < comparison.always_on.energy_j);
//! # Ok::<(), dpm_traits::ConfigError>(())
//! ```

mod bound;
mod criterion;
mod prices;
mod recipe;
mod rounds;
mod rust;

pub use bound::Bound;
pub use criterion::{Criterion, Excess};
pub use rust::rust_lines;

use crate::{FixedRule, Hindsight, Outcome, PolicyError, PolicySpec, Scenario, Totals};
use dpm_traits::{Duration, Goal};
use prices::Sweep;

/// One policy's run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The policy.
    pub policy: PolicySpec,
    /// What it cost.
    pub outcome: Outcome,
}

/// The ranking at one price of waiting.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tradeoff {
    /// In joules per request-second.
    pub price: f64,
    /// Best first.
    pub ranking: Vec<Entry>,
}

/// The best policy under a hold that the scenario does not have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OtherHold {
    /// None if the scenario grants one, and otherwise a generous one.
    pub hold: Duration,
    /// The price of the first [`Tradeoff`], if that stood in for the comparison's goal.
    pub price: Option<f64>,
    /// The policy.
    pub best: Entry,
}

/// Every policy on one scenario, beside what hindsight allows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The goal that was given, or else a price from the middle of the trade-off.
    pub goal: Goal,
    /// How runs are judged under that goal.
    pub criterion: Criterion,
    /// The policies that ran, best first; at least always-on.
    pub ranking: Vec<Entry>,
    /// Why each of the others could not run.
    pub skipped: Vec<(PolicySpec, PolicyError)>,
    /// The totals of never sleeping.
    pub always_on: Totals,
    /// The best fixed rule, picked after seeing the trace.
    pub tuned_rule: FixedRule,
    /// What that rule cost.
    pub tuned: Outcome,
    /// The totals of every fixed rule that serves as many requests as always-on.
    pub fixed_rules: Vec<Totals>,
    /// What no policy can beat.
    pub bound: Bound,
    /// What a hold would add, or what the scenario's adds.
    pub other_hold: OtherHold,
    /// If no goal was given, the rankings at rising prices.
    pub tradeoffs: Vec<Tradeoff>,
}

impl Comparison {
    /// Runs everything in parallel; the result depends only on the arguments.
    ///
    /// `seed` is for policies that explore.
    pub fn new(scenario: &Scenario<'_>, goal: Option<Goal>, seed: u64) -> Self {
        Self::among(
            &PolicySpec::all(scenario.device),
            scenario,
            goal,
            seed,
            &|_, _| {},
        )
    }

    /// As [`new`](Self::new), with `policies` in place of [`PolicySpec::all`]. `progress` is told
    /// how many runs have ended, of how many.
    ///
    /// # Panics
    /// If none of them can run without a hold.
    pub fn among(
        policies: &[PolicySpec],
        scenario: &Scenario<'_>,
        goal: Option<Goal>,
        seed: u64,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Self {
        let hindsight = Hindsight::new(scenario);
        let always_on = *hindsight.always_on();
        let rules: Vec<_> = hindsight
            .rules()
            .iter()
            .filter(|rule| rule.totals.served >= always_on.served)
            .collect();
        let fixed_rules: Vec<_> = rules.iter().map(|rule| rule.totals).collect();
        let sweep = Sweep::new(scenario.device, &always_on, &fixed_rules);
        let middle = sweep.middle();
        let swept = if goal.is_none() { sweep.0 } else { Vec::new() };
        let goal = goal.unwrap_or(prices::goal(middle));
        let criterion = Criterion::new(goal, &always_on);

        let (other_hold, price) = if scenario.limits.hold().is_zero() {
            // With no goal, show the most that a hold can add.
            (generous_hold(scenario), swept.first().copied())
        } else {
            (Duration::ZERO, None)
        };
        let mut rounds = vec![
            (*scenario, goal),
            (
                scenario.with_limits(scenario.limits.with_hold(other_hold)),
                price.map_or(goal, prices::goal),
            ),
        ];
        rounds.extend(swept.iter().map(|&price| (*scenario, prices::goal(price))));
        let results = rounds::run(policies, &rounds, seed, progress);
        let ranked = |round: usize| {
            let criterion = Criterion::new(rounds[round].1, &always_on);
            let ran = results[round].iter().filter_map(|(policy, result)| {
                Some(Entry {
                    policy: policy.clone(),
                    outcome: result.clone().ok()?,
                })
            });
            let mut ranking: Vec<_> = ran.collect();
            ranking.sort_by(|a, b| criterion.order(&a.outcome.totals, &b.outcome.totals));
            ranking
        };

        let best_rule = rules
            .iter()
            .min_by(|a, b| criterion.order(&a.totals, &b.totals));
        let tuned_rule = best_rule.map_or(hindsight.rules()[0].rule, |best| best.rule);
        let (tuned, bound) = rayon::join(
            || scenario.run(tuned_rule),
            || Bound::new(&hindsight, middle, criterion.price()),
        );
        Self {
            goal,
            criterion,
            ranking: ranked(0),
            skipped: results[0]
                .iter()
                .filter_map(|(policy, result)| Some((policy.clone(), result.clone().err()?)))
                .collect(),
            always_on,
            tuned_rule,
            tuned,
            fixed_rules,
            bound,
            other_hold: OtherHold {
                hold: other_hold,
                price,
                best: ranked(1).swap_remove(0),
            },
            tradeoffs: (2..)
                .zip(swept)
                .map(|(round, price)| Tradeoff {
                    price,
                    ranking: ranked(round),
                })
                .collect(),
        }
    }
}

/// Long enough to repay a cycle many times, and to gather a few requests.
fn generous_hold(scenario: &Scenario<'_>) -> Duration {
    let mean_gap_s = scenario.trace.duration().as_secs_f64() / scenario.trace.len().max(1) as f64;
    let hold_s = (16.0 * scenario.device.break_even().as_secs_f64()).max(4.0 * mean_gap_s);
    Duration::from_secs_f64(prices::two_digits(hold_s.max(1e-6))).unwrap_or(Duration::DAY)
}
