//! A measured state of charge, and what a budget makes of it.

use dpm_traits::math::within;
use dpm_traits::{ConfigError, Duration, Power, Share};
use serde::{Deserialize, Serialize};

/// Under a harvest, the shares of the capacity at which optional work begins to be skipped, and at
/// which all of it is. The rest is kept for needed work, through a run of dark days.
const SKIP_SOME: f32 = 0.9;
const SKIP_ALL: f32 = 0.3;

/// The share of the capacity to which a gauge is trusted.
const ACCURACY: f32 = 0.03;

/// The last reading, and what has been counted since.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Gauge {
    joules: f32,
    capacity: f32,
    elapsed: Duration,
    counted: f32,
    /// The use that readings have shown, less what the ledger has booked.
    unbooked: f32,
}

impl Gauge {
    pub fn new(joules: f32, capacity: f32) -> Result<Self, ConfigError> {
        if !(joules.is_finite() && capacity.is_finite() && capacity > 0.0) {
            let problem = "must be a number of joules, of a capacity above zero";
            return Err(ConfigError::new("charge", problem));
        }
        let joules = within(joules, 0.0, capacity);
        Ok(Self {
            joules,
            capacity,
            elapsed: Duration::ZERO,
            counted: 0.0,
            unbooked: 0.0,
        })
    }

    /// Notes use that was booked from the devices' figures.
    pub fn count(&mut self, elapsed: Duration, joules: f32) {
        self.elapsed += elapsed;
        self.counted += joules;
    }

    /// The joules to book for the time since the `last` reading, beyond those counted.
    pub fn correct(&mut self, last: &Self, mean: Power, horizon: Duration) -> f32 {
        let (fall, accuracy) = (last.joules - self.joules, ACCURACY * self.capacity);
        // The store has been charged or changed, which says nothing of the devices.
        if fall < -2.0 * accuracy || self.capacity != last.capacity {
            return 0.0;
        }
        let unbooked = last.unbooked + fall - last.counted;
        let spread = within(
            accuracy / mean.as_watts_f32(),
            horizon.as_secs_f32(),
            f32::MAX,
        );
        let due = unbooked * within(last.elapsed.as_secs_f32() / spread, 0.0, 1.0);
        // A gauge that is stuck must not make energy seem free.
        let due = within(due, -last.counted / 2.0, f32::MAX);
        self.unbooked = within(unbooked - due, -accuracy, f32::MAX);
        due
    }

    /// A harvest's price: `full` in eight steps, so that the parts hear of few changes.
    pub fn price(&self, full: Power) -> Power {
        let eighths = 8.0 * (self.joules / self.capacity - SKIP_SOME) / (1.0 - SKIP_SOME) + 0.5;
        match eighths as u8 {
            8.. => full,
            eighths => Power::from_picowatts(full.as_picowatts() / 8 * u64::from(eighths)),
        }
    }

    pub fn optional_share(&self) -> Share {
        Share::from_fraction((self.joules / self.capacity - SKIP_ALL) / (SKIP_SOME - SKIP_ALL))
    }
}
