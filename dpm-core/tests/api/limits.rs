//! Bounds that hold against a policy that would sleep for ever.

use crate::rig::{Answer, BOARD, RADIO, Rig, Rule, at, secs};
use dpm_traits::Command::{Serve, Sleep, Wake};
use dpm_traits::{Duration, Event, Instant, Limits, Override, Priority, QueueFull, Reason, State};

const TICK: Duration = Duration::from_micros(1);

fn greedy(limits: Limits) -> Rig {
    Rig::new(&BOARD, Rule::greedy(), limits)
}

fn was_told(rig: &Rig, cause: Override) -> bool {
    rig.manager
        .policy()
        .events
        .contains(&Event::Overridden(cause))
}

#[test]
fn by_default_a_caller_that_waits_for_each_answer_is_never_held() {
    let mut rig = greedy(Limits::new());
    // Each request comes 20 s after the last answer, which took 7 s.
    let arrivals: Vec<_> = (0..50).map(|round| at(20 + 27 * round)).collect();
    arrivals.iter().for_each(|&arrival| rig.request(arrival));
    assert_eq!(rig.until(at(2000)).stats().mean_latency(), Some(secs(7)));
    assert_eq!(rig.times(Wake), arrivals);
}

#[test]
fn a_request_during_entry_is_not_put_down_to_a_minimum_time() {
    let limits = Limits::new().with_min_awake(secs(1));
    let mut rig = Rig::new(&BOARD, Rule::after(secs(10)), limits);
    rig.request(at(12));
    rig.until(at(20));
    assert_eq!(rig.times(Wake), [at(14)]);
    assert!(!was_told(&rig, Override::MinTime));
}

#[test]
fn a_hold_runs_from_the_oldest_request() {
    let limits = Limits::new().with_hold(secs(30));
    let mut rig = greedy(limits);
    [10, 20, 39]
        .into_iter()
        .for_each(|time| rig.request(at(time)));
    rig.until(at(100));
    assert_eq!(rig.times(Wake), [at(40)]);
    assert_eq!(rig.times(Serve)[0], at(10) + limits.worst_case_wait(&BOARD));
    assert!(was_told(&rig, Override::Hold));
}

#[test]
fn a_maximum_wait_shortens_the_hold() {
    let mut rig = greedy(
        Limits::new()
            .with_hold(secs(100))
            .with_max_wait(Some(secs(20))),
    );
    rig.request(at(10));
    rig.until(at(100));
    assert_eq!(rig.times(Serve), [at(30)]);
}

#[test]
fn a_maximum_wait_counts_the_entry_too() {
    for (cap, sleeps) in [(secs(10) - TICK, 0), (secs(10), 1)] {
        let mut rig = greedy(Limits::new().with_max_wait(Some(cap)));
        assert_eq!(rig.until(at(100)).stats().cycles(), sleeps);
    }
}

#[test]
fn a_tight_maximum_wait_holds_whether_an_endless_hold_is_set_before_or_after() {
    let cap = Duration::from_millis(2);
    for limits in [
        Limits::new()
            .with_max_wait(Some(cap))
            .with_hold(Duration::MAX),
        Limits::new()
            .with_hold(Duration::MAX)
            .with_max_wait(Some(cap)),
        Limits::new().with_max_wait(None).with_max_wait(Some(cap)),
    ] {
        let mut rig = Rig::new(&RADIO, Rule::greedy(), limits);
        assert_eq!(rig.until(at(1)).state(), State::Asleep(0));
        rig.request(at(1));
        rig.until(at(2));
        assert!(rig.times(Serve)[0] <= at(1) + cap);
    }
}

#[test]
fn a_state_is_left_once_it_is_forbidden_and_entered_once_it_is_allowed() {
    let mut rig = Rig::new(&RADIO, Rule::greedy(), Limits::new());
    let tight = Limits::new().with_max_wait(Some(Duration::from_millis(2)));
    rig.until(at(1)).set_limits(at(1), tight);
    rig.until(at(2)).set_limits(at(2), Limits::new());
    rig.until(at(3));
    let awake = Instant::from_millis(1050);
    assert_eq!(
        rig.log,
        [
            (at(0), Sleep(1)),
            (at(1), Wake),
            (awake, Sleep(0)),
            (at(2), Sleep(1))
        ]
    );
    assert!(was_told(&rig, Override::MaxWait));
}

#[test]
fn an_announced_event_near_the_wake_time_finds_the_device_awake() {
    let wake = RADIO.sleep_state(1).wake.time;
    for (after, depth) in [(wake - TICK, 0), (wake, 0), (wake + TICK, 1)] {
        let mut rig = Rig::new(&RADIO, Rule::greedy(), Limits::new());
        rig.manager.expect(at(0), after);
        let event = at(0) + after;
        rig.request(event);
        rig.until(at(1));
        let woken = event - RADIO.sleep_state(depth).wake.time;
        assert_eq!(
            rig.log[..3],
            [(at(0), Sleep(depth)), (woken, Wake), (event, Serve)]
        );
    }
}

#[test]
fn an_announced_event_that_does_not_come_or_is_withdrawn_ends_in_sleep() {
    let mut rig = greedy(Limits::new());
    rig.manager.expect(at(0), secs(8));
    rig.until(at(20)).expect(at(20), secs(50));
    rig.until(at(30)).expect(at(30), Duration::ZERO);
    rig.until(at(100));
    assert_eq!(
        rig.log,
        [(at(8) + Duration::from_micros(1_250_001), Sleep(0))]
    );
}

