//! Services that fail.
//!
//! A request that has failed waits behind all others, which are served as if it were not there.
//! Those that have failed share one back-off: at its end one of them is tried, and if that fails,
//! the next back-off is twice as long.

use crate::device::Device;
use crate::time::Instant;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct BackOff {
    /// How many back-offs the requests that have failed have begun; zero if there are none.
    pub rounds: u8,
    /// Whether the request whose service has begun has failed before.
    pub is_retrying: bool,
    /// How many requests beside those have yet to be tried.
    pub untried: u32,
    pub retry_at: Instant,
}

impl BackOff {
    pub const NONE: Self = Self {
        rounds: 0,
        is_retrying: false,
        untried: 0,
        retry_at: Instant::ZERO,
    };

    /// Whether a pending request has failed.
    pub fn is_running(&self) -> bool {
        self.rounds > 0
    }

    /// Whether each has.
    pub fn has_only_failed(&self) -> bool {
        self.is_running() && self.untried == 0
    }

    /// The service in progress has failed, with `others` behind it.
    pub fn fail(&mut self, device: &Device, now: Instant, others: u32) {
        let mut pause = device.back_off(1);
        if !self.is_running() {
            (self.rounds, self.untried) = (1, others);
        } else if self.is_retrying {
            self.rounds = self.rounds.saturating_add(1);
            pause = device.back_off(self.rounds);
        } else {
            self.untried = self.untried.saturating_sub(1);
        }
        (self.retry_at, self.is_retrying) = (now + pause, false);
    }

    /// `count` requests have left from service, and `left` remain.
    #[inline]
    pub fn note_done(&mut self, now: Instant, count: u32, left: u32) {
        if self.is_retrying {
            // Whatever made them fail may be over, so the next is tried at once.
            (self.rounds, self.retry_at, self.is_retrying) = (1, now, false);
        } else {
            self.untried = self.untried.saturating_sub(count);
        }
        if left <= self.untried {
            *self = Self::NONE;
        }
    }

    /// Requests have left the queue, and it is not known whether they had failed. Any of those
    /// that are `left` may have, so the time of the retry stands.
    pub fn note_gone(&mut self, left: u32) {
        match left {
            0 => *self = Self::NONE,
            _ => self.untried = self.untried.min(left),
        }
    }
}
