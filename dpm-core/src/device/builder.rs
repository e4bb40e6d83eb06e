//! From datasheet figures to a checked [`Device`].

use super::model::{Device, Doubling};
use crate::activity::{Activity, ActivityCost, MAX_ACTIVITIES};
use crate::error::{BAD_ENERGY, BAD_POWER, BAD_TIME, ConfigError, attempt, require};
use crate::sleep_state::{
    LateWake, MAX_LATE_WAKES, MAX_SLEEP_STATES, Refresh, SleepState, Transition, Upkeep,
};
use crate::time::Duration;
use crate::units::{Energy, Power};
use core::num::NonZeroU32;

/// A required figure that has not been given fails the same check as a NaN.
const MISSING: f64 = f64::NAN;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct StateFigures {
    watts: f64,
    entry_secs: f64,
    entry_joules: f64,
    wake_secs: f64,
    wake_joules: f64,
    min_time_secs: f64,
    /// The interval in seconds, and the joules.
    upkeep: Option<(f64, f64)>,
    /// The interval and the wake's time in seconds, and its joules.
    refresh: Option<(f64, f64, f64)>,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct LateFigures {
    depth: u8,
    after_secs: f64,
    secs: f64,
    joules: f64,
}

impl Device {
    /// Starts a description.
    pub const fn builder() -> DeviceBuilder {
        DeviceBuilder::new()
    }
}

/// Describes a [`Device`] in SI units.
///
/// Each [`sleep_watts`](Self::sleep_watts) begins a deeper state, and the `entry_*` and `wake_*`
/// calls after it describe that state.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct DeviceBuilder {
    idle_watts: f64,
    busy_watts: f64,
    service_secs: f64,
    states: [StateFigures; MAX_SLEEP_STATES],
    count: usize,
    deepens_asleep: bool,
    cycles_per_day: Option<u32>,
    transition_timeout_secs: Option<f64>,
    back_off_secs: Option<(f64, f64)>,
    tail_secs: f64,
    late: [Option<LateFigures>; MAX_LATE_WAKES],
    late_count: usize,
    /// Watts and seconds.
    activities: [Option<(f64, f64)>; MAX_ACTIVITIES],
}

impl DeviceBuilder {
    const fn new() -> Self {
        let state = StateFigures {
            watts: MISSING,
            entry_secs: 0.0,
            entry_joules: 0.0,
            wake_secs: MISSING,
            wake_joules: MISSING,
            min_time_secs: 0.0,
            upkeep: None,
            refresh: None,
        };
        Self {
            idle_watts: MISSING,
            busy_watts: MISSING,
            service_secs: MISSING,
            states: [state; MAX_SLEEP_STATES],
            count: 0,
            deepens_asleep: false,
            cycles_per_day: None,
            transition_timeout_secs: None,
            back_off_secs: None,
            tail_secs: 0.0,
            late: [None; MAX_LATE_WAKES],
            late_count: 0,
            activities: [None; MAX_ACTIVITIES],
        }
    }

    const fn last_state(&mut self) -> &mut StateFigures {
        &mut self.states[self.count.saturating_sub(1) % MAX_SLEEP_STATES]
    }

    /// Power while awake with nothing to do. Required.
    pub const fn idle_watts(self, idle_watts: f64) -> Self {
        Self { idle_watts, ..self }
    }

    /// Power while serving. Required.
    pub const fn busy_watts(self, busy_watts: f64) -> Self {
        Self { busy_watts, ..self }
    }

    /// The usual time to serve one request. Required.
    pub const fn service_secs(self, service_secs: f64) -> Self {
        Self {
            service_secs,
            ..self
        }
    }

    /// Describes a kind of work that draws `watts` in place of the busy power, and usually takes
    /// `secs`.
    pub const fn activity(mut self, activity: Activity, watts: f64, secs: f64) -> Self {
        self.activities[activity.number() as usize] = Some((watts, secs));
        self
    }

    /// Adds a sleep state that draws `watts`, less than any before it. One is required.
    pub const fn sleep_watts(mut self, watts: f64) -> Self {
        self.count = self.count.saturating_add(1);
        self.last_state().watts = watts;
        self
    }

    /// The time from idle into this state. Default: zero.
    pub const fn entry_secs(mut self, secs: f64) -> Self {
        self.last_state().entry_secs = secs;
        self
    }

    /// All the energy used from idle into this state. Default: zero.
    pub const fn entry_joules(mut self, joules: f64) -> Self {
        self.last_state().entry_joules = joules;
        self
    }

    /// The time from this state until the device can serve. Required.
    pub const fn wake_secs(mut self, secs: f64) -> Self {
        self.last_state().wake_secs = secs;
        self
    }

