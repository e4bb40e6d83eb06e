//! Deadlines, and devices with tails, late wakes, upkeep and minimum times.

use crate::*;
use dpm_policies::FixedRule;
use dpm_rl::{Device, DeviceBuilder, Energy, State, Transition};
use dpm_sim::Outcome;

/// It breaks even in 2 s.
#[rustfmt::skip]
pub fn modem() -> DeviceBuilder {
    Device::builder()
        .idle_watts(0.05).busy_watts(0.3).service_secs(0.05)
        .sleep_watts(1e-5).wake_secs(1.5).wake_joules(0.1)
}

#[rustfmt::skip]
pub fn three_states(modem: DeviceBuilder) -> DeviceBuilder {
    modem
        .sleep_watts(3e-6).wake_secs(1.6).wake_joules(0.3)
        .sleep_watts(1e-6).wake_secs(1.8).wake_joules(1.0)
}

/// Ten minutes for each request, but 2 s for each 200th.
fn with_deadlines(trace: Trace) -> Trace {
    let mut count = 0;
    trace.with_deadlines(|_| {
        count += 1;
        Some(secs(if count % 200 == 0 { 2.0 } else { 600.0 }))
    })
}

fn run(device: DeviceBuilder, trace: &Trace, limits: Limits, price: f64) -> Outcome {
    let device = device.build().unwrap();
    let scenario = Scenario::new(&device, trace).with_limits(limits);
    scenario.run(at_price(&scenario, price))
}

#[test]
fn at_no_price_it_wakes_as_late_as_deadlines_allow() {
    let devices = [
        modem(),
        modem().tail_secs(10.0),
        modem().tail_secs(60.0).upkeep(3600.0, 0.1),
        three_states(modem().deepens_asleep(true)),
        three_states(modem().tail_secs(10.0)),
    ];
    for device in devices.map(|device| device.build().unwrap()) {
        for mean_gap in [1.0, 8.0, 100.0, 2000.0] {
            let trace = with_deadlines(poisson(mean_gap, 10_000));
            let scenario = Scenario::new(&device, &trace);
            let rule =
                |depth| FixedRule::new(Duration::ZERO, depth).with_batch(u32::MAX, Duration::DAY);
            let latest =
                (0..=device.deepest()).map(|depth| scenario.run(rule(depth)).totals.energy_j);
            let own = scenario.run(at_price(&scenario, 0.0));
            let ratio = own.totals.energy_j / latest.fold(f64::MAX, f64::min);
            assert!(
                own.missed == 0 && ratio < 1.02,
                "{ratio} at {mean_gap} s: {own:?}"
            );
        }
    }
}

#[test]
fn a_deadline_is_a_hold_that_is_used_only_as_far_as_it_pays() {
    let (device, plain) = (modem().tail_secs(10.0), poisson(20.0, 5000));
    let dated = plain.clone().with_deadlines(|_| Some(secs(601.5)));
    for price in [1e-5, 1e-3, 1.0] {
        let held = run(device, &plain, hold(600.0), price).totals;
        let own = run(device, &dated, Limits::new(), price);
        assert_eq!(own.missed, 0);
        assert!(
            (own.totals.energy_j / held.energy_j - 1.0).abs() < 0.02,
            "{price}"
        );
        assert_eq!(own.totals.mean_latency_s() < 2.0, price == 1.0);
    }
}

#[test]
fn a_tail_makes_its_batches_larger() {
    // The economic batch is √(2 × energy of a cycle and its tail × rate / price).
    for (tail, economic) in [(0.0, 7.1), (16.0, 21.2)] {
        let trace = poisson(100.0, 10_000);
        let outcome = run(modem().tail_secs(tail), &trace, hold(1e5), 4e-5);
        let batch = 10_000.0 / outcome.sleep_cycles as f64;
        assert!((batch / economic - 1.0).abs() < 0.2, "{batch}");
    }
}

