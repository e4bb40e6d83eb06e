//! What a run cost.

use super::caller::Caller;
use super::classes::{ClassTotal, Classes};
use dpm_traits::{Device, Duration, Policy, PowerManager, State};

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

/// The result of a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Energy and latency.
    pub totals: Totals,
    /// The requests that found the queue full.
    pub lost: u64,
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

impl Outcome {
    /// As the manager has counted it.
    pub(super) fn of(manager: &PowerManager<impl Policy, &Device>, caller: &Caller<'_>) -> Self {
        let (stats, device) = (manager.stats(), manager.device());
        let states = totalled_states(device).map(|state| StateTotal {
            state,
            time: stats.time(state),
            energy_j: stats.joules(state),
        });
        Self::new(device, states.collect(), stats.cycles(), caller)
    }

    /// `states` has a total for each of the [`totalled_states`].
    pub(crate) fn new(
        device: &Device,
        states: Vec<StateTotal>,
        sleep_cycles: u64,
        caller: &Caller<'_>,
    ) -> Self {
        let latencies = &caller.latencies;
        let classes = caller.classes.as_ref().map_or(Vec::new(), Classes::totals);
        Self {
            totals: Totals::new(
                device,
                latencies.count(),
                (states.iter()).fold(Duration::ZERO, |sum, total| sum + total.time),
                states[0].time,
                states.iter().map(|total| total.energy_j).sum(),
                latencies.total_secs(),
            ),
            lost: caller.lost,
            missed: classes.iter().map(|class| class.missed).sum(),
            p99_latency: latencies.percentile(99),
            max_latency: latencies.percentile(100),
            sleep_cycles,
            states,
            classes,
        }
    }
}
