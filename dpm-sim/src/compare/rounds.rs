//! Runs every policy under several goals and limits, in parallel.

use super::criterion::Criterion;
use super::ranking::best_rule;
use crate::board::{LongRun, Steady};
use crate::catalog::{PolicyError, PolicySpec};
use crate::hindsight::Hindsight;
use crate::sim::Outcome;
use dpm_traits::Goal;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// One goal on one scenario.
pub(super) struct Round<'a> {
    pub hindsight: &'a Hindsight<'a>,
    long_run: &'a LongRun<'a>,
    pub criterion: Criterion,
}

impl<'a> Round<'a> {
    pub fn new(hindsight: &'a Hindsight<'a>, long_run: &'a LongRun<'a>, goal: Goal) -> Self {
        Self {
            hindsight,
            long_run,
            criterion: Criterion::new(goal, hindsight.always_on()),
        }
    }

    fn tuned(&self, policy: &PolicySpec) -> PolicySpec {
        match policy {
            PolicySpec::FixedRule(_) => {
                PolicySpec::FixedRule(best_rule(self.hindsight, &self.criterion))
            }
            _ => policy.clone(),
        }
    }

    /// The long run remembers its runs, so asking again is cheap.
    fn steady(&self, policy: &PolicySpec) -> Steady {
        let steady =
            (self.long_run).steady(std::slice::from_ref(policy), Some(self.criterion.goal()));
        steady.expect("a policy that has run a pass can run for longer")
    }

    fn is_same_for(&self, other: &Self, policy: &PolicySpec) -> bool {
        self.hindsight.scenario().limits == other.hindsight.scenario().limits
            && (self.criterion.goal() == other.criterion.goal() || !policy.needs_goal())
    }
}

pub(super) type Run = (PolicySpec, Result<(Outcome, Steady), PolicyError>);

/// Every policy in each round, with the fixed rule tuned for that round. No run is made twice.
pub(super) fn run(
    policies: &[PolicySpec],
    rounds: &[Round<'_>],
    seed: u64,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Vec<Vec<Run>> {
    let mut jobs: Vec<(&Round<'_>, PolicySpec)> = Vec::new();
    let mut job_of = |round, policy: PolicySpec| {
        let known =
            (jobs.iter()).position(|job| job.1 == policy && job.0.is_same_for(round, &policy));
        known.unwrap_or_else(|| {
            jobs.push((round, policy));
            jobs.len() - 1
        })
    };
    let places = Vec::from_iter(rounds.iter().map(|round| {
        Vec::from_iter(
            policies
                .iter()
                .map(|policy| job_of(round, round.tuned(policy))),
        )
    }));

    let done = AtomicUsize::new(0);
    let run = |(round, policy): &(&Round<'_>, PolicySpec)| {
        let scenario = round.hindsight.scenario();
        let result = policy
            .build(scenario, Some(round.criterion.goal()), seed)
            .map(|mut policy| scenario.run(&mut *policy));
        _ = result.is_ok().then(|| round.steady(policy));
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        (policy.clone(), result)
    };
    let finished: Vec<_> = jobs.par_iter().with_max_len(1).map(run).collect();
    let results = |(round, places): (&Round<'_>, Vec<usize>)| {
        let runs = places.into_iter().map(|job| finished[job].clone());
        Vec::from_iter(runs.map(|(policy, result)| {
            let result = result.map(|outcome| (outcome, round.steady(&policy)));
            (policy, result)
        }))
    };
    rounds.iter().zip(places).map(results).collect()
}
