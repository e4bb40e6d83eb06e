//! All that `Managed` decides, with no clock, no lock and no I/O.

use crate::error::RestartError;
use crate::line::{Line, Place, Places, Refusal};
use crate::tie::{Tie, is_surely_awake};
use core::borrow::Borrow;
use dpm_traits::snapshot::Persist;
use dpm_traits::{
    Command, Demand, Device, Duration, Instant, LockError, Policy, PowerManager, Priority,
    QueueFull, Reason, State,
};

/// A transition for the owner of a [`Part`] to carry out, and then to [`finish`](Part::finish).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Work {
    /// Enter the sleep state of this depth.
    Suspend(u8),
    /// Wake.
    Resume,
}

/// A state that the part has reached without being told to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// It is awake.
    Awake,
    /// It is in the sleep state of this depth.
    Asleep(u8),
}

/// Who has the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum User {
    Nobody,
    /// Nobody, and the manager may still count the callers of an earlier life.
    NobodyYet,
    Caller,
    Transition,
}

/// Counts that wrap, by which a part notices what its rail has been through since it last looked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct History {
    wakes: u8,
    refusals: u8,
}

/// A manager, the callers that wait for its device, and who has the driver.
///
/// This is the state machine under both kinds of `Managed`. Use it to build another kind, as the C
/// library does. `N` callers can wait, and one more that is urgent.
///
/// A caller [`arrive`](Self::arrive)s. If it is given a place to wait in, it calls
/// [`take`](Self::take) until that answers. It ends its use with [`release`](Self::release).
/// After any call, and at [`poll_at`](Self::poll_at), call [`step`](Self::step).
///
/// ```
/// use dpm_policies::FixedTimeout;
/// use dpm_runtime::sans_io::{Part, Work};
/// use dpm_traits::{Demand, Device, Duration, Instant, PowerManager};
///
/// let device = Device::builder()
///     .idle_watts(0.01).busy_watts(0.02).service_secs(0.001)
///     .sleep_watts(0.0).wake_secs(0.01).wake_joules(0.001)
///     .build()?;
/// let at = Instant::from_secs;
/// let manager = PowerManager::new(device, FixedTimeout::new(Duration::from_secs(1)), at(0));
/// let mut part = Part::<_, 4, _>::new(manager);
/// assert_eq!(part.step(at(1)), Some(Work::Suspend(0)));
/// part.finish(at(1), true);
///
/// let place = part.arrive(at(5), Demand::URGENT)?.expect("it is asleep");
/// assert_eq!(part.step(at(5)), Some(Work::Resume));
/// part.finish(at(5), true);
/// assert_eq!(part.take(at(5), place), Some(Ok(())));
/// part.release(at(6));
/// assert_eq!(part.poll_at(), Some(at(7)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
// The flags come first, within reach of Thumb's short loads however large the policy is.
#[repr(C)]
pub struct Part<P, const N: usize, D = &'static Device> {
    user: User,
    /// Kept until nobody has the driver.
    found: Option<Found>,
    /// The part may be in any state until a transition succeeds: one was cut short, or the part
    /// wakes with its rail, which has come on.
    is_torn: bool,
    wakes_with_rail: bool,
    history: History,
    tie: Tie,
    rail_history: History,
    /// How many parts hold this one as their rail; `None` until the first has been joined.
    children: Option<u8>,
    /// The user's own locks for the reason that those parts use.
    own_locks: u8,
    line: Line<N>,
    manager: PowerManager<P, D>,
}

impl<P: Policy, const N: usize, D: Borrow<Device>> Part<P, N, D> {
    /// A part in the state that `manager` believes it to be in. Requests that the manager counts,
    /// say from a snapshot, have no callers any more, and are counted as lost.
    pub const fn new(manager: PowerManager<P, D>) -> Self {
        Self::starting(manager, false, false)
    }

    pub(crate) const fn starting(
        manager: PowerManager<P, D>,
        is_asleep: bool,
        wakes_with_rail: bool,
    ) -> Self {
        let history = History {
            wakes: 0,
            refusals: 0,
        };
        Self {
            user: User::NobodyYet,
            found: if is_asleep {
                Some(Found::Asleep(u8::MAX))
            } else {
                None
            },
            is_torn: false,
            wakes_with_rail,
            history,
            tie: Tie::new(),
            rail_history: history,
            children: None,
            own_locks: 0,
            line: Line::new(),
            manager,
        }
    }

