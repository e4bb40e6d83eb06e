//! What joins a part's manager to that of the rail which powers it.

use core::borrow::Borrow;
use core::mem::replace;
use dpm_traits::{
    Device, Duration, Energy, Instant, Policy, PowerManager, Reason, State, Transition,
};

/// Keeps a rail awake for one part on it, and that part asleep until the rail is awake.
///
/// [`Managed`](crate::Managed) has one built in. Use this to join two plain managers, as the
/// simulator does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tie {
    holds: bool,
    /// The part has been told that it has lost power.
    is_cut: bool,
    /// The rail has been told what that costs the part.
    has_told_penalty: bool,
}

impl Tie {
    /// The reason for the lock that each part holds on its rail.
    pub const REASON: Reason = Reason::of::<7>();

    /// A tie that does not yet hold its rail.
    pub const fn new() -> Self {
        Self {
            holds: false,
            is_cut: false,
            has_told_penalty: false,
        }
    }

    /// The longest that `rail` can take to be awake: when it is asked just as it begins to sleep.
    pub fn lead(rail: &Device) -> Duration {
        let longest = |(state, depth): (&dpm_traits::SleepState, u8)| {
            let late = rail.late_wakes(depth).map(|late| late.wake.time);
            let wakes = late.chain(rail.refresh(depth).map(|refresh| refresh.wake.time));
            state.entry.time + rail.min_time(depth) + wakes.fold(state.wake.time, Duration::max)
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
    /// - The part holds the rail from early enough to meet its deadlines, until it is asleep again.
    ///   Once it has let go, it goes no deeper.
    /// - It holds on while a lock on its depth, or its maximum wait, rules out a cold wake or its
    ///   deepest state.
    /// - While the rail is asleep the part draws nothing, and its next wake is cold. The rail's policy
    ///   is told what that costs.
    pub fn update<P: Policy, D: Borrow<Device>, Q: Policy, E: Borrow<Device>>(
        &mut self,
        now: Instant,
        part: &mut PowerManager<P, D>,
        rail: &mut PowerManager<Q, E>,
        lead: Duration,
    ) -> Option<Instant> {
        self.set_cut(now, part, matches!(rail.state(), State::Asleep(_)));
        self.hold(now, part, rail, lead, None, rail.is_surely_awake())
    }

    pub(crate) fn set_cut<P: Policy, D: Borrow<Device>>(
        &mut self,
        now: Instant,
        part: &mut PowerManager<P, D>,
        is_cut: bool,
    ) {
        match (replace(&mut self.is_cut, is_cut), is_cut) {
            (false, true) => part.lose_power(now),
            (true, false) => part.regain_power(now),
            _ => {}
        }
    }

    /// Takes or releases the rail, as the part's manager needs unless `need` says otherwise.
    /// The part `has_power` if its rail and all above that are awake.
    pub(crate) fn hold<P: Policy, D: Borrow<Device>, Q: Policy, E: Borrow<Device>>(
        &mut self,
        now: Instant,
        part: &mut PowerManager<P, D>,
        rail: &mut PowerManager<Q, E>,
        lead: Duration,
        need: Option<bool>,
        has_power: bool,
    ) -> Option<Instant> {
        let cold = part.device().cold_wake();
        if !replace(&mut self.has_told_penalty, true) {
            add_penalty(now, rail, cold, part.device());
        }
        let is_on = !matches!(part.state(), State::Asleep(_));
        // A loss of power counts as the deepest state, which it would be woken from if forbidden.
        let is_impatient = part.limits().max_wait().is_some_and(|cap| cap < cold.time)
            || !(part.limits()).allows_depth(part.device(), part.device().deepest());
        let wake_at = part.wake_at();
        // If the rail has not fallen yet, it still may, and the wake must then start sooner.
        let hold_at = wake_at.map(|at| at - lead - (cold.time - part.next_wake().time));
        let has_come = |at: Option<Instant>| at.is_some_and(|at| at <= now);
        let needs_rail = is_on || is_impatient || part.is_depth_locked() || has_come(hold_at);

        match (self.holds, need.unwrap_or(needs_rail)) {
            (false, true) => self.holds = rail.lock(now, Self::REASON).is_ok(),
            (true, false) => {
                _ = rail.unlock(now, Self::REASON);
                self.holds = false;
            }
            _ => {}
        }
        let may_wake = self.holds && has_power && has_come(wake_at);
        part.set_powered(now, is_on || may_wake);

        let next = if self.holds { wake_at } else { hold_at };
        next.filter(|&at| at > now)
    }
}

/// Adds to the rail's penalty what a cold wake of `part` takes beyond its usual one.
fn add_penalty<Q: Policy, E: Borrow<Device>>(
    now: Instant,
    rail: &mut PowerManager<Q, E>,
    cold: Transition,
    part: &Device,
) {
    let (usual, others) = (
        part.sleep_state(part.deepest()).wake,
        rail.context().wake_penalty(),
    );
    if cold != usual {
        let time = others.time + (cold.time - usual.time);
        let more = (cold.energy.as_picojoules()).saturating_sub(usual.energy.as_picojoules());
        let energy = Energy::from_picojoules(others.energy.as_picojoules().saturating_add(more));
        rail.set_wake_penalty(now, Transition { time, energy });
    }
}
