//! What is said of a board, in the terminal and in the report.

use super::study::{Study, USES};
use super::words::{self, DAY_S, LEFT_OUT, life};
use crate::table::{Table, percent};
use crate::{classes, goal};
use dpm_sim::board::BoardComparison;
use dpm_sim::text::{figure, printable, seconds, watts};
use dpm_traits::{Duration, Target};
use std::fmt;

const MOST_CHANGES: usize = 10;

pub struct Summary {
    pub title: String,
    /// Labels and values.
    pub figures: Vec<(&'static str, String)>,
    pub left_out: Option<&'static str>,
    pub tables: Vec<(String, Table)>,
}

impl Summary {
    pub fn of_run(study: &Study<'_>) -> Self {
        let mut tables = vec![("Where the energy goes".into(), energy(study))];
        tables.push(("How long requests take".into(), latency(study)));
        Self {
            title: study.title(),
            figures: figures(study),
            left_out: study.board().battery.map(|_| LEFT_OUT),
            tables,
        }
    }

    pub fn of_comparison(study: &Study<'_>, comparison: &BoardComparison) -> Self {
        let mut summary = Self::of_run(study);
        if !comparison.savings.is_empty() {
            let heading = changes_heading(study, comparison);
            summary
                .tables
                .insert(1, (heading, changes(study, comparison)));
        }
        summary.tables.push((
            "With one policy on every part, the best for the goal first".into(),
            uniform(study, comparison),
        ));
        summary
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.title)?;
        for (label, value) in &self.figures {
            writeln!(f, "{label:14}{value}")?;
        }
        if let Some(left_out) = self.left_out {
            writeln!(f, "\n{left_out}")?;
        }
        for (heading, table) in &self.tables {
            write!(f, "\n{heading}:\n{table}")?;
        }
        Ok(())
    }
}

fn figures(study: &Study<'_>) -> Vec<(&'static str, String)> {
    let (outcome, totals) = (study.outcome, &study.outcome.totals);
    let mut lines = Vec::new();
    if let Some(battery) = study.board().battery {
        let leak = match battery.leak_w() {
            0.0 => "no self-discharge, since none is given".into(),
            leak_w => format!("{} of self-discharge", watts(leak_w)),
        };
        let life = life(battery.life_s(totals.mean_power_w()));
        lines.push(("battery life", format!("{life}, with {leak}")));
    }
    let (lost, duration) = (outcome.lost(), seconds(totals.duration.as_secs_f64()));
    let requests = format!(
        "{} in {duration}, {lost} lost, {} deadlines missed",
        totals.served + lost,
        outcome.missed()
    );
    lines.extend([
        ("mean power", watts(totals.mean_power_w())),
        ("mean latency", seconds(totals.mean_latency_s())),
        ("requests", requests),
    ]);
    let verdict = study.goal.and_then(|goal| match goal.target() {
        Target::Price(price) if price.as_picowatts() == 0 => {
            Some("the least energy that the limits and deadlines allow".into())
        }
        Target::Price(price) => Some(format!(
            "a price of {} J for a second's waiting",
            figure(price.as_watts())
        )),
        _ => Some(goal::verdict(goal, study.excess(outcome)?)),
    });
    lines.extend(verdict.map(|verdict| ("goal", verdict)));
    lines.extend(shortness(study).map(|note| ("note", note.into())));
    lines
}

