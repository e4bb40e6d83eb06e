//! Reports that no command asked for, and corrections of the count.

use crate::rig::{Answer, BOARD, RADIO, Rig, Rule, at, secs};
use dpm_traits::Command::{Serve, Sleep, Wake};
use dpm_traits::{Duration, Event, Fault, Limits, State};

/// A board that sleeps at once, and holds requests for 100 s.
fn holding() -> Rig {
    Rig::new(&BOARD, Rule::greedy(), Limits::new().with_hold(secs(100)))
}

#[test]
fn service_by_a_sleeping_device_shows_it_awake_and_counts_only_what_was_pending() {
    for (pending, reported, served) in [(0, 1, 0), (2, 0, 0), (2, 1, 1), (2, 5, 2)] {
        let mut rig = holding();
        (0..pending).for_each(|_| rig.request(at(10)));
        rig.until(at(20)).served_batch(at(20), reported);
        let manager = &rig.manager;
        assert_eq!(
            (manager.state(), manager.pending()),
            (State::Idle, pending - served)
        );
        assert_eq!(manager.stats().total_latency(), secs(10) * pending);
        let told = matches!(manager.policy().events.last(), Some(Event::Served { .. }));
        // With nothing pending, it was woken from outside, which is a use too.
        assert_eq!(told, served > 0 || pending == 0);
    }
}

#[test]
fn being_found_in_the_old_state_fails_a_transition() {
    let mut rig = Rig::board();
    rig.until(at(11)).awake(at(11));
    assert_eq!(
        (rig.manager.state(), rig.manager.fault()),
        (State::Idle, Some(Fault::SleepRefused))
    );

    let mut rig = Rig::board();
    rig.request(at(20));
    rig.until(at(21)).asleep(at(21));
    assert_eq!(
        (rig.manager.state(), rig.manager.fault()),
        (State::Asleep(0), Some(Fault::WakeFailed))
    );
}

#[test]
fn a_device_found_awake_on_its_way_deeper_has_woken() {
    let mut manager = Rig::new(&RADIO, Rule::stepwise(secs(1)), Limits::new()).manager;
    manager.found_asleep(at(0), 0);
    assert_eq!(manager.poll(at(1)), Some(Sleep(1)));
    manager.awake(at(1));
    assert_eq!((manager.state(), manager.fault()), (State::Idle, None));
    // The entry, the stay and the wake of the first state alone.
    assert_eq!(manager.stats().total_joules(), 0.125 + 0.5 + 0.25);
}

#[test]
fn being_found_asleep_again_is_news_only_at_another_depth() {
    let mut manager = Rig::new(&RADIO, Rule::after(secs(99)), Limits::new()).manager;
    for (now, depth, since) in [(1, 0, 1), (2, 0, 1), (3, 1, 3)] {
        manager.found_asleep(at(now), depth);
        assert_eq!(
            (manager.state(), manager.context().since()),
            (State::Asleep(depth), at(since))
        );
    }
}

#[test]
fn a_device_found_asleep_with_nothing_to_do_holds_the_next_request() {
    let mut rig = holding();
    rig.manager.found_asleep(at(0), 0);
    rig.request(at(10));
    rig.manager.found_asleep(at(10), 0);
    assert_eq!(rig.manager.poll_at(), Some(at(110)));
}

#[test]
fn a_confirmed_sleep_clears_the_fault_of_a_refused_one() {
    let mut rig = Rig::board();
    rig.answer = Answer::Refuse;
    rig.until(at(11));
    rig.answer = Answer::Obey;
    assert_eq!(
        (rig.until(at(100)).state(), rig.manager.fault()),
        (State::Asleep(0), None)
    );
}

#[test]
fn only_a_refused_sleep_is_refunded_to_the_cycle_budget() {
    let hourly = Limits::new().with_cycles_per_day(Some(24));
    let mut rig = Rig::new(&BOARD, Rule::greedy(), hourly);
    rig.request(at(3700));
    rig.until(at(3706));
    rig.answer = Answer::Refuse;
    rig.until(at(3707));
    assert_eq!(rig.manager.fault(), Some(Fault::ServiceFailed));
    assert_eq!(rig.manager.context().cycle_credit(), secs(106));
}

#[test]
fn a_corrected_count_ends_a_hold_only_if_it_brings_requests_of_unknown_age() {
    for (count, wake) in [(0, None), (1, Some(110)), (2, Some(110)), (3, Some(20))] {
        let mut rig = holding();
        (0..2).for_each(|_| rig.request(at(10)));
        rig.until(at(20)).set_pending(at(20), count);
        assert_eq!(
            (rig.manager.pending(), rig.manager.poll_at()),
            (count, wake.map(at))
        );
    }
}

#[test]
fn requests_of_unknown_age_are_urgent_until_they_are_gone() {
    let mut manager = holding().manager;
    manager.asleep(at(0));
    manager.set_pending(at(1), 2);
    manager.set_pending(at(1), 1);
    assert_eq!(manager.clone().poll(at(1)), Some(Wake));
    manager.set_pending(at(1), 0);
    manager.request(at(2)).unwrap();
    assert_eq!(manager.poll_at(), Some(at(102)));

    // Those that find the device awake leave no urgency behind.
    let mut rig = holding();
    rig.manager.set_pending(at(0), 1);
    rig.request(at(10));
    assert_eq!(rig.manager.poll_at(), Some(at(110)));
}

#[test]
fn service_ends_only_if_a_correction_leaves_nothing_to_serve() {
    for (count, state) in [(0, State::Idle), (1, State::Busy)] {
        let mut manager = Rig::board().manager;
        manager.request(at(0)).unwrap();
        assert_eq!(manager.poll(at(0)), Some(Serve));
        manager.set_pending(at(0) + Duration::from_millis(1), count);
        assert_eq!(manager.state(), state);
    }
}
