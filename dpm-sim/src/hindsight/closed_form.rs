//! A fixed rule's totals, about ten times sooner than by simulation: its batches can be read off
//! the trace.

use super::rule::FixedRule;
use crate::sim::{Scenario, Totals};
use dpm_traits::{Duration, Instant};

/// What the simulator gives for a rule of the scenario's grid.
pub(super) fn totals(rule: FixedRule, scenario: &Scenario<'_>) -> Totals {
    let Scenario { device, trace, .. } = *scenario;
    // Serving out of order changes the sum of latencies only if services differ.
    let order_matters = trace.has_urgent() && trace.has_service_times();
    let wakes_early = !device.is_ideal() && scenario.limits.max_wait().is_some();
    let is_open_loop = scenario.capacity.is_none() && !scenario.blocking;
    if is_open_loop && !order_matters && !wakes_early && !trace.has_deadlines() {
        replay(rule, scenario)
    } else {
        scenario.run(rule).totals
    }
}

fn replay(rule: FixedRule, scenario: &Scenario<'_>) -> Totals {
    let Scenario { device, trace, .. } = *scenario;
    let (depth, state) = (rule.depth, device.sleep_state(rule.depth));
    let timeout = rule.timeout.unwrap_or(Duration::MAX).max(device.tail());
    let (min_awake, period) = (
        scenario.limits.min_awake(),
        scenario.limits.cycle_period(device),
    );
    let (mut free, mut budget_empty_at) = (Instant::ZERO, Instant::ZERO);
    let mut may_sleep = Instant::ZERO + min_awake.max(period);
    let (mut idle, mut busy, mut asleep) = (Duration::ZERO, Duration::ZERO, Duration::ZERO);
    let (mut cycles_pj, mut latency) = (0u128, 0u128);
    let mut urgent = trace.urgent_arrivals().peekable();
    for (index, request) in trace.requests().enumerate() {
        let sleep = (free + timeout).max(may_sleep);
        idle += request.arrival.min(sleep) - free;
        let start = if request.arrival <= sleep {
            free.max(request.arrival)
        } else {
            let mut due = request.arrival + rule.hold;
            while urgent.next_if(|&next| next < request.arrival).is_some() {}
            let last_of_batch = index.saturating_add(rule.batch as usize - 1);
            for &sooner in urgent
                .peek()
                .into_iter()
                .chain(trace.arrivals().get(last_of_batch))
            {
                due = due.min(sooner);
            }
            let rested = sleep + state.entry.time;
            let stay = (due - rested).max(device.min_time(depth));
            let wake = device.wake_after(depth, stay);
            let energies = [
                state.entry.energy,
                device.upkeep_over(depth, stay),
                wake.energy,
            ];
            cycles_pj += energies
                .map(|energy| u128::from(energy.as_picojoules()))
                .iter()
                .sum::<u128>();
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
