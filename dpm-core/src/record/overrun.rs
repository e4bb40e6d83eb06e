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

    pub fn note(&mut self, took: Duration, stated: Duration) {
        if self.count >= Self::ROUND {
            (self.last_round, self.this_round, self.count) = (self.this_round, 0, 0);
        }
        if took > stated {
            let micros = (took - stated).as_micros().try_into().unwrap_or(u32::MAX);
            self.this_round = self.this_round.max(micros);
        }
        self.count += 1;
    }

    /// That many eighths of the worst.
    fn eighths(&self, eighths: u32) -> Duration {
        let worst = self.this_round.max(self.last_round);
        Duration::from_micros(u64::from(worst) * u64::from(eighths) / 8)
    }

    /// What a deadline allows for: an eighth more, since the worst so far is seldom the worst of all.
    pub fn allowance(&self) -> Duration {
        self.eighths(9)
    }

    /// What a timeout allows for: eight times as much, as it does for the stated time.
    pub fn patience(&self) -> Duration {
        self.eighths(64)
    }
}
