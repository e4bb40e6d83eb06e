//! A checked description of a part.

use crate::activity::{Activity, ActivityCost, MAX_ACTIVITIES};
use crate::sleep_state::{
    LateWake, MAX_LATE_WAKES, MAX_SLEEP_STATES, Refresh, SleepState, Transition, Upkeep,
};
use crate::time::Duration;
use crate::units::{Energy, Power};
use core::num::NonZeroU32;

/// What a part costs in each state, and to move between them.
///
/// Sleep states are numbered by *depth*, from 0 for the one that draws the most.
///
/// ```
/// use dpm_traits::{Device, Duration, checked};
///
/// static BOARD: Device = checked!(Device::builder()
///     .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
///     .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
///     .build());
/// assert_eq!(BOARD.break_even(), Duration::from_secs(10));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
// C firmware keeps a device in flash with this layout: see `dpm_device_constant` in `dpm-c`.
#[repr(C)]
pub struct Device {
    pub(super) deepest: u8,
    pub(super) deepens_asleep: bool,
    pub(super) has_custom_timeout: bool,
    pub(super) has_custom_back_off: bool,
    pub(super) activity_count: u8,
    pub(super) late_count: u8,
    /// The state that each late wake belongs to.
    pub(super) late_depths: [u8; MAX_LATE_WAKES],
    pub(super) cycles_per_day: Option<NonZeroU32>,
    pub(crate) cycle_period: Duration,
    pub(crate) transition_timeout: Doubling,
    pub(crate) back_off: Doubling,
    pub(super) idle: Power,
    pub(super) busy: Power,
    pub(super) service: Duration,
    pub(super) tail: Duration,
    pub(super) states: [SleepState; MAX_SLEEP_STATES],
    pub(super) late: [LateWake; MAX_LATE_WAKES],
    pub(super) activities: [ActivityCost; MAX_ACTIVITIES],
}

/// A wait that doubles with each failure in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub(crate) struct Doubling {
    pub first: Duration,
    pub longest: Duration,
}

impl Doubling {
    /// Where the defaults stop growing.
    pub const HOUR: Duration = Duration::from_secs(3_600);

    pub fn after(&self, doublings: u8) -> Duration {
        (0..doublings).fold(self.first, |wait, _| self.longest.min(wait + wait))
    }
}

impl Device {
    /// Power while awake with nothing to do.
    pub const fn idle_power(&self) -> Power {
        self.idle
    }

    /// Power while serving.
    pub const fn busy_power(&self) -> Power {
        self.busy
    }

    /// The nominal time to serve one request.
    pub const fn service_time(&self) -> Duration {
        self.service
    }

    /// What each activity takes, by its number, up to the last that was described.
    pub fn activities(&self) -> &[ActivityCost] {
        (self.activities.get(..self.activity_count.into())).unwrap_or_default()
    }

    /// What `activity` takes. With none, or one that was not described, that is the busy power and
    /// the service time.
    #[inline]
    pub fn activity(&self, activity: Option<Activity>) -> ActivityCost {
        let described = activity.and_then(|it| self.activities().get(usize::from(it.number())));
        described.copied().unwrap_or(ActivityCost {
            busy: self.busy,
            service: self.service,
        })
    }

    /// The sleep states, by depth. There is at least one.
    pub const fn sleep_states(&self) -> &[SleepState] {
        self.states
            .split_at(self.deepest as usize % MAX_SLEEP_STATES + 1)
            .0
    }

    /// The sleep state at `depth`, or the deepest if there are not that many.
    #[inline]
    pub const fn sleep_state(&self, depth: u8) -> &SleepState {
        let depth = if depth < self.deepest {
            depth
        } else {
            self.deepest
        };
        &self.states[depth as usize % MAX_SLEEP_STATES]
    }

    /// The depth of the state that draws the least.
    pub const fn deepest(&self) -> u8 {
        self.deepest
    }

    /// The break-even time of the deepest state.
    pub const fn break_even(&self) -> Duration {
        self.sleep_state(self.deepest).break_even
    }

    /// Whether the device can go deeper without waking.
    pub const fn deepens_asleep(&self) -> bool {
        self.deepens_asleep
    }

    /// The sleeps per day that the part is rated for, if it wears.
    pub const fn cycles_per_day(&self) -> Option<u32> {
        match self.cycles_per_day {
            Some(cycles) => Some(cycles.get()),
            None => None,
        }
    }

    /// How long the manager first waits for a transition to be confirmed.
    pub const fn transition_timeout(&self) -> Duration {
        self.transition_timeout.first
    }

    /// How long it waits for a transition after `failures` failures in a row.
    pub fn transition_timeout_after(&self, failures: u8) -> Duration {
        self.transition_timeout.after(failures)
    }

    /// The pause before another attempt, after `failures` failures in a row.
    pub fn back_off(&self, failures: u8) -> Duration {
        self.back_off.after(failures.saturating_sub(1))
    }

    /// The same for a sleep. Nobody waits for that, so by default the pause grows to an hour.
    pub fn sleep_back_off(&self, failures: u8) -> Duration {
        self.sleep_pauses().after(failures.saturating_sub(1))
    }

    pub(crate) fn sleep_pauses(&self) -> Doubling {
        let mut pauses = self.back_off;
        if !self.has_custom_back_off {
            pauses.longest = pauses.longest.max(Doubling::HOUR);
        }
        pauses
    }

