//! `dpm fit`: trains a hidden Markov model on a log.

mod args;
mod report;
mod slots;

pub use args::Args;

use crate::output::Generated;
use anyhow::{Result, ensure};
use dpm_hmm::{FitOptions, Workload};
use report::Report;
use std::io::Write;

const JSON_HEADER: &str = "{\n  \"generator\": \"dpm fit\"";
const RUST_HEADER: &str = "/// A fitted workload, for `dpm_hmm::";
const SAMPLE_HEADER: &str = "slot,observed_level,synthetic_level\n";

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    ensure!(
        (0.0..1.0).contains(&args.hold_out),
        "--hold-out is a share from 0 to just under 1"
    );
    let json = args.force.output(&args.output, &[JSON_HEADER])?;
    let rust = args.force.output(&args.rust, &[RUST_HEADER])?;
    let sample = args.force.output(&args.sample, &[SAMPLE_HEADER])?;
    let input = args.log.load()?;
    if input.trace.has_deadlines() || input.trace.has_urgent() {
        eprintln!(
            "note: a workload leaves out deadlines and urgency, so `dpm solve` cannot plan for them; the manager still keeps them"
        );
    }
    let (counts, slot, levels) = slots::cut(args, &input)?;
    let trained = counts.len() - (counts.len() as f64 * args.hold_out) as usize;
    ensure!(
        trained > 1,
        "{}: it fills only one slot of {}; give a shorter --slot",
        input.name,
        slot
    );
    let options = FitOptions {
        states: args.states.unwrap_or(1)..=args.states.unwrap_or(args.max_states),
        restarts: args.restarts,
        seed: args.seed,
    };
    let observed = Vec::from_iter(counts.iter().map(|&count| levels.of(count)));
    let (workload, fit) = Workload::fit(&[&counts[..trained]], slot, levels, &options)?;
    let report = Report::new(&workload, &fit, &observed, trained)?;

    let printed = if args.json {
        writeln!(out, "{:#}", serde_json::to_value(&report)?)
    } else {
        report.print(&input.name, out)
    };
    json.save(|| Ok(serde_json::to_string_pretty(&Generated::by("dpm fit", &workload))? + "\n"))?;
    rust.save(|| Ok(workload.to_rust()))?;
    sample.save(|| sample_csv(&observed, workload.hmm().sample(args.seed)))?;
    if !args.json && args.output.is_none() && args.rust.is_none() {
        eprintln!("note: give --output FILE.json to keep the workload for `dpm solve`");
    }
    Ok(printed?)
}

fn sample_csv(observed: &[u8], sampled: impl Iterator<Item = u8>) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::from(SAMPLE_HEADER));
    for (slot, (observed, sampled)) in observed.iter().zip(sampled).enumerate() {
        csv.serialize((slot, observed, sampled))?;
    }
    Ok(csv.into_inner()?)
}
