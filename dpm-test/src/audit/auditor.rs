//! What an audit keeps track of.

use crate::case::Case;
use crate::journal::Entry;
use crate::model::Model;
use dpm_traits::{Demand, Duration, Instant, Limits, Priority};

#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub request: usize,
    pub arrival: Instant,
    pub demand: Demand,
    pub failures: u8,
    /// It may not be tried again before this.
    pub resting_until: Instant,
}

impl Pending {
    pub fn is_urgent(&self) -> bool {
        self.demand.priority == Priority::Urgent
    }

    pub fn due(&self) -> Option<Instant> {
        Some(self.arrival + self.demand.deadline?)
    }
}

pub(super) struct Auditor<'a> {
    pub case: &'a Case,
    pub model: Model<'a>,
    pub limits: Limits,
    /// In order of arrival, but for those that have failed, each of which then went to the back.
    pub queue: Vec<Pending>,
    /// The request that was begun, which stays first until its service ends or fails.
    pub begun: Option<usize>,
    /// The answer that the requestor must get next.
    pub owed: Option<Entry>,
    /// When a service last failed.
    pub last_failure: Instant,
    /// How many attempts may come within a back-off, since the manager cannot know whether a
    /// request that was withdrawn had failed.
    pub excused: usize,
    /// What the policy last said of sleeping through a back-off.
    pub would_sleep: bool,
    pub locks: [u8; 8],
    pub depth_locks: [u8; 3],
    pub locked_until: Instant,
    /// Whether the policy has been told that the locks are a use, and not yet of its end.
    pub is_lock_in_use: bool,
    /// How many uses the policy has yet to be told of, and how many ends of a use but the locks'.
    pub untold: usize,
    pub untold_ends: usize,
    /// The event that must be heeded. While it is not known which is, there is none.
    pub expected: Option<Instant>,
    /// The latest event that may be heeded.
    pub last_expected: Instant,
    /// When any use last began or ended.
    pub last_use: Instant,
    pub cycle_credit: Duration,
    pub last_cycle_cost: Duration,
    pub late: bool,
    /// Whether the present sleep has met the premises of the worst-case wait.
    pub undisturbed: bool,
}

impl<'a> Auditor<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self {
            case,
            model: Model::new(&case.device),
            limits: case.limits,
            queue: Vec::new(),
            begun: None,
            owed: None,
            last_failure: Instant::ZERO,
            excused: 0,
            would_sleep: false,
            locks: [0; 8],
            depth_locks: [0; 3],
            locked_until: Instant::ZERO,
            is_lock_in_use: false,
            untold: 0,
            untold_ends: 0,
            expected: None,
            last_expected: Instant::ZERO,
            last_use: Instant::ZERO,
            cycle_credit: Duration::ZERO,
            last_cycle_cost: Duration::ZERO,
            late: false,
            undisturbed: false,
        }
    }

    /// The requests in the order of service.
    pub fn in_order(&self) -> Vec<Pending> {
        let mut queue = self.queue.clone();
        queue.sort_by_key(|pending| {
            // One whose deadline has come is urgent from then on.
            let urgent_at = match pending.is_urgent() {
                true => Some(pending.arrival),
                false => pending.due(),
            };
            let is_begun = self.begun == Some(pending.request);
            (!is_begun, pending.failures, urgent_at.is_none(), urgent_at)
        });
        queue
    }

    /// The requests that have not failed, in order of arrival.
    pub fn untried(&self) -> impl Iterator<Item = &Pending> {
        self.queue.iter().filter(|pending| pending.failures == 0)
    }

    pub fn is_locked(&self) -> bool {
        self.locks != [0; 8] || self.model.now < self.locked_until
    }

    /// The least time from a sleep's command until the device is awake again.
    pub fn round_trip(&self, depth: u8) -> Duration {
        let device = &self.case.device;
        let stay = device.min_time(depth);
        device.sleep_state(depth).entry.time + stay + device.wake_after(depth, stay).time
    }

    /// The same if a refresh is due.
    pub fn longest_round_trip(&self, depth: u8) -> Duration {
        let device = &self.case.device;
        let settling = device.sleep_state(depth).entry.time + device.min_time(depth);
        let refresh = device.refresh(depth).map(|it| settling + it.wake.time);
        self.round_trip(depth).max(refresh.unwrap_or_default())
    }

    pub fn is_too_slow(&self, depth: u8) -> bool {
        let slowest = self.case.device.wake_after(depth, Duration::MAX).time;
        (self.limits.max_wait())
            .is_some_and(|cap| self.longest_round_trip(depth).max(slowest) > cap)
    }

    pub fn is_too_deep(&self, depth: u8) -> bool {
        (0..depth).any(|deepest| self.depth_locks[usize::from(deepest)] > 0)
    }
}
