//! The figures at the head of a report, and the notes on them.

use super::words::{self, life};
use crate::study::Study;
use crate::table::percent;
use dpm_sim::MOST_WAITERS;
use dpm_sim::board::StoreOutcome;
use dpm_sim::text::{counted, figure, seconds, watts};
use dpm_traits::Duration;

type Lines = Vec<(&'static str, String)>;

pub fn lines(study: &Study) -> Lines {
    let (outcome, totals) = (&study.outcome, &study.outcome.totals);
    let steady = study.long_run().filter(|_| !study.is_lone_run());
    let mut lines = Vec::new();
    if let Some(store) = &outcome.store {
        lines.extend(harvest(study, store));
    }
    if let Some(steady) = steady {
        lines.extend(battery_life(study, steady.mean_power_w()));
        lines.push(("mean power", watts(steady.mean_power_w())));
        lines.push(("mean latency", seconds(steady.mean_latency_s())));
    } else {
        lines.push(("mean power", watts(totals.mean_power_w())));
        lines.push(("mean latency", seconds(totals.mean_latency_s())));
    }
    if study.steady.is_some() {
        let period = seconds(study.scenario.period().as_secs_f64());
        lines.push((
            "long run",
            format!("the log repeats every {period} (--duration)"),
        ));
    }
    let skipped = match study.scenario.has_optional() {
        true => format!(", {} skipped", outcome.skipped()),
        false => String::new(),
    };
    let requests = format!(
        "{} in {}, {} lost, {} missed{skipped}",
        totals.served + outcome.lost() + outcome.skipped(),
        seconds(totals.duration.as_secs_f64()),
        outcome.lost(),
        counted(outcome.missed() as usize, "deadline"),
    );
    lines.push(("requests", requests));
    if study.is_lone_run() {
        lines.extend(device_pass(study));
    }
    lines.extend(goal(study));
    lines
}

fn battery_life(study: &Study, mean_power_w: f64) -> Option<(&'static str, String)> {
    let (battery, life_s) = (study.board().battery?, study.life_s(mean_power_w)?);
    let leak = match battery.leak_w() {
        0.0 => "no self-discharge, since none is given".into(),
        leak_w => format!("{} of self-discharge", watts(leak_w)),
    };
    let usable = match battery.usable * battery.charge {
        1.0 => String::new(),
        share => format!(" on {} of the capacity", percent(share)),
    };
    Some((
        "battery life",
        format!("{}{usable}, with {leak}", life(life_s)),
    ))
}

fn harvest(study: &Study, store: &StoreOutcome) -> Lines {
    let Some(harvest) = &study.board().harvest else {
        return Vec::new();
    };
    let dark = match store.dark {
        Duration::ZERO => "never".into(),
        dark => seconds(dark.as_secs_f64()),
    };
    let mean_w = harvest.mean_power_w();
    let spilled = percent(store.spilled_j / store.harvested_j.max(f64::MIN_POSITIVE));
    let mut lines = vec![
        ("dark", dark),
        ("lowest charge", percent(store.lowest_charge)),
        (
            "harvest",
            format!(
                "{} from {}, of which {spilled} finds the store full",
                watts(mean_w),
                harvest.name
            ),
        ),
    ];
    if let Some(sizes) = study.advice.as_ref().and_then(|advice| advice.sizes) {
        let store = (sizes.capacity_j).map_or("none is enough for this harvest".into(), |joules| {
            format!(
                "{} J keeps the needed work going on this harvest",
                figure(joules)
            )
        });
        let least = (sizes.scale).map_or("none is enough for this store".into(), |scale| {
            let (mean, scale) = (watts(mean_w * scale / harvest.scale), figure(scale));
            format!("{mean} (scale = {scale}) keeps it going on this store")
        });
        lines.extend([("least store", store), ("least harvest", least)]);
    }
    lines
}

fn device_pass(study: &Study) -> Lines {
    let (outcome, part) = (&study.outcome.parts[0], study.scenario.part(0));
    let wait = seconds(part.limits.worst_case_wait(part.device).as_secs_f64());
    let unless = match part.trace.has_deadlines() {
        true => ", unless a deadline allows longer",
        false => "",
    };
    vec![
        ("energy", format!("{} J", figure(outcome.totals.energy_j))),
        ("max latency", seconds(outcome.max_latency.as_secs_f64())),
        ("wait bound", format!("{wait} until awake{unless}")),
        ("sleep cycles", outcome.sleep_cycles.to_string()),
    ]
}

fn goal(study: &Study) -> Lines {
    let Some(goal) = study.goal else {
        return Vec::new();
    };
    let mut lines = vec![("goal", words::goal(goal))];
    if study
        .ranking()
        .is_some_and(|ranking| !ranking.tradeoffs.is_empty())
    {
        lines[0].1 += "; none was given, so this is the middle of the trade-off";
    }
    if let Some((steady, excess)) = study.steady.as_ref().zip(study.steady_excess()) {
        let total = steady.total();
        let price = match total.skipped / (total.served + total.skipped) {
            skipped if skipped > 0.0 => format!("0, with {} of requests skipped", percent(skipped)),
            _ => format!("{} J/s", figure(steady.price)),
        };
        let steers = study
            .board()
            .parts
            .iter()
            .any(|part| part.policy.needs_goal());
        lines.push(("in the end", words::verdict(goal, excess)));
        lines.extend((steers || total.skipped > 0.0).then_some(("at the price", price)));
    }
    if let Some(excess) = study.pass_excess().filter(|_| study.advice.is_none()) {
        lines.push(("in this pass", words::verdict(goal, excess)));
        lines.extend(study.owed().filter(|&owed| owed > 0.0).map(|owed| {
            let owed = match study.has_power_goal() {
                true => format!("{} J", figure(owed)),
                false => format!("{} of waiting", seconds(owed)),
            };
            ("still owed", owed)
        }));
    }
    lines
}

/// What a battery life leaves out, if one is given.
pub fn left_out(study: &Study) -> Option<String> {
    let battery = study.battery()?;
    let rest = match study.board().is_device() {
        true => "the rest of the board, self-discharge and regulators, which --board counts",
        false => "retries, and whatever is in neither the parts nor the baseline",
    };
    let usable = match battery.usable {
        1.0 => {
            ";\nand what cold, age and the cut-off voltage take, which is a board's battery.usable"
        }
        _ => "",
    };
    Some(format!("{rest}{usable}"))
}

pub fn notes(study: &Study) -> Vec<String> {
    let board = study.board();
    let mut notes = Vec::from_iter(left_out(study).map(|left_out| match study.steady {
        Some(_) => {
            format!("The battery life is for this traffic throughout. It leaves out {left_out}.")
        }
        None => "All requests arrive at once, so a battery life needs a --duration.".into(),
    }));
    if let Some(more) = &study.one_more_request
        && let Some(part) = more.change.part()
    {
        let requests = counted(study.scenario.part(part).trace.len(), "request");
        let (name, more_w) = (&board.parts[part].name, -more.power_w);
        let effect = match study
            .life_s(study.power_w())
            .zip(study.life_s(study.power_w() + more_w))
        {
            Some((before, after)) => {
                format!(", and take {} off the battery life", life(before - after))
            }
            None => String::new(),
        };
        notes.push(format!(
            "A few requests decide this answer: the log has only {requests} for {name}.\nOne more would add {} to the power{effect}.",
            percent(study.share(more_w)),
        ));
    }
    for part in board.parts.iter().filter(|part| part.regulator.is_guessed) {
        notes.push(format!(
            "The supply of {} is over the board's, so its regulator counts as {:.0}% efficient; set regulator.efficiency.",
            part.name,
            100.0 * part.regulator.efficiency,
        ));
    }
    let waiting = study.steady.iter().flat_map(|steady| &steady.parts);
    for (part, rates) in board.parts.iter().zip(waiting) {
        if study.advice.is_some() && rates.most_waiting > MOST_WAITERS {
            notes.push(format!(
                "Up to {} requests wait for {}, and Managed has room for {MOST_WAITERS} callers: let one task queue them.",
                rates.most_waiting, part.name,
            ));
        }
    }
    notes.extend(study.input.unused_draws.iter().map(|title| {
        format!("The log's column {title} was not used: energy comes from the devices' figures.")
    }));
    notes
}
