//! Policies in order of merit.

use super::criterion::Criterion;
use crate::catalog::PolicySpec;
use crate::hindsight::{FixedRule, Hindsight};
use crate::sim::Outcome;

/// One policy's run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The policy.
    pub policy: PolicySpec,
    /// What it cost.
    pub outcome: Outcome,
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

/// The best first. A policy that needs no tuning goes before a tuned rule that only ties with it.
pub(super) fn ranked(
    runs: impl Iterator<Item = (PolicySpec, Outcome)>,
    hindsight: &Hindsight<'_>,
    criterion: &Criterion,
) -> Vec<Entry> {
    let mut ranking = Vec::from_iter(runs.map(|(policy, outcome)| Entry {
        score: (criterion.price()).and_then(|price| hindsight.run_score(&outcome.totals, price)),
        policy,
        outcome,
    }));
    ranking.sort_by(|a, b| {
        let order = criterion.order(&a.outcome.totals, &b.outcome.totals);
        order.then(a.is_tuned().cmp(&b.is_tuned()))
    });
    ranking
}
