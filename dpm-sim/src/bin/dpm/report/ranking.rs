//! Every policy on one device, beside what hindsight allows.

use super::blocks::Block;
use super::recommendation::{self, saving};
use super::words::{DAY_S, label, life};
use crate::study::Study;
use crate::table::{Table, percent};
use dpm_sim::compare::{Comparison, Entry, Tradeoff};
use dpm_sim::text::{figure, seconds, watts};
use dpm_sim::{PolicyError, PolicySpec};
use dpm_traits::{Duration, Target};

pub fn blocks(study: &Study, comparison: &Comparison) -> [Block; 5] {
    let each_price = "The policy to use at each price of waiting (choose one with --price)";
    [
        Block::Advice(recommendation::lines(study, comparison)),
        Block::Notes(setting(study, comparison)),
        Block::Ranking("Every policy".into(), policies(study, comparison)),
        Block::Notes(footnotes(study, comparison)),
        Block::Table(each_price.into(), tradeoff(study, comparison)),
    ]
}

/// The clairvoyant bound on what the goal minimises. It has no figure if the goal is out of reach.
#[derive(Default, PartialEq)]
pub struct Bounded {
    pub cost_j: Option<f64>,
    pub mean_power_w: Option<f64>,
    pub mean_latency_s: Option<f64>,
}

pub fn bound(comparison: &Comparison) -> Bounded {
    let (bound, quickest_s) = (&comparison.bound, comparison.always_on.mean_latency_s());
    let mut bounded = Bounded {
        cost_j: comparison
            .criterion
            .price()
            .map(|price| bound.cost_j(price)),
        ..Bounded::default()
    };
    match comparison.goal.target() {
        Target::MeanLatency(most) if most.as_secs_f64() >= quickest_s => {
            bounded.mean_power_w = Some(bound.power_w(most.as_secs_f64()));
        }
        Target::MeanPower(most) => bounded.mean_latency_s = bound.latency_s(most.as_watts()),
        _ => {}
    }
    bounded
}

fn setting(study: &Study, comparison: &Comparison) -> Vec<String> {
    let part = study.scenario.part(0);
    let (limits, device) = (part.limits, part.device);
    let tail = match device.tail() {
        Duration::ZERO => String::new(),
        tail => format!(", once a tail of {tail} has passed"),
    };
    let break_even = seconds(device.break_even().as_secs_f64());
    let budget = limits.cycle_period(device).as_secs_f64();
    let parts = [
        Some(match limits.hold() {
            Duration::ZERO => "no hold".into(),
            hold => format!("a hold of {hold}"),
        }),
        (limits.max_wait()).map(|wait| format!("a wait of at most {wait}")),
        (budget > 0.0).then(|| format!("at most {:.0} cycles a day", DAY_S / budget)),
        (!limits.min_awake().is_zero()).then(|| format!("at least {} awake", limits.min_awake())),
        (part.capacity).map(|capacity| format!("a queue of {capacity}")),
        part.blocking.then(|| "a caller that blocks".into()),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten()).join(", ");
    let mut lines = vec![format!(
        "Sleep breaks even after {break_even}{tail}. Limits: {parts}."
    )];
    // A log that outruns the device most often has the wrong unit of time.
    let needed_s = comparison.always_on.duration.as_secs_f64();
    if needed_s > 1.5 * part.trace.duration().as_secs_f64() && !part.blocking {
        lines.push(format!(
            "Even always on, the device needs {} for this log: check the time unit and the service time.",
            seconds(needed_s)
        ));
    }
    lines
}

/// A table with these columns around the figures of a run.
fn table_of_runs(study: &Study, before: &[&str], after: &[&str]) -> Table {
    let figures = [
        "power",
        "saving",
        "latency",
        "p99",
        "worst",
        "cycles/day",
        "lost",
    ];
    let missed = study.input.trace.has_deadlines().then_some("missed");
    let battery = study.board().battery.map(|_| "life alone");
    let titles = before
        .iter()
        .copied()
        .chain(figures)
        .chain(missed)
        .chain(battery);
    Table::new(titles.chain(after.iter().copied()))
}

