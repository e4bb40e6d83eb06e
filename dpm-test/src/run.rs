//! Plays a case to a real driver, and writes down what happens.

use super::journal::{Books, Counts, Entry, Journal};
use super::stage::{Caller, Hardware, Spy, Stage};
use super::violation::{Violation, ensure};
use crate::case::{Action, Case};
use crate::queue::Queue;
use dpm_traits::{
    Device, Driver, Duration, Goal, Instant, Policy, PowerManager, Priority, Reason, State,
};
use std::cell::RefCell;

/// A policy may ask for a poll every microsecond of a day. After this many, the caller is late.
const POLLS_PER_WAIT: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Polling {
    WhenDue,
    Needlessly,
    /// When due; and the provider is replaced in the middle of the last service.
    WithFreshProvider,
}

pub(super) type Manager<'a, P> = PowerManager<Spy<'a, P>, Device>;

/// Gets the manager after each poll, with the caller's clock and the last goal that it accepted.
type AfterPoll<'a, P> =
    &'a dyn Fn(&mut Manager<'_, P>, Instant, Option<Goal>) -> Result<(), Violation>;

struct Run<'a, P> {
    driver: Driver<Caller<'a>, Queue, Hardware<'a>, Spy<'a, P>, Device>,
    after_poll: AfterPoll<'a, P>,
    goal: Option<Goal>,
    stage: &'a RefCell<Stage>,
    polling: Polling,
    /// More polls and reports than this at one instant are a spin.
    patience: usize,
    /// The caller's clock: when it was set, and to what.
    clock: (Instant, Instant),
}

pub(super) fn run(
    case: &Case,
    policy: impl Policy,
    polling: Polling,
) -> Result<Journal, Violation> {
    run_with(case, policy, polling, &|_, _, _| Ok(()))
}

pub(super) fn run_with<P: Policy>(
    case: &Case,
    policy: P,
    polling: Polling,
    after_poll: AfterPoll<'_, P>,
) -> Result<Journal, Violation> {
    let stage = RefCell::new(Stage::default());
    let spy = Spy {
        stage: &stage,
        policy,
        asks_twice: polling == Polling::Needlessly,
    };
    let manager = PowerManager::new(case.device, spy, Instant::ZERO).with_limits(case.limits);
    let (queue, hardware) = (
        Queue::new(case.capacity),
        Hardware::new(&stage, &case.device),
    );
    let mut run = Run {
        driver: Driver::new(Caller(&stage), queue, hardware, manager, Instant::ZERO),
        after_poll,
        goal: None,
        stage: &stage,
        polling,
        patience: 100 + 10 * case.steps.len(),
        clock: (Instant::ZERO, Instant::ZERO),
    };
    let at = |violation: Violation| violation.at(stage.borrow().now);
    run.play(case).map_err(at)?;
    if polling == Polling::WithFreshProvider {
        run.act(Action::Request(Priority::Urgent)).map_err(at)?;
        run.drain(|run| run.driver.manager.state() == State::Busy)
            .map_err(at)?;
        let now = run.reading();
        let (caller, queue, _, manager) = run.driver.into_parts();
        run.driver = Driver::new(
            caller,
            queue,
            Hardware::new(&stage, &case.device),
            manager,
            now,
        );
    }
    run.close().map_err(at)?;
    drop(run);
    Ok(stage.into_inner().journal)
}

