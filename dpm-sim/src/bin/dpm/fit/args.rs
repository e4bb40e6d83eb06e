//! The arguments of `dpm fit`.

use crate::devices::DeviceArgs;
use crate::log_args::LogArgs;
use crate::output::Force;
use dpm_hmm::FitOptions;
use dpm_sim::units;
use dpm_traits::Duration;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("device", |arg| arg.required(false).help("Fit for this device: slots of a quarter of its break-even time")))]
pub struct Args {
    #[command(flatten)]
    pub device: Option<DeviceArgs>,
    /// The length of a slot [default: by --device; else a row of a log of counts, or 1 s]
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    pub slot: Option<Duration>,
    /// Edges between levels, in requests per slot [default: for rows of counts the paper's
    /// 3,20,50,100 a second; else 1,2,3,4,6,12]
    #[arg(long, value_name = "N,N,...", value_delimiter = ',')]
    pub levels: Vec<f64>,
    /// The number of hidden states [default: grow the model until it stops paying]
    #[arg(long, value_name = "N", conflicts_with = "max_states")]
    pub states: Option<usize>,
    /// The most hidden states to grow to
    #[arg(long, value_name = "N", default_value_t = *FitOptions::default().states.end())]
    pub max_states: usize,
    /// Random starts at each size
    #[arg(long, value_name = "N", default_value_t = FitOptions::default().restarts)]
    pub restarts: usize,
    /// Seeds the starts and the sample
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Keep this last share of the log out of training, and report its likelihood
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = units::share)]
    pub hold_out: f64,
    /// Write the workload, for `dpm solve`
    #[arg(long, short, value_name = "FILE.json")]
    pub output: Option<PathBuf>,
    /// Write the workload as a Rust const, for a BeliefFilter
    #[arg(long, value_name = "FILE.rs")]
    pub rust: Option<PathBuf>,
    /// Write each slot's level beside a synthetic one drawn from the model
    #[arg(long, value_name = "FILE.csv")]
    pub sample: Option<PathBuf>,
    #[command(flatten)]
    pub force: Force,
    /// Print one JSON object: the workload, and each size tried
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub log: LogArgs,
}
