//! Transitions that take longer than the device's figures say.

use crate::rig::{BOARD, Rule, at, secs};
use dpm_traits::{Command, Demand, Duration, Instant, PowerManager};
use proptest::prelude::*;

/// One cycle for a request with `deadline`, whose wake takes `wake`. Returns the request's wait, and
/// how long the manager would have waited for the wake.
fn cycle(
    manager: &mut PowerManager<Rule>,
    now: &mut Instant,
    deadline: Duration,
    wake: Duration,
) -> (Duration, Duration) {
    let arrival = *now;
    manager.found_asleep(arrival, 0);
    manager
        .request_with(arrival, Demand::within(deadline))
        .unwrap();
    *now = manager.poll_at().unwrap();
    assert_eq!(manager.poll(*now), Some(Command::Wake));
    let timeout = manager.poll_at().unwrap() - *now;
    *now += wake;
    manager.awake(*now);
    manager.served(*now);
    (*now - arrival, timeout)
}

proptest! {
    #[test]
    fn few_deadlines_are_missed_when_wakes_vary(millis in proptest::collection::vec(4_400..7_600u64, 1_000)) {
        let (mut manager, mut now) = (PowerManager::new(&BOARD, Rule::greedy(), at(0)), at(0));
        let waits = millis.iter().map(|&millis| cycle(&mut manager, &mut now, secs(8), Duration::from_millis(millis)).0);
        let late = waits.filter(|&wait| wait > secs(8)).count();
        prop_assert!(late < 20, "{late} were late");
    }
}

#[test]
fn one_slow_wake_is_remembered_for_a_while() {
    let (mut manager, mut now) = (PowerManager::new(&BOARD, Rule::greedy(), at(0)), at(0));
    let mut cycle = |wake| cycle(&mut manager, &mut now, secs(100), secs(wake));
    assert_eq!(cycle(46), (secs(140), secs(49)));
    for _ in 0..127 {
        assert_eq!(cycle(6), (secs(55), secs(49 + 8 * 40)));
    }
    cycle(6);
    assert_eq!(cycle(6), (secs(100), secs(49)));
}

/// An idle board whose last wake took 40 s too long. A round trip is then given 4 + 6 + 45 s.
fn after_a_slow_wake() -> (PowerManager<Rule>, Instant) {
    let (mut manager, mut now) = (PowerManager::new(&BOARD, Rule::greedy(), at(0)), at(0));
    cycle(&mut manager, &mut now, secs(100), secs(46));
    (manager, now)
}

#[test]
fn no_sleep_begins_before_an_event_whose_wake_would_be_due_at_once() {
    for (after, command) in [(55, None), (56, Some(Command::Sleep(0)))] {
        let (mut manager, now) = after_a_slow_wake();
        manager.expect(now, secs(after));
        assert_eq!(manager.poll(now), command);
    }
}

#[test]
fn nor_before_such_a_retry() {
    let (mut manager, mut now) = after_a_slow_wake();
    manager.request(now).unwrap();
    for back_off in [0, 6, 12, 24, 48] {
        assert_eq!(manager.poll_at(), Some(now + secs(back_off)));
        now += secs(back_off);
        assert_eq!(manager.poll(now), Some(Command::Serve));
        manager.failed(now);
    }
    assert_eq!(manager.poll(now), Some(Command::Sleep(0)));
}
