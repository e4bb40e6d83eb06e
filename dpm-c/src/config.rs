//! Devices and limits, as C describes them at run time. Zero is the default for every optional field.

use crate::goal::dpm_goal;
use crate::policy::Manager;
use dpm_traits::{Activity, ConfigError, Device, Duration, Instant, Limits};

/// The most sleep states that a device can have.
pub const DPM_MAX_SLEEP_STATES: usize = 4;
const _: () = assert!(DPM_MAX_SLEEP_STATES == dpm_traits::MAX_SLEEP_STATES);

/// The most late wakes that a device can have.
pub const DPM_MAX_LATE_WAKES: usize = 4;
const _: () = assert!(DPM_MAX_LATE_WAKES == dpm_traits::MAX_LATE_WAKES);

/// The most activities that a device can have.
pub const DPM_MAX_ACTIVITIES: usize = 4;
const _: () = assert!(DPM_MAX_ACTIVITIES == dpm_traits::MAX_ACTIVITIES);

/// As the cycles_per_day of dpm_limits: no budget, whatever the device's rating.
pub const DPM_UNLIMITED_CYCLES: u32 = 0xFFFF_FFFF;

/// One low-power state. Each energy is all that the device uses during the transition.
#[repr(C)]
pub struct dpm_sleep_state {
    /// Power while asleep: less than idle, and than each state before it.
    pub sleep_watts: f64,
    /// The time from idle into this state.
    pub entry_secs: f64,
    /// The energy from idle into this state.
    pub entry_joules: f64,
    /// The time from this state until the device can serve.
    pub wake_secs: f64,
    /// The energy from this state until the device can serve.
    pub wake_joules: f64,
}

/// Work that a part does at intervals while it sleeps, such as a modem's check-in. All zeros: none.
#[repr(C)]
#[derive(Default, PartialEq)]
pub struct dpm_upkeep {
    /// The interval, counted afresh in each sleep.
    pub every_secs: f64,
    /// The energy of each full interval.
    pub joules: f64,
}

/// A dearer wake that falls due by the clock, such as a GNSS receiver's download of its ephemeris, and
/// after each loss of power. All zeros: none.
#[repr(C)]
#[derive(Default, PartialEq)]
pub struct dpm_refresh {
    /// The first wake this long after the last refresh is one.
    pub every_secs: f64,
    /// Its time, no less than that of the usual wake.
    pub wake_secs: f64,
    /// Its energy, likewise.
    pub wake_joules: f64,
}

/// A kind of work, such as receiving or erasing. All zeros: none.
#[repr(C)]
#[derive(Default, PartialEq)]
pub struct dpm_activity {
    /// Power during it.
    pub watts: f64,
    /// Its usual time.
    pub secs: f64,
}

fn is_given<T: Default + PartialEq>(it: &T) -> bool {
    *it != T::default()
}

/// What a wake costs after a long sleep, such as a GNSS receiver's cold start. All zeros: none.
#[repr(C)]
#[derive(Default, PartialEq)]
pub struct dpm_late_wake {
    /// The time asleep from which it applies.
    pub after_secs: f64,
    /// Its time, no less than that of the wake before it.
    pub wake_secs: f64,
    /// Its energy, likewise.
    pub wake_joules: f64,
    /// The sleep state that it belongs to.
    pub depth: u8,
}

/// What a part costs in each state, and to move between them.
#[repr(C)]
pub struct dpm_device {
    /// Power while awake with nothing to do.
    pub idle_watts: f64,
    /// Power while serving.
    pub busy_watts: f64,
    /// The usual time to serve one request.
    pub service_secs: f64,
    /// By depth, from the one that draws the most.
    pub states: [dpm_sleep_state; DPM_MAX_SLEEP_STATES],
    /// How long to wait for a transition to be confirmed. 0: a second more than 8 times the slowest.
    pub transition_timeout_secs: f64,
    /// The sleeps per day that the part is rated for. 0: it does not wear.
    pub cycles_per_day: u32,
    /// How many of the states are filled in: 1 to 4.
    pub state_count: u8,
    /// Whether the hardware can go deeper without waking.
    pub deepens_asleep: bool,
    /// No sleep can begin until this long after the last service or wake, as while a modem stays
    /// connected.
    pub tail_secs: f64,
    /// By depth: no wake is commanded until this long after entry has ended.
    pub min_time_secs: [f64; DPM_MAX_SLEEP_STATES],
    /// By depth.
    pub upkeep: [dpm_upkeep; DPM_MAX_SLEEP_STATES],
    /// Those of each state in order of their after_secs.
    pub late_wakes: [dpm_late_wake; DPM_MAX_LATE_WAKES],
    /// The first pause before a failed command is tried again. It doubles with each failure in a row.
    /// With both of these 0, the pauses follow from the transitions' times.
    pub back_off_first_secs: f64,
    /// The longest such pause.
    pub back_off_longest_secs: f64,
    /// By depth.
    pub refresh: [dpm_refresh; DPM_MAX_SLEEP_STATES],
    /// A request names the first as 1.
    pub activities: [dpm_activity; DPM_MAX_ACTIVITIES],
}

