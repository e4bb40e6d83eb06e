//! What to use, and whether to grant a hold.

use super::study::Study;
use crate::table::percent;
use dpm_sim::Outcome;
use dpm_sim::compare::{Comparison, Entry};
use dpm_sim::text::{seconds, watts};

fn result(study: &Study<'_>, outcome: &Outcome) -> String {
    let power = outcome.totals.mean_power_w();
    let (saving, latency) = (
        percent(study.saving(power)),
        seconds(outcome.totals.mean_latency_s()),
    );
    format!(
        "{}, a saving of {saving}, at a mean latency of {latency}",
        watts(power)
    )
}

pub fn recommendation(study: &Study<'_>) -> String {
    let Entry {
        policy, outcome, ..
    } = &study.comparison.ranking[0];
    let result = result(study, outcome);
    if study.comparison.criterion.is_met(&outcome.totals) {
        format!("Recommended: {policy}. It uses {result}.")
    } else {
        format!("No policy meets this goal. The closest is {policy}, which uses {result}.")
    }
}

pub fn hold(study: &Study<'_>) -> String {
    let Comparison {
        criterion,
        ranking,
        other_hold: other,
        tradeoffs,
        ..
    } = &study.comparison;
    let (hold, policy, result) = (
        other.hold,
        &other.best.policy,
        result(study, &other.best.outcome),
    );
    if hold.is_zero() {
        return format!("Without the hold, the best would be {policy}: {result}.");
    }
    let held = &other.best.outcome.totals;
    let unheld = &tradeoffs
        .first()
        .map_or(ranking, |cheapest| &cheapest.ranking)[0]
        .outcome
        .totals;
    // A gain of under a hundredth is not worth the risk of a hold.
    let saves = held.mean_power_w() < 0.99 * unheld.mean_power_w();
    let quickens = held.mean_latency_s() < 0.99 * unheld.mean_latency_s();
    let flags = format!("--hold {}", hold.as_secs_f64());
    let flags = match other.price {
        Some(price) if saves => format!("{flags} --price {price}"),
        None if (saves || quickens) && criterion.order(held, unheld).is_lt() => flags,
        Some(_) => return format!("A hold of {hold} would save no more."),
        None => return format!("A hold of {hold} would add nothing toward this goal."),
    };
    format!(
        "With {flags}, {policy} would use {result}.\nGrant a hold only if callers go on without an answer."
    )
}
