//! What `dpm run` prints.

use super::study::Study;
use crate::states::total_label;
use crate::table::{Table, percent};
use crate::{classes, goal};
use dpm_sim::text::{figure, printable, seconds, watts};
use std::io::{self, Write};

pub fn print(study: &Study<'_>, out: &mut impl Write) -> io::Result<()> {
    let policy = printable(&study.policy.to_string());
    let (device, log) = (&study.description.name, &study.input.name);
    writeln!(out, "{policy} on {device}, with {log}\n")?;
    for (label, value) in figures(study) {
        writeln!(out, "{label:14}{value}")?;
    }
    if let Some(classes) = classes::table(&study.input.trace, &study.outcome) {
        write!(out, "\n{classes}")?;
    }
    write!(out, "\n{}", states(study))
}

fn figures(study: &Study<'_>) -> Vec<(&'static str, String)> {
    let (outcome, totals) = (&study.outcome, &study.outcome.totals);
    let (requests, lost) = (totals.served + outcome.lost, outcome.lost);
    let duration = seconds(totals.duration.as_secs_f64());
    let wait = study.scenario.limits.worst_case_wait(study.scenario.device);
    let wait = seconds(wait.as_secs_f64());
    let unless = match study.input.trace.has_deadlines() {
        true => ", unless a deadline allows longer",
        false => "",
    };
    let mut lines = vec![
        ("requests", format!("{requests} in {duration}, {lost} lost")),
        ("mean power", watts(totals.mean_power_w())),
        ("energy", format!("{} J", figure(totals.energy_j))),
        ("mean latency", seconds(totals.mean_latency_s())),
        ("max latency", seconds(outcome.max_latency.as_secs_f64())),
        ("wait bound", format!("{wait} until awake{unless}")),
        ("sleep cycles", outcome.sleep_cycles.to_string()),
    ];
    if study.input.trace.has_deadlines() {
        lines.push(("deadlines", format!("{} missed", outcome.missed)));
    }
    if let Some((goal, excess)) = study.goal.zip(study.excess()) {
        lines.push(("goal", goal::verdict(goal, excess)));
    }
    lines
}

fn states(study: &Study<'_>) -> Table {
    let totals = &study.outcome.totals;
    let share = |part: f64, whole: f64| percent(part / whole.max(f64::MIN_POSITIVE));
    let mut table = Table::new(["state", "time", "energy"]);
    table.rows.extend(study.outcome.states.iter().map(|total| {
        vec![
            total_label(study.description, total.state),
            share(total.time.as_secs_f64(), totals.duration.as_secs_f64()),
            share(total.energy_j, totals.energy_j),
        ]
    }));
    table
}
