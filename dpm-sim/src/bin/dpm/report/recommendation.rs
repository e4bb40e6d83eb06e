//! What to use, and whether to grant a hold.

use super::words::{bytes, label};
use crate::study::Study;
use crate::table::percent;
use dpm_sim::compare::{Comparison, Entry, Excess, Holdout};
use dpm_sim::text::{counted, figure, seconds, watts};
use dpm_sim::{PolicySpec, Totals};
use dpm_traits::Target;

/// The recommendation first.
pub fn lines(study: &Study, comparison: &Comparison) -> Vec<String> {
    let lines = [
        Some(recommendation(comparison)),
        tuning(comparison),
        deadlines(comparison),
        hold(study, comparison),
    ];
    lines.into_iter().flatten().collect()
}

/// The share of always-on's mean power that `watts` saves, in the long run.
pub fn saving(comparison: &Comparison, watts: f64) -> f64 {
    let always_on = (comparison.ranking.iter()).find(|entry| entry.policy == PolicySpec::AlwaysOn);
    1.0 - watts / always_on.map_or(watts, |entry| entry.steady.mean_power_w())
}

fn result(comparison: &Comparison, entry: &Entry) -> String {
    let power_w = entry.steady.mean_power_w();
    format!(
        "{}, a saving of {}, at a mean latency of {}",
        watts(power_w),
        percent(saving(comparison, power_w)),
        seconds(entry.steady.mean_latency_s()),
    )
}

fn recommendation(comparison: &Comparison) -> String {
    let best = &comparison.recommended;
    let (policy, result) = (&best.policy, result(comparison, best));
    if !best.meets_goal {
        return format!("No policy meets this goal. The closest is {policy}, which uses {result}.");
    }
    let footprint = policy.footprint();
    format!(
        "Recommended: {policy}. It uses {result}.\n\
         No smaller policy comes within 1% of the best. On a Cortex-M4F it adds {} of flash and {} of RAM.",
        bytes(footprint.flash_bytes),
        bytes(footprint.ram_bytes),
    )
}

/// How far the tuned rule can be trusted, if it would be recommended.
fn tuning(comparison: &Comparison) -> Option<String> {
    const TUNED: &str =
        "That rule was tuned on this log, and does not follow traffic that changes.";
    let Some(holdout) = &comparison.holdout else {
        return comparison.recommended.is_tuned().then(|| TUNED.into());
    };
    let [rule, learner] = [&holdout.rule_totals, &holdout.learner_totals]
        .map(|totals| held_out(comparison, holdout, totals));
    let (lead, verb) = if holdout.learner_wins() {
        (
            "The fixed rule does best only because it was tuned on this log.",
            "loses to",
        )
    } else {
        (TUNED, "does no worse than")
    };
    Some(format!(
        "{lead}\nTuned on the first half, it {verb} {} on the second: {rule}, against {learner}.",
        holdout.learner
    ))
}

fn held_out(comparison: &Comparison, holdout: &Holdout, totals: &Totals) -> String {
    let (power, latency) = (
        watts(totals.mean_power_w()),
        seconds(totals.mean_latency_s()),
    );
    let excess = Excess::new(comparison.goal, totals).filter(|excess| !excess.is_met());
    match (holdout.criterion.cost_j(totals), excess) {
        (_, Some(excess)) => format!(
            "{power} at {latency} ({} over the goal)",
            percent(excess.share())
        ),
        _ if !holdout.criterion.is_met(totals) => "lost requests".into(),
        (Some(cost_j), _) => format!("a cost of {} J", figure(cost_j)),
        (None, None) => format!("{power} at {latency}"),
    }
}

/// Names the best policy that misses the fewest deadlines, if the recommended one misses more.
fn deadlines(comparison: &Comparison) -> Option<String> {
    let missed = comparison.recommended.outcome.missed;
    let ranking = comparison.ranking.iter();
    let safest = ranking.min_by_key(|entry| entry.outcome.missed)?;
    let misses = format!("It misses {}", counted(missed as usize, "deadline"));
    if missed > safest.outcome.missed {
        let (policy, fewest) = (&safest.policy, safest.outcome.missed);
        let result = result(comparison, safest);
        Some(format!(
            "{misses}. To miss {fewest}, choose {policy}, which uses {result}."
        ))
    } else {
        (missed > 0).then(|| format!("{misses}, and no other policy misses fewer."))
    }
}

fn hold(study: &Study, comparison: &Comparison) -> Option<String> {
    let Comparison {
        recommended,
        other_hold: other,
        tradeoffs,
        ..
    } = comparison;
    let (hold, result) = (other.hold, result(comparison, &other.best));
    let policy = label(&other.best);
    if hold.is_zero() {
        let is_granted = !study.scenario.limits.hold().is_zero();
        return is_granted
            .then(|| format!("Without the hold, the best would be {policy}: {result}."));
    }
    let unheld = tradeoffs
        .first()
        .map_or(recommended, |cheapest| &cheapest.recommended);
    let (held, unheld) = (&other.best.steady, &unheld.steady);
    // A gain of under a hundredth is not worth the risk of a hold.
    let saves = held.mean_power_w() < 0.99 * unheld.mean_power_w();
    let quickens = held.mean_latency_s() < 0.99 * unheld.mean_latency_s();
    let is_better = match comparison.goal.target() {
        _ if !recommended.meets_goal => true,
        Target::MeanLatency(_) => saves,
        Target::MeanPower(_) => quickens,
        _ => held.total().cost_w(held.price) < 0.99 * unheld.total().cost_w(held.price),
    };
    let flags = format!("--hold {}", hold.as_secs_f64());
    let flags = match other.price {
        Some(price) if saves => format!("{flags} --price {price}"),
        None if is_better && other.best.meets_goal => flags,
        Some(_) => return Some(format!("A hold of {hold} would save no more.")),
        None => {
            return Some(format!(
                "A hold of {hold} would add nothing toward this goal."
            ));
        }
    };
    Some(format!(
        "With {flags}, {policy} would use {result}.\nGrant a hold only if callers go on without an answer."
    ))
}
