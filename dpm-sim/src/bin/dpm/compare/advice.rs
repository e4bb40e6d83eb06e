//! What to use, and whether to grant a hold.

use super::study::{Study, label};
use crate::table::percent;
use dpm_sim::compare::{Comparison, Entry, Excess, Holdout};
use dpm_sim::text::{counted, figure, seconds, watts};
use dpm_sim::{Outcome, Totals};

/// The recommendation first.
pub fn lines(study: &Study<'_>) -> Vec<String> {
    let lines = [
        Some(recommendation(study)),
        tuning(study),
        deadlines(study),
        hold(study),
    ];
    lines.into_iter().flatten().collect()
}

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

fn recommendation(study: &Study<'_>) -> String {
    let Entry {
        policy, outcome, ..
    } = &study.comparison.recommended;
    let result = result(study, outcome);
    if study.comparison.criterion.is_met(&outcome.totals) {
        format!("Recommended: {policy}. It uses {result}.")
    } else {
        format!("No policy meets this goal. The closest is {policy}, which uses {result}.")
    }
}

/// How far the tuned rule can be trusted, if it ranks first.
fn tuning(study: &Study<'_>) -> Option<String> {
    const TUNED: &str =
        "That rule was tuned on this log, and does not follow traffic that changes.";
    let comparison = &study.comparison;
    let Some(holdout) = &comparison.holdout else {
        return comparison.recommended.is_tuned().then(|| TUNED.into());
    };
    let [rule, learner] = [&holdout.rule_totals, &holdout.learner_totals]
        .map(|totals| held_out(study, holdout, totals));
    let (lead, verb) = if holdout.learner_wins() {
        (
            "The fixed rule ranks first only because it was tuned on this log.",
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

fn held_out(study: &Study<'_>, holdout: &Holdout, totals: &Totals) -> String {
    let (power, latency) = (
        watts(totals.mean_power_w()),
        seconds(totals.mean_latency_s()),
    );
    let excess = Excess::new(study.comparison.goal, totals).filter(|excess| !excess.is_met());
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
fn deadlines(study: &Study<'_>) -> Option<String> {
    let missed = study.comparison.recommended.outcome.missed;
    let ranking = study.comparison.ranking.iter();
    let safest = ranking.min_by_key(|entry| entry.outcome.missed)?;
    let misses = format!("It misses {}", counted(missed as usize, "deadline"));
    if missed > safest.outcome.missed {
        let (policy, fewest) = (&safest.policy, safest.outcome.missed);
        let result = result(study, &safest.outcome);
        Some(format!(
            "{misses}. To miss {fewest}, choose {policy}, which uses {result}."
        ))
    } else {
        (missed > 0).then(|| format!("{misses}, and no other policy misses fewer."))
    }
}

fn hold(study: &Study<'_>) -> Option<String> {
    let Comparison {
        criterion,
        recommended,
        other_hold: other,
        tradeoffs,
        ..
    } = &study.comparison;
    let (hold, result) = (other.hold, result(study, &other.best.outcome));
    let policy = label(&other.best);
    if hold.is_zero() {
        let is_granted = !study.scenario.limits.hold().is_zero();
        return is_granted
            .then(|| format!("Without the hold, the best would be {policy}: {result}."));
    }
    let unheld = tradeoffs
        .first()
        .map_or(recommended, |cheapest| &cheapest.recommended);
    let (held, unheld) = (&other.best.outcome.totals, &unheld.outcome.totals);
    // A gain of under a hundredth is not worth the risk of a hold.
    let saves = held.mean_power_w() < 0.99 * unheld.mean_power_w();
    let quickens = held.mean_latency_s() < 0.99 * unheld.mean_latency_s();
    let flags = format!("--hold {}", hold.as_secs_f64());
    let flags = match other.price {
        Some(price) if saves => format!("{flags} --price {price}"),
        None if (saves || quickens) && criterion.order(held, unheld).is_lt() => flags,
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
