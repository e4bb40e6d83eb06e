//! A blocking driver that sleeps between its uses.

use super::clock::{Blocking, Clock, Supply};
use super::suspend::Suspend;
use crate::control::{Arrival, Control};
use crate::error::Error;
use crate::guard::Guard;
use crate::lender::Loan;
use crate::line::Place;
use crate::part::{Part, Work};
use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use dpm_traits::{Demand, Duration, Instant, Policy, PowerManager, Source};

/// A blocking driver `T` that sleeps when policy `P` says so, and wakes for its callers.
///
/// It derefs to [`Control`], for locks, goals, statistics and snapshots.
///
/// - `C` is a [`Clock`], or `&` the `Managed` rail that powers this part.
/// - `N` [`Ticket`]s can wait.
/// - `Tag` is that of the [`Suspend`] implementation.
///
/// It fits a `static`, and needs no heap. Interrupts stay on while the driver works.
pub struct Managed<T: Suspend<Tag>, P, C: Supply, const N: usize = 2, Tag = ()> {
    pub(crate) control: Control<T, T::Error, P, Blocking<C>, N>,
    tag: PhantomData<fn() -> Tag>,
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, Tag> Managed<T, P, C, 2, Tag> {
    /// Puts `manager` in charge of `driver`, with places for two [`Ticket`]s.
    ///
    /// `supply` is a [`Clock`], or `&rail` for a part that another `Managed` powers.
    pub const fn new(driver: T, manager: PowerManager<P>, supply: C) -> Self {
        Self::with_waiters(driver, manager, supply)
    }
}

type Got<'a, T, E, P, C, const N: usize> =
    Result<Guard<'a, T, Control<T, E, P, Blocking<C>, N>>, Error<E>>;

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Managed<T, P, C, N, Tag> {
    /// As [`new`](Managed::new), with the `N` places that the type names.
    pub const fn with_waiters(driver: T, manager: PowerManager<P>, supply: C) -> Self {
        let part = Part::starting(manager, T::STARTS_ASLEEP, T::WAKES_WITH_RAIL);
        Self {
            control: Control::new(driver, part, Blocking(supply), ()),
            tag: PhantomData,
        }
    }

    /// Returns the driver, having resumed the part and its rails if they were asleep.
    ///
    /// # Errors
    /// If a resume fails, or the driver is in use.
    #[inline]
    pub fn get(&self) -> Got<'_, T, T::Error, P, C, N> {
        self.get_now(Demand::URGENT)
    }

    /// As [`get`](Self::get), and tells the policy what caused the request.
    ///
    /// # Errors
    /// As for `get`.
    pub fn get_from(&self, source: Source) -> Got<'_, T, T::Error, P, C, N> {
        self.get_now(Demand::URGENT.with_source(source))
    }

    /// Asks for the part to be awake within `deadline` from now, and returns at once.
    ///
    /// The ticket becomes ready with any earlier wake, or else [`poll`](Self::poll) wakes the part
    /// in time.
    ///
    /// # Errors
    /// If `N` tickets are out already.
    pub fn get_within(
        &self,
        deadline: impl Into<Duration>,
    ) -> Result<Ticket<'_, T, P, C, N, Tag>, Error<T::Error>> {
        self.get_with(Demand::within(deadline.into()))
    }

    /// As [`get_within`](Self::get_within), for any [`Demand`]: say, one that names its source.
    ///
    /// # Errors
    /// As for `get_within`.
    pub fn get_with(&self, demand: Demand) -> Result<Ticket<'_, T, P, C, N, Tag>, Error<T::Error>> {
        let place = self.update(|part, now| part.enqueue(now, demand));
        Ok(Ticket {
            managed: self,
            place: place.or(Err(Error::TooManyWaiters))?,
        })
    }

    /// Carries out the transition that is due, if any, and returns when to call this again.
    ///
    /// `None` means that only a use or a change of settings can make anything due. Call it after
    /// those too, or see [`Clock::set_alarm`]. An early call does nothing, and a late one acts at
    /// once. It polls the part's rails as well.
    pub fn poll(&self) -> Option<Instant> {
        match self.drive(None) {
            Turn::Wait(alarm) => alarm,
            _ => None,
        }
    }

    /// Gives the driver back, awake or asleep.
    pub fn into_inner(self) -> T {
        self.control.into_driver()
    }

    #[inline]
    fn get_now(&self, demand: Demand) -> Got<'_, T, T::Error, P, C, N> {
        let (arrival, _) = self.turn(|locked, now, section| {
            if locked.part.is_in_use() || self.host.0.is_interrupted() {
                return Err(Error::InUse);
            }
            self.arrive(&mut locked.part, now, section, demand)
        });
        let driver = match arrival? {
            Arrival::Served(driver) => driver,
            Arrival::Waits(place) => loop {
                match self.drive(Some(place)) {
                    Turn::Answer(answer) => break answer?,
                    Turn::Wait(Some(alarm)) => self.host.0.clock().wait_until(alarm),
                    _ => {}
                }
            },
        };
        Ok(self.guard(driver))
    }

    #[inline(always)]
    fn step(part: &mut Part<P, N>, now: Instant) -> Option<Work> {
        match part.step(now) {
            None if T::WAKES_WITH_RAIL => part.mend_once(),
            work => work,
        }
    }

    /// Carries out at most one transition, and then answers the caller, if there is one and it need
    /// not wait. One at most, so that a part which bounces awake cannot trap the main loop.
    #[inline(never)]
    fn drive(&self, caller: Option<Place>) -> Turn<'_, T, T::Error> {
        if C::IS_RAIL {
            // Lets the part take hold of its rail, and the rail wake, before the part's own turn.
            self.update(|_, _| ());
            self.host.0.poll_rails();
        }
        let mut outcome = None;
        loop {
            let (turn, alarm) = self.turn(|locked, now, section| {
                if let Some(outcome) = outcome.take() {
                    let has_succeeded = locked.record(outcome);
                    locked.part.finish(now, has_succeeded);
                } else if let Some(work) = Self::step(&mut locked.part, now) {
                    return self
                        .lend(section)
                        .map_or(Turn::Wait(None), |driver| Turn::Work(work, driver));
                }
                match caller.and_then(|place| self.take(locked, now, section, place)) {
                    Some(answer) => Turn::Answer(answer),
                    None if locked.part.is_in_transition() => Turn::Wait(None),
                    None => Turn::Wait(locked.part.poll_at()),
                }
            });
            outcome = Some(match turn {
                Turn::Work(Work::Suspend(depth), mut driver) => driver.suspend(depth),
                Turn::Work(Work::Resume, mut driver) => driver.resume(),
                Turn::Wait(_) if C::IS_RAIL => {
                    return Turn::Wait(Instant::earliest(alarm, self.host.0.alarm()));
                }
                turn => return turn,
            });
        }
    }
}

