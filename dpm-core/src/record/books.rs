//! Follows the clock, the device and its uses, and books what they cost.

use super::full::Full;
use super::plan::Plan;
use super::retries::Retries;
use super::totals::{Account, place};
use crate::backlog::Backlog;
use crate::demand::Waiting;
use crate::device::Device;
use crate::state::{Command, Fault, State};
use crate::time::{Duration, Instant};

impl Full {
    /// Moves the clock to the caller's `reading`, unless that is in the past.
    #[cfg_attr(target_os = "none", inline(never))] // Every call starts here.
    #[cfg_attr(not(target_os = "none"), inline)]
    pub(crate) fn advance(&mut self, reading: Instant) {
        if reading > self.reading {
            self.pass(reading.since(self.reading));
            self.reading = reading;
        }
    }

    /// Books `span` to the present state, and to the waits in progress.
    #[inline]
    pub(crate) fn pass(&mut self, span: Duration) {
        let (then, now) = (self.status.now, self.status.now + span);
        let span = now.since(then);
        self.status.now = now;
        // The accounts are parts of the clock, so each fits.
        let time = self.totals.time_mut(self.account());
        *time = Duration::from_micros(time.as_micros().wrapping_add(span.as_micros()));
        let waited = span.as_micros().wrapping_mul(self.waiting().into());
        self.totals.latency = self.totals.latency.wrapping_add(waited);
    }

    /// The uses whose latency is running. A lock waits for as long as the device is not awake.
    pub(crate) fn waiting(&self) -> u32 {
        let is_granted = self.is_locked && self.status.state.is_awake();
        self.status.pending.wrapping_sub(is_granted.into())
    }

    #[inline]
    pub(crate) fn account(&self) -> Account {
        match (self.status.state, self.activity) {
            (_, Some(activity)) => Account::Doing(activity),
            (State::Asleep(_), _) if self.is_off => Account::Off,
            (state, _) => Account::State(state),
        }
    }

    /// What the caller's clock will read at `time`, or its last reading if that is past.
    #[inline]
    pub(crate) fn reading_at(&self, time: Instant) -> Instant {
        match time > self.status.now {
            true => self.reading + time.since(self.status.now),
            false => self.reading,
        }
    }

    /// Changes state, and returns the time spent in the last.
    pub(crate) fn enter(&mut self, device: &Device, state: State) -> Duration {
        if let State::Asleep(depth) = self.status.state {
            let more = self.open_upkeeps(device, depth, Duration::ZERO);
            let upkeeps = &mut self.totals.upkeeps[place(depth)];
            *upkeeps = upkeeps.wrapping_add(more);
        }
        self.activity = None;
        self.status.enter(state)
    }

    /// The intervals of upkeep that the present stay at `depth` will have had after `span` more.
    pub(crate) fn open_upkeeps(&self, device: &Device, depth: u8, span: Duration) -> u64 {
        let upkeep = device.upkeep(depth).filter(|_| !self.is_off);
        upkeep.map_or(0, |upkeep| {
            let start = self.status.since.max(self.asleep_since);
            upkeep.intervals(self.status.now.since(start) + span)
        })
    }

    /// The device is told to go to `depth`.
    pub(crate) fn begin_entry(&mut self, device: &Device, depth: u8) {
        if self.status.state == State::Idle {
            let period = self.settings.limits.cycle_period(device);
            if !period.is_zero() {
                // The budget holds at most a day's worth.
                let empty_at = self.budget_empty_at.max(self.status.now - Duration::DAY);
                self.budget_empty_at = empty_at + period;
            }
            // Only an ordered sleep leaves requests untried, and they were not to be held.
            self.backlog.is_urgent = self.requests() > 0 && !self.back_off.has_only_failed();
        }
        self.is_sleep_ordered = false;
        self.enter(device, State::Entering(depth));
    }

    pub(crate) fn begin_wake(&mut self, device: &Device) {
        self.is_wake_owed = false;
        self.enter(device, State::Waking(self.depth()));
    }

    #[inline]
    pub(crate) fn begin_service(&mut self, is_retry: bool) -> Command {
        // A retry that was cut short is still first in the queue, whatever has come since.
        self.back_off.is_retrying |= is_retry;
        self.status.enter(State::Busy);
        (self.plan, self.activity) = (Plan::NOTHING, None);
        Command::Serve
    }

    /// The service in progress has ended, and `count` requests with it. Returns the time it took.
    #[inline]
    pub(crate) fn end_service(&mut self, count: u32) -> Duration {
        self.succeed();
        self.status.end_uses(count);
        if self.back_off.is_running() {
            (self.back_off).note_done(self.status.now, count, self.requests());
        }
        self.totals.served = self.totals.served.wrapping_add(count.into());
        self.activity = None;
        self.status.enter(State::Idle)
    }

