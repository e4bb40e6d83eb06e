//! Waking early for one timer, which takes the forecast. Its own tests are in `../forecast`.

use crate::real_parts::{modem, three_states};
use crate::*;
use dpm_rl::{Command, Device, DeviceBuilder, Forecast, PowerManager, State};
use dpm_sim::Outcome;
use dpm_sim::device::CAMERA;
use std::iter::repeat_n;

fn forecast(device: &Device, price: f64) -> ShadowQ<Forecast<4>> {
    ShadowQ::forecasting(device, Goal::price(price).unwrap())
}

fn run(device: DeviceBuilder, trace: &Trace, limits: Limits, price: f64) -> Outcome {
    let device = device.build().unwrap();
    Scenario::new(&device, trace)
        .with_limits(limits)
        .run(forecast(&device, price))
}

fn run_until(
    simulation: &mut Simulation<'_, ShadowQ<Forecast<4>>>,
    at_secs: f64,
) -> Explanation<dpm_rl::Timers<4>> {
    while simulation
        .step()
        .is_some_and(|now| now.as_secs_f64() < at_secs)
    {}
    simulation
        .manager()
        .policy()
        .explain(&simulation.manager().context())
}

#[test]
fn an_early_wake_that_waits_for_its_rail_is_not_withdrawn_when_the_price_falls() {
    let (device, trace) = (extremes::preset("camera"), trace([100.0; 50]));
    let scenario = Scenario::new(&device, &trace);
    let mut simulation = scenario.start(forecast(scenario.device, 100.0));
    run_until(&mut simulation, 4002.0);
    let manager = simulation.manager_mut();
    let (now, due) = (manager.context().now(), manager.wake_at().unwrap());
    manager.set_powered(now, false);

    for price in [100.0, 0.0] {
        manager.set_goal(due, Goal::price(price).unwrap()).unwrap();
    }
    manager.set_powered(due, true);
    assert_eq!(manager.poll(due), Some(dpm_rl::Command::Wake));
}

#[test]
fn it_claims_no_early_wake_once_waiting_is_free() {
    let trace = trace(repeat_n(100.0, 50));
    let scenario = Scenario::new(&CAMERA, &trace);
    let mut simulation = scenario.start(forecast(scenario.device, 100.0));
    assert!(run_until(&mut simulation, 4002.0).rule.beat.is_some());
    let manager = simulation.manager_mut();
    let now = manager.context().now();
    manager.set_goal(now, Goal::price(0.0).unwrap()).unwrap();
    assert_eq!(manager.wake_at(), None);
    assert_eq!(manager.policy().explain(&manager.context()).rule.beat, None);
}

#[test]
fn it_is_awake_for_periodic_work_and_says_so() {
    let trace = trace((0..1000).map(|step| 600.0 + f64::from(step % 3) * 0.1));
    let scenario = Scenario::new(&CAMERA, &trace);
    let mut simulation = scenario.start(forecast(scenario.device, 25.0));
    let explanation = run_until(&mut simulation, 500_000.0);
    assert!((explanation.rule.beat.unwrap().as_secs_f64() - 600.1).abs() < 0.2);
    assert_eq!(explanation.rule.to_string(), "follow the forecast");
    assert!((explanation.price / 25.0 - 1.0).abs() < 0.002);
    assert!(simulation.finish().totals.mean_latency_s() < 1.1);
}

/// A timer every 300 s, and between its beats one other request, at no regular time.
fn timer_among_other_work(beats: u32) -> impl Iterator<Item = f64> {
    (0..beats).flat_map(|beat| {
        let other = 40.0 + f64::from(beat * 89 % 211);
        // The timer is found in the quiet spell at the start.
        if beat < 8 {
            vec![300.0]
        } else {
            vec![other, 300.0 - other]
        }
    })
}

#[test]
fn it_keeps_a_timers_phase_through_other_arrivals() {
    let trace = trace(timer_among_other_work(1000));
    let scenario = Scenario::new(&CAMERA, &trace);
    // Service takes 1 s. At most half of the requests, those off the beat, also wait 6 s for the wake.
    let latency_s = scenario
        .run(forecast(scenario.device, 25.0))
        .totals
        .mean_latency_s();
    assert!(latency_s < 4.1, "{latency_s}");
}

#[test]
fn it_lets_go_of_a_timer_that_has_stopped() {
    let irregular = (0..40).map(|step| 1000.0 + f64::from(step * step * 97 % 4001));
    let trace = trace(timer_among_other_work(100).chain(irregular));
    let scenario = Scenario::new(&CAMERA, &trace);
    let mut simulation = scenario.start(forecast(scenario.device, 25.0));
    assert!(run_until(&mut simulation, 29_000.0).rule.beat.is_some());
    assert_eq!(run_until(&mut simulation, f64::MAX).rule.beat, None);
}

