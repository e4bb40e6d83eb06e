//! What a part remembers, and how it keeps its manager to what has been seen.

use super::line::{Line, Places, Slot};
use super::link::{History, Order, Orders, Parts, RailLink};
use core::borrow::Borrow;
use dpm_traits::{Activity, Demand, Device, Instant, Policy, PowerManager, State, Waiting};

/// A state that the part has reached without being told to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// It is awake.
    Awake,
    /// It is in the sleep state of this depth.
    Asleep(u8),
    /// It may be in any state, as after a reset. It is resumed before its next use, and suspended if
    /// it has none. A manager that has been told that it is asleep is believed.
    Unknown,
}

/// Who has the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum User {
    Nobody,
    Caller,
    Suspend,
    Resume,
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
pub struct Part<P, const N: usize, D = &'static Device, S = [Slot; N]> {
    pub(super) user: User,
    has_started: bool,
    /// Kept until nobody has the driver.
    pub(super) found: Option<Found>,
    /// The hardware may be in any state, until a transition succeeds.
    pub(super) is_unknown: bool,
    /// It is to be suspended without asking the policy.
    pub(super) owes_sleep: bool,
    pub(super) wakes_with_rail: bool,
    /// A caller that could not wait has found the driver in use.
    pub(super) has_turned_away: bool,
    /// The user's own locks for the reason that the parts on a rail use.
    pub(super) own_locks: u8,
    /// What it does while it is locked awake and serves nobody.
    pub(super) background: Option<Activity>,
    pub(super) own_orders: Orders,
    /// Its own, and those of its rails.
    pub(super) orders: Orders,
    pub(super) history: History,
    pub(super) rail: RailLink,
    pub(super) parts: Parts,
    /// The time of the last call.
    pub(super) now: Instant,
    /// That of the caller who has the driver.
    pub(super) request: Waiting,
    /// When that caller began its present activity.
    pub(super) busy_since: Instant,
    pub(super) line: Line<S>,
    pub(super) manager: PowerManager<P, D>,
}

impl<P: Policy, const N: usize, D: Borrow<Device>> Part<P, N, D> {
    /// A part in the state that `manager` believes it to be in. Requests that the manager counts,
    /// say from a snapshot, have no callers any more, and are counted as lost.
    pub const fn new(manager: PowerManager<P, D>) -> Self {
        const { assert!(N < 255, "at most 254 callers can wait") };
        Self::with_places(manager, [Slot::EMPTY; N])
    }

    /// As [`found`](Self::found) and [`set_wakes_with_rail`](Self::set_wakes_with_rail) on a new
    /// part, for a `static`.
    pub(crate) const fn starting(mut self, found: Option<Found>, wakes_with_rail: bool) -> Self {
        (self.found, self.wakes_with_rail) = (found, wakes_with_rail);
        self
    }
}

impl<P: Policy, const N: usize, D: Borrow<Device>, S: Places> Part<P, N, D, S> {
    /// As [`new`](Part::new), with callers waiting in `places`, which must be empty. `N` is not used.
    #[inline(never)]
    pub const fn with_places(manager: PowerManager<P, D>, places: S) -> Self {
        Self {
            user: User::Nobody,
            has_started: false,
            found: None,
            is_unknown: false,
            owes_sleep: false,
            wakes_with_rail: false,
            has_turned_away: false,
            own_locks: 0,
            background: None,
            own_orders: Orders::NONE,
            orders: Orders::NONE,
            history: History::NONE,
            rail: RailLink::NONE,
            parts: Parts::NONE,
            now: Instant::ZERO,
            request: Waiting {
                since: Instant::ZERO,
                demand: Demand::NORMAL,
            },
            busy_since: Instant::ZERO,
            line: Line::new(places),
            manager,
        }
    }

    /// The manager.
    pub fn manager(&self) -> &PowerManager<P, D> {
        &self.manager
    }

    /// The manager, to change its goal, limits and locks. Leave reports and polls to the part.
    pub fn manager_mut(&mut self, now: Instant) -> &mut PowerManager<P, D> {
        self.advance(now);
        &mut self.manager
    }

    /// Whether a caller or a transition has the driver.
    pub fn is_in_use(&self) -> bool {
        self.user != User::Nobody
    }

    /// Whether a transition has the driver.
    pub fn is_in_transition(&self) -> bool {
        matches!(self.user, User::Suspend | User::Resume)
    }

    /// Reports a change of state that nobody asked for. It takes effect once nobody has the driver.
    pub fn found(&mut self, now: Instant, found: Found) {
        self.advance(now);
        self.found = Some(found);
        self.settle();
    }

    /// Begins each call. The first also does what a `const` constructor cannot.
    pub(super) fn advance(&mut self, now: Instant) {
        self.now = now;
        if !self.has_started {
            self.has_started = true;
            if self.manager.pending() > 0 {
                self.manager.set_pending(now, 0);
            }
            self.settle();
        }
    }

    /// Tells the manager what is known of the hardware, unless somebody has the driver.
    pub(super) fn settle(&mut self) {
        if self.is_in_use() {
            return;
        }
        match self.found.take() {
            Some(Found::Awake) => {
                (self.is_unknown, self.owes_sleep) = (false, self.orders.is_to_sleep());
                self.manager.awake(self.now);
            }
            Some(Found::Asleep(depth)) => {
                self.is_unknown = false;
                self.count_fall();
                self.manager.found_asleep(self.now, depth);
            }
            Some(Found::Unknown) => self.is_unknown |= !self.is_asleep(),
            None => {}
        }
        if self.is_unknown || self.orders.is_to_sleep() {
            // A retry may have had its turn, and not yet have taken the driver.
            self.manager.interrupted(self.now);
        }
        if self.is_unknown && matches!(self.manager.state(), State::Idle | State::Asleep(_)) {
            // No policy would put to sleep a part that it takes to be asleep.
            self.owes_sleep |= self.is_asleep();
            self.manager.set_unknown(self.now);
        }
        if self.orders.order == Some(Order::Serve) {
            self.manager.wake_now(self.now);
        }
        self.manager.doing(self.now, self.background);
    }

    pub(super) fn put_down(&mut self) {
        (self.user, self.has_turned_away) = (User::Nobody, false);
        self.settle();
    }

    pub(super) fn count_fall(&mut self) {
        self.history.falls = self.history.falls.wrapping_add(1);
    }

    pub(super) fn is_awake(&self) -> bool {
        self.manager.is_surely_awake() && self.rail.news.is_awake
    }

    pub(super) fn is_asleep(&self) -> bool {
        matches!(self.manager.state(), State::Asleep(_))
    }
}
