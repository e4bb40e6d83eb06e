//! `dpm run`: one policy on one log.

mod args;
pub mod json;
mod study;
mod text;

pub use args::Args;

use crate::states::{Timestamp, label};
use anyhow::{Context, Result};
use dpm_sim::device::Description;
use dpm_sim::{Outcome, Scenario};
use dpm_traits::Policy;
use std::io::Write;
use study::Study;

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let timeline = args.force.output(&args.timeline, &["time_s,state\n"])?;
    let description = args.device.load()?;
    let goal = args.goal.goal(description.supply_v)?;
    let input = args.log.load()?;
    let scenario = args.limits.scenario(&description, &input.trace);
    let spec = args.policy.as_ref().context("--policy is required")?;
    let mut policy = spec.build(&scenario, goal, args.seed)?;
    let outcome = timeline
        .stream(|file| run_into_timeline(&scenario, &mut *policy, &description, file))?
        .unwrap_or_else(|| scenario.run(&mut *policy));
    let study = Study {
        input: &input,
        description: &description,
        policy: spec,
        scenario,
        goal,
        outcome,
    };
    if args.json {
        Ok(writeln!(out, "{:#}", json::object(&study))?)
    } else {
        Ok(text::print(&study, out)?)
    }
}

fn run_into_timeline(
    scenario: &Scenario<'_>,
    policy: &mut dyn Policy,
    description: &Description,
    file: impl Write,
) -> Result<Outcome> {
    let mut csv = csv::Writer::from_writer(file);
    let mut written = csv.write_record(["time_s", "state"]);
    let outcome = scenario.run_with_timeline(policy, |at, state| {
        if written.is_ok() {
            written = csv.write_record([Timestamp(at).to_string(), label(description, state)]);
        }
    });
    written?;
    csv.flush()?;
    Ok(outcome)
}
