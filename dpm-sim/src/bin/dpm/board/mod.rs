//! `dpm run --board` and `dpm compare --board`.

mod json;
mod report;
mod setup;
mod stretch;
mod study;
mod summary;
mod words;

use crate::page::{chart, html};
use crate::setup_args::at_supply;
use crate::states::{Timestamp, label};
use crate::{compare, run};
use anyhow::{Context, Result, ensure};
use dpm_sim::board::{Battery, BoardComparison, BoardScenario};
use dpm_traits::Goal;
use std::io::Write;
use std::path::Path;
use study::Study;
use summary::Summary;

pub fn run(path: &Path, args: &run::Args, out: &mut impl Write) -> Result<()> {
    let timeline = args
        .force
        .output(&args.timeline, &["time_s,part,state\n"])?;
    let (mut scenario, input) =
        setup::scenario(setup::board(path)?, &args.log, &args.limits, args.seed)?;
    if let Some(policy) = &args.policy {
        scenario = scenario.with_policy(policy);
    }
    let goal = setup::goal(&scenario, &args.goal, &args.device)?;
    // A policy that cannot be made must not cost the last timeline.
    let outcome = scenario.run(goal)?;
    timeline.stream(|file| write_timeline(&scenario, goal, file))?;
    let study = Study {
        input: &input,
        scenario: &scenario,
        goal,
        outcome: &outcome,
    };
    if args.json {
        Ok(writeln!(out, "{:#}", json::run(&study))?)
    } else {
        Ok(write!(out, "{}", Summary::of_run(&study))?)
    }
}

fn write_timeline(scenario: &BoardScenario, goal: Option<Goal>, file: impl Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    let mut written = csv.write_record(["time_s", "part", "state"]);
    scenario.run_with_timeline(goal, |at, index, state| {
        if written.is_ok() {
            let part = &scenario.board().parts[index];
            written = csv.write_record([
                &Timestamp(at).to_string(),
                &part.name,
                &label(&part.description, state),
            ]);
        }
    })?;
    written?;
    Ok(csv.flush()?)
}

pub fn compare(path: &Path, args: &compare::Args, out: &mut impl Write) -> Result<()> {
    ensure!(
        args.controller.is_empty(),
        "on a board, a controller goes with its part: policy = \"controller:FILE\""
    );
    let page = args.force.output(&args.report, &[html::HEADER])?;
    let plot = args.force.output(&args.plot, &[chart::HEADER])?;
    let mut board = setup::board(path)?;
    if let Some(capacity) = args.battery {
        board.battery = Some(Battery {
            capacity_j: at_supply(capacity, board.supply_v)
                .context("the board has no supply voltage, so give --battery in Wh")?,
            self_discharge: board.battery.map_or(0.0, |battery| battery.self_discharge),
        });
    }
    let (scenario, input) = setup::scenario(board, &args.log, &args.limits, args.seed)?;
    ensure!(
        !input.trace.duration().is_zero(),
        "{}: all requests arrive at once, which leaves no idle time to manage",
        input.name
    );
    let goal = setup::goal(&scenario, &args.goal, &args.device)?.unwrap_or(Goal::price(0.0)?);
    let comparison = BoardComparison::new(&scenario, goal)?;
    let study = Study {
        input: &input,
        scenario: &scenario,
        goal: Some(goal),
        outcome: &comparison.outcome,
    };
    let (summary, rust) = (
        Summary::of_comparison(&study, &comparison),
        scenario.rust_lines(goal)?,
    );

    // Whatever becomes of the files or of standard output, the other is not lost.
    let printed = if args.json {
        writeln!(out, "{:#}", json::comparison(&study, &comparison, &rust))
    } else {
        write!(out, "{summary}\nIn your firmware:\n\n{rust}")
    };
    let printed = printed.and_then(|()| out.flush());
    page.save(|| report::page(&study, &summary, &rust))?;
    plot.save(|| report::shares(&study))?;
    Ok(printed?)
}
