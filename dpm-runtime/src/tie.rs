//! What joins a part's manager to that of the rail which powers it.

use core::borrow::Borrow;
use dpm_traits::{Device, Duration, Fault, Instant, Policy, PowerManager, Reason, State};

/// Keeps a rail awake for one part on it, and that part asleep until the rail is awake.
///
/// [`Managed`](crate::Managed) has one built in. Use this to join two plain managers, as the
/// simulator does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tie {
    holds: bool,
}

impl Tie {
    /// The reason for the lock that each part holds on its rail.
    pub const REASON: Reason = Reason::of::<7>();

    /// A tie that does not yet hold its rail.
    pub const fn new() -> Self {
        Self { holds: false }
    }

    /// The longest that `rail` can take to be awake: when it is asked just as it begins to sleep.
    pub fn lead(rail: &Device) -> Duration {
        let longest = |(state, depth): (&dpm_traits::SleepState, u8)| {
            let late = rail.late_wakes(depth).map(|late| late.wake.time);
            state.entry.time + rail.min_time(depth) + late.fold(state.wake.time, Duration::max)
        };
        let states = rail.sleep_states().iter().zip(0..=rail.deepest());
        states.map(longest).fold(Duration::ZERO, Duration::max)
    }

    /// Whether the part holds its lock on the rail.
    pub const fn holds(&self) -> bool {
        self.holds
    }

    /// Brings both managers into line, and returns when to do so again if neither changes first.
    ///
    /// Call it before the first poll and after each change to either manager, then poll both.
    /// `lead` is the sum of [`lead`](Self::lead) for the rail and every rail above it.
    ///
    /// The part holds the rail from `lead` before its planned wake, so that deadlines are met,
    /// until it is asleep again. Once it has let go, it goes no deeper.
    pub fn update<P: Policy, D: Borrow<Device>, Q: Policy, E: Borrow<Device>>(
        &mut self,
        now: Instant,
        part: &mut PowerManager<P, D>,
        rail: &mut PowerManager<Q, E>,
        lead: Duration,
    ) -> Option<Instant> {
        self.update_or_keep(now, part, rail, lead, false)
    }

    /// With `keep`, the rail is held even if the part is asleep.
    pub(crate) fn update_or_keep<P: Policy, D: Borrow<Device>, Q: Policy, E: Borrow<Device>>(
        &mut self,
        now: Instant,
        part: &mut PowerManager<P, D>,
        rail: &mut PowerManager<Q, E>,
        lead: Duration,
        keep: bool,
    ) -> Option<Instant> {
        let is_on = !matches!(part.state(), State::Asleep(_));
        let wake_at = part.wake_at();
        let hold_at = wake_at.map(|at| at - lead);
        let has_come = |at: Option<Instant>| at.is_some_and(|at| at <= now);

        match (self.holds, keep || is_on || has_come(hold_at)) {
            (false, true) => self.holds = rail.lock(now, Self::REASON).is_ok(),
            (true, false) => {
                _ = rail.unlock(now, Self::REASON);
                self.holds = false;
            }
            _ => {}
        }
        let may_wake = self.holds && is_surely_awake(rail) && has_come(wake_at);
        part.set_powered(now, is_on || may_wake);

        let next = if self.holds { wake_at } else { hold_at };
        next.filter(|&at| at > now)
    }
}

/// After a sleep that was never confirmed, a device counts as idle but may be asleep.
#[inline]
pub(crate) fn is_surely_awake<P: Policy, D: Borrow<Device>>(manager: &PowerManager<P, D>) -> bool {
    manager.state().is_awake() && manager.fault() != Some(Fault::SleepUnconfirmed)
}
