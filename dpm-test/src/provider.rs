//! Legal commands for a provider, and what it owes for each.

use super::violation::{Failure, Rule, Violation, ensure};
use dpm_traits::{Command, Device, Duration, Instant, Report, ServiceProvider};
use std::fmt;

/// More reports or polls than this at one instant are a spin.
const PATIENCE: usize = 100;
/// A provider that asks for more polls than this in one wait gets the rest late.
const POLLS_PER_WAIT: usize = 10_000;

/// One trial of a provider. `any::<Orders>()` makes them for property tests of your own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orders(pub Vec<Order>);

/// One command of [`Orders`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    /// The time since the answer to the order before.
    pub after: Duration,
    /// What to do. The device is first woken if this needs it, and a needless wake is left out.
    pub command: Command,
    /// The time from the command to the first poll, whatever the provider asks for.
    pub first_poll: Duration,
}

impl Orders {
    /// Gives `provider` each command as a manager of `device` would, and judges its answers.
    ///
    /// It may refuse or fail any command, and may report sleeping or waking unasked. It must answer
    /// a transition within the device's timeout, which grows as wakes fail, and a service within a day, and answer only once.
    ///
    /// # Errors
    /// The first broken [`Rule`].
    pub fn check<S: ServiceProvider>(
        &self,
        device: &Device,
        provider: S,
        request: impl Fn(usize) -> S::Request,
    ) -> Result<(), Violation> {
        self.carry_out(device, provider, request).map(drop)
    }

    pub(crate) fn carry_out<S: ServiceProvider>(
        &self,
        device: &Device,
        provider: S,
        request: impl Fn(usize) -> S::Request,
    ) -> Result<Done, Violation> {
        let mut bench = Bench {
            device,
            provider,
            now: Instant::ZERO,
            depth: None,
            open: None,
            done: Done::default(),
            failed_wakes: 0,
        };
        for (number, order) in self.0.iter().enumerate() {
            bench
                .follow(order, &request(number))
                .map_err(|violation| violation.at(bench.now))?;
        }
        bench
            .idle(device.transition_timeout())
            .map_err(|violation| violation.at(bench.now))?;
        Ok(bench.done)
    }

    /// Each list that lacks one order.
    pub(super) fn shorter(&self) -> Vec<Self> {
        (0..self.0.len())
            .map(|index| Self([&self.0[..index], &self.0[index + 1..]].concat()))
            .collect()
    }
}

/// Whether a provider has ever carried out a service, a sleep and a wake.
#[derive(Clone, Copy, Default)]
pub(crate) struct Done([bool; 3]);

impl Done {
    pub fn or(self, other: Self) -> Self {
        Self([0, 1, 2].map(|kind| self.0[kind] || other.0[kind]))
    }

    /// Any one command may fail, but not every one of a kind.
    pub fn check(self) -> Result<(), Failure<Orders>> {
        let kinds = [Command::Serve, Command::Sleep(0), Command::Wake];
        let Some((command, _)) = kinds.into_iter().zip(self.0).find(|&(_, done)| !done) else {
            return Ok(());
        };
        let first = (command == Command::Wake).then_some(Command::Sleep(0));
        let orders = first.into_iter().chain([command]).map(|command| Order {
            after: Duration::ZERO,
            command,
            first_poll: Duration::ZERO,
        });
        let detail = format!("no {command:?} was carried out in any case");
        Err(Failure {
            violation: Violation::new(Rule::Answers, detail),
            case: Box::new(Orders(orders.collect())),
        })
    }
}

struct Bench<'a, S> {
    device: &'a Device,
    provider: S,
    now: Instant,
    depth: Option<u8>,
    /// The command that awaits its answer.
    open: Option<Command>,
    done: Done,
    /// How many wakes have failed since the device was last awake.
    failed_wakes: u8,
}

