//! Telling parts to sleep now, or not to wake.

use crate::rig::{Broken, Rig, RunTo, Trouble, manager, secs};
use dpm_runtime::{Error, Managed, blocking};
use dpm_traits::{Demand, Reason, State};

/// What happens once a rail is told to sleep at 2 s, with a caller on it that has the driver until
/// 3 s, and another that waits.
fn shutdown(serves: bool, troubles: &[Trouble]) -> Vec<String> {
    let rig = &Rig::default();
    let rail = &Managed::new(rig.driver("rail"), manager(), &rig.clock);
    let part = &Managed::new(rig.driver("part"), manager(), rail);
    part.lock(Reason::of::<0>()).unwrap();
    rig.expect_troubles(troubles);
    let mut tasks = rig.executor();
    tasks.spawn(rail.run());
    tasks.spawn(part.run());
    tasks.spawn(rig.call(part, 2, "first", Demand::URGENT));
    tasks.spawn(rig.call(part, 2, "second", Demand::within(secs(600))));
    tasks.spawn(async move {
        rig.until(2).await;
        let outcome = match serves {
            true => rail.serve_and_sleep().await,
            false => rail.sleep_now().await,
        };
        rail.forbid_wakes();
        rig.note(format_args!("{outcome:?}"));
    });
    tasks.run_to(500);
    rig.log()
}

#[test]
fn one_call_puts_parts_and_then_their_rail_to_sleep_whatever_their_locks() {
    let log = ["2 first", "3 part suspends", "4 rail suspends", "5 Ok(())"];
    assert_eq!(shutdown(false, &[]), log);
    assert_eq!(shutdown(false, &[Trouble::Fails]), log);
    let refused = shutdown(false, &[Trouble::None, Trouble::Fails]);
    assert_eq!(refused[3], "5 Err(Suspend(Broken))");
}

#[test]
fn a_shutdown_can_first_serve_those_who_wait() {
    assert_eq!(
        shutdown(true, &[]),
        [
            "2 first",
            "3 second",
            "4 part suspends",
            "5 rail suspends",
            "6 Ok(())"
        ]
    );
}

#[test]
fn a_blocking_rail_sleeps_after_the_parts_that_it_is_given() {
    let rig = Rig::default();
    let rail = blocking::Managed::new(rig.driver("rail"), manager(), rig.clock.clone());
    let part = blocking::Managed::new(rig.driver("part"), manager(), &rail);
    let guard = part.get().unwrap();
    assert_eq!(rail.sleep_now(&[&part]), Err(Error::InUse));
    drop(guard);
    assert_eq!(rail.sleep_now(&[]), Err(Error::InUse));
    assert_eq!(rail.sleep_now(&[&part]), Ok(()));
    assert_eq!(rig.log(), ["0 part suspends", "1 rail suspends"]);

    drop(part.get().unwrap());
    rig.expect_troubles(&[Trouble::Fails]);
    assert_eq!(part.sleep_now(&[]), Err(Error::Suspend(Broken)));
}

#[test]
fn while_wakes_are_forbidden_callers_wait_for_as_long_as_they_can() {
    let rig = Rig::default();
    let rail = &Managed::new(rig.driver("rail"), manager(), &rig.clock);
    let part = &Managed::new(rig.driver("part"), manager(), rail);
    let mut tasks = rig.executor();
    tasks.spawn(rail.run());
    tasks.spawn(part.run());
    tasks.run_to(100);
    rig.log();
    rail.forbid_wakes();
    tasks.spawn(rig.call(part, 100, "a day", Demand::within(secs(86_400))));
    tasks.spawn(rig.call(part, 100, "a minute", Demand::within(secs(60))));
    tasks.spawn(rig.call(part, 101, "now", Demand::URGENT));
    tasks.run_to(8 * 3600);
    assert_eq!(
        rig.log(),
        ["101 now: WakesForbidden", "160 a minute: WakesForbidden"]
    );
    rail.allow_wakes();
    tasks.run_to(86_500);
    assert_eq!(rig.log().last().unwrap(), "86500 a day");
}

#[test]
fn a_blocking_caller_hears_that_wakes_are_forbidden_and_a_ticket_waits() {
    let rig = Rig::default();
    let part = blocking::Managed::new(rig.driver("part"), manager(), rig.clock.clone());
    part.forbid_wakes();
    part.sleep_now(&[]).unwrap();
    assert_eq!(part.get().err(), Some(Error::WakesForbidden));
    let patient = part.get_within(secs(86_400)).unwrap();
    let hasty = part.get_within(secs(60)).unwrap();
    rig.poll_until(&part, 8 * 3600);
    assert_eq!((patient.is_ready(), hasty.is_ready()), (false, true));
    assert_eq!(hasty.get().err(), Some(Error::WakesForbidden));
    assert_eq!(part.state(), State::Asleep(0));
    part.allow_wakes();
    rig.poll_until(&part, 86_401);
    assert!(patient.is_ready());
}
