//! `dpm compare`: every policy on one log, and which to use.

mod advice;
mod args;
mod json;
mod progress;
mod report;
mod study;
mod summary;

pub use args::Args;

use crate::page::{chart, html};
use crate::setup_args::at_supply;
use anyhow::{Context, Result, ensure};
use dpm_sim::PolicySpec;
use dpm_sim::controller::ControllerFile;
use std::io::Write;
use study::Study;
use summary::Summary;

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let page = args.force.output(&args.report, &[html::HEADER])?;
    let plot = args.force.output(&args.plot, &[chart::HEADER])?;
    let description = args.device.load()?;
    let goal = args.goal.goal(description.supply_v)?;
    let joules = |capacity| {
        at_supply(capacity, description.supply_v)
            .context("the device has no supply voltage, so give --battery in Wh")
    };
    let battery_j = args.battery.map(joules).transpose()?;
    let input = args.log.load()?;
    ensure!(
        !input.trace.duration().is_zero(),
        "{}: all requests arrive at once, which leaves no idle time to manage",
        input.name
    );
    let scenario = args.limits.scenario(&description, &input.trace);
    let mut policies = PolicySpec::all(&description.device);
    for path in &args.controller {
        let controller = ControllerFile::read(path)?;
        controller.check_device(&description.device)?;
        policies.push(PolicySpec::Controller(controller));
    }
    let comparison = progress::compare(&policies, &scenario, goal, args.seed);
    let study = Study {
        input: &input,
        description: &description,
        scenario,
        comparison,
        battery_j,
        seed: args.seed,
    };

    // Whatever becomes of the files or of standard output, the other is not lost.
    let printed = if args.json {
        writeln!(out, "{:#}", json::object(&study))
    } else {
        write!(out, "{}", Summary::new(&study))
    };
    let printed = printed.and_then(|()| out.flush());
    page.save(|| report::page(&study))?;
    plot.save(|| report::tradeoff(&study))?;
    Ok(printed?)
}
