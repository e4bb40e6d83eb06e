//! Devices with several sleep states.

use crate::rig::Rig;
use crate::*;
use dpm_policies::LowerEnvelope;
use dpm_rl::{Device, State};
use dpm_sim::device::FOUR_STATE;
use dpm_sim::workload::RoadDay;
use dpm_sim::{Hindsight, Outcome, PolicySpec};
use proptest::prelude::*;
use std::iter::repeat_n;

/// A nap that repays itself in 0.11 s, and a deep sleep that is better after 100 s.
pub fn napper(deepens_asleep: bool) -> Device {
    Device::builder()
        .idle_watts(1.0)
        .busy_watts(1.0)
        .service_secs(0.01)
        .deepens_asleep(deepens_asleep)
        .sleep_watts(0.1)
        .wake_secs(0.01)
        .wake_joules(0.101)
        .sleep_watts(0.0)
        .wake_secs(1.0)
        .wake_joules(10.1)
        .build()
        .unwrap()
}

fn share(outcome: &Outcome, state: State) -> f64 {
    let time = outcome
        .states
        .iter()
        .find(|total| total.state == state)
        .unwrap()
        .time;
    time.as_secs_f64() / outcome.totals.duration.as_secs_f64()
}

#[test]
fn it_comes_close_to_the_clairvoyant_on_four_states() {
    let trace = trace(
        RoadDay::DEFAULT
            .trace(1)
            .gaps()
            .map(|gap| gap.as_secs_f64() / 4.0),
    );
    let scenario = Scenario::new(&FOUR_STATE, &trace);
    let own = cost(&scenario, 0.0, at_price(&scenario, 0.0));
    assert!(own < 0.75 * cost(&scenario, 0.0, LowerEnvelope::new(&FOUR_STATE)));
    assert!(own < 1.2 * Hindsight::new(&scenario).clairvoyant_cost_j(0.0));
}

#[test]
fn a_request_is_not_held_for_long_in_a_shallow_state() {
    let device = napper(true);
    let mut rig = Rig::at_price(&device, 0.0, Limits::new());
    for _ in 0..50 {
        rig.ask_after(5.0);
    }
    rig.run(5.0);
    assert_eq!(rig.manager.state(), State::Asleep(0));
    let patient = dpm_rl::Demand::within(Duration::DAY);
    rig.manager.request_with(rig.now, patient).unwrap();
    rig.run(90.0);
    assert_eq!(rig.manager.pending(), 1);
    rig.run(210.0);
    assert_eq!(rig.manager.state(), State::Asleep(1));
}

#[test]
fn it_picks_the_depth_that_suits_the_gaps() {
    for device in [napper(true), napper(false)] {
        for (gap, best) in [
            (0.05, State::Idle),
            (5.0, State::Asleep(0)),
            (1000.0, State::Asleep(1)),
        ] {
            let trace = trace(repeat_n(gap, 500));
            let scenario = Scenario::new(&device, &trace);
            let outcome = scenario.run(at_price(&scenario, 0.1));
            assert!(
                share(&outcome, best) > if best == State::Idle { 0.78 } else { 0.98 },
                "{gap} s: {outcome:?}"
            );
        }
    }
}

#[test]
fn an_endless_gap_ends_in_the_deepest_state() {
    for device in [napper(true), napper(false)] {
        let trace = trace(repeat_n(5.0, 500).chain([1e6]));
        let scenario = Scenario::new(&device, &trace);
        assert!(share(&scenario.run(at_price(&scenario, 0.1)), State::Asleep(1)) > 0.99);
    }
}

#[test]
fn it_learns_within_the_states_that_a_maximum_wait_leaves() {
    let (device, trace) = (napper(true), trace(repeat_n(0.3, 2000)));
    let scenario =
        Scenario::new(&device, &trace).with_limits(Limits::new().with_max_wait(Some(secs(0.5))));
    let outcome = scenario.run(at_price(&scenario, 0.1));
    assert!(
        share(&outcome, State::Idle) < 0.01 && share(&outcome, State::Asleep(0)) > 0.9,
        "{outcome:?}"
    );
}

/// Gaps within a fifth of `mean`, too irregular to be a beat worth keeping.
fn around(mean: f64, count: u32) -> impl Iterator<Item = f64> {
    (0..count).map(move |step| mean * (0.8 + 0.4 * f64::from(step * 61 % 101) / 100.0))
}

#[test]
fn at_every_length_of_gap_it_matches_the_best_state() {
    for device in [napper(true), napper(false), FOUR_STATE] {
        for price in [0.0, 10.0] {
            for doublings in -10..22 {
                let mean = 2f64.powf(f64::from(doublings) / 2.0);
                let trace = trace(around(mean, 2000));
                let scenario = Scenario::new(&device, &trace);
                let own = cost(&scenario, price, at_price(&scenario, price));
                let score = Hindsight::new(&scenario).score(own, price);
                assert!(score < 1.06, "{score} at {mean} s and price {price}");
            }
        }
    }
}

