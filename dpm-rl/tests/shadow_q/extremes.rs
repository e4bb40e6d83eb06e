//! Goals far from the device's own scale: long gaps, high prices, silences and sudden changes.

use crate::*;
use dpm_rl::Device;
use dpm_sim::Totals;
use dpm_sim::device::{CAMERA, Description};
use std::iter::repeat_n;

const DAY: f64 = 86_400.0;

pub fn preset(name: &str) -> Device {
    Description::preset(name).unwrap().device
}

fn totals(scenario: &Scenario<'_>, goal: Result<Goal, dpm_rl::ConfigError>) -> Totals {
    let learner = ShadowQ::new(scenario.device, goal.unwrap());
    scenario.run(learner).totals
}

/// The totals of a run, and the most that any stretch used beyond `watts`, in days' allowances.
fn watch(scenario: &Scenario<'_>, policy: ShadowQ, watts: f64) -> (Totals, f64) {
    let (mut simulation, mut peak, mut excess) = (scenario.start(policy), 0f64, 0f64);
    while let Some(now) = simulation.step() {
        let balance = watts * now.as_secs_f64() - simulation.manager().stats().total_joules();
        (peak, excess) = (peak.max(balance), excess.max(peak - balance));
    }
    (simulation.finish().totals, excess / (watts * DAY))
}

/// A receiver with a quick state, and a slow one that pays only after hours.
#[rustfmt::skip]
fn receiver() -> Device {
    Device::builder()
        .idle_watts(0.03).busy_watts(0.03).service_secs(1.0)
        .sleep_watts(90e-6).wake_secs(1.0).wake_joules(0.04)
        .sleep_watts(0.3e-6).wake_secs(30.0).wake_joules(1.2)
        .build()
        .unwrap()
}

#[test]
fn a_drive_keeps_a_latency_that_only_its_shallow_state_allows() {
    let (drive, trace) = (preset("nvme"), poisson(10.0, 2000));
    let run = totals(&Scenario::new(&drive, &trace), Goal::mean_latency(0.002));
    assert!(run.mean_latency_s() <= 0.002, "{run:?}");
    assert!(run.mean_power_w() < 0.05, "{run:?}");
}

#[test]
fn a_drive_is_no_slower_at_a_higher_price() {
    let (drive, trace) = (preset("nvme"), poisson(10.0, 2000));
    let scenario = Scenario::new(&drive, &trace);
    let latencies = [1.0, 100.0, 1e4, 1e6, 1.8e7]
        .map(|price| totals(&scenario, Goal::price(price)).mean_latency_s());
    let falls = latencies.windows(2).all(|pair| pair[1] < 1.01 * pair[0]);
    assert!(falls && latencies[4] < 0.00011, "{latencies:?}");
}

#[test]
fn a_radio_keeps_a_latency_under_its_wake_time_with_requests_minutes_apart() {
    #[rustfmt::skip]
    let radio = Device::builder()
        .idle_watts(1e-3).busy_watts(30e-3).service_secs(0.5e-3)
        .sleep_watts(3e-6).wake_secs(1.5e-3).wake_joules(5e-6)
        .build()
        .unwrap();
    let trace = poisson(600.0, 2000);
    let run = totals(&Scenario::new(&radio, &trace), Goal::mean_latency(0.001));
    // It can afford to sleep before a third of the requests. The last wake may still be owed.
    assert!(run.latency_s <= 2000.0 * 0.001 + 1.5e-3, "{run:?}");
    assert!(run.mean_power_w() < 0.75e-3, "{run:?}");
}

#[test]
fn a_receiver_keeps_either_mean_with_requests_an_hour_apart() {
    let (receiver, trace) = (receiver(), poisson(3600.0, 2000));
    let scenario = Scenario::new(&receiver, &trace);
    let free = totals(&scenario, Goal::price(0.0));

    let quick = totals(&scenario, Goal::mean_latency(5.0));
    assert!(quick.mean_latency_s() <= 5.0, "{quick:?}");
    assert!(
        quick.mean_power_w() < 1.1 * free.mean_power_w(),
        "{quick:?}"
    );

    let watts = 1.25 * free.mean_power_w();
    let frugal = totals(&scenario, Goal::mean_power(watts));
    assert!(frugal.mean_power_w() <= watts, "{frugal:?}");
    assert!(frugal.mean_latency_s() < 1.1 * free.mean_latency_s());
}

#[test]
fn a_disk_keeps_a_mean_power_under_its_cycle_budget() {
    let disk = preset("laptop-hdd");
    let trace = trace((0..4000).map(|step| 150.0 + f64::from(step * 37 % 61)));
    let scenario = Scenario::new(&disk, &trace).with_limits(hold(480.0));
    let watts = 1.03 * totals(&scenario, Goal::price(0.0)).mean_power_w();
    let run = totals(&scenario, Goal::mean_power(watts));
    let owed = run.energy_j - watts * run.duration.as_secs_f64();
    assert!(owed < watts * DAY, "{run:?} for {watts} W");
}

