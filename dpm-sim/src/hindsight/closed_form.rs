//! A fixed rule's totals, about ten times sooner than by simulation: its batches can be read off
//! the trace. A property test holds the two equal.

use super::rule::FixedRule;
use crate::sim::{Scenario, Totals};
use dpm_traits::{Duration, Instant, Priority};

/// What the simulator gives for a rule of the scenario's grid.
pub(super) fn totals(rule: FixedRule, scenario: &Scenario<'_>) -> Totals {
    let Scenario { device, trace, .. } = *scenario;
    // Serving out of order changes the sum of latencies only if services differ.
    let order_matters = has_demands(scenario) && trace.has_service_times();
    // The grid's holds heed the maximum wait only on an ideal device without deadlines.
    let is_cut_short =
        scenario.limits.max_wait().is_some() && (trace.has_deadlines() || !device.is_ideal());
    if order_matters || is_cut_short || scenario.capacity.is_some() || scenario.blocking {
        scenario.run(rule).totals
    } else {
        replay(rule, scenario)
    }
}

fn has_demands(scenario: &Scenario<'_>) -> bool {
    scenario.trace.has_urgent() || scenario.trace.has_deadlines()
}

fn replay(rule: FixedRule, scenario: &Scenario<'_>) -> Totals {
    let Scenario {
        device,
        trace,
        limits,
        ..
    } = *scenario;
    let (depth, state) = (rule.depth, device.sleep_state(rule.depth));
    let timeout = rule.timeout.unwrap_or(Duration::MAX).max(device.tail());
    let (min_awake, period) = (limits.min_awake(), limits.cycle_period(device));
    let (min_time, has_demands) = (device.min_time(depth), has_demands(scenario));

    let (mut free, mut budget_empty_at) = (Instant::ZERO, Instant::ZERO);
    let mut may_sleep = Instant::ZERO + min_awake.max(period);
    let (mut idle, mut busy, mut asleep) = (Duration::ZERO, Duration::ZERO, Duration::ZERO);
    let (mut cycles_pj, mut latency) = (0u128, 0u128);
    for (index, request) in trace.requests().enumerate() {
        let sleep = (free + timeout).max(may_sleep);
        idle += request.arrival.min(sleep) - free;
        let start = if request.arrival <= sleep {
            free.max(request.arrival)
        } else {
            let aged = request.arrival + rule.hold;
            let last_of_batch = index.saturating_add(rule.batch as usize - 1);
            let mut due =
                (trace.arrivals().get(last_of_batch)).map_or(aged, |&full| full.min(aged));
            if has_demands {
                due = hastened(due, scenario, depth, sleep, index);
            }
            let rested = sleep + state.entry.time;
            let stay = (due - rested).max(min_time);
            let wake = device.wake_after(depth, stay);
            for energy in [
                state.entry.energy,
                device.upkeep_over(depth, stay),
                wake.energy,
            ] {
                cycles_pj += u128::from(energy.as_picojoules());
            }
            asleep += stay;
            let awake = rested + stay + wake.time;
            budget_empty_at = budget_empty_at.max(sleep - Duration::DAY) + period;
            may_sleep = (awake + min_awake).max(budget_empty_at + period);
            awake
        };
        let service = request.service.unwrap_or(device.service_time());
        busy += service;
        free = start + service;
        latency += u128::from((free - request.arrival).as_micros());
    }
    let energy_j = idle.as_secs_f64() * device.idle_power().as_watts()
        + busy.as_secs_f64() * device.busy_power().as_watts()
        + asleep.as_secs_f64() * state.power.as_watts()
        + cycles_pj as f64 / 1e12;
    let (served, duration) = (trace.len() as u64, free - Instant::ZERO);
    Totals::new(
        device,
        served,
        duration,
        busy,
        energy_j,
        latency as f64 / 1e6,
    )
}

/// A wake that the rule wants at `due`, brought forward as the manager does for the requests from
/// `first` on. The device began to enter the state at `depth` at `sleep`.
#[inline(never)]
fn hastened(
    due: Instant,
    scenario: &Scenario<'_>,
    depth: u8,
    sleep: Instant,
    first: usize,
) -> Instant {
    let Scenario { device, trace, .. } = *scenario;
    let (rested, service) = (
        sleep + device.sleep_state(depth).entry.time,
        device.service_time(),
    );
    let (mut wake, mut latest, mut any_dated) = (due, Instant::ZERO + Duration::MAX, false);
    for (ahead, &arrival) in (0u32..).zip(&trace.arrivals()[first..]) {
        if arrival >= wake {
            break;
        }
        let since = if arrival < rested { sleep } else { rested };
        let wake_for = |ready: Instant| since + device.longest_stay(depth, ready - since);
        let demand = trace.demand(first + ahead as usize);
        latest = match demand.deadline.map(|deadline| arrival + deadline) {
            _ if demand.priority == Priority::Urgent => arrival,
            None => latest.min(arrival + scenario.limits.hold()),
            Some(by) if !std::mem::replace(&mut any_dated, true) => latest.min(wake_for(by)),
            Some(by) if wake_for(by) <= latest => wake_for(by).min(latest - service),
            Some(by) => latest.min(wake_for(by - service * ahead)),
        };
        wake = wake.min(latest.max(arrival));
    }
    wake
}
