//! Whether tuning carries over to traffic that it has not seen.

use super::criterion::Criterion;
use super::ranking::{Entry, best_rule, smallest};
use crate::catalog::PolicySpec;
use crate::hindsight::{FixedRule, Hindsight};
use crate::sim::{Scenario, Totals};
use dpm_log::Trace;
use dpm_traits::Goal;
use std::cell::OnceCell;

/// The rule tuned on the first half of a trace, against a learner, on the second half.
///
/// The learner starts cold there, as it would in a new device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Holdout {
    /// The best rule on the first half.
    pub rule: FixedRule,
    /// What it cost on the second.
    pub rule_totals: Totals,
    /// The learner that ranks highest on the whole trace.
    pub learner: PolicySpec,
    /// What it cost on the second half.
    pub learner_totals: Totals,
    /// How runs on the second half are judged.
    pub criterion: Criterion,
}

impl Holdout {
    /// Whether the rule lost to the learner.
    pub fn learner_wins(&self) -> bool {
        let order = self
            .criterion
            .order(&self.learner_totals, &self.rule_totals);
        order.is_lt()
    }
}

/// The halves of a trace, by requests.
pub(super) fn halves(trace: &Trace) -> [Trace; 2] {
    let middle = trace.len() / 2;
    [0..middle, middle..trace.len()].map(|half| trace.slice(half))
}

/// Picks from rankings on one scenario.
pub(super) struct Adviser<'a> {
    halves: [Scenario<'a>; 2],
    first_half: OnceCell<Hindsight<'a>>,
    seed: u64,
}

impl<'a> Adviser<'a> {
    pub fn new(scenario: &Scenario<'a>, halves: &'a [Trace; 2], seed: u64) -> Self {
        Self {
            halves: (halves.each_ref()).map(|trace| Scenario { trace, ..*scenario }),
            first_half: OnceCell::new(),
            seed,
        }
    }

    /// The smallest policy near the best, leaving out the tuned rule if it fails the holdout.
    pub fn pick(&self, ranking: &[Entry], criterion: &Criterion) -> (Entry, Option<Holdout>) {
        // Only a policy that steers can be counted on to keep a mean.
        let is_rival = |entry: &&Entry| {
            let suits_goal = entry.policy.needs_goal() || criterion.price().is_some();
            entry.policy.learns() && suits_goal && entry.meets_goal
        };
        let best = smallest(ranking.iter(), criterion).unwrap_or(&ranking[0]);
        let rival = ranking.iter().find(is_rival).filter(|_| best.is_tuned());
        let holdout = rival.and_then(|rival| self.holdout(&rival.policy, criterion.goal()));
        let untuned = smallest(ranking.iter().filter(|entry| !entry.is_tuned()), criterion);
        let winner = untuned.filter(|_| holdout.as_ref().is_some_and(Holdout::learner_wins));
        (winner.unwrap_or(best).clone(), holdout)
    }

    fn holdout(&self, learner: &PolicySpec, goal: Goal) -> Option<Holdout> {
        let [first, second] = &self.halves;
        if first.trace.duration().is_zero() || second.trace.duration().is_zero() {
            return None;
        }
        let mut policy = learner.build(second, Some(goal), self.seed).ok()?;
        let hindsight = self.first_half.get_or_init(|| Hindsight::new(first));
        let rule = best_rule(hindsight, &Criterion::new(goal, hindsight.always_on()));
        let (learner_totals, [rule_totals, always_on]) = rayon::join(
            || second.run(&mut *policy).totals,
            || [rule, FixedRule::NEVER_SLEEP].map(|rule| second.run(rule).totals),
        );
        Some(Holdout {
            rule,
            rule_totals,
            learner: learner.clone(),
            learner_totals,
            criterion: Criterion::new(goal, &always_on),
        })
    }
}
