//! The words that a manager and its caller exchange.

use crate::time::Instant;
use serde::{Deserialize, Serialize};

/// What the device is doing. The number is the depth of a sleep state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum State {
    /// Awake, and not serving.
    Idle,
    /// Serving.
    Busy,
    /// On its way into a sleep state.
    Entering(u8),
    /// In a sleep state.
    Asleep(u8),
    /// On its way out of a sleep state.
    Waking(u8),
}

impl State {
    /// Whether the device is idle or busy.
    pub const fn is_awake(self) -> bool {
        matches!(self, Self::Idle | Self::Busy)
    }

    /// What it is called if the command that led to this state fails.
    pub(crate) const fn fault(self) -> Option<Fault> {
        match self {
            Self::Idle | Self::Asleep(_) => None,
            Self::Busy => Some(Fault::ServiceFailed),
            Self::Entering(_) => Some(Fault::SleepRefused),
            Self::Waking(_) => Some(Fault::WakeFailed),
        }
    }
}

/// What the caller must start now. If it cannot be done, call
/// [`failed`](crate::PowerManager::failed).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub enum Command {
    /// Serve the next request, then call [`served`](crate::PowerManager::served); or serve several,
    /// then call [`served_batch`](crate::PowerManager::served_batch).
    Serve,
    /// Enter the sleep state of this depth, then call [`asleep`](crate::PowerManager::asleep).
    Sleep(u8),
    /// Wake the device, then call [`awake`](crate::PowerManager::awake).
    Wake,
}

/// What a manager wants of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use = "start the command and set the alarm, or the manager waits in vain"]
pub struct Next {
    /// What to start now.
    pub command: Option<Command>,
    /// When to ask again, if nothing is reported first. `None` means that only a report can change
    /// anything.
    pub poll_at: Option<Instant>,
}

/// Whether a request may wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Priority {
    /// Served in order, and held if the limits allow.
    #[default]
    Normal,
    /// Never held, served first, and given one queue slot beyond the capacity.
    Urgent,
}

/// Why the last command did not succeed.
///
/// The manager tries again after a [back-off](crate::DeviceBuilder::back_off_secs).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Fault {
    /// The device stayed as it was.
    #[error("the device refused to sleep")]
    SleepRefused,
    /// Nothing was heard in time. The device counts as idle and is told again to sleep, but a use will
    /// first wake it.
    #[error("the device did not confirm that it is asleep")]
    SleepUnconfirmed,
    /// The wake failed or was not confirmed in time. Requests are kept.
    #[error("the device did not wake")]
    WakeFailed,
    /// The request was not served. It is kept, unless it is given up.
    #[error("the device did not serve the request")]
    ServiceFailed,
}

/// A request was not accepted, and stays with the caller. It is counted as lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("the queue is full")]
pub struct QueueFull;
