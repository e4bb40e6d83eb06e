//! The record as snapshots of formats 1 and 2 hold it.

use super::back_off::BackOff;
use super::full::Full;
use super::locks::Reason;
use super::plan::{Action, Plan};
use super::retries::Retries;
use super::totals::{Account, place};
use crate::backlog::Backlog;
use crate::device::Device;
use crate::event::Override;
use crate::snapshot::Reader;
use crate::state::{Fault, State};
use crate::status::Status;
use crate::time::{Duration, Instant};
use serde::Deserialize;

/// Reads a record of any format. A released one needs a fresh plan.
pub(crate) fn read(input: &mut Reader<'_>, device: &Device, record: &mut Full) {
    match input.format() {
        1 => input.migrate(|saved: Format1| *record = saved.migrate().migrate(device)),
        2 => input.migrate(|saved: Format2| *record = saved.migrate(device)),
        _ => input.state(record),
    }
}

#[derive(Deserialize)]
struct Format1 {
    state: State,
    resting: Option<u8>,
    action: u8,
    _cause: Option<Override>,
    _depth_and_restricted: (u8, bool),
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
    ends_less_starts: u128,
    served: u64,
    time: [Duration; 7],
    cycles: [u32; 4],
    lost: u32,
    faults: u32,
    awake_since: Instant,
    budget_empty_at: Instant,
    locks: [u8; 8],
    locked_until: Instant,
    expected: Instant,
}

#[derive(Deserialize)]
struct Format2 {
    state: State,
    action: u8,
    _cause: Option<Override>,
    _depth: u8,
    /// A depth, or `DOUBTED` plus one, or `AWAKE`.
    resting: u8,
    flags: u8,
    pending: u32,
    /// Now, the plan's time, the start of the state, and the last change to or from no use.
    times: [Instant; 4],
    retries: Retries,
    back_offs_and_untried: [u8; 2],
    locks: ([u8; 8], [u8; 3], Reason),
    reading: Instant,
    /// The sum of the times at which waits ended, less that of the times at which they began.
    ends_less_starts: u64,
    served: u64,
    /// Up to the last change of state: busy, entering, waking, and asleep at each depth.
    time: [Duration; 7],
    /// Upkeep and late wakes together, in a unit that depends on the device.
    surcharge: u64,
    /// The low 32 bits, and the 8 above them.
    cycles: ([u32; 4], [u8; 4]),
    locks_lost_and_faults: [u32; 3],
    /// The time to retry; or else the latest wake for the deadlines; or else the last wake.
    mark: Instant,
    budget_empty_at: Instant,
    locked_until: Instant,
    expected: Instant,
}

const TIME_OUT: u8 = 5;
const DOUBTED: u8 = 0x80;
const AWAKE: u8 = u8::MAX;
const URGENT: u8 = 1 << 1;
const SOME_HAVE_DEADLINES: u8 = 1 << 2;
const ALL_HAVE_DEADLINES: u8 = 1 << 3;
const LOCKED: u8 = 1 << 4;
const RETRYING: u8 = 1 << 5;
const TIMER_STALLED: u8 = 1 << 6;
const WAKE_OWED: u8 = 1 << 7;

impl Format1 {
    /// Locks have yet to be counted as a use. A request that was backing off is tried at once.
    fn migrate(self) -> Format2 {
        Format2 {
            state: self.state,
            action: self.action,
            _cause: None,
            _depth: 0,
            resting: self.resting.unwrap_or(AWAKE),
            flags: (u8::from(self.urgent) * URGENT)
                | (u8::from(self.timer_stalled) * TIMER_STALLED),
            pending: self.pending,
            times: [self.now, self.deadline, self.since, self.pending_since],
            retries: Retries {
                fault: self.fault,
                in_a_row: self.failures_in_a_row,
            },
            back_offs_and_untried: [0; 2],
            locks: (self.locks, [0; 3], self.timed_reason),
            reading: self.reading,
            ends_less_starts: self.ends_less_starts as u64,
            served: self.served,
            time: self.time,
            surcharge: 0,
            cycles: (self.cycles, [0; 4]),
            locks_lost_and_faults: [0, self.lost, self.faults],
            mark: self.awake_since,
            budget_empty_at: self.budget_empty_at,
            locked_until: self.locked_until,
            expected: self.expected,
        }
    }
}