#[test]
fn a_long_silence_buys_one_horizon_of_excess_and_at_most_one_more_is_borrowed() {
    let busy = |requests| Vec::from_iter(poisson(10.0, requests).gaps().map(Duration::as_secs_f64));
    let trace = trace([busy(8_000), vec![10.0 * DAY], busy(45_000)].concat());
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(160.0));
    let learner = ShadowQ::new(&CAMERA, Goal::mean_power(11.0).unwrap());
    let (_, days) = watch(&scenario, learner, 11.0);
    assert!(days > 1.0 && days < 2.0, "{days}");
}

#[test]
fn nor_does_a_generous_goal_that_is_replaced() {
    let trace = poisson(10.0, 80_000);
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(160.0));
    let mut simulation = scenario.start(ShadowQ::new(&CAMERA, Goal::mean_power(200.0).unwrap()));
    run_until(&mut simulation, 4.0 * DAY);
    let manager = simulation.manager_mut();
    let (start, before) = (manager.context().now(), manager.stats().total_joules());
    (manager.set_goal(start, Goal::mean_power(11.0).unwrap())).unwrap();
    while let Some(now) = simulation.step() {
        let used = simulation.manager().stats().total_joules() - before;
        assert!(
            used < 11.0 * ((now - start).as_secs_f64() + 2.0 * DAY),
            "{now}"
        );
    }
}

#[test]
fn one_endless_gap_cannot_spend_a_power_target() {
    // Staying awake is affordable until the traffic stops.
    let trace = trace(repeat_n(20.0, 20_000).chain([30.0 * DAY]));
    let learner = ShadowQ::new(&CAMERA, Goal::mean_power(24.0).unwrap());
    let (run, excess) = watch(&Scenario::new(&CAMERA, &trace), learner, 24.0);
    assert!(excess < 1.0 && run.mean_power_w() < 16.0);
}

#[test]
fn a_hold_does_not_defeat_the_guard_when_the_caller_blocks() {
    let burst = |step: u32| repeat_n(0.1, 20 + step as usize % 70).chain([40.0 + f64::from(step)]);
    for device in [CAMERA, preset("nvme"), preset("sx1262"), receiver()] {
        let scale = device.break_even().as_secs_f64() / 10.0;
        for (pace, hold_secs) in [(1.0, 160.0), (0.3, 10_000.0), (3.0, 10_000.0)] {
            let trace = trace((0..60).flat_map(burst).map(|gap| gap * pace * scale));
            let mut scenario = Scenario::new(&device, &trace).with_limits(hold(hold_secs * scale));
            scenario.blocking = true;
            for price in [0.0, 0.001, 0.1, 2.0] {
                let ratio = against_break_even(&scenario, price * device.idle_power().as_watts());
                assert!(ratio < 1.3, "{ratio} at {price}, {pace}, {scale}");
            }
        }
    }
}

#[test]
fn it_follows_a_fall_in_the_price_within_a_few_requests() {
    let (receiver, trace) = (preset("sam-m8q"), poisson(40.0, 1000));
    let scenario = Scenario::new(&receiver, &trace).with_limits(hold(600.0));
    let mut simulation = scenario.start(at_price(&scenario, 20.0));
    run_until(&mut simulation, 7200.0);
    let manager = simulation.manager_mut();
    let (now, idle) = (
        manager.context().now(),
        manager.stats().time(dpm_rl::State::Idle),
    );
    assert!(idle > secs(6000.0), "{idle}");
    manager.set_goal(now, Goal::price(0.0).unwrap()).unwrap();
    run_until(&mut simulation, f64::MAX);
    let since = simulation.manager().stats().time(dpm_rl::State::Idle) - idle;
    assert!(since < secs(300.0), "{since}");
}

#[test]
fn a_target_that_is_trimmed_often_is_still_kept_and_used() {
    let trace = poisson(12.0, 70_000);
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(160.0));
    let mut simulation = scenario.start(at_price(&scenario, 1.0));
    let mut hours = 0u32;
    while let Some(now) = simulation.step() {
        if now >= Instant::from_secs(3600 * u64::from(hours)) {
            let goal = Goal::mean_power(14.0 + 0.2 * f64::from(hours % 2)).unwrap();
            simulation.manager_mut().set_goal(now, goal).unwrap();
            hours += 1;
        }
    }
    let watts = simulation.finish().totals.mean_power_w();
    assert!(watts > 13.3 && watts < 1.01 * 14.1, "{watts}");
}
