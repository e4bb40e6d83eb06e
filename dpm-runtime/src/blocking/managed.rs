//! A blocking driver that sleeps between its uses.

use super::clock::{Clock, Supply};
use super::suspend::Suspend;
use crate::control::{Control, InLine, blocking_alarm};
use crate::driver::{self, Denial, Driver};
use crate::error::Error;
use crate::guard::Guard;
use crate::host::{Blocking, Host, Rail};
use crate::part::{Order, Part, Work};
use crate::settings::Standing;
use crate::sync::platform::{Exclusion, HAS_THREADS};
use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use dpm_traits::{Demand, Duration, Instant, Policy, PowerManager, Priority, Source};

/// A blocking driver `T` that sleeps when policy `P` says so, and wakes for its callers.
///
/// It derefs to [`Control`], for locks, goals, statistics and snapshots.
///
/// - `C` is a [`Clock`], or `&` the `Managed` rail that powers this part.
/// - `N` [`Ticket`]s can wait.
/// - `Tag` is that of the [`Suspend`] implementation.
///
/// It fits a `static`, and needs no heap. Interrupts stay on while the driver works.
#[repr(C)]
pub struct Managed<T: Suspend<Tag>, P, C: Supply, const N: usize = 2, Tag = ()> {
    control: Control<P, Blocking, C, N>,
    pub(crate) driver: Driver<C::Mutex, T, T::Error>,
    /// Lets threads into `get` one at a time, so that any number of them need only one place.
    door: Exclusion,
    tag: PhantomData<fn() -> Tag>,
}

type Got<'a, T, M, E> = Result<Guard<'a, T, M>, Error<E>>;

impl<T: Suspend<Tag>, P: Policy, C: Supply, Tag> Managed<T, P, C, 2, Tag> {
    /// Puts `manager` in charge of `driver`, with places for two [`Ticket`]s.
    ///
    /// `supply` is a [`Clock`], or `&rail` for a part that another `Managed` powers.
    pub const fn new(driver: T, manager: PowerManager<P>, supply: C) -> Self {
        Self::with_waiters(driver, manager, supply)
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Managed<T, P, C, N, Tag> {
    /// As [`new`](Managed::new), with the `N` places that the type names.
    pub const fn with_waiters(driver: T, manager: PowerManager<P>, supply: C) -> Self {
        let start = driver::start(T::STARTS_ASLEEP, T::STARTS_AWAKE);
        Self {
            control: Control::new(
                Part::new(manager).starting(start, T::WAKES_WITH_RAIL),
                supply,
            ),
            driver: Driver::new(driver),
            door: Exclusion::NEW,
            tag: PhantomData,
        }
    }

    /// Returns the driver, having resumed the part and its rails if they were asleep.
    ///
    /// On Linux, macOS and Windows it waits while another thread has the driver.
    ///
    /// # Errors
    /// If a resume fails or is forbidden, or if the driver is in use by this thread or by the code
    /// that this call has interrupted.
    pub fn get(&self) -> Got<'_, T, Self, T::Error> {
        self.get_now(Demand::URGENT)
    }

    /// As [`get`](Self::get), and tells the policy what caused the request.
    ///
    /// # Errors
    /// As for `get`.
    pub fn get_from(&self, source: Source) -> Got<'_, T, Self, T::Error> {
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

    /// As [`get_within`](Self::get_within), for any [`Demand`]: say, one that names its source or its
    /// activity.
    ///
    /// # Errors
    /// As for `get_within`; or if the demand is optional and is skipped.
    pub fn get_with(&self, demand: Demand) -> Result<Ticket<'_, T, P, C, N, Tag>, Error<T::Error>> {
        if self.skips(demand) {
            return Err(Error::Skipped);
        }
        let place = self.turn(|part, now| part.enqueue(now, demand));
        Ok(Ticket {
            managed: self,
            caller: self.in_line(place.or(Err(Error::TooManyWaiters))?),
        })
    }

    /// Carries out the transition that is due, if any, and returns when to call this again.
    ///
    /// `None` means that only a use or a change of settings can make anything due. Call it after
    /// those too, or see [`Clock::set_alarm`]. An early call does nothing, and a late one acts at
    /// once. It polls the part's rails as well.
    pub fn poll(&self) -> Option<Instant> {
        self.drive();
        match self.host.rail() {
            Some(_) => self.outlook().alarm,
            None => self.peek(blocking_alarm),
        }
    }

    /// Puts the part to sleep, whatever its policy, limits and locks say. Tickets stay in line, so
    /// first `get` any that are to be served. Call [`forbid_wakes`](Control::forbid_wakes) too if the
    /// part is to stay asleep.
    ///
    /// A rail cannot reach the drivers of the parts on it, so give them all as `parts`, in any order.
    /// They go first; one whose `suspend` fails is switched off anyway.
    ///
    /// # Errors
    /// If this part's `suspend` fails; or a guard is held, or a part that was not given is awake.
    pub fn sleep_now(&self, parts: &[&dyn AnyManaged]) -> Result<(), Error<T::Error>> {
        let _standing = Standing(&self.control);
        // Each round settles one more level of rails. One is for a rail whose state is unknown.
        for _ in 0..parts.len() + 2 {
            self.turn(|part, now| part.order(now, Order::Sleep));
            parts.iter().for_each(|part| _ = part.poll());
            self.outwait_while(Part::is_in_use);
            self.drive();
            if let Some(is_asleep) = self.peek(Part::order_outcome) {
                return self.driver.sleep_result(is_asleep);
            }
        }
        Err(Error::InUse)
    }

