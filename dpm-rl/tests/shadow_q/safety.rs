//! Workloads built to fool a learner.

use crate::*;
use dpm_rl::{Device, PortableRng, State, rand_core::Rng};
use dpm_sim::device::{CAMERA, DISK};
use dpm_sim::workload::RoadDay;
use std::iter::repeat_n;

const REQUESTS: usize = 1500;

fn uniform(rng: &mut PortableRng) -> f64 {
    f64::from(rng.next_u32()) / 2f64.powi(32)
}

/// Named patterns of gaps, each to be repeated.
fn traps(device: &Device) -> Vec<(String, Vec<f64>)> {
    let (b, service) = (
        device.break_even().as_secs_f64(),
        device.service_time().as_secs_f64(),
    );
    let idle = |times_b: f64| times_b * b + service;
    let rng = &mut PortableRng::new(5);
    let mut traps = Vec::new();
    // Round figures make arrivals fall exactly on the end of a timeout or of a transition.
    for gap in (1..=25)
        .map(|tenths| f64::from(tenths) / 10.0)
        .chain([0.99, 1.001, 1.01, 1.05])
    {
        traps.push((format!("steady {gap} B"), vec![idle(gap)]));
    }
    for (short, long) in [
        (0.02, 1.1),
        (0.1, 1.2),
        (0.5, 1.5),
        (0.9, 1.1),
        (0.05, 300.0),
        (0.3, 3.0),
        (0.6, 30.0),
        (0.95, 2.0),
        (0.95, 100.0),
        (1.2, 30.0),
        (3.0, 400.0),
    ] {
        for length in [1, 2, 5, 10, 20, 50, 100, 200] {
            let gaps = repeat_n(idle(short), length).chain(repeat_n(idle(long), length));
            traps.push((
                format!("{length} of {short} B, {length} of {long} B"),
                gaps.collect(),
            ));
        }
    }
    let regimes = (0..40).flat_map(|_| {
        repeat_n(
            idle(10f64.powf(uniform(rng) * 3.0 - 1.5)),
            5 + (uniform(rng).powi(2) * 195.0) as usize,
        )
    });
    traps.push(("random regimes".into(), regimes.collect()));
    for period in [3.0, 12.0, 60.0] {
        for drift in [0.002, 0.03] {
            let sweep = (0..200)
                .map(|step: i32| idle(period * (1.0 + drift * f64::from((step - 100).abs()))));
            traps.push((
                format!("beat of {period} B drifting by {drift}"),
                sweep.collect(),
            ));
        }
        for missed in [0.1, 0.45] {
            let beats = (0..REQUESTS).map(|_| {
                period
                    * b
                    * if uniform(rng) < missed {
                        2.0 + (uniform(rng) * 5.0).floor()
                    } else {
                        1.0
                    }
            });
            traps.push((
                format!("beat of {period} B, {missed} missed"),
                beats.collect(),
            ));
        }
    }
    for (burst, lull) in [(100, 0.5), (100, 1.5), (300, 20.0)] {
        let gaps = repeat_n(service * 0.5, burst).chain([service * burst as f64 * 0.5 + lull * b]);
        traps.push((
            format!("bursts of {burst} after {lull} B"),
            gaps.clone().collect(),
        ));
        traps.push((
            format!("the same between lone requests, {burst}, {lull}"),
            gaps.chain(repeat_n(idle(8.0), 12)).collect(),
        ));
    }
    traps.push(("overload".into(), vec![service * 0.7]));
    traps.push((
        "overload and rest".into(),
        repeat_n(service * 0.9, 400)
            .chain(repeat_n(idle(5.0), 100))
            .collect(),
    ));
    traps
}

