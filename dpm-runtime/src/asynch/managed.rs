//! A driver that async tasks share, and that sleeps between their uses.

use super::clock::{Clock, Supply};
use super::host::{Async, Wakers};
use super::suspend::Suspend;
use crate::control::{Arrival, Control};
use crate::error::Error;
use crate::guard::Guard;
use crate::lender::Loan;
use crate::line::Place;
use crate::part::{Part, Work};
use core::convert::Infallible;
use core::fmt;
use core::future::poll_fn;
use core::marker::PhantomData;
use core::ops::Deref;
use core::pin::pin;
use core::task::{Context, Poll, Waker};
use dpm_traits::{Demand, Duration, Instant, Policy, PowerManager};
use embassy_futures::select::{Either, select};
use embassy_futures::yield_now;

/// A driver `T` that sleeps when policy `P` says so, and wakes for its callers.
///
/// Callers [`get`](Self::get) the driver, one at a time. One task must [`run`](Self::run) the
/// transitions. It derefs to [`Control`], for locks, goals, statistics and snapshots.
///
/// - `C` is a [`Clock`], or `&` the `Managed` rail that powers this part.
/// - `N` callers can wait, and one more that called `get`.
/// - `Tag` is that of the [`Suspend`] implementation.
///
/// It fits a `static`, and needs no heap. The crate's front page has an example.
pub struct Managed<T: Suspend<Tag>, P, C: Supply, const N: usize = 4, Tag = ()> {
    pub(crate) control: Control<T, T::Error, P, Async<C>, N>,
    tag: PhantomData<fn() -> Tag>,
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, Tag> Managed<T, P, C, 4, Tag> {
    /// Puts `manager` in charge of `driver`, with places for four callers to wait in.
    ///
    /// `supply` is a [`Clock`], or `&rail` for a part that another `Managed` powers.
    pub const fn new(driver: T, manager: PowerManager<P>, supply: C) -> Self {
        Self::with_waiters(driver, manager, supply)
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Managed<T, P, C, N, Tag> {
    /// As [`new`](Managed::new), with the `N` places that the type names.
    pub const fn with_waiters(driver: T, manager: PowerManager<P>, supply: C) -> Self {
        let part = Part::starting(manager, T::STARTS_ASLEEP, T::WAKES_WITH_RAIL);
        Self {
            control: Control::new(driver, part, Async(supply), Wakers::new()),
            tag: PhantomData,
        }
    }

    /// Waits for the driver, and wakes the part at once if it is asleep. It is served before
    /// callers that have a deadline.
    ///
    /// # Errors
    /// If the wake that it waits for fails, or too many callers wait.
    ///
    /// # Cancel safety
    /// Dropping the future withdraws the request.
    pub fn get(&self) -> impl Future<Output = Got<'_, T, T::Error, P, C, N>> {
        self.get_with(Demand::URGENT)
    }

    /// As [`get`](Self::get), but goes with any wake before `deadline` from now. If there is none,
    /// the part is woken in time to be awake by then, or sooner if the policy finds that cheaper.
    ///
    /// # Errors
    /// As for `get`.
    pub fn get_within(
        &self,
        deadline: impl Into<Duration>,
    ) -> impl Future<Output = Got<'_, T, T::Error, P, C, N>> {
        self.get_with(Demand::within(deadline.into()))
    }

    /// As [`get`](Self::get), for any [`Demand`]: say, one that names its source.
    ///
    /// # Errors
    /// As for `get`.
    pub fn get_with(&self, demand: Demand) -> impl Future<Output = Got<'_, T, T::Error, P, C, N>> {
        let mut caller = Caller {
            control: &self.control,
            place: None,
        };
        poll_fn(move |cx| caller.poll(demand, cx.waker()))
    }

    /// Suspends and resumes the part, for ever. Run it in exactly one task, which may do other
    /// things too. Without it the part neither sleeps nor wakes.
    ///
    /// # Cancel safety
    /// If this is dropped during a transition, the next call starts that transition again.
    pub async fn run(&self) -> Infallible {
        loop {
            // A request that arrives just as a timeout ends gets in before the sleep. And other
            // tasks get their turn even if transitions take no time.
            let now = self.clock().now();
            if self.peek(|locked| locked.part.is_awake() && locked.wakers.is_runner_due(now)) {
                yield_now().await;
            }
            match poll_fn(|cx| Poll::Ready(self.step(cx))).await {
                (Some((work, transition)), _) => self.carry_out(work, transition).await,
                (None, alarm) => self.rest(alarm).await,
            }
        }
    }

    /// Gives the driver back, awake or asleep.
    pub fn into_inner(self) -> T {
        self.control.into_driver()
    }

    #[expect(clippy::type_complexity)]
    fn step(
        &self,
        cx: &Context<'_>,
    ) -> (
        Option<(Work, Transition<'_, T, T::Error, P, C, N>)>,
        Option<Instant>,
    ) {
        self.turn(|locked, now, section| {
            locked.wakers.set_runner(cx.waker());
            let work = locked.wakers.mending.step(&mut locked.part, now)?;
            let transition = Transition {
                driver: self.lend(section),
                control: &self.control,
                outcome: None,
            };
            Some((work, transition))
        })
    }

    async fn carry_out(&self, work: Work, mut transition: Transition<'_, T, T::Error, P, C, N>) {
        let Some(driver) = transition.driver.as_deref_mut() else {
            return;
        };
        let obey = async {
            match work {
                Work::Suspend(depth) => driver.suspend(depth).await,
                Work::Resume => driver.resume().await,
            }
        };
        if let Either::First(outcome) = select(obey, self.time_out()).await {
            transition.outcome = Some(outcome);
        }
    }

    /// Completes when the transition has taken too long.
    async fn time_out(&self) {
        loop {
            let look = |cx: &mut Context<'_>| {
                Poll::Ready(self.turn(|locked, now, _| {
                    locked.wakers.set_runner(cx.waker());
                    locked.wakers.mending.has_timed_out(&mut locked.part, now)
                }))
            };
            match poll_fn(look).await {
                (true, _) => return,
                (false, alarm) => self.rest(alarm).await,
            }
        }
    }

