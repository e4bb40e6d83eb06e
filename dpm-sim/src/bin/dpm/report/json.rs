//! `--json`.

use super::words::{self, DAY_S};
use super::{classes, figures, ranking_json};
use crate::states::total_label;
use crate::study::{Advice, Study};
use dpm_sim::PolicySpec;
use dpm_sim::board::{Excess, Rates, Steady, Uniform};
use dpm_traits::{Goal, Target};
use serde_json::{Map, Value, json};

pub fn object(study: &Study) -> Value {
    let (board, outcome, totals) = (study.board(), &study.outcome, &study.outcome.totals);
    let mut parts =
        (0..board.parts.len()).map(|index| (board.parts[index].name.clone(), part(study, index)));
    let max_latency = outcome.parts.iter().map(|part| part.max_latency).max();
    let mut object = match board.is_device() {
        true => parts.next().unwrap_or_default().1,
        false => json!({
            "board": board.name,
            "requests": totals.served + outcome.lost() + outcome.skipped(),
            "lost": outcome.lost(),
            "skipped": outcome.skipped(),
            "missed": outcome.missed(),
            "duration_s": totals.duration.as_secs_f64(),
            "energy_j": totals.energy_j,
            "mean_power_w": totals.mean_power_w(),
            "mean_latency_s": totals.mean_latency_s(),
            "max_latency_s": max_latency.unwrap_or_default().as_secs_f64(),
            "sleep_cycles": outcome.parts.iter().map(|part| part.sleep_cycles).sum::<u64>(),
            "baseline_w": board.baseline_w,
            "self_discharge_w": board.battery.map(|battery| battery.leak_w()),
            "dark_s": outcome.store.as_ref().map_or(0.0, |store| store.dark.as_secs_f64()),
            "parts": Map::from_iter(parts),
        }),
    };
    let excess = match study.advice {
        Some(_) => study.steady_excess(),
        None => study.pass_excess(),
    };
    let is_power = study.has_power_goal();
    let steady = study.steady.as_ref();
    let left_out = figures::left_out(study).map(|text| text.replace('\n', " "));
    let more = json!({
        "trace": study.input.name,
        "goal": study.goal.map(goal),
        "meets_goal": excess.map(|excess| excess.is_met()),
        "goal_excess": excess.map(|excess| excess.share()),
        "owed_j": study.owed().filter(|_| is_power),
        "owed_s": study.owed().filter(|_| !is_power),
        "period_s": steady.map(|_| study.scenario.period().as_secs_f64()),
        "steady_power_w": steady.map(Steady::mean_power_w),
        "steady_latency_s": steady.map(Steady::mean_latency_s),
        "steady_price": steady.map(|steady| steady.price),
        "battery_life_s": steady.and_then(|steady| study.life_s(steady.mean_power_w())),
        "battery_life_note": left_out.as_ref().map(|text| format!("It leaves out {text}.")),
        "battery_life_leaves_out": left_out,
        "one_more_request_w": study.one_more_request.as_ref().map(|more| -more.power_w),
        "notes": figures::notes(study),
    });
    extend(&mut object, more);
    if let Some(store) = &outcome.store {
        let store = json!({
            "lowest_charge": store.lowest_charge,
            "harvested_j": store.harvested_j,
            "spilled_j": store.spilled_j,
            "leaked_j": store.leaked_j,
            "final_charge_j": store.charge_j,
        });
        extend(&mut object, store);
    }
    if let Some(advice) = &study.advice {
        extend(&mut object, self::advice(study, advice));
    }
    if let Some(ranking) = study.ranking() {
        extend(&mut object, ranking_json::object(study, ranking));
    }
    object
}

fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

fn goal(goal: Goal) -> Value {
    match goal.target() {
        Target::Price(price) => json!({"price": price.as_watts()}),
        Target::Weight(millionths) => json!({"weight": f64::from(millionths) / 1e6}),
        Target::MeanLatency(latency) => json!({"mean_latency_s": latency.as_secs_f64()}),
        Target::MeanPower(power) => json!({"mean_power_w": power.as_watts()}),
    }
}

