//! `dpm run --json`.

use super::study::Study;
use crate::states::total_label;
use crate::{classes, goal};
use dpm_sim::Outcome;
use dpm_sim::device::Description;
use serde_json::{Map, Value, json};

pub(super) fn object(study: &Study<'_>) -> Value {
    let mut object = figures(study.description, &study.outcome);
    object["trace"] = json!(study.input.name);
    object["policy"] = json!(study.policy.to_string());
    object["classes"] = classes::json(&study.input.trace, &study.outcome);
    object["goal"] = json!(study.goal.map(goal::json));
    object["meets_goal"] = json!(study.excess().map(|excess| excess.is_met()));
    object["goal_excess"] = json!(study.excess().map(|excess| excess.share()));
    object
}

/// What one device's run cost.
pub fn figures(description: &Description, outcome: &Outcome) -> Value {
    let totals = &outcome.totals;
    let states = outcome.states.iter().map(|total| {
        (
            total_label(description, total.state),
            json!({"time_s": total.time.as_secs_f64(), "energy_j": total.energy_j}),
        )
    });
    json!({
        "device": description.name,
        "requests": totals.served + outcome.lost,
        "lost": outcome.lost,
        "missed": outcome.missed,
        "duration_s": totals.duration.as_secs_f64(),
        "energy_j": totals.energy_j,
        "avoidable_energy_j": totals.avoidable_energy_j,
        "mean_power_w": totals.mean_power_w(),
        "mean_latency_s": totals.mean_latency_s(),
        "p99_latency_s": outcome.p99_latency.as_secs_f64(),
        "max_latency_s": outcome.max_latency.as_secs_f64(),
        "sleep_cycles": outcome.sleep_cycles,
        "states": Map::from_iter(states),
    })
}
