//! Over which stretch of repeated traffic the steady state is measured.
//!
//! The traffic runs until its start has been forgotten, and is then measured over whole periods. A
//! hold can put a wake just inside or just outside such a window, so the rates are a mean over
//! several windows that start at uneven times.

use super::rates::Rates;
use super::scenario::{BoardError, BoardScenario};
use crate::sim::{busy_w, service_time};
use dpm_traits::{Duration, Goal, Instant};

/// The start is forgotten after this many of the longest hold, and requests to the quietest part.
const SETTLING_HOLDS: f64 = 64.0;
const SETTLING_REQUESTS: f64 = 500.0;
/// Past this many requests to all the parts, a few holds will do; past the next, nothing is waited for.
const AMPLE_REQUESTS: f64 = 4_000.0;
const FEWEST_HOLDS: f64 = 8.0;
const MOST_REQUESTS: f64 = 100_000.0;
/// Three centuries, for parts that nothing uses.
const LONGEST_S: f64 = 1e10;

const WINDOWS: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    settling_s: f64,
    length: Duration,
}

impl Window {
    /// One that suits the parts of `scenario`, even with their deadlines and holds doubled.
    pub fn new(scenario: &BoardScenario) -> Self {
        let period_s = scenario.period().as_secs_f64().max(1e-6);
        let counts = (scenario.traffic.iter()).map(|traffic| traffic.trace.len());
        let fewest = counts.clone().filter(|&count| count > 0).min().unwrap_or(0);
        let (quietest_gap_s, gap_s) = (
            period_s / fewest as f64,
            period_s / counts.sum::<usize>() as f64,
        );
        let parts = 0..scenario.traffic.len();
        let memory = parts.map(|index| memory(scenario, index)).max();
        let memory_s = memory.unwrap_or_default().as_secs_f64();

        let wanted_s = (SETTLING_HOLDS * memory_s).max(SETTLING_REQUESTS * quietest_gap_s);
        let needed_s = (FEWEST_HOLDS * memory_s).min(MOST_REQUESTS * gap_s);
        let settling_s = wanted_s
            .min(needed_s.max(AMPLE_REQUESTS * gap_s))
            .min(LONGEST_S);
        // A source that is run half as often may take two periods to repeat.
        let periods = match settling_s / period_s {
            ..=1.0 => 1.0,
            periods => 2.0 * (periods / 2.0).ceil(),
        };
        let period_us = scenario.period().as_micros().max(1);
        Self {
            settling_s,
            length: Duration::from_micros(period_us.saturating_mul(periods as u64)),
        }
    }

    /// Each part's rates, when its policy is made with `goal`.
    pub fn measure(
        &self,
        scenario: &BoardScenario,
        goal: Option<Goal>,
    ) -> Result<Vec<Rates>, BoardError> {
        // Multiples of the golden ratio fall in step with no cycle.
        let start = |window: u32| {
            let secs = self.settling_s * (1.0 + (f64::from(window) * 0.618_034).fract() / 2.0);
            Instant::ZERO + Duration::from_secs_f64(secs).unwrap_or_default()
        };
        let length = self.length.max(scenario.period());
        let edges = |window| [(start(window), 0), (start(window) + length, 1)];
        let mut edges = Vec::from_iter((0..WINDOWS).flat_map(edges));
        edges.sort_unstable();
        let parts = 0..scenario.traffic.len();
        let owed_j = Vec::from_iter(parts.map(|index| mean_service_j(scenario, index)));

        let mut sums = vec![[Rates::default(); 2]; owed_j.len()];
        scenario.simulate(goal, None, true, &mut |_, _, _| {}, |simulation| {
            for (at, side) in edges {
                simulation.run_to(at);
                for (index, (meter, caller)) in simulation.read().enumerate() {
                    let mut totals = Rates::totals(meter, caller);
                    totals.uses_w[0] += owed_j[index] * caller.waiting() as f64;
                    sums[index][side] = sums[index][side].with(&totals, |sum, more| sum + more);
                }
            }
        })?;
        let secs = f64::from(WINDOWS) * length.as_secs_f64();
        let rates = |[starts, ends]: &[Rates; 2]| {
            ends.with(starts, |end, start| (end - start).max(0.0) / secs)
        };
        Ok(sums.iter().map(rates).collect())
    }
}

/// For how long what a part does can depend on what it did before.
fn memory(scenario: &BoardScenario, index: usize) -> Duration {
    let part = scenario.part(index);
    let (device, trace, limits) = (part.device, part.trace, part.limits);
    let deadlines = (0..trace.len()).filter_map(|index| trace.tags(index).deadline);
    let hold = deadlines.fold(limits.hold(), Duration::max);
    let refreshes = (0..=device.deepest()).filter_map(|depth| Some(device.refresh(depth)?.every));
    let cycle = device.shortest_sleep(device.deepest()) + device.tail() + device.break_even();
    let awake = limits
        .min_awake()
        .max(limits.cycle_period(device).min(Duration::DAY));
    refreshes.fold(hold * 2 + cycle + awake, Duration::max)
}

/// What a request that waits will cost to serve. Counting it as it arrives keeps a large batch at
/// the edge of a window from mattering. A part that cannot keep up will never serve its backlog.
fn mean_service_j(scenario: &BoardScenario, index: usize) -> f64 {
    let part = scenario.part(index);
    let (mut secs, mut joules) = (0.0, 0.0);
    for index in 0..part.trace.len() {
        let service_s = service_time(part.trace, index, part.device).as_secs_f64();
        secs += service_s;
        joules += service_s * busy_w(part.device, part.trace.work(index).activity);
    }
    match secs < scenario.period().as_secs_f64() {
        true => joules / part.trace.len().max(1) as f64,
        false => 0.0,
    }
}
