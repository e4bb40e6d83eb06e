//! Every policy on one scenario.

use super::bound::Bound;
use super::criterion::Criterion;
use super::holdout::{Adviser, Holdout, halves};
use super::prices::{self, Sweep};
use super::ranking::{Entry, best_rule, ranked};
use super::rounds::{self, Round};
use super::sizing::forecast_places;
use crate::board::{BoardScenario, LongRun, rounded};
use crate::catalog::{PolicyError, PolicySpec};
use crate::hindsight::{FixedRule, Hindsight};
use crate::sim::{Outcome, Scenario, Totals};
use dpm_traits::{Duration, Goal};

/// The ranking at one price of waiting.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tradeoff {
    /// In joules per request-second.
    pub price: f64,
    /// Best first.
    pub ranking: Vec<Entry>,
    /// What a comparison at this price would recommend.
    pub recommended: Entry,
}

/// The best policy under a hold that the scenario does not have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OtherHold {
    /// Zero if the scenario grants one or its caller blocks, and otherwise a generous one.
    pub hold: Duration,
    /// The price of the first [`Tradeoff`], if that stood in for the comparison's goal.
    pub price: Option<f64>,
    /// What a comparison under that hold would recommend.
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
    /// The smallest of those that are within 1% of the best in the long run. The tuned rule is left
    /// out if it loses the `holdout`.
    pub recommended: Entry,
    /// The tuned rule's trial against a learner, if the rule would be recommended and a learner meets the goal.
    pub holdout: Option<Holdout>,
    /// The fewest places with which `shadow-q-forecast` comes within 1% of its ranked run.
    pub forecast_places: Option<u8>,
    /// Why each policy that is not ranked could not run.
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
    /// The bound's cost as a score, unless the goal is a mean.
    pub bound_score: Option<f64>,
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

    /// As [`new`](Self::new), with `policies` in place of [`PolicySpec::all`]. A fixed rule among them
    /// is tuned on the trace. `progress` is told how many runs have ended, of how many.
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
        let rules = hindsight.rules().iter().map(|rule| rule.totals);
        let fixed_rules = Vec::from_iter(rules.filter(|rule| hindsight.serves_all(rule)));
        let sweep = Sweep::new(scenario.device, &always_on, &fixed_rules);
        let middle = sweep.middle();
        let swept = if goal.is_none() { sweep.0 } else { Vec::new() };
        let goal = goal.unwrap_or(prices::goal(middle));

        // A hold only delays a caller that blocks.
        let (hold, price) = if scenario.limits.hold().is_zero() && !scenario.blocking {
            // With no goal, show the most that a hold can add.
            (generous_hold(scenario), swept.first().copied())
        } else {
            (Duration::ZERO, None)
        };
        let other_scenario = scenario.with_limits(scenario.limits.with_hold(hold));
        let other_hindsight = Hindsight::new(&other_scenario);
        let boards = [scenario, &other_scenario].map(|scenario| BoardScenario::of(scenario, seed));
        let [long_run, other_long_run] = boards.each_ref().map(LongRun::new);
        let mut rounds = vec![
            Round::new(&hindsight, &long_run, goal),
            Round::new(
                &other_hindsight,
                &other_long_run,
                price.map_or(goal, prices::goal),
            ),
        ];
        rounds.extend(
            (swept.iter()).map(|&price| Round::new(&hindsight, &long_run, prices::goal(price))),
        );
        let results = rounds::run(policies, &rounds, seed, progress);

        let halves = halves(scenario.trace);
        let adviser = Adviser::new(scenario, &halves, &boards[0]);
        let judged = |index: usize, adviser: &Adviser<'_>| {
            let (round, runs) = (&rounds[index], results[index].iter().cloned());
            let runs = runs.filter_map(|(policy, result)| {
                result
                    .ok()
                    .map(|(outcome, steady)| (policy, outcome, steady))
            });
            let ranking = ranked(runs.collect(), round.hindsight, &round.criterion);
            (adviser.pick(&ranking, &round.criterion), ranking)
        };
        let ((recommended, holdout), ranking) = judged(0, &adviser);
        let ((best, _), _) = judged(1, &Adviser::new(&other_scenario, &halves, &boards[1]));
        let tradeoff = |(round, price)| {
            let ((recommended, _), ranking) = judged(round, &adviser);
            Tradeoff {
                price,
                ranking,
                recommended,
            }
        };

        let criterion = rounds[0].criterion;
        let tuned_rule = best_rule(&hindsight, &criterion);
        let ((tuned, forecast_places), bound) = rayon::join(
            || {
                (
                    scenario.run(tuned_rule),
                    forecast_places(&ranking, scenario, &criterion, seed),
                )
            },
            || Bound::new(&hindsight, middle, criterion.price()),
        );
        Self {
            goal,
            criterion,
            ranking,
            recommended,
            holdout,
            forecast_places,
            skipped: results[0]
                .iter()
                .filter_map(|(policy, result)| Some((policy.clone(), result.clone().err()?)))
                .collect(),
            always_on,
            tuned_rule,
            tuned,
            fixed_rules,
            bound_score: (criterion.price())
                .map(|price| hindsight.score(bound.cost_j(price), price)),
            bound,
            other_hold: OtherHold { hold, price, best },
            tradeoffs: (2..).zip(swept).map(tradeoff).collect(),
        }
    }
}

/// Long enough to repay a cycle many times, and to gather a few requests.
fn generous_hold(scenario: &Scenario<'_>) -> Duration {
    let mean_gap_s = scenario.trace.duration().as_secs_f64() / scenario.trace.len().max(1) as f64;
    let hold_s = (16.0 * scenario.device.break_even().as_secs_f64()).max(4.0 * mean_gap_s);
    Duration::from_secs_f64(rounded(hold_s.max(1e-6), 2)).unwrap_or(Duration::DAY)
}