impl<P: Policy> Run<'_, P> {
    fn play(&mut self, case: &Case) -> Result<(), Violation> {
        for step in &case.steps {
            if !step.after.is_zero() {
                self.wait(step.after, |_| false)?;
            }
            self.act(step.action)?;
        }
        self.settle()?;
        self.stage.borrow_mut().bad.clear();
        Ok(())
    }

    /// Runs on until `done`, or until nothing is pending, or for very long.
    fn drain(&mut self, done: impl Fn(&Self) -> bool) -> Result<(), Violation> {
        let done = |run: &Self| run.driver.manager.pending() == 0 || done(run);
        for _ in 0..self.patience {
            self.wait(Duration::DAY * 30, done)?;
            if done(self) {
                break;
            }
        }
        self.settle()
    }

    fn close(&mut self) -> Result<(), Violation> {
        self.drain(|_| false)?;
        let left = self.driver.manager.pending();
        ensure!(left == 0, Requests, "{left} requests never got an answer");

        let stats = self.driver.manager.stats();
        let counts = Counts {
            served: stats.served(),
            locks: stats.uses() - stats.served(),
            lost: stats.lost(),
            cycles: stats.cycles(),
            faults: stats.faults(),
            elapsed: stats.elapsed(),
            latency: stats.total_latency(),
        };
        self.note(Entry::Closed(Books {
            counts,
            joules: stats.total_joules(),
        }));
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<(), Violation> {
        self.note(Entry::Did(action));
        let (now, reading) = (self.now(), self.reading());
        let manager = &mut self.driver.manager;
        let arrive = |demand, is_bad| self.stage.borrow_mut().arrivals.push_back((demand, is_bad));
        match action {
            Action::Request(priority) => arrive(priority.into(), false),
            Action::RequestWith(demand) => arrive(demand, false),
            Action::BadRequest(priority) => arrive(priority.into(), true),
            Action::Withdraw(before_last) => {
                let unwanted = self
                    .stage
                    .borrow()
                    .demands
                    .len()
                    .checked_sub(before_last + 1);
                let entries = self.stage.borrow().journal.len();
                if let Some(request) = self
                    .driver
                    .withdraw(reading, |&request| Some(request) == unwanted)
                {
                    // Ahead of what the policy was told of it.
                    (self.stage.borrow_mut().journal)
                        .insert(entries, (now, Entry::Withdrawn(request)));
                }
            }
            Action::SlowWakes(extra) => {
                // A timeout that the user has set does not grow.
                if manager.device().custom_transition_timeout().is_none() {
                    self.driver.provider.slower_wakes = extra.min(Duration::from_secs(600));
                }
            }
            Action::LockDepth(depth) => _ = manager.lock_depth(reading, depth),
            Action::UnlockDepth(depth) => _ = manager.unlock_depth(reading, depth),
            Action::Mishap(mishap) => self.driver.provider.mishaps.push_back(mishap),
            Action::Report(report) => self.driver.provider.unasked.push_back(report),
            Action::PollAfter(span) => {
                self.oversleep(now + span);
                self.settle()?;
            }
            // The model keeps its own count, so a wrong refusal shows in what follows.
            Action::Lock(reason) => _ = manager.lock(reading, reason),
            Action::Unlock(reason) => _ = manager.unlock(reading, reason),
            Action::LockFor(span) => manager.lock_for(reading, Reason::of::<0>(), span),
            Action::Expect(after) => manager.expect(reading, after),
            Action::SetLimits(limits) => manager.set_limits(reading, limits),
            Action::SetGoal(goal) => {
                if manager.set_goal(reading, goal).is_ok() {
                    self.goal = Some(goal);
                }
            }
            Action::SetClock(reading) => {
                manager.rebase(reading, now - manager.context().now());
                self.clock = (now, reading);
            }
        }
        Ok(())
    }

    /// Polls now and whenever due, until `done` or just before `span` has passed.
    fn wait(&mut self, span: Duration, done: impl Fn(&Self) -> bool) -> Result<(), Violation> {
        let end = self.now() + span;
        for _ in 0..POLLS_PER_WAIT {
            self.settle()?;
            if done(self) {
                return Ok(());
            }
            let next = self.due().map_or(end, |due| due.min(end));
            if self.polling == Polling::Needlessly {
                let half = Duration::from_micros((next - self.now()).as_micros() / 2);
                for early in [
                    self.now(),
                    self.now() + half,
                    next - Duration::from_micros(1),
                ] {
                    self.stage.borrow_mut().now = early;
                    self.poll();
                }
            }
            self.stage.borrow_mut().now = next;
            if next == end {
                return Ok(());
            }
        }
        self.settle()?;
        self.oversleep(end);
        Ok(())
    }

    fn poll(&mut self) {
        self.stage.borrow_mut().sleeps = 0;
        // The hardware's errors are scripted, and already in the journal.
        _ = self.driver.poll(self.reading());
    }

    fn oversleep(&mut self, until: Instant) {
        self.note(Entry::Late);
        self.stage.borrow_mut().now = until;
    }

    fn settle(&mut self) -> Result<(), Violation> {
        self.driver.provider.reports_left = self.patience;
        for polls in 0.. {
            ensure!(
                polls < self.patience,
                Progress,
                "polls or commands go on without time passing"
            );
            let reading = self.reading();
            self.poll();
            (self.after_poll)(&mut self.driver.manager, reading, self.goal)?;
            if self.due().is_none_or(|due| due > self.now()) {
                break;
            }
        }
        self.note(Entry::Settled);
        Ok(())
    }

    fn due(&self) -> Option<Instant> {
        let (set_at, set_to) = self.clock;
        let manager = self
            .driver
            .poll_at()
            .map(|reading| set_at + (reading - set_to));
        manager
            .into_iter()
            .chain(self.driver.provider.done_at())
            .min()
    }

    fn now(&self) -> Instant {
        self.stage.borrow().now
    }

    fn reading(&self) -> Instant {
        let (set_at, set_to) = self.clock;
        set_to + (self.now() - set_at)
    }

    fn note(&self, entry: Entry) {
        self.stage.borrow_mut().note(entry);
    }
}
