//! Requests with deadlines, and requests that are withdrawn.

use crate::rig::{BOARD, Rig, Rule, at, secs};
use dpm_traits::Command::Wake;
use dpm_traits::{Demand, Duration, Event, FixedQueue, Limits, ServiceQueue, Source, Waiting};

/// Each request as its arrival and its deadline, in seconds.
fn waiting((arrival, deadline): (u64, Option<u64>)) -> Waiting {
    Waiting {
        since: at(arrival),
        demand: deadline.map_or(Demand::NORMAL, |within| Demand::within(secs(within))),
    }
}

fn asleep_with(rule: Rule, hold: u64, requests: &[(u64, Option<u64>)]) -> Rig {
    let mut rig = Rig::new(&BOARD, rule, Limits::new().with_hold(secs(hold)));
    for Waiting { since, demand } in requests.iter().copied().map(waiting) {
        rig.until(since).request_with(since, demand).unwrap();
    }
    rig
}

#[test]
fn the_wake_is_as_late_as_the_deadlines_and_the_backlog_allow() {
    // The wake takes 6 s, and each service 1 s.
    for (hold, requests, wake) in [
        (0, &[(20, Some(100))][..], 114),
        (10, &[(20, Some(100))], 114),
        (0, &[(20, Some(100)), (20, Some(100)), (20, Some(100))], 112),
        (0, &[(20, Some(100)), (30, Some(100))], 114),
        (0, &[(20, Some(100)), (21, Some(100)), (30, Some(20))], 44),
        (0, &[(20, Some(2))], 20),
        (0, &[(20, Some(100)), (30, None)], 30),
        (40, &[(20, Some(100)), (30, None)], 70),
        (40, &[(20, None), (30, Some(100))], 60),
    ] {
        let mut rig = asleep_with(Rule::greedy(), hold, requests);
        rig.until(at(500));
        assert_eq!(rig.times(Wake), [at(wake)], "{hold}, {requests:?}");
    }
}

#[test]
fn a_plain_timeout_holds_only_the_requests_that_have_a_deadline() {
    let mut rig = asleep_with(Rule::after(secs(10)), 50, &[(20, Some(100))]);
    assert_eq!(rig.manager.context().latest_wake(), Some(at(114)));
    rig.request(at(30));
    rig.until(at(500));
    assert_eq!(rig.times(Wake), [at(30)]);
}

#[test]
fn the_maximum_wait_caps_a_deadline() {
    let mut rig = asleep_with(Rule::greedy(), 0, &[(20, Some(100))]);
    rig.manager
        .set_limits(at(20), Limits::new().with_max_wait(Some(secs(30))));
    rig.until(at(500));
    assert_eq!(rig.times(Wake), [at(44)]);
}

#[test]
fn the_policy_hears_of_a_source_just_before_the_arrival() {
    let (mut manager, demand) = (
        Rig::board().manager,
        Demand::NORMAL.with_source(Source::new(7)),
    );
    manager.request_with(at(1), demand).unwrap();
    let events = &manager.policy().events;
    assert!(
        matches!(events[..], [.., Event::Demand(told), Event::Arrival { .. }] if told == demand)
    );
}

#[test]
fn a_withdrawn_request_leaves_no_wake_and_no_trace() {
    let requests = [(20, Some(30)), (25, Some(100))];
    let [soon, late] = requests.map(waiting);
    let mut rig = asleep_with(Rule::greedy(), 0, &requests);
    rig.until(at(30)).withdraw(at(30), soon, [late]);
    assert_eq!(rig.manager.poll_at(), Some(at(119)));
    rig.until(at(40)).withdraw(at(40), late, []);
    assert_eq!(rig.manager.poll_at(), None);
    let stats = rig.manager.stats();
    assert_eq!(
        (stats.served(), stats.lost(), stats.total_latency()),
        (0, 0, Duration::ZERO)
    );
}

#[test]
fn the_queue_serves_urgent_then_by_deadline_then_by_arrival_and_failures_last() {
    let mut queue = FixedQueue::<char, 8>::new();
    let urgent = Waiting {
        since: at(5),
        demand: Demand::URGENT,
    };
    queue.push_with('x', urgent).unwrap();
    queue.begin();
    queue.set_aside().unwrap();
    for (name, request) in [
        ('d', (0, None)),
        ('c', (1, Some(50))),
        ('e', (2, None)),
        ('b', (3, Some(9))),
        ('?', (4, Some(9))),
    ] {
        queue.push_with(name, waiting(request)).unwrap();
    }
    queue.push_with('a', urgent).unwrap();
    assert_eq!(
        queue.remove(&mut |&name| name == '?'),
        Some(('?', waiting((4, Some(9)))))
    );
    assert_eq!(queue.begin(), Some(&'a'));
    assert_eq!(queue.remove(&mut |&name| name == 'a'), None);
    assert_eq!(
        String::from_iter(std::iter::from_fn(|| queue.finish())),
        "abcdex"
    );
}
