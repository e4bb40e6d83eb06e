//! What a manager tells a policy, and what a policy may wish for.

use crate::demand::Demand;
use crate::state::{Fault, Priority};
use crate::time::{Duration, Instant};
use serde::{Deserialize, Serialize};

/// A policy's wish to sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sleep {
    /// When to begin, if no request has arrived by then. A time in the past means now.
    pub at: Instant,
    /// The state to enter. The manager takes a shallower one if this one is forbidden.
    pub depth: u8,
}

/// Something that has just happened. The [`Context`](crate::Context) already reflects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Event {
    /// A use began: a request was queued, or, as urgent ones, the device was locked awake or woken
    /// from outside.
    Arrival {
        /// For how long there had been no work, or `None` if other requests are pending.
        idle: Option<Duration>,
        /// Whether it may wait.
        priority: Priority,
    },
    /// Uses ended: requests were served, the last lock was released, or a wake from outside is over.
    /// If none is pending, an idle period begins.
    Served {
        /// How many.
        count: u32,
        /// The time for which the device was busy with them.
        took: Duration,
    },
    /// The device was told to sleep, or to go deeper.
    Entering,
    /// The device is asleep.
    Asleep {
        /// The measured entry time, or `None` if it was found so.
        took: Option<Duration>,
    },
    /// The device was told to wake.
    Waking,
    /// The device is awake.
    Awake {
        /// The measured wake time, or `None` if it was found so.
        took: Option<Duration>,
    },
    /// The policy's [`timer`](crate::Policy::timer) is due.
    Timer,
    /// The manager did not follow the policy. This comes before the event of what it did instead.
    Overridden(Override),
    /// A command did not succeed.
    Failed(Fault),
    /// The limits, the queue's capacity or a ban on wakes were set, or a lock changed which states
    /// are allowed.
    LimitsChanged,
    /// The next event is the arrival of a request with this deadline or source.
    Demand(Demand),
    /// A use ended unserved: it was withdrawn or given up. The device may be in any state.
    Withdrawn,
    /// An optional request was skipped. It is no use.
    Skipped,
}

/// Why the manager woke sooner, or slept later or less deeply, than the policy asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Override {
    /// A request had been held for as long as the limits or its deadline allow.
    Hold,
    /// The maximum wait forbids the state.
    MaxWait,
    /// The cycle budget was spent.
    CycleBudget,
    /// The minimum awake time had not passed.
    MinAwake,
    /// A lock was held.
    Lock,
    /// An urgent request was waiting.
    Urgent,
    /// The queue was half full.
    QueueFilling,
    /// The caller had announced an event.
    Expected,
    /// The last attempt had failed.
    Retry,
    /// The device's tail had not ended.
    Tail,
    /// The device had not slept for its minimum time.
    MinTime,
}
