//! Policies in order of merit.

use super::criterion::Criterion;
use crate::board::{Merit, Steady, smallest_near_best};
use crate::catalog::PolicySpec;
use crate::hindsight::{FixedRule, Hindsight};
use crate::sim::Outcome;

/// One policy's run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The policy.
    pub policy: PolicySpec,
    /// What one pass cost.
    pub outcome: Outcome,
    /// What it costs in the long run.
    pub steady: Steady,
    /// Whether it then keeps a mean, and loses no more requests than the policy that loses fewest.
    pub meets_goal: bool,
    /// Its [score](Hindsight::run_score), unless the goal is a mean.
    pub score: Option<f64>,
}

impl Entry {
    /// Whether this is the fixed rule, whose figures were picked after seeing the trace.
    pub fn is_tuned(&self) -> bool {
        matches!(self.policy, PolicySpec::FixedRule(_))
    }
}

/// The rule of the grid that serves the goal best.
pub(super) fn best_rule(hindsight: &Hindsight<'_>, criterion: &Criterion) -> FixedRule {
    let (rules, criterion) = (hindsight.rules().iter(), criterion.strict());
    let best = rules.min_by(|a, b| criterion.order(&a.totals, &b.totals));
    best.map_or(FixedRule::NEVER_SLEEP, |best| best.rule)
}

/// The best first: by its score, or under a mean by its long run. A policy that needs no tuning goes
/// before a tuned rule that only ties with it.
pub(super) fn ranked(
    runs: Vec<(PolicySpec, Outcome, Steady)>,
    hindsight: &Hindsight<'_>,
    criterion: &Criterion,
) -> Vec<Entry> {
    let merit = |steady: &Steady| Merit::of(criterion.goal(), steady);
    let least_lost = (runs.iter().map(|run| merit(&run.2).lost)).fold(f64::MAX, f64::min);
    let mut ranking = Vec::from_iter(runs.into_iter().map(|(policy, outcome, steady)| Entry {
        score: (criterion.price()).and_then(|price| hindsight.run_score(&outcome.totals, price)),
        meets_goal: merit(&steady).lost <= least_lost && merit(&steady).excess == 0.0,
        policy,
        outcome,
        steady,
    }));
    ranking.sort_by(|a, b| {
        let order = match criterion.price() {
            Some(_) => criterion.order(&a.outcome.totals, &b.outcome.totals),
            None => merit(&a.steady).order(&merit(&b.steady)),
        };
        order.then(a.is_tuned().cmp(&b.is_tuned()))
    });
    ranking
}

/// The smallest of the entries that are within 1% of the best in the long run.
pub(super) fn smallest<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    criterion: &Criterion,
) -> Option<&'a Entry> {
    smallest_near_best(entries.map(|entry| {
        let merit = Merit::of(criterion.goal(), &entry.steady);
        (entry, entry.policy.size(), merit)
    }))
}