impl Format2 {
    fn migrate(self, device: &Device) -> Full {
        let is = |flag: u8| self.flags & flag != 0;
        let ([now, due, since, pending_since], [rounds, untried]) =
            (self.times, self.back_offs_and_untried);
        let mut record = Full {
            resting: Some(self.resting).filter(|&depth| depth < DOUBTED),
            doubted: (DOUBTED..AWAKE)
                .contains(&self.resting)
                .then_some(self.resting % DOUBTED),
            is_locked: is(LOCKED),
            is_timer_stalled: is(TIMER_STALLED),
            is_wake_owed: is(WAKE_OWED),
            retries: self.retries,
            status: Status {
                state: self.state,
                pending: self.pending,
                all_have_deadlines: is(ALL_HAVE_DEADLINES),
                now,
                since,
                pending_since,
            },
            plan: match self.action {
                TIME_OUT => Plan::new(Action::TimeOut, due),
                _ => Plan::NOTHING,
            },
            back_off: BackOff {
                rounds,
                is_retrying: is(RETRYING),
                untried: untried.into(),
                retry_at: self.mark,
            },
            awake_since: self.mark.min(since),
            asleep_since: since,
            budget_empty_at: self.budget_empty_at,
            expected: self.expected,
            ..Full::new(self.reading, now)
        };
        let timed_reason;
        (record.locks.by_reason, record.locks.by_depth, timed_reason) = self.locks;
        *record.locks.timed_end(timed_reason) = self.locked_until;
        if !self.state.is_awake() && record.requests() > 0 {
            let mut backlog = Backlog::EMPTY;
            (backlog.count, backlog.is_urgent) = (record.requests(), is(URGENT));
            backlog.longest_service = device.service_time();
            if is(SOME_HAVE_DEADLINES) {
                backlog.ready_by =
                    self.mark + record.wake_at(device, record.depth(), self.mark).time;
            }
            if !is(ALL_HAVE_DEADLINES) {
                backlog.held_since = pending_since;
            }
            record.backlog = backlog;
        }
        self.migrate_totals(device, &mut record);
        record
    }

    fn migrate_totals(&self, device: &Device, record: &mut Full) {
        let (waiting, account) = (record.waiting(), record.account());
        let (totals, status) = (&mut record.totals, &record.status);
        let so_far = status.now.as_micros().wrapping_mul(waiting.into());
        totals.latency = self.ends_less_starts.wrapping_add(so_far);
        totals.served = self.served;
        [totals.locks, totals.lost, totals.faults] = self.locks_lost_and_faults;
        totals.cycles = core::array::from_fn(|depth| {
            u64::from(self.cycles.1[depth]) << 32 | u64::from(self.cycles.0[depth])
        });

        let states = [State::Busy, State::Entering(0), State::Waking(0)];
        let mut idle = status.since - Instant::ZERO;
        for (state, time) in (states.into_iter().chain((0..4).map(State::Asleep))).zip(self.time) {
            *totals.time_mut(Account::State(state)) = time;
            idle -= time;
        }
        *totals.time_mut(Account::State(State::Idle)) = idle;
        *totals.time_mut(account) += status.time_in_state();

        // The unit left 32 bits for the device's dearest upkeep or late wake.
        let dearest = device.depths().flat_map(|depth| {
            let late = device.late_wakes(depth).map(|late| late.wake.energy);
            late.chain([device.sleep_state(depth).upkeep.energy])
        });
        let bits = 32u32.saturating_sub(
            dearest
                .max()
                .unwrap_or_default()
                .as_picojoules()
                .leading_zeros(),
        );
        let mut picojoules = u128::from(self.surcharge) << bits;
        // As much of it is upkeep as the time asleep allows.
        for (depth, state) in device.depths().zip(device.sleep_states()) {
            let (each, asleep) = (
                state.upkeep.energy.as_picojoules(),
                self.time[3 + place(depth)],
            );
            let paid = u64::try_from(picojoules)
                .unwrap_or(u64::MAX)
                .checked_div(each);
            let count = paid.unwrap_or(0).min(state.upkeep.intervals(asleep));
            totals.upkeeps[place(depth)] = count;
            picojoules -= u128::from(count) * u128::from(each);
        }
        totals.add_surcharge(picojoules);
    }
}