    /// All the energy used from this state until the device can serve. Required.
    pub const fn wake_joules(mut self, joules: f64) -> Self {
        self.last_state().wake_joules = joules;
        self
    }

    /// From `after_secs` asleep in this state, the wake takes `secs` and `joules` instead, as when a
    /// GNSS receiver has lost its ephemeris. Each late wake of a state must come later than the
    /// one before, and take no less time or energy.
    pub const fn late_wake(mut self, after_secs: f64, secs: f64, joules: f64) -> Self {
        self.late[self.late_count % MAX_LATE_WAKES] = Some(LateFigures {
            depth: (self.count.saturating_sub(1) % MAX_SLEEP_STATES) as u8,
            after_secs,
            secs,
            joules,
        });
        self.late_count = self.late_count.saturating_add(1);
        self
    }

    /// The first wake from this state once `every_secs` have passed since the last refresh takes
    /// `secs` and `joules` instead, as when a GNSS receiver loads its ephemeris again. So does the
    /// first after a loss of power. It must take no less time or energy than the usual wake.
    pub const fn refresh(mut self, every_secs: f64, secs: f64, joules: f64) -> Self {
        self.last_state().refresh = Some((every_secs, secs, joules));
        self
    }

    /// This state costs `joules` more for each full `every_secs` of one stay. Default: nothing.
    pub const fn upkeep(mut self, every_secs: f64, joules: f64) -> Self {
        self.last_state().upkeep = Some((every_secs, joules));
        self
    }

    /// No wake is commanded until this long after entry into this state has ended. Default: zero.
    pub const fn min_time_secs(mut self, secs: f64) -> Self {
        self.last_state().min_time_secs = secs;
        self
    }

    /// No sleep can begin until this long after the last service or wake has ended, as while a modem
    /// stays connected. Meanwhile the device is idle, and serves at once. Default: zero.
    pub const fn tail_secs(self, tail_secs: f64) -> Self {
        Self { tail_secs, ..self }
    }

    /// The pause before a failed command is tried again. It starts at `first`, and doubles with each
    /// failure in a row up to `longest`.
    ///
    /// Default: from the slowest transition's time, but at least 10 ms; up to 64 times that, but at
    /// least long enough to sleep through with profit. For a failed sleep, up to an hour.
    pub const fn back_off_secs(self, first: f64, longest: f64) -> Self {
        Self {
            back_off_secs: Some((first, longest)),
            ..self
        }
    }

    /// Says whether the hardware can go deeper without waking. Default: it cannot.
    ///
    /// Such a step takes the difference between the two states' entry times and energies.
    pub const fn deepens_asleep(self, deepens_asleep: bool) -> Self {
        Self {
            deepens_asleep,
            ..self
        }
    }

    /// The sleeps per day that the part is rated for, which becomes the default cycle budget.
    pub const fn cycles_per_day(self, cycles: u32) -> Self {
        Self {
            cycles_per_day: Some(cycles),
            ..self
        }
    }

    /// How long to wait for a transition to be confirmed before calling it failed.
    ///
    /// Default: a second more than eight times the slowest transition, as stated or as lately
    /// measured. It doubles after each failure in a row up to an hour, so that a wake which has
    /// become slow completes in the end.
    pub const fn transition_timeout_secs(self, secs: f64) -> Self {
        Self {
            transition_timeout_secs: Some(secs),
            ..self
        }
    }

