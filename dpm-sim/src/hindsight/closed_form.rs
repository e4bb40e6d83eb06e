//! The totals of many fixed rules, far sooner than by simulation: their batches can be read off the
//! trace. A property test holds the two equal.
//!
//! Rules are replayed side by side and without branches, so that the compiler can vectorise them.
//! Times are whole microseconds in `f64`, which has the instructions for that.

use super::rule::FixedRule;
use crate::sim::{Scenario, Totals};
use dpm_traits::{Backlog, Duration, Instant, Waiting};
use multiversion::multiversion;
use rayon::prelude::*;
use std::array::from_fn;

const LANES: usize = 16;
type Lanes = [f64; LANES];

/// About 140 years, which leaves `f64` exact to the microsecond.
const LONGEST_TRACE: Duration = Duration::from_micros(1 << 52);

/// What the simulator gives for each of `rules`, which are from the scenario's grid.
pub(super) fn totals(rules: &[FixedRule], scenario: &Scenario<'_>) -> Vec<Totals> {
    if needs_simulation(scenario) {
        let simulated = rules.par_iter().map(|&rule| scenario.run(rule).totals);
        return simulated.collect();
    }
    let kind = |&index: &usize| (rules[index].depth, rules[index].batch);
    let mut order = Vec::from_iter(0..rules.len());
    order.sort_by_key(kind);
    let kinds = order.chunk_by(|a, b| kind(a) == kind(b));
    let groups = Vec::from_iter(kinds.flat_map(|alike| alike.chunks(LANES)));
    let replayed = groups.par_iter().flat_map_iter(|group| {
        let lanes = from_fn(|lane| rules[group[lane % group.len()]]);
        group.iter().copied().zip(replay(&lanes, scenario))
    });
    let mut totals: Vec<_> = replayed.collect();
    totals.sort_by_key(|&(index, _)| index);
    totals.into_iter().map(|(_, totals)| totals).collect()
}

fn needs_simulation(scenario: &Scenario<'_>) -> bool {
    let Scenario { device, trace, .. } = *scenario;
    // Serving out of order changes the sum of latencies only if services differ.
    let order_matters = has_demands(scenario) && trace.has_service_times();
    // The grid's holds heed the maximum wait only on an ideal device without deadlines.
    let is_cut_short =
        scenario.limits.max_wait().is_some() && (trace.has_deadlines() || !device.is_ideal());
    let is_open_loop = scenario.capacity.is_none() && !scenario.blocking;
    // What a wake or a service costs then depends on more than the batch.
    let costs_vary = !trace.activity_names().is_empty()
        || (0..=device.deepest()).any(|depth| device.refresh(depth).is_some());
    order_matters || is_cut_short || costs_vary || !is_open_loop || trace.duration() > LONGEST_TRACE
}

fn has_demands(scenario: &Scenario<'_>) -> bool {
    scenario.trace.has_urgent() || scenario.trace.has_deadlines()
}

