//! ShadowQ's behaviour, on synthetic traffic.

mod callers;
mod early_wakes;
mod extremes;
mod goals;
mod guard;
mod learning;
mod other_uses;
mod random;
mod real_parts;
mod rig;
mod safety;
mod sleep_states;
mod snapshots;
mod targets;

use dpm_policies::{AlwaysOn, FixedTimeout};
use dpm_rl::{Duration, Explanation, Goal, Instant, Limits, Policy, ShadowQ};
use dpm_sim::workload::Workload;
use dpm_sim::{Scenario, Simulation, Trace};
use proptest::test_runner::{Config as ProptestConfig, RngSeed};

fn secs(secs: f64) -> Duration {
    Duration::from_secs_f64(secs).unwrap()
}

/// The seeds of a random test: `count` of them from 0, unless `NAME_CASES` or `NAME_SEED` is set.
fn seeds(name: &str, count: u64) -> std::ops::Range<u64> {
    let setting = |suffix| {
        Some(
            std::env::var(format!("{name}_{suffix}"))
                .ok()?
                .parse()
                .unwrap(),
        )
    };
    let first = setting("SEED").unwrap_or(0);
    first..first + setting("CASES").unwrap_or(count)
}

/// So many cases, unless `PROPTEST_CASES` says otherwise. `PROPTEST_RNG_SEED` gives fresh ones.
fn cases(count: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        ..ProptestConfig::with_cases(count)
    }
}

fn trace(gaps: impl IntoIterator<Item = f64>) -> Trace {
    let mut now = Instant::ZERO;
    Trace::from_arrivals([0.0].into_iter().chain(gaps).map(|gap| {
        now += secs(gap);
        now
    }))
}

fn poisson(mean_gap_secs: f64, requests: usize) -> Trace {
    let mean_gap = secs(mean_gap_secs);
    Workload::Poisson { mean_gap }.trace(requests, 7)
}

fn hold(hold_secs: f64) -> Limits {
    Limits::new().with_hold(secs(hold_secs))
}

fn at_price(scenario: &Scenario<'_>, price: f64) -> ShadowQ {
    ShadowQ::new(scenario.device, Goal::price(price).unwrap())
}

fn cost(scenario: &Scenario<'_>, price: f64, policy: impl Policy) -> f64 {
    scenario
        .run(policy)
        .totals
        .avoidable_cost_j(price, &scenario.run(AlwaysOn).totals)
}

/// ShadowQ's avoidable cost over the break-even timeout's.
fn against_break_even(scenario: &Scenario<'_>, price: f64) -> f64 {
    cost(scenario, price, at_price(scenario, price))
        / cost(scenario, price, FixedTimeout::break_even(scenario.device))
}

fn run_until(simulation: &mut Simulation<'_, ShadowQ>, at_secs: f64) -> Explanation {
    while simulation
        .step()
        .is_some_and(|now| now.as_secs_f64() < at_secs)
    {}
    simulation
        .manager()
        .policy()
        .explain(&simulation.manager().context())
}
