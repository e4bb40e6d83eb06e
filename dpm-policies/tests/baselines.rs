//! Each baseline against an example worked out by hand, or against its proven bound.

use dpm_policies::*;
use dpm_sim::device::{CAMERA, FOUR_STATE};
use dpm_sim::workload::Workload;
use dpm_sim::{Scenario, Trace};
use proptest::prelude::*;
use std::f64::consts::E;
use std::iter;

fn secs(secs: f64) -> Duration {
    Duration::from_secs_f64(secs).unwrap()
}

/// For a caller that blocks, these gaps are exactly the idle times.
fn pauses(idle_times: &[f64]) -> Trace {
    let arrivals = idle_times.iter().scan(Instant::ZERO, |at, &idle| {
        *at += secs(idle);
        Some(*at)
    });
    Trace::from_arrivals(iter::once(Instant::ZERO).chain(arrivals))
}

fn blocking<'a>(device: &'a Device, trace: &'a Trace) -> Scenario<'a> {
    let mut scenario = Scenario::new(device, trace);
    scenario.blocking = true;
    scenario
}

/// For each idle time, what the policy did in it and how long after its start, such as
/// `"sleep0 at 0 s, wake at 14 s"`. A wake for a request is left out.
fn story(device: &Device, idle_times: &[f64], policy: impl Policy) -> Vec<String> {
    let trace = pauses(idle_times);
    let mut run = blocking(device, &trace).start(policy);
    let (mut story, mut last) = (vec![Vec::new(); idle_times.len() + 1], State::Idle);
    while let Some(now) = run.step() {
        let cx = run.manager().context();
        let is_new = std::mem::replace(&mut last, cx.state()) != cx.state();
        let (deed, start) = match (cx.state(), cx.empty_since()) {
            (State::Entering(depth), Some(start)) if is_new => (format!("sleep{depth}"), start),
            (State::Waking(_), Some(start)) if is_new => ("wake".into(), start),
            _ => continue,
        };
        story[cx.stats().served() as usize - 1].push(format!("{deed} at {}", now - start));
    }
    story[..idle_times.len()]
        .iter()
        .map(|deeds| deeds.join(", "))
        .collect()
}

/// Idles at 1 W. Each state is its power and its energy to wake; nothing takes any time.
fn instant_device(states: &[(f64, f64)], deepens: bool) -> Device {
    let awake = Device::builder()
        .idle_watts(1.0)
        .busy_watts(1.0)
        .service_secs(0.0)
        .deepens_asleep(deepens);
    let builder = states.iter().fold(awake, |builder, &(watts, joules)| {
        builder
            .sleep_watts(watts)
            .wake_secs(0.0)
            .wake_joules(joules)
    });
    builder.build().unwrap()
}

/// The mean energy of an idle time, over the least that knowing its length allows.
fn competitive_ratio(
    states: &[(f64, f64)],
    idle: f64,
    repeats: usize,
    policy: impl FnOnce(&Device) -> Box<dyn Policy>,
) -> f64 {
    let (device, trace) = (instant_device(states, true), pauses(&vec![idle; repeats]));
    let least = states
        .iter()
        .map(|(watts, joules)| watts * idle + joules)
        .fold(idle, f64::min);
    Scenario::new(&device, &trace)
        .run(&mut *policy(&device))
        .totals
        .energy_j
        / (repeats as f64 * least)
}

#[test]
fn the_break_even_timeout_costs_at_most_twice_the_least() {
    let ratio = |idle| {
        competitive_ratio(&[(0.0, 10.0)], idle, 1, |device| {
            Box::new(FixedTimeout::break_even(device))
        })
    };
    for (idle, expected) in [(1.0, 1.0), (10.0, 1.0), (10.001, 2.0), (500.0, 2.0)] {
        assert!((ratio(idle) - expected).abs() < 1e-9, "{idle}");
    }
}

