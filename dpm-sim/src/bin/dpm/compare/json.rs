//! `dpm compare --json`.

use super::study::{LEFT_OUT, Study, cycles_per_day};
use crate::{classes, goal};
use dpm_sim::compare::{Entry, Holdout};
use dpm_sim::{PolicySpec, Totals};
use serde_json::{Value, json};

pub fn object(study: &Study<'_>) -> Value {
    let (comparison, bound) = (&study.comparison, study.bound());
    let skipped = comparison
        .skipped
        .iter()
        .map(|(policy, why)| json!({"policy": policy.to_string(), "reason": why.to_string()}));
    let tradeoffs = comparison.tradeoffs.iter().map(
        |tradeoff| json!({"price": tradeoff.price, "best": figures(study, &tradeoff.recommended)}),
    );
    let tuned = comparison.ranking.iter().find(|entry| entry.is_tuned());
    let other = &comparison.other_hold;
    json!({
        "trace": study.input.name,
        "device": study.description.name,
        "requests": study.input.trace.len(),
        "goal": goal::json(comparison.goal),
        "goal_given": comparison.tradeoffs.is_empty(),
        "policies": Vec::from_iter(comparison.ranking.iter().map(|entry| run(study, entry))),
        "skipped": Vec::from_iter(skipped),
        "tuned_rule": tuned.map(|entry| run(study, entry)),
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
            "best": figures(study, &other.best),
        },
        "tradeoff": Vec::from_iter(tradeoffs),
        "battery_life_leaves_out": study.battery_j.map(|_| LEFT_OUT),
        "recommended": comparison.recommended.policy.to_string(),
        "rust": study.rust_lines(),
    })
}

/// A run's figures, and how it does under the comparison's goal.
fn run(study: &Study<'_>, entry: &Entry) -> Value {
    let (criterion, totals) = (&study.comparison.criterion, &entry.outcome.totals);
    let mut run = figures(study, entry);
    run["avoidable_cost_j"] = json!(criterion.cost_j(totals));
    run["score"] = json!(entry.score);
    run["meets_goal"] = json!(criterion.is_met(totals));
    run["classes"] = classes::json(&study.input.trace, &entry.outcome);
    run
}

fn figures(study: &Study<'_>, entry: &Entry) -> Value {
    let outcome = &entry.outcome;
    let watts = outcome.totals.mean_power_w();
    json!({
        "policy": entry.policy.to_string(),
        "tuned_on_this_log": entry.is_tuned(),
        "mean_power_w": watts,
        "saving": study.saving(watts),
        "mean_latency_s": outcome.totals.mean_latency_s(),
        "p99_latency_s": outcome.p99_latency.as_secs_f64(),
        "max_latency_s": outcome.max_latency.as_secs_f64(),
        "cycles_per_day": cycles_per_day(outcome),
        "lost": outcome.lost,
        "missed": outcome.missed,
        "battery_life_s": study.battery_life_s(watts),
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
