//! A board as it is, beside what it could be.

use super::changes::Change;
use super::choice::{Price, kinds};
use super::long_run::{Group, LongRun};
use super::merit::{Excess, Merit};
use super::rates::Steady;
use super::savings::{Bench, NEGLIGIBLE, Saving};
use super::scenario::{BoardError, BoardScenario, THRIFT};
use crate::PolicySpec;
use dpm_traits::{Goal, Target};
use rayon::prelude::*;

/// A board's long run with one kind of policy on every part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Uniform {
    /// The policy's name. A `timeout at break-even` is each part's own.
    pub policy: String,
    /// What it costs.
    pub steady: Steady,
}

/// The policies to use on a board, and the changes that would save most. All is for the long run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BoardComparison {
    /// For each part, the smallest policy that is within 1% of the best.
    pub recommended: Vec<PolicySpec>,
    /// The board with those policies, but for parts that [name](super::Part::names_policy) their own.
    pub scenario: BoardScenario,
    /// Its steady state.
    pub steady: Steady,
    /// Each policy that every part can take, the best for the goal first.
    pub uniform: Vec<Uniform>,
    /// What the savings start from. Under a mean power, which would spend any saving on latency, it
    /// is the steady state at price 0.
    pub reference: Steady,
    /// The changes that save 0.2% of the power or more, greatest first.
    pub savings: Vec<Saving>,
    /// The deadlines that save less than that, each as a [`Change::NoWait`].
    pub idle_deadlines: Vec<Saving>,
    /// As [`BoardScenario::one_more_request`] gives it.
    pub one_more_request: Option<Saving>,
}

impl BoardComparison {
    /// Runs everything in parallel; the result depends only on the arguments.
    ///
    /// # Errors
    /// As for [`BoardScenario::steady`].
    pub fn new(scenario: &BoardScenario, goal: Goal) -> Result<Self, BoardError> {
        scenario.budget(goal)?;
        let (long_run, own) = (LongRun::new(scenario), scenario.policies());
        let steady = long_run.steady(&own, Some(goal))?;
        // Under a mean the price moves, so a part must do well where it settles and where it retreats.
        let mut prices = vec![Price::of(&steady)?];
        if Excess::of(goal, &steady).is_some() {
            prices.push(Price::of(&long_run.at(&own, Some(THRIFT), None)?)?);
        }
        let choose = |group: &Group| group.choose(&group.pick(&own), &prices);
        // These share many runs, so one goes after the other.
        let uniform = uniform(&long_run, goal);
        let choices: Vec<_> = long_run.groups.par_iter().map(choose).collect();

        let (mut recommended, mut chosen) = (own.clone(), scenario.clone());
        for (group, choices) in long_run.groups.iter().zip(choices) {
            for (&place, policy) in group.places.iter().zip(choices) {
                let part = &mut chosen.board.parts[place];
                if !part.names_policy {
                    part.policy = policy.clone();
                }
                recommended[place] = policy;
            }
        }
        // The 1% that a smaller policy may cost must not be what breaks the goal.
        let merit = Merit::of(goal, &long_run.steady(&chosen.policies(), Some(goal))?);
        if merit.excess > Merit::of(goal, &steady).excess {
            (recommended, chosen) = (own, scenario.clone());
        }
        Self::of(&long_run, chosen, goal, recommended, uniform)
    }

    /// The same for a board whose policies have been chosen already. It tries no others.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_own_policies(scenario: &BoardScenario, goal: Goal) -> Result<Self, BoardError> {
        scenario.budget(goal)?;
        let (long_run, own) = (LongRun::new(scenario), scenario.policies());
        Self::of(&long_run, scenario.clone(), goal, own, Vec::new())
    }

    fn of(
        long_run: &LongRun<'_>,
        scenario: BoardScenario,
        goal: Goal,
        recommended: Vec<PolicySpec>,
        uniform: Vec<Uniform>,
    ) -> Result<Self, BoardError> {
        let policies = scenario.policies();
        let steady = long_run.steady(&policies, Some(goal))?;
        let price = Some(match goal.target() {
            Target::MeanPower(_) => THRIFT,
            Target::MeanLatency(_) => Goal::price(steady.price)?,
            Target::Price(_) | Target::Weight(_) => goal,
        });
        let reference = long_run.at(&policies, price, None)?;
        let mut changes = Vec::new();
        for (index, policy) in recommended.iter().enumerate() {
            changes.extend(
                (*policy != policies[index]).then(|| Change::Policy(index, policy.clone())),
            );
            changes.extend(Change::candidates(&scenario, index));
        }
        let bench = Bench {
            long_run,
            scenario: &scenario,
            price,
            before: &reference,
        };
        let (mut tried, one_more_request) =
            rayon::join(|| bench.savings(&changes), || bench.one_more_request());
        tried.push(Saving {
            change: Change::HalveBaseline,
            power_w: scenario.board.baseline_w / 2.0,
            mean_latency_s: None,
        });
        tried.sort_by(|a, b| b.power_w.total_cmp(&a.power_w));
        let (mut idle_deadlines, mut savings): (Vec<_>, Vec<_>) =
            (tried.into_iter()).partition(|saving| matches!(saving.change, Change::NoWait(..)));
        let least_w = NEGLIGIBLE * reference.mean_power_w();
        savings.retain(|saving| saving.power_w > least_w);
        idle_deadlines.retain(|saving| saving.power_w > -least_w);
        Ok(Self {
            recommended,
            scenario,
            steady,
            uniform,
            reference,
            savings,
            idle_deadlines,
            one_more_request,
        })
    }
}

fn uniform(long_run: &LongRun<'_>, goal: Goal) -> Vec<Uniform> {
    let run = |kind: Vec<Option<PolicySpec>>| {
        let policies = kind.into_iter().collect::<Option<Vec<_>>>()?;
        let policy = match &policies[0] {
            PolicySpec::Timeout(timeout) if !timeout.is_zero() => "timeout at break-even".into(),
            PolicySpec::FixedRule(_) => return None,
            first => (policies.iter().all(|policy| policy == first)).then(|| first.to_string())?,
        };
        let steady = long_run.steady(&policies, Some(goal)).ok()?;
        Some(Uniform { policy, steady })
    };
    let kinds = kinds(long_run.scenario, THRIFT);
    let mut uniform: Vec<_> = kinds.into_par_iter().filter_map(run).collect();
    uniform.sort_by(|a, b| Merit::of(goal, &a.steady).order(&Merit::of(goal, &b.steady)));
    uniform
}

impl BoardScenario {
    /// What one more request in each period would cost, if the log has so few that this is over 2% of
    /// the board's power. Under a mean goal it is taken at price 0.
    ///
    /// # Errors
    /// As for [`steady`](Self::steady).
    pub fn one_more_request(&self, goal: Option<Goal>) -> Result<Option<Saving>, BoardError> {
        let price = goal.filter(|goal| matches!(goal.target(), Target::Price(_)));
        let (long_run, price) = (&LongRun::new(self), price.or(Some(THRIFT)));
        let bench = Bench {
            long_run,
            scenario: self,
            price,
            before: &long_run.at(&self.policies(), price, None)?,
        };
        Ok(bench.one_more_request())
    }
}
