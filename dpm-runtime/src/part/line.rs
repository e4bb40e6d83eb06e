//! The callers that wait for a part, each in a place of its own.

use super::link::NEVER;
use core::cmp::Reverse;
use core::mem::replace;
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
pub struct Slot(Content);

impl Slot {
    /// One that nobody waits in.
    pub const EMPTY: Self = Self(Content::Empty);
}

#[derive(Clone, Copy, Debug)]
enum Content {
    Empty,
    Waiting(Caller),
    /// A caller keeps its place until it has heard why.
    Refused(Refusal),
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
}

impl Caller {
    /// When it is or becomes urgent; the end of time if it has no deadline.
    pub fn urgent_at(&self) -> Instant {
        Instant::from_micros(self.request.rank())
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct Line<S> {
    /// The next to be served. This and `urgent_at` are asked for far more often than they change.
    first: Option<(Place, Kind)>,
    arrivals: u16,
    urgent_at: Instant,
    spare: Slot,
    slots: S,
}

impl<S: Places> Line<S> {
    pub const fn new(slots: S) -> Self {
        Self {
            first: None,
            arrivals: 0,
            urgent_at: NEVER,
            spare: Slot::EMPTY,
            slots,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// The next to be served.
    pub fn first(&self) -> Option<Place> {
        self.first.map(|(place, _)| place)
    }

    /// When the soonest of them is or becomes urgent.
    pub fn urgent_at(&self) -> Instant {
        self.urgent_at
    }

    pub fn places(&self) -> impl Iterator<Item = Place> + use<S> {
        (0..self.spare_place().0 + 1).map(Place)
    }

    pub fn vacancy(&self, priority: Priority) -> Option<Place> {
        let spare = self.spare_place();
        let is_empty = |place: &Place| matches!(self.slot(*place), Content::Empty);
        if priority == Priority::Urgent && is_empty(&spare) {
            return Some(spare);
        }
        (0..spare.0).map(Place).find(is_empty)
    }

    pub fn enter(&mut self, place: Place, request: Waiting, kind: Kind) {
        self.arrivals = self.arrivals.wrapping_add(1);
        *self.slot_mut(place) = Content::Waiting(Caller {
            request,
            kind,
            number: self.arrivals,
        });
        self.survey();
    }

    /// Ends the wait of the caller in this place, and returns it.
    pub fn remove(&mut self, place: Place, refusal: Option<Refusal>) -> Option<Caller> {
        let rest = refusal.map_or(Content::Empty, Content::Refused);
        let Content::Waiting(caller) = replace(self.slot_mut(place), rest) else {
            return None;
        };
        self.survey();
        Some(caller)
    }

    pub fn refusal(&self, place: Place) -> Option<Refusal> {
        match self.slot(place) {
            Content::Refused(refusal) => Some(*refusal),
            _ => None,
        }
    }

    pub fn caller(&self, place: Place) -> Option<&Caller> {
        match self.slot(place) {
            Content::Waiting(caller) => Some(caller),
            _ => None,
        }
    }

    pub fn callers(&self) -> impl Iterator<Item = &Caller> {
        self.places().filter_map(|place| self.caller(place))
    }

    /// Whether a caller of this kind, or of one that is served sooner, waits.
    pub fn has(&self, kind: Kind) -> bool {
        self.first.is_some_and(|(_, first)| first <= kind)
    }

    pub fn admit_latecomers(&mut self) {
        for place in self.places() {
            if let Content::Waiting(caller) = self.slot_mut(place)
                && caller.kind == Kind::Latecomer
            {
                caller.kind = Kind::Usual;
            }
        }
        self.survey();
    }

    fn survey(&mut self) {
        let (mut first, mut urgent_at) = (None, NEVER);
        for place in self.places() {
            if let Some(caller) = self.caller(place) {
                // Those who came sooner have had more arrivals since.
                let age = Reverse(self.arrivals.wrapping_sub(caller.number));
                let order = (caller.kind, caller.urgent_at(), age);
                urgent_at = urgent_at.min(order.1);
                if first.is_none_or(|(_, best)| order < best) {
                    first = Some((place, order));
                }
            }
        }
        self.first = first.map(|(place, (kind, ..))| (place, kind));
        self.urgent_at = urgent_at;
    }

    fn spare_place(&self) -> Place {
        Place(self.slots.as_ref().len().min(254) as u8)
    }

    fn slot(&self, place: Place) -> &Content {
        let slot = self.slots.as_ref().get(usize::from(place.0));
        &slot.filter(|_| place.0 < 254).unwrap_or(&self.spare).0
    }

    fn slot_mut(&mut self, place: Place) -> &mut Content {
        let slot = self.slots.as_mut().get_mut(usize::from(place.0));
        &mut slot.filter(|_| place.0 < 254).unwrap_or(&mut self.spare).0
    }
}
