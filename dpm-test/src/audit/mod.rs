//! Judges a journal by the documented rules, with none of the manager's code.

mod limits;

use super::journal::{Books, Entry, Journal};
use super::model::Model;
use super::violation::{Violation, ensure};
use super::{Action, Case};
use dpm_traits::{Command, Duration, Instant, Limits, Priority, Report, State};
use std::mem::discriminant;

#[derive(Clone, Copy)]
struct Pending {
    request: usize,
    arrival: Instant,
    urgent: bool,
}

struct Auditor<'a> {
    case: &'a Case,
    model: Model<'a>,
    limits: Limits,
    queue: Vec<Pending>,
    /// The request that was begun, which stays first even if its service fails.
    begun: Option<usize>,
    /// The answer that the requestor must get next.
    owed: Option<Entry>,
    locks: [u8; 8],
    locked_until: Instant,
    expected: Instant,
    cycle_credit: Duration,
    last_cycle_cost: Duration,
    late: bool,
    /// Whether the present sleep has met the premises of the worst-case wait.
    undisturbed: bool,
}

pub(super) fn audit(case: &Case, journal: &Journal) -> Result<(), Violation> {
    let mut auditor = Auditor {
        case,
        model: Model::new(&case.device),
        limits: case.limits,
        queue: Vec::new(),
        begun: None,
        owed: None,
        locks: [0; 8],
        locked_until: Instant::ZERO,
        expected: Instant::ZERO,
        cycle_credit: Duration::ZERO,
        last_cycle_cost: Duration::ZERO,
        late: false,
        undisturbed: false,
    };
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
        self.model.pass(span);
        self.model.books.counts.latency += span * self.queue.len() as u32;
        self.cycle_credit = (self.cycle_credit + span).min(Duration::DAY);
        Ok(())
    }

    fn read(&mut self, entry: Entry) -> Result<(), Violation> {
        if let Entry::Told(_) | Entry::TimerStuck = entry {
            return Ok(());
        }
        let answer = matches!(entry, Entry::Returned(_) | Entry::Rejected(_)).then_some(entry);
        let owed = self.owed.take();
        ensure!(
            answer == owed,
            Requests,
            "the requestor got {answer:?}, and was owed {owed:?}"
        );
        match entry {
            Entry::Did(action) => self.follow(action),
            Entry::Arrived(request, priority) => self.admit(request, priority == Priority::Urgent),
            Entry::Commanded(command, request) => self.judge(command, request)?,
            Entry::Heard(report) => self.hear(report)?,
            Entry::Late => (self.late, self.undisturbed) = (true, false),
            Entry::Settled => {
                self.model.time_out();
                self.nothing_due_before(self.model.now + Duration::from_micros(1))?;
            }
            Entry::Closed(books) => self.close(books)?,
            _ => {}
        }
        self.undisturbed &= self.model.failed.is_none();
        Ok(())
    }

    fn follow(&mut self, action: Action) {
        let now = self.model.now;
        match action {
            Action::Lock(reason) | Action::Unlock(reason) => {
                let change = if action == Action::Lock(reason) {
                    1
                } else {
                    -1
                };
                let count = &mut self.locks[usize::from(reason.number())];
                *count = count.saturating_add_signed(change);
            }
            Action::LockFor(span) => self.locked_until = self.locked_until.max(now + span),
            Action::Expect(after) => self.expected = now + after,
            Action::SetLimits(limits) => (self.limits, self.undisturbed) = (limits, false),
            Action::Report(_) => self.undisturbed = false,
            _ => {}
        }
    }

    fn admit(&mut self, request: usize, urgent: bool) {
        let room = self
            .case
            .capacity
            .map_or(usize::MAX, |room| room as usize + usize::from(urgent));
        if self.queue.len() < room {
            self.queue.push(Pending {
                request,
                arrival: self.model.now,
                urgent,
            });
        } else {
            self.model.books.counts.lost += 1;
            self.owed = Some(Entry::Rejected(request));
        }
    }

    fn hear(&mut self, report: Report) -> Result<(), Violation> {
        let (before, took) = (self.model.state, self.model.now - self.model.since);
        self.model.hear(report);
        let device = &self.case.device;
        match (before, self.model.state) {
            (State::Busy, _) if report == Report::Served => {
                self.queue
                    .retain(|pending| Some(pending.request) != self.begun);
                self.owed = self.begun.take().map(Entry::Returned);
                self.model.books.counts.served += 1;
            }
            (State::Entering(_), State::Idle) if self.model.just_failed => {
                // If the budget changed meanwhile, either price is a fair refund.
                self.cycle_credit += self.last_cycle_cost.max(self.limits.cycle_period(device));
            }
            (State::Idle | State::Busy, State::Asleep(_)) => self.undisturbed = false,
            (State::Entering(depth), _) => {
                self.undisturbed &= took <= device.sleep_state(depth).entry.time
            }
            (State::Waking(depth), State::Idle)
                if self.undisturbed && took <= device.sleep_state(depth).wake.time =>
            {
                let waited = self
                    .queue
                    .first()
                    .map_or(Duration::ZERO, |oldest| self.model.now - oldest.arrival);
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

    fn judge(&mut self, command: Command, request: Option<usize>) -> Result<(), Violation> {
        self.model.time_out();
        let (model, device) = (&self.model, &self.case.device);
        let retry = model.just_failed
            && model.failed.as_ref().map(discriminant) == Some(discriminant(&command));
        let pause = model.now - model.since;
        ensure!(
            !retry || pause >= model.retry_pause(),
            Commands,
            "{command:?} is retried after {pause}"
        );

        let next = match (command, model.state) {
            (Command::Serve, State::Idle) => {
                let first = self.queue.iter().min_by_key(|pending| !pending.urgent);
                self.begun = self.begun.or(first.map(|pending| pending.request));
                ensure!(
                    request == self.begun,
                    Requests,
                    "{request:?} is served in place of {:?}",
                    self.begun
                );
                Some(State::Busy)
            }
            (Command::Wake, State::Asleep(depth)) => Some(State::Waking(depth)),
            (Command::Sleep(depth), _) if depth > device.deepest() || !self.queue.is_empty() => {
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
        if let Command::Sleep(depth) = command {
            self.judge_sleep(depth)?;
        }
        next.into_iter().for_each(|state| self.model.enter(state));
        Ok(())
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
        let close = (joules - own.joules).abs() <= 1e-9 * own.joules;
        ensure!(
            close,
            Totals,
            "the manager has {joules} J, not {} J",
            own.joules
        );
        Ok(())
    }
}