#[test]
fn it_waits_out_short_gaps_at_one_depth_and_middling_ones_at_the_next() {
    let gaps = (0..3000).map(|step: u32| match step * step % 17 {
        0 => 100.0,
        1 | 2 => 1.0,
        _ => 0.02,
    });
    let trace = trace(gaps);
    let scenario = Scenario::new(&FOUR_STATE, &trace);
    let own = cost(&scenario, 0.0, at_price(&scenario, 0.0));
    let bound = Hindsight::new(&scenario).clairvoyant_cost_j(0.0);
    assert!(own < 1.2 * bound, "{own} J against {bound} J");
}

#[test]
fn a_shallow_step_follows_a_change_of_traffic() {
    let (device, trace) = (
        napper(true),
        trace(around(0.03, 20_000).chain(around(5.0, 900))),
    );
    let scenario = Scenario::new(&device, &trace);
    let mut simulation = scenario.start(at_price(&scenario, 0.0));
    let [before, after] = [600.0 + 5.0 * 600.0, f64::MAX].map(|at| {
        run_until(&mut simulation, at);
        simulation.manager().stats().time(State::Idle)
    });
    assert!(after - before < secs(0.1), "{before} then {after}");
}

#[test]
fn it_follows_a_maximum_wait_that_comes_and_goes() {
    let (device, trace) = (napper(true), trace(around(1000.0, 400)));
    let scenario = Scenario::new(&device, &trace);
    let mut simulation = scenario.start(at_price(&scenario, 0.1));
    for (until, max_wait, depth) in [(1e5, Some(secs(0.5)), 0), (2e5, None, 1)] {
        run_until(&mut simulation, until);
        let now = simulation.manager().context().now();
        simulation
            .manager_mut()
            .set_limits(now, Limits::new().with_max_wait(max_wait));
        run_until(&mut simulation, until + 5e4);
        while simulation.manager().pending() == 0 {
            simulation.step();
        }
        assert_eq!(simulation.manager().state(), State::Waking(depth));
    }

    // A limit that leaves the depth alone keeps the totals.
    let saved = |explanation: Explanation| explanation.against_break_even.unwrap().joules;
    let before = saved(run_until(&mut simulation, 3e5));
    let now = simulation.manager().context().now();
    simulation.manager_mut().set_limits(now, hold(1.0));
    assert!(before > 0.0 && saved(run_until(&mut simulation, 3.05e5)) > before);
}

/// It must wake to go deeper. The middle state is the slowest to leave, and the last has `upkeep_j`
/// each second.
fn slow_in_the_middle(upkeep_j: f64) -> Device {
    #[rustfmt::skip]
    let device = Device::builder()
        .idle_watts(1.0).busy_watts(1.0).service_secs(0.01)
        .sleep_watts(0.5).wake_secs(0.01).wake_joules(0.1)
        .sleep_watts(0.1).wake_secs(10.0).wake_joules(2.0)
        .sleep_watts(0.0).wake_secs(0.01).wake_joules(100.0).upkeep(1.0, upkeep_j);
    device.build().unwrap()
}

/// Four steps down at the start of a gap, and again after each of four early wakes.
const MOST_SLEEPS: usize = 20;

/// The depth of each sleep in each gap. A gap that has too many ends the run. Each service announces
/// an event for `announced` later.
fn sleeps(scenario: &Scenario<'_>, policy: impl Policy, announced: Duration) -> Vec<Vec<u8>> {
    let (mut simulation, mut last) = (scenario.start(policy), State::Idle);
    let mut gaps: Vec<Vec<u8>> = Vec::new();
    while let Some(now) = simulation.step() {
        let state = simulation.manager().state();
        match (state, gaps.last_mut()) {
            _ if state == last => {}
            (State::Busy, _) => {
                simulation.manager_mut().expect(now, announced);
                gaps.push(Vec::new());
            }
            (State::Asleep(_), Some(gap)) if gap.len() > MOST_SLEEPS => break,
            (State::Asleep(depth), Some(gap)) => gap.push(depth),
            _ => {}
        }
        last = state;
    }
    gaps
}

#[test]
fn it_passes_over_a_state_that_the_maximum_wait_forbids() {
    // With the dearer upkeep, the forbidden state is the one that draws least.
    for upkeep_j in [0.01, 0.2] {
        let (device, trace) = (slow_in_the_middle(upkeep_j), trace([1e5]));
        let limits = Limits::new().with_max_wait(Some(secs(1.0)));
        let scenario = Scenario::new(&device, &trace).with_limits(limits);
        let sleeps = sleeps(&scenario, at_price(&scenario, 0.0), Duration::ZERO);
        assert_eq!(sleeps[0], [0, 2], "{upkeep_j} J");
    }
}

