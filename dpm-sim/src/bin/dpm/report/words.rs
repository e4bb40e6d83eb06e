//! Goals, battery lives, policies and changes, in words.

use crate::table::percent;
use dpm_sim::board::{BoardScenario, Change, Excess};
use dpm_sim::compare::Entry;
use dpm_sim::text::{figure, printable, seconds, watts};
use dpm_traits::{Goal, Source, Target};

pub const DAY_S: f64 = 86_400.0;

/// Such as `2.50 years` or `40.0 days`.
pub fn life(life_s: f64) -> String {
    match life_s / DAY_S / 365.25 {
        years if years.is_infinite() => "no end".into(),
        years @ 1.0.. => format!("{} years", figure(years)),
        _ => seconds(life_s),
    }
}

pub fn bytes(count: u32) -> String {
    match count {
        ..1_000 => format!("{count} B"),
        _ => format!("{:.1} KB", f64::from(count) / 1e3),
    }
}

/// A policy's name in tables and plots, where the tuned rule's figures would not fit.
pub fn label(entry: &Entry) -> String {
    match entry.is_tuned() {
        true => "tuned fixed-rule".into(),
        false => entry.policy.to_string(),
    }
}

/// What a goal asks for.
pub fn goal(goal: Goal) -> String {
    match goal.target() {
        Target::Price(price) if price.as_picowatts() == 0 => {
            "the least energy that the limits and deadlines allow".into()
        }
        Target::Price(price) => {
            let joules = price.as_watts();
            format!("the least energy, counting {joules} J for each second of waiting")
        }
        Target::Weight(millionths) => {
            let weight = f64::from(millionths) / 1e6;
            format!("weight {weight} on latency against power")
        }
        Target::MeanLatency(most) => format!("the least power within a mean latency of {most}"),
        Target::MeanPower(most) => {
            let most = watts(most.as_watts());
            format!("the least latency within a mean power of {most}")
        }
    }
}

pub fn kept(is_kept: bool) -> &'static str {
    if is_kept { "kept" } else { "not kept" }
}

/// Whether a mean was kept, and how far over or under its goal it is.
pub fn verdict(goal: Goal, excess: Excess) -> String {
    let (name, unit): (_, fn(f64) -> String) = match goal.target() {
        Target::MeanPower(_) => ("power", watts),
        _ => ("latency", seconds),
    };
    let side = match percent(excess.share().abs()) {
        share if share == "0.0%" => "at".into(),
        share if excess.share() > 0.0 => format!("{share} over"),
        share => format!("{share} under"),
    };
    let (kept, reached) = (kept(excess.is_met()), unit(excess.reached));
    format!("{kept}: the mean {name} of {reached} is {side} the goal")
}

pub fn change(scenario: &BoardScenario, change: &Change) -> String {
    let Some(index) = change.part() else {
        return "halve the baseline".into();
    };
    let (part, trace) = (&scenario.board().parts[index], scenario.part(index).trace);
    let of = |source: &Option<Source>| match source.and_then(|source| trace.source_name(source)) {
        Some(name) => printable(name),
        None if trace.has_sources() => "the requests with no source".into(),
        None => "the requests".into(),
    };
    let what = match change {
        Change::Policy(_, policy) => format!("use the policy {}", printable(&policy.to_string())),
        Change::DoubleDeadlines(_, source) => format!("double the deadlines of {}", of(source)),
        Change::NoWait(_, source) => format!("the deadline of {}", of(source)),
        Change::Hold(_, hold) => format!("hold requests for up to {}", seconds(hold.as_secs_f64())),
        Change::EarlyRelease(_) => "release early, with no tail".into(),
        Change::HalveService(_, None) => "halve the service time".into(),
        Change::HalveService(_, Some(activity)) => {
            let name = &part.description.activity_names[usize::from(activity.number())];
            format!("halve the service time of {name}")
        }
        Change::HalfAsOften(_, source) => format!("run {} half as often", of(source)),
        other => format!("{other:?}"),
    };
    format!("{}: {what}", part.name)
}
