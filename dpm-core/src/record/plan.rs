//! The one thing that a manager will do next.

use crate::event::Override;
use crate::status::NEVER;
use crate::time::{Duration, Instant};
use serde::{Deserialize, Serialize};

/// Snapshots store these by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Action {
    Nothing,
    /// Ask the policy, for the first time.
    Ask,
    Serve,
    /// Serve a request that has failed before.
    Retry,
    Sleep(u8),
    Wake,
    /// Wake, if the device has power by then.
    WakeOncePowered,
    /// Wake a device that counts as idle, but may be asleep.
    WakeDoubted,
    /// Stop waiting for a transition to be confirmed.
    TimeOut,
    /// End the timed locks.
    Release,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub action: Action,
    /// What made it differ from the policy's wish, if anything.
    pub cause: Option<Override>,
    pub at: Instant,
}

impl Plan {
    pub const NOTHING: Self = Self::new(Action::Nothing, NEVER);

    pub const fn new(action: Action, at: Instant) -> Self {
        Self {
            action,
            cause: None,
            at,
        }
    }

    /// Puts it off until `span` after `start`, if it was sooner. No span is no limit.
    pub fn delay(&mut self, cause: Override, start: Instant, span: Duration) {
        if !span.is_zero() && start + span > self.at {
            (self.cause, self.at) = (Some(cause), start + span);
        }
    }

    /// Brings it forward to `at`, unless it is due at `now` already.
    pub fn hasten(&mut self, now: Instant, cause: Override, at: Instant) {
        if at < self.at && now < self.at {
            (self.cause, self.at) = (Some(cause), at);
        }
    }
}
