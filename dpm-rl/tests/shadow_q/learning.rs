//! What it learns on a device with one sleep state.

use crate::*;
use dpm_rl::{Command, Device, PowerManager, State};
use dpm_sim::device::{CAMERA, DISK};
use dpm_sim::workload::{RoadDay, Workload};
use dpm_sim::{Hindsight, Request};
use std::iter::repeat_n;

#[test]
fn it_beats_the_tuned_rule_on_a_day_of_traffic() {
    let day = RoadDay::DEFAULT.trace(1);
    let scenario = Scenario::new(&CAMERA, &day).with_limits(hold(160.0));
    let hindsight = Hindsight::new(&scenario);
    let scores = [1.0, 4.0, 10.0, 25.0, 100.0].map(|price| {
        cost(&scenario, price, at_price(&scenario, price))
            / hindsight.cost_j(&hindsight.tuned(price).totals, price)
    });
    assert!(
        scores.iter().all(|&score| score < 1.02) && scores.iter().product::<f64>() < 0.9,
        "{scores:?}"
    );
}

#[test]
fn it_sleeps_between_requests_a_minute_apart() {
    let trace = trace(repeat_n(60.0, 60));
    let scenario = Scenario::new(&DISK, &trace);
    let outcome = scenario.run(at_price(&scenario, 0.05));
    assert_eq!(outcome.sleep_cycles, 60);
    assert!(outcome.totals.mean_power_w() < 0.72, "{outcome:?}");
}

