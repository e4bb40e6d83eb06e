//! What the state machine remembers: the device's state, its users, and the next action.

use crate::event::Override;
use crate::state::State;
use crate::time::{Duration, Instant};
use serde::{Deserialize, Serialize};

pub(crate) const NEVER: Instant = Instant::from_micros(u64::MAX);

/// What happens at the deadline. Snapshots store these by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Action {
    Nothing,
    Serve,
    /// The policy has not yet been asked.
    Start,
    Sleep,
    Wake,
    /// Stop waiting for a transition to be confirmed.
    TimeOut,
    /// Serve a request that has failed before.
    Retry,
    /// End a timed lock.
    Release,
    /// Wake a device that never confirmed its sleep.
    Rouse,
}

/// One of a [`Status`]'s yes-or-no facts.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// Something other than the hold may bend a plan. While this is off, no layer need be asked.
    Restricted = 1,
    /// A request that waits for the wake must not be held.
    Urgent = 1 << 1,
    /// A request that waits for the wake has a deadline.
    SomeDated = 1 << 2,
    /// All of them have.
    AllDated = 1 << 3,
    /// The locks count as one of the pending uses.
    Locked = 1 << 4,
    /// The request in service has failed before.
    Retrying = 1 << 5,
    /// The policy left its timer in the past.
    TimerStalled = 1 << 6,
    /// A wake that nothing waits for has fallen due while the rail was off.
    WakeOwed = 1 << 7,
    /// The device's rail is off.
    Unpowered = 1 << 8,
    /// The service in progress was commanded before a snapshot was resumed.
    Inherited = 1 << 9,
}

/// The flags from here up describe the manager's surroundings, and are not saved.
const UNSAVED: u16 = Flag::Unpowered as u16;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
pub(crate) struct Flags(u16);

impl From<u8> for Flags {
    fn from(saved: u8) -> Self {
        Self(saved.into())
    }
}

impl From<Flags> for u8 {
    fn from(flags: Flags) -> Self {
        (flags.0 % UNSAVED) as u8
    }
}

/// `resting` is a depth, or this plus the depth of a sleep that was never confirmed, or `AWAKE`.
const DOUBTED: u8 = 0x80;
const AWAKE: u8 = u8::MAX;

/// The order is for Thumb, whose short loads reach bytes up to offset 31. The few fields that only
/// layers use take what would otherwise be padding.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Status {
    pub state: State,
    pub action: Action,
    /// The limit that bent the plan, if any.
    pub cause: Option<Override>,
    /// The state that a planned sleep enters.
    pub depth: u8,
    resting: u8,
    flags: Flags,
    /// The uses that wait or are in progress: requests, and one for all locks.
    pub pending: u32,
    /// `u32::MAX` if the queue is unbounded.
    #[serde(skip)]
    pub capacity: u32,
    pub now: Instant,
    pub deadline: Instant,
    /// When `state` began.
    pub since: Instant,
    /// When `pending` last became zero, or last ceased to be.
    pub pending_since: Instant,
}

impl Status {
    pub const fn new(now: Instant) -> Self {
        Self {
            state: State::Idle,
            action: Action::Start,
            cause: None,
            depth: 0,
            resting: AWAKE,
            flags: Flags(Flag::Restricted as u16),
            pending: 0,
            capacity: u32::MAX,
            now,
            deadline: now,
            since: now,
            pending_since: now,
        }
    }

    #[inline(always)]
    pub fn is(&self, flag: Flag) -> bool {
        self.flags.0 & flag as u16 != 0
    }

    #[inline(always)]
    pub fn set(&mut self, flag: Flag, on: bool) {
        self.flags.0 = self.flags.0 & !(flag as u16) | if on { flag as u16 } else { 0 };
    }

    /// The sleep state that the device has reached and not yet left.
    #[inline(always)]
    pub fn resting(&self) -> Option<u8> {
        (self.resting < DOUBTED).then_some(self.resting)
    }

    /// The sleep state that the device may be in, though it counts as idle.
    #[inline(always)]
    pub fn doubted(&self) -> Option<u8> {
        (DOUBTED..AWAKE)
            .contains(&self.resting)
            .then_some(self.resting % DOUBTED)
    }

    /// The depth that is reached or doubted, or else one beyond the deepest.
    #[inline(always)]
    pub fn last_depth(&self) -> u8 {
        self.resting % DOUBTED
    }

    #[inline(always)]
    pub fn doubt(&mut self, depth: u8) {
        self.resting = DOUBTED | depth;
    }

    #[inline(always)]
    pub fn set_resting(&mut self, depth: Option<u8>) {
        self.resting = depth.unwrap_or(AWAKE);
    }

    /// The pending uses that are requests.
    #[inline]
    pub fn requests(&self) -> u32 {
        self.pending.wrapping_sub(self.is(Flag::Locked).into())
    }

    /// Sets the number of pending uses.
    #[inline(always)]
    pub fn set_pending(&mut self, pending: u32) {
        if self.pending == 0 || pending == 0 {
            self.pending_since = self.now;
        }
        self.pending = pending;
    }

    /// Whether the plan is a wake that was kept back because the device's rail was off.
    pub fn awaits_power(&self) -> bool {
        self.action == Action::Nothing
            && matches!(self.state, State::Asleep(_))
            && self.deadline != NEVER
    }

    /// The number of requests at which a hold ends.
    #[inline]
    pub fn batch_limit(&self) -> u32 {
        self.capacity.div_ceil(2)
    }

    #[inline(always)]
    pub fn time_in_state(&self) -> Duration {
        between(self.since, self.now)
    }

    #[inline(always)]
    pub fn plan(&mut self, action: Action, at: Instant) {
        (self.action, self.cause, self.deadline) = (action, None, at);
    }

    /// Plans [`Action::Serve`] or [`Action::Nothing`], for which the deadline means nothing.
    #[inline(always)]
    pub fn plan_untimed(&mut self, action: Action) {
        (self.action, self.cause) = (action, None);
    }

    #[inline(always)]
    pub fn plan_nothing(&mut self) {
        self.plan_untimed(Action::Nothing);
    }

    /// A plan for never is no plan.
    #[inline(always)]
    pub fn drop_endless_plan(&mut self) {
        if self.deadline == NEVER {
            self.action = Action::Nothing;
        }
    }

    /// Puts the plan off until `at`, if it was sooner.
    #[inline(never)]
    pub fn delay(&mut self, cause: Override, at: Instant) {
        if at > self.deadline {
            (self.cause, self.deadline) = (Some(cause), at);
        }
    }

    /// Brings the plan forward to `at`, unless it is due already.
    #[inline(never)]
    pub fn hasten(&mut self, cause: Override, at: Instant) {
        if at < self.deadline && self.now < self.deadline {
            (self.cause, self.deadline) = (Some(cause), at);
        }
    }
}

/// A status with what the layers `L` remember.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Record<L> {
    pub status: Status,
    pub layers: L,
}

/// `later - earlier` for instants known to be in order. Saturating takes three times the instructions.
#[inline(always)]
pub(crate) fn between(earlier: Instant, later: Instant) -> Duration {
    Duration::from_micros(later.as_micros().wrapping_sub(earlier.as_micros()))
}

/// `at + span`, for paths that are seldom taken. On a 32-bit core a call is a fifth of the size.
#[inline(never)]
pub(crate) fn after(at: Instant, span: Duration) -> Instant {
    at + span
}
