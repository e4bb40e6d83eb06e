//! The arguments of `dpm compare`.

use crate::devices::DeviceOrBoardArgs;
use crate::log_args::LogArgs;
use crate::output::Force;
use crate::setup_args::{GoalArgs, LimitArgs};
use anyhow::{Result, ensure};
use dpm_sim::units::{self, Unit};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub device: DeviceOrBoardArgs,
    /// Show how long a battery would feed this part alone: "7.4 Wh", or "2000 mAh" at its supply voltage
    #[arg(long, value_name = "CAPACITY", value_parser = capacity)]
    pub battery: Option<(f64, Unit)>,
    /// Also run this controller from `dpm solve`; repeat for several
    #[arg(long, value_name = "FILE.json")]
    pub controller: Vec<PathBuf>,
    /// Write a self-contained page with plots
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write the plot of power against latency alone; for a board, of the shares of energy
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    pub force: Force,
    /// Seeds the policies that explore
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub log: LogArgs,
    #[command(flatten)]
    pub goal: GoalArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

fn capacity(text: &str) -> Result<(f64, Unit)> {
    ensure!(
        text.trim().parse::<f64>().is_err(),
        "give the unit too, such as \"2000 mAh\", \"7.4 Wh\" or \"500 J\""
    );
    let capacity = units::parse(text, &[Unit::Joule, Unit::Coulomb])?;
    ensure!(capacity.0 > 0.0, "it must be more than zero");
    Ok(capacity)
}
