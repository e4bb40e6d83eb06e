//! `dpm generate`: writes a seeded, synthetic workload as a log.

use crate::output::Force;
use crate::states::Timestamp;
use anyhow::{Result, ensure};
use dpm_sim::log::MAX_REQUESTS;
use dpm_sim::workload::{RoadDay, Workload};
use dpm_sim::{Trace, units};
use dpm_traits::Duration;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    kind: Kind,
    /// How many requests to write [default: 10000, or one day of road traffic]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_REQUESTS as i64))]
    requests: Option<u32>,
    /// The same seed gives the same log on every platform
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write to this file [default: standard output]
    #[arg(long, short, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
}

#[derive(clap::Subcommand)]
enum Kind {
    /// Road traffic with a daily profile
    Road {
        /// Whose rate to use, of the workloads in Table III of Khan and Rinner
        #[arg(long, value_name = "1-5", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=5))]
        workload: u8,
    },
    /// Independent arrivals at a steady rate
    Poisson {
        /// The mean time between requests
        #[arg(long, value_name = "TIME", default_value = "10", value_parser = units::duration)]
        mean_gap: Duration,
    },
    /// Bursts of requests with pauses between them
    Bursty {
        /// The mean number of requests in a burst
        #[arg(long, value_name = "N", default_value_t = 10.0)]
        mean_size: f64,
        /// The mean time between the requests of a burst
        #[arg(long, value_name = "TIME", default_value = "2", value_parser = units::duration)]
        mean_gap: Duration,
        /// The mean time between bursts
        #[arg(long, value_name = "TIME", default_value = "120", value_parser = units::duration)]
        mean_pause: Duration,
    },
    /// One request per period
    Periodic {
        /// The time between requests
        #[arg(long, value_name = "TIME", default_value = "60", value_parser = units::duration)]
        period: Duration,
        /// Each request is early or late by up to this much
        #[arg(long, value_name = "TIME", default_value = "0", value_parser = units::duration)]
        jitter: Duration,
    },
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    // Nothing tells a column of synthetic times from a measured one.
    let output = args.force.output(&args.output, &[])?;
    let mut requests = 10_000;
    let workload = match args.kind {
        Kind::Road { workload } => {
            let day = RoadDay::TABLE_III[usize::from(workload) - 1];
            requests = day.requests();
            Workload::Road(day)
        }
        Kind::Poisson { mean_gap } => Workload::Poisson { mean_gap },
        Kind::Bursty {
            mean_size,
            mean_gap,
            mean_pause,
        } => {
            ensure!(
                (1.0..f64::INFINITY).contains(&mean_size),
                "--mean-size must be at least 1, and finite"
            );
            Workload::Bursty {
                mean_size,
                mean_gap,
                mean_pause,
            }
        }
        Kind::Periodic { period, jitter } => Workload::Periodic { period, jitter },
    };
    let trace = workload.trace(
        args.requests.map_or(requests, |count| count as usize),
        args.seed,
    );
    ensure!(
        trace.duration() < Duration::DAY * 36_500_000,
        "the log would last over 100,000 years"
    );
    match output.stream(|file| Ok(write(&trace, file)?))? {
        Some(()) => Ok(()),
        None => Ok(write(&trace, out)?),
    }
}

fn write(trace: &Trace, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "time_s")?;
    let mut arrivals = trace.arrivals().iter();
    arrivals.try_for_each(|&arrival| writeln!(out, "{}", Timestamp(arrival)))
}
