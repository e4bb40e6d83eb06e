//! A goal, and whether it was kept, in words and in JSON.

use crate::table::percent;
use dpm_sim::compare::Excess;
use dpm_sim::text::{seconds, watts};
use dpm_traits::{Goal, Target};
use serde_json::{Value, json};

pub fn json(goal: Goal) -> Value {
    match goal.target() {
        Target::Price(price) => json!({"price": price.as_watts()}),
        Target::Weight(millionths) => json!({"weight": f64::from(millionths) / 1e6}),
        Target::MeanLatency(latency) => json!({"mean_latency_s": latency.as_secs_f64()}),
        Target::MeanPower(power) => json!({"mean_power_w": power.as_watts()}),
    }
}

/// Whether a mean was kept, and how far over or under its goal it is.
pub fn verdict(goal: Goal, excess: Excess) -> String {
    let (name, unit): (_, fn(f64) -> String) = match goal.target() {
        Target::MeanPower(_) => ("power", watts),
        _ => ("latency", seconds),
    };
    format!(
        "{}: the mean {name} of {} is {} {} the goal of {}",
        if excess.is_met() { "kept" } else { "not kept" },
        unit(excess.reached),
        percent(excess.share().abs()),
        if excess.share() > 0.0 {
            "over"
        } else {
            "under"
        },
        unit(excess.most),
    )
}
