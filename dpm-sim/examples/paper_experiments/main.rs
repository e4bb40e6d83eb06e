//! Repeats the experiments of Khan and Rinner on the logs that it is given, and prints the results
//! as JSON. `scripts/paper_figures.py` runs this, and draws them.
//!
//!     cargo run --release -p dpm-sim --example paper_experiments -- [LOG...]
//!
//! The last entry is always a synthetic day at the rate of the paper's workload 1.

mod adaptation;
mod estimators;
#[path = "../shadow_q_experiments/repeated.rs"]
mod repeated;
mod tradeoff;

use dpm_sim::device::CAMERA;
use dpm_sim::log::{self, Options};
use dpm_sim::workload::RoadDay;
use dpm_sim::{Scenario, Trace};
use dpm_traits::{Duration, Limits};
use serde_json::{Value, json};
use std::fs::File;
use std::path::Path;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const HOLD: Duration = Duration::from_secs(160);
/// Results that depend on a seed are also given over this many.
const SEEDS: u64 = 10;

fn main() -> std::process::ExitCode {
    match all_experiments() {
        Ok(results) => {
            println!("{results}");
            std::process::ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            std::process::ExitCode::FAILURE
        }
    }
}

fn all_experiments() -> Result<Value> {
    let mut results = Vec::new();
    for path in std::env::args_os().skip(1) {
        let path = Path::new(&path);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let file = File::open(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let log = log::read(file, &path.to_string_lossy(), &Options::default())?;
        log.warnings
            .iter()
            .for_each(|warning| eprintln!("{name}: {warning}"));
        results.push(experiments(&name, &log.trace)?);
    }
    results.push(experiments("synthetic", &RoadDay::TABLE_III[0].trace(0))?);
    Ok(results.into())
}

fn experiments(name: &str, trace: &Trace) -> Result<Value> {
    if trace.len() < 100 {
        return Err(format!("{name} has under 100 requests, too few to learn from").into());
    }
    let scenario = Scenario::new(&CAMERA, trace).with_limits(Limits::new().with_hold(HOLD));
    Ok(json!({
        "name": name,
        "accuracy": estimators::accuracy(trace),
        "curves": tradeoff::curves(&scenario)?,
        "least_ratios": tradeoff::least_ratios(&scenario)?,
        "baselines": tradeoff::baselines(&scenario)?,
        "targets": adaptation::targets(&scenario)?,
        "days": adaptation::days(&scenario)?,
    }))
}