#[test]
fn it_stays_awake_where_a_minimum_time_would_keep_requests_waiting() {
    let trace = poisson(10.0, 2000);
    assert!(run(modem(), &trace, Limits::new(), 0.02).sleep_cycles > 1500);
    let stuck = run(modem().min_time_secs(60.0), &trace, Limits::new(), 0.02);
    assert!(stuck.sleep_cycles < 40, "{stuck:?}");
}

#[test]
fn it_avoids_a_sleep_that_would_end_in_a_dear_wake() {
    let gaps = |mean: f64| trace((0..1000).map(move |step| mean + f64::from(step * 61 % 17)));
    let device = modem().late_wake(30.0, 20.0, 5.0);
    assert!(run(device, &gaps(10.0), Limits::new(), 0.0).sleep_cycles > 950);
    let outcome = run(device, &gaps(40.0), Limits::new(), 0.0);
    // Staying awake takes 2.4 J in each gap, and sleeping at once 5.
    assert!(outcome.totals.avoidable_energy_j < 2400.0, "{outcome:?}");
}

#[test]
fn it_stays_awake_where_upkeep_or_a_refresh_outweighs_what_sleep_saves() {
    let trace = trace((0..1000).map(|step| 10.0 + f64::from(step * 61 % 7)));
    for (every_secs, sleeps) in [(1000.0, true), (10.0, false)] {
        for device in [
            modem().upkeep(every_secs, 1.0),
            modem().refresh(every_secs, 1.5, 1.1),
        ] {
            let cycles = run(device, &trace, Limits::new(), 0.0).sleep_cycles;
            assert!(
                if sleeps { cycles > 900 } else { cycles < 100 },
                "{cycles} for {every_secs} s"
            );
        }
    }
}

#[test]
fn a_rail_counts_the_cold_wakes_of_its_parts_and_stays_on() {
    let (device, trace) = (modem().build().unwrap(), poisson(100.0, 1000));
    let scenario = Scenario::new(&device, &trace);
    let mut simulation = scenario.start(at_price(&scenario, 0.0));
    let energy = Energy::from_picojoules(100_000_000_000_000);
    simulation.manager_mut().set_wake_penalty(
        Instant::ZERO,
        Transition {
            time: secs(29.0),
            energy,
        },
    );
    assert_eq!(simulation.finish().sleep_cycles, 0);
}

#[test]
fn at_no_price_it_finds_that_holds_pay_where_no_gap_is_worth_a_sleep() {
    let trace = trace([0.5; 10_000]).with_deadlines(|_| Some(secs(600.0)));
    assert!(
        run(modem(), &trace, Limits::new(), 0.0)
            .totals
            .avoidable_energy_j
            < 5.0
    );
}

#[test]
fn it_shuns_a_deep_state_whose_upkeep_outweighs_its_saving() {
    let deep = |every_secs| {
        let builder = modem().deepens_asleep(true).sleep_watts(1e-6);
        let builder = builder.wake_secs(2.0).wake_joules(0.11);
        let outcome = run(
            builder.upkeep(every_secs, 0.1),
            &poisson(1e5, 300),
            hold(0.0),
            0.0,
        );
        let mut states = outcome.states.iter();
        let asleep = states
            .find(|total| total.state == State::Asleep(1))
            .unwrap();
        asleep.time.as_secs_f64() / outcome.totals.duration.as_secs_f64()
    };
    assert!(deep(1e5) > 0.95 && deep(1e3) < 0.01);
}

#[test]
fn it_ends_a_hold_before_the_wake_gets_dear() {
    let (device, trace) = (modem().late_wake(4000.0, 30.0, 3.0), poisson(300.0, 2000));
    let outcome = run(device, &trace, hold(5000.0), 0.0);
    let mut states = outcome.states.iter();
    let waking = states.find(|total| matches!(total.state, State::Waking(_)));
    let mean_wake = waking.unwrap().time.as_secs_f64() / outcome.sleep_cycles as f64;
    assert!(outcome.sleep_cycles < 160 && mean_wake < 1.6, "{outcome:?}");
}
