//! The record as plain data.

use super::back_off::BackOff;
use super::locks::Locks;
use super::overrun::Overrun;
use super::plan::{Action, Plan};
use super::retries::Retries;
use super::totals::Totals;
use crate::activity::Activity;
use crate::backlog::Backlog;
use crate::limits::Limits;
use crate::share::{Share, Thinning};
use crate::sleep_state::Transition;
use crate::status::Status;
use crate::time::Instant;
use serde::{Deserialize, Serialize};

/// Marks the [`Policy`](crate::Policy) and the [`Context`](crate::Context) of a
/// [`PowerManager`](crate::PowerManager), which has limits, locks, retries and totals.
// Every instant but `reading` is on the manager's own clock, which starts at zero and never goes
// back. The order is fixed so that what is read most is within reach of Thumb's short loads.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Full {
    /// The depth of the sleep that the device has reached and not yet left.
    pub(crate) resting: Option<u8>,
    /// The depth of a sleep that the device may be in, though it counts as idle.
    pub(crate) doubted: Option<u8>,
    /// The locks count as one of the pending uses.
    pub(crate) is_locked: bool,
    /// The policy left its timer in the past.
    pub(crate) is_timer_stalled: bool,
    /// The device has no power, so it draws nothing.
    pub(crate) is_off: bool,
    /// It has been off since it was last awake.
    pub(crate) is_cold: bool,
    /// A wake that nothing waits for has fallen due while the device could not be commanded.
    pub(crate) is_wake_owed: bool,
    pub(crate) is_sleep_ordered: bool,
    /// The service in progress was commanded before a snapshot was resumed.
    #[serde(skip)]
    pub(crate) is_service_inherited: bool,
    pub(crate) retries: Retries,
    /// What the device is doing, until its state changes or the locks end.
    pub(crate) activity: Option<Activity>,
    pub(crate) status: Status,
    pub(crate) plan: Plan,
    /// The caller's clock at the last call.
    pub(crate) reading: Instant,
    #[serde(skip, default = "Settings::new")]
    pub(crate) settings: Settings,
    pub(crate) backlog: Backlog,
    pub(crate) back_off: BackOff,
    pub(crate) awake_since: Instant,
    /// When the last entry ended, or power came back since. A failed wake does not move it.
    pub(crate) asleep_since: Instant,
    pub(crate) refreshed_at: Instant,
    /// When the cycle budget's bucket was, or would have been, empty.
    pub(crate) budget_empty_at: Instant,
    /// The last event announced.
    pub(crate) expected: Instant,
    pub(crate) entry_overrun: Overrun,
    pub(crate) wake_overrun: Overrun,
    pub(crate) totals: Totals,
    pub(crate) locks: Locks,
    pub(crate) thinning: Thinning,
}

/// What the caller has set, and a snapshot leaves alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub limits: Limits,
    /// `u32::MAX` if the queue is unbounded.
    pub capacity: u32,
    /// Whether the sleeping device may be commanded.
    pub is_powered: bool,
    pub may_wake: bool,
    pub optional_share: Share,
    pub wake_penalty: Transition,
}

impl Settings {
    const fn new() -> Self {
        Self {
            limits: Limits::new(),
            capacity: u32::MAX,
            is_powered: true,
            may_wake: true,
            optional_share: Share::ALL,
            wake_penalty: Transition::INSTANT,
        }
    }
}

impl Full {
    /// Idle at `now`, when the caller's clock gives `reading`.
    pub(crate) const fn new(reading: Instant, now: Instant) -> Self {
        Self {
            resting: None,
            doubted: None,
            is_locked: false,
            is_timer_stalled: false,
            is_off: false,
            is_cold: false,
            is_wake_owed: false,
            is_sleep_ordered: false,
            is_service_inherited: false,
            retries: Retries::NONE,
            activity: None,
            status: Status::new(now),
            plan: Plan::new(Action::Ask, now),
            reading,
            settings: Settings::new(),
            backlog: Backlog::EMPTY,
            back_off: BackOff::NONE,
            awake_since: now,
            asleep_since: now,
            refreshed_at: now,
            budget_empty_at: now,
            expected: Instant::ZERO,
            entry_overrun: Overrun::NONE,
            wake_overrun: Overrun::NONE,
            totals: Totals::ZERO,
            locks: Locks::NONE,
            thinning: Thinning::NEW,
        }
    }

    /// The pending uses that are requests.
    pub(crate) fn requests(&self) -> u32 {
        self.status.pending.wrapping_sub(self.is_locked.into())
    }

    /// The number of requests at which a hold ends.
    pub(crate) fn batch_limit(&self) -> u32 {
        self.settings.capacity.div_ceil(2)
    }
}