    /// Checks the figures.
    ///
    /// # Errors
    /// If a figure is missing, negative, NaN or too large; if a state draws no less than the one
    /// before it; or if there are more than [`MAX_SLEEP_STATES`].
    pub const fn build(&self) -> Result<Device, ConfigError> {
        let idle = require!(Power::from_watts(self.idle_watts), "idle_watts", BAD_POWER);
        let busy = require!(Power::from_watts(self.busy_watts), "busy_watts", BAD_POWER);
        let service = attempt!(time(self.service_secs, "service_secs"));
        if busy.as_picowatts() < idle.as_picowatts() {
            return Err(ConfigError::new(
                "busy_watts",
                "must be at least the idle power",
            ));
        }
        if self.count == 0 || self.count > MAX_SLEEP_STATES {
            return Err(ConfigError::new(
                "sleep_watts",
                "must be given for one to four sleep states",
            ));
        }
        if let Some(0) = self.cycles_per_day {
            return Err(ConfigError::new("cycles_per_day", "must be at least 1"));
        }

        let mut above = SleepState::ideal(idle);
        let mut states = [above; MAX_SLEEP_STATES];
        let (mut depth, mut slowest) = (0, 0);
        while depth < self.count {
            above = attempt!(
                self.states[depth].check(idle, &above, self.deepens_asleep),
                depth
            );
            states[depth] = above;
            slowest = max(slowest, above.entry.time.as_micros());
            slowest = max(slowest, above.wake.time.as_micros());
            slowest = max(slowest, above.refresh.wake.time.as_micros());
            depth += 1;
        }
        let (late, late_depths) = attempt!(self.late_wakes(&states));
        let mut index = 0;
        while index < MAX_LATE_WAKES {
            slowest = max(slowest, late[index].wake.time.as_micros());
            index += 1;
        }
        let usual = ActivityCost { busy, service };
        let (activities, activity_count) = attempt!(self.activities(idle, usual));
        let tail = attempt!(time(self.tail_secs, "tail_secs"));
        let payback = above.break_even.saturating_add(tail);
        Ok(Device {
            idle,
            busy,
            service,
            states,
            deepest: self.count as u8 - 1,
            deepens_asleep: self.deepens_asleep,
            cycles_per_day: match self.cycles_per_day {
                Some(cycles) => NonZeroU32::new(cycles),
                None => None,
            },
            cycle_period: match self.cycles_per_day {
                Some(cycles) => Duration::day_over(cycles),
                None => Duration::ZERO,
            },
            transition_timeout: attempt!(self.transition_timeout(slowest)),
            back_off: attempt!(self.back_off(slowest, payback)),
            has_custom_timeout: self.transition_timeout_secs.is_some(),
            has_custom_back_off: self.back_off_secs.is_some(),
            tail,
            late,
            late_depths,
            late_count: self.late_count as u8,
            activities,
            activity_count,
        })
    }

    const fn transition_timeout(&self, slowest: u64) -> Result<Doubling, ConfigError> {
        const FIELD: &str = "transition_timeout_secs";
        let Some(secs) = self.transition_timeout_secs else {
            let first = slowest.saturating_mul(8).saturating_add(1_000_000);
            return Ok(Doubling {
                first: Duration::from_micros(first),
                longest: Duration::from_micros(max(first, Doubling::HOUR.as_micros())),
            });
        };
        let first = attempt!(time(secs, FIELD));
        if first.as_micros() <= slowest {
            return Err(ConfigError::new(
                FIELD,
                "must exceed the slowest transition",
            ));
        }
        Ok(Doubling {
            first,
            longest: first,
        })
    }

    const fn back_off(&self, slowest: u64, payback: Duration) -> Result<Doubling, ConfigError> {
        const FIELD: &str = "back_off_secs";
        let Some((first, longest)) = self.back_off_secs else {
            let first = max(slowest, 10_000);
            let pays = payback.as_micros().saturating_mul(8);
            return Ok(Doubling {
                first: Duration::from_micros(first),
                longest: Duration::from_micros(max(first.saturating_mul(64), pays)),
            });
        };
        let (first, longest) = (attempt!(time(first, FIELD)), attempt!(time(longest, FIELD)));
        if first.is_zero() || longest.as_micros() < first.as_micros() {
            let problem = "must start at a microsecond or more, and end no shorter";
            return Err(ConfigError::new(FIELD, problem));
        }
        Ok(Doubling { first, longest })
    }

    /// The late wakes, and the depth of each.
    const fn late_wakes(
        &self,
        states: &[SleepState; MAX_SLEEP_STATES],
    ) -> Result<([LateWake; MAX_LATE_WAKES], [u8; MAX_LATE_WAKES]), ConfigError> {
        if self.late_count > MAX_LATE_WAKES {
            let problem = "can be given at most four times for one device";
            return Err(ConfigError::new("late_wake", problem));
        }
        let mut before = LateWake {
            after: Duration::ZERO,
            wake: Transition::INSTANT,
        };
        let (mut late, mut depths, mut index) = ([before; MAX_LATE_WAKES], [0; MAX_LATE_WAKES], 0);
        while index < MAX_LATE_WAKES
            && let Some(figures) = &self.late[index]
        {
            if index == 0 || depths[index - 1] != figures.depth {
                before.after = Duration::ZERO;
                before.wake = states[figures.depth as usize % MAX_SLEEP_STATES].wake;
            }
            before = attempt!(figures.check(&before), figures.depth);
            (late[index], depths[index]) = (before, figures.depth);
            index += 1;
        }
        Ok((late, depths))
    }

    /// The activities, and how many there are up to the last that was described.
    const fn activities(
        &self,
        idle: Power,
        usual: ActivityCost,
    ) -> Result<([ActivityCost; MAX_ACTIVITIES], u8), ConfigError> {
        const FIELD: &str = "activity";
        let (mut costs, mut count, mut index) = ([usual; MAX_ACTIVITIES], 0, 0);
        while index < MAX_ACTIVITIES {
            if let Some((watts, secs)) = self.activities[index] {
                let busy = require!(Power::from_watts(watts), FIELD, BAD_POWER);
                if busy.as_picowatts() < idle.as_picowatts() {
                    return Err(ConfigError::new(FIELD, "must draw at least the idle power"));
                }
                let service = attempt!(time(secs, FIELD));
                (costs[index], count) = (ActivityCost { busy, service }, index as u8 + 1);
            }
            index += 1;
        }
        Ok((costs, count))
    }
}

