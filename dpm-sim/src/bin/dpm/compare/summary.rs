//! A comparison in words and tables, for the terminal and the report alike.

use super::advice;
use super::study::{Bounded, LEFT_OUT, Study, cycles_per_day, label};
use crate::classes;
use crate::table::{Table, percent};
use dpm_sim::compare::{Comparison, Entry, Tradeoff};
use dpm_sim::text::{counted, figure, seconds, watts};
use dpm_sim::{Outcome, PolicyError, PolicySpec};
use dpm_traits::{Duration, Target};
use std::fmt;

/// The column of battery life, which is not a board's.
const LIFE: &str = "life alone";

pub struct Summary {
    pub title: String,
    /// The log, the goal and the limits.
    pub setting: Vec<String>,
    /// The policies, best first, then the bound.
    pub policies: Table,
    pub footnotes: Vec<String>,
    /// The best policy at each price, if no goal was given.
    pub tradeoff: Option<Table>,
    pub advice: Vec<String>,
    /// The recommended policy's latency for each source and deadline.
    pub classes: Option<Table>,
    pub rust: String,
}

impl Summary {
    pub const TRADEOFF: &str = "The best policy at each price of waiting (choose one with --price)";

    pub const CLASSES: &str = "Each source and deadline, under the recommended policy";

