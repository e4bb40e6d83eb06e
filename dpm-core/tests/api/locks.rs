//! Reasons to stay awake.

use crate::rig::{BOARD, RADIO, Rig, Rule, at, secs};
use dpm_traits::Command::{Sleep, Wake};
use dpm_traits::{Duration, Event, Limits, LockError, Priority, Reason, State};

const UPDATE: Reason = Reason::of::<1>();
const CONSOLE: Reason = Reason::of::<7>();

#[test]
fn a_lock_retaken_at_any_point_of_the_cycle_brings_the_device_back() {
    // The first lock catches the device idle, entering or asleep; it is retaken in every state.
    for taken in [5, 11, 20] {
        for released in taken..taken + 12 {
            for retaken in released..released + 30 {
                let mut rig = Rig::board();
                rig.until(at(taken)).lock(at(taken), UPDATE).unwrap();
                rig.until(at(released))
                    .unlock(at(released), UPDATE)
                    .unwrap();
                rig.until(at(retaken)).lock(at(retaken), UPDATE).unwrap();
                let case = (taken, released, retaken);
                assert_eq!(rig.until(at(retaken + 11)).state(), State::Idle, "{case:?}");
                rig.until(at(1000));
                assert!(
                    rig.times(Sleep(0)).iter().all(|&time| time < at(retaken)),
                    "{case:?}"
                );
            }
        }
    }
}

#[test]
fn locks_are_counted_and_a_surplus_release_is_an_error() {
    let mut rig = Rig::board();
    rig.manager.lock(at(0), UPDATE).unwrap();
    rig.manager.lock(at(0), UPDATE).unwrap();
    assert_eq!(rig.manager.unlock(at(0), CONSOLE), Err(LockError::NotHeld));
    rig.until(at(100)).unlock(at(100), UPDATE).unwrap();
    assert!(rig.manager.locks().eq([UPDATE]));
    rig.until(at(200)).unlock(at(200), UPDATE).unwrap();
    assert_eq!(rig.manager.unlock(at(200), UPDATE), Err(LockError::NotHeld));
    assert_eq!(rig.until(at(300)).locks().count(), 0);
    assert_eq!(rig.log, [(at(210), Sleep(0))]);
}

#[test]
fn a_timed_lock_wakes_the_device_and_runs_out_unaided() {
    let mut rig = Rig::board();
    rig.until(at(50)).lock_for(at(50), CONSOLE, secs(100));
    rig.until(at(60)).lock_for(at(60), UPDATE, secs(1));
    assert_eq!(rig.manager.locks().count(), 2);
    rig.until(at(100)).advance(at(100));
    assert!(rig.manager.locks().eq([CONSOLE]));
    assert_eq!(rig.until(at(200)).locks().count(), 0);
    assert_eq!(rig.log[1..], [(at(50), Wake), (at(160), Sleep(0))]);
}

#[test]
fn a_lock_ends_a_hold() {
    let mut rig = Rig::new(&BOARD, Rule::greedy(), Limits::new().with_hold(secs(100)));
    rig.request(at(10));
    rig.until(at(20)).lock(at(20), UPDATE).unwrap();
    rig.until(at(30));
    assert_eq!(rig.times(Wake), [at(20)]);
}

#[test]
fn counts_and_reasons_do_not_wrap() {
    let mut manager = Rig::board().manager;
    (0..255).for_each(|_| manager.lock(at(0), UPDATE).unwrap());
    assert_eq!(manager.lock(at(0), UPDATE), Err(LockError::TooMany));
    assert_eq!(manager.poll(at(1000)), None);
    assert_eq!((Reason::new(7), Reason::new(8)), (Some(CONSOLE), None));
}

#[test]
fn a_lock_reaches_the_policy_and_the_totals_as_one_use() {
    let mut rig = Rig::board();
    rig.until(at(50)).lock(at(50), UPDATE).unwrap();
    rig.until(at(60)).lock(at(60), CONSOLE).unwrap();
    assert_eq!(
        (rig.manager.pending(), rig.manager.context().pending()),
        (0, 1)
    );
    rig.until(at(70)).unlock(at(70), UPDATE).unwrap();
    rig.until(at(80)).unlock(at(80), CONSOLE).unwrap();

    let (idle, priority) = (Some(secs(50)), Priority::Urgent);
    let told = [
        Event::Arrival { idle, priority },
        Event::Waking,
        Event::Awake {
            took: Some(secs(6)),
        },
        Event::Served {
            count: 1,
            took: Duration::ZERO,
        },
    ];
    assert!(rig.manager.policy().events.ends_with(&told));
    let stats = rig.manager.stats();
    assert_eq!(
        (stats.served(), stats.uses(), stats.mean_latency()),
        (0, 1, Some(secs(6)))
    );
}

#[test]
fn idle_time_counts_from_the_end_of_a_timed_lock_however_late_the_poll() {
    let mut manager = Rig::board().manager;
    manager.lock_for(at(0), UPDATE, secs(5));
    assert_eq!(
        (manager.poll(at(14)), manager.poll_at()),
        (None, Some(at(15)))
    );
}

#[test]
fn a_lock_takes_no_place_in_the_queue() {
    let mut manager = Rig::board().manager;
    manager.set_capacity(at(0), Some(1));
    manager.lock(at(0), UPDATE).unwrap();
    assert!(manager.request(at(0)).is_ok() && manager.request(at(0)).is_err());
}

#[test]
fn a_depth_lock_forbids_only_the_deep_state_and_leaves_the_hold() {
    let mut rig = Rig::new(&RADIO, Rule::greedy(), Limits::new().with_hold(secs(30)));
    rig.until(at(10)).lock_depth(at(10), 0).unwrap();
    rig.request(at(20));
    rig.until(at(60)).unlock_depth(at(60), 0).unwrap();
    assert_eq!(
        rig.until(at(70)).unlock_depth(at(70), 0),
        Err(LockError::NotHeld)
    );
    assert_eq!(rig.times(Wake), [at(10), at(50)]);
    assert_eq!(rig.times(Sleep(0)).len(), 2);
    assert_eq!(rig.times(Sleep(1)), [at(0), at(60)]);
}
