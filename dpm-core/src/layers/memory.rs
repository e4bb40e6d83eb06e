//! All that the layers remember, as plain data.

use super::locks::Locks;
use super::totals::Totals;
use crate::limits::Limits;
use crate::state::Fault;
use crate::time::Instant;
use serde::{Deserialize, Serialize};

/// The layers of a [`PowerManager`](crate::PowerManager): limits, locks, retries, totals, and a
/// clock that never goes back.
#[derive(Clone, Debug, Serialize, Deserialize)]
// Every instant but `reading` is on the manager's own clock. The order is for Thumb's short loads,
// and leaves no padding.
#[repr(C)]
pub struct Full {
    pub(crate) failures: Failures,
    pub(crate) locks: Locks,
    /// The caller's clock at the last call.
    pub(crate) reading: Instant,
    pub(crate) totals: Totals,
    /// Three times share this place, since no two are needed at once. While a failed request is
    /// backing off, it is when to try that again. Otherwise it is when the device last woke, or,
    /// while a request with a deadline waits for it, the latest safe time to command the wake.
    pub(crate) mark: Instant,
    /// When the cycle budget's bucket was, or would have been, empty.
    pub(crate) budget_empty_at: Instant,
    /// When the timed lock ends.
    pub(crate) locked_until: Instant,
    /// The last event announced.
    pub(crate) expected: Instant,
    #[serde(skip)]
    pub(crate) limits: Limits,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Failures {
    /// That of the last command, if it failed.
    pub fault: Option<Fault>,
    /// How many times in a row a transition has failed in that way.
    pub in_a_row: u8,
    /// How many back-offs the requests that have failed have begun; zero if there are none.
    pub back_offs: u8,
    /// How many requests beside those have yet to be tried.
    pub untried: u8,
}

impl Full {
    pub(crate) const fn new(reading: Instant, now: Instant) -> Self {
        Self {
            failures: Failures {
                fault: None,
                in_a_row: 0,
                back_offs: 0,
                untried: 0,
            },
            locks: Locks::NONE,
            reading,
            totals: Totals::ZERO,
            mark: now,
            budget_empty_at: now,
            locked_until: Instant::ZERO,
            expected: Instant::ZERO,
            limits: Limits::new(),
        }
    }
}
