//! A driver on the camera's figures, with hardware that fails as a test asks.

use dpm_traits::{
    Command, Driver, Duration, FixedQueue, Instant, Policy, PowerManager, Priority, Report,
    ServiceProvider, ServiceRequestor,
};
use every_policy::CAMERA;
use std::collections::VecDeque;

pub fn at(secs: u64) -> Instant {
    Instant::from_secs(secs)
}

#[derive(Default)]
pub struct Tasks {
    pub arrivals: VecDeque<(u32, Priority)>,
    pub served: Vec<(u32, Instant)>,
    pub rejected: Vec<u32>,
}

impl ServiceRequestor for Tasks {
    type Request = u32;
    type Error = ();

    fn poll(&mut self, _: Instant) -> Result<Option<(u32, Priority)>, ()> {
        Ok(self.arrivals.pop_front())
    }

    fn rejected(&mut self, _: Instant, request: u32) {
        self.rejected.push(request);
    }

    fn served(&mut self, now: Instant, request: u32) {
        self.served.push((request, now));
    }
}

#[derive(Default)]
pub struct Modem {
    /// Requests below this number cannot be sent.
    pub first_sendable: u32,
    pub never_confirms_sleep: bool,
    /// It is asleep at once, and awake again at once.
    pub bounces: bool,
    pub slower_wakes: Duration,
    pub reports: VecDeque<(Instant, Report)>,
    pub log: Vec<(Instant, Command)>,
}

impl Modem {
    /// A command drops whatever was in progress.
    fn start(
        &mut self,
        now: Instant,
        command: Command,
        reports: &[(Duration, Report)],
    ) -> Result<(), ()> {
        self.log.push((now, command));
        self.reports = reports
            .iter()
            .map(|&(after, report)| (now + after, report))
            .collect();
        Ok(())
    }

    pub fn count(&self, command: Command) -> usize {
        self.log.iter().filter(|entry| entry.1 == command).count()
    }
}

impl ServiceProvider for Modem {
    type Request = u32;
    type Error = ();

    fn sleep(&mut self, now: Instant, depth: u8) -> Result<(), ()> {
        let reports: &[_] = match (self.never_confirms_sleep, self.bounces) {
            (true, _) => &[],
            (_, true) => &[
                (Duration::ZERO, Report::Asleep),
                (Duration::ZERO, Report::Awake),
            ],
            _ => &[(CAMERA.sleep_state(0).entry.time, Report::Asleep)],
        };
        self.start(now, Command::Sleep(depth), reports)
    }

    fn wake(&mut self, now: Instant) -> Result<(), ()> {
        let takes = CAMERA.sleep_state(0).wake.time + self.slower_wakes;
        self.start(now, Command::Wake, &[(takes, Report::Awake)])
    }

    fn serve(&mut self, now: Instant, &request: &u32) -> Result<(), ()> {
        let report = if request < self.first_sendable {
            Report::Refused
        } else {
            Report::Served
        };
        self.start(now, Command::Serve, &[(CAMERA.service_time(), report)])
    }

    fn poll(&mut self, now: Instant) -> Result<Option<Report>, ()> {
        let is_due = self.poll_at().is_some_and(|due| due <= now);
        Ok(is_due.then(|| self.reports.pop_front().unwrap().1))
    }

    fn poll_at(&self) -> Option<Instant> {
        self.reports.front().map(|&(due, _)| due)
    }
}

pub type Queue = FixedQueue<u32, 64>;
pub type Firmware<'a> = Driver<Tasks, Queue, Modem, &'a mut dyn Policy>;

/// Under default limits.
pub fn firmware(policy: &mut dyn Policy, modem: Modem) -> Firmware<'_> {
    let manager = PowerManager::new(&CAMERA, policy, at(0));
    Driver::new(Tasks::default(), Queue::new(), modem, manager, at(0))
}

/// Polls whenever due before `end`.
pub fn until<P: Policy>(firmware: &mut Driver<Tasks, Queue, Modem, P>, end: Instant) {
    for _ in 0..1_000_000 {
        match firmware.poll_at().filter(|&due| due < end) {
            Some(now) => firmware.poll(now).unwrap(),
            None => return firmware.manager.advance(end),
        }
    }
    panic!("the driver spins");
}

pub fn send<P: Policy>(
    firmware: &mut Driver<Tasks, Queue, Modem, P>,
    now: Instant,
    request: u32,
    priority: Priority,
) {
    until(firmware, now);
    firmware.requestor.arrivals.push_back((request, priority));
    firmware.poll(now).unwrap();
}