fn part(study: &Study, index: usize) -> Value {
    let (part, outcome) = (&study.board().parts[index], &study.outcome.parts[index]);
    let (description, totals, uses_w) = (&part.description, &outcome.totals, study.uses_w()[index]);
    let spent = |time: dpm_traits::Duration, energy_j| json!({"time_s": time.as_secs_f64(), "energy_j": energy_j});
    let states = (outcome.states.iter()).map(|total| {
        (
            total_label(description, total.state),
            spent(total.time, total.energy_j),
        )
    });
    let activities = (description.activity_names.iter().zip(&outcome.activities))
        .map(|(name, total)| (name.clone(), spent(total.time, total.energy_j)));
    let shares = Rates::USES
        .into_iter()
        .zip(uses_w.map(|watts| study.share(watts)));
    let mut object = json!({
        "device": description.name,
        "policy": part.policy.to_string(),
        "requests": outcome.requests(),
        "lost": outcome.lost,
        "skipped": outcome.skipped,
        "missed": outcome.missed,
        "duration_s": totals.duration.as_secs_f64(),
        "energy_j": totals.energy_j,
        "avoidable_energy_j": totals.avoidable_energy_j,
        "mean_power_w": totals.mean_power_w(),
        "steady_power_w": study.steady.as_ref().map(|steady| steady.parts[index].power_w()),
        "mean_latency_s": totals.mean_latency_s(),
        "p99_latency_s": outcome.p99_latency.as_secs_f64(),
        "max_latency_s": outcome.max_latency.as_secs_f64(),
        "sleep_cycles": outcome.sleep_cycles,
        "states": Map::from_iter(states),
        "activities": Map::from_iter(activities),
        "classes": classes::json(study.scenario.part(index).trace, outcome),
        "share": study.share(uses_w.iter().sum()),
        "shares": Value::from_iter(shares),
    });
    if let Some(advice) = &study.advice {
        extend(
            &mut object,
            recommended(&advice.comparison.recommended[index]),
        );
    }
    object
}

fn recommended(policy: &PolicySpec) -> Value {
    json!({
        "recommended": policy.to_string(),
        "flash_bytes": policy.footprint().flash_bytes,
        "ram_bytes": policy.footprint().ram_bytes,
    })
}

fn advice(study: &Study, advice: &Advice) -> Value {
    let comparison = &advice.comparison;
    let changes = comparison.savings.iter().map(|saving| {
        json!({
            "change": words::change(&study.scenario, &saving.change),
            "part": saving.change.part().map(|index| &study.board().parts[index].name),
            "power_saved_w": saving.power_w,
            "days_added": study.added_s(comparison, saving).map(|added_s| added_s / DAY_S),
            "mean_latency_s": saving.mean_latency_s.map(|(_, after)| after),
        })
    });
    let idle =
        (comparison.idle_deadlines.iter()).map(|idle| words::change(&study.scenario, &idle.change));
    json!({
        "changes": Vec::from_iter(changes),
        "deadlines_that_buy_nothing": Vec::from_iter(idle),
        "policies": Vec::from_iter(comparison.uniform.iter().map(|run| uniform(study, run))),
        "smallest_store_j": advice.sizes.and_then(|sizes| sizes.capacity_j),
        "smallest_harvest_scale": advice.sizes.and_then(|sizes| sizes.scale),
        "rust": advice.rust,
    })
}

/// The long run of one policy on every part. Its counts are for one period.
fn uniform(study: &Study, run: &Uniform) -> Value {
    let (total, power_w) = (run.steady.total(), run.steady.mean_power_w());
    let period_s = study.scenario.period().as_secs_f64();
    let excess = study.goal.and_then(|goal| Excess::of(goal, &run.steady));
    // Any loss at all shows.
    let count = |rate: f64| (rate * period_s).round().max(f64::from(rate > 0.0)) as u64;
    json!({
        "policy": run.policy,
        "requests": count(total.served + total.lost + total.skipped),
        "lost": count(total.lost),
        "skipped": count(total.skipped),
        "missed": count(total.missed),
        "sleep_cycles": count(total.cycles),
        "duration_s": period_s,
        "energy_j": power_w * period_s,
        "mean_power_w": power_w,
        "steady_power_w": power_w,
        "battery_life_s": study.life_s(power_w),
        "mean_latency_s": total.mean_latency_s(),
        "meets_goal": excess.map(|excess| excess.is_met()),
        "goal_excess": excess.map(|excess| excess.share()),
    })
}
