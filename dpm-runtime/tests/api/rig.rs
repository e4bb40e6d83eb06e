//! A driver that writes down what it is told, and callers for it.

use dpm_policies::FixedTimeout;
use dpm_runtime::{Managed, Supply, Suspend, blocking};
use dpm_test::{Executor, VirtualClock};
use dpm_traits::{Demand, Device, Duration, Instant, Policy, PowerManager, checked};
use std::cell::RefCell;
use std::collections::VecDeque;

/// Enters in 1 s and wakes in 2 s.
#[rustfmt::skip]
pub static MODEM: Device = checked!(Device::builder()
    .idle_watts(1.0).busy_watts(2.0).service_secs(1.0)
    .sleep_watts(0.0).entry_secs(1.0).entry_joules(2.0).wake_secs(2.0).wake_joules(4.0)
    .build());

pub const fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

/// Sleeps after 10 s.
pub const fn manager() -> PowerManager<FixedTimeout> {
    PowerManager::new(&MODEM, FixedTimeout::new(secs(10)), Instant::ZERO)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    None,
    Fails,
    Takes(Duration),
}

pub const HANGS: Trouble = Trouble::Takes(Duration::MAX);

#[derive(Debug, PartialEq)]
pub struct Broken;

#[derive(Default)]
pub struct Rig {
    pub clock: VirtualClock,
    /// What the next transitions meet with, whichever part makes them.
    troubles: RefCell<VecDeque<Trouble>>,
    log: RefCell<Vec<String>>,
}

impl Rig {
    pub fn driver(&self, name: &'static str) -> Driver<'_> {
        Driver { rig: self, name }
    }

    pub fn modem(&self) -> Managed<Driver<'_>, FixedTimeout, &VirtualClock> {
        Managed::new(self.driver("modem"), manager(), &self.clock)
    }

    pub fn executor<'a>(&self) -> Executor<'a> {
        Executor::new(&self.clock)
    }

    pub fn expect_troubles(&self, troubles: &[Trouble]) {
        self.troubles.borrow_mut().extend(troubles);
    }

    pub fn forget_troubles(&self) {
        self.troubles.borrow_mut().clear();
    }

    /// A main loop, which polls only at the alarms that it is given.
    pub fn poll_until(&self, part: &dyn blocking::AnyManaged, secs: u64) {
        let end = Instant::from_secs(secs);
        while let Some(alarm) = part.poll().filter(|&alarm| alarm <= end) {
            self.clock.advance_to(alarm);
        }
        self.clock.advance_to(end);
    }

    pub fn note(&self, event: impl std::fmt::Display) {
        let now = self.clock.now().as_secs_f64();
        self.log.borrow_mut().push(format!("{now} {event}"));
    }

    /// What has happened since the last call.
    pub fn log(&self) -> Vec<String> {
        self.log.take()
    }

    /// Asks at `at` seconds, and uses the driver for a second.
    pub async fn call<T: Suspend<Error = Broken>, P: Policy, C: Supply, const N: usize>(
        &self,
        part: &Managed<T, P, C, N>,
        at: u64,
        name: &str,
        demand: Demand,
    ) {
        self.until(at).await;
        match part.get_with(demand).await {
            Ok(_guard) => {
                self.note(name);
                self.clock.sleep(secs(1)).await;
            }
            Err(error) => self.note(format_args!("{name}: {error:?}")),
        }
    }

    pub fn until(&self, at: u64) -> impl Future<Output = ()> {
        self.clock.sleep(Instant::from_secs(at) - self.clock.now())
    }
}

pub trait RunTo {
    fn run_to(&mut self, secs: u64);
}

impl RunTo for Executor<'_> {
    fn run_to(&mut self, secs: u64) {
        self.run_until(Instant::from_secs(secs)).unwrap();
    }
}

pub struct Driver<'a> {
    pub rig: &'a Rig,
    name: &'static str,
}

impl Driver<'_> {
    fn begin(&self, command: &str, usual: Duration) -> (Duration, Result<(), Broken>) {
        self.rig.note(format_args!("{} {command}", self.name));
        match self.rig.troubles.borrow_mut().pop_front() {
            Some(Trouble::Fails) => (usual, Err(Broken)),
            Some(Trouble::Takes(time)) => (time, Ok(())),
            Some(Trouble::None) | None => (usual, Ok(())),
        }
    }

    fn begin_suspend(&self, depth: u8) -> (Duration, Result<(), Broken>) {
        let command = ["suspends", "suspends deeply"][usize::from(depth)];
        self.begin(command, secs(1))
    }

    async fn wait(&self, (time, outcome): (Duration, Result<(), Broken>)) -> Result<(), Broken> {
        self.rig.clock.sleep(time).await;
        outcome
    }

    fn block(&self, (time, outcome): (Duration, Result<(), Broken>)) -> Result<(), Broken> {
        self.rig.clock.advance_to(self.rig.clock.now() + time);
        outcome
    }
}

impl Suspend for Driver<'_> {
    type Error = Broken;
    const STARTS_AWAKE: bool = true;

    async fn suspend(&mut self, depth: u8) -> Result<(), Broken> {
        self.wait(self.begin_suspend(depth)).await
    }

    async fn resume(&mut self) -> Result<(), Broken> {
        self.wait(self.begin("resumes", secs(2))).await
    }
}

impl blocking::Suspend for Driver<'_> {
    type Error = Broken;
    const STARTS_AWAKE: bool = true;

    fn suspend(&mut self, depth: u8) -> Result<(), Broken> {
        self.block(self.begin_suspend(depth))
    }

    fn resume(&mut self) -> Result<(), Broken> {
        self.block(self.begin("resumes", secs(2)))
    }
}