/// The rules must have the same depth and batch.
#[multiversion(targets("x86_64+avx+avx2"))]
fn replay(rules: &[FixedRule; LANES], scenario: &Scenario<'_>) -> [Totals; LANES] {
    let Scenario {
        device,
        trace,
        limits,
        ..
    } = *scenario;
    let (depth, batch) = (rules[0].depth, rules[0].batch as usize);
    let state = device.sleep_state(depth);
    let timeout =
        rules.map(|rule| micros(rule.timeout.unwrap_or(Duration::MAX).max(device.tail())));
    let hold = rules.map(|rule| micros(rule.hold));
    let [entry, usual_wake, min_time, min_awake, period, day] = [
        state.entry.time,
        state.wake.time,
        device.min_time(depth),
        limits.min_awake(),
        limits.cycle_period(device),
        Duration::DAY,
    ]
    .map(micros);
    let late = device.late_wakes(depth).map(|late| late.after);
    let surcharged = late
        .chain(device.upkeep(depth).map(|upkeep| upkeep.every))
        .min();
    let has_demands = has_demands(scenario);

    let [mut free, mut budget_empty_at] = [[0.0; LANES]; 2];
    let [
        mut cycles,
        mut asleep,
        mut late_time,
        mut surcharge_j,
        mut latency,
    ] = [[0.0; LANES]; 5];
    let (mut may_sleep, mut busy) = ([max(min_awake, period); LANES], Duration::ZERO);
    for (index, request) in trace.requests().enumerate() {
        let arrival = micros(request.arrival - Instant::ZERO);
        let full = trace.arrivals().get(index.saturating_add(batch - 1));
        let full = full.map_or(f64::INFINITY, |&full| micros(full - Instant::ZERO));
        let sleep = each(|lane| max(free[lane] + timeout[lane], may_sleep[lane]));
        let slept = |lane: usize| arrival > sleep[lane];

        let mut due = each(|lane| min(arrival + hold[lane], full));
        if has_demands {
            for lane in (0..LANES).filter(|&lane| slept(lane)) {
                let [wanted, sleep] = [due[lane], sleep[lane]].map(|at| Instant::ZERO + span(at));
                due[lane] = micros(hastened(wanted, scenario, depth, sleep, index) - Instant::ZERO);
            }
        }
        let stay = each(|lane| max(due[lane] - sleep[lane] - entry, min_time));
        let mut awake = each(|lane| sleep[lane] + stay[lane] + (entry + usual_wake));
        if let Some(shortest) = surcharged.map(micros) {
            for lane in (0..LANES).filter(|&lane| stay[lane] >= shortest && slept(lane)) {
                let stay = span(stay[lane]);
                let wake = device.wake_after(depth, stay);
                let upkeep_j = device.upkeep_joules(depth, stay);
                awake[lane] += micros(wake.time) - usual_wake;
                late_time[lane] += micros(wake.time) - usual_wake;
                surcharge_j[lane] +=
                    upkeep_j + (wake.energy.as_joules() - state.wake.energy.as_joules());
            }
        }

        let pick = |lane, if_slept: f64, otherwise| if slept(lane) { if_slept } else { otherwise };
        if period + min_awake > 0.0 {
            let spent = each(|lane| max(budget_empty_at[lane], sleep[lane] - day) + period);
            let rested = each(|lane| max(awake[lane] + min_awake, spent[lane] + period));
            budget_empty_at = each(|lane| pick(lane, spent[lane], budget_empty_at[lane]));
            may_sleep = each(|lane| pick(lane, rested[lane], may_sleep[lane]));
        }
        let service = request.service.unwrap_or(device.service_time());
        busy += service;
        free = each(|lane| pick(lane, awake[lane], max(free[lane], arrival)) + micros(service));
        cycles = each(|lane| cycles[lane] + pick(lane, 1.0, 0.0));
        asleep = each(|lane| asleep[lane] + pick(lane, stay[lane], 0.0));
        latency = each(|lane| latency[lane] + (free[lane] - arrival));
    }
    from_fn(|lane| {
        let moving = cycles[lane] * (entry + usual_wake) + late_time[lane];
        let idle = free[lane] - micros(busy) - asleep[lane] - moving;
        let energy_j = idle / 1e6 * device.idle_power().as_watts()
            + busy.as_secs_f64() * device.busy_power().as_watts()
            + asleep[lane] / 1e6 * state.power.as_watts()
            + cycles[lane] * (state.entry.energy.as_joules() + state.wake.energy.as_joules())
            + surcharge_j[lane];
        let (served, duration) = (trace.len() as u64, span(free[lane]));
        Totals::new(
            device,
            served,
            duration,
            busy,
            energy_j,
            latency[lane] / 1e6,
        )
    })
}

/// A wake that the rule wants at `due`, brought forward as the manager does for the requests from
/// `first` on. The device began to enter the state at `depth` at `sleep`.
fn hastened(
    due: Instant,
    scenario: &Scenario<'_>,
    depth: u8,
    sleep: Instant,
    first: usize,
) -> Instant {
    let Scenario { device, trace, .. } = *scenario;
    let rested = sleep + device.sleep_state(depth).entry.time;
    let wake_for = |ready: Instant| rested + device.longest_stay(depth, ready - rested);
    let (mut wake, mut backlog) = (due, Backlog::EMPTY);
    for (index, &since) in trace.arrivals().iter().enumerate().skip(first) {
        if since >= wake {
            break;
        }
        let demand = trace.demand(index);
        backlog.add(device, Waiting { since, demand });
        wake = wake.min(
            backlog
                .latest_wake(scenario.limits.hold(), wake_for)
                .max(since),
        );
    }
    wake
}

#[inline(always)]
fn each(value: impl Fn(usize) -> f64) -> Lanes {
    let mut lanes = [0.0; LANES];
    for (lane, slot) in lanes.iter_mut().enumerate() {
        *slot = value(lane);
    }
    lanes
}

// `f64::max` and `min` handle NaN, which makes each of them three instructions.
fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

fn micros(span: Duration) -> f64 {
    span.as_micros() as f64
}

fn span(micros: f64) -> Duration {
    Duration::from_micros(micros as u64)
}
