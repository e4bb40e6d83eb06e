//! What the user wants a policy to achieve.

use crate::error::{BAD_POWER, BAD_TIME, require};
use crate::{ConfigError, Duration, Power};
use serde::{Deserialize, Serialize};

/// How to trade energy against waiting. There is no default: only you know what time is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Goal {
    target: Target,
    horizon: Duration,
    /// Zero if there is none.
    starting_price: Power,
}

/// The content of a [`Goal`], for policies to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Target {
    /// The energy that one request's waiting is worth, per second.
    Price(Power),
    /// Khan and Rinner's ω, in millionths.
    Weight(u32),
    /// The mean latency not to exceed.
    MeanLatency(Duration),
    /// The mean power not to exceed.
    MeanPower(Power),
}

const BAD_WEIGHT: ConfigError = ConfigError::new("weight", "must be from 0 to 1");

impl Goal {
    /// A goal from integers, for firmware that makes one at run time without floating point.
    ///
    /// # Errors
    /// If a weight is over a million, or a mean is zero.
    #[inline]
    pub const fn from_target(target: Target) -> Result<Self, ConfigError> {
        match target {
            Target::Weight(1_000_001..) => Err(BAD_WEIGHT),
            Target::MeanLatency(latency) if latency.is_zero() => Err(ConfigError::new(
                "mean_latency",
                "must be at least a microsecond",
            )),
            Target::MeanPower(power) if power.as_picowatts() == 0 => {
                Err(ConfigError::new("mean_power", "must be more than zero"))
            }
            _ => Ok(Self {
                target,
                horizon: Duration::DAY,
                starting_price: Power::from_picowatts(0),
            }),
        }
    }

    /// Minimise energy plus `joules_per_second` for each second that each request waits.
    ///
    /// Zero asks for the least energy that the limits allow.
    ///
    /// # Errors
    /// If the price is negative, NaN or over 1.8e7.
    pub const fn price(joules_per_second: f64) -> Result<Self, ConfigError> {
        let problem = "must be a number of joules per second from 0 to 1.8e7";
        Self::from_target(Target::Price(require!(
            Power::from_watts(joules_per_second),
            "price",
            problem
        )))
    }

    /// Minimise (1 − ω) × mean power in watts + ω × mean latency in seconds (Khan and Rinner,
    /// equation 3). That equals the price ω / ((1 − ω) × requests per second).
    ///
    /// # Errors
    /// If `omega` is outside 0 to 1.
    pub const fn weight(omega: f64) -> Result<Self, ConfigError> {
        if omega >= 0.0 && omega <= 1.0 {
            Self::from_target(Target::Weight((omega * 1e6 + 0.5) as u32))
        } else {
            Err(BAD_WEIGHT)
        }
    }

    /// Use the least energy that keeps the mean latency (wait plus service) within `secs`.
    ///
    /// # Errors
    /// If `secs` is not a positive, finite number.
    pub const fn mean_latency(secs: f64) -> Result<Self, ConfigError> {
        let latency = require!(Duration::from_secs_f64(secs), "mean_latency", BAD_TIME);
        Self::from_target(Target::MeanLatency(latency))
    }

    /// Give the least latency that keeps the mean power within `watts`.
    ///
    /// # Errors
    /// If `watts` is not a positive number up to 1.8e7.
    pub const fn mean_power(watts: f64) -> Result<Self, ConfigError> {
        let power = require!(Power::from_watts(watts), "mean_power", BAD_POWER);
        Self::from_target(Target::MeanPower(power))
    }

    /// Sets the span over which a mean is held; the default is a day, and the least a second.
    ///
    /// What is saved in one part of the horizon may be spent in another.
    #[must_use]
    pub const fn with_horizon(self, horizon: Duration) -> Self {
        let least = Duration::from_secs(1);
        Self {
            horizon: if horizon.as_micros() < least.as_micros() {
                least
            } else {
                horizon
            },
            ..self
        }
    }

    /// Gives the [governor](crate::Governor) of a mean the price to start from, in place of a guess.
    ///
    /// `dpm compare` prints the price that meets the mean on your log. The mean is kept from any
    /// start, but a good one wastes less in the first days. Zero, or what is no price, gives none.
    #[must_use]
    pub const fn with_starting_price(mut self, joules_per_second: f64) -> Self {
        self.starting_price = match Power::from_watts(joules_per_second) {
            Some(price) => price,
            None => Power::from_picowatts(0),
        };
        self
    }

    /// That price, in joules per second, if one was given.
    pub const fn starting_price(&self) -> Option<f32> {
        match self.starting_price.as_picowatts() {
            0 => None,
            _ => Some(self.starting_price.as_watts_f32()),
        }
    }

    /// What is to be achieved.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The span over which a mean is held.
    pub const fn horizon(&self) -> Duration {
        self.horizon
    }
}
