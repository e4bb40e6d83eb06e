//! Runs a few policies again, this time recording what happens when.

use super::words::label;
use crate::study::Study;
use anyhow::Result;
use dpm_sim::compare::Comparison;
use dpm_sim::{PolicySpec, Scenario};
use dpm_traits::{Duration, Instant, Policy, State};
use rayon::prelude::*;
use std::ops::Range;

/// The requests in the stretch of the timeline.
const STRETCH_REQUESTS: usize = 30;
/// More changes of state than a plot has pixels.
const MOST_CHANGES: usize = 2_000;

pub struct Replay {
    pub name: String,
    /// The length of each stretch over which power is averaged.
    pub step: Duration,
    /// The energy used by the end of each, in joules.
    pub energies_j: Vec<f64>,
    /// Each state within the stretch, and when it lasts.
    pub states: Vec<(State, Range<Instant>)>,
}

/// The indices of the requests in the middle of the log.
fn stretch(scenario: &Scenario<'_>) -> Range<usize> {
    let start = scenario.trace.len().saturating_sub(STRETCH_REQUESTS) / 2;
    start..scenario.trace.len().min(start + STRETCH_REQUESTS)
}

/// From a little before the first of those requests until a little after the last.
pub fn window(scenario: &Scenario<'_>) -> Range<Instant> {
    let arrivals = &scenario.trace.arrivals()[stretch(scenario)];
    let margin = scenario.device.break_even().max(Duration::from_micros(1));
    arrivals[0] - margin..arrivals[arrivals.len() - 1] + margin * 2
}

/// The recommended policy, the tuned rule, and the two that need no thought.
pub fn all(study: &Study, comparison: &Comparison) -> Result<Vec<Replay>> {
    let scenario = &study.scenario.part(0);
    let plain = [
        PolicySpec::Timeout(scenario.device.break_even()),
        PolicySpec::AlwaysOn,
    ];
    let best = &comparison.recommended;
    let others = comparison.ranking.iter().filter(|entry| {
        entry.policy != best.policy && (entry.is_tuned() || plain.contains(&entry.policy))
    });
    let mut policies = Vec::new();
    for entry in [best].into_iter().chain(others) {
        let policy = entry
            .policy
            .build(scenario, Some(comparison.goal), study.scenario.seed)?;
        policies.push((label(entry), policy));
    }
    // Few enough steps for each to average over several requests.
    let steps = (scenario.trace.len() as u64 / 8).clamp(1, 96);
    let step = Duration::from_micros(
        comparison
            .always_on
            .duration
            .as_micros()
            .div_ceil(steps + 1)
            .max(1),
    );
    Ok(policies
        .into_par_iter()
        .map(|(name, mut policy)| record(scenario, name, &mut *policy, step, steps as usize))
        .collect())
}

fn record(
    scenario: &Scenario<'_>,
    name: String,
    policy: &mut dyn Policy,
    step: Duration,
    steps: usize,
) -> Replay {
    let window = window(scenario);
    let mut replay = Replay {
        name,
        step,
        energies_j: Vec::new(),
        states: Vec::new(),
    };
    let mut simulation = scenario.start(policy);
    let (mut since, mut state, mut joules) = (Instant::ZERO, State::Idle, 0.0);
    while let Some(now) = simulation.step() {
        let joules_now = simulation.manager().stats().total_joules();
        while replay.energies_j.len() < steps {
            let edge = Instant::ZERO + step * (replay.energies_j.len() as u32 + 1);
            if edge > now {
                break;
            }
            let share = (edge - since).as_secs_f64() / (now - since).as_secs_f64();
            replay
                .energies_j
                .push(joules + share * (joules_now - joules));
        }
        let shown = since.max(window.start)..now.min(window.end);
        if !shown.is_empty() && replay.states.len() < MOST_CHANGES {
            match replay.states.last_mut() {
                Some((last, span)) if *last == state => span.end = shown.end,
                _ => replay.states.push((state, shown)),
            }
        }
        (since, state, joules) = (now, simulation.manager().state(), joules_now);
    }
    replay
}
