//! Whether tuning carries over to traffic that it has not seen.

use super::criterion::Criterion;
use super::ranking::{Entry, best_rule, smallest};
use crate::board::{BoardScenario, LongRun};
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
    board: &'a BoardScenario,
}

impl<'a> Adviser<'a> {
    pub fn new(scenario: &Scenario<'a>, halves: &'a [Trace; 2], board: &'a BoardScenario) -> Self {
        Self {
            halves: (halves.each_ref()).map(|trace| Scenario { trace, ..*scenario }),
            first_half: OnceCell::new(),
            board,
        }
    }

    /// The smallest policy near the best, leaving out the tuned rule if it fails the holdout.
    pub fn pick(&self, ranking: &[Entry], criterion: &Criterion) -> (Entry, Option<Holdout>) {
        // Only a policy that steers can be counted on to keep a mean.
        let is_rival = |entry: &&Entry| {
            let suits_goal = entry.policy.needs_goal() || criterion.price().is_some();
            entry.policy.learns() && suits_goal && entry.meets_goal
        };
        let best = self
            .confirmed(ranking.iter(), criterion)
            .unwrap_or(&ranking[0]);
        let rival = ranking.iter().find(is_rival).filter(|_| best.is_tuned());
        let holdout = rival.and_then(|rival| self.holdout(&rival.policy, criterion.goal()));
        let untuned = ranking.iter().filter(|entry| !entry.is_tuned());
        let lost = holdout.as_ref().filter(|holdout| holdout.learner_wins());
        let winner = lost.and_then(|_| self.confirmed(untuned, criterion));
        (winner.unwrap_or(best).clone(), holdout)
    }

    /// The smallest entry near the best, leaving out those that explore if another seed would.
    fn confirmed<'e>(
        &self,
        entries: impl Iterator<Item = &'e Entry> + Clone,
        criterion: &Criterion,
    ) -> Option<&'e Entry> {
        let best = smallest(entries.clone(), criterion)?;
        let others = Vec::from_iter(entries.filter(|entry| !entry.policy.explores()));
        let wins = |board: BoardScenario| {
            let policy = std::slice::from_ref(&best.policy);
            let steady = LongRun::new(&board).steady(policy, Some(criterion.goal()));
            steady.is_ok_and(|steady| {
                let again = Entry {
                    steady,
                    ..best.clone()
                };
                let entries = others.iter().copied().chain([&again]);
                smallest(entries, criterion).is_some_and(|entry| entry.policy.explores())
            })
        };
        match !best.policy.explores() || self.board.on_other_seeds().all(wins) {
            true => Some(best),
            false => smallest(others.into_iter(), criterion),
        }
    }

    fn holdout(&self, learner: &PolicySpec, goal: Goal) -> Option<Holdout> {
        let [first, second] = &self.halves;
        if first.trace.duration().is_zero() || second.trace.duration().is_zero() {
            return None;
        }
        let mut policy = learner.build(second, Some(goal), self.board.seed).ok()?;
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