#[test]
fn it_batches_rare_requests_within_a_long_hold() {
    let trace = trace(repeat_n(600.0, 600));
    let scenario = Scenario::new(&DISK, &trace).with_limits(hold(3600.0));
    for price in [0.0, 1e-5] {
        let outcome = scenario.run(at_price(&scenario, price));
        assert!(outcome.sleep_cycles <= 600 / 6, "{outcome:?}");
        assert!(
            outcome.max_latency <= secs(3600.0 + 2.0 + 0.01),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_long_run_of_short_gaps_is_soon_unlearned() {
    let trace = trace(repeat_n(3.0, 100_000).chain(repeat_n(1000.0, 100)));
    let scenario = Scenario::new(&CAMERA, &trace);
    let mut simulation = scenario.start(at_price(&scenario, 1.0));
    assert!(run_until(&mut simulation, 299_000.0).rule.timeout >= secs(2.0));
    let [before, after] = [64.0, 100.0].map(|gaps| {
        run_until(&mut simulation, 300_000.0 + gaps * 1000.0);
        simulation.manager().stats().time(State::Idle)
    });
    // The break-even timeout would idle for 360 s.
    assert!(after - before < secs(10.0), "{before} then {after}");
}

#[test]
fn an_endless_gap_ends_in_sleep_and_then_needs_no_timer() {
    let mut manager = PowerManager::new(
        &CAMERA,
        ShadowQ::new(&CAMERA, Goal::price(100.0).unwrap()),
        Instant::ZERO,
    );
    let mut now = Instant::ZERO;
    // Gaps over B that are not worth a cycle at this price, and too irregular to be a beat.
    for step in 0..5000 {
        now += secs(5.0 + f64::from(step * 37 % 41));
        loop {
            match manager
                .poll_at()
                .filter(|&at| at < now)
                .and_then(|at| Some((at, manager.poll(at)?)))
            {
                Some((at, Command::Sleep(_))) => manager.asleep(at),
                Some((at, _)) => manager.awake(at),
                None => break,
            }
        }
        manager.request(now).unwrap();
        manager.served(now);
    }
    for _ in 0..8 {
        let Some(at) = manager.poll_at() else { break };
        assert!(at - now < secs(3600.0));
        match manager.poll(at) {
            Some(Command::Sleep(_)) => manager.asleep(at),
            _ => manager.awake(at),
        }
    }
    assert_eq!(
        (manager.state(), manager.poll_at()),
        (State::Asleep(0), None)
    );

    let learned = format!("{:?}", manager.policy());
    assert!((1..100).all(|day| manager.poll(now + Duration::DAY * day).is_none()));
    assert_eq!(format!("{:?}", manager.policy()), learned);
}

#[test]
fn it_soon_stops_cycling_for_requests_that_come_close_together() {
    // Sleeping at once has been right for long, and then requests come every 0.7 B.
    let trace = trace(repeat_n(500.0, 300).chain(repeat_n(3.2, 100)));
    let scenario = Scenario::new(&DISK, &trace);
    let outcome = scenario.run(at_price(&scenario, 0.25));
    assert!(outcome.sleep_cycles < 300 + 50, "{outcome:?}");
}

#[test]
fn a_gap_of_months_is_learned_as_long() {
    let trace = trace(repeat_n(60.0 * 86_400.0, 12));
    let scenario = Scenario::new(&DISK, &trace);
    let explanation = run_until(&mut scenario.start(at_price(&scenario, 0.25)), f64::MAX);
    assert_eq!(explanation.rule.timeout, Duration::ZERO);
}

#[test]
fn announced_events_are_met_awake_and_slept_up_to() {
    let gaps = Vec::from_iter((0..400).map(|step| 25.0 + f64::from(step * 37 % 41)));
    let trace = trace(gaps);
    let scenario = Scenario::new(&CAMERA, &trace);
    let mut simulation = scenario.start(at_price(&scenario, 100.0));
    while let Some(now) = simulation.step() {
        if let Ok(index) = trace.arrivals().binary_search(&now)
            && let Some(&next) = trace.arrivals().get(index + 1)
        {
            // The request comes a little after the time announced.
            simulation.manager_mut().expect(now, next - now - secs(0.2));
        }
    }
    let totals = simulation.finish().totals;
    assert!(totals.mean_latency_s() < 1.05, "{totals:?}");
    assert!(totals.avoidable_energy_j < 400.0 * 140.0, "{totals:?}");
}

#[test]
fn its_estimates_of_saving_match_the_simulator() {
    let day = RoadDay::DEFAULT.trace(2);
    let scenario = Scenario::new(&CAMERA, &day).with_limits(hold(160.0));
    let mut simulation = scenario.start(at_price(&scenario, 4.0));
    let explanation = run_until(&mut simulation, f64::MAX);
    let own = simulation.finish().totals;
    let rivals = [
        (explanation.against_always_on, scenario.run(AlwaysOn).totals),
        (
            explanation.against_break_even.unwrap(),
            scenario.run(FixedTimeout::break_even(&CAMERA)).totals,
        ),
    ];
    for (saving, rival) in rivals {
        assert!(
            (saving.joules / (rival.energy_j - own.energy_j) - 1.0).abs() < 0.01,
            "{saving:?}"
        );
        assert!(
            (saving.waiting_secs / (rival.latency_s - own.latency_s) - 1.0).abs() < 0.01,
            "{saving:?}"
        );
    }
}

#[test]
fn it_does_as_well_at_any_time_scale() {
    let day = RoadDay::DEFAULT.trace(4);
    let at_scale = |scale: f64| {
        let device = Device::builder()
            .idle_watts(25.0)
            .busy_watts(32.0)
            .service_secs(scale)
            .sleep_watts(3.0)
            .entry_secs(4.0 * scale)
            .entry_joules(60.0 * scale)
            .wake_secs(6.0 * scale)
            .wake_joules(90.0 * scale)
            .build()
            .unwrap();
        let trace = trace(day.gaps().map(|gap| gap.as_secs_f64() * scale));
        against_break_even(
            &Scenario::new(&device, &trace).with_limits(hold(160.0 * scale)),
            4.0,
        )
    };
    let usual = at_scale(1.0);
    assert!(
        [1e-4, 1e-3, 1e3]
            .iter()
            .all(|&scale| (at_scale(scale) - usual).abs() < 0.01)
    );
}

#[test]
fn it_goes_by_measured_service_times() {
    // Service takes 9 s, not the stated 1 s, which leaves idle periods far under break-even.
    let day = trace(repeat_n(11.0, 2000));
    let trace = Trace::from_requests(day.requests().map(|request| Request {
        service: Some(secs(9.0)),
        ..request
    }));
    let scenario = Scenario::new(&CAMERA, &trace);
    assert!(scenario.run(at_price(&scenario, 25.0)).sleep_cycles <= 1);
}

#[test]
fn it_spends_a_cycle_budget_on_the_long_gaps() {
    let trace = trace(repeat_n(20.0, 30).chain([2000.0]).cycle().take(31 * 200));
    let scenario =
        Scenario::new(&DISK, &trace).with_limits(Limits::new().with_cycles_per_day(Some(40)));
    assert!(against_break_even(&scenario, 0.25) < 0.6);
}

#[test]
fn it_does_not_hoard_a_budget_that_is_more_than_it_needs() {
    // Two hours of gaps that are all well worth a sleep, with two tokens for each.
    let gaps = repeat_n(0.1, 5).chain([10.0]).cycle().take(6 * 700);
    let (device, trace) = (extremes::preset("nvme"), trace(gaps));
    let limits = Limits::new().with_cycles_per_day(Some(100_000));
    let ratio = against_break_even(&Scenario::new(&device, &trace).with_limits(limits), 0.0);
    assert!(ratio < 1.0, "{ratio}");
}

#[test]
fn it_holds_only_while_it_has_a_hold() {
    let day = RoadDay::DEFAULT.trace(5);
    let scenario = Scenario::new(&CAMERA, &day);
    let mut simulation = scenario.start(at_price(&scenario, 0.5));
    for (until, limits, holds) in [
        (40_000.0, hold(160.0), false),
        (50_000.0, hold(0.0), true),
        (60_000.0, hold(0.0), false),
    ] {
        assert_eq!(
            run_until(&mut simulation, until).rule.batch != Some(1),
            holds,
            "at {until} s"
        );
        let now = simulation.manager().context().now();
        simulation.manager_mut().set_limits(now, limits);
    }
}

#[test]
fn it_holds_for_a_whole_burst_and_no_longer() {
    let bursts = (0..300u32).flat_map(|burst| {
        repeat_n(4.0, (2 + burst * 7 % 11) as usize).chain([5000.0 + f64::from(burst * 389 % 2003)])
    });
    let trace = trace(bursts);
    let scenario = Scenario::new(&DISK, &trace).with_limits(hold(3600.0));
    let outcome = scenario.run(at_price(&scenario, 0.001));
    assert!(
        outcome.sleep_cycles < 330 && outcome.totals.mean_latency_s() < 30.0,
        "{outcome:?}"
    );
}

#[test]
fn its_batch_follows_the_rate_and_the_price() {
    // The economic batch is √(2 × 120 J × rate / price).
    for (mean_gap, price, economic) in [(20.0, 0.03, 20.0), (80.0, 0.03, 10.0), (20.0, 0.12, 10.0)]
    {
        let trace = Workload::Poisson {
            mean_gap: secs(mean_gap),
        }
        .trace(20_000, 1);
        let scenario = Scenario::new(&CAMERA, &trace).with_limits(hold(3600.0));
        let batch = 20_000.0 / scenario.run(at_price(&scenario, price)).sleep_cycles as f64;
        assert!(
            (batch / economic - 1.0).abs() < 0.2,
            "{batch} against {economic}"
        );
    }
}
