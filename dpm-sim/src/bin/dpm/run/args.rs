//! The arguments of `dpm run`.

use crate::devices::DeviceOrBoardArgs;
use crate::log_args::LogArgs;
use crate::output::Force;
use crate::setup_args::{GoalArgs, LimitArgs};
use dpm_sim::PolicySpec;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The policy, such as shadow-q, oltp, timeout:10 or always-on. On a board it replaces every part's own
    #[arg(long, value_name = "NAME", required_unless_present = "board")]
    pub policy: Option<PolicySpec>,
    #[command(flatten)]
    pub device: DeviceOrBoardArgs,
    /// Seeds a policy that explores
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Write each change of state to this CSV file
    #[arg(long, value_name = "FILE")]
    pub timeline: Option<PathBuf>,
    #[command(flatten)]
    pub force: Force,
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
