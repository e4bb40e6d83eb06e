//! What passes between a rail and the parts on it, and what each side remembers of the other.

use crate::tie::Tie;
use dpm_traits::{Duration, Instant};

pub const NEVER: Instant = Instant::from_micros(u64::MAX);

/// A stage in putting a part to sleep now. It holds for all the parts on a rail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// Serve those who wait, without holding them any longer.
    Serve,
    /// Serve nobody else, and sleep whatever the policy, the limits and the locks say.
    Sleep,
}

/// What a part has been told to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orders {
    pub order: Option<Order>,
    pub forbids_wakes: bool,
}

impl Orders {
    pub const NONE: Self = Self {
        order: None,
        forbids_wakes: false,
    };

    pub fn and(self, other: Self) -> Self {
        Self {
            order: self.order.max(other.order),
            forbids_wakes: self.forbids_wakes || other.forbids_wakes,
        }
    }

    pub fn is_to_sleep(self) -> bool {
        self.order == Some(Order::Sleep)
    }

    pub fn stops_wakes(self) -> bool {
        self.forbids_wakes || self.is_to_sleep()
    }
}

/// Counts that wrap, by which a part notices what its rail has been through since it last looked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct History {
    /// The times that it has, or may have, switched off.
    pub falls: u16,
    /// Wakes that were given up.
    pub failures: u8,
    /// Wakes that timed out, and are tried again for callers with a deadline.
    pub time_outs: u8,
}

impl History {
    pub const NONE: Self = Self {
        falls: 0,
        failures: 0,
        time_outs: 0,
    };
}

/// What the parts on a rail must hear of. Whenever it changes, [`join`](super::Part::join) each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct News {
    pub(super) history: History,
    pub(super) orders: Orders,
    pub(super) is_awake: bool,
    pub(super) is_asleep: bool,
    pub(super) is_unknown: bool,
}

/// A part's side of the link to its rail.
#[derive(Debug)]
pub struct RailLink {
    /// What it last heard. A part on no rail is as one whose rail is always on.
    pub news: News,
    /// Its number among the parts on the rail, once it has been joined.
    pub number: Option<u8>,
    pub tie: Tie,
    /// The rail has fallen while somebody had the driver.
    pub has_fallen: bool,
    /// It has lost power, and the rail has not been awake since.
    pub awaits_power: bool,
    /// Whether the rail counts it among those with callers.
    pub has_callers: bool,
    /// The longest wait for all the rails above.
    pub lead: Duration,
    /// When to join again.
    pub alarm: Instant,
}

impl RailLink {
    pub const NONE: Self = Self {
        news: News {
            history: History::NONE,
            orders: Orders::NONE,
            is_awake: true,
            is_asleep: false,
            is_unknown: false,
        },
        number: None,
        tie: Tie::new(),
        has_fallen: false,
        awaits_power: false,
        has_callers: false,
        lead: Duration::ZERO,
        alarm: NEVER,
    };
}

/// A rail's side of the links to its parts.
#[derive(Debug)]
pub struct Parts {
    /// How many have been joined.
    pub joined: u8,
    /// How many hold the rail.
    pub holding: u8,
    /// How many have callers that wait, of their own or further down.
    pub with_callers: u8,
    /// Which of the first 32 hold the rail: a bit for each number.
    pub holders: u32,
}

impl Parts {
    pub const NONE: Self = Self {
        joined: 0,
        holding: 0,
        with_callers: 0,
        holders: 0,
    };
}
