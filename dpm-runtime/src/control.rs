//! What the async and the blocking `Managed` share: a part behind a lock, and its settings.

use crate::error::{Error, RestartError};
use crate::guard::{Guard, Owner};
use crate::lender::{Lender, Loan, Section};
use crate::line::{Place, Refusal};
use crate::part::{Found, Part};
use crate::tie::Tie;
use core::fmt;
use dpm_traits::snapshot::Persist;
use dpm_traits::{
    ConfigError, Demand, Duration, Fault, Goal, Instant, Limits, LockError, Policy, PowerManager,
    QueueFull, Reason, State,
};

/// Where a part runs: its clock, its rail, and how those who wait are told of a change.
pub trait Host<const N: usize> {
    /// What the host keeps under the part's lock.
    type Wakers;

    fn now(&self) -> Instant;

    /// Comes before each change, to [`Part::join`] a part that has a rail.
    fn join<P: Policy>(&self, part: &mut Part<P, N>, wakers: &Self::Wakers);

    /// Follows each change, and returns when the part must next be stepped.
    fn notify<P: Policy>(
        &self,
        part: &mut Part<P, N>,
        wakers: &mut Self::Wakers,
    ) -> Option<Instant>;
}

#[repr(C)]
pub(crate) struct Locked<E, P, W, const N: usize> {
    /// The last error of the driver's `Suspend`, until somebody takes it.
    pub error: Option<E>,
    pub wakers: W,
    pub part: Part<P, N>,
}

/// The settings and totals of a managed part. Both kinds of `Managed` deref to this.
///
/// Each call takes effect at once, and may come from any task or interrupt. The manager's methods
/// of the same names say more.
#[repr(C)]
pub struct Control<T, E, P, H: Host<N>, const N: usize> {
    locked: Lender<Locked<E, P, H::Wakers, N>>,
    driver: Lender<T>,
    pub(crate) host: H,
}

impl<T, E, P: Policy, H: Host<N>, const N: usize> Control<T, E, P, H, N> {
    /// A copy of the manager as it is now, for its statistics, its policy and snapshots.
    pub fn manager(&self) -> PowerManager<P>
    where
        P: Clone,
    {
        self.manage(|manager, now| {
            let mut copy = manager.clone();
            copy.advance(now);
            copy
        })
    }

    /// What the part is doing.
    pub fn state(&self) -> State {
        self.manage(|manager, _| manager.state())
    }

    /// What went wrong with the last transition, until one succeeds.
    pub fn fault(&self) -> Option<Fault> {
        self.manage(|manager, _| manager.fault())
    }

    /// The driver's last error that no caller has had: from `suspend`, or from a `resume` that only
    /// a lock or a part on this rail waited for.
    pub fn take_error(&self) -> Option<E> {
        self.locked.with(|locked, _| locked.error.take())
    }

    /// Gives the policy a new goal.
    ///
    /// # Errors
    /// If the policy cannot pursue that kind of goal. The old one stays.
    pub fn set_goal(&self, goal: Goal) -> Result<(), ConfigError> {
        self.manage(|manager, now| manager.set_goal(now, goal))
    }

    /// Replaces the limits.
    pub fn set_limits(&self, limits: Limits) {
        self.manage(|manager, now| manager.set_limits(now, limits));
    }

    /// Announces a use that will come `after` from now, so that the part is awake for it.
    pub fn expect(&self, after: Duration) {
        self.manage(|manager, now| manager.expect(now, after));
    }

    /// Wakes the part and keeps it awake, without taking the driver from other callers.
    ///
    /// # Errors
    /// If 255 locks are already held for `reason`.
    pub fn lock(&self, reason: Reason) -> Result<(), LockError> {
        self.update(|part, now| part.lock(now, reason))
    }

    /// Releases one lock.
    ///
    /// # Errors
    /// If you hold none for `reason`.
    pub fn unlock(&self, reason: Reason) -> Result<(), LockError> {
        self.update(|part, now| part.unlock(now, reason))
    }

    /// Wakes the part, and keeps it awake for `span`.
    pub fn lock_for(&self, reason: Reason, span: Duration) {
        self.manage(|manager, now| manager.lock_for(now, reason, span));
    }

    /// Forbids the states that are deeper than `depth`.
    ///
    /// # Errors
    /// If 255 such locks are already held.
    pub fn lock_depth(&self, depth: u8) -> Result<(), LockError> {
        self.manage(|manager, now| manager.lock_depth(now, depth))
    }

    /// Releases one [`lock_depth`](Self::lock_depth).
    ///
    /// # Errors
    /// If none is held for `depth`.
    pub fn unlock_depth(&self, depth: u8) -> Result<(), LockError> {
        self.manage(|manager, now| manager.unlock_depth(now, depth))
    }

    /// Reports that the part has woken by itself. It will be put to sleep again.
    pub fn found_awake(&self) {
        self.update(|part, now| part.found(now, Found::Awake));
    }

    /// Reports that the part has fallen asleep by itself. It is resumed before its next use.
    pub fn found_asleep(&self, depth: u8) {
        self.update(|part, now| part.found(now, Found::Asleep(depth)));
    }

