//! Goals, as C describes them: in floating point, or in integers.

use dpm_goal_kind::*;
use dpm_traits::{ConfigError, Duration, Goal, Power, Target};

/// How to trade energy against waiting. There is no default: only you know what time is worth.
/// The units here are those of a dpm_goal.
#[repr(u32)]
pub enum dpm_goal_kind {
    /// The value is the joules that a second of one request's waiting is worth.
    DPM_GOAL_PRICE = 1,
    /// The value is the weight of mean latency against mean power, from 0 to 1.
    DPM_GOAL_WEIGHT = 2,
    /// The value is the mean latency not to exceed, in seconds.
    DPM_GOAL_MEAN_LATENCY = 3,
    /// The value is the mean power not to exceed, in watts.
    DPM_GOAL_MEAN_POWER = 4,
}

/// What a learning policy is to achieve.
#[repr(C)]
pub struct dpm_goal {
    /// A dpm_goal_kind.
    pub kind: u32,
    /// In the units of that kind.
    pub value: f64,
    /// The span over which a mean is held. 0: a day.
    pub horizon_us: u64,
}

impl dpm_goal {
    pub(crate) fn check(&self) -> Result<Goal, ConfigError> {
        let goal = match self.kind {
            kind if kind == DPM_GOAL_PRICE as u32 => Goal::price(self.value),
            kind if kind == DPM_GOAL_WEIGHT as u32 => Goal::weight(self.value),
            kind if kind == DPM_GOAL_MEAN_LATENCY as u32 => Goal::mean_latency(self.value),
            kind if kind == DPM_GOAL_MEAN_POWER as u32 => Goal::mean_power(self.value),
            _ => Err(BAD_KIND),
        };
        Ok(with_horizon(goal?, self.horizon_us))
    }
}

/// A goal in integers, which links no double-precision arithmetic.
#[repr(C)]
pub struct dpm_target {
    /// A dpm_goal_kind.
    pub kind: u32,
    /// A price or a mean power in picowatts, a mean latency in microseconds, or a weight in
    /// millionths. Write it as `5 * DPM_MILLIWATT` or `2 * DPM_SECOND`.
    pub value: u64,
    /// The span over which a mean is held. 0: a day.
    pub horizon_us: u64,
}

impl dpm_target {
    pub(crate) fn check(&self) -> Result<Goal, ConfigError> {
        let power = Power::from_picowatts(self.value);
        let weight = self.value.try_into().unwrap_or(u32::MAX);
        let time = Duration::from_micros(self.value);
        let target = match self.kind {
            kind if kind == DPM_GOAL_PRICE as u32 => Target::Price(power),
            kind if kind == DPM_GOAL_WEIGHT as u32 => Target::Weight(weight),
            kind if kind == DPM_GOAL_MEAN_LATENCY as u32 => Target::MeanLatency(time),
            kind if kind == DPM_GOAL_MEAN_POWER as u32 => Target::MeanPower(power),
            _ => return Err(BAD_KIND),
        };
        Ok(with_horizon(Goal::from_target(target)?, self.horizon_us))
    }
}

const BAD_KIND: ConfigError = ConfigError::new("goal.kind", "must be one of DPM_GOAL_*");

fn with_horizon(goal: Goal, horizon_us: u64) -> Goal {
    match horizon_us {
        0 => goal,
        micros => goal.with_horizon(Duration::from_micros(micros)),
    }
}
