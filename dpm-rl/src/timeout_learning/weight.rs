//! From a goal to the paper's ω.

use dpm_traits::{ConfigError, Goal, Target};
use serde::{Deserialize, Serialize};

/// What relates the ways to state a [`Weight`]. Times are in seconds.
pub(super) struct Scale {
    pub idle_watts: f32,
    pub threshold: f32,
    pub mean_gap: f32,
}

/// A trade between power and latency.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) enum Weight {
    Omega(f32),
    /// Joules per second of one request's waiting.
    Price(f32),
}

impl Weight {
    pub fn of(goal: Goal) -> Result<Self, ConfigError> {
        match goal.target() {
            Target::Weight(millionths) => Ok(Self::Omega(millionths as f32 / 1e6)),
            Target::Price(price) => Ok(Self::Price(price.as_watts_f32())),
            Target::MeanLatency(_) | Target::MeanPower(_) => Err(ConfigError::new(
                "goal",
                "must be a weight or a price for this policy",
            )),
        }
    }

    /// The paper's ω.
    #[cfg(feature = "oltp")]
    pub fn omega(self, scale: &Scale) -> f32 {
        let (per_second, per_watt) = self.worth(scale);
        fraction(per_second, per_watt)
    }

    /// ω once power is counted in idle powers and latency in thresholds.
    pub fn share(self, scale: &Scale) -> f32 {
        let (per_second, per_watt) = self.worth(scale);
        fraction(per_second * scale.threshold, per_watt * scale.idle_watts)
    }

    /// The cost of a second of mean latency and of a watt of mean power, in any one unit.
    fn worth(self, scale: &Scale) -> (f32, f32) {
        match self {
            Self::Omega(omega) => (omega, 1.0 - omega),
            Self::Price(price) => (price, scale.mean_gap),
        }
    }
}

fn fraction(part: f32, rest: f32) -> f32 {
    if part > 0.0 {
        part / (part + rest)
    } else {
        0.0
    }
}
