//! Prints the scores of `docs/forecast.md`.
//!
//!     cargo run --release -p dpm-rl --example forecast_scores -- [PRESET:LOG...]
//!
//! PRESET is `camera` or `disk`. With no log, it scores synthetic timers.

#[path = "../tests/forecast/traffic.rs"]
mod traffic;

use dpm_rl::{Device, Duration, Goal, Limits, Policy, ShadowQ};
use dpm_sim::device::{CAMERA, DISK};
use dpm_sim::log::{self, Options};
use dpm_sim::{Hindsight, Scenario, Trace};
use std::fs::File;
use traffic::Traffic;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A log, with the device and the prices that suit it.
struct Subject {
    path: String,
    device: &'static Device,
    prices: [f64; 5],
    trace: Trace,
}

fn main() -> Result<()> {
    let subjects = std::env::args().skip(1).map(|argument| read(&argument));
    let mut subjects = subjects.collect::<Result<Vec<_>>>()?;
    if subjects.is_empty() {
        return synthetic_timers();
    }
    let (eight, many) = (ShadowQ::forecasting::<8>, ShadowQ::forecasting::<64>);
    for hold in [0, 16] {
        println!("with a hold of {hold} break-even times");
        report("shadow-q", &subjects, hold, ShadowQ::new)?;
        report("forecast of 64 places", &subjects, hold, many)?;
        report("forecast of 8 places", &subjects, hold, eight)?;
    }
    for subject in &mut subjects {
        subject.trace = Trace::from_requests(subject.trace.requests());
    }
    println!("with no hold, and without sources");
    report("forecast of 64 places", &subjects, 0, many)?;
    report("forecast of 8 places", &subjects, 0, eight)
}

fn read(argument: &str) -> Result<Subject> {
    let (device, prices, path) = match argument.split_once(':') {
        Some(("camera", path)) => (&CAMERA, [1.0, 4.0, 10.0, 25.0, 100.0], path),
        Some(("disk", path)) => (&DISK, [0.01, 0.05, 0.25, 1.0, 5.0], path),
        _ => return Err(format!("{argument} is neither camera:LOG nor disk:LOG").into()),
    };
    let file = File::open(path).map_err(|error| format!("{path}: {error}"))?;
    let mut options = Options::default();
    options.one_per_row = true;
    Ok(Subject {
        path: path.into(),
        device,
        prices,
        trace: log::read(file, path, &options)?.trace,
    })
}

fn report<P: Policy>(
    title: &str,
    subjects: &[Subject],
    hold: u64,
    learner: fn(&Device, Goal) -> P,
) -> Result<()> {
    println!("  {title}");
    let mut all = Vec::new();
    for subject in subjects {
        let hold = Duration::from_micros(hold * subject.device.break_even().as_micros());
        let limits = Limits::new().with_hold(hold);
        let scenario = Scenario::new(subject.device, &subject.trace).with_limits(limits);
        let scores = scores(&scenario, &subject.prices, learner)?;
        println!("    {scores:.3?} {}", subject.path);
        all.extend(scores);
    }
    let highest = Vec::from_iter(all.iter().copied().skip(4).step_by(5));
    println!(
        "    {}; at the highest price {}",
        summary(&all),
        summary(&highest)
    );
    Ok(())
}

/// Ten logs for each number of timers.
fn synthetic_timers() -> Result<()> {
    for with_sources in [true, false] {
        let mut all = Vec::new();
        for seed in 0..40 {
            let trace = Traffic::random_timers(seed.into(), 2 + seed % 4).trace(with_sources);
            let scenario = Scenario::new(&CAMERA, &trace);
            all.extend(scores(&scenario, &[100.0], ShadowQ::forecasting::<8>)?);
        }
        let sources = if with_sources { "with" } else { "without" };
        println!("{sources} sources: {}", summary(&all));
    }
    Ok(())
}

fn scores<P: Policy>(
    scenario: &Scenario<'_>,
    prices: &[f64],
    learner: fn(&Device, Goal) -> P,
) -> Result<Vec<f64>> {
    let hindsight = Hindsight::new(scenario);
    let score = |&price| {
        let totals = scenario
            .run(learner(scenario.device, Goal::price(price)?))
            .totals;
        Ok(hindsight.score(hindsight.cost_j(&totals, price), price))
    };
    prices.iter().map(score).collect()
}

fn summary(scores: &[f64]) -> String {
    let logarithms: f64 = scores.iter().map(|score| score.ln()).sum();
    let mean = (logarithms / scores.len() as f64).exp();
    let worst = scores.iter().copied().fold(0.0, f64::max);
    format!("geometric mean {mean:.4}, worst {worst:.3}")
}