fn figures(study: &Study, comparison: &Comparison, entry: &Entry) -> Vec<String> {
    let (outcome, power_w) = (&entry.outcome, entry.steady.mean_power_w());
    let mut cells = vec![
        watts(power_w),
        percent(saving(comparison, power_w)),
        seconds(entry.steady.mean_latency_s()),
        seconds(outcome.p99_latency.as_secs_f64()),
        seconds(outcome.max_latency.as_secs_f64()),
        figure(entry.steady.total().cycles * DAY_S),
        outcome.lost.to_string(),
    ];
    cells.extend((study.input.trace.has_deadlines()).then(|| outcome.missed.to_string()));
    cells.extend(study.life_s(power_w).map(life));
    cells
}

fn policies(study: &Study, comparison: &Comparison) -> Table {
    let is_priced = comparison.criterion.price().is_some();
    let row = |entry: &Entry| {
        let verdict = match entry.score {
            Some(score) => figure(score),
            None if is_priced => "loses".into(),
            None if entry.meets_goal => "met".into(),
            None => "missed".into(),
        };
        [
            vec![label(entry)],
            figures(study, comparison, entry),
            vec![verdict],
        ]
        .concat()
    };
    let mut table = table_of_runs(
        study,
        &["policy"],
        &[if is_priced { "score" } else { "goal" }],
    );
    table.rows.extend(comparison.ranking.iter().map(row));

    let bound = bound(comparison);
    let cell = |column: &String| match column.as_str() {
        "policy" => Some("(clairvoyant bound)".into()),
        "power" => bound.mean_power_w.map(watts),
        "latency" => bound.mean_latency_s.map(seconds),
        "score" => comparison.bound_score.map(figure),
        "goal" => (bound == Bounded::default()).then(|| "missed".into()),
        _ => None,
    };
    let cells = table
        .header
        .iter()
        .map(|column| cell(column).unwrap_or_default());
    table.rows.push(cells.collect());
    table
}

fn footnotes(study: &Study, comparison: &Comparison) -> Vec<String> {
    let (mut rule, description) = (comparison.tuned_rule, &study.board().parts[0].description);
    let name = PolicySpec::FixedRule(rule);
    let state = &description.state_names[usize::from(std::mem::take(&mut rule.depth))];
    let rule = match rule.timeout {
        Some(_) if description.device.deepest() > 0 => format!("in {state}, {rule}"),
        _ => rule.to_string(),
    };
    let mut notes = vec![
        "Power, latency and cycles are for the long run; the rest, and the bound, for one pass."
            .into(),
        format!("The fixed rule was tuned on this log: {rule} (--policy {name})."),
        "No policy can beat the clairvoyant bound, even if it knows the future.".into(),
    ];
    if comparison.criterion.price().is_some() {
        notes.push("A score is avoidable energy and priced waiting, over the tuned rule's; lower is better.".into());
    }
    notes.extend(comparison.forecast_places.map(|places| {
        format!("On this log, shadow-q-forecast needs {places} places for timers: that comes within 1% of its row.")
    }));
    let (unheld, others): (Vec<_>, Vec<_>) =
        (comparison.skipped.iter()).partition(|(_, why)| matches!(why, PolicyError::NeedsHold(_)));
    if !unheld.is_empty() {
        let names = Vec::from_iter(unheld.iter().map(|(policy, _)| policy.to_string()));
        notes.push(format!(
            "Skipped for want of a hold (--hold): {}.",
            names.join(", ")
        ));
    }
    notes.extend((others.iter()).map(|(policy, why)| format!("Skipped {policy}: {why}.")));
    notes
}

fn tradeoff(study: &Study, comparison: &Comparison) -> Table {
    let mut table = table_of_runs(study, &["price", "policy"], &[]);
    let same_run = |a: &Tradeoff, b: &Tradeoff| a.recommended.outcome == b.recommended.outcome;
    for alike in comparison.tradeoffs.chunk_by(same_run) {
        let prices = match alike {
            [first, .., last] => format!("{} to {}", first.price, last.price),
            _ => alike[0].price.to_string(),
        };
        let best = &alike[0].recommended;
        (table.rows).push([vec![prices, label(best)], figures(study, comparison, best)].concat());
    }
    table
}