    /// The manager.
    pub fn manager(&self) -> &PowerManager<P, D> {
        &self.manager
    }

    /// The manager, to change its goal, limits and locks. Leave reports and polls to the part.
    pub fn manager_mut(&mut self, now: Instant) -> &mut PowerManager<P, D> {
        self.start(now);
        &mut self.manager
    }

    /// Whether a caller or a transition has the driver.
    pub fn is_in_use(&self) -> bool {
        matches!(self.user, User::Caller | User::Transition)
    }

    /// Begins a use and returns `None`, if the part is idle and nobody waits. Otherwise it is
    /// [`enqueue`](Self::enqueue).
    ///
    /// # Errors
    /// As for `enqueue`.
    #[inline]
    pub fn arrive(&mut self, now: Instant, demand: Demand) -> Result<Option<Place>, QueueFull> {
        let must_wait = !self.is_free() || !self.line.is_empty();
        let place = must_wait.then(|| self.vacancy(now, demand)).transpose()?;
        self.manager.request_with(now, demand)?;
        match place {
            Some(place) => self.line.enter(place, now, demand, false),
            None => self.begin_use(now),
        }
        Ok(place)
    }

    /// Adds a caller to those who wait. It must later [`take`](Self::take) or
    /// [`withdraw`](Self::withdraw).
    ///
    /// # Errors
    /// If it finds no place. It is counted as lost.
    pub fn enqueue(&mut self, now: Instant, demand: Demand) -> Result<Place, QueueFull> {
        let place = self.vacancy(now, demand)?;
        self.manager.request_with(now, demand)?;
        self.line.enter(place, now, demand, false);
        Ok(place)
    }

    /// Whether [`take`](Self::take) would answer.
    pub fn is_ready(&self, place: Place) -> bool {
        self.may_begin(place) || self.line.refusal(place).is_some()
    }

    /// Whether the caller is ready and, unless it was refused, first in the order of service.
    pub fn is_next(&self, place: Place) -> bool {
        self.line.refusal(place).is_some() || self.next_caller() == Some(place)
    }

    /// Begins the caller's use, or says why it was refused; either frees its place. `None` means
    /// that it must wait.
    pub fn take(&mut self, now: Instant, place: Place) -> Option<Result<(), Refusal>> {
        let refusal = self.line.refusal(place);
        if refusal.is_none() && !self.may_begin(place) {
            return None;
        }
        if self.line.leave(place).is_some() {
            self.begin_use(now);
            return Some(Ok(()));
        }
        refusal.map(Err)
    }

    /// Frees a caller's place. Its request counts as neither served nor lost.
    pub fn withdraw(&mut self, now: Instant, place: Place) {
        if let Some(waiting) = self.line.leave(place) {
            self.manager.withdraw(now, waiting, self.line.requests());
        }
    }

    /// Ends a caller's use.
    #[inline]
    pub fn release(&mut self, now: Instant) {
        if self.user == User::Caller {
            self.manager.served(now);
            self.put_down(now);
        }
    }

    /// Ends a caller's use as a failure, and gives it a place behind all others. The part may sleep
    /// through the device's back-off, after which the caller is ready again.
    ///
    /// # Errors
    /// If no caller has the driver, or it finds no place; then its request is counted as lost.
    pub fn retry(&mut self, now: Instant) -> Result<Place, QueueFull> {
        if self.user != User::Caller {
            return Err(QueueFull);
        }
        let place = self.line.vacancy(Priority::Normal);
        match place {
            Some(place) => {
                self.manager.failed(now);
                self.line.enter(place, now, Demand::NORMAL, true);
            }
            None => self.manager.give_up(now),
        }
        self.put_down(now);
        place.ok_or(QueueFull)
    }

    /// Returns the transition that is due at `now`, if any. That has the driver from then on.
    pub fn step(&mut self, now: Instant) -> Option<Work> {
        self.start(now);
        if self.user == User::Transition || self.awaits_caller() {
            return None;
        }
        let work = match self.manager.poll(now)? {
            Command::Sleep(depth) => Work::Suspend(depth),
            Command::Wake => Work::Resume,
            // A retry's turn has come.
            Command::Serve => return None,
        };
        self.begin_transition();
        Some(work)
    }

