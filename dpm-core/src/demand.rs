//! What a request asks of a manager.

use crate::activity::Activity;
use crate::state::Priority;
use crate::time::{Duration, Instant};
use serde::{Deserialize, Serialize};

/// What caused a request: a task, a topic or a port, by a number of your choice.
///
/// A policy that forecasts learns each source's timing apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Source(u16);

impl Source {
    /// Source number `number`.
    pub const fn new(number: u16) -> Self {
        Self(number)
    }

    /// The source's number.
    pub const fn number(self) -> u16 {
        self.0
    }
}

/// How long a request may wait, and what caused it.
///
/// ```
/// use dpm_traits::{Demand, Duration, Source};
///
/// const TELEMETRY: Demand = Demand::within(Duration::from_secs(600)).with_source(Source::new(1));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Demand {
    /// Whether it may wait.
    pub priority: Priority,
    /// Service must start within this time of the arrival, and the request may be held until then.
    /// Without one, the limits decide.
    pub deadline: Option<Duration>,
    /// What caused it.
    pub source: Option<Source>,
    /// What kind of work it is, if not the device's usual.
    pub activity: Option<Activity>,
    /// Whether it may be skipped.
    pub is_optional: bool,
}

impl Demand {
    /// Served in order, and held if the limits allow.
    pub const NORMAL: Self = Self {
        priority: Priority::Normal,
        deadline: None,
        source: None,
        activity: None,
        is_optional: false,
    };

    /// Never held, and served first.
    pub const URGENT: Self = Self {
        priority: Priority::Urgent,
        ..Self::NORMAL
    };

    /// Service must start within `deadline`. Until then the request can go with any other's wake.
    pub const fn within(deadline: Duration) -> Self {
        Self {
            deadline: Some(deadline),
            ..Self::NORMAL
        }
    }

    /// The same, caused by `source`.
    #[must_use]
    pub const fn with_source(self, source: Source) -> Self {
        Self {
            source: Some(source),
            ..self
        }
    }

    /// The same, for work of another kind than the device's usual.
    #[must_use]
    pub const fn with_activity(self, activity: Activity) -> Self {
        Self {
            activity: Some(activity),
            ..self
        }
    }

    /// The same, but it may be [skipped](crate::PowerManager::skips) if the goal cannot afford it.
    #[must_use]
    pub const fn optional(self) -> Self {
        Self {
            is_optional: true,
            ..self
        }
    }
}

impl From<Priority> for Demand {
    fn from(priority: Priority) -> Self {
        Self {
            priority,
            ..Self::NORMAL
        }
    }
}

/// What a queue keeps of each request, to put them in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Waiting {
    /// When it arrived: by the caller's clock, or, under a [`Driver`](crate::Driver), by the manager's.
    pub since: Instant,
    /// What it asked for.
    pub demand: Demand,
}

impl Waiting {
    /// When its service must start, if it has a deadline.
    pub fn due(&self) -> Option<Instant> {
        self.demand.deadline.map(|deadline| self.since + deadline)
    }

    /// Its place in the order of service: urgent requests, then the earliest deadline, then the
    /// rest. Serve the least first, and equals in order of arrival.
    ///
    /// A request is urgent once its deadline has come, so the rank is the time at which it is or
    /// becomes urgent, and a stream of urgent requests cannot starve it.
    #[inline]
    pub fn rank(&self) -> u64 {
        let urgent_at = match self.demand.priority {
            Priority::Urgent => Some(self.since),
            Priority::Normal => self.due(),
        };
        urgent_at.map_or(u64::MAX, |at| at.as_micros().min(u64::MAX - 1))
    }
}
