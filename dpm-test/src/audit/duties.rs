//! Which commands must be given, and by when.

use super::auditor::Auditor;
use crate::violation::{Violation, ensure};
use dpm_traits::{Duration, Instant, State};

type Duty = (Instant, &'static str);

impl Auditor<'_> {
    pub fn nothing_due_before(&self, time: Instant) -> Result<(), Violation> {
        let model = &self.model;
        let (duties, pause) = match model.state {
            State::Idle => (self.duties_awake(), Duration::ZERO),
            State::Asleep(depth) => {
                let pause = model.pause(true).max(model.device.min_time(depth));
                (self.reasons_to_wake(depth), pause)
            }
            _ => return Ok(()),
        };
        for (due, duty) in duties {
            let due = due.max(model.since + pause);
            ensure!(due >= time, Limits, "{duty} has been due since {due}");
        }
        Ok(())
    }

    /// The latest time at which a request that has failed is tried again.
    fn retry_due(&self) -> Option<Instant> {
        let longest = self.case.device.back_off(u8::MAX);
        (self.queue.iter().any(|pending| pending.failures > 0)).then(|| self.last_failure + longest)
    }

    fn duties_awake(&self) -> Vec<Duty> {
        let now = self.model.now;
        let is_in_doubt = self.model.doubted.is_some();
        [
            self.untried()
                .next()
                .map(|_| (now, "the service of a request")),
            self.retry_due()
                .map(|due| (due, "another attempt at a request")),
            (is_in_doubt && self.is_locked()).then_some((now, "a wake after an unconfirmed sleep")),
            self.sleep_due()
                .map(|due| (due, "a sleep through the back-off")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// When a back-off that surely pays is slept through, if nothing at all stands in the way.
    fn sleep_due(&self) -> Option<Instant> {
        let (device, limits) = (&self.case.device, &self.limits);
        let is_free = self.would_sleep
            && self.model.just_failed
            && self.excused == 0
            && !self.model.has_failed(false)
            && !self.is_lock_in_use
            && self.last_expected == Instant::ZERO
            && limits.min_awake().is_zero()
            && limits.cycle_period(device).is_zero();
        let start = self.model.now.max(self.last_use + device.tail());
        let rest = self
            .queue
            .iter()
            .map(|pending| pending.resting_until)
            .min()?
            - start;
        let pays = (0..=device.deepest())
            .filter(|&depth| !self.is_too_slow(depth) && !self.is_too_deep(depth))
            .any(|depth| {
                let round_trip = self.longest_round_trip(depth) + self.model.overrun(true) * 2;
                rest > device.sleep_state(depth).break_even.max(round_trip)
            });
        (is_free && pays).then_some(start)
    }

    fn reasons_to_wake(&self, depth: u8) -> Vec<Duty> {
        let (now, device) = (self.model.now, &self.case.device);
        let wake_for = |ready| self.latest_wake(depth, ready);
        let is_half_full =
            (self.case.capacity).is_some_and(|room| 2 * self.queue.len() >= room as usize);
        let is_forbidden = self.is_too_slow(depth) || self.is_too_deep(depth);
        let expected = self
            .expected
            .filter(|&expected| expected > now && !self.model.has_failed(true));
        let mut duties = vec![
            self.retry_due()
                .map(|due| (due, "a wake for another attempt")),
            self.is_locked().then_some((now, "a wake for a lock")),
            is_forbidden.then_some((now, "a wake from a forbidden state")),
            expected.map(|expected| (wake_for(expected), "a wake for an announced event")),
        ];
        let in_order = self
            .in_order()
            .into_iter()
            .filter(|pending| pending.failures == 0);
        for (ahead, pending) in (0..).zip(in_order) {
            let cap = self.limits.max_wait();
            duties.extend([
                Some(match pending.due() {
                    Some(due) => (
                        wake_for(due - device.service_time() * ahead),
                        "a wake for a deadline",
                    ),
                    None => (pending.arrival + self.limits.hold(), "a wake for the hold"),
                }),
                cap.map(|cap| {
                    (
                        wake_for(pending.arrival + cap),
                        "a wake for the maximum wait",
                    )
                }),
                pending
                    .is_urgent()
                    .then_some((now, "a wake for an urgent request")),
                is_half_full.then_some((now, "a wake for a filling queue")),
            ]);
        }
        duties.into_iter().flatten().collect()
    }

    /// The last wake from `depth` that ends by `ready`, by bisection; or else the first possible.
    fn latest_wake(&self, depth: u8, ready: Instant) -> Instant {
        let since = self.model.since;
        let (mut in_time, mut too_late) = (0, (ready - since).as_micros().saturating_add(1));
        while too_late - in_time > 1 {
            let stay = Duration::from_micros(in_time.midpoint(too_late));
            if since + stay + self.model.wake(depth, since + stay).time <= ready {
                in_time = stay.as_micros();
            } else {
                too_late = stay.as_micros();
            }
        }
        since + Duration::from_micros(in_time)
    }
}
