//! Stands between a `Managed` and a driver: it upsets transitions, and sees what they do.

use super::clock::VirtualClock;
use crate::violation::{Rule, Violation};
use dpm_runtime::Suspend;
use dpm_traits::Duration;
use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::fmt;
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
    /// It waits this many ticks before the driver is called, as for a shared bus.
    WaitsFor(u32),
}

impl fmt::Display for Upset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fails => write!(f, "is made to fail"),
            Self::HangsAt(awaits) => write!(f, "is made to hang at await {awaits}"),
            Self::WaitsFor(span) => write!(f, "is held up for {span}"),
        }
    }
}

/// What all the hardware of one trial shares.
#[derive(Default)]
pub struct Bench {
    pub clock: VirtualClock,
    pub tick: Duration,
    /// The drivers' calls and answers.
    pub calls: RefCell<Vec<String>>,
    /// The first thing that went wrong.
    pub violation: RefCell<Option<Violation>>,
}

/// The truth about one part, apart from what its manager believes.
pub struct Hardware<'a> {
    pub name: &'static str,
    bench: &'a Bench,
    rail: Option<&'a Hardware<'a>>,
    pub is_awake: Box<dyn Fn() -> bool + 'a>,
    pub upset: Cell<Option<Upset>>,
    pub is_wake_forbidden: Cell<bool>,
    /// Has a clone for each transition or use in progress.
    pub work: Rc<()>,
    /// Its last transition was a resume that succeeded, and it has had power since.
    is_usable: Cell<bool>,
    /// Its last transition was a resume that was cut short.
    is_half_resumed: Cell<bool>,
    falls_at_resume: Cell<u32>,
    suspends: Cell<u32>,
}

impl<'a> Hardware<'a> {
    pub fn new(
        name: &'static str,
        bench: &'a Bench,
        rail: Option<&'a Self>,
        is_awake: impl Fn() -> bool + 'a,
    ) -> Self {
        Self {
            name,
            bench,
            rail,
            is_usable: Cell::new(is_awake()),
            is_awake: Box::new(is_awake),
            upset: Cell::new(None),
            is_wake_forbidden: Cell::new(false),
            work: Rc::default(),
            is_half_resumed: Cell::new(false),
            falls_at_resume: Cell::new(0),
            suspends: Cell::new(0),
        }
    }

    /// Keeps the first thing that goes wrong.
    pub fn ensure(&self, holds: bool, otherwise: &str) {
        if !holds {
            let detail = format!("{} {otherwise}", self.name);
            let violation = Violation::new(Rule::Power, detail).at(self.bench.clock.now());
            self.bench.violation.borrow_mut().get_or_insert(violation);
        }
    }

    pub fn ensure_usable(&self) {
        let is_awake = (self.is_awake)();
        self.ensure(is_awake, "is asleep while a guard is held");
        self.ensure(self.is_up(), "is used without having been resumed");
    }

    pub fn is_up(&self) -> bool {
        let has_kept_power = self.falls_above() == self.falls_at_resume.get();
        self.is_usable.get() && has_kept_power && self.rail.is_none_or(Self::is_up)
    }

    /// How often any rail above it has been switched off.
    fn falls_above(&self) -> u32 {
        (self.rail).map_or(0, |rail| rail.suspends.get() + rail.falls_above())
    }

    pub fn note_off(&self) {
        self.is_usable.set(false);
        self.suspends.set(self.suspends.get() + 1);
    }

    fn may_wake(&self) -> bool {
        !self.is_wake_forbidden.get() && self.rail.is_none_or(Self::may_wake)
    }

    fn ensure_power(&self) {
        let has_power = self.rail.is_none_or(Self::is_up);
        self.ensure(has_power, "is in a transition while its rail is off");
    }

    fn note(&self, call: &str, what: impl fmt::Display) {
        let (now, name) = (self.bench.clock.now(), self.name);
        (self.bench.calls.borrow_mut()).push(format!("at {now}, `{call}` of {name} {what}"));
    }

    async fn transition<E: fmt::Debug>(
        &self,
        to_awake: bool,
        work: impl Future<Output = Result<(), E>>,
    ) -> Result<(), Option<E>> {
        let (_work, call) = (
            self.work.clone(),
            if to_awake { "resume" } else { "suspend" },
        );
        let upset = self.upset.take();
        match upset {
            Some(upset) => self.note(call, upset),
            None => self.note(call, "is called"),
        }
        self.ensure_power();
        let is_new_wake = to_awake && !self.is_half_resumed.replace(to_awake);
        self.ensure(
            !is_new_wake || self.may_wake(),
            "is woken although that is forbidden",
        );
        let mut awaits = usize::MAX;
        match upset {
            Some(Upset::Fails) => return Err(None),
            Some(Upset::HangsAt(number)) => awaits = number.into(),
            Some(Upset::WaitsFor(span)) => self.bench.clock.sleep(self.bench.tick * span).await,
            None => {}
        }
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
        self.note(call, format_args!("returns {outcome:?}"));
        self.is_half_resumed.set(false);

        let is_awake = (self.is_awake)();
        if outcome.is_err() {
            self.ensure(
                is_awake == was_awake,
                "has changed state, yet returned an error",
            );
            self.is_usable.set(was_usable);
        } else if to_awake {
            self.ensure(is_awake, "is asleep after `resume` has returned `Ok`");
            self.falls_at_resume.set(self.falls_above());
            self.is_usable.set(true);
        } else {
            self.ensure(!is_awake, "is awake after `suspend` has returned `Ok`");
            self.note_off();
        }
        outcome.map_err(Some)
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

    const WAKES_WITH_RAIL: bool = true;

    async fn suspend(&mut self, _: u8) -> Result<(), Infallible> {
        self.switch(false).await
    }

    async fn resume(&mut self) -> Result<(), Infallible> {
        self.switch(true).await
    }
}
