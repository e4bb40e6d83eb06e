//! The learners and estimators of Khan and Rinner, on synthetic traffic.

use dpm_policies::MovingAverage;
use dpm_rl::snapshot::Persist;
use dpm_rl::*;
use dpm_sim::device::CAMERA;
use dpm_sim::workload::{RoadDay, Workload};
use dpm_sim::{PolicyError, PolicySpec, Scenario, Totals, Trace};

const THRESHOLD: Duration = CAMERA.break_even();

fn holding<'a>(device: &'a Device, trace: &'a Trace) -> Scenario<'a> {
    Scenario::new(device, trace).with_limits(Limits::new().with_hold(device.break_even() * 16))
}

fn run(name: &str, goal: Result<Goal, ConfigError>, scenario: &Scenario<'_>) -> Totals {
    let spec: PolicySpec = name.parse().unwrap();
    scenario
        .run(&mut *spec.build(scenario, Some(goal.unwrap()), 0).unwrap())
        .totals
}

fn network() -> GapPredictor {
    GapPredictor::paper(THRESHOLD, &mut PortableRng::new(1))
}

fn oltp(goal: Result<Goal, ConfigError>) -> Oltp<GapPredictor, PortableRng> {
    Oltp::new(&CAMERA, goal.unwrap(), network(), PortableRng::new(2)).unwrap()
}

#[test]
fn the_weight_trades_power_for_latency() {
    let trace = RoadDay::DEFAULT.trace(0);
    for name in ["oltp", "oltp-paper", "timeout-n"] {
        let [thrifty, prompt] =
            [0.1, 0.9].map(|omega| run(name, Goal::weight(omega), &holding(&CAMERA, &trace)));
        assert!(
            prompt.mean_power_w() > 1.2 * thrifty.mean_power_w(),
            "{name}"
        );
        assert!(
            thrifty.mean_latency_s() > 1.5 * prompt.mean_latency_s(),
            "{name}"
        );
    }
}

#[test]
fn learning_beats_choosing_at_random() {
    let trace = RoadDay::DEFAULT.trace(0);
    let random = Learning::new().with_temperature(1e6, 1.0, 1e6).unwrap();
    for omega in [0.1, 0.9] {
        let cost = |learning| {
            let totals = holding(&CAMERA, &trace)
                .run(oltp(Goal::weight(omega)).with_learning(learning))
                .totals;
            (1.0 - omega) * totals.mean_power_w() + omega * totals.mean_latency_s()
        };
        assert!(cost(Learning::new()) < 0.9 * cost(random), "{omega}");
    }
}

#[test]
fn a_lone_request_waits_within_equation_12_however_long_the_hold() {
    let trace = Workload::Periodic {
        period: THRESHOLD * 10,
        jitter: THRESHOLD * 3,
    }
    .trace(2_000, 0);
    let goal = Goal::weight(0.0).unwrap();
    for make in [Oltp::new, Oltp::paper] {
        let policy = make(&CAMERA, goal, network(), PortableRng::new(0)).unwrap();
        let worst = holding(&CAMERA, &trace).run(policy).max_latency;
        assert!(
            (Duration::from_secs(20)..=Duration::from_secs(4 + 20 + 6 + 1)).contains(&worst),
            "{worst}"
        );
    }
}

#[test]
fn a_long_silence_takes_few_events() {
    let trace = Trace::from_arrivals([Instant::ZERO, Instant::ZERO + Duration::DAY * 60]);
    let paper = Oltp::paper(
        &CAMERA,
        Goal::weight(0.5).unwrap(),
        network(),
        PortableRng::new(0),
    )
    .unwrap();
    let events = [oltp(Goal::weight(0.5)), paper].map(|policy| {
        let mut run = holding(&CAMERA, &trace).start(policy);
        std::iter::from_fn(|| run.step()).count()
    });
    assert!(
        events[0] <= 9 && (20..=25).contains(&events[1]),
        "{events:?}"
    );
}

#[test]
fn a_price_becomes_the_equivalent_weight() {
    let trace = Workload::Periodic {
        period: Duration::from_secs(30),
        jitter: Duration::ZERO,
    }
    .trace(1_000, 0);
    let mut policy = oltp(Goal::price(10.0));
    holding(&CAMERA, &trace).run(&mut policy);
    // ω / ((1 − ω) × rate) = 0.25 / (0.75 / 30) = 10.
    assert!((policy.weight() - 0.25).abs() < 1e-4);
}

