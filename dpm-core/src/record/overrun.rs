//! How much longer than stated a device's transitions have lately taken.

use crate::time::Duration;
use serde::{Deserialize, Serialize};

/// The worst of the last 64 to 128 transitions, in microseconds, up to 71 minutes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Overrun {
    this_round: u32,
    last_round: u32,
    count: u8,
}

impl Overrun {
    const ROUND: u8 = 64;
    pub const NONE: Self = Self {
        this_round: 0,
        last_round: 0,
        count: 0,
    };

    pub fn note(&mut self, overrun: Duration) {
        if self.count >= Self::ROUND {
            (self.last_round, self.this_round, self.count) = (self.this_round, 0, 0);
        }
        let micros = overrun.as_micros().try_into().unwrap_or(u32::MAX);
        self.this_round = self.this_round.max(micros);
        self.count += 1;
    }

    pub fn worst(&self) -> Duration {
        Duration::from_micros(self.this_round.max(self.last_round).into())
    }

    /// What to allow for: an eighth more, since the worst so far is seldom the worst of all.
    pub fn allowance(&self) -> Duration {
        self.worst() + Duration::from_micros(self.worst().as_micros() / 8)
    }
}
