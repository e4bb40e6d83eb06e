//! The arguments of `dpm solve`.

use crate::devices::DeviceArgs;
use crate::output::Force;
use anyhow::{Context, Result};
use dpm_hmm::SolveOptions;
use dpm_sim::units::{self, Unit};
use dpm_traits::Duration;
use std::path::PathBuf;

const LIMITS: &str = "What to achieve";
const RIVALS: &str = "Instead of solving";
const SEARCH: [&str; 7] = [
    "loss_rate",
    "loss_limit",
    "mean_latency",
    "price",
    "nodes",
    "starts",
    "seed",
];

#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("task").required(true).multiple(true)),
    mut_arg("device", |arg| arg.required(false).help("The device that a fitted workload is for: a preset or a TOML file")),
)]
pub struct Args {
    /// A POMDP; or, with --device, a workload from `dpm fit`
    #[arg(value_name = "MODEL.json")]
    pub model: PathBuf,
    #[command(flatten)]
    pub device: Option<DeviceArgs>,
    /// The longest queue that the controller tells apart, and so its largest batch [default: 8]
    #[arg(long, value_name = "N", requires = "device")]
    pub queue: Option<u8>,
    /// The hold that the controller will run under, so that it can plan on it [default: endless]
    #[arg(long, value_name = "TIME", requires = "device", value_parser = units::duration)]
    pub hold: Option<Duration>,
    /// The sleep state to use [default: the deepest]
    #[arg(long, value_name = "NAME", requires = "device")]
    pub sleep_state: Option<String>,
    /// The controller's size, from 1 to 32
    #[arg(long, value_name = "N", default_value_t = SolveOptions::default().nodes)]
    pub nodes: usize,
    /// How many starts to make [default: 96, and fewer for a large model]
    #[arg(long, value_name = "N")]
    pub starts: Option<usize>,
    /// Seeds the starts
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Write the controller, for `dpm run --policy controller:FILE.json`
    #[arg(long, short, value_name = "FILE.json")]
    pub output: Option<PathBuf>,
    /// Write the controller as a Rust const, for firmware
    #[arg(long, value_name = "FILE.rs", requires = "device")]
    pub rust: Option<PathBuf>,
    #[command(flatten)]
    pub force: Force,
    /// Print the controller and its values as one JSON object
    #[arg(long)]
    pub json: bool,
    /// The greatest long-run share of requests lost, such as 0.01 or 1%
    #[arg(long, value_name = "X", group = "task", conflicts_with = "loss_limit", value_parser = units::share, allow_negative_numbers = true, help_heading = LIMITS)]
    pub loss_rate: Option<f64>,
    /// The greatest discounted sum of requests lost, as in the paper; all else is then discounted too
    #[arg(long, value_name = "X", group = "task", allow_negative_numbers = true, help_heading = LIMITS)]
    pub loss_limit: Option<f64>,
    /// The greatest mean latency: a time with --device, else a number of slots
    #[arg(long, value_name = "TIME", group = "task", allow_negative_numbers = true, help_heading = LIMITS)]
    pub mean_latency: Option<String>,
    /// What a second of one request's waiting is worth, in joules
    #[arg(long, value_name = "J_PER_S", group = "task", value_parser = units::price, allow_negative_numbers = true, help_heading = LIMITS)]
    pub price: Option<f64>,
    /// Evaluate the N-policy, on a model with components
    #[arg(long, value_name = "N", group = "task", group = "rival", conflicts_with_all = SEARCH, conflicts_with = "device", help_heading = RIVALS)]
    pub n_policy: Option<usize>,
    /// Evaluate the deterministic policy that value iteration finds for power + PRICE × loss
    #[arg(long, value_name = "PRICE", group = "task", group = "rival", conflicts_with_all = SEARCH, help_heading = RIVALS)]
    pub value_iteration: Option<f64>,
    /// Evaluate the controller in this file
    #[arg(long, value_name = "FILE.json", group = "task", group = "rival", conflicts_with_all = SEARCH, help_heading = RIVALS)]
    pub evaluate: Option<PathBuf>,
}

impl Args {
    /// The limit on mean latency: seconds for a device, and slots for a model file.
    pub fn latency(&self) -> Result<Option<f64>> {
        let read = |text: &str| match self.device {
            Some(_) => Ok(units::parse(text, &[Unit::Second])?.0),
            None => {
                (text.parse().ok()).context("a model file counts slots, so give a plain number")
            }
        };
        let latency = self.mean_latency.as_deref().map(read);
        latency.transpose().context("--mean-latency")
    }
}
