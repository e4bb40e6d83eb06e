//! What `dpm compare --json` adds for one device.

use super::classes;
use super::ranking::bound;
use super::recommendation::saving;
use super::words::DAY_S;
use crate::study::Study;
use dpm_sim::compare::{Comparison, Entry, Holdout};
use dpm_sim::{PolicySpec, Totals};
use serde_json::{Value, json};

pub fn object(study: &Study, comparison: &Comparison) -> Value {
    let bound = bound(comparison);
    let skipped = comparison
        .skipped
        .iter()
        .map(|(policy, why)| json!({"policy": policy.to_string(), "reason": why.to_string()}));
    let tradeoffs = comparison.tradeoffs.iter().map(
        |tradeoff| json!({"price": tradeoff.price, "best": figures(study, comparison, &tradeoff.recommended)}),
    );
    let tuned = comparison.ranking.iter().find(|entry| entry.is_tuned());
    let other = &comparison.other_hold;
    json!({
        "goal_given": comparison.tradeoffs.is_empty(),
        "policies": Vec::from_iter(comparison.ranking.iter().map(|entry| run(study, comparison, entry))),
        "skipped": Vec::from_iter(skipped),
        "tuned_rule": tuned.map(|entry| run(study, comparison, entry)),
        "holdout": comparison.holdout.as_ref().map(holdout),
        "forecast_places": comparison.forecast_places,
        "clairvoyant_bound": {
            "avoidable_cost_j": bound.cost_j,
            "score": comparison.bound_score,
            "mean_power_w": bound.mean_power_w,
            "mean_latency_s": bound.mean_latency_s,
        },
        "other_hold": {
            "hold_s": other.hold.as_secs_f64(),
            "price": other.price,
            "best": figures(study, comparison, &other.best),
        },
        "tradeoff": Vec::from_iter(tradeoffs),
        "recommended": comparison.recommended.policy.to_string(),
    })
}

/// A run's figures, and how it does under the comparison's goal.
fn run(study: &Study, comparison: &Comparison, entry: &Entry) -> Value {
    let (criterion, totals) = (&comparison.criterion, &entry.outcome.totals);
    let mut run = figures(study, comparison, entry);
    run["avoidable_cost_j"] = json!(criterion.cost_j(totals));
    run["score"] = json!(entry.score);
    run["meets_goal"] = json!(entry.meets_goal);
    run["classes"] = classes::json(&study.input.trace, &entry.outcome);
    run
}

fn figures(study: &Study, comparison: &Comparison, entry: &Entry) -> Value {
    let outcome = &entry.outcome;
    let watts = entry.steady.mean_power_w();
    json!({
        "policy": entry.policy.to_string(),
        "tuned_on_this_log": entry.is_tuned(),
        "mean_power_w": outcome.totals.mean_power_w(),
        "steady_power_w": watts,
        "steady_latency_s": entry.steady.mean_latency_s(),
        "flash_bytes": entry.policy.footprint().flash_bytes,
        "ram_bytes": entry.policy.footprint().ram_bytes,
        "saving": saving(comparison, watts),
        "mean_latency_s": outcome.totals.mean_latency_s(),
        "p99_latency_s": outcome.p99_latency.as_secs_f64(),
        "max_latency_s": outcome.max_latency.as_secs_f64(),
        "cycles_per_day": entry.steady.total().cycles * DAY_S,
        "lost": outcome.lost,
        "missed": outcome.missed,
        "battery_life_s": study.life_s(watts),
    })
}

fn holdout(holdout: &Holdout) -> Value {
    let run = |policy: &PolicySpec, totals: &Totals| {
        json!({
            "policy": policy.to_string(),
            "mean_power_w": totals.mean_power_w(),
            "mean_latency_s": totals.mean_latency_s(),
            "avoidable_cost_j": holdout.criterion.cost_j(totals),
            "meets_goal": holdout.criterion.is_met(totals),
        })
    };
    json!({
        "rule": run(&PolicySpec::FixedRule(holdout.rule), &holdout.rule_totals),
        "learner": run(&holdout.learner, &holdout.learner_totals),
        "learner_wins": holdout.learner_wins(),
    })
}
