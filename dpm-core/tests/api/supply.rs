//! Wakes that cost more because of what came before: a refresh that is due, or a loss of power.

use crate::rig::{Answer, Rig, Rule, at, secs};
use dpm_traits::{Command, Demand, Device, DeviceBuilder, Event, Limits, State, Transition};

#[rustfmt::skip]
const RECEIVER: DeviceBuilder = Device::builder()
    .idle_watts(0.5).busy_watts(0.5).service_secs(0.0)
    .sleep_watts(0.125).wake_secs(1.0).wake_joules(1.0).refresh(1000.0, 30.0, 50.0);

fn rig(device: DeviceBuilder) -> Rig {
    Rig::new(
        &device.build().unwrap(),
        Rule::after(secs(0)),
        Limits::new(),
    )
}

#[test]
fn a_refresh_falls_due_however_short_the_sleeps() {
    let mut rig = rig(RECEIVER);
    (1..=25).for_each(|hundreds| rig.request(at(100 * hundreds)));
    let stats = rig.until(at(2600)).stats();
    assert_eq!(stats.joules(State::Waking(0)), 23.0 + 2.0 * 50.0);
    let slow = rig
        .times(Command::Serve)
        .into_iter()
        .filter(|at| at.as_micros() % 100_000_000 > 1_000_000);
    // The interval counts from the end of the last.
    assert!(slow.eq([at(1030), at(2130)]));
}

#[test]
fn a_deadline_allows_for_a_refresh_or_forestalls_it() {
    for (deadline, served) in [(500, 600), (910, 1001), (1500, 1600)] {
        let mut rig = rig(RECEIVER);
        rig.until(at(100))
            .request_with(at(100), Demand::within(secs(deadline)))
            .unwrap();
        rig.until(at(2000));
        let early = at(served) - rig.times(Command::Serve)[0];
        assert!(early.as_micros() <= 1 && rig.times(Command::Serve)[0] <= at(100 + deadline));
    }
}

#[test]
fn without_power_it_draws_nothing_and_then_wakes_cold_in_time() {
    let mut rig = rig(RECEIVER.upkeep(10.0, 1.0));
    rig.until(at(16))
        .request_with(at(16), Demand::within(secs(200)))
        .unwrap();
    assert_eq!(rig.manager.wake_at(), Some(at(215)));
    rig.manager.lose_power(at(16));
    rig.manager.lose_power(at(50));
    assert_eq!(rig.manager.wake_at(), Some(at(186)));
    rig.until(at(178)).regain_power(at(178));
    let stats = rig.until(at(217)).stats();
    assert_eq!(stats.time_off(), secs(162));
    assert_eq!(stats.time(State::Asleep(0)), secs(186));
    assert_eq!(stats.total_joules(), 24.0 * 0.125 + 1.0 + 50.0);
    assert_eq!(rig.times(Command::Serve), [at(216)]);
    assert_eq!(rig.manager.next_wake().time, secs(1));
}

#[test]
fn a_loss_of_power_keeps_the_request_in_service_and_wakes_a_device_with_a_locked_depth() {
    let mut rig = rig(RECEIVER);
    rig.manager.request(at(0)).unwrap();
    assert_eq!(rig.manager.poll(at(0)), Some(Command::Serve));
    rig.manager.lose_power(at(0));
    rig.until(at(100)).lock_depth(at(100), 0).unwrap();
    rig.until(at(200)).lose_power(at(200));
    rig.until(at(300));
    assert_eq!(rig.times(Command::Serve), [at(30)]);
    assert_eq!(rig.times(Command::Wake), [at(0), at(200)]);
}

#[test]
fn a_rails_policy_hears_what_its_parts_would_pay_and_the_totals_do_not() {
    let (mut rail, mut plain) = (rig(RECEIVER), rig(RECEIVER));
    let penalty: Transition = rail.manager.device().cold_wake();
    rail.manager.set_wake_penalty(at(0), penalty);
    assert_eq!(rail.manager.context().wake_penalty(), penalty);
    assert_eq!(
        rail.manager.policy().events.last(),
        Some(&Event::LimitsChanged)
    );
    let [rail, plain] = [&mut rail, &mut plain].map(|rig| {
        rig.request(at(50));
        rig.until(at(100)).stats().total_joules()
    });
    assert_eq!(rail, plain);
}

#[test]
fn the_pause_after_a_failed_wake_does_not_start_over_with_the_power() {
    let mut rig = rig(RECEIVER);
    rig.until(at(10)).lose_power(at(10));
    rig.answer = Answer::Refuse;
    rig.request(at(10));
    rig.until(at(20)).regain_power(at(20));
    rig.until(at(30)).lose_power(at(30));
    assert_eq!(rig.manager.wake_at(), Some(at(40)));
}
