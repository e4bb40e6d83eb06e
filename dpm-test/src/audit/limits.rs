//! When the limits forbid a sleep, and when they demand a wake or a service.

use super::Auditor;
use crate::violation::{Violation, ensure};
use dpm_traits::{Command, Duration, Instant, State};

impl Auditor<'_> {
    pub(super) fn judge_sleep(&mut self, depth: u8) -> Result<(), Violation> {
        let now = self.model.now;
        ensure!(!self.locked(), Limits, "the device sleeps while locked");
        ensure!(
            !self.too_slow(depth),
            Limits,
            "state {depth} is too slow for the maximum wait"
        );
        ensure!(
            self.expected <= now || now + self.round_trip(depth) <= self.expected,
            Limits,
            "state {depth} cannot be left before the event announced for {}",
            self.expected
        );
        if self.model.state == State::Idle {
            let awake = now - self.model.awake_since;
            ensure!(
                awake >= self.limits.min_awake(),
                Limits,
                "the device sleeps after only {awake} awake"
            );
            self.last_cycle_cost = self.limits.cycle_period(&self.case.device);
            ensure!(
                self.cycle_credit >= self.last_cycle_cost,
                Limits,
                "the cycle budget is overspent"
            );
            self.cycle_credit -= self.last_cycle_cost;
            self.undisturbed = true;
        }
        Ok(())
    }

    pub(super) fn nothing_due_before(&self, time: Instant) -> Result<(), Violation> {
        let model = &self.model;
        let (command, duties) = match model.state {
            State::Idle => (
                Command::Serve,
                vec![
                    self.queue
                        .first()
                        .map(|_| (model.now, "the service of a request")),
                ],
            ),
            State::Asleep(depth) => (Command::Wake, self.reasons_to_wake(depth)),
            _ => return Ok(()),
        };
        let longest_pause =
            model.retry_pause() * if model.failed == Some(command) { 64 } else { 0 };
        for (due, duty) in duties.into_iter().flatten() {
            let due = due.max(model.since + longest_pause);
            ensure!(due >= time, Limits, "{duty} has been due since {due}");
        }
        Ok(())
    }

    fn reasons_to_wake(&self, depth: u8) -> Vec<Option<(Instant, &'static str)>> {
        let (now, wake) = (
            self.model.now,
            self.case.device.sleep_state(depth).wake.time,
        );
        let oldest = self.queue.first().map(|oldest| oldest.arrival);
        let half_full = self
            .case
            .capacity
            .is_some_and(|room| 2 * self.queue.len() >= room as usize);
        vec![
            oldest.map(|arrival| (arrival + self.limits.hold(), "a wake for the hold")),
            oldest
                .zip(self.limits.max_wait())
                .map(|(arrival, cap)| (arrival + (cap - wake), "a wake for the maximum wait")),
            self.queue
                .iter()
                .any(|pending| pending.urgent)
                .then_some((now, "a wake for an urgent request")),
            oldest
                .filter(|_| half_full)
                .map(|_| (now, "a wake for a filling queue")),
            self.locked().then_some((now, "a wake for a lock")),
            self.too_slow(depth)
                .then_some((now, "a wake from a forbidden state")),
            (self.expected > now && self.model.failed != Some(Command::Wake))
                .then_some((self.expected - wake, "a wake for an announced event")),
        ]
    }

    fn locked(&self) -> bool {
        self.locks != [0; 8] || self.model.now < self.locked_until
    }

    fn round_trip(&self, depth: u8) -> Duration {
        let state = self.case.device.sleep_state(depth);
        state.entry.time + state.wake.time
    }

    fn too_slow(&self, depth: u8) -> bool {
        self.limits
            .max_wait()
            .is_some_and(|cap| self.round_trip(depth) > cap)
    }
}
