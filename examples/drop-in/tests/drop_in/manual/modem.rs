//! A made-up modem, for the listings to drive.

use dpm_policies::FixedTimeout;
use dpm_runtime::Managed;
use dpm_test::{Executor, VirtualClock};
use dpm_traits::{Device, Duration, PowerManager, checked};
use std::cell::Cell;
use std::rc::Rc;

#[rustfmt::skip]
pub static MODEM: Device = checked!(Device::builder()
    .idle_watts(0.02).busy_watts(0.3).service_secs(0.2)
    .sleep_watts(10e-6).wake_secs(1.5).wake_joules(0.1)
    .build());

pub type Part<C = VirtualClock> = Managed<Modem, FixedTimeout, C>;
pub type Outcome = Result<(), Box<dyn std::error::Error>>;
pub type ModemError = std::convert::Infallible;

#[derive(Clone)]
pub struct Modem {
    clock: VirtualClock,
    is_awake: Rc<Cell<bool>>,
}

impl Modem {
    pub fn new(clock: &VirtualClock) -> Self {
        Self {
            clock: clock.clone(),
            is_awake: Rc::new(Cell::new(true)),
        }
    }

    pub fn is_awake(&self) -> bool {
        self.is_awake.get()
    }

    pub async fn enter_psm(&mut self) -> Result<(), ModemError> {
        self.is_awake.set(false);
        Ok(())
    }

    pub async fn leave_psm(&mut self) -> Result<(), ModemError> {
        self.clock.sleep(Duration::from_millis(1500)).await;
        self.is_awake.set(true);
        Ok(())
    }

    pub async fn send(&mut self, _: &str) -> Result<(), ModemError> {
        assert!(self.is_awake());
        self.clock.sleep(Duration::from_millis(200)).await;
        Ok(())
    }
}

pub fn manager(clock: &VirtualClock) -> PowerManager<FixedTimeout> {
    PowerManager::new(&MODEM, FixedTimeout::break_even(&MODEM), clock.now())
}

pub fn part(clock: &VirtualClock) -> Part {
    Managed::new(Modem::new(clock), manager(clock), clock.clone())
}

/// Runs `test` beside `runs`, the parts' own tasks. It must succeed within a day.
pub fn run(clock: &VirtualClock, runs: impl Future, test: impl Future<Output = Outcome>) {
    let mut executor = Executor::new(clock);
    executor.spawn(runs);
    let test = executor.spawn(async { test.await.unwrap() });
    executor.run_for(Duration::DAY).unwrap();
    assert!(executor.has_ended(test));
}
