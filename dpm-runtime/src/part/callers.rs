//! How callers arrive, wait, use the driver and leave.

use super::line::{Caller, Kind, Place, Places, Refusal};
use super::link::Order;
use super::state::{Part, User};
use core::borrow::Borrow;
use dpm_traits::{Activity, Demand, Device, Duration, Instant, Policy, QueueFull, State, Waiting};

/// A timer's tick and a switch of tasks come between a wake and its caller. They are no missed deadline.
const GRACE: Duration = Duration::from_millis(1);

/// One caller's use of a part, or the stretch of it that was spent in one activity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Use {
    /// When the caller arrived, and what it asked for.
    pub request: Waiting,
    /// How long it had the driver; `None` if it was skipped.
    pub took: Option<Duration>,
    /// When that ended.
    pub ended: Instant,
}

impl Use {
    /// An optional request that arrived at `now`, and was skipped.
    pub const fn skipped(now: Instant, demand: Demand) -> Self {
        Self {
            request: Waiting { since: now, demand },
            took: None,
            ended: now,
        }
    }
}

impl<P: Policy, const N: usize, D: Borrow<Device>, S: Places> Part<P, N, D, S> {
    /// Whether a request is optional, and is to be skipped. Ask once, before it arrives.
    pub fn skips(&mut self, now: Instant, demand: Demand) -> bool {
        demand.is_optional && self.manager_mut(now).skips(now, demand)
    }

    /// Begins a use and returns `None`, if the part is idle and nobody waits. Otherwise it is
    /// [`enqueue`](Self::enqueue).
    ///
    /// # Errors
    /// As for `enqueue`.
    pub fn arrive(&mut self, now: Instant, demand: Demand) -> Result<Option<Place>, QueueFull> {
        self.advance(now);
        if !self.line.is_empty() || !self.is_free() {
            return self.enqueue(now, demand).map(Some);
        }
        self.manager.request_with(now, demand)?;
        self.request = Waiting { since: now, demand };
        self.begin_use();
        Ok(None)
    }

    /// Adds a caller to those who wait. It must later [`take`](Self::take) or
    /// [`withdraw`](Self::withdraw).
    ///
    /// # Errors
    /// If it finds no place. It is counted as lost.
    pub fn enqueue(&mut self, now: Instant, demand: Demand) -> Result<Place, QueueFull> {
        let kind = match self.orders.order {
            Some(Order::Serve) => Kind::Latecomer,
            _ => Kind::Usual,
        };
        self.line_up(now, demand, kind)
    }

    /// What the caller in this place asked for, while it waits.
    pub fn demand(&self, place: Place) -> Option<Demand> {
        Some(self.line.caller(place)?.request.demand)
    }

    /// Whether [`take`](Self::take) would answer.
    pub fn is_ready(&self, place: Place) -> bool {
        match self.line.caller(place) {
            Some(caller) => self.is_free() && caller.kind <= self.last_due(),
            None => self.line.refusal(place).is_some(),
        }
    }

    /// Whether the caller is ready and, unless it was refused, first in the order of service.
    pub fn is_next(&self, place: Place) -> bool {
        let is_first = self.line.first() == Some(place);
        (is_first && self.has_ready_caller()) || self.line.refusal(place).is_some()
    }

    /// Begins the caller's use, or says why it was refused; either frees its place. `None` means
    /// that it must wait.
    pub fn take(&mut self, now: Instant, place: Place) -> Option<Result<(), Refusal>> {
        self.advance(now);
        if !self.is_ready(place) {
            return None;
        }
        let refusal = self.line.refusal(place);
        if let Some(request) = self.end_wait(place, None) {
            self.request = request;
            self.begin_use();
        }
        Some(refusal.map_or(Ok(()), Err))
    }

    /// Frees a caller's place. Its request counts as neither served nor lost.
    pub fn withdraw(&mut self, now: Instant, place: Place) {
        self.advance(now);
        self.dismiss(place, None);
        self.settle();
    }

    /// Says what the caller that has the driver is doing from now on; `None` is the device's usual work.
    pub fn doing(&mut self, now: Instant, activity: Option<Activity>) {
        if self.user == User::Caller {
            (self.request.demand.activity, self.busy_since) = (activity, now);
            self.manager_mut(now).doing(now, activity);
        }
    }

