//! Reads a journal from end to end.

use super::auditor::{Auditor, Pending};
use crate::case::{Action, Case};
use crate::journal::{Books, Entry, Journal};
use crate::violation::{Violation, ensure};
use dpm_traits::{Demand, Duration, Event, Fault, Instant, Override, Priority, Report, State};

pub(crate) fn audit(case: &Case, journal: &Journal) -> Result<(), Violation> {
    let mut auditor = Auditor::new(case);
    journal.iter().try_for_each(|&(now, entry)| {
        auditor
            .advance(now)
            .and_then(|()| auditor.read(entry))
            .map_err(|violation| violation.at(now))
    })
}

impl Auditor<'_> {
    fn advance(&mut self, now: Instant) -> Result<(), Violation> {
        let span = now - self.model.now;
        if span.is_zero() {
            return Ok(());
        }
        if !self.late {
            self.nothing_due_before(now)?;
        }
        self.late = false;
        let lock_waits = self.is_lock_in_use && !self.model.state.is_awake();
        self.model.books.counts.latency += span * (self.queue.len() as u32 + u32::from(lock_waits));
        self.model.pass(span);
        self.cycle_credit = (self.cycle_credit + span).min(Duration::DAY);
        Ok(())
    }

    fn read(&mut self, entry: Entry) -> Result<(), Violation> {
        match entry {
            Entry::Told(event) => return self.overhear(event),
            Entry::WouldSleep(would) => self.would_sleep = would,
            Entry::Hopeless => self.give_up(),
            Entry::TimerStuck => {}
            _ => return self.follow(entry),
        }
        Ok(())
    }

    fn follow(&mut self, entry: Entry) -> Result<(), Violation> {
        let is_answer = matches!(
            entry,
            Entry::Returned(_) | Entry::Rejected(_) | Entry::GivenUp(_)
        );
        let (answer, owed) = (is_answer.then_some(entry), self.owed.take());
        ensure!(
            answer == owed,
            Requests,
            "the requestor got {answer:?}, and was owed {owed:?}"
        );
        ensure!(
            self.untold + self.untold_ends == 0,
            Uses,
            "the policy was not told of a use"
        );
        ensure!(
            entry != Entry::SleptTwice,
            Progress,
            "one poll commands two sleeps"
        );
        match entry {
            Entry::Did(action) => self.act(action),
            Entry::Arrived(request, demand) => self.admit(request, demand),
            Entry::Withdrawn(request) => {
                let waited = self
                    .remove(request)
                    .map(|gone| self.model.now - gone.arrival);
                self.model.books.counts.latency -= waited.unwrap_or_default();
                self.untold_ends += 1;
                self.excused += self.queue.len();
                self.excuse_retries();
            }
            Entry::Commanded(command, request) => self.judge(command, request)?,
            Entry::Heard(report) => self.hear(report)?,
            Entry::Late => (self.late, self.undisturbed) = (true, false),
            Entry::Settled => {
                self.model.time_out();
                let is_at_rest = matches!(self.model.state, State::Idle | State::Asleep(_));
                let is_overdue = is_at_rest && self.is_lock_in_use && !self.is_locked();
                ensure!(!is_overdue, Uses, "the policy was not told of a release");
                self.nothing_due_before(self.model.now + Duration::from_micros(1))?;
            }
            Entry::Closed(books) => self.close(books)?,
            _ => {}
        }
        self.undisturbed &= self.model.fault.is_none();
        Ok(())
    }

    /// Follows what the policy is told.
    fn overhear(&mut self, event: Event) -> Result<(), Violation> {
        match event {
            Event::Arrival { .. } => {
                ensure!(
                    self.untold > 0,
                    Uses,
                    "the policy was told of a use that there was not"
                );
                self.untold -= 1;
            }
            Event::Overridden(
                cause @ (Override::Hold | Override::Urgent | Override::QueueFilling),
            ) => {
                let is_used = !self.queue.is_empty() || self.is_lock_in_use;
                ensure!(
                    is_used,
                    Uses,
                    "a wake is forced, as {cause:?}, with nothing pending"
                );
            }
            Event::Served { .. } | Event::Withdrawn => {
                self.last_use = self.model.now;
                if self.untold_ends == 0 {
                    let is_release = self.is_lock_in_use && !self.is_locked();
                    ensure!(
                        is_release,
                        Uses,
                        "the policy was told of the end of a use that goes on"
                    );
                    self.is_lock_in_use = false;
                }
                self.untold_ends = self.untold_ends.saturating_sub(1);
            }
            _ => {}
        }
        Ok(())
    }

    fn act(&mut self, action: Action) {
        let now = self.model.now;
        let count = |count: &mut u8, is_taken: bool| {
            *count = count.saturating_add_signed(if is_taken { 1 } else { -1 });
        };
        match action {
            Action::Lock(reason) | Action::Unlock(reason) => {
                count(
                    &mut self.locks[usize::from(reason.number())],
                    action == Action::Lock(reason),
                );
            }
            Action::LockDepth(depth) | Action::UnlockDepth(depth) => {
                if let Some(held) = self.depth_locks.get_mut(usize::from(depth)) {
                    count(held, action == Action::LockDepth(depth));
                }
                self.undisturbed = false;
            }
            Action::LockFor(span) => self.locked_until = self.locked_until.max(now + span),
            Action::Expect(after) => self.expect(after),
            Action::SetLimits(limits) => (self.limits, self.undisturbed) = (limits, false),
            Action::Report(_) => self.undisturbed = false,
            _ => {}
        }
        if self.is_locked() && !self.is_lock_in_use {
            (self.is_lock_in_use, self.last_use) = (true, now);
            self.untold += 1;
            self.model.books.counts.locks += 1;
        }
    }

    fn expect(&mut self, after: Duration) {
        let (now, at) = (self.model.now, self.model.now + after);
        // After a use just before an event, a later announcement may take that event's place.
        let near = Duration::from_micros(self.case.device.break_even().as_micros() / 4 + 1);
        self.expected = match self.expected {
            _ if after.is_zero() => None,
            _ if self.last_expected <= now => Some(at),
            Some(known) if at < known => Some(at),
            known => known.filter(|&known| self.last_use + near < known),
        };
        self.last_expected = self.expected.unwrap_or(self.last_expected.max(at));
    }

    fn admit(&mut self, request: usize, demand: Demand) {
        let spare = usize::from(demand.priority == Priority::Urgent);
        if self
            .case
            .capacity
            .is_some_and(|room| self.queue.len() >= room as usize + spare)
        {
            self.model.books.counts.lost += 1;
            self.owed = Some(Entry::Rejected(request));
            return;
        }
        // Requests that have failed may go along with a wake that a deadline has set.
        if !self.model.state.is_awake() && demand.deadline.is_some() {
            self.excuse_retries();
        }
        self.queue.push(Pending {
            request,
            arrival: self.model.now,
            demand,
            failures: 0,
            resting_until: Instant::ZERO,
        });
        self.untold += 1;
        self.last_use = self.model.now;
    }

    fn remove(&mut self, request: usize) -> Option<Pending> {
        let place = self
            .queue
            .iter()
            .position(|pending| pending.request == request)?;
        Some(self.queue.remove(place))
    }

    fn excuse_retries(&mut self) {
        for pending in &mut self.queue {
            pending.resting_until = Instant::ZERO;
        }
    }

    /// The request that has just failed is at the back.
    fn give_up(&mut self) {
        self.owed = self.queue.pop().map(|gone| Entry::GivenUp(gone.request));
        self.model.books.counts.lost += 1;
        self.untold_ends += 1;
        self.excuse_retries();
    }

    fn hear(&mut self, report: Report) -> Result<(), Violation> {
        let (before, now) = (self.model.state, self.model.now);
        let took = now - self.model.since;
        let stated_wake =
            (self.model.resting).map(|depth| self.model.wake(depth, self.model.since).time);
        if self
            .model
            .hear(report, !self.queue.is_empty() || self.is_lock_in_use)
        {
            (self.untold, self.untold_ends) = (1, 1);
        }
        let device = &self.case.device;
        match (before, self.model.state) {
            (State::Busy, State::Idle) => {
                let ended = self.begun.take_if(|_| report != Report::Awake);
                if let Some(pending) = ended.and_then(|request| self.remove(request)) {
                    self.end_service(pending, report == Report::Served);
                }
            }
            (State::Entering(_), State::Idle)
                if self
                    .model
                    .fault
                    .is_some_and(|(fault, _)| fault == Fault::SleepRefused) =>
            {
                // If the budget changed meanwhile, either price is a fair refund.
                self.cycle_credit += self.last_cycle_cost.max(self.limits.cycle_period(device));
            }
            (State::Idle | State::Busy, State::Asleep(_)) => self.undisturbed = false,
            (State::Entering(depth), _) => {
                self.undisturbed &= took <= device.sleep_state(depth).entry.time
            }
            (State::Waking(_), State::Idle) if self.undisturbed && Some(took) <= stated_wake => {
                let oldest = self.untried().find(|pending| pending.due().is_none());
                let waited = oldest.map_or(Duration::ZERO, |oldest| now - oldest.arrival);
                let stated = self.limits.worst_case_wait(device);
                ensure!(
                    waited <= stated,
                    WorstCaseWait,
                    "a request has waited {waited}, not {stated}"
                );
                let cap = self.limits.max_wait().unwrap_or(Duration::MAX);
                ensure!(
                    stated <= cap,
                    WorstCaseWait,
                    "the stated wait of {stated} is over the cap"
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn end_service(&mut self, pending: Pending, is_served: bool) {
        let now = self.model.now;
        if is_served {
            self.owed = Some(Entry::Returned(pending.request));
            self.model.books.counts.served += 1;
            self.untold_ends += 1;
            if pending.failures > 0 {
                self.excuse_retries();
            }
        } else {
            (self.last_failure, self.last_use) = (now, now);
            self.queue.push(Pending {
                failures: pending.failures.saturating_add(1),
                resting_until: now + self.case.device.back_off(1),
                ..pending
            });
        }
    }

    fn close(&self, Books { counts, joules }: Books) -> Result<(), Violation> {
        ensure!(
            self.queue.is_empty(),
            Requests,
            "{} requests never got an answer",
            self.queue.len()
        );
        let own = self.model.books;
        ensure!(
            counts == own.counts,
            Totals,
            "the manager has {counts:?}, not {:?}",
            own.counts
        );
        let is_close = (joules - own.joules).abs() <= 1e-9 * own.joules;
        ensure!(
            is_close,
            Totals,
            "the manager has {joules} J, not {} J",
            own.joules
        );
        Ok(())
    }
}