impl<S: ServiceProvider> Bench<'_, S> {
    fn follow(&mut self, order: &Order, request: &S::Request) -> Result<(), Violation> {
        self.idle(order.after)?;
        let command = match order.command {
            Command::Sleep(depth) => Command::Sleep(depth.min(self.device.deepest())),
            command => command,
        };
        if !self.allows(command) && self.depth.is_some() {
            self.give(Command::Wake, order.first_poll, request)?;
        }
        if self.allows(command) {
            self.give(command, order.first_poll, request)?;
        }
        Ok(())
    }

    fn allows(&self, command: Command) -> bool {
        match (command, self.depth) {
            (Command::Wake, depth) => depth.is_some(),
            (Command::Sleep(depth), Some(above)) => self.device.deepens_asleep() && depth > above,
            (_, depth) => depth.is_none(),
        }
    }

    fn give(
        &mut self,
        command: Command,
        first_poll: Duration,
        request: &S::Request,
    ) -> Result<(), Violation> {
        let (started, limit) = match command {
            Command::Serve => (self.provider.serve(self.now, request), Duration::DAY),
            Command::Sleep(depth) => (
                self.provider.sleep(self.now, depth),
                self.device.transition_timeout(),
            ),
            Command::Wake => (
                self.provider.wake(self.now),
                self.device.transition_timeout_after(self.failed_wakes),
            ),
        };
        self.open = started.is_ok().then_some(command);
        let given = self.now;
        self.now += first_poll;
        self.wait(given + limit, |bench| bench.open.is_none())?;
        ensure!(
            self.open.is_none(),
            Answers,
            "{command:?}, given at {given}, has no answer"
        );
        if command == Command::Wake && self.depth.is_some() {
            self.failed_wakes = self.failed_wakes.saturating_add(1);
        }
        Ok(())
    }

    fn idle(&mut self, span: Duration) -> Result<(), Violation> {
        self.wait(self.now + span, |_| false)
    }

    fn wait(&mut self, end: Instant, done: impl Fn(&Self) -> bool) -> Result<(), Violation> {
        // A provider may rely on interrupts, so it is also polled unasked, at growing intervals.
        let mut interval = Duration::from_millis(1);
        for _ in 0..POLLS_PER_WAIT {
            self.settle()?;
            if done(self) || self.now >= end {
                return Ok(());
            }
            let unasked = end.min(self.now + interval);
            self.now = self
                .provider
                .poll_at()
                .map_or(unasked, |due| due.min(unasked));
            interval = interval * 2;
        }
        self.now = end;
        self.settle()
    }

    fn settle(&mut self) -> Result<(), Violation> {
        for polls in 0.. {
            ensure!(
                polls < PATIENCE,
                Progress,
                "the provider's reports or deadline never let time pass"
            );
            match self.provider.poll(self.now) {
                Ok(Some(report)) => self.hear(report)?,
                Ok(None) if self.provider.poll_at().is_some_and(|due| due <= self.now) => {}
                Ok(None) => break,
                Err(_) => self.open = None,
            }
        }
        Ok(())
    }

    fn hear(&mut self, report: Report) -> Result<(), Violation> {
        let open = self.open.take();
        match (report, open) {
            (Report::Served, Some(Command::Serve)) => self.done.0[0] = true,
            (Report::Asleep, Some(Command::Sleep(_))) => self.done.0[1] = true,
            (Report::Awake, Some(Command::Wake)) => self.done.0[2] = true,
            _ => {}
        }
        match (report, open) {
            (Report::Asleep, Some(Command::Sleep(depth))) => self.depth = Some(depth),
            (Report::Asleep, _) => self.depth = self.depth.or(Some(self.device.deepest())),
            (Report::Awake, Some(Command::Serve)) => self.open = open,
            (Report::Awake, _) => (self.depth, self.failed_wakes) = (None, 0),
            (Report::Served | Report::Refused, _) => {
                let fits =
                    open == Some(Command::Serve) || report == Report::Refused && open.is_some();
                ensure!(
                    fits,
                    Answers,
                    "{report:?} is reported while the open command is {open:?}"
                );
            }
        }
        Ok(())
    }
}

impl fmt::Display for Orders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(
            |Order {
                 after,
                 command,
                 first_poll,
             }| {
                writeln!(
                    f,
                    "after {after}: {command:?}, first polled {first_poll} later"
                )
            },
        )
    }
}
