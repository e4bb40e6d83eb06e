//! The manager as snapshots of format 1 hold it.

use crate::event::Override;
use crate::layers::locks::{Locks, Reason};
use crate::layers::memory::{Failures, Full};
use crate::layers::totals::Totals;
use crate::state::{Fault, State};
use crate::status::{Action, Flag, Record, Status};
use crate::time::Instant;
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Saved {
    state: State,
    resting: Option<u8>,
    action: Action,
    _cause: Option<Override>,
    depth: u8,
    _restricted: bool,
    failures_in_a_row: u8,
    timer_stalled: bool,
    urgent: bool,
    fault: Option<Fault>,
    timed_reason: Reason,
    pending: u32,
    reading: Instant,
    now: Instant,
    deadline: Instant,
    since: Instant,
    pending_since: Instant,
    /// The low and the high half of a 128-bit sum.
    ends_less_starts: [u64; 2],
    served: u64,
    time: [u64; 7],
    cycles: [u32; 4],
    lost: u32,
    faults: u32,
    awake_since: Instant,
    budget_empty_at: Instant,
    locks: [u8; 8],
    locked_until: Instant,
    expected: Instant,
}

impl Saved {
    /// Locks have yet to be counted as a use. A request that was backing off is tried at once.
    pub fn migrate(self) -> Record<Full> {
        let mut status = Status::new(self.now);
        (status.state, status.depth, status.pending) = (self.state, self.depth, self.pending);
        (status.since, status.pending_since) = (self.since, self.pending_since);
        // The time-out of a transition stands; any other plan is made afresh.
        (status.action, status.deadline) = (self.action, self.deadline);
        status.set_resting(self.resting);
        status.set(Flag::TimerStalled, self.timer_stalled);
        status.set(Flag::Urgent, self.urgent);
        let layers = Full {
            failures: Failures {
                fault: self.fault,
                in_a_row: self.failures_in_a_row,
                back_offs: 0,
                untried: 0,
            },
            locks: Locks {
                by_reason: self.locks,
                timed_reason: self.timed_reason,
                ..Locks::NONE
            },
            totals: Totals {
                ends_less_starts: self.ends_less_starts[0],
                served: self.served,
                time: self.time,
                cycles: self.cycles,
                lost: self.lost,
                faults: self.faults,
                ..Totals::ZERO
            },
            budget_empty_at: self.budget_empty_at,
            locked_until: self.locked_until,
            expected: self.expected,
            ..Full::new(self.reading, self.awake_since)
        };
        Record { status, layers }
    }
}