    /// The device has reached `depth`. Returns the time spent in the last state.
    pub(crate) fn rest(&mut self, device: &Device, depth: u8) -> Duration {
        // A sleep counts once, however many steps it takes.
        self.uncount_sleep();
        self.resting = Some(depth);
        let cycles = &mut self.totals.cycles[place(depth)];
        *cycles = cycles.wrapping_add(1);
        (self.doubted, self.asleep_since) = (None, self.status.now);
        self.enter(device, State::Asleep(depth))
    }

    /// Takes the sleep in progress, if any, out of the count.
    pub(crate) fn uncount_sleep(&mut self) {
        if let Some(depth) = self.resting.take() {
            let cycles = &mut self.totals.cycles[place(depth)];
            *cycles = cycles.wrapping_sub(1);
        }
    }

    /// The device has left its sleep. Returns the time spent in the last state.
    pub(crate) fn rise(&mut self, device: &Device) -> Duration {
        // On its way deeper, it wakes from the state that it has reached.
        let (now, depth) = (self.status.now, self.resting.take().unwrap_or(self.depth()));
        let commanded_at = self.wake_commanded_at();
        let wake = self.wake(
            device,
            depth,
            commanded_at - self.asleep_since,
            commanded_at,
        );
        if self.is_cold || self.refresh_due(device, depth) <= commanded_at {
            self.refreshed_at = now;
        }
        if let State::Waking(_) = self.status.state {
            self.wake_overrun
                .note(self.status.time_in_state(), wake.time);
        }
        let usual = device.sleep_state(depth).wake;
        if wake.energy > usual.energy {
            let more = wake.energy.as_picojoules() - usual.energy.as_picojoules();
            self.totals.add_surcharge(more.into());
        }

        let took = self.enter(device, State::Idle);
        (self.is_off, self.is_cold, self.is_wake_owed) = (false, false, false);
        self.awake_since = now;
        self.clear_backlog();
        took
    }

    pub(crate) fn succeed(&mut self) {
        self.retries = Retries::NONE;
    }

    pub(crate) fn count_fault(&mut self, fault: Fault) {
        self.totals.faults = self.totals.faults.saturating_add(1);
        self.retries.fail(fault);
    }

    /// The command in progress has failed, and the device is as it was before.
    pub(crate) fn undo(&mut self, device: &Device, fault: Fault) {
        self.count_fault(fault);
        let state = self.status.state;
        match (fault, state, self.resting) {
            (Fault::SleepUnconfirmed, State::Entering(depth), None) => self.doubted = Some(depth),
            (Fault::SleepRefused, _, None) => {
                self.budget_empty_at =
                    self.budget_empty_at - self.settings.limits.cycle_period(device);
            }
            // Whatever it was woken for has waited long enough.
            (Fault::WakeFailed, ..) => self.backlog.is_urgent |= self.status.pending > 0,
            _ => {}
        }
        if self.resting.is_none() {
            self.clear_backlog();
        }
        let took = self.enter(device, self.resting.map_or(State::Idle, State::Asleep));
        if fault != Fault::ServiceFailed {
            // A transition that did not happen saved nothing, so its time counts as idle.
            *self.totals.time_mut(Account::State(state)) -= took;
            *self.totals.time_mut(Account::State(State::Idle)) += took;
        }
    }

    /// `count` requests that have not been tried are about to be counted as pending.
    #[inline]
    pub(crate) fn note_untried(&mut self, count: u32) {
        if self.back_off.has_only_failed() {
            // Their wait starts now, however long the others have waited.
            self.status.pending_since = self.status.now;
        }
        if self.back_off.is_running() {
            self.back_off.untried = self.back_off.untried.saturating_add(count);
        }
    }

    /// Takes in a request that waits for a wake.
    pub(crate) fn hold(&mut self, device: &Device, request: Waiting) {
        self.backlog.add(device, request);
        self.status.all_have_deadlines = self.backlog.all_have_deadlines();
    }

    pub(crate) fn clear_backlog(&mut self) {
        (self.backlog, self.status.all_have_deadlines) = (Backlog::EMPTY, false);
    }

    /// Takes away requests that were not served.
    pub(crate) fn drop_requests(&mut self, count: u32) {
        self.status.end_uses(count);
        if self.requests() == 0 {
            self.clear_backlog();
        }
        self.back_off.note_gone(self.requests());
    }
}