#[test]
fn a_new_goal_takes_effect_with_what_was_learned() {
    let trace = Workload::Poisson {
        mean_gap: THRESHOLD,
    }
    .trace(10_000, 0);
    let mut run = holding(&CAMERA, &trace).start(oltp(Goal::weight(0.1)));
    let mut latency_until = |served, goal: Result<Goal, _>| {
        let before = run.manager().stats();
        let (count, sum) = (before.served(), before.total_latency());
        let now = run.manager().context().now();
        run.manager_mut().set_goal(now, goal.unwrap())?;
        while run.manager().stats().served() < served {
            run.step();
        }
        Ok::<_, ConfigError>(
            (run.manager().stats().total_latency() - sum).as_secs_f64() / (served - count) as f64,
        )
    };
    let thrifty = latency_until(9_000, Goal::weight(0.1)).unwrap();
    assert!(latency_until(9_100, Goal::weight(0.9)).unwrap() < 0.6 * thrifty);
    assert_eq!(
        latency_until(9_200, Goal::mean_power(9.0))
            .unwrap_err()
            .field(),
        "goal"
    );
}

#[test]
fn oapp_holds_a_mean_on_devices_of_any_size() {
    for (time, power) in [(1.0, 1.0), (1e-3, 1e-6), (1e3, 10.0)] {
        let device = Device::builder()
            .idle_watts(25.0 * power)
            .busy_watts(32.0 * power)
            .service_secs(time)
            .sleep_watts(3.0 * power)
            .entry_secs(4.0 * time)
            .entry_joules(60.0 * power * time)
            .wake_secs(6.0 * time)
            .wake_joules(90.0 * power * time)
            .build()
            .unwrap();
        let trace = Workload::Poisson {
            mean_gap: device.break_even(),
        }
        .trace(20_000, 0);
        let scenario = holding(&device, &trace);
        // Up to a horizon's allowance may be saved or, for power, owed at the end.
        let horizon = Duration::from_micros(trace.duration().as_micros() / 28);
        let hold = |goal: Result<Goal, _>| {
            run(
                "oapp",
                goal.map(|goal| goal.with_horizon(horizon)),
                &scenario,
            )
        };
        let latency = hold(Goal::mean_latency(9.0 * time)).mean_latency_s() / (9.0 * time);
        let watts = hold(Goal::mean_power(15.0 * power)).mean_power_w() / (15.0 * power);
        assert!(
            (0.98..=1.002).contains(&latency) && (0.98..=1.01).contains(&watts),
            "{latency}, {watts}"
        );
    }
}

#[test]
fn equation_13_settles_near_a_mean_and_goes_to_the_end_for_one_out_of_reach() {
    let trace = Workload::Poisson {
        mean_gap: THRESHOLD,
    }
    .trace(40_000, 0);
    let after = |goal: Result<Goal, _>| {
        let mut policy =
            Oapp::paper(&CAMERA, goal.unwrap(), network(), PortableRng::new(0)).unwrap();
        (
            holding(&CAMERA, &trace).run(&mut policy).totals,
            policy.weight(),
        )
    };
    assert!((after(Goal::mean_latency(9.0)).0.mean_latency_s() / 9.0 - 1.0).abs() < 0.08);
    assert!((after(Goal::mean_power(15.0)).0.mean_power_w() / 15.0 - 1.0).abs() < 0.05);
    assert_eq!(after(Goal::mean_latency(0.5)).1, 1.0);
    assert_eq!(after(Goal::mean_power(1.0)).1, 0.0);
}

#[test]
fn oapp_moves_to_another_kind_of_mean() {
    let trace = Workload::Poisson {
        mean_gap: THRESHOLD,
    }
    .trace(12_000, 0);
    let policy = Oapp::new(
        &CAMERA,
        Goal::mean_latency(100.0).unwrap(),
        network(),
        PortableRng::new(0),
    );
    let mut run = holding(&CAMERA, &trace).start(policy.unwrap());
    let now = std::iter::from_fn(|| run.step()).nth(15_000).unwrap();
    let joules = run.manager().stats().total_joules();
    let goal = Goal::mean_power(16.0)
        .unwrap()
        .with_horizon(Duration::from_secs(3600));
    run.manager_mut().set_goal(now, goal).unwrap();
    let totals = run.finish().totals;
    let watts = (totals.energy_j - joules) / (totals.duration.as_secs_f64() - now.as_secs_f64());
    assert!((15.7..=16.16).contains(&watts), "{watts}");
}

