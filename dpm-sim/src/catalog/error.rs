//! Why a policy cannot be made.

use super::list::LISTED;
use dpm_traits::ConfigError;

/// Why a policy cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyError {
    /// The name is not known.
    #[error("there is no policy {0:?}; choose from {names}", names = names())]
    Unknown(String),
    /// What follows the colon makes no sense.
    #[error("policy {0:?} needs {1} after the colon")]
    Argument(String, &'static str),
    /// The policy trades energy against waiting, and was not told how.
    #[error("{0} needs a goal: --price, --weight, --mean-latency or --mean-power")]
    NeedsGoal(String),
    /// The policy works by holding requests, and may not.
    #[error("{0} holds requests to serve them together, so it needs a hold: --hold SECONDS")]
    NeedsHold(String),
    /// A controller's file could not be read, or is for another device.
    #[error("{0}")]
    File(String),
    /// The policy refused its configuration.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

fn names() -> String {
    let with_argument = [
        "shadow-q-forecast",
        "timeout:SECONDS",
        "n-policy:N",
        "fixed-rule:SECONDS",
        "controller:FILE",
    ];
    let listed = LISTED.iter().map(|listed| listed.name);
    Vec::from_iter(listed.chain(with_argument)).join(", ")
}
