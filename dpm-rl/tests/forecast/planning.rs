//! What the forecast saves, and that it costs little where it cannot help.

use crate::*;
use dpm_policies::FixedTimeout;
use dpm_rl::{Instant, State};
use dpm_sim::Hindsight;

#[test]
fn a_few_timers_cost_under_a_quarter_of_the_best_timeout() {
    for count in 2..=5 {
        for with_sources in [true, false] {
            let trace = Traffic::random_timers(count.into(), count).trace(with_sources);
            let scenario = Scenario::new(&CAMERA, &trace);
            let cost = cost(&scenario, 100.0, forecast::<8>(&CAMERA, 100.0));
            let score = Hindsight::new(&scenario).plain_score(cost, 100.0);
            assert!(score < 0.25, "{count} timers, {with_sources}: {score}");
        }
    }
}

#[test]
fn it_is_awake_for_timers_that_drift() {
    let drifting = |period: f64| move |at: f64, _| period * (1.0 + 0.01 * (at / 20_000.0).sin());
    let traffic = (Traffic::new(1, 48.0).gaps(0, drifting(60.0))).gaps(1, drifting(143.0));
    for with_sources in [true, false] {
        let asleep = caught_asleep(&traffic.trace(with_sources));
        assert!(asleep < 0.05, "{asleep}");
    }
}

#[test]
fn it_is_awake_for_the_beat_after_a_missed_one() {
    let lossy = |period| move |_, random| if random < 0.2 { 2.0 * period } else { period };
    let traffic = (Traffic::new(1, 48.0).gaps(0, lossy(60.0))).gaps(1, lossy(143.0));
    for with_sources in [true, false] {
        let asleep = caught_asleep(&traffic.trace(with_sources));
        assert!(asleep < 0.1, "{asleep}");
    }
}

#[test]
fn it_is_awake_for_a_keep_alive_that_other_work_puts_off() {
    for other_source in [0, 1] {
        let traffic = keep_alive(other_source).timer(2, 7_001.0, 0.0);
        let trace = traffic.trace(true);
        let outcome = Scenario::new(&DISK, &trace).run(forecast::<8>(&DISK, DEAR));
        // Only the bursts find it asleep, and each delays its first three requests.
        let bursts = trace
            .gaps()
            .filter(|gap| (10.0..119.0).contains(&gap.as_secs_f64()));
        let unavoidable = bursts.count() as f64 * (2.0 + 1.1 + 0.2);
        let waited = outcome.totals.latency_s;
        assert!(waited < 1.15 * unavoidable, "{waited} s, {unavoidable} s");
    }
}

#[test]
fn it_follows_timers_that_come_and_go() {
    let shifts = |period: f64, shift: f64| {
        move |at: f64, _| {
            period
                + if (at / shift) as u32 % 2 == 1 {
                    shift
                } else {
                    0.0
                }
        }
    };
    let traffic = (Traffic::new(1, 72.0).gaps(0, shifts(60.0, 7_000.0)))
        .gaps(1, shifts(97.0, 11_000.0))
        .gaps(2, |at, _| 50.0 + 23.0 * (at / 30_000.0).floor());
    for with_sources in [true, false] {
        let asleep = caught_asleep(&traffic.trace(with_sources));
        assert!(asleep < 0.12, "{asleep}");
    }
}

#[test]
fn where_waiting_is_free_it_stays_awake_only_for_what_is_about_to_come() {
    // Source 1 follows source 0 after 2.5 s; source 2 is followed by nothing.
    let mut traffic = Traffic::new(1, 48.0).gaps(0, events(200.0));
    let followers = Vec::from_iter(traffic.arrivals.iter().map(|&(at, _)| (at + 2.5, 1)));
    traffic.arrivals.extend(followers);
    let trace = traffic.gaps(2, events(200.0)).trace(true);
    let ratio = against_plain(&Scenario::new(&DISK, &trace), 0.0);
    assert!(ratio < 0.95, "{ratio}");
}

#[test]
fn random_traffic_costs_what_it_does_without_a_forecast() {
    for mean in [1.0, 5.0, 20.0, 300.0] {
        let traffic = (0..4).fold(Traffic::new(1, mean), |traffic, source| {
            traffic.gaps(source, events(4.0 * mean))
        });
        let trace = traffic.trace(true);
        for price in [0.01, DEAR] {
            let ratio = against_plain(&Scenario::new(&DISK, &trace), price);
            assert!(ratio < 1.01, "{mean} s at {price}: {ratio}");
        }
    }
}

#[test]
fn timers_that_stop_as_soon_as_they_are_learned_cost_little() {
    for beats in [3, 4, 5, 8, 20] {
        let mut count = 0;
        let traffic = Traffic::new(1, 100.0).gaps(0, |_, _| {
            count += 1;
            30.0 + f64::from(count / beats * 37 % 200)
        });
        let trace = traffic.trace(true);
        let scenario = Scenario::new(&DISK, &trace);
        for price in [0.0, 0.25, DEAR] {
            let ratio = cost(&scenario, price, forecast::<8>(&DISK, price))
                / cost(&scenario, price, FixedTimeout::break_even(&DISK));
            assert!(ratio < 1.0, "{beats} beats at {price}: {ratio}");
        }
    }
}

#[test]
fn a_latency_target_is_met_with_less_power() {
    let trace = three_timers(48.0).trace(true);
    let scenario = Scenario::new(&DISK, &trace);
    let goal = Goal::mean_latency(0.3).unwrap();
    let with = scenario.run(ShadowQ::forecasting::<8>(&DISK, goal)).totals;
    let without = scenario.run(ShadowQ::new(&DISK, goal)).totals;
    assert!(with.mean_latency_s() <= 0.3, "{with:?}");
    let (with, without) = (with.mean_power_w(), without.mean_power_w());
    assert!(with < 0.7 * without, "{with} W, {without} W");
}

#[test]
fn the_timers_outlast_a_change_of_price() {
    let trace = three_timers(6.0).trace(true);
    let mut simulation = Scenario::new(&DISK, &trace).start(forecast::<8>(&DISK, DEAR));
    for (at, price) in [(10_000, 500.0), (15_000, 0.01)] {
        let mut steps = std::iter::from_fn(|| simulation.step());
        let now = steps.find(|&now| now > Instant::from_secs(at)).unwrap();
        let manager = simulation.manager_mut();
        manager.set_goal(now, Goal::price(price).unwrap()).unwrap();
        let served = manager.stats().served();
        while simulation.manager().stats().served() < served + 2 {
            simulation.step().unwrap();
        }
        let manager = simulation.manager();
        let timers = manager.policy().explain(&manager.context()).timers;
        assert_eq!(periods(timers.iter()), [60, 97, 301], "at {price}");
    }
}

#[test]
fn the_future_never_changes_an_earlier_decision() {
    let timeline = |trace: &Trace| {
        let mut changes: Vec<(Instant, State)> = Vec::new();
        Scenario::new(&DISK, trace).run_with_timeline(forecast::<8>(&DISK, DEAR), |at, state| {
            changes.push((at, state));
        });
        changes
    };
    let whole = three_timers(6.0).trace(true);
    let skipped = whole.select((0..whole.len()).filter(|index| !(300..320).contains(index)));
    let before_fork = |mut changes: Vec<(Instant, State)>| {
        changes.retain(|&(at, _)| at + secs(0.01) < whole.arrivals()[300]);
        changes
    };
    assert_ne!(timeline(&whole), timeline(&skipped));
    assert_eq!(
        before_fork(timeline(&whole)),
        before_fork(timeline(&skipped))
    );
}
