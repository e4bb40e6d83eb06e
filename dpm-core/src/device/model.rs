//! A checked description of a part.

use super::quirks::{LateWake, Quirks, Upkeep};
use crate::event::Sleep;
use crate::layers::memory::Full;
use crate::linked::Linked;
use crate::sleep_state::{MAX_SLEEP_STATES, SleepState, Transition};
use crate::state::State;
use crate::status::Record;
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
// What the manager reads most comes first, within reach of Thumb's short loads. C firmware
// shares this layout: see `integers`.
#[repr(C)]
pub struct Device {
    pub(super) deepest: u8,
    pub(super) deepens_asleep: bool,
    pub(super) has_custom_timeout: bool,
    pub(super) has_custom_back_off: bool,
    pub(crate) rules: LinkedRules,
    pub(super) cycles_per_day: Option<NonZeroU32>,
    pub(crate) cycle_period: Duration,
    pub(crate) transition_timeout: Doubling,
    pub(crate) back_off: Doubling,
    pub(super) idle: Power,
    pub(super) busy: Power,
    pub(super) service: Duration,
    pub(super) states: [SleepState; MAX_SLEEP_STATES],
    pub(crate) quirks: Quirks,
}

/// The manager's code for what few devices and few callers need. A device that needs it points to
/// it, since a `const` constructor of a manager cannot look into its device.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub bound: fn(&mut Record<Full>, &Device, Option<&Sleep>) -> bool,
    pub changing: fn(&mut Record<Full>, &Device, State),
    pub arriving: fn(&mut Record<Full>, bool),
    pub leaving: fn(&mut Record<Full>, u32),
    pub releasing: fn(&mut Record<Full>),
}

pub(crate) type LinkedRules = Linked<Rules>;

/// A wait that doubles with each failure in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub(crate) struct Doubling {
    pub first: Duration,
    pub longest: Duration,
}

impl Doubling {
    #[inline(always)]
    pub fn after(&self, doublings: u8) -> Duration {
        let mut wait = self.first;
        for _ in 0..doublings {
            wait = self.longest.min(wait + wait);
        }
        wait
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

    /// The sleep states, by depth. There is at least one.
    pub const fn sleep_states(&self) -> &[SleepState] {
        self.states
            .split_at(self.deepest as usize % MAX_SLEEP_STATES + 1)
            .0
    }

    /// The sleep state at `depth`, or the deepest if there are not that many.
    #[inline]
    pub const fn sleep_state(&self, depth: u8) -> &SleepState {
        &self.states[self.place(depth)]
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

    /// Whether it has no tail, late wake, upkeep or minimum time asleep.
    pub const fn is_ideal(&self) -> bool {
        self.quirks.is_empty()
    }

    /// How long after the last service or wake no sleep can begin.
    pub const fn tail(&self) -> Duration {
        self.quirks.tail
    }

    /// How long after entry into the state at `depth` no wake can be commanded.
    pub const fn min_time(&self, depth: u8) -> Duration {
        self.quirks.min_time[self.place(depth)]
    }

    /// What the state at `depth` costs at intervals, beyond its power.
    pub const fn upkeep(&self, depth: u8) -> Option<Upkeep> {
        self.quirks.upkeep(self.place(depth))
    }

    /// The upkeep of one stay in the state at `depth`, up to the 18 MJ that an [`Energy`] holds.
    /// [`upkeep_joules`](Self::upkeep_joules) has no such cap.
    #[inline]
    pub fn upkeep_over(&self, depth: u8, stay: Duration) -> Energy {
        self.quirks.upkeep_over(self.place(depth), stay)
    }

    /// The same in joules, however long the stay.
    #[inline]
    pub fn upkeep_joules(&self, depth: u8, stay: Duration) -> f64 {
        (self.upkeep(depth)).map_or(0.0, |upkeep| {
            upkeep.intervals(stay) as f64 * upkeep.energy.as_joules()
        })
    }

    /// The wakes that take the place of the usual one after long stays at `depth`, in order.
    pub fn late_wakes(&self, depth: u8) -> impl Iterator<Item = &LateWake> + Clone {
        self.quirks.late_wakes(self.place(depth))
    }

    /// The wake that is commanded `slept` after entry into the state at `depth` has ended.
    #[inline]
    pub fn wake_after(&self, depth: u8, slept: Duration) -> Transition {
        let late = self.quirks.late_wake(self.place(depth), slept);
        *late.unwrap_or(&self.sleep_state(depth).wake)
    }

    /// The longest stay at `depth` from which the device is awake by `ready`, where both count from
    /// the end of entry. It is zero if there is none, and takes no account of the minimum time.
    #[inline]
    pub fn longest_stay(&self, depth: u8, ready: Duration) -> Duration {
        let usual = ready - self.sleep_state(depth).wake.time;
        self.quirks.longest_stay(self.place(depth), ready, usual)
    }

    /// The least time from a sleep at `depth` being commanded until the device is awake again.
    pub fn shortest_sleep(&self, depth: u8) -> Duration {
        let stay = self.min_time(depth);
        self.sleep_state(depth).entry.time + stay + self.wake_after(depth, stay).time
    }

    /// The longest wait of a request that is not held, if the device goes to `depth`.
    pub(crate) fn longest_wait(&self, depth: u8) -> Duration {
        (self.shortest_sleep(depth)).max(self.wake_after(depth, Duration::MAX).time)
    }

    /// The upkeep of a stay and, if it `wakes`, what its wake takes beyond the usual.
    #[inline]
    pub(crate) fn surcharge(&self, depth: u8, stay: Duration, wakes: bool) -> u64 {
        let usual = wakes.then_some(self.sleep_state(depth).wake.energy);
        self.quirks.surcharge(self.place(depth), stay, usual)
    }

    #[inline]
    pub(crate) fn surcharge_picojoules(&self, surcharge: u64) -> u64 {
        surcharge.wrapping_shl(self.quirks.unit_bits.into())
    }

    pub(crate) fn surcharge_joules(&self, surcharge: u64) -> f64 {
        surcharge as f64 * self.surcharge_picojoules(1) as f64 / 1e12
    }

    #[inline]
    const fn place(&self, depth: u8) -> usize {
        let depth = if depth < self.deepest {
            depth
        } else {
            self.deepest
        };
        depth as usize % MAX_SLEEP_STATES
    }
}
