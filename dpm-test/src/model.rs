//! The device's state and bill, worked out from commands and reports alone.

use super::journal::Books;
use dpm_traits::{Command, Device, Duration, Instant, Report, State};

pub(super) struct Model<'a> {
    device: &'a Device,
    pub now: Instant,
    pub state: State,
    pub since: Instant,
    pub awake_since: Instant,
    /// The sleep state reached and not yet left.
    pub resting: Option<u8>,
    /// The last command to fail, until one succeeds.
    pub failed: Option<Command>,
    /// Whether that failure is the last thing that happened to the device.
    pub just_failed: bool,
    pub books: Books,
}

impl<'a> Model<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self {
            device,
            now: Instant::ZERO,
            state: State::Idle,
            since: Instant::ZERO,
            awake_since: Instant::ZERO,
            resting: None,
            failed: None,
            just_failed: false,
            books: Books::default(),
        }
    }

    pub fn pass(&mut self, span: Duration) {
        let watts = match self.state {
            State::Idle => self.device.idle_power().as_watts(),
            State::Busy => self.device.busy_power().as_watts(),
            State::Asleep(depth) => self.device.sleep_state(depth).power.as_watts(),
            State::Entering(_) | State::Waking(_) => 0.0,
        };
        self.books.joules += watts * span.as_secs_f64();
        self.books.counts.elapsed += span;
        self.now += span;
    }

    pub fn enter(&mut self, state: State) {
        (self.state, self.since, self.just_failed) = (state, self.now, false);
    }

    pub fn hear(&mut self, report: Report) {
        match (report, self.state) {
            (Report::Served, State::Busy) => {
                self.failed = None;
                self.enter(State::Idle);
            }
            (Report::Asleep, State::Entering(depth)) => {
                self.failed = None;
                self.rest(depth);
            }
            (Report::Asleep, State::Idle | State::Busy) => self.rest(self.device.deepest()),
            (Report::Awake, _) if self.resting.is_some() => self.rise(),
            (Report::Awake | Report::Refused, State::Entering(depth)) => {
                self.undo(Command::Sleep(depth))
            }
            (Report::Asleep | Report::Refused, State::Waking(_)) => self.undo(Command::Wake),
            (Report::Refused, State::Busy) => {
                self.enter(State::Idle);
                self.fail(Command::Serve);
            }
            _ => {}
        }
    }

    /// When the transition in progress will have gone unconfirmed for too long.
    pub fn gives_up_at(&self) -> Option<Instant> {
        matches!(self.state, State::Entering(_) | State::Waking(_))
            .then(|| self.since + self.device.transition_timeout())
    }

    pub fn time_out(&mut self) {
        match self.state {
            _ if self.gives_up_at().is_none_or(|at| self.now < at) => {}
            State::Entering(depth) => {
                self.fail(Command::Sleep(depth));
                self.rest(depth);
            }
            _ => self.undo(Command::Wake),
        }
    }

    /// The least pause before a retry.
    pub fn retry_pause(&self) -> Duration {
        let states = self.device.sleep_states().iter();
        states
            .flat_map(|state| [state.entry.time, state.wake.time])
            .fold(Duration::from_millis(10), Ord::max)
    }

    fn rest(&mut self, depth: u8) {
        let entry = |depth| self.device.sleep_state(depth).entry.energy.as_joules();
        self.books.joules += entry(depth) - self.resting.map_or(0.0, entry);
        self.books.counts.cycles += u64::from(self.resting.is_none());
        self.resting = Some(depth);
        self.enter(State::Asleep(depth));
    }

    fn rise(&mut self) {
        let wake = |depth| self.device.sleep_state(depth).wake.energy.as_joules();
        self.books.joules += self.resting.take().map_or(0.0, wake);
        (self.awake_since, self.failed) = (self.now, None);
        self.enter(State::Idle);
    }

    fn undo(&mut self, transition: Command) {
        let wasted = self.now - self.since;
        self.books.joules += self.device.idle_power().as_watts() * wasted.as_secs_f64();
        self.enter(self.resting.map_or(State::Idle, State::Asleep));
        self.fail(transition);
    }

    fn fail(&mut self, command: Command) {
        self.books.counts.faults += 1;
        (self.failed, self.just_failed) = (Some(command), true);
    }
}
