//! Goals other than a price.

use crate::*;
use dpm_sim::device::CAMERA;
use dpm_sim::workload::{RoadDay, Workload};
use std::iter::repeat_n;

const DAY: f64 = 86_400.0;

fn days(count: u64) -> Trace {
    let day = |day: u64| {
        RoadDay::DEFAULT
            .trace(day)
            .arrivals()
            .iter()
            .map(|&at| at + Duration::DAY * day as u32)
            .collect::<Vec<_>>()
    };
    Trace::from_arrivals((0..count).flat_map(day))
}

/// The worst and the last value of the mean so far, over its target, after the first six hours and
/// 200 requests.
fn track(
    trace: &Trace,
    limits: Limits,
    goal: Goal,
    mean: impl Fn(&dpm_rl::Stats<'_>) -> f64,
) -> (f64, f64) {
    let mut simulation = Scenario::new(&CAMERA, trace)
        .with_limits(limits)
        .start(ShadowQ::new(&CAMERA, goal));
    let (mut worst, mut last) = (0f64, 0.0);
    while let Some(now) = simulation.step() {
        if now.as_secs_f64() > DAY / 4.0 && simulation.manager().stats().served() > 200 {
            last = mean(&simulation.manager().stats());
            worst = worst.max(last);
        }
    }
    (worst, last)
}

fn latency(stats: &dpm_rl::Stats<'_>) -> f64 {
    stats.mean_latency().unwrap().as_secs_f64()
}

#[test]
fn a_mean_latency_is_kept_and_used() {
    for target in [1.5, 4.0, 9.0, 60.0] {
        let (worst, last) = track(
            &days(3),
            hold(600.0),
            Goal::mean_latency(target).unwrap(),
            |stats| latency(stats) / target,
        );
        assert!(worst < 1.01 && last > 0.93, "{target} s: {worst}, {last}");
    }
}

#[test]
fn a_mean_power_is_kept_and_used() {
    for target in [10.0, 13.0, 18.0] {
        let power = |stats: &dpm_rl::Stats<'_>| {
            stats.total_joules() / stats.elapsed().as_secs_f64() / target
        };
        let (worst, last) = track(
            &days(4),
            hold(160.0),
            Goal::mean_power(target).unwrap(),
            power,
        );
        assert!(worst < 1.01 && last > 0.85, "{target} W: {worst}, {last}");
    }
}

#[test]
fn one_long_hold_cannot_break_a_mean_latency() {
    let trace = trace(repeat_n(600.0, 3000));
    let (worst, _) = track(
        &trace,
        hold(3600.0),
        Goal::mean_latency(3.0).unwrap(),
        |stats| latency(stats) / 3.0,
    );
    assert!(worst < 1.01, "{worst}");
}

#[test]
fn a_target_out_of_reach_shows_and_is_recovered_from() {
    // Serving a request every 2 s takes 17.5 W by itself.
    let busy = 3.0 * DAY;
    let trace =
        trace(repeat_n(2.0, busy as usize / 2).chain(days(6).gaps().map(Duration::as_secs_f64)));
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(160.0));
    let mut simulation = scenario.start(ShadowQ::new(&CAMERA, Goal::mean_power(13.0).unwrap()));

    let behind = run_until(&mut simulation, busy).shortfall.unwrap();
    let excess = simulation.manager().stats().total_joules() - 13.0 * busy;
    assert!(
        behind.owed <= excess / 3.0 * 1.01
            && ((behind.owed + behind.written_off) / excess - 1.0).abs() < 0.01,
        "{behind:?}"
    );

    let recovered = run_until(&mut simulation, busy + 2.0 * DAY)
        .shortfall
        .unwrap();
    assert!(
        recovered.owed == 0.0 && recovered.written_off < behind.written_off * 1.01,
        "{recovered:?}"
    );

    run_until(&mut simulation, busy + 4.0 * DAY);
    let before = simulation.manager().stats().total_joules();
    let watts = (simulation.finish().totals.energy_j - before) / (2.0 * DAY);
    assert!(watts > 11.5 && watts < 16.0, "{watts} W");
}

#[test]
fn a_weight_acts_as_its_price() {
    let trace = Workload::Poisson {
        mean_gap: secs(12.0),
    }
    .trace(8000, 1);
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(160.0));
    let mut simulation = scenario.start(ShadowQ::new(&CAMERA, Goal::weight(0.25).unwrap()));
    let price = run_until(&mut simulation, f64::MAX).price;
    assert!((price / 4.0 - 1.0).abs() < 0.05, "{price}");

    let at_weight = |omega| {
        scenario
            .run(ShadowQ::new(&CAMERA, Goal::weight(omega).unwrap()))
            .totals
    };
    assert!(at_weight(0.0).mean_latency_s() > 70.0 && at_weight(1.0).mean_latency_s() < 1.3);
}

#[test]
fn a_new_goal_takes_effect() {
    let trace = days(2);
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(160.0));
    let mut simulation = scenario.start(at_price(&scenario, 0.2));
    run_until(&mut simulation, DAY);
    let (now, stats) = (
        simulation.manager().context().now(),
        simulation.manager().stats(),
    );
    let (latency_before, served_before) = (stats.total_latency().as_secs_f64(), stats.served());
    assert!(latency(&stats) > 20.0);

    simulation
        .manager_mut()
        .set_goal(now, Goal::mean_latency(5.0).unwrap())
        .unwrap();
    let totals = simulation.finish().totals;
    let since = (totals.latency_s - latency_before) / (totals.served - served_before) as f64;
    assert!(since > 4.5 && since < 5.05, "{since} s");
}

#[test]
fn a_radio_keeps_a_mean_of_microwatts() {
    let radio = dpm_rl::Device::builder()
        .idle_watts(0.96e-3)
        .busy_watts(1e-3)
        .service_secs(0.5e-3)
        .sleep_watts(2.7e-6)
        .wake_secs(1.6e-3)
        .wake_joules(4.9e-6)
        .build()
        .unwrap();
    let trace = Workload::Poisson {
        mean_gap: secs(0.02),
    }
    .trace(30_000, 1);
    let goal = Goal::mean_power(100e-6).unwrap().with_horizon(secs(30.0));
    let scenario = Scenario::new(&radio, &trace).with_limits(hold(1.0));
    let watts = scenario
        .run(ShadowQ::new(&radio, goal))
        .totals
        .mean_power_w();
    assert!((95e-6..101e-6).contains(&watts), "{watts}");
}

#[test]
fn a_shortfall_belongs_to_the_goal_that_ran_it_up() {
    // Service alone takes 1 s, and sleep 3 W.
    let (too_fast, too_frugal) = (
        Goal::mean_latency(0.5).unwrap(),
        Goal::mean_power(2.0).unwrap(),
    );
    let next_goals = [
        Goal::price(1.0),
        Goal::weight(0.5),
        Goal::mean_latency(60.0),
        Goal::mean_power(30.0),
    ];
    let day = days(1);
    for first in [too_fast, too_frugal] {
        for next in next_goals.map(Result::unwrap) {
            let mut simulation = Scenario::new(&CAMERA, &day).start(ShadowQ::new(&CAMERA, first));
            assert!(run_until(&mut simulation, DAY * 0.9).shortfall.is_some());
            let now = simulation.manager().context().now();
            simulation.manager_mut().set_goal(now, next).unwrap();
            assert_eq!(
                run_until(&mut simulation, f64::MAX).shortfall,
                None,
                "{next:?}"
            );
        }
    }
}
