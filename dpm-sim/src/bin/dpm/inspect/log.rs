//! Describes a log, and says how it was read.

use crate::gaps::Gaps;
use crate::log_args::Input;
use crate::timers::{self, SEARCHED_REQUESTS, Timer};
use anyhow::Result;
use dpm_sim::text::{counted, figure, listed, seconds};
use serde::Serialize;
use std::io::Write;

#[derive(Serialize)]
struct Description {
    name: String,
    reading: Vec<String>,
    warnings: Vec<String>,
    requests: usize,
    duration_s: f64,
    urgent: usize,
    optional: usize,
    activities: Vec<String>,
    with_deadline: usize,
    sources: usize,
    parts: Vec<String>,
    /// Of the requests that have their own.
    mean_service_s: Option<f64>,
    intervals: usize,
    empty_intervals: usize,
    gaps: Option<Gaps>,
    timers: Vec<Timer>,
}

pub fn describe(input: Input, json: bool, out: &mut impl Write) -> Result<()> {
    let services = input.trace.requests().filter_map(|request| request.service);
    let (timed, service_s) = services.fold((0.0, 0.0), |(count, sum), service| {
        (count + 1.0, sum + service.as_secs_f64())
    });
    let tags = || (0..input.trace.len()).map(|index| input.trace.tags(index));
    let description = Description {
        name: input.name,
        reading: input.reading,
        warnings: input.warnings,
        requests: input.trace.len(),
        duration_s: input.trace.duration().as_secs_f64(),
        urgent: input
            .trace
            .requests()
            .filter(|request| request.urgent)
            .count(),
        mean_service_s: (timed > 0.0).then(|| service_s / timed),
        intervals: input.intervals.len(),
        empty_intervals: input
            .intervals
            .iter()
            .filter(|interval| interval.count == 0.0)
            .count(),
        gaps: Gaps::of(&input.trace),
        timers: timers::find(&input.trace),
        optional: (0..input.trace.len())
            .filter(|&index| input.trace.work(index).optional)
            .count(),
        activities: input.trace.activity_names().to_vec(),
        with_deadline: tags().filter(|tags| tags.deadline.is_some()).count(),
        sources: tags()
            .filter_map(|tags| tags.source)
            .map(|source| usize::from(source.number()) + 1)
            .max()
            .unwrap_or(0),
        parts: input.trace.part_names().to_vec(),
    };
    if json {
        writeln!(out, "{}", serde_json::to_string_pretty(&description)?)?;
        return Ok(());
    }
    print(&description, out)
}

fn print(log: &Description, out: &mut impl Write) -> Result<()> {
    writeln!(
        out,
        "{}: {} in {}",
        log.name,
        counted(log.requests, "request"),
        seconds(log.duration_s)
    )?;
    for sentence in &log.reading {
        writeln!(out, "  {sentence}")?;
    }
    if log.intervals > 0 {
        writeln!(
            out,
            "  It has {}, {} of them empty.",
            counted(log.intervals, "interval"),
            log.empty_intervals
        )?;
    }
    if let Some(mean) = log.mean_service_s {
        writeln!(out, "  The mean service time is {}.", seconds(mean))?;
    }
    for (count, noun) in [
        (log.urgent, "urgent request"),
        (log.optional, "optional request"),
        (log.with_deadline, "deadline"),
        (log.sources, "source"),
    ] {
        if count > 0 {
            writeln!(out, "  It has {}.", counted(count, noun))?;
        }
    }
    for (what, names) in [("parts", &log.parts), ("activities", &log.activities)] {
        if !names.is_empty() {
            writeln!(out, "  Its {what} are {}.", listed(names.iter().cloned()))?;
        }
    }
    let Some(gaps) = &log.gaps else { return Ok(()) };

    writeln!(out, "\nTime between requests")?;
    for (label, value) in [
        ("shortest", gaps.shortest_s),
        ("median", gaps.median_s),
        ("mean", gaps.mean_s),
        ("90% under", gaps.p90_s),
        ("99% under", gaps.p99_s),
        ("longest", gaps.longest_s),
    ] {
        writeln!(out, "  {label:<10} {}", seconds(value))?;
    }
    writeln!(
        out,
        "  variation  {} (a clock has 0, random arrivals 1, bursts more)",
        figure(gaps.variation)
    )?;

    writeln!(out, "\n  {:>22} {:>9} {:>8}", "length", "gaps", "of time")?;
    let most = gaps.histogram.iter().map(|bin| bin.gaps).max().unwrap_or(1);
    for bin in &gaps.histogram {
        let share = 100.0 * bin.time_s / log.duration_s.max(f64::MIN_POSITIVE);
        let bar = "#".repeat((30 * bin.gaps).div_ceil(most));
        writeln!(
            out,
            "{}",
            format!("  {:>22} {:>9} {share:>7.1}%  {bar}", bin.label(), bin.gaps).trim_end()
        )?;
    }

    let scope = match log.requests > SEARCHED_REQUESTS {
        true => format!(" in the first {SEARCHED_REQUESTS} requests"),
        false => String::new(),
    };
    match log.timers[..] {
        [] => writeln!(out, "\nNo timers were found{scope}.")?,
        _ => write!(out, "\nTimers{scope}\n{}", timers::table(&log.timers))?,
    }
    Ok(())
}
