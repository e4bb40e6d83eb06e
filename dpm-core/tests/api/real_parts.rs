//! Tails, late wakes, upkeep and minimum times.

use crate::rig::{Rig, Rule, at, secs};
use dpm_traits::Command::{Sleep, Wake};
use dpm_traits::{Demand, Device, DeviceBuilder, Duration, Goal, Limits, State};

/// Draws nothing asleep, enters at once, and wakes in 1 s for 2 J.
fn part() -> DeviceBuilder {
    let awake = Device::builder()
        .idle_watts(1.0)
        .busy_watts(1.0)
        .service_secs(1.0);
    awake.sleep_watts(0.0).wake_secs(1.0).wake_joules(2.0)
}

fn greedy(part: DeviceBuilder) -> Rig {
    Rig::new(&part.build().unwrap(), Rule::greedy(), Limits::new())
}

#[test]
fn no_sleep_begins_within_the_tail_and_requests_are_served_at_once_meanwhile() {
    let mut rig = greedy(part().tail_secs(10.0));
    rig.request(at(8));
    rig.request(at(30));
    rig.until(at(100));
    assert_eq!(rig.times(Sleep(0)), [at(19), at(42)]);
    assert_eq!(rig.manager.stats().total_latency(), secs(3));
}

#[test]
fn no_wake_comes_before_the_minimum_time() {
    let mut rig = greedy(part().min_time_secs(25.0));
    rig.request(at(5));
    rig.until(at(100));
    assert_eq!(rig.times(Wake), [at(25)]);
    assert_eq!(
        Limits::new().worst_case_wait(rig.manager.device()),
        secs(26)
    );
}

#[test]
fn a_wake_costs_more_from_the_instant_that_it_is_late() {
    for (arrival, latency, joules) in [(99, 2, 2.0), (100, 31, 50.0), (1000, 41, 70.0)] {
        let mut rig = greedy(
            part()
                .late_wake(100.0, 30.0, 50.0)
                .late_wake(500.0, 40.0, 70.0),
        );
        rig.request(at(arrival));
        let stats = rig.until(at(2000)).stats();
        assert_eq!(stats.total_latency(), secs(latency));
        assert!((stats.joules(State::Waking(0)) - joules).abs() < 1e-7);
    }
}

#[test]
fn a_deadline_is_met_by_a_late_wake_or_by_forestalling_it() {
    let just_before = at(100) - Duration::from_micros(1);
    for (deadline, wake) in [(50, at(59)), (110, just_before), (190, at(170))] {
        let mut rig = greedy(part().late_wake(100.0, 30.0, 50.0));
        rig.until(at(10))
            .request_with(at(10), Demand::within(secs(deadline)))
            .unwrap();
        rig.until(at(500));
        assert_eq!(rig.times(Wake), [wake]);
    }
}

#[test]
fn upkeep_is_charged_for_each_full_interval_of_one_stay() {
    let mut rig = greedy(part().upkeep(60.0, 0.25));
    rig.request(at(179));
    rig.until(at(300)).advance(at(300));
    // Two intervals, and one of the stay that began at 181 s.
    let stats = rig.manager.stats();
    assert_eq!(stats.joules(State::Asleep(0)), 0.75);
    assert_eq!(stats.total_attojoules(), 3_750_000_000_000_000_000);
    assert_eq!(rig.manager.attojoules(at(301)), 4_000_000_000_000_000_000);
    let keeps = |watts| stats.keeps(Goal::mean_power(watts).unwrap());
    assert!(keeps(0.0125) && !keeps(0.0124));
}

#[test]
fn figures_that_make_no_sense_are_refused_by_name() {
    let late = |count| {
        (1..=count).fold(part(), |part, after| {
            part.late_wake(f64::from(after), 1.0, 2.0)
        })
    };
    assert!(late(4).build().is_ok());
    for (builder, field) in [
        (late(5), "late_wake"),
        (late(2).late_wake(2.0, 1.0, 2.0), "late_wake"),
        (part().late_wake(9.0, 0.5, 2.0), "late_wake"),
        (part().upkeep(0.0, 1.0), "upkeep"),
        (part().tail_secs(-1.0), "tail_secs"),
        (part().min_time_secs(f64::NAN), "min_time_secs"),
        (part().back_off_secs(2.0, 1.0), "back_off_secs"),
        (
            part()
                .late_wake(9.0, 30.0, 2.0)
                .transition_timeout_secs(20.0),
            "transition_timeout_secs",
        ),
    ] {
        assert_eq!(builder.build().unwrap_err().field(), field);
    }
}

#[test]
fn no_sleep_begins_that_a_refresh_would_end_at_once() {
    #[rustfmt::skip]
    let device = Device::builder()
        .idle_watts(1.0).busy_watts(1.0).service_secs(0.0)
        .sleep_watts(0.1).wake_secs(0.0).wake_joules(0.0).refresh(1.0, 3.0, 3.0)
        .build().unwrap();
    let mut manager = Rig::new(&device, Rule::after(Duration::ZERO), Limits::new()).manager;
    manager.expect(at(0), secs(2));
    assert_eq!(manager.poll(at(0)), Some(Sleep(0)));
    manager.asleep(at(0));

    // It wakes just before the refresh falls due, as that would take too long.
    let now = manager.poll_at().unwrap();
    assert!(now < at(1) && manager.poll(now) == Some(Wake));
    manager.awake(now);
    assert_eq!(manager.poll(now), None);
}