    pub fn new(study: &Study<'_>) -> Self {
        let recommended = &study.comparison.recommended;
        Self {
            title: format!("{} with {}", study.description.name, study.input.name),
            setting: setting(study),
            policies: policies(study),
            footnotes: footnotes(study),
            tradeoff: tradeoff(study),
            advice: advice::lines(study),
            classes: classes::table(&study.input.trace, &recommended.outcome),
            rust: study.rust_lines(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}\n", self.title, self.setting.join("\n"))?;
        writeln!(f, "{}\n{}\n", self.policies, self.footnotes.join("\n"))?;
        if let Some(tradeoff) = &self.tradeoff {
            writeln!(f, "{}:\n\n{tradeoff}", Self::TRADEOFF)?;
        }
        writeln!(f, "{}\n", self.advice.join("\n"))?;
        if let Some(classes) = &self.classes {
            writeln!(f, "{}:\n\n{classes}", Self::CLASSES)?;
        }
        write!(f, "```rust\n{}```\n", self.rust)
    }
}

fn setting(study: &Study<'_>) -> Vec<String> {
    let (trace, limits, device) = (
        study.scenario.trace,
        study.scenario.limits,
        study.scenario.device,
    );
    let tail = match device.tail() {
        Duration::ZERO => String::new(),
        tail => format!(", once a tail of {tail} has passed"),
    };
    let log = format!(
        "{} in {}; sleep breaks even after {}{tail}.",
        counted(trace.len(), "request"),
        seconds(trace.duration().as_secs_f64()),
        seconds(device.break_even().as_secs_f64()),
    );
    let goal = match study.comparison.goal.target() {
        Target::Price(price) if !study.comparison.tradeoffs.is_empty() => {
            format!(
                "No goal given: ranked at --price {} (joules per second of waiting), the middle of the trade-off.",
                price.as_watts()
            )
        }
        Target::Price(price) => format!(
            "Goal: the least energy, counting {} J for each second of waiting.",
            price.as_watts()
        ),
        Target::Weight(millionths) => format!(
            "Goal: weight {} on latency against power.",
            f64::from(millionths) / 1e6
        ),
        Target::MeanLatency(most) => {
            format!("Goal: the least power within a mean latency of {most}.")
        }
        Target::MeanPower(most) => format!(
            "Goal: the least latency within a mean power of {}.",
            watts(most.as_watts())
        ),
    };
    let budget = limits.cycle_period(device).as_secs_f64();
    let parts = [
        Some(if limits.hold().is_zero() {
            "no hold".into()
        } else {
            format!("a hold of {}", limits.hold())
        }),
        limits
            .max_wait()
            .map(|wait| format!("a wait of at most {wait}")),
        (budget > 0.0).then(|| format!("at most {:.0} cycles a day", 86_400.0 / budget)),
        (!limits.min_awake().is_zero()).then(|| format!("at least {} awake", limits.min_awake())),
        study
            .scenario
            .capacity
            .map(|capacity| format!("a queue of {capacity}")),
        study
            .scenario
            .blocking
            .then(|| "a caller that blocks".into()),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    let mut lines = vec![log, goal, format!("Limits: {}.", parts.join(", "))];
    lines.extend(overload(study));
    lines
}

/// A log that outruns the device most often has the wrong unit of time.
fn overload(study: &Study<'_>) -> Option<String> {
    let needed_s = study.comparison.always_on.duration.as_secs_f64();
    let falls_behind = needed_s > 1.5 * study.scenario.trace.duration().as_secs_f64();
    (falls_behind && !study.scenario.blocking).then(|| {
        format!(
            "Even always on, the device needs {} for this log: check the time unit and the service time.",
            seconds(needed_s)
        )
    })
}

/// A table with these columns around the figures of a run.
fn table_of_runs(study: &Study<'_>, before: &[&str], after: &[&str]) -> Table {
    let figures = [
        "power",
        "saving",
        "latency",
        "p99",
        "worst",
        "cycles/day",
        "lost",
    ];
    let battery = study.battery_j.map(|_| LIFE);
    let missed = study.input.trace.has_deadlines().then_some("missed");
    Table::new(
        before
            .iter()
            .copied()
            .chain(figures)
            .chain(missed)
            .chain(battery)
            .chain(after.iter().copied()),
    )
}

fn figures(study: &Study<'_>, outcome: &Outcome) -> Vec<String> {
    let power = outcome.totals.mean_power_w();
    let mut cells = vec![
        watts(power),
        percent(study.saving(power)),
        seconds(outcome.totals.mean_latency_s()),
        seconds(outcome.p99_latency.as_secs_f64()),
        seconds(outcome.max_latency.as_secs_f64()),
        figure(cycles_per_day(outcome)),
        outcome.lost.to_string(),
    ];
    cells.extend((study.input.trace.has_deadlines()).then(|| outcome.missed.to_string()));
    cells.extend(study.battery_life_s(power).map(seconds));
    cells
}

fn policies(study: &Study<'_>) -> Table {
    let Comparison {
        criterion, ranking, ..
    } = &study.comparison;
    let is_priced = criterion.price().is_some();
    let row = |entry: &Entry| {
        let verdict = match entry.score {
            Some(score) => figure(score),
            None if is_priced => "loses".into(),
            None if criterion.is_met(&entry.outcome.totals) => "met".into(),
            None => "missed".into(),
        };
        [
            vec![label(entry)],
            figures(study, &entry.outcome),
            vec![verdict],
        ]
        .concat()
    };
    let mut table = table_of_runs(
        study,
        &["policy"],
        &[if is_priced { "score" } else { "goal" }],
    );
    table.rows.extend(ranking.iter().map(row));

    let bound = study.bound();
    let cell = |column: &String| match column.as_str() {
        "policy" => Some("(clairvoyant bound)".into()),
        "power" => bound.mean_power_w.map(watts),
        "saving" => bound.mean_power_w.map(|power| percent(study.saving(power))),
        "latency" => bound.mean_latency_s.map(seconds),
        LIFE => bound
            .mean_power_w
            .and_then(|power| study.battery_life_s(power))
            .map(seconds),
        "score" => study.comparison.bound_score.map(figure),
        "goal" => (bound == Bounded::default()).then(|| "missed".into()),
        _ => None,
    };
    table.rows.push(
        table
            .header
            .iter()
            .map(|column| cell(column).unwrap_or_default())
            .collect(),
    );
    table
}

fn footnotes(study: &Study<'_>) -> Vec<String> {
    let comparison = &study.comparison;
    let (mut rule, name) = (
        comparison.tuned_rule,
        PolicySpec::FixedRule(comparison.tuned_rule),
    );
    let state = &study.description.state_names[usize::from(std::mem::take(&mut rule.depth))];
    let rule = match rule.timeout {
        Some(_) if study.scenario.device.deepest() > 0 => format!("in {state}, {rule}"),
        _ => rule.to_string(),
    };
    let mut notes = vec![
        format!("The fixed rule was tuned on this log: {rule} (--policy {name})."),
        "No policy can beat the clairvoyant bound, even if it knows the future.".into(),
    ];
    if comparison.criterion.price().is_some() {
        notes.push("A score is avoidable energy and priced waiting, over the tuned rule's; lower is better.".into());
    }
    notes.extend(comparison.forecast_places.map(|places| {
        format!("On this log, shadow-q-forecast needs {places} places for timers: that comes within 1% of its row.")
    }));
    if study.battery_j.is_some() {
        notes.push(format!(
            "Life alone is for a battery that feeds only this part. It leaves out {LEFT_OUT}; --board counts the first two."
        ));
    }
    let (unheld, others): (Vec<_>, Vec<_>) = comparison
        .skipped
        .iter()
        .partition(|(_, why)| matches!(why, PolicyError::NeedsHold(_)));
    if !unheld.is_empty() {
        let names: Vec<_> = unheld
            .iter()
            .map(|(policy, _)| policy.to_string())
            .collect();
        notes.push(format!(
            "Skipped for want of a hold (--hold): {}.",
            names.join(", ")
        ));
    }
    notes.extend(
        others
            .iter()
            .map(|(policy, why)| format!("Skipped {policy}: {why}.")),
    );
    notes
}

fn tradeoff(study: &Study<'_>) -> Option<Table> {
    let mut table = table_of_runs(study, &["price", "policy"], &[]);
    let same_run = |a: &Tradeoff, b: &Tradeoff| a.recommended.outcome == b.recommended.outcome;
    for alike in study.comparison.tradeoffs.chunk_by(same_run) {
        let prices = match alike {
            [first, .., last] => format!("{} to {}", first.price, last.price),
            _ => alike[0].price.to_string(),
        };
        let best = &alike[0].recommended;
        table
            .rows
            .push([vec![prices, label(best)], figures(study, &best.outcome)].concat());
    }
    (!table.rows.is_empty()).then_some(table)
}
