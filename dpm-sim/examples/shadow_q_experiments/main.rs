//! Measures ShadowQ on the logs that it is given, beyond what `dpm score` shows.
//!
//!     cargo run --release -p dpm-sim --example shadow_q_experiments -- EXPERIMENT PRESET:LOG...
//!
//! PRESET is `camera` or `disk`. The experiments are those of `docs/shadow-q.md`.

mod budget;
mod callers;
mod deadlines;
mod repeated;
mod scores;
mod sleep_states;
mod targets;

use dpm_sim::Trace;
use dpm_sim::device::{CAMERA, DISK};
use dpm_sim::log::{self, Options};
use dpm_traits::{Device, Duration, Instant};
use std::fs::File;
use std::path::Path;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A log, with the device and the prices that suit it.
struct Subject {
    name: String,
    device: &'static Device,
    prices: [f64; 5],
    trace: Trace,
}

impl Subject {
    fn read(argument: &str) -> Result<Self> {
        let (device, prices, path) = match argument.split_once(':') {
            Some(("camera", path)) => (&CAMERA, [1.0, 4.0, 10.0, 25.0, 100.0], path),
            Some(("disk", path)) => (&DISK, [0.01, 0.05, 0.25, 1.0, 5.0], path),
            _ => return Err(format!("{argument} is neither camera:LOG nor disk:LOG").into()),
        };
        let file = File::open(path).map_err(|error| format!("{path}: {error}"))?;
        let log = log::read(file, path, &Options::default())?;
        for warning in &log.warnings {
            eprintln!("{path}: {warning}");
        }
        let name = Path::new(path).file_stem().unwrap_or_default();
        Ok(Self {
            name: name.to_string_lossy().into(),
            device,
            prices,
            trace: log.trace,
        })
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let experiment = match arguments.next().as_deref() {
        Some("scores") => scores::as_logged,
        Some("scales") => scores::at_other_scales,
        Some("service") => scores::with_varying_service,
        Some("budget") => budget::run,
        Some("callers") => callers::run,
        Some("deadlines") => deadlines::run,
        Some("sleep-states") => sleep_states::run,
        Some("targets") => targets::run,
        _ => {
            return Err(
                "name an experiment: scores, scales, service, budget, callers, deadlines, sleep-states or targets"
                    .into(),
            );
        }
    };
    let subjects = arguments
        .map(|argument| Subject::read(&argument))
        .collect::<Result<Vec<_>>>()?;
    if subjects.is_empty() {
        return Err("name at least one PRESET:LOG".into());
    }
    experiment(&subjects)
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

fn summary(scores: &[f64]) -> String {
    let (mean, worst) = (
        geometric_mean(scores),
        scores.iter().copied().fold(0.0, f64::max),
    );
    format!("geometric mean {mean:.4}, worst {worst:.3}")
}

fn secs(secs: f64) -> Duration {
    Duration::from_secs_f64(secs).unwrap_or(Duration::MAX)
}

/// `trace` with every gap `factor` times as long.
fn stretched(trace: &Trace, factor: f64) -> Trace {
    Trace::from_arrivals(
        trace
            .arrivals()
            .iter()
            .map(|at| Instant::ZERO + secs(at.as_secs_f64() * factor)),
    )
}