/// How the log is too short for its figures, if it is.
fn shortness(study: &Study<'_>) -> Option<&'static str> {
    let duration = study.outcome.totals.duration;
    let is_missed = study
        .excess(study.outcome)
        .is_some_and(|excess| !excess.is_met());
    if is_missed && study.goal.is_some_and(|goal| duration < goal.horizon() * 4) {
        Some(
            "a mean takes about four horizons to settle; give a longer log, or a shorter --horizon",
        )
    } else {
        (duration < Duration::from_secs(3_600))
            .then_some("every part starts awake, which weighs heavily on a log of under an hour")
    }
}

fn energy(study: &Study<'_>) -> Table {
    let mut table = Table::new(
        ["part", "policy", "mean power", "share"]
            .into_iter()
            .chain(USES),
    );
    for (part, outcome) in study.board().parts.iter().zip(&study.outcome.parts) {
        let mut row = vec![
            part.name.clone(),
            printable(&part.policy.to_string()),
            watts(outcome.totals.mean_power_w()),
            percent(study.share(outcome.totals.energy_j)),
        ];
        row.extend(study.shares(outcome).map(percent));
        table.rows.push(row);
    }
    let baseline = watts(study.board().baseline_w);
    let mut row = vec![
        "baseline".into(),
        String::new(),
        baseline,
        percent(study.baseline_share()),
    ];
    row.resize(table.header.len(), String::new());
    table.rows.push(row);
    table
}

fn latency(study: &Study<'_>) -> Table {
    let mut table = Table::new([
        "part", "source", "deadline", "requests", "latency", "worst", "missed", "lost",
    ]);
    for (index, outcome) in study.outcome.parts.iter().enumerate() {
        let requests = outcome.totals.served + outcome.lost;
        let whole = || {
            let latencies = [
                outcome.totals.mean_latency_s(),
                outcome.max_latency.as_secs_f64(),
            ]
            .map(seconds);
            let [requests, missed, lost] =
                [requests, outcome.missed, outcome.lost].map(|count| count.to_string());
            let row = ["-".into(), "-".into(), requests]
                .into_iter()
                .chain(latencies);
            vec![row.chain([missed, lost]).collect()]
        };
        let rows = classes::table(study.scenario.part(index).trace, outcome)
            .map_or_else(whole, |table| table.rows);
        for mut row in rows.into_iter().filter(|_| requests > 0) {
            row.insert(0, study.board().parts[index].name.clone());
            table.rows.push(row);
        }
    }
    table
}

fn changes_heading(study: &Study<'_>, comparison: &BoardComparison) -> String {
    let heading = "What to change first, each on its own";
    if study.excess(study.outcome).is_none() {
        return heading.into();
    }
    let reference = &comparison.reference;
    let start = study
        .life_s(reference)
        .map_or(watts(reference.totals.mean_power_w()), life);
    format!("{heading}, from the {start} of price 0")
}

fn changes(study: &Study<'_>, comparison: &BoardComparison) -> Table {
    let days = study.board().battery.map(|_| "days added");
    let mut table = Table::new(
        ["change"]
            .into_iter()
            .chain(days)
            .chain(["power saved", "the part's mean latency"]),
    );
    for saving in comparison.savings.iter().take(MOST_CHANGES) {
        let mut row = vec![words::change(study.scenario, &saving.change)];
        row.extend(
            study
                .added_s(comparison, saving)
                .map(|added_s| figure(added_s / DAY_S)),
        );
        row.push(watts(saving.power_w));
        row.push(
            saving
                .mean_latency_s
                .map_or(String::new(), |(before, after)| {
                    format!("{} to {}", seconds(before), seconds(after))
                }),
        );
        table.rows.push(row);
    }
    table
}

fn uniform(study: &Study<'_>, comparison: &BoardComparison) -> Table {
    let life_title = study.board().battery.map(|_| "battery life");
    let goal_title = study.excess(study.outcome).map(|_| "goal");
    let titles = ["mean power", "mean latency", "missed", "lost"];
    let mut table = Table::new(
        ["policy"]
            .into_iter()
            .chain(life_title)
            .chain(titles)
            .chain(goal_title),
    );
    for run in &comparison.uniform {
        let (outcome, totals) = (&run.outcome, &run.outcome.totals);
        let mut row = vec![run.policy.clone()];
        row.extend(study.life_s(outcome).map(life));
        row.extend([
            watts(totals.mean_power_w()),
            seconds(totals.mean_latency_s()),
        ]);
        row.extend([outcome.missed(), outcome.lost()].map(|count| count.to_string()));
        row.extend(
            study
                .excess(outcome)
                .map(|excess| if excess.is_met() { "kept" } else { "not kept" }.into()),
        );
        table.rows.push(row);
    }
    table
}
