//! A driver that async tasks share, and that sleeps between their uses.

use super::clock::Supply;
use super::suspend::Suspend;
use crate::control::Control;
use crate::driver::{self, Denial, Driver};
use crate::error::Error;
use crate::guard::Guard;
use crate::host::{Async, Host};
use crate::part::{Order, Part, Place, Work};
use core::convert::Infallible;
use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use dpm_traits::{Demand, Duration, Instant, Policy, PowerManager, QueueFull};
use embassy_futures::select::{Either, select};

/// A driver `T` that sleeps when policy `P` says so, and wakes for its callers.
///
/// Callers [`get`](Self::get) the driver, one at a time. One task must [`run`](Self::run) the
/// transitions. It derefs to [`Control`], for locks, goals, statistics and snapshots.
///
/// - `C` is a [`Clock`](crate::Clock), or `&` the `Managed` rail that powers this part.
/// - `N` callers can wait, and one more that called `get`.
/// - `Tag` is that of the [`Suspend`] implementation.
///
/// It fits a `static`, and needs no heap. Parts with the same `P` and `N` share their code. The
/// crate's front page has an example.
#[repr(C)]
pub struct Managed<T: Suspend<Tag>, P, C: Supply, const N: usize = 4, Tag = ()> {
    control: Control<P, Async, C, N>,
    pub(crate) driver: Driver<C::Mutex, T, T::Error>,
    tag: PhantomData<fn() -> Tag>,
}

type Got<'a, T, M, E> = Result<Guard<'a, T, M>, Error<E>>;

impl<T: Suspend<Tag>, P: Policy, C: Supply, Tag> Managed<T, P, C, 4, Tag> {
    /// Puts `manager` in charge of `driver`, with places for four callers to wait in.
    ///
    /// `supply` is a [`Clock`](crate::Clock), or `&rail` for a part that another `Managed` powers.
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
            tag: PhantomData,
        }
    }

    /// Waits for the driver, and wakes the part at once if it is asleep. It is served before
    /// callers whose deadline has not come.
    ///
    /// # Errors
    /// If the wake that it waits for fails, times out or is forbidden, or too many callers wait.
    ///
    /// # Cancel safety
    /// Dropping the future withdraws the request.
    pub fn get(&self) -> impl Future<Output = Got<'_, T, Self, T::Error>> {
        self.get_needed(Demand::URGENT)
    }

    /// As [`get`](Self::get), but goes with any wake before `deadline` from now. If there is none,
    /// the part is woken in time to be awake by then, or sooner if the policy finds that cheaper.
    ///
    /// If that wake times out, it waits for the next try, even past its deadline.
    ///
    /// # Errors
    /// As for `get`, but only the device's longest timeout counts.
    pub fn get_within(
        &self,
        deadline: impl Into<Duration>,
    ) -> impl Future<Output = Got<'_, T, Self, T::Error>> {
        self.get_needed(Demand::within(deadline.into()))
    }

    /// As [`get`](Self::get), for any [`Demand`]: say, one that names its source or its activity.
    ///
    /// # Errors
    /// As for `get`; and at once, if the demand is optional and is skipped.
    pub async fn get_with(&self, demand: Demand) -> Got<'_, T, Self, T::Error> {
        if self.control.skips(demand) {
            return Err(Error::Skipped);
        }
        self.get_needed(demand).await
    }

    /// Suspends and resumes the part, for ever. Run it in exactly one task, which may do other
    /// things too. Without it the part neither sleeps nor wakes.
    ///
    /// # Cancel safety
    /// If this is dropped during a transition, the next call starts that transition again.
    pub async fn run(&self) -> Infallible {
        self.control.join_rail();
        loop {
            let Some(work) = self.control.next_work().await else {
                continue;
            };
            // Declared first, so that it reports after the driver is back.
            let mut transition = Transition {
                control: &self.control,
                has_succeeded: None,
            };
            let Some(mut driver) = self.driver.lender.lend() else {
                continue;
            };
            let obey = async {
                match work {
                    Work::Suspend(depth) => driver.suspend(depth).await,
                    Work::Resume => driver.resume().await,
                }
            };
            if let Either::First(outcome) = select(obey, self.control.next_work()).await {
                transition.has_succeeded = Some(self.driver.record(outcome));
            }
        }
    }

    /// Puts the part to sleep, whatever its policy, limits and locks say, and completes when it is.
    /// If it is a rail, the parts on it go first; one whose `suspend` fails is switched off anyway.
    ///
    /// It waits for guards, which are told that they are [`wanted`](Guard::wanted). Until it is done,
    /// callers fare as under [`forbid_wakes`](Control::forbid_wakes). Call that too if the part is to
    /// stay asleep.
    ///
    /// # Errors
    /// If this part's `suspend` fails or times out.
    pub async fn sleep_now(&self) -> Result<(), Error<T::Error>> {
        let is_asleep = self.control.obey(Order::Sleep).await;
        self.driver.sleep_result(is_asleep)
    }

    /// As [`sleep_now`](Self::sleep_now), but first serves the callers that are waiting for this part
    /// or for any on it. Those who come later do not put it off.
    ///
    /// # Errors
    /// As for `sleep_now`.
    pub async fn serve_and_sleep(&self) -> Result<(), Error<T::Error>> {
        let is_asleep = self.control.obey(Order::Serve).await;
        self.driver.sleep_result(is_asleep)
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

    async fn get_needed(&self, demand: Demand) -> Got<'_, T, Self, T::Error> {
        let answer = self.control.acquire(demand).await;
        self.guard(answer)
    }

    fn guard(&self, answer: Result<(), Denial>) -> Got<'_, T, Self, T::Error> {
        Ok(Guard::new(self.driver.lend(answer)?, self))
    }
}

