//! All that `Managed` decides, with no clock, no lock and no I/O.

use crate::error::RestartError;
use crate::line::{Line, Place, Places, Refusal};
use crate::tie::{Tie, is_surely_awake};
use core::borrow::Borrow;
use dpm_traits::snapshot::Persist;
use dpm_traits::{
    Demand, Device, Duration, Instant, LockError, Policy, PowerManager, Priority, QueueFull,
    Reason, State,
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
/// A caller tries [`try_use`](Self::try_use). Failing that it [`enqueue`](Self::enqueue)s, and
/// calls [`take`](Self::take) until that answers. It ends its use with [`release`](Self::release).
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
/// assert!(!part.try_use(at(5), Demand::URGENT));
/// let place = part.enqueue(at(5), Demand::URGENT)?;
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
    /// A transition was cut short and none has succeeded since, so the part may be in any state.
    /// If the manager takes it to be asleep, it is suspended again to make sure.
    is_torn: bool,
    /// How often that has failed.
    mending_failures: u8,
    history: History,
    tie: Tie,
    rail_history: History,
    /// How many parts hold this one as their rail; `None` until the first has been joined.
    children: Option<u8>,
    /// When to suspend a torn part or, while that is under way, when to stop waiting.
    mend_at: Instant,
    line: Line<N>,
    manager: PowerManager<P, D>,
}

impl<P: Policy, const N: usize, D: Borrow<Device>> Part<P, N, D> {
    /// A part in the state that `manager` believes it to be in. Requests that the manager counts,
    /// say from a snapshot, have no callers any more, and are counted as lost.
    pub const fn new(manager: PowerManager<P, D>) -> Self {
        Self::starting(manager, false)
    }

