//! The paper's rule for moving the weight to hold a mean.

use super::meter::Usage;
use dpm_traits::math::within;
use dpm_traits::{ConfigError, Goal, Target};
use serde::{Deserialize, Serialize};

/// κ of equation 13, per watt or per second.
const KAPPA: f32 = 0.01;
/// The paper's N: the updates in a measurement, and in a re-exploration.
const INTERVAL: u8 = 50;
/// The deviation that counts as significant, as a share of the constraint. The paper gives none.
const TOLERANCE: f32 = 0.01;

/// The constraint C, in seconds or watts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) enum Constraint {
    Latency(f32),
    Power(f32),
}

impl Constraint {
    pub fn of(goal: Goal) -> Result<Self, ConfigError> {
        match goal.target() {
            Target::MeanLatency(latency) => Ok(Self::Latency(latency.as_secs_f32())),
            Target::MeanPower(power) => Ok(Self::Power(power.as_watts_f32())),
            Target::Price(_) | Target::Weight(_) => Err(ConfigError::new(
                "goal",
                "must be a mean latency or a mean power for this policy",
            )),
        }
    }

    /// C, and the numerator and denominator of the mean φ that it bounds.
    fn against(self, usage: &Usage) -> (f32, f32, f32) {
        match self {
            Self::Latency(limit) => (limit, usage.latency, usage.served),
            Self::Power(limit) => (limit, usage.joules, usage.secs),
        }
    }
}

/// The paper's rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Intervals {
    pub omega: f32,
    /// Under [`INTERVAL`] while exploring again, and from there to twice that while measuring.
    updates: u8,
    measured: Usage,
}

impl Intervals {
    pub fn starting_at(omega: f32) -> Self {
        Self {
            omega,
            updates: INTERVAL,
            measured: Usage::default(),
        }
    }

    /// Counts one update, and returns whether ω was moved (equation 13).
    pub fn add(&mut self, usage: &Usage, constraint: Constraint) -> bool {
        if self.updates >= INTERVAL {
            self.measured.add(usage);
        }
        self.updates = self.updates.saturating_add(1);
        if self.updates < 2 * INTERVAL {
            return false;
        }
        let (limit, used, extent) = constraint.against(&core::mem::take(&mut self.measured));
        let slack = limit - used / extent;
        let significant = extent > 0.0 && slack.abs() > TOLERANCE * limit;
        self.updates = if significant { 0 } else { INTERVAL };
        if significant {
            let change = match constraint {
                Constraint::Latency(_) => -KAPPA * slack,
                Constraint::Power(_) => KAPPA * slack,
            };
            self.omega = within(self.omega + change, 0.0, 1.0);
        }
        significant
    }
}

/// How the weight was moved, in a snapshot of format 1 or 2.
#[derive(Deserialize)]
pub(super) enum ReleasedRule {
    Intervals(Intervals),
    /// Its sums are in seconds of latency, or in joules. The allowance is about a horizon's.
    Account {
        opened_for: Constraint,
        savings: f32,
        allowance: f32,
    },
}
