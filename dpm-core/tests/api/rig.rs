//! A manager with a plain policy, on hardware that does as it is told.

use dpm_traits::{
    Command, Context, Device, Duration, Event, Instant, Limits, Policy, PowerManager, Sleep, State,
    checked,
};

/// Enters sleep in 4 s, wakes in 6 s, serves in 1 s. Transitions time out after 49 s.
#[rustfmt::skip]
pub static BOARD: Device = checked!(Device::builder()
    .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
    .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
    .build());

/// Enters either state at once, and wakes from them in 1 ms and 50 ms.
#[rustfmt::skip]
pub static RADIO: Device = checked!(Device::builder()
    .idle_watts(1.0).busy_watts(2.0).service_secs(0.01).deepens_asleep(true)
    .sleep_watts(0.5).entry_joules(0.125).wake_secs(0.001).wake_joules(0.25)
    .sleep_watts(0.125).entry_joules(0.5).wake_secs(0.05).wake_joules(2.0)
    .build());

pub fn at(secs: u64) -> Instant {
    Instant::from_secs(secs)
}

pub fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

/// Sleeps after a timeout, and notes what it is told.
#[derive(Clone, Debug)]
pub struct Rule {
    timeout: Duration,
    holds: bool,
    stepwise: bool,
    pub events: Vec<Event>,
}

impl Rule {
    pub fn after(timeout: Duration) -> Self {
        Self {
            timeout,
            holds: false,
            stepwise: false,
            events: Vec::new(),
        }
    }

    /// Sleeps at once, and never wakes of its own will.
    pub fn greedy() -> Self {
        Self {
            holds: true,
            ..Self::after(Duration::ZERO)
        }
    }

    /// Goes one state deeper after each timeout.
    pub fn stepwise(timeout: Duration) -> Self {
        Self {
            stepwise: true,
            ..Self::after(timeout)
        }
    }
}

impl<L> Policy<L> for Rule {
    fn sleep(&self, cx: &Context<'_, L>) -> Option<Sleep> {
        let depth = match cx.state() {
            _ if !self.stepwise => u8::MAX,
            State::Asleep(depth) => depth + 1,
            _ => 0,
        };
        Some(Sleep {
            at: cx.since() + self.timeout,
            depth,
        })
    }

    fn wake(&self, cx: &Context<'_, L>) -> Option<Instant> {
        cx.wake_on_demand().filter(|_| !self.holds)
    }

    fn on_event(&mut self, event: Event, _: &Context<'_, L>) {
        self.events.push(event);
    }
}

/// What the hardware makes of a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Obey,
    Refuse,
    Ignore,
}

pub struct Rig {
    pub manager: PowerManager<Rule, Device>,
    pub log: Vec<(Instant, Command)>,
    pub answer: Answer,
    work: Option<(Instant, Command)>,
}

impl Rig {
    pub fn new(device: &Device, rule: Rule, limits: Limits) -> Self {
        Self::starting(Instant::ZERO, device, rule, limits)
    }

    pub fn starting(now: Instant, device: &Device, rule: Rule, limits: Limits) -> Self {
        let manager = PowerManager::new(*device, rule, now).with_limits(limits);
        Self {
            manager,
            log: Vec::new(),
            answer: Answer::Obey,
            work: None,
        }
    }

    /// The board, with default limits and a timeout of 10 s.
    pub fn board() -> Self {
        Self::new(&BOARD, Rule::after(secs(10)), Limits::new())
    }

    /// Does all that is due before `end`, and returns the manager for a call at `end`.
    pub fn until(&mut self, end: Instant) -> &mut PowerManager<Rule, Device> {
        for _ in 0..1_000_000 {
            let due = self
                .work
                .map(|(done, _)| done)
                .into_iter()
                .chain(self.manager.poll_at());
            let Some(now) = due.min().filter(|&now| now < end) else {
                return &mut self.manager;
            };
            self.step(now);
        }
        panic!("the manager spins");
    }

    pub fn request(&mut self, now: Instant) {
        self.until(now).request(now).unwrap();
    }

    /// When `command` was given.
    pub fn times(&self, command: Command) -> Vec<Instant> {
        self.log
            .iter()
            .filter(|entry| entry.1 == command)
            .map(|entry| entry.0)
            .collect()
    }

    pub fn step(&mut self, now: Instant) {
        match self.work.take_if(|(done, _)| *done <= now) {
            Some((_, Command::Serve)) => self.manager.served(now),
            Some((_, Command::Sleep(_))) => self.manager.asleep(now),
            Some((_, Command::Wake)) => self.manager.awake(now),
            None => {}
        }
        let Some(command) = self.manager.poll(now) else {
            return;
        };
        self.log.push((now, command));
        let device = self.manager.device();
        let takes = match self.manager.state() {
            State::Entering(depth) => device.sleep_state(depth).entry.time,
            State::Waking(_) => self.manager.next_wake().time,
            _ => device.service_time(),
        };
        match self.answer {
            Answer::Obey => self.work = Some((now + takes, command)),
            Answer::Refuse => self.manager.failed(now),
            Answer::Ignore => {}
        }
    }
}
