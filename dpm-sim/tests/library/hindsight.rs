//! The yardsticks, against the simulator and against a search of every schedule.

use crate::random::{Erratic, Setup, gaps};
use dpm_sim::device::CAMERA;
use dpm_sim::log::{Tags, TraceBuilder};
use dpm_sim::{FixedRule, Hindsight, PolicySpec, Request, Scenario, Trace};
use dpm_traits::{Device, DeviceBuilder, Duration, Goal, Instant, Limits};
use proptest::prelude::*;

fn trace(gaps_millis: &[u64]) -> Trace {
    let mut now = Instant::ZERO;
    Trace::from_arrivals([0].iter().chain(gaps_millis).map(|&gap| {
        now += Duration::from_millis(gap);
        now
    }))
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 + 1e-9 * a.abs()
}

/// Idling takes 1 W and a sleep 30 J. Nothing takes any time.
fn instant() -> DeviceBuilder {
    let awake = Device::builder().idle_watts(1.0).busy_watts(1.0);
    let asleep = awake.service_secs(0.0).sleep_watts(0.0);
    asleep.wake_secs(0.0).wake_joules(30.0)
}

fn holding(secs: u64) -> Limits {
    Limits::new().with_hold(Duration::from_secs(secs))
}

/// The least cost on the [`instant`] device with a tail.
/// Each bit of a schedule says whether the device is awake at that arrival.
fn cheapest_schedule_j(trace: &Trace, price: f64, tail_s: f64) -> f64 {
    let times = Vec::from_iter(trace.arrivals().iter().map(|at| at.as_secs_f64()));
    let cost_j = |schedule: u32| {
        let (mut cost_j, mut last) = (0.0, 0);
        for next in
            (1..times.len()).filter(|next| schedule >> next & 1 == 1 || next + 1 == times.len())
        {
            let waiting_s: f64 = times[last + 1..next]
                .iter()
                .map(|at| times[next] - at)
                .sum();
            let can_sleep = times[last + 1] - times[last] > tail_s;
            let sleep_j = if can_sleep {
                tail_s + 30.0
            } else {
                f64::INFINITY
            };
            cost_j += (times[next] - times[last]).min(sleep_j + price * waiting_s);
            last = next;
        }
        cost_j
    };
    (0..1 << times.len())
        .map(cost_j)
        .fold(f64::INFINITY, f64::min)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
fn each_rule_totals_what_the_simulator_gives(setup in Setup::any(), first in 0..7usize) {
        let scenario = setup.scenario();
        for tuned in Hindsight::new(&scenario).rules().iter().skip(first).step_by(7) {
            let (ours, simulated) = (tuned.totals, scenario.run(tuned.rule).totals);
            prop_assert_eq!(ours.duration, simulated.duration, "{}", tuned.rule);
            prop_assert!(close(ours.energy_j, simulated.energy_j), "{}", tuned.rule);
            prop_assert!(close(ours.latency_s, simulated.latency_s), "{}", tuned.rule);
        }
    }

    #[test]
fn no_policy_beats_the_clairvoyant(setup in Setup::any(), price in prop_oneof![Just(0.0), 0.001..3.0]) {
        let scenario = setup.scenario();
        let hindsight = Hindsight::new(&scenario);
        // The bound's waiting is that of service in order of arrival.
        let trace = &setup.trace;
        let is_reordered = trace.has_service_times() && (trace.has_urgent() || trace.has_deadlines());
        let price = if is_reordered { 0.0 } else { price };
        let bound_j = hindsight.clairvoyant_cost_j(price) - 1e-6;
        prop_assert!(hindsight.cost_j(&hindsight.tuned(price).totals, price) >= bound_j);
        for spec in PolicySpec::all(&setup.device) {
            if let Ok(mut policy) = spec.build(&scenario, Goal::price(price).ok(), 0) {
                prop_assert!(hindsight.cost_j(&scenario.run(&mut *policy).totals, price) >= bound_j, "{}", spec);
            }
        }
        for seed in 0..40 {
            prop_assert!(hindsight.cost_j(&scenario.run(Erratic::new(seed)).totals, price) >= bound_j, "seed {}", seed);
        }
    }

    #[test]
    fn with_instant_transitions_the_bound_is_the_best_of_all_schedules(
        gaps in gaps(10),
        price in 0.0..3.0,
        tail_s in prop_oneof![Just(0.0), Just(5.0005)],
    ) {
        let device = instant().tail_secs(tail_s).build().unwrap();
        let trace = trace(&gaps);
        let scenario = Scenario::new(&device, &trace).with_limits(holding(86_400));
        let bound_j = Hindsight::new(&scenario).clairvoyant_cost_j(price);
        let best_j = cheapest_schedule_j(&trace, price, tail_s);
        prop_assert!(close(bound_j, best_j), "{} against {}", bound_j, best_j);
    }
}

