//! A device whose state is not known, and what the caller may order.

use crate::rig::{Answer, BOARD, RADIO, Rig, Rule, at, secs};
use dpm_traits::Command::{Serve, Sleep, Wake};
use dpm_traits::{Demand, Limits, Reason, State};

#[test]
fn an_unknown_device_is_woken_before_its_first_use() {
    let mut rig = Rig::board();
    rig.manager.set_unknown(at(0));
    assert!(!rig.manager.is_surely_awake());
    rig.request(at(3));
    assert!(rig.until(at(15)).is_surely_awake());
    assert_eq!(rig.log, [(at(3), Wake), (at(9), Serve)]);
}

#[test]
fn an_unknown_device_with_no_use_is_told_to_sleep_and_counts_as_idle_until_then() {
    let mut rig = Rig::board();
    rig.until(at(100)).set_unknown(at(100));
    let stats = rig.until(at(200)).stats();
    assert_eq!((stats.cycles(), stats.time(State::Idle)), (1, secs(20)));
    assert_eq!(rig.log, [(at(10), Sleep(0)), (at(110), Sleep(0))]);
}

#[test]
fn an_ordered_sleep_waits_only_for_the_service_in_progress() {
    let limits = Limits::new()
        .with_min_awake(secs(1000))
        .with_cycles_per_day(Some(1));
    let mut rig = Rig::new(&BOARD, Rule::after(secs(30)), limits);
    rig.manager.lock(at(0), Reason::of::<0>()).unwrap();
    rig.request(at(5));
    rig.request(at(5));
    rig.step(at(5));
    rig.manager.forbid_wakes(at(5));
    rig.manager.sleep_now(at(5));
    assert_eq!(rig.until(at(500)).pending(), 1);
    rig.manager.allow_wakes(at(500));
    rig.until(at(600));
    let commands = [(5, Serve), (6, Sleep(0)), (500, Wake), (506, Serve)];
    assert_eq!(rig.log, commands.map(|(secs, command)| (at(secs), command)));
}

#[test]
fn an_order_takes_a_sleeping_device_deeper_or_else_lapses() {
    let mut rig = Rig::new(&RADIO, Rule::stepwise(secs(10)), Limits::new());
    rig.until(at(11)).sleep_now(at(11));
    rig.until(at(12)).sleep_now(at(12));
    rig.request(at(13));
    rig.until(at(20));
    assert_eq!(
        rig.log[..3],
        [(at(10), Sleep(0)), (at(11), Sleep(1)), (at(13), Wake)]
    );
    assert_eq!(rig.manager.state(), State::Idle);
}

#[test]
fn a_forbidden_wake_waits_past_its_deadline() {
    let mut rig = Rig::board();
    rig.until(at(20)).forbid_wakes(at(20));
    rig.manager
        .request_with(at(20), Demand::within(secs(60)))
        .unwrap();
    assert_eq!(
        (rig.until(at(900)).poll_at(), rig.manager.wake_at()),
        (None, None)
    );
    rig.manager.allow_wakes(at(900));
    assert_eq!(rig.manager.poll(at(900)), Some(Wake));
}

#[test]
fn a_hold_can_be_ended() {
    let mut rig = Rig::board();
    rig.until(at(20))
        .request_with(at(20), Demand::within(secs(600)))
        .unwrap();
    rig.until(at(30)).wake_now(at(30));
    assert_eq!(rig.manager.poll(at(30)), Some(Wake));
}

#[test]
fn one_timed_lock_can_end_early_and_leave_the_other() {
    let (mut rig, [short, long]) = (Rig::board(), [Reason::of::<1>(), Reason::of::<2>()]);
    rig.manager.lock_for(at(0), short, secs(50));
    rig.manager.lock_for(at(0), long, secs(500));
    assert!(rig.manager.locks().eq([short, long]));
    rig.until(at(20)).end_lock_for(at(20), long);
    rig.until(at(100));
    assert_eq!(rig.log, [(at(60), Sleep(0))]);
}

#[test]
fn a_sleep_that_always_fails_is_soon_tried_once_an_hour() {
    let mut rig = Rig::new(&RADIO, Rule::after(secs(1)), Limits::new());
    rig.answer = Answer::Refuse;
    rig.until(at(86_400));
    let tries = rig.times(Sleep(1));
    assert!(tries.len() < 45, "{}", tries.len());
    assert_eq!(tries[tries.len() - 1] - tries[tries.len() - 2], secs(3_600));
}