    /// The use in progress, since it began or last said what it is [`doing`](Self::doing).
    pub fn current_use(&self, now: Instant) -> Option<Use> {
        (self.user == User::Caller).then(|| Use {
            request: self.request,
            took: Some(now - self.busy_since),
            ended: now,
        })
    }

    /// Ends a caller's use.
    pub fn release(&mut self, now: Instant) {
        if self.user == User::Caller {
            self.manager_mut(now).served(now);
            self.put_down();
        }
    }

    /// Whether whoever has the driver should give it up: another caller waits, the part has been
    /// told to sleep, or it needs a resume.
    pub fn is_wanted(&self) -> bool {
        let needs_resume = self.rail.has_fallen || self.found.is_some();
        let has_rival = self.has_turned_away || self.line.has(Kind::Latecomer);
        has_rival || needs_resume || self.orders.is_to_sleep()
    }

    /// Notes that a caller which cannot wait has found the driver in use, so that it is wanted.
    pub fn note_turned_away(&mut self) {
        self.has_turned_away = self.user == User::Caller;
    }

    /// Ends a caller's use, and gives it a place behind those who wait.
    ///
    /// # Errors
    /// If it finds no place. Its use has ended all the same.
    pub fn give_way(&mut self, now: Instant) -> Result<Place, QueueFull> {
        let place = self.line_up(now, self.demand_again(), Kind::GaveWay);
        self.release(now);
        place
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
        self.advance(now);
        let demand = self.demand_again();
        let place = self.line.vacancy(demand.priority);
        match place {
            Some(place) => {
                self.manager.failed(now);
                self.line
                    .enter(place, Waiting { since: now, demand }, Kind::Retry);
            }
            None => self.manager.give_up(now),
        }
        self.put_down();
        place.ok_or(QueueFull)
    }

    /// Whether any caller may begin its use now.
    pub(super) fn has_ready_caller(&self) -> bool {
        self.line.has(self.last_due()) && self.is_free()
    }

    /// Sends away each caller that `must_go`.
    pub(super) fn refuse(&mut self, refusal: Refusal, must_go: impl Fn(&Caller) -> bool) {
        for place in self.line.places() {
            if self.line.caller(place).is_some_and(&must_go) {
                self.dismiss(place, Some(refusal));
            }
        }
    }

    fn line_up(&mut self, now: Instant, demand: Demand, kind: Kind) -> Result<Place, QueueFull> {
        self.advance(now);
        let Some(place) = self.line.vacancy(demand.priority) else {
            self.manager.count_lost(1);
            return Err(QueueFull);
        };
        self.manager.request_with(now, demand)?;
        self.line.enter(place, Waiting { since: now, demand }, kind);
        Ok(place)
    }

    /// The same work as that of the use in progress, with no hurry.
    fn demand_again(&self) -> Demand {
        let mut demand = Demand::NORMAL;
        (demand.source, demand.activity) =
            (self.request.demand.source, self.request.demand.activity);
        demand
    }

    fn is_free(&self) -> bool {
        !self.is_in_use() && self.is_awake() && !self.orders.is_to_sleep()
    }

    /// The last kind of caller that may be served. A retry waits until the manager, at the end of
    /// the back-off, has commanded a service.
    fn last_due(&self) -> Kind {
        match self.manager.state() {
            State::Busy => Kind::Retry,
            _ => Kind::GaveWay,
        }
    }

    fn end_wait(&mut self, place: Place, refusal: Option<Refusal>) -> Option<Waiting> {
        let caller = self.line.remove(place, refusal)?;
        if caller.request.demand.deadline.is_some() && self.now - caller.urgent_at() > GRACE {
            self.manager.count_late(1);
        }
        Some(caller.request)
    }

    fn dismiss(&mut self, place: Place, refusal: Option<Refusal>) {
        if let Some(request) = self.end_wait(place, refusal) {
            let rest = self.line.callers().map(|caller| caller.request);
            self.manager.withdraw(self.now, request, rest);
        }
    }

    fn begin_use(&mut self) {
        _ = self.poll();
        debug_assert_eq!(self.manager.state(), State::Busy);
        self.manager.doing(self.now, self.request.demand.activity);
        (self.user, self.busy_since) = (User::Caller, self.now);
    }
}
