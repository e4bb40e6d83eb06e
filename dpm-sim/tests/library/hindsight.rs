//! The yardsticks, against the simulator and against a search of every schedule.

use dpm_sim::device::{CAMERA, FOUR_STATE};
use dpm_sim::{FixedRule, Hindsight, PolicySpec, Request, Scenario, Trace};
use dpm_traits::{Device, Duration, Goal, Instant, Limits};
use proptest::prelude::*;

fn trace(gaps_millis: &[u64]) -> Trace {
    let mut now = Instant::ZERO;
    Trace::from_arrivals([0].iter().chain(gaps_millis).map(|&gap| {
        now += Duration::from_millis(gap);
        now
    }))
}

/// Whole seconds make arrivals fall exactly on deadlines.
fn gaps(most: usize) -> impl Strategy<Value = Vec<u64>> {
    let gap = prop_oneof![
        0..3_000u64,
        0..200_000u64,
        (0..30u64).prop_map(|secs| secs * 1000)
    ];
    prop::collection::vec(gap, 0..most)
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 + 1e-9 * a.abs()
}

/// The least cost on a device with instant transitions and service, where a sleep costs 30 J and
/// idling 1 W. Each bit of a schedule says whether the device is awake at that arrival.
fn cheapest_schedule_j(trace: &Trace, price: f64) -> f64 {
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
            cost_j += (times[next] - times[last]).min(30.0 + price * waiting_s);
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
        cases: 64,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_rule_totals_what_the_simulator_gives(gaps in gaps(30), hold in 0..200u64, own_service: bool, urgent: u32) {
        let trace = Trace::from_requests(trace(&gaps).requests().zip(0..).map(|(request, index)| Request {
            service: own_service.then(|| Duration::from_millis(index * 700 % 5000)),
            urgent: urgent % 2 == 1 && urgent >> index & 6 == 6,
            ..request
        }));
        let scenario = Scenario::new(&CAMERA, &trace).with_limits(Limits::new().with_hold(Duration::from_secs(hold)));
        for tuned in Hindsight::new(&scenario).rules() {
            let (ours, simulated) = (tuned.totals, scenario.run(tuned.rule).totals);
            prop_assert_eq!(ours.duration, simulated.duration, "{}", tuned.rule);
            prop_assert!(close(ours.energy_j, simulated.energy_j), "{}", tuned.rule);
            prop_assert!(close(ours.latency_s, simulated.latency_s), "{}", tuned.rule);
        }
    }

    #[test]
    fn no_policy_beats_the_clairvoyant(
        gaps in gaps(60),
        device in prop::sample::select(vec![&CAMERA, &FOUR_STATE]),
        hold in prop_oneof![Just(0), 1..200u64],
        price in prop_oneof![Just(0.0), 0.01..100.0],
    ) {
        let trace = trace(&gaps);
        let scenario = Scenario::new(device, &trace).with_limits(Limits::new().with_hold(Duration::from_secs(hold)));
        let hindsight = Hindsight::new(&scenario);
        let bound_j = hindsight.clairvoyant_cost_j(price) - 1e-6;
        prop_assert!(hindsight.cost_j(&hindsight.tuned(price).totals, price) >= bound_j);
        for spec in PolicySpec::all(device) {
            if let Ok(mut policy) = spec.build(&scenario, Goal::price(price).ok(), 0) {
                prop_assert!(hindsight.cost_j(&scenario.run(&mut *policy).totals, price) >= bound_j, "{}", spec);
            }
        }
    }

    #[test]
    fn with_instant_transitions_the_bound_is_the_best_of_all_schedules(gaps in gaps(10), price in 0.0..3.0) {
        let device = Device::builder()
            .idle_watts(1.0).busy_watts(1.0).service_secs(0.0)
            .sleep_watts(0.0).wake_secs(0.0).wake_joules(30.0)
            .build()
            .unwrap();
        let trace = trace(&gaps);
        let scenario = Scenario::new(&device, &trace).with_limits(Limits::new().with_hold(Duration::DAY));
        let (bound_j, best_j) = (Hindsight::new(&scenario).clairvoyant_cost_j(price), cheapest_schedule_j(&trace, price));
        prop_assert!(close(bound_j, best_j), "{} against {}", bound_j, best_j);
    }
}

#[test]
fn the_grid_has_641_rules_with_a_hold_and_11_without() {
    let trace = trace(&[1000]);
    let scenario = Scenario::new(&CAMERA, &trace);
    let holding = scenario.with_limits(Limits::new().with_hold(Duration::from_secs(160)));
    assert_eq!(
        [holding, scenario].map(|scenario| FixedRule::grid(&scenario).len()),
        [641, 11]
    );
}
