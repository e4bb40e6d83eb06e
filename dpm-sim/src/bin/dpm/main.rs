//! The `dpm` command.

mod compare;
mod devices;
mod fit;
mod gaps;
mod generate;
mod inspect;
mod log_args;
mod measure;
mod output;
mod page;
mod progress;
mod report;
mod run;
mod score;
mod setup;
mod setup_args;
mod solve;
mod states;
mod study;
mod table;
mod timers;

use clap::{Parser, Subcommand};
use std::io::{self, Write};
use std::process::ExitCode;

/// Finds out what a power-management policy would save on your device and your traffic.
#[derive(Parser)]
#[command(name = "dpm", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Recommend policies and changes for a device or a board, and print the Rust
    Compare(Box<compare::Args>),
    /// Run one policy on a log, and print its power and latency
    Run(Box<run::Args>),
    /// Score one policy against the best rules in hindsight, on any number of logs
    Score(Box<score::Args>),
    /// Train a hidden Markov model of the traffic in a log
    Fit(Box<fit::Args>),
    /// Find the controller with the least power for a model, or for a fitted workload and a device
    Solve(Box<solve::Args>),
    /// Fit a device file to a capture of its current or power
    Measure(Box<measure::Args>),
    /// Describe a log or a snapshot
    Inspect(Box<inspect::Args>),
    /// Write a seeded, synthetic log
    Generate(generate::Args),
    /// List the device presets, or print one as a file to start from
    Devices(devices::Args),
}

impl Command {
    /// Results go to `out`; notes and progress go to standard error.
    fn run(&self, out: &mut impl Write) -> anyhow::Result<()> {
        match self {
            Self::Compare(args) => compare::run(args, out),
            Self::Run(args) => run::run(args, out),
            Self::Score(args) => score::run(args, out),
            Self::Fit(args) => fit::run(args, out),
            Self::Solve(args) => solve::run(args, out),
            Self::Measure(args) => measure::run(args, out),
            Self::Inspect(args) => inspect::run(args, out),
            Self::Generate(args) => generate::run(args, out),
            Self::Devices(args) => devices::run(args, out),
        }?;
        Ok(out.flush()?)
    }
}

fn main() -> ExitCode {
    match Cli::parse()
        .command
        .run(&mut io::BufWriter::new(io::stdout().lock()))
    {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has all that it wants.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