impl StateFigures {
    const fn check(
        &self,
        idle: Power,
        above: &SleepState,
        deepens: bool,
    ) -> Result<SleepState, ConfigError> {
        let power = require!(Power::from_watts(self.watts), "sleep_watts", BAD_POWER);
        let entry = Transition {
            time: attempt!(time(self.entry_secs, "entry_secs")),
            energy: attempt!(energy(self.entry_joules, "entry_joules")),
        };
        let wake = Transition {
            time: attempt!(time(self.wake_secs, "wake_secs")),
            energy: attempt!(energy(self.wake_joules, "wake_joules")),
        };
        if power.as_picowatts() >= above.power.as_picowatts() {
            let problem = "must be less than the idle power and than each shallower state's";
            return Err(ConfigError::new("sleep_watts", problem));
        }
        let problem = "must be at least the shallower state's, on a device that deepens asleep";
        if deepens && entry.time.as_micros() < above.entry.time.as_micros() {
            return Err(ConfigError::new("entry_secs", problem));
        }
        if deepens && entry.energy.as_picojoules() < above.entry.energy.as_picojoules() {
            return Err(ConfigError::new("entry_joules", problem));
        }

        let round_trip = self.entry_secs + self.wake_secs;
        let extra = (self.entry_joules + self.wake_joules - self.watts * round_trip).max(0.0);
        let payback = extra / (idle.as_watts() - power.as_watts());
        let mut state = SleepState {
            entry,
            wake,
            cycle_energy: attempt!(energy(extra, "wake_joules")),
            break_even: require!(
                Duration::from_secs_f64(payback.max(round_trip)),
                "sleep_watts",
                "saves too little ever to repay a cycle"
            ),
            min_time: attempt!(time(self.min_time_secs, "min_time_secs")),
            ..SleepState::ideal(power)
        };
        if let Some((every_secs, joules)) = self.upkeep {
            state.upkeep = Upkeep {
                every: attempt!(interval(every_secs, "upkeep")),
                energy: attempt!(energy(joules, "upkeep")),
            };
        }
        if let Some((every_secs, secs, joules)) = self.refresh {
            state.refresh = Refresh {
                every: attempt!(interval(every_secs, "refresh")),
                wake: attempt!(dearer_wake(secs, joules, wake, "refresh")),
            };
        }
        Ok(state)
    }
}

impl LateFigures {
    const fn check(&self, before: &LateWake) -> Result<LateWake, ConfigError> {
        const FIELD: &str = "late_wake";
        let after = attempt!(time(self.after_secs, FIELD));
        if after.as_micros() <= before.after.as_micros() {
            let problem = "must apply after a longer sleep than the wake before it";
            return Err(ConfigError::new(FIELD, problem));
        }
        let wake = attempt!(dearer_wake(self.secs, self.joules, before.wake, FIELD));
        Ok(LateWake { after, wake })
    }
}

const fn dearer_wake(
    secs: f64,
    joules: f64,
    before: Transition,
    field: &'static str,
) -> Result<Transition, ConfigError> {
    let (time, energy) = (attempt!(time(secs, field)), attempt!(energy(joules, field)));
    if time.as_micros() < before.time.as_micros()
        || energy.as_picojoules() < before.energy.as_picojoules()
    {
        let problem = "must take no less time or energy than the wake before it";
        return Err(ConfigError::new(field, problem));
    }
    Ok(Transition { time, energy })
}

const fn interval(secs: f64, field: &'static str) -> Result<Duration, ConfigError> {
    let every = attempt!(time(secs, field));
    if every.is_zero() {
        let problem = "must have an interval of a microsecond or more";
        return Err(ConfigError::new(field, problem));
    }
    Ok(every)
}

#[inline(never)] // Where firmware builds at run time, each copy takes 200 bytes.
const fn time(secs: f64, field: &'static str) -> Result<Duration, ConfigError> {
    Ok(require!(Duration::from_secs_f64(secs), field, BAD_TIME))
}

#[inline(never)] // As above.
const fn energy(joules: f64, field: &'static str) -> Result<Energy, ConfigError> {
    Ok(require!(Energy::from_joules(joules), field, BAD_ENERGY))
}

const fn max(a: u64, b: u64) -> u64 {
    if a > b { a } else { b }
}
