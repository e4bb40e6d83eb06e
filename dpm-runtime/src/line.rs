//! The callers that wait for a part, each in a place of its own.

use core::num::NonZeroU64;
use dpm_traits::{Demand, Duration, Instant, Priority, Source, Waiting};

/// A caller's place among those who wait for a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place(pub u8);

/// Why those who waited for a wake were sent away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The part's resume failed.
    Failed,
    /// The part's resume was not finished in time.
    TimedOut,
    /// A rail above the part did not wake.
    Rail,
}

/// A value for each of `N` places, and for one more that is kept for an urgent caller.
#[derive(Debug)]
pub struct Places<T, const N: usize> {
    spare: T,
    usual: [T; N],
}

impl<T, const N: usize> Places<Option<T>, N> {
    pub const fn empty() -> Self {
        const { assert!(N < 255, "at most 254 callers can wait") };
        Self {
            spare: None,
            usual: [const { None }; N],
        }
    }
}

impl<T, const N: usize> Places<T, N> {
    const SPARE: Place = Place(N as u8);

    pub fn all() -> impl Iterator<Item = Place> {
        (0..N + 1).map(|index| Place(index as u8))
    }

    pub fn get(&self, place: Place) -> &T {
        self.usual.get(usize::from(place.0)).unwrap_or(&self.spare)
    }

    pub fn get_mut(&mut self, place: Place) -> &mut T {
        let index = usize::from(place.0);
        self.usual.get_mut(index).unwrap_or(&mut self.spare)
    }
}

/// A [`Waiting`], and what the line adds to it.
#[derive(Clone, Copy, Debug)]
struct Caller {
    since: Instant,
    /// In microseconds, plus one. An `Option<Duration>` would make each place a third larger.
    deadline: Option<NonZeroU64>,
    /// Its last use failed, so it waits behind all whose uses have not.
    is_retry: bool,
    priority: Priority,
    source: Option<Source>,
    /// Counts arrivals, to order those within one tick of a coarse clock.
    number: u8,
    refusal: Option<Refusal>,
}

impl Caller {
    fn waiting(&self) -> Waiting {
        let mut demand = Demand::from(self.priority);
        demand.deadline = (self.deadline).map(|stored| Duration::from_micros(stored.get() - 1));
        demand.source = self.source;
        Waiting {
            since: self.since,
            demand,
        }
    }
}

/// A caller keeps its place until it leaves, even after it has been refused.
#[derive(Debug)]
pub struct Line<const N: usize> {
    /// Those who have not been refused.
    waiting: u8,
    /// How many of those are retries.
    retries: u8,
    arrivals: u8,
    places: Places<Option<Caller>, N>,
}

impl<const N: usize> Line<N> {
    pub const fn new() -> Self {
        Self {
            waiting: 0,
            retries: 0,
            arrivals: 0,
            places: Places::empty(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting == 0
    }

    pub fn vacancy(&self, priority: Priority) -> Option<Place> {
        let spare = Places::<(), N>::SPARE;
        if priority == Priority::Urgent && self.places.spare.is_none() {
            return Some(spare);
        }
        let index = self.places.usual.iter().position(Option::is_none)?;
        Some(Place(index as u8))
    }

    pub fn enter(&mut self, place: Place, since: Instant, demand: Demand, is_retry: bool) {
        self.waiting = self.waiting.wrapping_add(1);
        self.retries = self.retries.wrapping_add(is_retry.into());
        self.arrivals = self.arrivals.wrapping_add(1);
        *self.places.get_mut(place) = Some(Caller {
            since,
            deadline: (demand.deadline)
                .map(|span| NonZeroU64::MIN.saturating_add(span.as_micros())),
            is_retry,
            priority: demand.priority,
            source: demand.source,
            number: self.arrivals,
            refusal: None,
        });
    }

    /// Frees the place, and returns its request unless that had been refused.
    #[inline]
    pub fn leave(&mut self, place: Place) -> Option<Waiting> {
        let waiting = self.stop_waiting(place);
        *self.places.get_mut(place) = None;
        waiting
    }

    /// Leaves word for the caller in this place, and returns its request, if one waits there.
    pub fn refuse(&mut self, place: Place, refusal: Refusal) -> Option<Waiting> {
        let waiting = self.stop_waiting(place)?;
        self.places.get_mut(place).as_mut()?.refusal = Some(refusal);
        Some(waiting)
    }

    pub fn refusal(&self, place: Place) -> Option<Refusal> {
        self.places.get(place).as_ref()?.refusal
    }

    pub fn requests(&self) -> impl Iterator<Item = Waiting> {
        Places::<(), N>::all().filter_map(|place| self.request(place))
    }

    pub fn is_retry(&self, place: Place) -> bool {
        self.caller(place).is_some_and(|caller| caller.is_retry)
    }

    pub fn has_only_retries(&self) -> bool {
        self.waiting == self.retries
    }

    /// The next to be served.
    pub fn first(&self) -> Option<Place> {
        // The usual case: one call of `get`.
        let spare = Places::<(), N>::SPARE;
        if self.waiting == 1 && self.caller(spare).is_some() {
            return Some(spare);
        }
        let mut first = None;
        for place in Places::<(), N>::all() {
            if let Some(caller) = self.caller(place)
                && first.is_none_or(|(_, other)| self.is_ahead(caller, other))
            {
                first = Some((place, caller));
            }
        }
        first.map(|(place, _)| place)
    }

    fn is_ahead(&self, one: &Caller, other: &Caller) -> bool {
        let rank = |caller: &Caller| (caller.is_retry, caller.waiting().rank(), caller.since);
        let age = |caller: &Caller| self.arrivals.wrapping_sub(caller.number);
        (rank(one), age(other)) < (rank(other), age(one))
    }

    #[inline]
    fn stop_waiting(&mut self, place: Place) -> Option<Waiting> {
        let caller = *self.caller(place)?;
        self.waiting = self.waiting.wrapping_sub(1);
        self.retries = self.retries.wrapping_sub(caller.is_retry.into());
        Some(caller.waiting())
    }

    fn request(&self, place: Place) -> Option<Waiting> {
        self.caller(place).map(Caller::waiting)
    }

    fn caller(&self, place: Place) -> Option<&Caller> {
        let caller = self.places.get(place).as_ref();
        caller.filter(|caller| caller.refusal.is_none())
    }
}
