//! `dpm measure`: turns a capture of current or power into a device file and a log.

mod args;
mod plot;
mod summary;

pub use args::Args;

use crate::devices::DeviceArgs;
use crate::log_args;
use crate::page::chart;
use anyhow::Result;
use dpm_sim::measure::Measurement;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use summary::Summary;

/// A file of this size takes a second or so to read, and shows its progress.
const LONG_CAPTURE_BYTES: u64 = 50 << 20;

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let device_file = args.force.output(&args.device_out, &[])?;
    let log_file = args.force.output(&args.log_out, &[])?;
    let plot_file = args.force.output(&args.plot, &[chart::HEADER])?;
    let other = args.device.clone().map(DeviceArgs::new);
    let other = other.map(|other| other.load()).transpose()?;
    let (name, measurement) = read(args)?;
    let replay = match &other {
        Some(other) => measurement.replay_on(&other.device),
        None => measurement.replay(),
    };
    for warning in &measurement.warnings {
        eprintln!("note: {name}: {warning}");
    }

    device_file.save(|| Ok(&measurement.device_file))?;
    log_file.stream(|file| {
        writeln!(file, "time_s,service_s")?;
        for request in measurement.requests() {
            let service_s = request.service.unwrap_or_default().as_secs_f64();
            writeln!(file, "{:.6},{service_s:.6}", request.arrival.as_secs_f64())?;
        }
        Ok(())
    })?;
    plot_file.save(|| plot::draw(&measurement, &replay))?;
    let summary = Summary::new(&name, &measurement, &replay, other.as_ref());
    if args.json {
        let json = serde_json::to_string_pretty(&summary)?;
        return Ok(writeln!(out, "{json}")?);
    }
    summary.print(out)?;
    if args.device_out.is_none() && other.is_none() {
        writeln!(out, "\nThe device file, which --device-out saves:\n")?;
        out.write_all(measurement.device_file.as_bytes())?;
    }
    Ok(())
}

fn read(args: &Args) -> Result<(String, Measurement)> {
    let (name, input) = log_args::open(&args.path)?;
    let file = std::fs::metadata(&args.path)
        .ok()
        .filter(|file| file.is_file());
    let (bar, template) = match file.map(|file| file.len()) {
        Some(..LONG_CAPTURE_BYTES) => (ProgressBar::hidden(), ""),
        Some(size) => (
            ProgressBar::new(size),
            "{elapsed:>4} [{bar:30}] {bytes} of {total_bytes}",
        ),
        None => (ProgressBar::no_length(), "{elapsed:>4} {bytes} read"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template)?.progress_chars("=> "));
    let measurement = Measurement::read(bar.wrap_read(input), &name, &args.options());
    bar.finish_and_clear();
    Ok((name, measurement?))
}