#[test]
fn it_goes_straight_to_the_state_that_suits_an_announced_event() {
    for (gap, depths) in [(300e-6, &[][..]), (10.0, &[0]), (60.0, &[1]), (1e5, &[2])] {
        let (device, trace) = (slow_in_the_middle(0.01), trace([gap]));
        let scenario = Scenario::new(&device, &trace);
        let sleeps = sleeps(&scenario, at_price(&scenario, 0.0), secs(gap));
        assert_eq!(sleeps[0], depths, "{gap} s");
    }
}

#[test]
fn a_wake_to_go_deeper_is_not_wasted_when_the_price_rises_during_it() {
    let (device, trace) = (napper(false), trace([1e4]));
    let scenario = Scenario::new(&device, &trace);
    let (mut simulation, mut stays) = (scenario.start(at_price(&scenario, 0.0)), Vec::new());
    while let Some(now) = simulation.step() {
        let manager = simulation.manager_mut();
        // As a board's power goal sets it, if its horizon is shorter than a wake.
        let price = match manager.state() {
            State::Waking(_) => 1e4,
            State::Asleep(depth) => {
                stays.push((manager.context().since(), depth));
                0.0
            }
            _ => continue,
        };
        manager.set_goal(now, Goal::price(price).unwrap()).unwrap();
        stays.dedup();
        assert!(stays.len() <= 2, "{stays:?}");
    }
    assert_eq!(stays[1].1, 1);
}

#[test]
fn under_the_forecast_a_tail_does_not_send_it_back_to_the_shallow_state() {
    #[rustfmt::skip]
    let device = Device::builder()
        .idle_watts(1.0).busy_watts(1.0).service_secs(0.01).tail_secs(0.5)
        .sleep_watts(0.1).wake_secs(0.01).wake_joules(0.101)
        .sleep_watts(0.0).wake_secs(1.0).wake_joules(10.1)
        .build()
        .unwrap();
    let trace = trace(repeat_n(1000.0, 50));
    let scenario = Scenario::new(&device, &trace);
    let policy = PolicySpec::ShadowQForecast(4).build(&scenario, Goal::price(10.0).ok(), 0);
    let sleeps = sleeps(&scenario, &mut *policy.unwrap(), Duration::ZERO);
    assert!(
        sleeps.len() > 49 && sleeps.iter().all(|gap| gap.is_sorted_by(u8::lt)),
        "{sleeps:?}"
    );
}

#[test]
fn under_the_forecast_the_guard_does_not_send_it_back_to_the_shallow_state() {
    // The last plan stays awake for longer than the guard can yet afford.
    let gaps = [16_384, 17_039, 17_695, 16_712, 17_367, 16_384, 17_039];
    let (device, trace) = (napper(false), trace(gaps.map(f64::from)));
    let scenario = Scenario::new(&device, &trace);
    let policy = PolicySpec::ShadowQForecast(4).build(&scenario, Goal::price(256.0).ok(), 0);
    let sleeps = sleeps(&scenario, &mut *policy.unwrap(), Duration::ZERO);
    assert!(
        sleeps[6].is_sorted_by(u8::lt) && sleeps[6].ends_with(&[1]),
        "{sleeps:?}"
    );
}

proptest! {
    #[test]
    fn no_gap_has_many_sleeps(
        device in any::<Device>(),
        (limits, goal, blocking) in any::<(Limits, Goal, bool)>(),
        runs in prop::collection::vec((any::<Duration>(), prop_oneof![Just(1), 1..30usize]), 1..12),
        announced in prop_oneof![Just(Duration::ZERO), any::<Duration>()],
        spec in prop_oneof![Just(PolicySpec::ShadowQ), Just(PolicySpec::ShadowQForecast(4))],
    ) {
        // To be awake in time, a device dodges such a wake by a run of short stays.
        let mut late_wakes = (0..=device.deepest()).flat_map(|depth| device.late_wakes(depth));
        if late_wakes.any(|late| late.wake.time > late.after) {
            return Ok(());
        }
        let trace = trace(runs.iter().flat_map(|&(gap, count)| repeat_n(gap.as_secs_f64(), count)));
        let mut scenario = Scenario::new(&device, &trace).with_limits(limits);
        scenario.blocking = blocking;
        let mut policy = spec.build(&scenario, Some(goal), 0).unwrap();
        for gap in sleeps(&scenario, &mut *policy, announced) {
            prop_assert!(gap.len() <= MOST_SLEEPS, "{:?}", gap);
        }
    }
}