/// The guard's bound is for the same idle times. Real ones shift with each wake, unless the caller
/// blocks, and holds have a guard of their own. So this bound is measured, and is `most` times the
/// payback timeout, plus the guards' credit in sleeps that each delay the longest burst.
fn assert_safe(hold_times_b: f64, blocking: bool, most: f64) {
    let (mut failures, sleeps) = (Vec::new(), if hold_times_b > 0.0 { 5.0 } else { 2.0 });
    for (device, prices) in [(&CAMERA, [1.0, 10.0, 100.0]), (&DISK, [0.01, 0.25, 5.0])] {
        let state = device.sleep_state(0);
        let saving = device.idle_power().as_watts() - state.power.as_watts();
        for (name, pattern) in traps(device) {
            let trace = trace(
                pattern
                    .iter()
                    .copied()
                    .cycle()
                    .take(REQUESTS.max(pattern.len() * 3)),
            );
            let mut scenario = Scenario::new(device, &trace)
                .with_limits(hold(hold_times_b * state.break_even.as_secs_f64()));
            scenario.blocking = blocking;
            let burst = pattern
                .iter()
                .take_while(|&&gap| !blocking && gap < device.service_time().as_secs_f64());
            let waiting =
                (state.entry.time + state.wake.time).as_secs_f64() * (1 + burst.count()) as f64;
            let always_on = scenario.run(AlwaysOn).totals;
            for price in prices {
                let cycle = state.cycle_energy.as_joules();
                let payback = secs((cycle + price * state.wake.time.as_secs_f64()) / saving);
                let [cost, reference] = [
                    scenario.run(at_price(&scenario, price)),
                    scenario.run(FixedTimeout::new(payback)),
                ]
                .map(|outcome| outcome.totals.avoidable_cost_j(price, &always_on));
                if cost > most * reference + sleeps * (cycle + price * waiting) {
                    failures.push(format!(
                        "{name} at price {price}: {cost:.0} J against {reference:.0} J"
                    ));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn no_trap_breaks_the_guard_when_the_caller_blocks() {
    assert_safe(0.0, true, 1.03);
}

#[test]
fn holds_add_at_most_as_much_again() {
    assert_safe(16.0, true, 1.06);
}

#[test]
fn no_trap_costs_much_more_when_wakes_shift_the_idle_times() {
    assert_safe(0.0, false, 1.1);
    assert_safe(16.0, false, 1.1);
}

#[test]
fn the_future_never_changes_an_earlier_decision() {
    let day = RoadDay::DEFAULT.trace(3);
    let timeline = |trace: &Trace, goal| {
        let mut changes: Vec<(Instant, State)> = Vec::new();
        let scenario = Scenario::new(&CAMERA, trace).with_limits(hold(160.0));
        scenario.run_with_timeline(ShadowQ::new(&CAMERA, goal), |at, state| {
            changes.push((at, state))
        });
        changes
    };
    for goal in [Goal::price(4.0), Goal::mean_power(13.0)].map(Result::unwrap) {
        let whole = timeline(&day, goal);
        for kept in [10, 700, 4000] {
            let fork = day.arrivals()[kept];
            let other_future = (1..200).map(|step| fork + secs(f64::from(step) * 37.0));
            let forked =
                Trace::from_arrivals(day.arrivals()[..kept].iter().copied().chain(other_future));
            let before_fork = |changes: &[(Instant, State)]| {
                changes[..changes.partition_point(|&(at, _)| at < fork)].to_vec()
            };
            assert_eq!(before_fork(&timeline(&forked, goal)), before_fork(&whole));
            assert_ne!(timeline(&forked, goal), whole);
        }
    }
}

#[test]
fn time_spent_locked_awake_is_not_held_against_it() {
    let trace = trace((0..400).map(|step| 1000.0 + f64::from(step * step * 97 % 4001)));
    let scenario = Scenario::new(&CAMERA, &trace);
    let mut simulation = scenario.start(at_price(&scenario, 1.0));
    while let Some(now) = simulation.step() {
        let manager = simulation.manager_mut();
        let served = manager.stats().served();
        if served > 50 && manager.state() == State::Busy {
            assert!(
                !manager.policy().explain(&manager.context()).rule.guarded,
                "{served}"
            );
            if served.is_multiple_of(3) {
                manager.lock_for(now, dpm_rl::Reason::of::<0>(), secs(900.0));
            }
        }
    }
}

#[test]
fn it_may_stay_awake_before_it_has_earned_anything() {
    let trace = trace(repeat_n(15.0, 12));
    let scenario = Scenario::new(&CAMERA, &trace);
    let cycles = scenario.run(at_price(&scenario, 100.0)).sleep_cycles;
    assert!(cycles <= 3, "{cycles}");
}