    /// Completes at `alarm`, or when the task is next woken.
    async fn rest(&self, alarm: Option<Instant>) {
        let mut timer = pin!(alarm.map(|alarm| self.clock().wait_until(alarm)));
        let mut has_waited = false;
        poll_fn(|cx| {
            let mut is_due = || {
                let timer = timer.as_mut().as_pin_mut();
                timer.is_some_and(|timer| timer.poll(cx).is_ready())
            };
            if core::mem::replace(&mut has_waited, true) || is_due() {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
    }

    fn clock(&self) -> &C::Clock {
        self.host.0.clock()
    }
}

type Got<'a, T, E, P, C, const N: usize> =
    Result<Guard<'a, T, Control<T, E, P, Async<C>, N>>, Error<E>>;

impl<'a, T, E, P: Policy, C: Supply, const N: usize> Guard<'a, T, Control<T, E, P, Async<C>, N>> {
    /// Reports that this use has failed, and waits for another turn after the device's back-off.
    ///
    /// Other callers go first meanwhile, and the part sleeps through the back-off if that pays. To
    /// give up instead, just drop the guard.
    ///
    /// # Errors
    /// As for [`Managed::get`].
    pub fn retry(self) -> impl Future<Output = Got<'a, T, E, P, C, N>> {
        let control = self.into_owner();
        let place = control.update(Part::retry).ok();
        let mut caller = Caller { control, place };
        poll_fn(move |cx| match place {
            Some(_) => caller.poll(Demand::NORMAL, cx.waker()),
            None => Poll::Ready(Err(Error::TooManyWaiters)),
        })
    }
}

/// One call of `get`. It gives up its place when dropped.
struct Caller<'a, T, E, P: Policy, C: Supply, const N: usize> {
    control: &'a Control<T, E, P, Async<C>, N>,
    place: Option<Place>,
}

impl<'a, T, E, P: Policy, C: Supply, const N: usize> Caller<'a, T, E, P, C, N> {
    fn poll(&mut self, demand: Demand, waker: &Waker) -> Poll<Got<'a, T, E, P, C, N>> {
        let control = self.control;
        let (answer, _) = control.turn(|locked, now, section| {
            let place = match self.place {
                Some(place) => place,
                None => match control.arrive(&mut locked.part, now, section, demand)? {
                    Arrival::Served(driver) => return Poll::Ready(Ok(driver)),
                    Arrival::Waits(place) => place,
                },
            };
            if locked.part.is_next(place)
                && let Some(answer) = control.take(locked, now, section, place)
            {
                self.place = None;
                locked.wakers.forget_caller(place);
                return Poll::Ready(answer);
            }
            self.place = Some(place);
            locked.wakers.set_caller(place, waker);
            Poll::Pending
        });
        answer.map_ok(|driver| control.guard(driver))
    }
}

impl<T, E, P: Policy, C: Supply, const N: usize> Drop for Caller<'_, T, E, P, C, N> {
    #[inline]
    fn drop(&mut self) {
        if let Some(place) = self.place {
            self.control.turn(|locked, now, _| {
                locked.wakers.forget_caller(place);
                locked.part.withdraw(now, place);
            });
        }
    }
}

/// The runner's hold on the driver. It reports when dropped, so that `run` can be dropped too.
struct Transition<'a, T, E, P: Policy, C: Supply, const N: usize> {
    driver: Option<Loan<'a, T>>,
    control: &'a Control<T, E, P, Async<C>, N>,
    /// `None` if it was cut short.
    outcome: Option<Result<(), E>>,
}

impl<T, E, P: Policy, C: Supply, const N: usize> Drop for Transition<'_, T, E, P, C, N> {
    fn drop(&mut self) {
        self.driver = None;
        self.control.turn(|locked, now, _| {
            let has_succeeded = self.outcome.take().map(|outcome| locked.record(outcome));
            (locked.wakers.mending).finish(&mut locked.part, now, has_succeeded);
        });
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Supply
    for &Managed<T, P, C, N, Tag>
{
    type Clock = C::Clock;

    fn clock(&self) -> &C::Clock {
        Managed::clock(self)
    }

    fn lead(&self) -> Duration {
        self.control.lead() + self.host.0.lead()
    }

    #[inline(never)]
    fn power<Q: Policy, const M: usize>(
        &self,
        part: &mut Part<Q, M>,
        runner: Option<&Waker>,
    ) -> Option<Instant> {
        let lead = Supply::lead(self);
        let join = self.turn(|rail, now, _| {
            let next = part.join(now, &mut rail.part, lead);
            let must_wait = part.awaits_rail() && !rail.part.is_awake();
            let listens = must_wait || part.would_wake_with_rail();
            let is_left_out =
                listens && runner.is_some_and(|runner| !rail.wakers.add_child(runner));
            if must_wait && is_left_out {
                // The rail has no room for one more waker, so this part looks again by itself.
                return Instant::earliest(next, Some(now + lead.max(Duration::from_millis(1))));
            }
            next
        });
        join.0
    }
}

impl<T: Suspend<Tag>, P, C: Supply, const N: usize, Tag> Deref for Managed<T, P, C, N, Tag> {
    type Target = Control<T, T::Error, P, Async<C>, N>;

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