    /// The driver's last error that no caller has had: from `suspend`, or from a `resume` that only
    /// a lock or a part on this rail waited for.
    pub fn take_error(&self) -> Option<T::Error> {
        self.driver.take_error()
    }

    /// Gives the driver back, awake or asleep.
    pub fn into_inner(self) -> T {
        self.driver.lender.into_inner()
    }

    fn get_now(&self, demand: Demand) -> Got<'_, T, Self, T::Error> {
        let acquire = || self.control.acquire(demand, &|| self.drive());
        self.guard(
            if self.is_used_here() || !self.host.rail().is_none_or(Rail::outwait) {
                self.turn(|part, _| part.note_turned_away());
                Err(Denial::InUse)
            } else if HAS_THREADS {
                self.door.with(acquire)
            } else {
                acquire()
            },
        )
    }

    fn guard(&self, answer: Result<(), Denial>) -> Got<'_, T, Self, T::Error> {
        Ok(Guard::new(self.driver.lend(answer)?, self))
    }

    /// Carries out at most one transition of each rail, and then of the part. One at most, so that a
    /// part which bounces awake cannot trap the main loop.
    fn drive(&self) {
        self.join_rail();
        self.host.drive_rails();
        let Some(work) = self.control.step() else {
            return;
        };
        let has_succeeded = self.driver.lender.lend().is_some_and(|mut driver| {
            self.driver.record(match work {
                Work::Suspend(depth) => driver.suspend(depth),
                Work::Resume => driver.resume(),
            })
        });
        self.control.finish(has_succeeded);
    }
}

/// What does not depend on the driver.
impl<P: Policy, C: Supply, const N: usize> Control<P, Blocking, C, N> {
    fn step(&self) -> Option<Work> {
        self.turn(Part::step)
    }

    fn finish(&self, has_succeeded: bool) {
        self.turn(|part, now| part.finish(now, has_succeeded));
    }

    /// Returns when the caller's use has begun.
    fn acquire(&self, demand: Demand, drive: &dyn Fn()) -> Result<(), Denial> {
        let Some(mut caller) = self.arrive(demand)? else {
            return Ok(());
        };
        loop {
            drive();
            let rails = self.host.rail().map(Rail::outlook).unwrap_or_default();
            let (mut alarm, mut is_in_use) = (None, false);
            let answer = caller.take(|part, _| {
                (alarm, is_in_use) = (part.poll_at(), part.is_in_use());
                true
            });
            if let Some(answer) = answer {
                return answer;
            } else if is_in_use || rails.is_in_transition {
                let may_go_on = self.outwait_while(Part::is_in_use) && self.outwait();
                may_go_on.then_some(()).ok_or(Denial::InUse)?;
            } else if let Some(alarm) = Instant::earliest(alarm, rails.alarm) {
                self.host.clock().wait_until(alarm);
            }
        }
    }
}

/// A blocking [`Managed`] of any type, for a list of parts.
pub trait AnyManaged {
    /// [`Managed::poll`].
    fn poll(&self) -> Option<Instant>;
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> AnyManaged
    for Managed<T, P, C, N, Tag>
{
    fn poll(&self) -> Option<Instant> {
        Self::poll(self)
    }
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
    caller: InLine<'a, P, Blocking, C, N>,
}

impl<'a, T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Ticket<'a, T, P, C, N, Tag> {
    /// Whether [`get`](Self::get) would return at once: the part is awake and free, or the ticket has
    /// been refused.
    pub fn is_ready(&self) -> bool {
        (self.caller.place).is_some_and(|place| self.managed.turn(|part, _| part.is_ready(place)))
    }

    /// Returns the driver. If the ticket is not ready, this is [`Managed::get`].
    ///
    /// # Errors
    /// If the wake that it waited for has failed or was forbidden, or as for `Managed::get`.
    pub fn get(self) -> Got<'a, T, Managed<T, P, C, N, Tag>, T::Error> {
        let (
            Self {
                managed,
                mut caller,
            },
            mut demand,
        ) = (self, Demand::URGENT);
        let answer = caller.take(|part, place| {
            demand = part.demand(place).unwrap_or(demand);
            true
        });
        drop(caller);
        (demand.priority, demand.deadline) = (Priority::Urgent, None);
        answer.map_or_else(|| managed.get_now(demand), |answer| managed.guard(answer))
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> fmt::Debug
    for Ticket<'_, T, P, C, N, Tag>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").finish_non_exhaustive()
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Host<Blocking>
    for &Managed<T, P, C, N, Tag>
{
    type Clock = C::Clock;
    type Rail = Control<P, Blocking, C, N>;
    type Mutex = C::Mutex;
    type Tally = ();

    fn clock(&self) -> &C::Clock {
        self.control.host.clock()
    }

    fn rail(&self) -> Option<&Self::Rail> {
        Some(&self.control)
    }

    fn drive_rails(&self) {
        self.drive();
    }
}

impl<T: Suspend<Tag>, P, C: Supply, const N: usize, Tag> Deref for Managed<T, P, C, N, Tag> {
    type Target = Control<P, Blocking, C, N>;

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