/// Swaps in a new manager, resumed from a snapshot, after every event.
fn assert_resumes<P: Policy + Persist>(make: impl Fn() -> P) {
    let trace = Workload::Poisson {
        mean_gap: THRESHOLD,
    }
    .trace(600, 0);
    let scenario = holding(&CAMERA, &trace);
    let mut buffer = vec![0; PowerManager::<P>::SNAPSHOT_BYTES];
    let mut run = scenario.start(make());
    while let Some(now) = run.step() {
        let mut fresh = PowerManager::new(&CAMERA, make(), now).with_limits(scenario.limits);
        fresh
            .resume(now, run.manager().save(&mut buffer).unwrap())
            .unwrap();
        *run.manager_mut() = fresh;
    }
    assert_eq!(run.finish(), scenario.run(make()));
}

#[test]
fn oapp_resumes_from_a_snapshot_without_a_changed_decision() {
    for make in [Oapp::new, Oapp::paper] {
        for goal in [Goal::mean_latency(9.0), Goal::mean_power(15.0)] {
            let estimator = MovingAverage::new(THRESHOLD);
            assert_resumes(|| {
                make(&CAMERA, goal.unwrap(), estimator, PortableRng::new(0)).unwrap()
            });
        }
    }
}

#[test]
fn both_estimators_beat_the_commoner_class_when_the_rate_varies() {
    let trace = RoadDay::TABLE_III[4].trace(0);
    let hits = |estimator: &mut dyn WorkloadEstimator| {
        let scored = trace.gaps().filter(|&gap| {
            let hit = estimator.predict() == Load::of(gap, THRESHOLD);
            estimator.observe(gap);
            hit
        });
        scored.count()
    };
    let short = trace.gaps().filter(|&gap| gap <= THRESHOLD).count();
    assert!(2 * short > trace.len());
    assert!(hits(&mut network()) > short);
    assert!(hits(&mut GapClassifier::new(THRESHOLD)) > short);
}

#[test]
fn bad_constants_are_refused_by_name() {
    for (xi, least) in [(0.0, 0.0), (1.5, 0.0), (0.25, 0.5), (f32::NAN, 0.0)] {
        assert_eq!(
            Learning::new().with_rate(xi, least).unwrap_err().field(),
            "rate"
        );
    }
    for (first, cooling, least) in [
        (0.3, 0.9, 0.0),
        (0.1, 0.9, 0.2),
        (0.3, 1.1, 0.1),
        (f32::INFINITY, 0.9, 0.1),
    ] {
        assert_eq!(
            Learning::new()
                .with_temperature(first, cooling, least)
                .unwrap_err()
                .field(),
            "temperature"
        );
    }
}

#[test]
fn every_name_reads_back_and_says_what_it_lacks() {
    let trace = Trace::from_arrivals([Instant::ZERO]);
    let (bare, held) = (Scenario::new(&CAMERA, &trace), holding(&CAMERA, &trace));
    for spec in PolicySpec::all(&CAMERA) {
        let name = spec.to_string();
        assert_eq!(name.parse().as_ref(), Ok(&spec));
        assert_eq!(
            spec.build(&held, None, 0).err(),
            spec.needs_goal()
                .then(|| PolicyError::NeedsGoal(name.clone()))
        );
        assert_eq!(
            spec.build(&bare, Goal::price(1.0).ok(), 0).err(),
            spec.needs_hold().then_some(PolicyError::NeedsHold(name))
        );
        for goal in [
            Goal::weight(0.5),
            Goal::mean_latency(9.0),
            Goal::mean_power(9.0),
        ]
        .map(Result::unwrap)
        {
            assert_eq!(spec.build(&held, Some(goal), 0).is_ok(), spec.accepts(goal));
        }
    }
    for name in [
        "timeout",
        "timeout:-1",
        "n-policy:0",
        "n-policy",
        "oltp:1",
        "",
    ] {
        assert!(name.parse::<PolicySpec>().is_err(), "{name}");
    }
}
