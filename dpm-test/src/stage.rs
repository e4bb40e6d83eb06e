//! The parts around the manager in a case. They keep true time, and write to one journal.

use super::journal::{Entry, Journal};
use crate::case::Mishap;
use dpm_traits::{
    Command, ConfigError, Context, Demand, Device, Duration, Event, Goal, Instant, Policy,
    Priority, Report, ServiceProvider, ServiceRequestor, Sleep,
};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;

#[derive(Default)]
pub(super) struct Stage {
    pub now: Instant,
    pub journal: Journal,
    /// Each with whether its service fails.
    pub arrivals: VecDeque<(Demand, bool)>,
    /// What each request so far asked for.
    pub demands: Vec<Demand>,
    /// The requests whose service fails.
    pub bad: Vec<usize>,
    /// The sleeps commanded in this poll of the driver.
    pub sleeps: usize,
}

impl Stage {
    pub fn note(&mut self, entry: Entry) {
        self.journal.push((self.now, entry));
    }
}

pub(super) struct Caller<'a>(pub &'a RefCell<Stage>);

impl ServiceRequestor for Caller<'_> {
    type Request = usize;
    type Error = Infallible;

    fn poll(&mut self, _: Instant) -> Result<Option<(usize, Priority)>, Infallible> {
        let mut stage = self.0.borrow_mut();
        Ok(stage.arrivals.pop_front().map(|(demand, is_bad)| {
            let request = stage.demands.len();
            stage.demands.push(demand);
            stage.bad.extend(is_bad.then_some(request));
            stage.note(Entry::Arrived(request, demand));
            (request, demand.priority)
        }))
    }

    fn demand(&self, &request: &usize, _: Priority) -> Demand {
        self.0.borrow().demands[request]
    }

    fn given_up(&mut self, _: Instant, request: usize) {
        self.0.borrow_mut().note(Entry::GivenUp(request));
    }

    fn rejected(&mut self, _: Instant, request: usize) {
        self.0.borrow_mut().note(Entry::Rejected(request));
    }

    fn served(&mut self, _: Instant, request: usize) {
        self.0.borrow_mut().note(Entry::Returned(request));
    }
}

pub(super) struct Hardware<'a> {
    stage: &'a RefCell<Stage>,
    device: &'a Device,
    /// The state that it was last told to enter, and the one that it last confirmed.
    target: u8,
    depth: Option<u8>,
    /// When it last confirmed a sleep.
    asleep_since: Instant,
    work: Option<(Instant, Report)>,
    /// That of the last command.
    mishap: Option<Mishap>,
    pub slower_wakes: Duration,
    pub mishaps: VecDeque<Mishap>,
    pub unasked: VecDeque<Report>,
    /// Ends a spin that would otherwise never leave the driver.
    pub reports_left: usize,
}

impl<'a> Hardware<'a> {
    pub fn new(stage: &'a RefCell<Stage>, device: &'a Device) -> Self {
        let (mishaps, unasked) = Default::default();
        Self {
            stage,
            device,
            target: 0,
            depth: None,
            asleep_since: Instant::ZERO,
            work: None,
            mishap: None,
            slower_wakes: Duration::ZERO,
            mishaps,
            unasked,
            reports_left: 0,
        }
    }

    pub fn done_at(&self) -> Option<Instant> {
        self.work.map(|(done_at, _)| done_at)
    }

    fn start(&mut self, command: Entry, takes: Duration, report: Report) -> Result<(), ()> {
        let mut stage = self.stage.borrow_mut();
        stage.note(command);
        let (done_at, mishap) = (stage.now + takes, self.mishaps.pop_front());
        self.mishap = mishap;
        self.work = match mishap {
            Some(Mishap::Slow(extra)) => Some((done_at + extra, report)),
            Some(Mishap::Refused | Mishap::Hopeless) => Some((done_at, Report::Refused)),
            Some(Mishap::Error) => None,
            Some(Mishap::Silent) if matches!(report, Report::Asleep | Report::Awake) => None,
            Some(Mishap::Silent | Mishap::Bounce) | None => Some((done_at, report)),
        };
        if mishap == Some(Mishap::Error) {
            stage.note(Entry::Heard(Report::Refused));
            return Err(());
        }
        Ok(())
    }
}