    /// When to call [`step`](Self::step) next, if nothing else is called first.
    #[inline]
    pub fn poll_at(&self) -> Option<Instant> {
        self.manager.poll_at().filter(|_| !self.awaits_caller())
    }

    /// Ends the transition. A resume that has not succeeded refuses every caller that waits.
    #[inline]
    pub fn finish(&mut self, now: Instant, has_succeeded: bool) {
        if self.user != User::Transition {
            return;
        }
        self.is_torn &= !has_succeeded;
        let is_resume = matches!(self.manager.state(), State::Waking(_));
        match (is_resume, has_succeeded) {
            (true, true) => self.wake_up(now),
            (false, true) => self.manager.asleep(now),
            (_, false) => {
                self.manager.transition_failed(now);
                if is_resume {
                    self.refuse_all(now, Refusal::Failed);
                }
            }
        }
        self.put_down(now);
    }

    /// Reports a change of state that nobody asked for. It takes effect once nobody has the driver.
    pub fn found(&mut self, now: Instant, found: Found) {
        self.start(now);
        self.found = Some(found);
        if self.user == User::Nobody {
            self.put_down(now);
        }
    }

    /// Keeps this part in line with the rail that powers it; see [`Tie::update`]. Call it before
    /// and after each other call.
    ///
    /// If the rail fails to wake, this part's callers are refused. If the rail has been off, so has
    /// this part.
    pub fn join<Q: Policy, const M: usize, E: Borrow<Device>>(
        &mut self,
        now: Instant,
        rail: &mut Part<Q, M, E>,
        lead: Duration,
    ) -> Option<Instant> {
        self.start(now);
        let children = rail.count_children(now);
        let seen = core::mem::replace(&mut self.rail_history, rail.history);
        if seen.refusals != rail.history.refusals && self.awaits_rail() {
            self.refuse_all(now, Refusal::Rail);
        }
        let has_woken = seen.wakes != rail.history.wakes;
        if (has_woken || !rail.is_awake()) && (!self.is_asleep() || self.is_torn) {
            self.found(now, Found::Asleep(u8::MAX));
        }
        self.is_torn |= self.wakes_with_rail && has_woken && rail.is_awake() && self.is_asleep();

        let (held, keep) = (self.tie.holds(), self.is_torn || self.is_in_transition());
        let next = (self.tie).update_or_keep(now, &mut self.manager, &mut rail.manager, lead, keep);
        let others = children.wrapping_sub(held.into());
        rail.children = Some(others.wrapping_add(self.tie.holds().into()));
        next
    }

    /// Takes the learning and the totals from `snapshot`. The part stays awake or asleep, and keeps
    /// powering the parts on it.
    ///
    /// # Errors
    /// If the part is in use or locked, or the manager refuses the snapshot.
    pub fn restart(&mut self, now: Instant, snapshot: &[u8]) -> Result<(), RestartError>
    where
        P: Persist,
    {
        self.start(now);
        let children = self.children.unwrap_or(0);
        let is_own = |reason| reason != Tie::REASON || children == 0 || self.own_locks > 0;
        let is_locked = self.manager.locks().any(is_own);
        if self.is_in_use() || self.is_torn || !self.line.is_empty() || is_locked {
            return Err(RestartError::InUse);
        }
        let state = self.manager.state();
        self.manager.restart(now, snapshot)?;
        if let State::Asleep(depth) = state {
            self.manager.found_asleep(now, depth);
        }
        for _ in 0..children {
            _ = self.manager.lock(now, Tie::REASON);
        }
        Ok(())
    }

