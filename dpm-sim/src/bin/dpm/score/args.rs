//! The arguments of `dpm score`.

use crate::devices::DeviceArgs;
use crate::log_args::LogArgs;
use crate::setup_args::LimitArgs;
use dpm_sim::{PolicySpec, units};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("hold", |hold| hold.help(
    "How long the oldest request may be kept waiting on purpose [default: 16 break-even times, or 0 with --blocking]"
)))]
pub struct Args {
    #[command(flatten)]
    pub device: DeviceArgs,
    /// Prices of waiting in J/s, such as 1,4,10 or 2mJ/s [default: five that suit the device]
    #[arg(
        long,
        alias = "price",
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = units::price,
        allow_negative_numbers = true
    )]
    pub prices: Vec<f64>,
    /// The policy to score
    #[arg(long, value_name = "NAME", default_value = "shadow-q")]
    pub policy: PolicySpec,
    /// Seeds a policy that explores
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub log: LogArgs,
    /// More logs, read with the same flags
    #[arg(value_name = "TRACE", help_heading = "Arguments")]
    pub more_logs: Vec<PathBuf>,
    #[command(flatten)]
    pub limits: LimitArgs,
}