impl dpm_device {
    pub(crate) fn check(&self) -> Result<Device, ConfigError> {
        let states = self.states.get(..self.state_count.into());
        let Some(states @ [_, ..]) = states else {
            return Err(ConfigError::new("state_count", "must be from 1 to 4"));
        };
        let mut builder = Device::builder()
            .idle_watts(self.idle_watts)
            .busy_watts(self.busy_watts)
            .service_secs(self.service_secs)
            .tail_secs(self.tail_secs)
            .deepens_asleep(self.deepens_asleep);
        let late_wakes = || self.late_wakes.iter().filter(|it| is_given(*it));
        let extras = || (self.min_time_secs.iter().zip(&self.upkeep)).zip(&self.refresh);
        for ((state, ((&min_time_secs, upkeep), refresh)), depth) in
            states.iter().zip(extras()).zip(0..u8::MAX)
        {
            builder = builder
                .sleep_watts(state.sleep_watts)
                .entry_secs(state.entry_secs)
                .entry_joules(state.entry_joules)
                .wake_secs(state.wake_secs)
                .wake_joules(state.wake_joules)
                .min_time_secs(min_time_secs);
            if is_given(upkeep) {
                builder = builder.upkeep(upkeep.every_secs, upkeep.joules);
            }
            if is_given(refresh) {
                builder =
                    builder.refresh(refresh.every_secs, refresh.wake_secs, refresh.wake_joules);
            }
            for late in late_wakes().filter(|late| late.depth == depth) {
                builder = builder.late_wake(late.after_secs, late.wake_secs, late.wake_joules);
            }
        }
        if late_wakes().any(|late| late.depth >= self.state_count)
            || (extras().skip(states.len())).any(|((secs, upkeep), refresh)| {
                is_given(secs) || is_given(upkeep) || is_given(refresh)
            })
        {
            let problem =
                "must include each state that has a minimum time, upkeep, a refresh or a late wake";
            return Err(ConfigError::new("state_count", problem));
        }
        for (it, activity) in self
            .activities
            .iter()
            .zip((0..u8::MAX).map_while(Activity::new))
        {
            if is_given(it) {
                builder = builder.activity(activity, it.watts, it.secs);
            }
        }
        if self.back_off_first_secs != 0.0 || self.back_off_longest_secs != 0.0 {
            builder = builder.back_off_secs(self.back_off_first_secs, self.back_off_longest_secs);
        }
        if self.cycles_per_day != 0 {
            builder = builder.cycles_per_day(self.cycles_per_day);
        }
        if self.transition_timeout_secs != 0.0 {
            builder = builder.transition_timeout_secs(self.transition_timeout_secs);
        }
        builder.build()
    }
}

/// Bounds that hold whatever a policy asks for. All zeros is a safe default.
#[repr(C)]
pub struct dpm_limits {
    /// How long the oldest request may be kept waiting on purpose. Leave it 0 if callers block.
    pub hold_us: u64,
    /// A cap on the time from an arrival until the device is awake. 0: none.
    pub max_wait_us: u64,
    /// The least time awake after each wake.
    pub min_awake_us: u64,
    /// The most sleeps a day, or DPM_UNLIMITED_CYCLES. 0: the device's rating, if it has one.
    pub cycles_per_day: u32,
    /// How many normal requests your queue holds; keep a slot more for an urgent one. 0: unbounded.
    pub capacity: u32,
}

impl dpm_limits {
    pub(crate) fn apply(&self, manager: &mut Manager, now: Instant) {
        let limits = Limits::new()
            .with_hold(Duration::from_micros(self.hold_us))
            .with_max_wait(
                (self.max_wait_us != 0).then_some(Duration::from_micros(self.max_wait_us)),
            )
            .with_min_awake(Duration::from_micros(self.min_awake_us));
        let limits = match self.cycles_per_day {
            0 => limits,
            DPM_UNLIMITED_CYCLES => limits.with_cycles_per_day(None),
            cycles => limits.with_cycles_per_day(Some(cycles)),
        };
        manager.set_limits(now, limits);
        manager.set_capacity(now, (self.capacity != 0).then_some(self.capacity));
    }
}

/// All that a dpm_init_* function makes a manager from. It is copied, and need not outlive the call.
#[repr(C)]
pub struct dpm_config {
    /// The managed part.
    pub device: dpm_device,
    /// What must never happen.
    pub limits: dpm_limits,
    /// What is wanted. The two timeout policies do not read it.
    pub goal: dpm_goal,
}
