//! Snapshots, among them those in `format_1`, which release 0.1.0 wrote. Never rewrite those.

use crate::sleep_states::napper;
use crate::*;
use dpm_rl::{Command, Device, PowerManager, Rule, State};
use dpm_sim::device::CAMERA;

#[test]
fn it_saves_all_that_it_learns() {
    dpm_test::check_persist(|case| ShadowQ::new(&case.device, case.goal)).unwrap();
}

/// Each sample was saved at `secs`, just as its last request had been served.
fn open<'a>(
    sample: &[u8],
    at_secs: f64,
    device: &'a Device,
    goal: Goal,
    limits: Limits,
) -> (PowerManager<ShadowQ, &'a Device>, Instant) {
    let (learner, now) = (ShadowQ::new(device, goal), Instant::ZERO + secs(at_secs));
    let mut manager = PowerManager::new(device, learner, now).with_limits(limits);
    manager.resume(now, sample).unwrap();
    (manager, now)
}

fn explain(manager: &PowerManager<ShadowQ, &Device>) -> Explanation {
    manager.policy().explain(&manager.context())
}

/// Obeys the manager at once until a request at `at` has been served. Returns the state that the
/// request found, and the rule in force after it.
fn request(manager: &mut PowerManager<ShadowQ, &Device>, at: Instant) -> (State, Rule) {
    let mut found = None;
    while found.is_none() || manager.pending() > 0 {
        let now = manager.poll_at().unwrap_or(at);
        if found.is_none() && now >= at {
            found = Some(manager.state());
            manager.request(at).unwrap();
            continue;
        }
        match manager.poll(now) {
            Some(Command::Sleep(_)) => manager.asleep(now),
            Some(Command::Wake) => manager.awake(now),
            Some(Command::Serve) => manager.served(now),
            None => {}
        }
    }
    (found.unwrap(), explain(manager).rule)
}

fn price(price: f64) -> Goal {
    Goal::price(price).unwrap()
}

#[test]
fn an_early_wake_of_format_1_meets_the_next_request() {
    let sample = include_bytes!("format_1/early-wake.bin");
    let (mut manager, now) = open(sample, 120_001.0, &CAMERA, price(25.0), hold(0.0));
    let saving = explain(&manager).against_break_even.unwrap();
    assert!((saving.joules - 42_476.8).abs() < 1.0 && (saving.waiting_secs - 1139.3).abs() < 0.1);
    assert!((manager.stats().total_joules() - 391_375.3).abs() < 0.1);

    let (found, rule) = request(&mut manager, now + secs(599.0));
    assert_eq!((found, manager.stats().cycles()), (State::Idle, 201));
    assert!(rule.to_string().starts_with("sleep at once; wake early"));
}

#[test]
fn a_batch_of_format_1_holds_the_next_request() {
    let sample = include_bytes!("format_1/batch.bin");
    let (mut manager, now) = open(sample, 20_473.48, &CAMERA, price(0.1), hold(600.0));
    assert_eq!(explain(&manager).rule.batch, Some(11));
    let (found, rule) = request(&mut manager, now + secs(20.0));
    assert!(found == State::Asleep(0) && rule.batch > Some(1), "{rule}");
    assert_eq!(manager.context().now(), now + secs(620.0));
}

#[test]
fn a_long_timeout_of_format_1_waits_for_the_next_request() {
    let sample = include_bytes!("format_1/stay-awake.bin");
    let (mut manager, now) = open(sample, 50_042.6, &CAMERA, price(1000.0), hold(0.0));
    assert!(explain(&manager).rule.timeout >= secs(278.0));
    let (found, rule) = request(&mut manager, now + secs(170.0));
    assert!(
        found == State::Idle && rule.timeout >= secs(278.0),
        "{rule}"
    );
}

#[test]
fn a_shallow_step_of_format_1_is_still_taken_at_once() {
    let (sample, device) = (include_bytes!("format_1/two-states.bin"), napper(true));
    let (mut manager, now) = open(sample, 2502.1, &device, price(0.0), hold(0.0));
    let idle = manager.stats().time(State::Idle);
    for gaps in 1..4 {
        let (found, _) = request(&mut manager, now + secs(5.0) * gaps);
        assert_eq!(found, State::Asleep(0));
    }
    assert_eq!(manager.stats().time(State::Idle), idle);
}

#[test]
fn a_shortfall_of_format_1_is_kept_under_its_own_goal_only() {
    let sample = include_bytes!("format_1/shortfall.bin");
    let shortfall = |latency| {
        let goal = Goal::mean_latency(latency).unwrap();
        explain(&open(sample, 50_042.6, &CAMERA, goal, hold(0.0)).0).shortfall
    };
    let kept = shortfall(0.5).unwrap();
    assert!(
        (kept.owed + kept.written_off - 255.5).abs() < 0.1,
        "{kept:?}"
    );
    assert_eq!(shortfall(5.0), None);
}