impl<'a, T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag>
    Guard<'a, T, Managed<T, P, C, N, Tag>>
{
    /// Completes when the guard [`is_wanted`](Self::is_wanted). It does not borrow the guard, so a
    /// listener can wait for this and for its driver together, and then [`give_way`](Self::give_way).
    pub fn wanted(&self) -> impl Future<Output = ()> + use<'a, T, P, C, N, Tag> {
        let monitor = &Self::managed(self).control.monitor;
        async move { monitor.until(&|locked| locked.part.is_wanted()).await }
    }

    /// Ends this use, and waits for another turn behind those who wait.
    ///
    /// # Errors
    /// As for [`Managed::get`].
    pub fn give_way(self) -> impl Future<Output = Result<Self, Error<T::Error>>> {
        self.line_up_again(Part::give_way)
    }

    /// Reports that this use has failed, and waits for another turn after the device's back-off.
    ///
    /// Other callers go first meanwhile, and the part sleeps through the back-off if that pays. To
    /// give up instead, just drop the guard.
    ///
    /// # Errors
    /// As for [`Managed::get`].
    pub fn retry(self) -> impl Future<Output = Result<Self, Error<T::Error>>> {
        self.line_up_again(Part::retry)
    }

    fn line_up_again(
        self,
        end_use: fn(&mut Part<P, N>, Instant) -> Result<Place, QueueFull>,
    ) -> impl Future<Output = Result<Self, Error<T::Error>>> {
        let managed = Self::into_managed(self);
        let caller = managed
            .end_stretch(end_use)
            .map(|place| managed.in_line(place));
        async move {
            let answer = match caller {
                Ok(mut caller) => caller.answer().await,
                Err(QueueFull) => Err(Denial::NoPlace),
            };
            managed.guard(answer)
        }
    }
}

/// The runner's use of the driver. It reports when dropped, so that `run` can be dropped too.
struct Transition<'a, P: Policy, C: Supply, const N: usize> {
    control: &'a Control<P, Async, C, N>,
    /// `None` if it was cut short.
    has_succeeded: Option<bool>,
}

impl<P: Policy, C: Supply, const N: usize> Drop for Transition<'_, P, C, N> {
    fn drop(&mut self) {
        self.control.turn(|part, now| match self.has_succeeded {
            Some(has_succeeded) => part.finish(now, has_succeeded),
            None => part.abandon(now),
        });
    }
}

impl<T: Suspend<Tag>, P: Policy, C: Supply, const N: usize, Tag> Host<Async>
    for &Managed<T, P, C, N, Tag>
{
    type Clock = C::Clock;
    type Rail = Control<P, Async, C, N>;
    type Mutex = C::Mutex;
    type Tally = ();

    fn clock(&self) -> &C::Clock {
        self.control.host.clock()
    }

    fn rail(&self) -> Option<&Self::Rail> {
        Some(&self.control)
    }
}

impl<T: Suspend<Tag>, P, C: Supply, const N: usize, Tag> Deref for Managed<T, P, C, N, Tag> {
    type Target = Control<P, Async, C, N>;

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
