//! `dpm run`: one policy on a device, or a board as its file has it.

use crate::output::Force;
use crate::report;
use crate::setup::SetupArgs;
use crate::states::{Timestamp, label};
use crate::study::Study;
use anyhow::Result;
use dpm_sim::PolicySpec;
use dpm_sim::board::{BoardError, BoardScenario};
use dpm_traits::Goal;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The policy, such as shadow-q, oltp, timeout:10 or always-on. On a board it replaces every part's own
    #[arg(long, value_name = "NAME", required_unless_present = "board")]
    policy: Option<PolicySpec>,
    /// Write each change of state to this CSV file
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    setup: SetupArgs,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let headers = ["time_s,state\n", "time_s,part,state\n"];
    let timeline = args.force.output(&args.timeline, &headers)?;
    let (mut scenario, input) = args.setup.scenario(args.setup.board()?)?;
    if let Some(policy) = &args.policy {
        scenario = scenario.with_policy(policy);
    }
    let goal = args.setup.goal(&scenario)?;
    // A policy that cannot be made must not cost the last timeline.
    let outcome = scenario.run(goal)?;
    timeline.stream(|file| write_timeline(&scenario, goal, file))?;

    // A device has no battery here, so only a check needs its long run.
    let wants_steady = !scenario.board().is_device() || args.setup.check;
    let steady = match wants_steady.then(|| scenario.steady(goal)) {
        None | Some(Err(BoardError::Period(_))) => None,
        Some(steady) => Some(steady?),
    };
    let one_more_request = match &steady {
        Some(_) if scenario.board().battery.is_some() => scenario.one_more_request(goal)?,
        _ => None,
    };
    let study = Study {
        input,
        scenario,
        goal,
        outcome,
        steady,
        one_more_request,
        advice: None,
    };
    report::print(&study, args.setup.json, out)?;
    study.check(args.setup.check)
}

fn write_timeline(scenario: &BoardScenario, goal: Option<Goal>, file: impl Write) -> Result<()> {
    let (board, mut csv) = (scenario.board(), csv::Writer::from_writer(file));
    let mut write = |time: &str, part: &str, state: &str| match board.is_device() {
        true => csv.write_record([time, state]),
        false => csv.write_record([time, part, state]),
    };
    let mut written = write("time_s", "part", "state");
    scenario.run_with_timeline(goal, |at, index, state| {
        if written.is_ok() {
            let part = &board.parts[index];
            let state = label(&part.description, state);
            written = write(&Timestamp(at).to_string(), &part.name, &state);
        }
    })?;
    written?;
    Ok(csv.flush()?)
}