    /// The first and the longest pause after a failure, if they are not the defaults.
    pub fn custom_back_off(&self) -> Option<(Duration, Duration)> {
        let custom = self.back_off;
        self.has_custom_back_off
            .then_some((custom.first, custom.longest))
    }

    /// The transition timeout, if it is not the default, which grows after a failure.
    pub fn custom_transition_timeout(&self) -> Option<Duration> {
        self.has_custom_timeout
            .then_some(self.transition_timeout.first)
    }

    /// Whether it has no tail, late wake, refresh, upkeep or minimum time asleep.
    pub const fn is_ideal(&self) -> bool {
        let (mut is_ideal, mut rest) = (self.late_count == 0, self.sleep_states());
        while let [state, deeper @ ..] = rest {
            is_ideal &= state.min_time.is_zero()
                && state.upkeep.every.is_zero()
                && state.refresh.every.is_zero();
            rest = deeper;
        }
        is_ideal && self.tail.is_zero()
    }

    /// How long after the last service or wake no sleep can begin.
    pub const fn tail(&self) -> Duration {
        self.tail
    }

    /// How long after entry into the state at `depth` no wake can be commanded.
    pub const fn min_time(&self, depth: u8) -> Duration {
        self.sleep_state(depth).min_time
    }

    /// What the state at `depth` costs at intervals, beyond its power.
    pub const fn upkeep(&self, depth: u8) -> Option<Upkeep> {
        match self.sleep_state(depth).upkeep {
            upkeep if upkeep.every.is_zero() => None,
            upkeep => Some(upkeep),
        }
    }

    /// The wake from the state at `depth` that falls due at intervals.
    pub const fn refresh(&self, depth: u8) -> Option<Refresh> {
        match self.sleep_state(depth).refresh {
            refresh if refresh.every.is_zero() => None,
            refresh => Some(refresh),
        }
    }

    /// The upkeep of one stay in the state at `depth`, up to the 18 MJ that an [`Energy`] holds.
    /// [`upkeep_joules`](Self::upkeep_joules) has no such cap.
    pub fn upkeep_over(&self, depth: u8, stay: Duration) -> Energy {
        let upkeep = &self.sleep_state(depth).upkeep;
        upkeep.energy.times(upkeep.intervals(stay))
    }

    /// The same in joules, however long the stay.
    pub fn upkeep_joules(&self, depth: u8, stay: Duration) -> f64 {
        let upkeep = &self.sleep_state(depth).upkeep;
        upkeep.intervals(stay) as f64 * upkeep.energy.as_joules()
    }

    /// The wakes that take the place of the usual one after long stays at `depth`, in order.
    pub fn late_wakes(&self, depth: u8) -> impl Iterator<Item = &LateWake> + Clone {
        let depth = depth.min(self.deepest);
        let all = (0..usize::from(self.late_count)).map(|index| index % MAX_LATE_WAKES);
        all.filter(move |&index| self.late_depths[index] == depth)
            .map(|index| &self.late[index])
    }

    /// The wake that is commanded `slept` after entry into the state at `depth` has ended, if no
    /// refresh is due. [`Context::wake_after`](crate::Context::wake_after) knows whether one is.
    pub fn wake_after(&self, depth: u8, slept: Duration) -> Transition {
        let late = self.late_wakes(depth).filter(|late| late.after <= slept);
        late.last()
            .map_or(self.sleep_state(depth).wake, |late| late.wake)
    }

    /// The most that a wake from `depth` can take, late or with a refresh.
    pub fn dearest_wake(&self, depth: u8) -> Transition {
        (self.wake_after(depth, Duration::MAX)).or_dearer(self.sleep_state(depth).refresh.wake)
    }

    /// The wake after a loss of power: the most that a wake from any state can take.
    pub fn cold_wake(&self) -> Transition {
        (self.depths().map(|depth| self.dearest_wake(depth)))
            .fold(Transition::INSTANT, Transition::or_dearer)
    }

    /// The longest stay at `depth` from which the device is awake by `ready`, where both count from
    /// the end of entry. It is zero if there is none, and takes no account of the minimum time or of
    /// a refresh.
    pub fn longest_stay(&self, depth: u8, ready: Duration) -> Duration {
        let usual = ready - self.sleep_state(depth).wake.time;
        (self.late_wakes(depth)).fold(usual, |stay, late| stay.min(late.longest_stay(ready)))
    }

    /// The least time from a sleep at `depth` being commanded until the device is awake again.
    pub fn shortest_sleep(&self, depth: u8) -> Duration {
        let stay = self.min_time(depth);
        self.sleep_state(depth).entry.time + stay + self.wake_after(depth, stay).time
    }

    /// The longest wait of a request that is not held, if the device goes to `depth`.
    pub(crate) fn longest_wait(&self, depth: u8) -> Duration {
        let state = self.sleep_state(depth);
        let refreshing = state.entry.time + state.min_time + state.refresh.wake.time;
        (self.shortest_sleep(depth).max(refreshing)).max(self.dearest_wake(depth).time)
    }

    /// Whether it can go deeper from `depth` without waking.
    pub(crate) const fn can_deepen(&self, depth: u8) -> bool {
        self.deepens_asleep && depth < self.deepest
    }

    /// Each depth, shallowest first.
    pub(crate) fn depths(&self) -> core::ops::Range<u8> {
        0..self.deepest.saturating_add(1)
    }
}
