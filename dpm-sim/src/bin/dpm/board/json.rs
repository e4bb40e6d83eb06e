//! `--json`, for a board.

use super::study::{Study, USES};
use super::words::{self, DAY_S, LEFT_OUT};
use crate::{classes, goal, run};
use dpm_sim::board::{BoardComparison, BoardOutcome};
use serde_json::{Map, Value, json};

pub fn run(study: &Study<'_>) -> Value {
    let board = study.board();
    let parts = board.parts.iter().zip(&study.outcome.parts).enumerate();
    let parts = parts.map(|(index, (part, outcome))| {
        let mut object = run::json::figures(&part.description, outcome);
        object["classes"] = classes::json(study.scenario.part(index).trace, outcome);
        let shares = USES.into_iter().zip(study.shares(outcome));
        object["policy"] = json!(part.policy.to_string());
        object["share"] = json!(study.share(outcome.totals.energy_j));
        object["shares"] = Value::from_iter(shares);
        (part.name.clone(), object)
    });
    let mut object = figures(study, study.outcome);
    object["board"] = json!(board.name);
    object["trace"] = json!(study.input.name);
    object["goal"] = json!(study.goal.map(goal::json));
    object["baseline_w"] = json!(board.baseline_w);
    object["self_discharge_w"] = json!(board.battery.map(|battery| battery.leak_w()));
    object["battery_life_note"] = json!(board.battery.map(|_| LEFT_OUT.replace('\n', " ")));
    object["parts"] = Map::from_iter(parts).into();
    object
}

pub fn comparison(study: &Study<'_>, comparison: &BoardComparison, rust: &str) -> Value {
    let changes = comparison.savings.iter().map(|saving| {
        json!({
            "change": words::change(study.scenario, &saving.change),
            "part": saving.change.part().map(|index| &study.board().parts[index].name),
            "power_saved_w": saving.power_w,
            "days_added": study.added_s(comparison, saving).map(|added_s| added_s / DAY_S),
            "mean_latency_s": saving.mean_latency_s.map(|(_, after)| after),
        })
    });
    let policies = comparison.uniform.iter().map(|run| {
        let mut object = figures(study, &run.outcome);
        object["policy"] = json!(run.policy);
        object
    });
    let mut object = run(study);
    object["changes"] = changes.collect();
    object["policies"] = policies.collect();
    object["rust"] = json!(rust);
    object
}

fn figures(study: &Study<'_>, outcome: &BoardOutcome) -> Value {
    let (totals, parts, excess) = (&outcome.totals, &outcome.parts, study.excess(outcome));
    let max_latency = parts.iter().map(|part| part.max_latency).max();
    json!({
        "requests": totals.served + outcome.lost(),
        "lost": outcome.lost(),
        "missed": outcome.missed(),
        "duration_s": totals.duration.as_secs_f64(),
        "energy_j": totals.energy_j,
        "mean_power_w": totals.mean_power_w(),
        "battery_life_s": study.life_s(outcome),
        "mean_latency_s": totals.mean_latency_s(),
        "max_latency_s": max_latency.unwrap_or_default().as_secs_f64(),
        "sleep_cycles": parts.iter().map(|part| part.sleep_cycles).sum::<u64>(),
        "meets_goal": excess.map(|excess| excess.is_met()),
        "goal_excess": excess.map(|excess| excess.share()),
    })
}
