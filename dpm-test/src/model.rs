//! The device's state and bill, worked out from commands and reports alone.

use crate::journal::Books;
use dpm_traits::{Device, Duration, Fault, Instant, Report, State, Transition};

pub(crate) struct Model<'a> {
    pub device: &'a Device,
    pub now: Instant,
    pub state: State,
    pub since: Instant,
    pub awake_since: Instant,
    /// The sleep state reached and not yet left.
    pub resting: Option<u8>,
    /// The state of a sleep that was never confirmed, while the device counts as awake.
    pub doubted: Option<u8>,
    /// The last fault and how many there have been in a row, until a command succeeds.
    pub fault: Option<(Fault, u8)>,
    /// Whether that fault is the last thing that happened to the device.
    pub just_failed: bool,
    /// When the last entry ended.
    pub asleep_since: Instant,
    refreshed_at: Instant,
    /// How much longer than stated each entry took, and each wake.
    overruns: [Vec<Duration>; 2],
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
            doubted: None,
            fault: None,
            just_failed: false,
            asleep_since: Instant::ZERO,
            refreshed_at: Instant::ZERO,
            overruns: Default::default(),
            books: Books::default(),
        }
    }

    pub fn pass(&mut self, span: Duration) {
        let watts = match self.state {
            State::Idle => self.device.idle_power().as_watts(),
            State::Busy => self.device.busy_power().as_watts(),
            State::Asleep(depth) => {
                if let Some(upkeep) = self.device.upkeep(depth) {
                    let rounds = |until: Instant| {
                        (until - self.since).as_micros() / upkeep.every.as_micros()
                    };
                    let more = rounds(self.now + span) - rounds(self.now);
                    self.books.joules += more as f64 * upkeep.energy.as_joules();
                }
                self.device.sleep_state(depth).power.as_watts()
            }
            State::Entering(_) | State::Waking(_) => 0.0,
        };
        self.books.joules += watts * span.as_secs_f64();
        self.books.counts.elapsed += span;
        self.now += span;
    }

    pub fn enter(&mut self, state: State) {
        (self.state, self.since, self.just_failed) = (state, self.now, false);
    }

    fn is_refresh_due(&self, depth: u8, at: Instant) -> bool {
        (self.device.refresh(depth)).is_some_and(|it| at >= self.refreshed_at + it.every)
    }

    /// What the wake from the present sleep at `depth` takes, if it is commanded at `at`.
    pub fn wake(&self, depth: u8, at: Instant) -> Transition {
        let mut wake = self.device.wake_after(depth, at - self.asleep_since);
        if let Some(refresh) = self.device.refresh(depth)
            && self.is_refresh_due(depth, at)
        {
            wake.time = wake.time.max(refresh.wake.time);
            wake.energy = wake.energy.max(refresh.wake.energy);
        }
        wake
    }

    /// Follows a report, and returns whether it was of a wake from outside. `is_used` says whether
    /// any request or lock is pending.
    pub fn hear(&mut self, report: Report, is_used: bool) -> bool {
        match (report, self.state) {
            (Report::Served, State::Busy) => {
                self.fault = None;
                self.enter(State::Idle);
            }
            (Report::Asleep, State::Entering(depth)) => {
                self.fault = self.fault.filter(|_| self.has_failed(true));
                let stated = self.device.sleep_state(depth).entry.time;
                self.overruns[0].push(self.now - self.since - stated);
                self.rest(depth);
            }
            (Report::Asleep, State::Idle | State::Busy) => self.find_asleep(),
            (Report::Awake, state) if self.resting.is_some() => {
                let was_commanded = matches!(state, State::Waking(_)) || self.has_failed(true);
                let is_from_outside = !was_commanded && !is_used;
                let has_bounced = matches!(state, State::Asleep(_))
                    && self.now - self.since < Duration::from_millis(1);
                self.rise();
                if is_from_outside && has_bounced {
                    self.fail(Fault::SleepRefused);
                }
                return is_from_outside;
            }
            (Report::Awake, state) => {
                self.doubted = None;
                if let State::Entering(_) = state {
                    self.undo(Fault::SleepRefused);
                }
            }
            (Report::Refused, State::Entering(_)) => self.undo(Fault::SleepRefused),
            (Report::Asleep | Report::Refused, State::Waking(_)) => self.undo(Fault::WakeFailed),
            (Report::Refused, State::Busy) => {
                self.enter(State::Idle);
                self.fail(Fault::ServiceFailed);
            }
            _ => {}
        }
        false
    }

    /// Takes a device that counts as awake to be asleep.
    pub fn find_asleep(&mut self) {
        self.fault = self.fault.filter(|_| self.doubted.is_none());
        self.rest(self.doubted.unwrap_or(self.device.deepest()));
    }

    /// Whether the last command failed, and was a wake or a sleep as `is_wake` says.
    pub fn has_failed(&self, is_wake: bool) -> bool {
        match self.fault {
            None | Some((Fault::ServiceFailed, _)) => false,
            Some((fault, _)) => is_wake == (fault == Fault::WakeFailed),
        }
    }

    /// The pause that is owed before a wake or a sleep.
    pub fn pause(&self, is_wake: bool) -> Duration {
        let failures = self.fault.filter(|_| self.has_failed(is_wake));
        failures.map_or(Duration::ZERO, |(_, count)| match is_wake {
            true => self.device.back_off(count),
            false => self.device.sleep_back_off(count),
        })
    }

    /// How much too long a wake or an entry has lately taken, at worst.
    pub fn overrun(&self, is_wake: bool) -> Duration {
        // The manager remembers the last full round of 64, and the round in progress.
        let overruns = &self.overruns[usize::from(is_wake)];
        let recent = overruns.chunks(64).rev().take(2).flatten().max();
        let most = Duration::from_micros(u32::MAX.into());
        recent.map_or(Duration::ZERO, |&it| it.min(most))
    }

    /// Gives up on a transition that has gone unconfirmed for too long.
    pub fn time_out(&mut self) {
        let (is_wake, fault) = match self.state {
            State::Entering(_) => (false, Fault::SleepUnconfirmed),
            State::Waking(_) => (true, Fault::WakeFailed),
            _ => return,
        };
        let failures = self.fault.filter(|_| self.has_failed(is_wake));
        let first = self.device.transition_timeout() + self.overrun(is_wake) * 8;
        let timeout = (0..failures.map_or(0, |(_, count)| count))
            .fold(first, |timeout, _| timeout * 2)
            .min(self.device.transition_timeout_after(u8::MAX));
        if self.now >= self.since + timeout {
            if let (State::Entering(depth), None) = (self.state, self.resting) {
                self.doubted = Some(depth);
            }
            self.undo(fault);
        }
    }

    fn rest(&mut self, depth: u8) {
        let entry = |depth| self.device.sleep_state(depth).entry.energy.as_joules();
        self.books.joules += entry(depth) - self.resting.map_or(0.0, entry);
        self.books.counts.cycles += u64::from(self.resting.is_none());
        (self.resting, self.doubted) = (Some(depth), None);
        self.asleep_since = self.now;
        self.enter(State::Asleep(depth));
    }

    fn rise(&mut self) {
        if let Some(depth) = self.resting.take() {
            let is_commanded = matches!(self.state, State::Waking(_));
            let at = if is_commanded { self.since } else { self.now };
            let wake = self.wake(depth, at);
            self.books.joules += wake.energy.as_joules();
            if self.is_refresh_due(depth, at) {
                self.refreshed_at = self.now;
            }
            if is_commanded {
                self.overruns[1].push(self.now - at - wake.time);
            }
        }
        (self.awake_since, self.fault) = (self.now, None);
        self.enter(State::Idle);
    }

    fn undo(&mut self, fault: Fault) {
        let wasted = self.now - self.since;
        self.books.joules += self.device.idle_power().as_watts() * wasted.as_secs_f64();
        self.enter(self.resting.map_or(State::Idle, State::Asleep));
        self.fail(fault);
    }

    fn fail(&mut self, fault: Fault) {
        self.books.counts.faults += 1;
        let before = self.fault.filter(|&(last, _)| last == fault);
        let in_a_row = before.map_or(1, |(_, count)| count.saturating_add(1));
        (self.fault, self.just_failed) = (Some((fault, in_a_row)), true);
    }
}