enum Turn<'a, T, E> {
    Work(Work, Loan<'a, T>),
    Answer(Result<Loan<'a, T>, Error<E>>),
    Wait(Option<Instant>),
}

/// A place in line for a blocking [`Managed`]. Dropping it withdraws the request.
///
/// Once it is ready, the part stays awake for it. So look after each `poll` and each use:
///
/// ```
/// # use dpm_runtime::{Error, blocking::{Clock, Managed, Suspend}};
/// # use dpm_traits::{Duration, Policy};
/// # fn main_loop<M: Suspend>(modem: Managed<M, impl Policy, impl Clock>, upload: fn(&mut M))
/// # -> Result<(), Error<M::Error>> {
/// let mut ticket = Some(modem.get_within(Duration::from_secs(600))?);
/// loop {
///     let alarm = modem.poll();
///     if let Some(ready) = ticket.take_if(|ticket| ticket.is_ready()) {
///         upload(&mut *ready.get()?);
///         continue;
///     }
///     // Sleep until `alarm`, or an interrupt.
/// }
/// # }
/// ```
#[must_use = "the request is withdrawn when the ticket is dropped"]
pub struct Ticket<'a, T: Suspend<Tag>, P: Policy, C: Supply, const N: usize = 2, Tag = ()> {
    managed: &'a Managed<T, P, C, N, Tag>,
    place: Place,
}

impl<'a, T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Ticket<'a, T, P, C, N, Tag> {
    /// Whether [`get`](Self::get) would return at once: the part is awake and free, or the wake has
    /// failed.
    pub fn is_ready(&self) -> bool {
        self.managed.update(|part, _| part.is_ready(self.place))
    }

    /// Returns the driver. If the ticket is not ready, this is [`Managed::get`].
    ///
    /// # Errors
    /// If the wake that it waited for has failed, or as for `Managed::get`.
    pub fn get(self) -> Got<'a, T, T::Error, P, C, N> {
        let Self { managed, place } = self;
        let (answer, _) =
            managed.turn(|locked, now, section| managed.take(locked, now, section, place));
        match answer {
            Some(answer) => {
                // Its place is free, and may be somebody else's by now.
                core::mem::forget(self);
                answer.map(|driver| managed.guard(driver))
            }
            None => {
                drop(self);
                managed.get()
            }
        }
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Drop
    for Ticket<'_, T, P, C, N, Tag>
{
    fn drop(&mut self) {
        let place = self.place;
        self.managed.update(|part, now| part.withdraw(now, place));
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> fmt::Debug
    for Ticket<'_, T, P, C, N, Tag>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").finish_non_exhaustive()
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Supply
    for &Managed<T, P, C, N, Tag>
{
    type Clock = C::Clock;

    const IS_RAIL: bool = true;

    fn clock(&self) -> &C::Clock {
        self.host.0.clock()
    }

    fn lead(&self) -> Duration {
        self.control.lead() + self.host.0.lead()
    }

    #[inline(never)]
    fn power<Q: Policy, const M: usize>(&self, part: &mut Part<Q, M>) -> Option<Instant> {
        let lead = Supply::lead(self);
        self.update(|rail, now| part.join(now, rail, lead))
    }

    fn poll_rails(&self) {
        self.poll();
    }

    fn alarm(&self) -> Option<Instant> {
        Instant::earliest(self.turn(|_, _, _| ()).1, self.host.0.alarm())
    }

    fn is_interrupted(&self) -> bool {
        self.peek(|locked| locked.part.is_in_transition()) || self.host.0.is_interrupted()
    }
}

impl<T: Suspend<Tag>, P, C: Supply, const N: usize, Tag> Deref for Managed<T, P, C, N, Tag> {
    type Target = Control<T, T::Error, P, Blocking<C>, N>;

    fn deref(&self) -> &Self::Target {
        &self.control
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> fmt::Debug
    for Managed<T, P, C, N, Tag>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.control.fmt(f)
    }
}
