//! What a run cost.

use super::caller::Caller;
use super::classes::{ClassTotal, Classes};
use super::service::activities;
use dpm_traits::{Activity, Device, Duration, Policy, PowerManager, State};

/// The sums by which runs are ranked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// The number of requests served.
    pub served: u64,
    /// From the first arrival to the last answer.
    pub duration: Duration,
    /// All the energy used, in joules.
    pub energy_j: f64,
    /// The energy above what serving, and otherwise resting in the deepest state, would use.
    pub avoidable_energy_j: f64,
    /// The sum of every served request's wait and service, in seconds.
    pub latency_s: f64,
}

impl Totals {
    pub(crate) fn new(
        device: &Device,
        served: u64,
        duration: Duration,
        busy: Duration,
        energy_j: f64,
        latency_s: f64,
    ) -> Self {
        let floor_w = device.sleep_state(device.deepest()).power.as_watts();
        let unavoidable_j = floor_w * duration.as_secs_f64()
            + (device.busy_power().as_watts() - floor_w) * busy.as_secs_f64();
        Self {
            served,
            duration,
            energy_j,
            avoidable_energy_j: (energy_j - unavoidable_j).max(0.0),
            latency_s,
        }
    }

    /// Energy over duration, in watts; zero for a run that took no time.
    pub fn mean_power_w(&self) -> f64 {
        if self.duration.is_zero() {
            0.0
        } else {
            self.energy_j / self.duration.as_secs_f64()
        }
    }

    /// Wait plus service per request served, in seconds.
    pub fn mean_latency_s(&self) -> f64 {
        self.latency_s / self.served.max(1) as f64
    }

    /// Avoidable energy, plus `price` joules for each second of waiting beyond that in `always_on`.
    pub fn avoidable_cost_j(&self, price: f64, always_on: &Self) -> f64 {
        self.avoidable_energy_j + price * (self.latency_s - always_on.latency_s)
    }
}

/// The time and energy spent in one state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StateTotal {
    /// The state. `Entering(0)` and `Waking(0)` stand for all depths.
    pub state: State,
    /// The time in it.
    pub time: Duration,
    /// The energy used in it, in joules.
    pub energy_j: f64,
}

/// The time and energy spent on one activity. They are part of the busy state's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActivityTotal {
    /// The activity.
    pub activity: Activity,
    /// The time in it.
    pub time: Duration,
    /// The energy used in it, in joules.
    pub energy_j: f64,
}

impl ActivityTotal {
    /// An empty total for each of the device's activities.
    pub(crate) fn none(device: &Device) -> Vec<Self> {
        let empty = |activity| Self {
            activity,
            time: Duration::ZERO,
            energy_j: 0.0,
        };
        activities(device).map(empty).collect()
    }
}

/// The result of a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Energy and latency.
    pub totals: Totals,
    /// The requests that found the queue full, or the board dark.
    pub lost: u64,
    /// The optional requests that were skipped.
    pub skipped: u64,
    /// The requests whose service began after their deadline.
    pub missed: u64,
    /// The 99th percentile of latency, to within 0.8% and never under.
    pub p99_latency: Duration,
    /// The worst latency.
    pub max_latency: Duration,
    /// The number of sleeps.
    pub sleep_cycles: u64,
    /// Busy, idle, entering, each sleep state, and waking.
    pub states: Vec<StateTotal>,
    /// Each activity that the device names.
    pub activities: Vec<ActivityTotal>,
    /// Latency and misses for each source and deadline; empty if the trace has neither.
    pub classes: Vec<ClassTotal>,
}

/// The states of [`Outcome::states`], in order.
pub(crate) fn totalled_states(device: &Device) -> impl Iterator<Item = State> + use<> {
    [State::Busy, State::Idle, State::Entering(0)]
        .into_iter()
        .chain((0..=device.deepest()).map(State::Asleep))
        .chain([State::Waking(0)])
}

/// The joules of serving, idling, transitions and sleep.
pub(crate) fn uses_j(states: &[StateTotal]) -> [f64; 4] {
    let mut uses_j = [0.0; 4];
    for total in states {
        uses_j[match total.state {
            State::Busy => 0,
            State::Idle => 1,
            State::Entering(_) | State::Waking(_) => 2,
            State::Asleep(_) => 3,
        }] += total.energy_j;
    }
    uses_j
}

impl Outcome {
    /// How many requests there were, whatever became of them.
    pub fn requests(&self) -> u64 {
        self.totals.served + self.lost + self.skipped
    }

    /// The mean power in watts of serving, idling, transitions and sleep.
    pub fn uses_w(&self) -> [f64; 4] {
        let duration_s = self.totals.duration.as_secs_f64();
        uses_j(&self.states).map(|joules| {
            if duration_s > 0.0 {
                joules / duration_s
            } else {
                0.0
            }
        })
    }

    /// As the manager has counted it.
    pub(super) fn of(manager: &PowerManager<impl Policy, &Device>, caller: &Caller<'_>) -> Self {
        let (stats, device) = (manager.stats(), manager.device());
        let states = totalled_states(device).map(|state| StateTotal {
            state,
            time: stats.time(state),
            energy_j: stats.joules(state),
        });
        let mut activities = ActivityTotal::none(device);
        for total in &mut activities {
            total.time = stats.activity_time(total.activity);
            total.energy_j = stats.activity_joules(total.activity);
        }
        Self::new(device, states.collect(), activities, stats.cycles(), caller)
    }

    /// `states` has a total for each of the [`totalled_states`].
    pub(crate) fn new(
        device: &Device,
        states: Vec<StateTotal>,
        activities: Vec<ActivityTotal>,
        sleep_cycles: u64,
        caller: &Caller<'_>,
    ) -> Self {
        let latencies = &caller.latencies;
        let classes = caller.classes.as_ref().map_or(Vec::new(), Classes::totals);
        // What activities draw beyond the busy power is no more avoidable than that is.
        let busy = states[0];
        let beyond_j = busy.energy_j - device.busy_power().as_watts() * busy.time.as_secs_f64();
        let energy_j: f64 = states.iter().map(|total| total.energy_j).sum();
        let totals = Totals::new(
            device,
            latencies.count(),
            (states.iter()).fold(Duration::ZERO, |sum, total| sum + total.time),
            busy.time,
            energy_j - beyond_j,
            latencies.total_secs(),
        );
        Self {
            totals: Totals { energy_j, ..totals },
            lost: caller.lost,
            skipped: caller.skipped,
            activities,
            missed: classes.iter().map(|class| class.missed).sum(),
            p99_latency: latencies.percentile(99),
            max_latency: latencies.percentile(100),
            sleep_cycles,
            states,
            classes,
        }
    }
}
