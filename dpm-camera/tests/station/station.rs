//! The adapter on the mocks, with an event loop.

use crate::mock::{Image, Mock, MockBoard, Quirk, World};
use dpm_camera::{BoardError, Capture, CaptureError, Fate, ImageSet};
use dpm_policies::FixedTimeout;
use dpm_sim::device::CAMERA;
use dpm_traits::{
    Driver, DriverError, Duration, FixedQueue, Instant, Policy, PowerManager, Priority,
};
use std::cell::RefMut;

pub type Error = DriverError<CaptureError<(), ()>, BoardError<()>>;
pub const CAPACITY: usize = 8;

pub fn at(secs: u64) -> Instant {
    Instant::from_secs(secs)
}

pub struct Station<P = FixedTimeout> {
    pub driver:
        Driver<Capture<Mock, Mock, 2>, FixedQueue<ImageSet<Image, 2>, CAPACITY>, MockBoard, P>,
    pub errors: Vec<(Instant, Error)>,
    /// Whether the board's changes cause a poll.
    pub interrupts: bool,
    mock: Mock,
}

impl Station {
    /// With a timeout of 10 s, and events at these seconds.
    pub fn new(events: &[u64], quirks: &[Quirk]) -> Self {
        Self::with(
            FixedTimeout::break_even(&CAMERA),
            events.iter().copied().map(at),
            quirks,
        )
    }
}

impl<P: Policy> Station<P> {
    pub fn with(policy: P, events: impl IntoIterator<Item = Instant>, quirks: &[Quirk]) -> Self {
        let mock = Mock::default();
        let capture = Capture::new(mock.clone(), mock.clone(), Duration::from_secs(2));
        let manager = PowerManager::new(&CAMERA, policy, at(0));
        let driver = Driver::new(capture, FixedQueue::new(), mock.board(), manager, at(0));
        let station = Self {
            driver,
            errors: Vec::new(),
            interrupts: true,
            mock,
        };
        station
            .world()
            .events
            .extend(events.into_iter().map(|time| (time, Priority::Normal)));
        station.world().quirks.extend(quirks);
        station.world().exposure = [Some(Duration::ZERO); 2];
        station
    }

    pub fn world(&self) -> RefMut<'_, World> {
        self.mock.0.borrow_mut()
    }

    pub fn poll(&mut self, now: Instant) {
        self.world().advance(now);
        self.errors
            .extend(self.driver.poll(now).err().map(|error| (now, error)));
    }

    /// Does all that is due before `end` seconds.
    pub fn until(&mut self, end: u64) -> &mut Self {
        for _ in 0..1_000_000 {
            let interrupt = self.world().next_change().filter(|_| self.interrupts);
            let due = self.driver.poll_at().into_iter().chain(interrupt).min();
            let Some(now) = due.filter(|&due| due < at(end)) else {
                return self;
            };
            let now = now.max(self.world().now);
            self.poll(now);
        }
        panic!("the station spins");
    }

    /// What the board was told, as in `suspend 10, wake 14`.
    pub fn told(&self) -> String {
        let world = self.world();
        let told: Vec<_> = world
            .log
            .iter()
            .map(|(at, name)| format!("{name} {}", at.as_secs_f64()))
            .collect();
        told.join(", ")
    }

    pub fn released(&self, fate: Fate) -> Vec<Image> {
        self.world()
            .released
            .iter()
            .filter(|entry| entry.1 == fate)
            .map(|entry| entry.0)
            .collect()
    }
}
