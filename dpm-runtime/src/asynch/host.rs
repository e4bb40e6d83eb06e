//! Wakes the tasks that wait for an async part.

use super::clock::{Clock, Supply};
use super::mending::Mending;
use crate::control::Host;
use crate::line::{Place, Places};
use crate::part::Part;
use core::task::Waker;
use dpm_traits::{Instant, Policy};

/// Marks the [`Control`](crate::Control) of an async `Managed`.
#[derive(Debug)]
pub struct Async<C>(pub(super) C);

pub struct Wakers<const N: usize> {
    /// The runner is looking at the part in this very turn, and needs no waking.
    is_runner_here: bool,
    was_awake: bool,
    /// The part's count of refusals, when the children were last woken.
    refusals: u8,
    runner: Option<Waker>,
    /// When the runner will next look.
    alarm: Instant,
    pub(super) mending: Mending,
    callers: Places<Option<Waker>, N>,
    /// The runners of the parts that must hear when this one, their rail, wakes or fails to.
    children: Places<Option<Waker>, N>,
}

const NEVER: Instant = Instant::from_micros(u64::MAX);

impl<const N: usize> Wakers<N> {
    pub(super) const fn new() -> Self {
        Self {
            is_runner_here: false,
            was_awake: false,
            refusals: 0,
            runner: None,
            // Due, so that the runner yields first, and the parts on a rail take hold before it sleeps.
            alarm: Instant::ZERO,
            mending: Mending::new(),
            callers: Places::empty(),
            children: Places::empty(),
        }
    }

    /// The runner will wait for the alarm that this turn ends with, and is woken for a sooner one.
    pub(super) fn set_runner(&mut self, waker: &Waker) {
        self.is_runner_here = true;
        register(&mut self.runner, waker);
    }

    pub(super) fn is_runner_due(&self, now: Instant) -> bool {
        self.alarm <= now
    }

    pub(super) fn set_caller(&mut self, place: Place, waker: &Waker) {
        register(self.callers.get_mut(place), waker);
    }

    pub(super) fn forget_caller(&mut self, place: Place) {
        *self.callers.get_mut(place) = None;
    }

    /// Returns whether there was room.
    pub(super) fn add_child(&mut self, waker: &Waker) -> bool {
        // The list fills from the front and is emptied whole, so this finds any earlier entry.
        let fits = |&place: &Place| {
            let entry = self.children.get(place).as_ref();
            entry.is_none_or(|entry| entry.will_wake(waker))
        };
        let place = Places::<(), N>::all().find(fits);
        if let Some(place) = place {
            register(self.children.get_mut(place), waker);
        }
        place.is_some()
    }

    #[cold]
    fn wake_refused<P: Policy>(&mut self, part: &Part<P, N>) {
        self.refusals = part.refusals();
        for place in Places::<(), N>::all().filter(|&place| part.is_next(place)) {
            wake(self.callers.get_mut(place));
        }
        self.wake_children();
    }

    fn wake_children(&mut self) {
        Places::<(), N>::all().for_each(|place| wake(self.children.get_mut(place)));
    }

    #[inline]
    fn notify<P: Policy>(&mut self, part: &Part<P, N>, alarm: Instant) {
        if self.refusals != part.refusals() {
            self.wake_refused(part);
        }
        let was_awake = core::mem::replace(&mut self.was_awake, part.is_awake());
        if self.was_awake && !was_awake && self.children.get(Place(0)).is_some() {
            self.wake_children();
        }
        if let Some(place) = part.next_caller() {
            wake(self.callers.get_mut(place));
        }
        // A later alarm can wait until the runner's own: then a burst of uses wakes it only once.
        if core::mem::take(&mut self.is_runner_here) {
            self.alarm = alarm;
        } else if alarm < self.alarm {
            self.alarm = alarm;
            if let Some(runner) = &self.runner {
                runner.wake_by_ref();
            }
        }
    }
}

fn register(entry: &mut Option<Waker>, waker: &Waker) {
    if !entry.as_ref().is_some_and(|entry| entry.will_wake(waker)) {
        *entry = Some(waker.clone());
    }
}

fn wake(entry: &mut Option<Waker>) {
    if let Some(waker) = entry.take() {
        waker.wake();
    }
}

impl<C: Supply, const N: usize> Host<N> for Async<C> {
    type Wakers = Wakers<N>;

    #[inline]
    fn now(&self) -> Instant {
        self.0.clock().now()
    }

    #[inline]
    fn join<P: Policy>(&self, part: &mut Part<P, N>, wakers: &Wakers<N>) {
        self.0.power(part, wakers.runner.as_ref());
    }

    // One copy for all kinds of turn saves 0.7 KB on a Cortex-M4.
    #[inline(never)]
    fn notify<P: Policy>(&self, part: &mut Part<P, N>, wakers: &mut Wakers<N>) -> Option<Instant> {
        let for_rail = self.0.power(part, wakers.runner.as_ref());
        let alarm = Instant::earliest(wakers.mending.poll_at(part), for_rail);
        wakers.notify(part, alarm.unwrap_or(NEVER));
        alarm
    }
}