#[test]
fn a_cycle_budget_delays_sleeps_but_never_wakes() {
    let mut rig = greedy(Limits::new().with_cycles_per_day(Some(100)));
    let arrivals: Vec<_> = (0..5760).map(|round| at(15 * round)).collect();
    arrivals.iter().for_each(|&arrival| rig.request(arrival));
    rig.until(at(86_400));
    assert_eq!(rig.times(Sleep(0)).len(), 99);
    let mut waits = rig.times(Serve).into_iter().zip(arrivals);
    assert!(waits.all(|(served, arrival)| served - arrival <= secs(10)));
    assert!(was_told(&rig, Override::CycleBudget));
}

#[test]
fn cold_restarts_do_not_refill_the_cycle_budget() {
    let sleeps_in_an_hour = |hour: u64| {
        let limits = Limits::new().with_cycles_per_day(Some(100));
        let mut rig = Rig::starting(at(3600 * hour), &BOARD, Rule::greedy(), limits);
        (0..240).for_each(|round| rig.request(at(3600 * hour + 15 * round)));
        rig.times(Sleep(0)).len()
    };
    assert_eq!((0..24).map(sleeps_in_an_hour).sum::<usize>(), 96);
}

#[test]
fn the_cycle_budget_saves_up_a_day_at_most() {
    let mut rig = greedy(Limits::new().with_cycles_per_day(Some(10)));
    let later = 30 * 86_400;
    (0..100).for_each(|round| rig.request(at(later + 15 * round)));
    assert_eq!(rig.times(Sleep(0)).len(), 1 + 10);
}

#[test]
fn a_refused_sleep_costs_no_budget_and_a_budget_of_zero_forbids_sleep() {
    let mut rig = greedy(Limits::new().with_cycles_per_day(Some(100)));
    rig.answer = Answer::Refuse;
    rig.until(at(871));
    assert_eq!(rig.times(Sleep(0)), [at(864), at(870)]);

    let mut rig = greedy(Limits::new().with_cycles_per_day(Some(0)));
    assert_eq!(rig.until(at(1_000_000_000)).poll_at(), None);
    assert_eq!(rig.log, []);
}

#[test]
fn the_minimum_awake_time_runs_from_the_start_and_from_each_wake() {
    let mut rig = greedy(Limits::new().with_min_awake(secs(30)));
    rig.request(at(100));
    rig.until(at(200));
    assert_eq!(rig.times(Sleep(0)), [at(30), at(136)]);
}

#[test]
fn an_urgent_request_ends_a_hold() {
    let mut rig = greedy(Limits::new().with_hold(secs(100)));
    rig.request(at(10));
    rig.until(at(20))
        .request_with(at(20), Priority::Urgent)
        .unwrap();
    rig.request(at(50));
    rig.until(at(200));
    assert_eq!(rig.times(Wake), [at(20), at(150)]);
}

#[test]
fn a_filling_queue_ends_a_hold_and_a_full_one_refuses_all_but_one_urgent_request() {
    let mut rig = greedy(Limits::new().with_hold(secs(1000)));
    rig.manager.set_capacity(at(0), Some(6));
    (10..16).for_each(|time| rig.request(at(time)));
    assert_eq!(rig.times(Wake), [at(12)]);
    assert_eq!(rig.manager.request(at(15)), Err(QueueFull));
    assert_eq!(rig.manager.request_with(at(15), Priority::Urgent), Ok(()));
    assert_eq!(
        rig.manager.request_with(at(15), Priority::Urgent),
        Err(QueueFull)
    );
    let stats = rig.until(at(100)).stats();
    assert_eq!((stats.served(), stats.lost()), (7, 2));
}

#[test]
fn going_deeper_costs_no_second_cycle() {
    let hourly = Limits::new().with_cycles_per_day(Some(24));
    let mut rig = Rig::new(&RADIO, Rule::stepwise(secs(1)), hourly);
    assert_eq!(rig.until(at(3700)).state(), State::Asleep(1));
    assert_eq!(rig.manager.poll(at(3700)), None);
    assert_eq!(rig.manager.context().cycle_credit(), secs(100));
}

#[test]
fn a_lock_or_an_announcement_has_no_force_at_the_instant_that_it_ends() {
    let mut manager = greedy(Limits::new().with_min_awake(TICK)).manager;
    manager.lock_for(at(0), Reason::of::<0>(), secs(5));
    manager.expect(at(0), secs(5));
    manager.asleep(at(5));
    assert_eq!(manager.poll(at(5)), None);
    assert_eq!((manager.locks().count(), manager.poll_at()), (0, None));
}

#[test]
fn of_two_announced_events_the_sooner_is_kept_in_either_order() {
    for (first, second) in [(15, 90), (90, 15)] {
        let mut manager = Rig::board().manager;
        manager.expect(at(0), secs(first));
        manager.expect(at(0), secs(second));
        assert_eq!(manager.context().expected(), Some(at(15)));
    }
}

#[test]
fn an_event_that_came_a_little_early_makes_way_for_the_next() {
    let mut rig = Rig::board();
    rig.manager.expect(at(0), secs(15));
    let early = Instant::from_millis(14_990);
    rig.request(early);
    rig.manager.expect(early, secs(60));
    assert_eq!(rig.manager.context().expected(), Some(early + secs(60)));
}
