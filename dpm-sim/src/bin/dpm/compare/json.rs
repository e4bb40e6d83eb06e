//! `dpm compare --json`.

use super::study::{Study, cycles_per_day};
use crate::goal;
use dpm_sim::Outcome;
use dpm_sim::compare::Entry;
use serde_json::{Value, json};

pub fn object(study: &Study<'_>) -> Value {
    let (comparison, bound) = (&study.comparison, study.bound());
    let entry = |entry: &Entry| run(study, &entry.policy.to_string(), &entry.outcome);
    let skipped = comparison
        .skipped
        .iter()
        .map(|(policy, why)| json!({"policy": policy.to_string(), "reason": why.to_string()}));
    let tradeoffs = comparison.tradeoffs.iter().map(|tradeoff| {
        let Entry {
            policy, outcome, ..
        } = &tradeoff.ranking[0];
        json!({"price": tradeoff.price, "best": figures(study, &policy.to_string(), outcome)})
    });
    let other = &comparison.other_hold;
    json!({
        "trace": study.input.name,
        "device": study.description.name,
        "requests": study.input.trace.len(),
        "goal": goal::json(comparison.goal),
        "goal_given": comparison.tradeoffs.is_empty(),
        "policies": Vec::from_iter(comparison.ranking.iter().map(entry)),
        "skipped": Vec::from_iter(skipped),
        "tuned_rule": run(study, &comparison.tuned_rule.to_string(), &comparison.tuned),
        "clairvoyant_bound": {
            "avoidable_cost_j": bound.cost_j,
            "score": study.score(bound.cost_j),
            "mean_power_w": bound.mean_power_w,
            "mean_latency_s": bound.mean_latency_s,
        },
        "other_hold": {
            "hold_s": other.hold.as_secs_f64(),
            "price": other.price,
            "best": figures(study, &other.best.policy.to_string(), &other.best.outcome),
        },
        "tradeoff": Vec::from_iter(tradeoffs),
        "recommended": comparison.ranking[0].policy.to_string(),
        "rust": study.rust_lines(),
    })
}

/// A run's figures, and how it does under the comparison's goal.
fn run(study: &Study<'_>, policy: &str, outcome: &Outcome) -> Value {
    let criterion = &study.comparison.criterion;
    let cost_j = criterion.cost_j(&outcome.totals);
    let mut run = figures(study, policy, outcome);
    run["avoidable_cost_j"] = json!(cost_j);
    run["score"] = json!(study.score(cost_j));
    run["meets_goal"] = json!(criterion.is_met(&outcome.totals));
    run
}

fn figures(study: &Study<'_>, policy: &str, outcome: &Outcome) -> Value {
    let watts = outcome.totals.mean_power_w();
    json!({
        "policy": policy,
        "mean_power_w": watts,
        "saving": study.saving(watts),
        "mean_latency_s": outcome.totals.mean_latency_s(),
        "p99_latency_s": outcome.p99_latency.as_secs_f64(),
        "max_latency_s": outcome.max_latency.as_secs_f64(),
        "cycles_per_day": cycles_per_day(outcome),
        "lost": outcome.lost,
        "battery_life_s": study.battery_life_s(watts),
    })
}