#[test]
fn it_is_awake_for_bursts_of_any_length_that_start_on_time() {
    let bursts = (0..500u32).flat_map(|burst| {
        let more = burst * 7 % 23;
        repeat_n(2.0, more as usize).chain([600.0 - 2.0 * f64::from(more)])
    });
    let trace = trace(bursts);
    let scenario = Scenario::new(&CAMERA, &trace);
    assert!(
        scenario
            .run(forecast(scenario.device, 25.0))
            .totals
            .mean_latency_s()
            < 1.1
    );
}

#[test]
fn it_goes_by_measured_wake_times() {
    let policy = forecast(&CAMERA, 100.0);
    let mut manager = PowerManager::new(&CAMERA, policy, Instant::ZERO);
    let mut last_wait = Duration::MAX;
    for beat in 1..200 {
        let arrival = Instant::from_secs(600 * beat);
        let (mut now, mut arrived) = (arrival, false);
        while !arrived || manager.pending() > 0 {
            // A wake takes 15 s, though the stated time is 6 s.
            let (state, since) = (manager.state(), manager.context().since());
            let next = match state {
                State::Entering(_) => Some(since + secs(4.0)),
                State::Waking(_) => Some(since + secs(15.0)),
                _ => manager.poll_at(),
            };
            let next = next.filter(|&at| arrived || at < arrival);
            now = next.unwrap_or(arrival);
            match (next, state) {
                (None, _) => arrived = manager.request(now).is_ok(),
                (_, State::Entering(_)) => manager.asleep(now),
                (_, State::Waking(_)) => manager.awake(now),
                _ => {}
            }
            if manager.poll(now) == Some(Command::Serve) {
                manager.served(now);
            }
        }
        last_wait = now - arrival;
    }
    assert!(last_wait < secs(0.1), "{last_wait}");
}

#[test]
fn it_wakes_to_go_deeper_once_in_a_gap_at_most() {
    // The rule that wakes early is followed, and its sleep begins with a wake and a tail.
    let device = three_states(modem().tail_secs(10.0));
    let trace = trace((0..300).map(|step| 4e6 + f64::from(step % 3)));
    for price in [0.0, 0.01, 1.0, 100.0] {
        let cycles = run(device, &trace, Limits::new(), price).sleep_cycles;
        assert!(cycles <= 3 * 300, "{cycles} at {price}");
    }
}

#[test]
fn an_early_wake_allows_for_a_late_one() {
    let device = modem().late_wake(100.0, 20.0, 0.3);
    let outcome = run(device, &trace(repeat_n(3600.0, 1000)), Limits::new(), 0.1);
    assert!(outcome.totals.mean_latency_s() < 1.0, "{outcome:?}");
    assert!(outcome.totals.mean_power_w() < 0.001, "{outcome:?}");
}

#[test]
fn a_price_that_keeps_changing_loses_no_learning() {
    let trace = trace(repeat_n(3600.0, 500));
    let scenario = Scenario::new(&CAMERA, &trace);
    let mut simulation = scenario.start(forecast(scenario.device, 25.0));
    let mut prices = [25.0, 30.0, 400.0, 3000.0, 100.0].into_iter().cycle();
    while let Some(now) = simulation.step() {
        let goal = Goal::price(prices.next().unwrap()).unwrap();
        simulation.manager_mut().set_goal(now, goal).unwrap();
    }
    // It is awake for nearly every request, and for little else.
    let run = simulation.finish().totals;
    assert!(
        run.mean_latency_s() < 1.5 && run.mean_power_w() < 3.2,
        "{run:?}"
    );
}

#[test]
fn under_a_cycle_budget_it_uses_no_more_power_than_without_a_forecast() {
    let mut arrivals = Vec::from_iter(poisson(400.0, 600).arrivals().iter().copied());
    arrivals.extend((0..2000).map(|beat| Instant::from_secs(120 * beat)));
    arrivals.sort();
    let trace = Trace::from_arrivals(arrivals);
    for (cycles, price) in [
        (50, 0.0),
        (300, 0.0),
        (300, 1.0),
        (700, 0.0),
        (700, 1.0),
        (2000, 0.0),
    ] {
        let limits = Limits::new().with_cycles_per_day(Some(cycles));
        let scenario = Scenario::new(&CAMERA, &trace).with_limits(limits);
        let plain = scenario
            .run(at_price(&scenario, price))
            .totals
            .mean_power_w();
        let ratio = scenario.run(forecast(&CAMERA, price)).totals.mean_power_w() / plain;
        assert!(ratio < 1.02, "{ratio} with {cycles} cycles at {price}");
    }
}
