//! Locks, wakes from outside, and requests that are withdrawn.

use crate::rig::Rig;
use crate::*;
use dpm_rl::{Demand, Reason, State, Waiting};
use dpm_sim::device::CAMERA;

impl Rig<'_> {
    /// Teaches it to sleep at once.
    fn see_rare_requests(&mut self) {
        for step in 0..200 {
            self.run(1000.0 + f64::from(step * step * 97 % 4001));
            self.manager.request(self.now).unwrap();
        }
        self.run(200.0);
        assert_eq!(self.manager.state(), State::Asleep(0));
    }
}

#[test]
fn the_wait_through_a_ban_on_wakes_is_not_held_against_sleep() {
    let mut rig = Rig::at_price(&CAMERA, 1.0, Limits::new());
    rig.run(100.0);
    rig.manager.forbid_wakes(rig.now);
    rig.manager.request(rig.now).unwrap();
    rig.run(86_400.0);
    rig.manager.allow_wakes(rig.now);
    rig.run(10.0);
    assert_eq!(rig.manager.pending(), 0);
    assert_eq!(rig.ask_after(100.0), State::Asleep(0));
}

#[test]
fn nor_is_the_wait_through_an_outage() {
    let mut rig = Rig::at_price(&CAMERA, 1.0, Limits::new());
    rig.run(100.0);
    rig.manager.request(rig.now).unwrap();
    while rig.now < Instant::ZERO + Duration::DAY {
        rig.run_until(Duration::DAY, |manager| manager.state() == State::Busy);
        rig.manager.failed(rig.now);
    }
    rig.run_until(Duration::DAY, |manager| manager.pending() == 0);
    assert_eq!(rig.ask_after(100.0), State::Asleep(0));
}

#[test]
fn a_device_that_is_found_awake_idles_afresh_and_sleeps_again() {
    let mut rig = Rig::at_price(&CAMERA, 1.0, Limits::new());
    rig.run(100.0);
    rig.manager.awake(rig.now);
    let found = rig.now;
    rig.run_until(secs(100.0), |manager| manager.state() == State::Asleep(0));
    assert!(rig.now - found <= secs(14.1) && rig.cycles() == 2);

    // A rule that has learned to stay awake counts from there too.
    let mut rig = Rig::at_price(&CAMERA, 1000.0, Limits::new());
    for step in 0..100 {
        rig.run(20.0 + f64::from(step * 37 % 41));
        rig.manager.request(rig.now).unwrap();
    }
    rig.run(DAY_SECS);
    rig.manager.awake(rig.now);
    rig.run(60.0);
    assert_eq!(rig.manager.state(), State::Idle);
    rig.run(DAY_SECS);
    assert_eq!(rig.manager.state(), State::Asleep(0));
}

const DAY_SECS: f64 = 86_400.0;

#[test]
fn it_stops_cycling_a_device_that_will_not_stay_asleep() {
    for stays_secs in [0.0, 0.01, 1.0] {
        let mut rig = Rig::at_price(&CAMERA, 1.0, Limits::new());
        rig.see_rare_requests();
        let (before, end) = (rig.cycles(), rig.now + secs(DAY_SECS));
        while rig.now < end {
            rig.run(stays_secs);
            rig.manager.awake(rig.now);
            rig.run_until(secs(DAY_SECS), |manager| {
                manager.state() == State::Asleep(0)
            });
        }
        // The break-even timeout would cycle 6,000 times.
        let cycles = rig.cycles() - before;
        assert!(cycles < 100, "{cycles} for stays of {stays_secs} s");

        // Once it stays asleep again, so soon does the learner put it there.
        rig.see_rare_requests();
    }
}

#[test]
fn it_learns_from_locks_as_from_requests() {
    let (mut rig, reason) = (
        Rig::at_price(&CAMERA, 1.0, Limits::new()),
        Reason::of::<0>(),
    );
    rig.see_rare_requests();
    let mut lock_every = |period_secs: f64| {
        let (cycles, idle) = (rig.cycles(), rig.manager.stats().time(State::Idle));
        for _ in 0..1000 {
            rig.manager.lock(rig.now, reason).unwrap();
            rig.run(period_secs / 2.0);
            rig.manager.unlock(rig.now, reason).unwrap();
            rig.run(period_secs / 2.0);
        }
        let idle = rig.manager.stats().time(State::Idle) - idle;
        (rig.cycles() - cycles, idle.as_secs_f64() / 1000.0)
    };
    let (cycles, _) = lock_every(6.0);
    assert!(cycles < 40, "{cycles}");
    let (cycles, idle_secs) = lock_every(200.0);
    assert!(cycles >= 999 && idle_secs < 101.0, "{cycles}, {idle_secs}");
}

#[test]
fn a_withdrawn_request_leaves_no_wake_behind() {
    let mut rig = Rig::at_price(&CAMERA, 0.01, hold(100.0));
    rig.see_rare_requests();
    for demand in [Demand::NORMAL, Demand::within(secs(50.0))].repeat(50) {
        let (since, cycles) = (rig.now, rig.cycles());
        rig.manager.request_with(since, demand).unwrap();
        rig.manager.withdraw(since, Waiting { since, demand }, []);
        rig.run(700.0 + f64::from(cycles as u32 * 37 % 41));
        assert_eq!(rig.manager.state(), State::Asleep(0));
    }
    let stats = rig.manager.stats();
    assert!(
        stats.served() == 200 && stats.cycles() < 210,
        "{}",
        stats.cycles()
    );
}

#[test]
fn a_wake_that_waits_for_its_rail_is_not_withdrawn_when_the_price_falls() {
    let (device, at) = (extremes::preset("camera"), |s| Instant::ZERO + secs(s));
    let policy = ShadowQ::new(&device, Goal::price(1.0).unwrap());
    let mut manager = dpm_rl::PowerManager::new(&device, policy, at(0.0))
        .with_limits(Limits::new().with_hold(secs(1e4)));
    assert_eq!(manager.poll(at(0.0)), None);
    assert_eq!(manager.poll(at(100.0)), Some(dpm_rl::Command::Sleep(0)));
    manager.asleep(at(104.0));
    manager.set_powered(at(104.0), false);

    manager.request(at(200.0)).unwrap();
    assert_eq!(manager.poll(at(200.0)), None);
    assert_eq!(manager.poll(at(400.0)), None);
    assert!(manager.wake_at() <= Some(at(400.0)));
    let free = Goal::price(0.0).unwrap();
    manager.set_goal(at(401.0), free).unwrap();
    manager.set_powered(at(402.0), true);
    assert_eq!(manager.poll(at(402.0)), Some(dpm_rl::Command::Wake));
}
