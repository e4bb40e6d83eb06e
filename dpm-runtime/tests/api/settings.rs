//! Locks, goals and snapshots, through a `Managed`.

use crate::rig::{MODEM, Rig, RunTo, manager, secs};
use dpm_policies::FixedTimeout;
use dpm_runtime::{Managed, RestartError};
use dpm_traits::{Demand, Device, Duration, Goal, Instant, PowerManager, Reason, State, checked};

const NOW: Demand = Demand::URGENT;
const REASON: Reason = Reason::of::<1>();
const BYTES: usize = PowerManager::<FixedTimeout>::SNAPSHOT_BYTES;

#[test]
fn a_lock_is_a_use_that_leaves_the_driver_to_others() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    tasks.run_to(20);
    modem.lock(REASON).unwrap();
    tasks.spawn(rig.call(modem, 30, "caller", NOW));
    tasks.run_to(60);
    modem.unlock(REASON).unwrap();
    tasks.run_to(100);
    assert_eq!(
        rig.log()[1..],
        ["20 modem resumes", "30 caller", "70 modem suspends"]
    );
    assert_eq!(modem.manager().stats().uses(), 2);
}

#[test]
fn short_locks_in_quick_succession_cause_no_cycles() {
    let rig = Rig::default();
    let manager = PowerManager::new(&MODEM, FixedTimeout::break_even(&MODEM), Instant::ZERO);
    let modem = &Managed::new(rig.driver("modem"), manager, &rig.clock);
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    for round in 1..=100 {
        modem.lock_for(REASON, secs(2));
        tasks.run_to(4 * round);
    }
    tasks.run_to(500);
    assert_eq!(rig.log(), ["404 modem suspends"]);
}

#[test]
fn a_lock_on_depth_lets_shallow_sleep_go_on() {
    #[rustfmt::skip]
    static DEEP: Device = checked!(Device::builder()
        .idle_watts(1.0).busy_watts(2.0).service_secs(1.0)
        .sleep_watts(0.5).entry_secs(1.0).entry_joules(1.0).wake_secs(2.0).wake_joules(2.0)
        .sleep_watts(0.0).entry_secs(1.0).entry_joules(2.0).wake_secs(2.0).wake_joules(4.0)
        .build());
    let rig = Rig::default();
    let manager = PowerManager::new(&DEEP, FixedTimeout::new(secs(10)), Instant::ZERO);
    let modem = &Managed::new(rig.driver("modem"), manager, &rig.clock);
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    modem.lock_depth(0).unwrap();
    tasks.spawn(rig.call(modem, 20, "log", Demand::within(secs(30))));
    tasks.run_to(55);
    modem.unlock_depth(0).unwrap();
    tasks.run_to(100);
    let expected = [
        "10 modem suspends",
        "48 modem resumes",
        "50 log",
        "61 modem suspends deeply",
    ];
    assert_eq!(rig.log(), expected);
}

#[test]
fn an_announced_use_that_comes_a_little_late_finds_the_part_awake() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    modem.expect(secs(12));
    modem.expect(secs(50));
    tasks
        .run_until(Instant::from_secs(12) + Duration::from_millis(1))
        .unwrap();
    tasks.spawn(rig.call(modem, 0, "caller", NOW));
    tasks.run_to(14);
    assert_eq!(rig.log(), ["12.001 caller"]);
}

#[test]
fn a_goal_that_the_policy_cannot_pursue_is_refused() {
    let rig = Rig::default();
    assert!(rig.modem().set_goal(Goal::price(1.0).unwrap()).is_err());
}

/// Of a modem that has served one caller, and is serving another.
fn snapshot_in_service() -> Vec<u8> {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(rig.call(modem, 0, "first", NOW));
    tasks.spawn(rig.call(modem, 5, "second", NOW));
    tasks.run_to(5);
    modem.manager().save(&mut [0; BYTES]).unwrap().to_vec()
}

#[test]
fn a_manager_that_was_saved_in_service_serves_new_callers_and_sleeps() {
    let (rig, mut manager) = (Rig::default(), manager());
    manager
        .resume(Instant::ZERO, &snapshot_in_service())
        .unwrap();
    let modem = &Managed::new(rig.driver("modem"), manager, &rig.clock);
    let mut tasks = rig.executor();
    tasks.spawn(rig.call(modem, 0, "again", NOW));
    tasks.spawn(modem.run());
    tasks.run_to(100);
    assert_eq!(rig.log(), ["0 again", "11 modem suspends"]);
    assert_eq!(modem.manager().stats().served(), 2);
}

#[test]
fn a_restart_takes_the_totals_and_leaves_a_sleeping_part_asleep() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    tasks.run_to(20);
    assert!(matches!(
        modem.restart(b"junk"),
        Err(RestartError::Snapshot(_))
    ));
    modem.restart(&snapshot_in_service()).unwrap();
    assert_eq!(
        (modem.state(), modem.manager().stats().served()),
        (State::Asleep(0), 1)
    );

    tasks.spawn(rig.call(modem, 30, "caller", NOW));
    tasks.run_to(32);
    assert_eq!(rig.log()[1..], ["30 modem resumes", "32 caller"]);
    assert_eq!(
        modem.restart(&snapshot_in_service()),
        Err(RestartError::InUse)
    );
}

#[test]
fn a_rail_that_is_restarted_still_powers_its_parts() {
    let rig = Rig::default();
    let rail = &Managed::new(rig.driver("rail"), manager(), &rig.clock);
    let sensor = &Managed::new(rig.driver("sensor"), manager(), rail);
    let mut tasks = rig.executor();
    tasks.spawn(rail.run());
    tasks.spawn(sensor.run());
    sensor.lock_for(REASON, secs(50));
    rail.restart(&snapshot_in_service()).unwrap();
    tasks.run_to(100);
    assert_eq!(rig.log(), ["60 sensor suspends", "71 rail suspends"]);
}
