//! `dpm solve`: from a model, or a fitted workload and a device, to a controller.

mod args;
mod model;
mod report;

pub use args::Args;

use anyhow::Result;
use dpm_hmm::{Components, Constraints, Controller, Pomdp, Solution, SolveOptions};
use dpm_sim::controller::read_json;
use report::Report;
use std::io::Write;

const JSON_HEADER: &str = "{\"generator\":\"dpm solve\"";
const RUST_HEADER: &str = "// Written by `dpm solve`.\n";

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let json = args.force.output(&args.output, &[JSON_HEADER])?;
    let rust = args.force.output(&args.rust, &[RUST_HEADER])?;
    let pomdp = model::load(args)?;
    let report = match rival(args, &pomdp)? {
        Some(controller) => Report::new(pomdp.evaluate(&controller)?, controller),
        None => Report::from(solve(args, &pomdp)?),
    };
    let printed = if args.json {
        out.write_all(report.to_json(&pomdp)?.as_bytes())
    } else {
        report.print(args, &pomdp, out)
    };
    json.save(|| report.to_json(&pomdp))?;
    rust.save(|| Ok(RUST_HEADER.to_owned() + &report.controller.to_rust()?))?;
    if report.search.is_some() && !args.json && args.output.is_none() && args.rust.is_none() {
        eprintln!("note: give --output FILE.json to keep the controller");
    }
    Ok(printed?)
}

fn rival(args: &Args, pomdp: &Pomdp) -> Result<Option<Controller>> {
    Ok(
        match (args.n_policy, args.value_iteration, &args.evaluate) {
            (Some(n), ..) => Some(read_json(&args.model, Components::from_json)?.n_policy(n)?),
            (_, Some(price), _) => Some(pomdp.value_iteration(price)?),
            (.., Some(path)) => Some(read_json(path, Controller::from_json)?),
            _ => None,
        },
    )
}

fn solve(args: &Args, pomdp: &Pomdp) -> Result<Solution> {
    let latency = args.latency()?;
    let constraints = match args.loss_limit {
        Some(loss) => Constraints::Discounted {
            loss: Some(loss),
            latency,
        },
        None => Constraints::LongRun {
            loss_rate: args.loss_rate,
            latency,
        },
    };
    let options = SolveOptions {
        nodes: args.nodes,
        starts: args.starts,
        price: args.price.unwrap_or(0.0),
        seed: args.seed,
    };
    Ok(pomdp.solve(constraints, &options)?)
}