#[test]
fn the_randomized_timeout_costs_e_over_e_minus_1_at_every_idle_time() {
    for idle in [2.0, 5.0, 9.0, 10.0, 11.0, 100.0] {
        let ratio = competitive_ratio(&[(0.0, 10.0)], idle, 50_000, |device| {
            Box::new(RandomizedTimeout::new(device, PortableRng::new(1)))
        });
        assert!((ratio - E / (E - 1.0)).abs() < 0.02, "{idle}: {ratio}");
    }
}

#[test]
fn the_lower_envelope_switches_where_the_lines_cross() {
    // 0.12 / 0.53, 0.21 / 0.365 and 0.67 / 0.105.
    let all = "sleep0 at 0.226415 s, sleep1 at 0.575342 s, sleep2 at 6.380952 s";
    let story = story(
        &FOUR_STATE,
        &[0.2, 0.5, 7.0],
        LowerEnvelope::new(&FOUR_STATE),
    );
    assert_eq!(story, ["", "sleep0 at 0.226415 s", all]);
}

#[test]
fn the_lower_envelope_skips_states_that_are_never_cheapest_or_cannot_be_left_for_deeper() {
    for (states, deepens) in [
        ([(0.9, 1.0), (0.0, 2.0)], true),
        ([(0.5, 0.1), (0.0, 2.0)], false),
    ] {
        let device = instant_device(&states, deepens);
        assert_eq!(
            story(&device, &[99.0], LowerEnvelope::new(&device)),
            ["sleep1 at 2 s"]
        );
    }
}

proptest! {
    #[test]
    fn the_lower_envelope_costs_at_most_twice_the_least(
        steps in prop::collection::vec((0.05..0.95, 0.01..5.0), 1..=4),
        idle_millis in 10..60_000u32,
    ) {
        let states = steps.iter().scan((1.0, 0.0), |state, (share, joules)| {
            *state = (state.0 * share, state.1 + joules);
            Some(*state)
        });
        let idle = f64::from(idle_millis) / 1e3;
        let ratio = competitive_ratio(&Vec::from_iter(states), idle, 1, |device| Box::new(LowerEnvelope::new(device)));
        prop_assert!((0.9999..2.0001).contains(&ratio), "{ratio}");
    }
}

#[test]
fn the_adaptive_timeout_adds_after_a_bump_and_subtracts_after_an_acceptable_wake() {
    // A wake of 6 s is acceptable at ρ = 0.05 after 120 s of idleness.
    let policy = AdaptiveTimeout::new(&CAMERA)
        .with_acceptable_idle(secs(120.0))
        .with_adjustment(Adjustment::Additive {
            up: secs(2.0),
            down: secs(1.0),
        });
    let story = story(&CAMERA, &[15.0, 120.0, 3.0, 12.0, 119.0, 99.0], policy);
    assert_eq!(
        story,
        [
            "sleep0 at 10 s",
            "sleep0 at 12 s",
            "",
            "sleep0 at 11 s",
            "sleep0 at 13 s",
            "sleep0 at 15 s"
        ]
    );
}

#[test]
fn the_adaptive_timeout_multiplies_within_its_range() {
    let policy = AdaptiveTimeout::new(&CAMERA);
    let story = story(
        &CAMERA,
        &[29.0, 29.0, 29.0, 99.0, 99.0, 99.0, 99.0, 99.0],
        policy,
    );
    assert_eq!(
        story,
        [10.0, 15.0, 22.5, 30.0, 15.0, 7.5, 5.0, 5.0].map(|at| format!("sleep0 at {at} s"))
    );
    assert!(policy.with_range(secs(2.0), secs(1.0)).is_err());
    assert!(policy.with_range(Duration::ZERO, secs(1.0)).is_err());
}