    pub(crate) const fn starting(manager: PowerManager<P, D>, is_asleep: bool) -> Self {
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
            mending_failures: 0,
            mend_at: Instant::ZERO,
            history,
            tie: Tie::new(),
            rail_history: history,
            children: None,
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

    /// Begins a use, if the part is idle and nobody waits. Otherwise it changes nothing.
    #[inline]
    #[must_use]
    pub fn try_use(&mut self, now: Instant, demand: Demand) -> bool {
        self.is_free()
            && self.line.is_empty()
            && self.manager.request_with(now, demand).is_ok()
            && {
                self.begin_use(now);
                true
            }
    }

    /// Adds a caller to those who wait. It must later [`take`](Self::take) or
    /// [`withdraw`](Self::withdraw).
    ///
    /// # Errors
    /// If it finds no place. It is counted as lost.
    pub fn enqueue(&mut self, now: Instant, demand: Demand) -> Result<Place, QueueFull> {
        self.start(now);
        let Some(place) = self.line.vacancy(demand.priority) else {
            self.manager.count_lost(1);
            return Err(QueueFull);
        };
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
        if !self.is_changing() {
            // The state says which command that was.
            _ = self.manager.poll(now);
        }
        let work = match self.manager.state() {
            State::Entering(depth) => Work::Suspend(depth),
            State::Waking(_) => Work::Resume,
            State::Asleep(depth) if self.is_torn && now >= self.mend_at => {
                let device = self.manager.device();
                self.mend_at = now + device.transition_timeout_after(self.mending_failures);
                Work::Suspend(depth)
            }
            _ => return None,
        };
        self.user = User::Transition;
        Some(work)
    }

    /// When to call [`step`](Self::step) next, if nothing else is called first. During a transition
    /// it is when to call [`has_timed_out`](Self::has_timed_out).
    #[inline]
    pub fn poll_at(&self) -> Option<Instant> {
        match self.user {
            User::Transition if self.is_asleep() => Some(self.mend_at),
            User::NobodyYet => Some(Instant::ZERO),
            User::Nobody if self.is_changing() => Some(Instant::ZERO),
            User::Nobody if self.awaits_caller() => None,
            _ => {
                let must_mend = self.is_torn && self.is_asleep();
                Instant::earliest(self.manager.poll_at(), must_mend.then_some(self.mend_at))
            }
        }
    }

    /// Ends the transition. A resume that has not succeeded refuses every caller that waits.
    pub fn finish(&mut self, now: Instant, has_succeeded: bool) {
        if self.user != User::Transition {
            return;
        }
        if has_succeeded {
            self.is_torn = false;
            match self.manager.state() {
                State::Waking(_) => self.wake_up(now),
                _ => self.manager.asleep(now),
            }
        } else {
            self.fail(now);
        }
        self.put_down(now);
    }

    /// Whether the transition has taken too long. If so, stop it, and then
    /// [`abandon`](Self::abandon) it.
    pub fn has_timed_out(&mut self, now: Instant) -> bool {
        let state = self.manager.state();
        let has_timed_out = match state {
            _ if self.user != User::Transition => false,
            State::Asleep(_) => now >= self.mend_at,
            _ => self.manager.poll(now).is_some() || self.manager.state() != state,
        };
        if has_timed_out {
            self.tear();
            match state {
                State::Asleep(_) => self.fail(now),
                State::Waking(_) => self.refuse_all(now, Refusal::TimedOut),
                _ => {}
            }
        }
        has_timed_out
    }

    /// Takes the driver back from a transition that will not finish. Unless that had timed out,
    /// [`step`](Self::step) returns it again.
    pub fn abandon(&mut self, now: Instant) {
        if self.user == User::Transition {
            self.tear();
            self.put_down(now);
        }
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
        let has_lost_power = seen.wakes != rail.history.wakes || !rail.is_awake();
        if has_lost_power && (!self.is_asleep() || self.is_torn) {
            self.found(now, Found::Asleep(u8::MAX));
        }

        let (held, keep) = (self.tie.holds(), self.is_torn);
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
        let is_own = |reason| reason != Tie::REASON || children == 0;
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

    /// Releases one lock, unless it is one that a part on this rail holds.
    pub(crate) fn unlock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        if reason == Tie::REASON && self.children.is_some() {
            return Err(LockError::NotHeld);
        }
        self.manager_mut(now).unlock(now, reason)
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
    pub(crate) fn next_caller(&self) -> Option<Place> {
        self.awaits_caller().then(|| self.line.first())?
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
        self.is_free() && (self.manager.state() == State::Busy || !self.line.is_retry(place))
    }

    /// The manager is not polled then, so that service starts when a caller takes the driver.
    #[inline]
    fn awaits_caller(&self) -> bool {
        !self.line.is_empty()
            && self.is_free()
            && (self.manager.state() == State::Busy || !self.line.has_only_retries())
    }

    #[inline]
    fn is_asleep(&self) -> bool {
        matches!(self.manager.state(), State::Asleep(_))
    }

    #[inline]
    fn is_changing(&self) -> bool {
        matches!(self.manager.state(), State::Entering(_) | State::Waking(_))
    }

    #[inline]
    fn begin_use(&mut self, now: Instant) {
        _ = self.manager.poll(now);
        debug_assert_eq!(self.manager.state(), State::Busy);
        self.user = User::Caller;
    }

    fn tear(&mut self) {
        if !self.is_torn {
            (self.is_torn, self.mending_failures, self.mend_at) = (true, 0, Instant::ZERO);
        }
    }

    /// The transition has left the part as it was.
    #[cold]
    fn fail(&mut self, now: Instant) {
        let state = self.manager.state();
        self.manager.failed(now);
        match state {
            State::Waking(_) => self.refuse_all(now, Refusal::Failed),
            // It was torn before, so nobody may use it without a resume.
            State::Entering(depth) if self.is_torn && self.is_awake() => {
                self.manager.found_asleep(now, depth);
            }
            State::Asleep(_) => {
                self.mending_failures = self.mending_failures.saturating_add(1);
                self.mend_at = now + self.manager.device().back_off(self.mending_failures);
            }
            _ => {}
        }
    }

    /// Does what `new`, being `const`, cannot.
    #[inline]
    fn start(&mut self, now: Instant) {
        if self.user == User::NobodyYet {
            if self.manager.pending() > 0 {
                self.manager.set_pending(now, 0);
            }
            self.put_down(now);
        }
    }

    #[inline]
    fn put_down(&mut self, now: Instant) {
        self.user = User::Nobody;
        if let Some(found) = self.found {
            self.take_up(now, found);
        }
    }

    #[cold]
    fn take_up(&mut self, now: Instant, found: Found) {
        (self.found, self.is_torn) = (None, false);
        match found {
            Found::Awake if self.is_awake() => {}
            Found::Awake => self.wake_up(now),
            Found::Asleep(depth) => self.manager.found_asleep(now, depth),
        }
    }

    fn wake_up(&mut self, now: Instant) {
        self.history.wakes = self.history.wakes.wrapping_add(1);
        self.manager.awake(now);
    }

    #[cold]
    fn refuse_all(&mut self, now: Instant, refusal: Refusal) {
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
            0
        })
    }
}
