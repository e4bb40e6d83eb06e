//! What is said of a study, in the terminal and on the page.

use super::blocks::Block;
use super::words::{self, DAY_S, bytes, life};
use super::{classes, figures, ranking};
use crate::states::total_label;
use crate::study::Study;
use crate::table::{Table, percent};
use dpm_sim::board::{BoardComparison, Excess, Rates};
use dpm_sim::text::{figure, printable, seconds, watts};

const MOST_CHANGES: usize = 10;

pub fn title(study: &Study) -> String {
    let (board, log) = (study.board(), &study.input.name);
    if study.is_lone_run() {
        let policy = printable(&board.parts[0].policy.to_string());
        return format!("{policy} on {}, with {log}", board.name);
    }
    format!("{} with {log}", board.name)
}

pub fn blocks(study: &Study) -> Vec<Block> {
    let table = |heading: &str, table| Block::Table(heading.into(), table);
    let mut blocks = vec![
        Block::Figures(figures::lines(study)),
        Block::Notes(figures::notes(study)),
    ];
    blocks.extend(
        study
            .ranking()
            .into_iter()
            .flat_map(|ranking| ranking::blocks(study, ranking)),
    );
    blocks.push(match study.is_lone_run() {
        true => table("Each state's share", states(study)),
        false => table("Where the energy goes", energy(study)),
    });
    blocks.push(table("Each activity, in one pass", activities(study)));
    if let Some(advice) = &study.advice {
        blocks.extend(changes(study, &advice.comparison));
    }
    blocks.push(table(
        "How long requests take, in one pass",
        classes::table(study),
    ));
    if let Some(advice) = &study.advice {
        let smallest =
            "The smallest policy within 1% of the best, and what it adds on a Cortex-M4F";
        let one = "With one policy on every part, the best for the goal first";
        if advice.ranking.is_none() {
            blocks.push(table(smallest, recommended(study, &advice.comparison)));
        }
        blocks.push(table(one, uniform(study, &advice.comparison)));
        blocks.push(Block::Rust(advice.rust.clone()));
    }
    blocks.retain(|block| !block.is_empty());
    blocks
}

fn states(study: &Study) -> Table {
    let (outcome, part) = (&study.outcome.parts[0], &study.board().parts[0]);
    let share = |part: f64, whole: f64| percent(part / whole.max(f64::MIN_POSITIVE));
    let mut table = Table::new(["state", "time", "energy"]);
    table.rows.extend(outcome.states.iter().map(|total| {
        vec![
            total_label(&part.description, total.state),
            share(
                total.time.as_secs_f64(),
                outcome.totals.duration.as_secs_f64(),
            ),
            share(total.energy_j, outcome.totals.energy_j),
        ]
    }));
    table
}

fn energy(study: &Study) -> Table {
    let titles = ["part", "policy", "mean power", "share"];
    let mut table = Table::new(titles.into_iter().chain(Rates::USES));
    let share = |watts| percent(study.share(watts));
    for (part, uses_w) in study.board().parts.iter().zip(study.uses_w()) {
        let (policy, power_w) = (printable(&part.policy.to_string()), uses_w.iter().sum());
        let row = [part.name.clone(), policy, watts(power_w), share(power_w)];
        table
            .rows
            .push(row.into_iter().chain(uses_w.map(share)).collect());
    }
    if !study.board().is_device() {
        let power_w = study.baseline_w();
        let mut row = vec![
            "baseline".into(),
            String::new(),
            watts(power_w),
            share(power_w),
        ];
        row.resize(table.header.len(), String::new());
        table.rows.push(row);
    }
    table
}

fn activities(study: &Study) -> Table {
    let mut table = Table::new(["part", "activity", "time", "energy", "share"]);
    for (part, outcome) in study.board().parts.iter().zip(&study.outcome.parts) {
        let totals = outcome
            .activities
            .iter()
            .zip(&part.description.activity_names);
        for (total, name) in totals.filter(|(total, _)| !total.time.is_zero()) {
            table.rows.push(vec![
                part.name.clone(),
                name.clone(),
                seconds(total.time.as_secs_f64()),
                format!("{} J", figure(total.energy_j)),
                percent(total.energy_j / study.outcome.totals.energy_j),
            ]);
        }
    }
    table
}

fn changes(study: &Study, comparison: &BoardComparison) -> [Block; 2] {
    let mut heading = "What to change first, each on its own".to_owned();
    let reference_w = comparison.reference.mean_power_w();
    let reference_life = study.life_s(reference_w);
    if study.outcome.store.is_some() {
        heading += &format!(", from the {} of doing all the work", watts(reference_w));
    } else if study.has_power_goal() {
        let start = reference_life.map_or(watts(reference_w), life);
        heading += &format!(", from the {start} of price 0");
    }
    let days = reference_life.map(|_| "days added");
    let titles = ["power saved", "the part's mean latency"];
    let mut table = Table::new(["change"].into_iter().chain(days).chain(titles));
    let latencies = |(before, after)| format!("{} to {}", seconds(before), seconds(after));
    for saving in comparison.savings.iter().take(MOST_CHANGES) {
        let mut row = vec![words::change(&study.scenario, &saving.change)];
        row.extend((study.added_s(comparison, saving)).map(|added_s| figure(added_s / DAY_S)));
        row.push(watts(saving.power_w));
        row.push(saving.mean_latency_s.map_or(String::new(), latencies));
        table.rows.push(row);
    }
    let idle = comparison
        .idle_deadlines
        .iter()
        .take(MOST_CHANGES)
        .map(|saving| {
            let deadline = words::change(&study.scenario, &saving.change);
            format!("{deadline} buys nothing: serving at once would cost under 0.2% more.")
        });
    [Block::Table(heading, table), Block::Notes(idle.collect())]
}

fn recommended(study: &Study, comparison: &BoardComparison) -> Table {
    let mut table = Table::new(["part", "policy", "flash", "RAM", "printed"]);
    for (part, policy) in study.board().parts.iter().zip(&comparison.recommended) {
        let footprint = policy.footprint();
        table.rows.push(vec![
            part.name.clone(),
            printable(&policy.to_string()),
            bytes(footprint.flash_bytes),
            bytes(footprint.ram_bytes),
            match *policy == part.policy {
                true => "yes".into(),
                false => "no: the board file names another".into(),
            },
        ]);
    }
    table
}

fn uniform(study: &Study, comparison: &BoardComparison) -> Table {
    let life_title = study.life_s(0.0).map(|_| "battery life");
    let goal_title = study.steady_excess().map(|_| "goal");
    let titles = ["mean power", "mean latency", "missed", "lost"];
    let titles = ["policy"].into_iter().chain(life_title).chain(titles);
    let mut table = Table::new(titles.chain(goal_title));
    let period_s = study.scenario.period().as_secs_f64();
    for run in &comparison.uniform {
        let (power_w, total) = (run.steady.mean_power_w(), run.steady.total());
        let excess = study.goal.and_then(|goal| Excess::of(goal, &run.steady));
        let mut row = vec![run.policy.clone()];
        row.extend(study.life_s(power_w).map(life));
        row.extend([watts(power_w), seconds(total.mean_latency_s())]);
        row.extend([total.missed, total.lost].map(|rate| figure(rate * period_s)));
        row.extend(excess.map(|excess| words::kept(excess.is_met()).into()));
        table.rows.push(row);
    }
    table
}
