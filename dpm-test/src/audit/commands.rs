//! Whether a command may be given.

use super::auditor::Auditor;
use crate::violation::{Violation, ensure};
use dpm_traits::{Command, Duration, State};

impl Auditor<'_> {
    pub fn judge(&mut self, command: Command, request: Option<usize>) -> Result<(), Violation> {
        self.model.time_out();
        self.undisturbed &= self.model.fault.is_none();
        let is_rousing = command == Command::Wake
            && self.model.state == State::Idle
            && self.model.doubted.is_some();
        if is_rousing {
            self.model.find_asleep();
        }
        let (model, device) = (&self.model, &self.case.device);
        let pause = model.now - model.since;
        ensure!(
            command == Command::Serve
                || !model.just_failed
                || pause >= model.pause(command == Command::Wake),
            Commands,
            "{command:?} is retried after {pause}"
        );

        let next = match (command, model.state) {
            (Command::Serve, State::Idle) if model.doubted.is_none() => Some(State::Busy),
            (Command::Wake, State::Asleep(depth)) => Some(State::Waking(depth)),
            (Command::Sleep(depth), _)
                if depth > device.deepest() || self.untried().next().is_some() =>
            {
                None
            }
            (Command::Sleep(depth), State::Idle) => Some(State::Entering(depth)),
            (Command::Sleep(depth), State::Asleep(above)) => {
                (device.deepens_asleep() && depth > above).then_some(State::Entering(depth))
            }
            _ => None,
        };
        ensure!(
            next.is_some(),
            Commands,
            "{command:?} is given in {:?} with {} pending",
            model.state,
            self.queue.len()
        );
        match (command, model.state) {
            (Command::Sleep(depth), _) => self.judge_sleep(depth)?,
            (Command::Serve, _) => self.judge_service(request)?,
            (_, State::Asleep(depth)) => {
                let rested = is_rousing || pause >= device.min_time(depth);
                ensure!(
                    rested,
                    Limits,
                    "the device is woken after only {pause} asleep"
                );
            }
            _ => {}
        }
        next.into_iter().for_each(|state| self.model.enter(state));
        Ok(())
    }

    fn judge_service(&mut self, request: Option<usize>) -> Result<(), Violation> {
        let first = self.in_order().first().copied();
        self.begun = first.map(|pending| pending.request);
        ensure!(
            request == self.begun,
            Requests,
            "{request:?} is served in place of {:?}",
            self.begun
        );
        if first.is_some_and(|pending| self.model.now < pending.resting_until) {
            ensure!(
                self.excused > 0,
                Commands,
                "{request:?} is retried within its back-off"
            );
            self.excused -= 1;
        }
        Ok(())
    }

    fn judge_sleep(&mut self, depth: u8) -> Result<(), Violation> {
        let (now, device) = (self.model.now, &self.case.device);
        ensure!(!self.is_locked(), Limits, "the device sleeps while locked");
        ensure!(
            !self.is_too_deep(depth),
            Limits,
            "state {depth} is deeper than a lock allows"
        );
        ensure!(
            !self.is_too_slow(depth),
            Limits,
            "state {depth} is too slow for the maximum wait"
        );
        if let Some(expected) = self.expected.filter(|&expected| self.last_use < expected) {
            let grace = Duration::from_micros(device.break_even().as_micros() / 10);
            let back_at = now + self.round_trip(depth) + self.model.overrun(true);
            ensure!(
                back_at <= expected || now >= expected + grace,
                Limits,
                "state {depth} cannot be left before the event announced for {expected}"
            );
        }
        if self.model.state == State::Idle {
            let (awake, idle) = (now - self.model.awake_since, now - self.model.since);
            ensure!(
                awake >= self.limits.min_awake(),
                Limits,
                "the device sleeps after only {awake} awake"
            );
            ensure!(
                idle >= device.tail(),
                Limits,
                "the device sleeps {idle} into its tail"
            );
            self.last_cycle_cost = self.limits.cycle_period(device);
            ensure!(
                self.cycle_credit >= self.last_cycle_cost,
                Limits,
                "the cycle budget is overspent"
            );
            self.cycle_credit -= self.last_cycle_cost;
            self.undisturbed = self.queue.is_empty();
        }
        Ok(())
    }
}
