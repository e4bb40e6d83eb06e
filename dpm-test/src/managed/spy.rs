//! Stands between a `Managed` and a driver: it upsets transitions, and sees what they do.

use super::clock::VirtualClock;
use crate::violation::{Rule, Violation};
use dpm_runtime::Suspend;
use dpm_traits::Duration;
use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::future::{pending, poll_fn};
use std::marker::PhantomData;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

/// What happens to a part's next transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upset {
    /// It fails without reaching the driver.
    Fails,
    /// It stops for good at the driver's await of this number; 0 is before the driver is called.
    HangsAt(u8),
}

/// The truth about one part, apart from what its manager believes.
pub struct Hardware<'a> {
    pub name: &'static str,
    clock: &'a VirtualClock,
    rail: Option<&'a Hardware<'a>>,
    pub is_awake: Box<dyn Fn() -> bool + 'a>,
    pub upset: Cell<Option<Upset>>,
    /// Its last transition was a resume that succeeded, and it has had power since.
    is_usable: Cell<bool>,
    /// Its rail's count of suspends when it was last resumed.
    rail_suspends: Cell<u32>,
    suspends: Cell<u32>,
    pub violation: RefCell<Option<Violation>>,
}

impl<'a> Hardware<'a> {
    pub fn new(
        name: &'static str,
        clock: &'a VirtualClock,
        rail: Option<&'a Self>,
        is_awake: impl Fn() -> bool + 'a,
    ) -> Self {
        Self {
            name,
            clock,
            rail,
            is_usable: Cell::new(is_awake()),
            is_awake: Box::new(is_awake),
            upset: Cell::new(None),
            rail_suspends: Cell::new(0),
            suspends: Cell::new(0),
            violation: RefCell::new(None),
        }
    }

    /// Keeps the first thing that goes wrong.
    pub fn ensure(&self, holds: bool, otherwise: &str) {
        if !holds {
            let detail = format!("{} {otherwise}", self.name);
            let violation = Violation::new(Rule::Power, detail).at(self.clock.now());
            self.violation.borrow_mut().get_or_insert(violation);
        }
    }

    pub fn ensure_usable(&self) {
        let is_awake = (self.is_awake)();
        self.ensure(is_awake, "is asleep while a guard is held");
        self.ensure(self.is_up(), "is used without having been resumed");
    }

    fn is_up(&self) -> bool {
        let has_kept_power =
            |rail: &Self| rail.is_up() && rail.suspends.get() == self.rail_suspends.get();
        self.is_usable.get() && self.rail.is_none_or(has_kept_power)
    }

    fn ensure_power(&self) {
        let has_power = self.rail.is_none_or(Self::is_up);
        self.ensure(has_power, "is in a transition while its rail is off");
    }

    async fn transition<E>(
        &self,
        to_awake: bool,
        work: impl Future<Output = Result<(), E>>,
    ) -> Result<(), Option<E>> {
        self.ensure_power();
        let awaits = match self.upset.take() {
            Some(Upset::Fails) => return Err(None),
            Some(Upset::HangsAt(awaits)) => usize::from(awaits),
            None => usize::MAX,
        };
        let (was_awake, was_usable) = ((self.is_awake)(), self.is_usable.replace(false));
        let (mut work, mut polls) = (pin!(work), 0);
        let outcome = poll_fn(|cx| {
            self.ensure_power();
            if polls == awaits {
                return Poll::Ready(None);
            }
            polls += 1;
            work.as_mut().poll(cx).map(Some)
        });
        let Some(outcome) = outcome.await else {
            return pending().await;
        };

        let is_awake = (self.is_awake)();
        if outcome.is_err() {
            self.ensure(
                is_awake == was_awake,
                "has changed state, yet returned an error",
            );
            self.is_usable.set(was_usable);
            return outcome.map_err(Some);
        }
        if to_awake {
            self.ensure(is_awake, "is asleep after `resume` has returned `Ok`");
            (self.rail_suspends).set(self.rail.map_or(0, |rail| rail.suspends.get()));
        } else {
            self.ensure(!is_awake, "is awake after `suspend` has returned `Ok`");
            self.suspends.set(self.suspends.get() + 1);
        }
        self.is_usable.set(to_awake);
        Ok(())
    }
}

pub struct Spy<'a, T, Tag> {
    driver: T,
    hardware: &'a Hardware<'a>,
    tag: PhantomData<Tag>,
}

impl<'a, T, Tag> Spy<'a, T, Tag> {
    pub fn new(driver: T, hardware: &'a Hardware<'a>) -> Self {
        Self {
            driver,
            hardware,
            tag: PhantomData,
        }
    }
}

impl<T: Suspend<Tag>, Tag> Suspend for Spy<'_, T, Tag> {
    /// `None` for a failure of the spy's making.
    type Error = Option<T::Error>;

    const STARTS_ASLEEP: bool = T::STARTS_ASLEEP;
    const STARTS_AWAKE: bool = T::STARTS_AWAKE;
    const WAKES_WITH_RAIL: bool = T::WAKES_WITH_RAIL;

    async fn suspend(&mut self, depth: u8) -> Result<(), Self::Error> {
        let work = self.driver.suspend(depth);
        self.hardware.transition(false, work).await
    }

    async fn resume(&mut self) -> Result<(), Self::Error> {
        self.hardware.transition(true, self.driver.resume()).await
    }
}

/// A rail or a neighbour. It changes state half way through each transition.
pub struct Model {
    pub clock: VirtualClock,
    pub half_time: Duration,
    pub is_awake: Rc<Cell<bool>>,
}

impl Model {
    async fn switch(&mut self, is_awake: bool) -> Result<(), Infallible> {
        self.clock.sleep(self.half_time).await;
        self.is_awake.set(is_awake);
        self.clock.sleep(self.half_time).await;
        Ok(())
    }
}

impl Suspend for Model {
    type Error = Infallible;

    const STARTS_AWAKE: bool = true;
    const WAKES_WITH_RAIL: bool = true;

    async fn suspend(&mut self, _: u8) -> Result<(), Infallible> {
        self.switch(false).await
    }

    async fn resume(&mut self) -> Result<(), Infallible> {
        self.switch(true).await
    }
}
