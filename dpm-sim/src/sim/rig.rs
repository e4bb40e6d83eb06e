//! A manager between a simulated caller and a simulated device.

use super::caller::Caller;
use super::hardware::{Hardware, NEVER};
use super::queue::Queue;
use dpm_traits::{
    Activity, Command, Device, Duration, Instant, Policy, PowerManager, Report, State, Waiting,
};
use std::iter;

/// Nothing here can fail, so this takes far fewer instructions than a `Driver`.
#[derive(Debug)]
pub(crate) struct Rig<'a, P> {
    pub caller: Caller<'a>,
    manager: PowerManager<P, &'a Device>,
    queue: Queue,
    hardware: Hardware<'a>,
    in_service: usize,
    activity: Option<Activity>,
    /// What the manager's last step said, unless it may have been changed since.
    manager_due: Option<Instant>,
}

impl<'a, P: Policy> Rig<'a, P> {
    pub(super) fn new(
        caller: Caller<'a>,
        manager: PowerManager<P, &'a Device>,
        device: &'a Device,
    ) -> Self {
        Self {
            caller,
            manager,
            queue: Queue::default(),
            hardware: Hardware::new(device),
            in_service: 0,
            activity: None,
            manager_due: None,
        }
    }

    pub fn manager(&self) -> &PowerManager<P, &'a Device> {
        &self.manager
    }

    pub fn manager_mut(&mut self) -> &mut PowerManager<P, &'a Device> {
        self.manager_due = None;
        &mut self.manager
    }

    /// That of the request in service, or of the last one.
    pub fn activity(&self) -> Option<Activity> {
        self.activity
    }

    /// The device loses power, and with it every request that it has.
    pub fn black_out(&mut self, now: Instant) {
        let in_service = self.hardware.stop().then_some(self.in_service);
        for index in in_service
            .into_iter()
            .chain(iter::from_fn(|| self.queue.pop()))
        {
            self.caller.lose(index);
        }
        // A board that restarts remembers no failed wake, and so does not pause before the next.
        if let State::Waking(_) = self.manager.state() {
            self.manager.awake(now);
        }
        self.manager_mut().lose_power(now);
        self.manager.set_pending(now, 0);
    }

    /// Loses every request that comes before `end`.
    pub fn lose_before(&mut self, end: Instant) {
        while let Some((index, _)) = self.caller.poll(end - Duration::from_micros(1)) {
            self.caller.lose(index);
        }
    }

    #[inline]
    pub fn poll_at(&self) -> Option<Instant> {
        let ask = || self.manager.poll_at().unwrap_or(NEVER);
        let manager_due = self.manager_due.unwrap_or_else(ask);
        let due = manager_due.min(self.caller.due()).min(self.hardware.due());
        (due != NEVER).then_some(due)
    }

    /// Reports what has happened by `now`, and starts at most one command.
    ///
    /// Work ends in a later call than it began in, even if it takes no time, so that each state is
    /// seen and a run stops exactly at its last answer.
    #[inline(always)]
    pub fn poll(&mut self, now: Instant) {
        match self.hardware.poll(now) {
            Some(Report::Served) => {
                self.manager.served(now);
                self.caller.served(now, self.in_service);
            }
            Some(Report::Asleep) => self.manager.asleep(now),
            Some(Report::Awake) => self.manager.awake(now),
            Some(Report::Refused) | None => {}
        }
        while let Some((index, demand)) = self.caller.poll(now) {
            if self.manager.skips(now, demand) {
                self.caller.skip(demand);
                continue;
            }
            match self.manager.request_with(now, demand) {
                Ok(()) => self.queue.push(index, Waiting { since: now, demand }),
                Err(_) => self.caller.lose(index),
            }
        }
        let next = self.manager.step(now);
        self.manager_due = Some(next.poll_at.unwrap_or(NEVER));
        match next.command {
            Some(Command::Sleep(depth)) => self.hardware.sleep(now, depth),
            Some(Command::Wake) => self.hardware.wake(now + self.manager.next_wake().time),
            Some(Command::Serve) => self.serve(now),
            None => {}
        }
    }

    #[inline]
    fn serve(&mut self, now: Instant) {
        let Some(index) = self.queue.pop() else {
            // Only a meddler can have told the manager of a request that the trace lacks.
            return self.manager_mut().set_pending(now, 0);
        };
        let service;
        (self.in_service, (self.activity, service)) = (index, self.caller.work(index));
        if self.activity.is_some() {
            self.manager.doing(now, self.activity);
        }
        self.hardware.serve(now, service);
    }
}