impl ServiceProvider for Hardware<'_> {
    type Request = usize;
    type Error = ();

    fn sleep(&mut self, _: Instant, depth: u8) -> Result<(), ()> {
        let entry = |depth| self.device.sleep_state(depth).entry.time;
        let takes = entry(depth) - self.depth.map_or(Duration::ZERO, entry);
        self.target = depth;
        let mut stage = self.stage.borrow_mut();
        stage.sleeps += 1;
        if stage.sleeps == 2 {
            stage.note(Entry::SleptTwice);
        }
        drop(stage);
        self.start(
            Entry::Commanded(Command::Sleep(depth), None),
            takes,
            Report::Asleep,
        )
    }

    fn wake(&mut self, _: Instant) -> Result<(), ()> {
        let slept = self.stage.borrow().now - self.asleep_since;
        let wake = (self.device).wake_after(self.depth.unwrap_or(self.target), slept);
        let takes = wake.time + self.slower_wakes;
        self.start(Entry::Commanded(Command::Wake, None), takes, Report::Awake)
    }

    fn serve(&mut self, _: Instant, &request: &usize) -> Result<(), ()> {
        let takes = self.device.service_time();
        let is_bad = self.stage.borrow().bad.contains(&request);
        let report = if is_bad {
            Report::Refused
        } else {
            Report::Served
        };
        self.start(
            Entry::Commanded(Command::Serve, Some(request)),
            takes,
            report,
        )
    }

    fn gives_up(&mut self, _: &usize) -> bool {
        let is_hopeless = self.mishap.take() == Some(Mishap::Hopeless);
        if is_hopeless {
            self.stage.borrow_mut().note(Entry::Hopeless);
        }
        is_hopeless
    }

    fn poll(&mut self, _: Instant) -> Result<Option<Report>, ()> {
        if self.reports_left == 0 {
            return Ok(None);
        }
        let mut stage = self.stage.borrow_mut();
        let done = self.work.take_if(|(done_at, _)| *done_at <= stage.now);
        let report = done
            .map(|(_, report)| report)
            .or_else(|| self.unasked.pop_front());
        Ok(report.inspect(|&report| {
            self.reports_left -= 1;
            stage.note(Entry::Heard(report));
            match report {
                Report::Asleep => {
                    (self.depth, self.asleep_since) = (Some(self.target), stage.now);
                    if self
                        .mishap
                        .take_if(|mishap| *mishap == Mishap::Bounce)
                        .is_some()
                    {
                        self.unasked.push_front(Report::Awake);
                    }
                }
                Report::Awake => self.depth = None,
                Report::Served | Report::Refused => {}
            }
        }))
    }
}

/// Notes what a policy is told.
pub(super) struct Spy<'a, P> {
    pub stage: &'a RefCell<Stage>,
    pub policy: P,
    pub asks_twice: bool,
}

impl<P> Spy<'_, P> {
    fn ask<T>(&self, question: impl Fn(&P) -> T) -> T {
        if self.asks_twice {
            question(&self.policy);
        }
        question(&self.policy)
    }
}

impl<P: Policy> Policy for Spy<'_, P> {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let wish = self.ask(|policy| policy.sleep(cx));
        if cx.pending() > 0 {
            let would = wish.is_some_and(|wish| wish.at.as_micros() < u64::MAX);
            self.stage.borrow_mut().note(Entry::WouldSleep(would));
        }
        wish
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.ask(|policy| policy.wake(cx))
    }

    fn timer(&self) -> Option<Instant> {
        self.ask(P::timer)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        self.policy.on_event(event, cx);
        let mut stage = self.stage.borrow_mut();
        stage.note(Entry::Told(event));
        if event == Event::Timer && self.policy.timer().is_some_and(|timer| timer <= cx.now()) {
            stage.note(Entry::TimerStuck);
        }
    }

    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        self.policy.set_goal(goal, cx)
    }
}
