//! The callers that wait for a part, each in a place of its own.

use dpm_traits::{Instant, Priority, Waiting};

/// A caller's place among those who wait for a part: its index, or one past the last for the place
/// that is kept for an urgent caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place(pub u8);

/// Why a caller that waited for a wake was sent away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The part's resume failed.
    Failed,
    /// The part's resume was not finished in time.
    TimedOut,
    /// A rail above the part did not wake.
    Rail,
    /// Wakes are forbidden, and it could wait no longer.
    Forbidden,
}

/// The memory for one place.
#[derive(Clone, Copy, Debug)]
pub struct Slot(Option<Caller>);

impl Slot {
    /// One that nobody waits in.
    pub const EMPTY: Self = Self(None);
}

/// An array or a slice of [`Slot`]s. At most 254 are used.
pub trait Places: AsRef<[Slot]> + AsMut<[Slot]> {}

impl<S: AsRef<[Slot]> + AsMut<[Slot]>> Places for S {}

/// How a caller came to wait. Each kind is served after those above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Usual,
    /// It arrived after an order to serve those who wait, which it must not prolong.
    Latecomer,
    /// It had the driver, and gave it up for others.
    GaveWay,
    /// Its last use failed.
    Retry,
}

#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub request: Waiting,
    pub kind: Kind,
    /// Counts arrivals, and wraps.
    number: u16,
    refusal: Option<Refusal>,
}

impl Caller {
    /// When it is or becomes urgent; the end of time if it has no deadline.
    pub fn urgent_at(&self) -> Instant {
        Instant::from_micros(self.request.rank())
    }

    fn is_ahead_of(&self, other: &Self) -> bool {
        let (own, others) = (self.urgent_at(), other.urgent_at());
        if self.kind != other.kind {
            self.kind < other.kind
        } else if own != others {
            own < others
        } else {
            (self.number.wrapping_sub(other.number) as i16) < 0
        }
    }
}

/// A caller keeps its place until it leaves, even after it has been refused.
#[derive(Debug)]
#[repr(C)]
pub struct Line<S> {
    /// Those who have not been refused.
    waiting: u8,
    arrivals: u16,
    spare: Slot,
    slots: S,
}

impl<S: Places> Line<S> {
    pub const fn new(slots: S) -> Self {
        Self {
            waiting: 0,
            arrivals: 0,
            spare: Slot::EMPTY,
            slots,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting == 0
    }

    pub fn places(&self) -> impl Iterator<Item = Place> + use<S> {
        (0..self.spare_place().0 + 1).map(Place)
    }

    pub fn vacancy(&self, priority: Priority) -> Option<Place> {
        let spare = self.spare_place();
        if priority == Priority::Urgent && self.spare.0.is_none() {
            return Some(spare);
        }
        (0..spare.0)
            .map(Place)
            .find(|&place| self.slot(place).is_none())
    }

    pub fn enter(&mut self, place: Place, request: Waiting, kind: Kind) {
        self.waiting = self.waiting.wrapping_add(1);
        self.arrivals = self.arrivals.wrapping_add(1);
        *self.slot_mut(place) = Some(Caller {
            request,
            kind,
            number: self.arrivals,
            refusal: None,
        });
    }

    /// Ends the caller's wait. With a refusal, it keeps its place until it has heard.
    pub fn remove(&mut self, place: Place, refusal: Option<Refusal>) {
        self.waiting = self
            .waiting
            .wrapping_sub(self.caller(place).is_some().into());
        match self.slot_mut(place) {
            Some(caller) if refusal.is_some() => caller.refusal = refusal,
            slot => *slot = None,
        }
    }

    pub fn refusal(&self, place: Place) -> Option<Refusal> {
        self.slot(place).as_ref()?.refusal
    }

    /// The caller that waits in this place.
    pub fn caller(&self, place: Place) -> Option<&Caller> {
        self.slot(place)
            .as_ref()
            .filter(|caller| caller.refusal.is_none())
    }

    pub fn callers(&self) -> impl Iterator<Item = &Caller> {
        self.places().filter_map(|place| self.caller(place))
    }

    /// Whether a caller of this kind, or of one that is served sooner, waits.
    pub fn has(&self, kind: Kind) -> bool {
        !self.is_empty() && self.callers().any(|caller| caller.kind <= kind)
    }

    pub fn admit_latecomers(&mut self) {
        for place in self.places() {
            match self.slot_mut(place) {
                Some(caller) if caller.kind == Kind::Latecomer => caller.kind = Kind::Usual,
                _ => {}
            }
        }
    }

    /// The next to be served.
    pub fn first(&self) -> Option<Place> {
        let mut first: Option<(Place, &Caller)> = None;
        for place in self.places() {
            if let Some(caller) = self.caller(place)
                && first.is_none_or(|(_, other)| caller.is_ahead_of(other))
            {
                first = Some((place, caller));
            }
        }
        first.map(|(place, _)| place)
    }

    fn spare_place(&self) -> Place {
        Place(self.slots.as_ref().len().min(254) as u8)
    }

    fn slot(&self, place: Place) -> &Option<Caller> {
        let slot = self.slots.as_ref().get(usize::from(place.0));
        &slot.filter(|_| place.0 < 254).unwrap_or(&self.spare).0
    }

    fn slot_mut(&mut self, place: Place) -> &mut Option<Caller> {
        let slot = self.slots.as_mut().get_mut(usize::from(place.0));
        &mut slot.filter(|_| place.0 < 254).unwrap_or(&mut self.spare).0
    }
}