    /// Takes the learning and the totals from a snapshot, as after a reset.
    ///
    /// # Errors
    /// If the part is in use or locked, or the snapshot is corrupt or of another device or policy.
    pub fn restart(&self, snapshot: &[u8]) -> Result<(), RestartError>
    where
        P: Persist,
    {
        self.update(|part, now| part.restart(now, snapshot))
    }

    pub(crate) const fn new(driver: T, part: Part<P, N>, host: H, wakers: H::Wakers) -> Self {
        Self {
            locked: Lender::new(Locked {
                error: None,
                wakers,
                part,
            }),
            driver: Lender::new(driver),
            host,
        }
    }

    #[cfg(feature = "embedded-storage")]
    pub(crate) fn driver_mut(&mut self) -> &mut T {
        self.driver.get_mut()
    }

    pub(crate) fn into_driver(self) -> T {
        self.driver.into_inner()
    }

    /// Changes the part under its lock, and keeps its rail and those who wait in step. Returns the
    /// part's next alarm too.
    #[inline(always)]
    pub(crate) fn turn<R>(
        &self,
        change: impl FnOnce(&mut Locked<E, P, H::Wakers, N>, Instant, Section<'_>) -> R,
    ) -> (R, Option<Instant>) {
        self.locked.with(|locked, section| {
            self.host.join(&mut locked.part, &locked.wakers);
            // Read under the lock: the manager takes a clock that goes back to have been reset.
            let result = change(locked, self.host.now(), section);
            (
                result,
                self.host.notify(&mut locked.part, &mut locked.wakers),
            )
        })
    }

    #[inline(always)]
    pub(crate) fn update<R>(&self, change: impl FnOnce(&mut Part<P, N>, Instant) -> R) -> R {
        self.turn(|locked, now, _| change(&mut locked.part, now)).0
    }

    pub(crate) fn manage<R>(&self, change: impl FnOnce(&mut PowerManager<P>, Instant) -> R) -> R {
        self.update(|part, now| change(part.manager_mut(now), now))
    }

    /// Looks under the lock, and tells nobody.
    pub(crate) fn peek<R>(&self, look: impl FnOnce(&mut Locked<E, P, H::Wakers, N>) -> R) -> R {
        self.locked.with(|locked, _| look(locked))
    }

    /// The longest that this part, as a rail, takes to be awake once its own rail is.
    pub(crate) fn lead(&self) -> Duration {
        self.peek(|locked| Tie::lead(locked.part.manager().device()))
    }

    /// The driver, for whoever the part has just given it to.
    #[inline]
    pub(crate) fn lend(&self, section: Section<'_>) -> Option<Loan<'_, T>> {
        self.driver.lend(section)
    }

    #[inline]
    pub(crate) fn guard<'a>(&'a self, driver: Loan<'a, T>) -> Guard<'a, T, Self> {
        Guard::new(driver, self)
    }

    /// Gives a caller the driver at once, or else a place to wait in.
    #[inline]
    pub(crate) fn arrive(
        &self,
        part: &mut Part<P, N>,
        now: Instant,
        section: Section<'_>,
        demand: Demand,
    ) -> Result<Arrival<'_, T>, Error<E>> {
        match part.arrive(now, demand) {
            Ok(None) => self.lend(section).map(Arrival::Served).ok_or(Error::InUse),
            Ok(Some(place)) => Ok(Arrival::Waits(place)),
            Err(QueueFull) => Err(Error::TooManyWaiters),
        }
    }

    /// [`Part::take`], with the driver or the error that goes with the answer.
    #[inline]
    pub(crate) fn take(
        &self,
        locked: &mut Locked<E, P, H::Wakers, N>,
        now: Instant,
        section: Section<'_>,
        place: Place,
    ) -> Option<Result<Loan<'_, T>, Error<E>>> {
        Some(match locked.part.take(now, place)? {
            Ok(()) => self.lend(section).ok_or(Error::InUse),
            Err(Refusal::Failed) => {
                let error = locked.error.take();
                Err(error.map_or(Error::ResumeFailed, Error::Resume))
            }
            Err(Refusal::TimedOut) => Err(Error::TimedOut),
            Err(Refusal::Rail) => Err(Error::Rail),
        })
    }
}

pub(crate) enum Arrival<'a, T> {
    Served(Loan<'a, T>),
    Waits(Place),
}

impl<E, P: Policy, W, const N: usize> Locked<E, P, W, N> {
    /// Keeps the error of a transition, and returns whether it has succeeded.
    #[inline]
    pub fn record(&mut self, outcome: Result<(), E>) -> bool {
        outcome.map_err(|error| self.error = Some(error)).is_ok()
    }
}

impl<T, E, P: Policy, H: Host<N>, const N: usize> Owner for Control<T, E, P, H, N> {
    fn release(&self) {
        self.update(Part::release);
    }
}

impl<T, E, P: Policy, H: Host<N>, const N: usize> fmt::Debug for Control<T, E, P, H, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Managed")
            .field("state", &self.state())
            .field("fault", &self.fault())
            .finish_non_exhaustive()
    }
}
