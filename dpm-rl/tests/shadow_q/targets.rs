//! Goals other than a price.

use crate::rig::Rig;
use crate::*;
use dpm_rl::Demand;
use dpm_sim::device::CAMERA;
use dpm_sim::workload::{RoadDay, Workload};
use std::iter::repeat_n;
use std::mem::{discriminant, replace};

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
            &days(28),
            hold(160.0),
            Goal::mean_power(target).unwrap(),
            power,
        );
        assert!(
            worst < 1.5 && (0.97..1.01).contains(&last),
            "{target} W: {worst}, {last}"
        );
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
fn a_weight_acts_as_its_price() {
    let trace = Workload::Poisson {
        mean_gap: secs(12.0),
    }
    .trace(8000, 1);
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(160.0));
    let mut simulation = scenario.start(ShadowQ::new(&CAMERA, Goal::weight(0.25).unwrap()));
    let price = run_until(&mut simulation, f64::MAX).price;
    assert!((price / 4.0 - 1.0).abs() < 0.125, "{price}");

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
    assert!(since > 4.0 && since <= 5.0, "{since} s");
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
fn a_debt_carries_over_only_to_a_goal_of_its_kind() {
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
            let manager = simulation.manager();
            let owes = manager
                .policy()
                .explain(&manager.context())
                .shortfall
                .is_some();
            assert_eq!(
                owes,
                discriminant(&first.target()) == discriminant(&next.target()),
                "{next:?}"
            );
        }
    }
}

#[test]
fn a_target_out_of_reach_shows_and_all_of_the_debt_is_repaid() {
    // Serving a request every 2 s takes 17.5 W by itself.
    let busy = 3.0 * DAY;
    let trace =
        trace(repeat_n(2.0, busy as usize / 2).chain(days(24).gaps().map(Duration::as_secs_f64)));
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(160.0));
    let mut simulation = scenario.start(ShadowQ::new(&CAMERA, Goal::mean_power(13.0).unwrap()));

    let behind = run_until(&mut simulation, busy).shortfall.unwrap();
    let excess = simulation.manager().stats().total_joules() - 13.0 * busy;
    assert!(
        (behind.owed / excess - 1.0).abs() < 0.001 && behind.written_off == 0.0,
        "{behind:?}"
    );
    run_until(&mut simulation, busy + 17.0 * DAY);
    let before = simulation.manager().stats().total_joules();
    let totals = simulation.finish().totals;
    let last_week = (totals.energy_j - before) / (7.0 * DAY);
    assert!(
        totals.mean_power_w() < 13.0 && last_week > 12.5,
        "{last_week} W, {totals:?}"
    );
}

#[test]
fn optional_work_is_thinned_evenly_and_only_as_far_as_price_0_cannot_afford_it() {
    // At price 0 a request takes 149 J beyond sleep, so 4 W afford one in 149 s.
    for (gap, affordable) in [(200.0, 1.0), (20.0, 20.0 / 149.0)] {
        let goal = Goal::mean_power(4.0)
            .unwrap()
            .with_horizon(secs(DAY / 10.0));
        let mut rig = Rig::new(&CAMERA, ShadowQ::new(&CAMERA, goal), Limits::new());
        let (requests, mut served, mut longest_silence) =
            ((8.0 * DAY / gap) as u32, Instant::ZERO, Duration::ZERO);
        for _ in 0..requests {
            rig.run(gap);
            if !rig.manager.skips(rig.now, Demand::NORMAL.optional()) {
                rig.manager.request(rig.now).unwrap();
                longest_silence = longest_silence.max(rig.now - replace(&mut served, rig.now));
            }
        }
        let stats = rig.manager.stats();
        let share = 1.0 - stats.skipped() as f64 / f64::from(requests);
        assert!(
            share >= affordable && longest_silence < secs(600.0),
            "{share}, {longest_silence}"
        );
        assert!(stats.total_joules() < 1.03 * 4.0 * 8.0 * DAY);
    }
}