#[test]
fn the_exponential_average_predicts_saturates_and_wakes_early() {
    let idle_times = [30.0, 30.0, 1_000.0, 2.0, 2.0, 2.0, 15.0];
    let mut policy = ExponentialAverage::new(&CAMERA);
    let expected = [
        "sleep0 at 20 s",                              // predicts 10 s: the watchdog
        "sleep0 at 0 s, wake at 14 s",                 // 20 s, less 6 s to wake
        "sleep0 at 0 s, wake at 19 s, sleep0 at 35 s", // 25 s, and wrong
        "sleep0 at 0 s",                               // 50 s, not 512.5 s
        "sleep0 at 0 s",                               // 26 s
        "sleep0 at 0 s",                               // 14 s
        "",                                            // 8 s
    ];
    assert_eq!(story(&CAMERA, &idle_times, &mut policy), expected);
    assert_eq!(policy.prediction(), secs(11.5));

    let late = ExponentialAverage::new(&CAMERA).without_early_wake();
    assert_eq!(story(&CAMERA, &idle_times, late)[2], "sleep0 at 0 s");
}

#[test]
fn the_n_policy_waits_as_queueing_theory_says() {
    // M/D/1 with instant transitions: service + ρ service / 2(1 − ρ) + (N − 1) / 2λ.
    let device = Device::builder()
        .idle_watts(1.0)
        .busy_watts(1.0)
        .service_secs(1.0)
        .sleep_watts(0.0)
        .wake_secs(0.0)
        .wake_joules(1.0)
        .build()
        .unwrap();
    let trace = Workload::Poisson {
        mean_gap: secs(4.0),
    }
    .trace(100_000, 1);
    let scenario = Scenario::new(&device, &trace).with_limits(Limits::new().with_hold(secs(500.0)));
    for batch in [1, 2, 5] {
        let expected = 1.0 + 0.25 / 1.5 + f64::from(batch - 1) * 2.0;
        let latency = scenario.run(NPolicy::new(batch)).totals.mean_latency_s();
        assert!(
            (latency / expected - 1.0).abs() < 0.01,
            "{batch}: {latency}"
        );
    }
}

#[test]
fn the_histogram_takes_the_deepest_state_that_most_recent_idle_times_paid_for() {
    // The residencies are 0.226, 0.369 and 1 s. In units of one idle time, decayed by 7/8:
    let expected = [
        (5.0, "sleep2 at 0 s"), // nothing known
        (0.3, "sleep2 at 0 s"), // 1 reached the deepest
        (0.5, "sleep0 at 0 s"), // 1 cut short against 0.875
        (0.1, "sleep1 at 0 s"), // state 1 paid for 1 of the 1.875 cut short
        (0.1, "sleep0 at 0 s"), // state 0 for 1.64 of 2.64
        (9.0, "sleep2 at 2 s"), // only 1.44 of 3.31: awake, until twice the break-even time
    ];
    let story = story(
        &FOUR_STATE,
        &expected.map(|(idle, _)| idle),
        Histogram::new(),
    );
    assert_eq!(story, expected.map(|(_, deeds)| deeds));
}

#[test]
fn the_histogram_heeds_an_announced_event() {
    for (millis, command) in [
        (100, None),
        (300, Some(Command::Sleep(0))),
        (999, Some(Command::Sleep(1))),
    ] {
        let mut manager = PowerManager::new(&FOUR_STATE, Histogram::new(), Instant::ZERO);
        manager.expect(Instant::ZERO, Duration::from_millis(millis));
        assert_eq!(manager.poll(Instant::ZERO), command);
    }
}

#[test]
fn predictive_shutdown_follows_a_moving_average() {
    // Gaps count for at most 2 s. The mean goes 1, 1.125, 1.047, 0.979.
    let policy = Predictive::new(&FOUR_STATE, MovingAverage::new(secs(1.0)));
    let idle_times = [500.0, 0.5, 0.5, 1.5];
    assert_eq!(
        story(&FOUR_STATE, &idle_times, policy.clone()),
        ["sleep2 at 2 s", "sleep2 at 0 s", "sleep2 at 0 s", ""]
    );
    assert_eq!(
        story(&FOUR_STATE, &idle_times, policy.with_timeout(None))[0],
        ""
    );
}