#[test]
fn a_rule_counts_more_upkeep_in_one_stay_than_an_energy_holds() {
    let device = instant().idle_watts(1e3).busy_watts(1e3).upkeep(1.0, 100.0);
    let (device, trace) = (device.build().unwrap(), trace(&[400_000_500]));
    let scenario = Scenario::new(&device, &trace);
    let tuned = *Hindsight::new(&scenario).tuned(0.0);
    for totals in [tuned.totals, scenario.run(tuned.rule).totals] {
        assert!(close(totals.energy_j, 4e7 + 30.0), "{totals:?}");
    }
}

#[test]
fn the_bound_counts_what_real_parts_cost() {
    let bound_j = |device: DeviceBuilder, gaps: &[u64], price| {
        let (device, trace) = (device.build().unwrap(), trace(gaps));
        Hindsight::new(&Scenario::new(&device, &trace)).clairvoyant_cost_j(price)
    };
    let gap = [1_050_000];
    for (device, price, expected_j) in [
        (instant(), 0.0, 30.0),
        (instant().tail_secs(7.0), 0.0, 37.0),
        (instant().upkeep(100.0, 2.0), 0.0, 50.0),
        (instant().late_wake(600.0, 0.0, 45.0), 0.0, 45.0),
        // One wake in between is cheaper than this late wake.
        (instant().late_wake(600.0, 0.0, 500.0), 0.0, 60.0),
        (instant().min_time_secs(1_150.0), 0.5, 80.0),
    ] {
        let found_j = bound_j(device, &gap, price);
        assert!(close(found_j, expected_j), "{found_j} against {expected_j}");
    }
}

#[test]
fn the_yardsticks_use_each_deadline_as_a_hold() {
    let device = instant().build().unwrap();
    let mut builder = TraceBuilder::default();
    for (secs, deadline) in [
        (0, 0),
        (100, 900),
        (200, 900),
        (300, 50),
        (400, 900),
        (500, 900),
    ] {
        let tags = Tags {
            deadline: Some(Duration::from_secs(deadline)),
            ..Tags::default()
        };
        builder.push_tagged(Request::at(Instant::from_secs(secs)), tags);
    }
    let trace = builder.finish();
    let hindsight = Hindsight::new(&Scenario::new(&device, &trace));
    // One wake for the short deadline, and one for the rest.
    assert!(close(hindsight.clairvoyant_cost_j(0.0), 60.0));
    assert!(close(hindsight.tuned(0.0).totals.energy_j, 60.0));
}

#[test]
fn the_grid_has_641_rules_with_a_hold_and_11_without_and_reaches_any_hold() {
    let trace = trace(&[100_000_000]);
    let grid = |secs| FixedRule::grid(&Scenario::new(&CAMERA, &trace).with_limits(holding(secs)));
    assert_eq!([grid(160).len(), grid(0).len()], [641, 11]);
    for secs in [7, 161, 3_600, 30_000_000] {
        let rules = grid(secs);
        let longest = rules.iter().map(|rule| rule.hold).max();
        assert_eq!(longest, Some(Duration::from_secs(secs)));
        assert!(rules.len() <= 641 + 8 * 90);
    }
}

#[test]
fn a_state_whose_minimum_time_breaks_the_maximum_wait_is_in_no_rule_and_no_bound() {
    #[rustfmt::skip]
    let device = Device::builder()
        .idle_watts(1.0).busy_watts(1.0).service_secs(0.0)
        .sleep_watts(0.5).wake_secs(0.1).wake_joules(1.0)
        .sleep_watts(0.0).wake_secs(0.1).wake_joules(2.0).min_time_secs(20.0)
        .build()
        .unwrap();
    let trace = trace(&[100_000]);
    let limits = Limits::new().with_max_wait(Some(Duration::from_secs(1)));
    let scenario = Scenario::new(&device, &trace).with_limits(limits);
    assert!(
        FixedRule::grid(&scenario)
            .iter()
            .all(|rule| rule.depth == 0)
    );
    let bound_j = Hindsight::new(&scenario).clairvoyant_cost_j(0.0);
    assert!((50.0..52.0).contains(&bound_j), "{bound_j}");
}