    pub(crate) fn lock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        self.manager_mut(now).lock(now, reason)?;
        self.own_locks = self
            .own_locks
            .saturating_add((reason == Tie::REASON).into());
        Ok(())
    }

    /// Releases one lock, unless it is one that a part on this rail holds.
    pub(crate) fn unlock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        if reason == Tie::REASON {
            if self.own_locks == 0 && self.children.is_some() {
                return Err(LockError::NotHeld);
            }
            self.own_locks = self.own_locks.saturating_sub(1);
        }
        self.manager_mut(now).unlock(now, reason)
    }

    /// Begins one suspend of a torn part that counts as asleep.
    pub(crate) fn mend_once(&mut self) -> Option<Work> {
        match self.manager.state() {
            State::Asleep(depth) if self.is_torn && !self.is_in_use() => {
                self.is_torn = false;
                self.begin_transition();
                Some(Work::Suspend(depth))
            }
            _ => None,
        }
    }

    pub(crate) fn would_wake_with_rail(&self) -> bool {
        self.wakes_with_rail && self.is_asleep()
    }

    /// Whether this part holds its rail, and is asleep.
    pub(crate) fn awaits_rail(&self) -> bool {
        self.tie.holds() && self.is_asleep()
    }

    #[inline]
    pub(crate) fn is_awake(&self) -> bool {
        is_surely_awake(&self.manager)
    }

    /// Changes each time that the part's callers are refused.
    pub(crate) fn refusals(&self) -> u8 {
        self.history.refusals
    }

    /// The caller who may begin its use now.
    #[inline(always)]
    pub(crate) fn next_caller(&self) -> Option<Place> {
        self.awaits_caller().then(|| self.line.first())?
    }

    pub(crate) fn is_torn(&self) -> bool {
        self.is_torn
    }

    pub(crate) fn tear(&mut self) {
        self.is_torn = true;
    }

    pub(crate) fn begin_transition(&mut self) {
        self.user = User::Transition;
    }

    pub(crate) fn is_in_transition(&self) -> bool {
        self.user == User::Transition
    }

    #[inline]
    fn is_free(&self) -> bool {
        self.user == User::Nobody && self.is_awake()
    }

    /// A retry waits until the manager, at the end of the back-off, has commanded a service.
    fn may_begin(&self, place: Place) -> bool {
        self.is_free() && (!self.line.is_retry(place) || self.is_busy())
    }

    /// The manager is not polled then, so that service starts when a caller takes the driver.
    #[inline]
    fn awaits_caller(&self) -> bool {
        !self.line.is_empty() && self.is_free() && (!self.line.has_only_retries() || self.is_busy())
    }

    #[inline]
    fn is_busy(&self) -> bool {
        matches!(self.manager.state(), State::Busy)
    }

    #[inline]
    fn is_asleep(&self) -> bool {
        matches!(self.manager.state(), State::Asleep(_))
    }

    #[inline]
    fn vacancy(&mut self, now: Instant, demand: Demand) -> Result<Place, QueueFull> {
        self.start(now);
        self.line.vacancy(demand.priority).ok_or_else(|| {
            self.manager.count_lost(1);
            QueueFull
        })
    }

    #[inline]
    fn begin_use(&mut self, now: Instant) {
        _ = self.manager.poll(now);
        debug_assert!(self.is_busy());
        self.user = User::Caller;
    }

    /// Does what `new`, being `const`, cannot.
    #[inline(always)]
    fn start(&mut self, now: Instant) {
        if matches!(self.user, User::NobodyYet) {
            self.forget_earlier_life(now);
        }
    }

    #[cold]
    #[inline(never)]
    fn forget_earlier_life(&mut self, now: Instant) {
        if self.manager.pending() > 0 {
            self.manager.set_pending(now, 0);
        }
        self.put_down(now);
    }

    #[inline]
    pub(crate) fn put_down(&mut self, now: Instant) {
        self.user = User::Nobody;
        if self.found.is_some() {
            self.take_up_found(now);
        }
    }

    #[cold]
    fn take_up_found(&mut self, now: Instant) {
        self.is_torn = false;
        match self.found.take() {
            Some(Found::Asleep(depth)) => self.manager.found_asleep(now, depth),
            Some(Found::Awake) if !self.is_awake() => self.wake_up(now),
            _ => {}
        }
    }

    fn wake_up(&mut self, now: Instant) {
        self.history.wakes = self.history.wakes.wrapping_add(1);
        self.manager.awake(now);
    }

    #[cold]
    pub(crate) fn refuse_all(&mut self, now: Instant, refusal: Refusal) {
        self.history.refusals = self.history.refusals.wrapping_add(1);
        for place in Places::<(), N>::all() {
            if let Some(waiting) = self.line.refuse(place, refusal) {
                self.manager.withdraw(now, waiting, self.line.requests());
            }
        }
    }

    fn count_children(&mut self, now: Instant) -> u8 {
        self.start(now);
        self.children.unwrap_or_else(|| {
            // A manager that was resumed from a snapshot has the locks of parts that are gone.
            while self.manager.unlock(now, Tie::REASON).is_ok() {}
            (0..self.own_locks).for_each(|_| _ = self.manager.lock(now, Tie::REASON));
            0
        })
    }
}
