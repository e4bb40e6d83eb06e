//! Listeners, streams and locks, beside callers that must get through.

use crate::rig::{Rig, RunTo, manager, secs};
use dpm_runtime::{ByValue, Error, Holder, Managed, blocking, sans_io::Work};
use dpm_traits::{Demand, Reason, Share, Source, State};
use std::pin::pin;

#[test]
fn a_listener_gives_way_to_a_caller_and_then_listens_again() {
    let rig = Rig::default();
    let modem = rig.modem();
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    tasks.spawn(async {
        let mut guard = modem.get().await.unwrap();
        loop {
            rig.note("listens");
            guard.wanted().await;
            guard = guard.give_way().await.unwrap();
        }
    });
    tasks.spawn(rig.call(&modem, 100, "alarm", Demand::within(secs(2))));
    tasks.run_to(3600);
    assert_eq!(rig.log(), ["0 listens", "100 alarm", "101 listens"]);
    assert_eq!(modem.manager().stats().late(), 0);
}

#[test]
fn a_holder_is_never_cut_short_and_the_caller_that_it_delays_is_counted() {
    let rig = Rig::default();
    let modem = rig.modem();
    let mut tasks = rig.executor();
    tasks.spawn(async {
        let _guard = modem.get().await.unwrap();
        rig.until(3600).await;
    });
    tasks.spawn(rig.call(&modem, 100, "alarm", Demand::within(secs(2))));
    tasks.run_to(3605);
    assert_eq!(rig.log(), ["3600 alarm"]);
    assert_eq!(modem.manager().stats().late(), 1);
}

#[test]
fn a_blocking_holder_can_see_that_it_is_wanted() {
    let rig = Rig::default();
    let modem = blocking::Managed::new(rig.driver("modem"), manager(), rig.clock.clone());
    let guard = modem.get().unwrap();
    assert!(!guard.is_wanted());
    let ticket = modem.get_within(secs(2)).unwrap();
    assert!(guard.is_wanted());
    drop(ticket);
    assert!(!guard.is_wanted());
    assert_eq!(modem.get().err(), Some(Error::InUse));
    assert!(guard.is_wanted());
}

#[test]
fn streams_of_urgent_callers_let_another_in_when_its_deadline_comes() {
    let rig = Rig::default();
    let modem = rig.modem();
    let mut tasks = rig.executor();
    for _ in 0..2 {
        tasks.spawn(async {
            loop {
                let _guard = modem.get().await.unwrap();
                rig.clock.sleep(secs(1)).await;
            }
        });
    }
    tasks.spawn(rig.call(&modem, 10, "third", Demand::within(secs(2))));
    tasks.run_to(100);
    assert_eq!(rig.log(), ["13 third"]);
}

#[test]
fn every_lock_is_listed_until_it_is_ended_or_its_task_is_dropped() {
    let [update, first, second] = [Reason::of::<0>(), Reason::of::<1>(), Reason::of::<2>()];
    let rig = Rig::default();
    let modem = rig.modem();
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    let updating = tasks.spawn(async {
        let _lock = modem.keep_awake(update).unwrap();
        std::future::pending::<()>().await;
    });
    modem.lock_for(first, secs(50));
    modem.lock_for(second, secs(5000));
    tasks.run_to(20);
    assert!(
        modem
            .holders()
            .eq([update, first, second].map(Holder::Lock))
    );
    tasks.run_to(100);
    tasks.cancel(updating);
    assert!(modem.holders().eq([Holder::Lock(second)]));
    modem.end_lock_for(second);
    tasks.run_to(200);
    assert_eq!(rig.log(), ["110 modem suspends"]);
}

#[test]
fn optional_work_is_skipped_evenly_and_at_once_and_needed_work_never() {
    let optional = Demand::URGENT.with_source(Source::new(1)).optional();
    let half = |part: &mut dyn dpm_runtime::Consumer| {
        part.set_optional_share(dpm_traits::Instant::ZERO, Share::from_fraction(0.5));
    };
    let rig = Rig::default();
    let modem = rig.modem();
    half(&mut &modem);
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    for round in 1..=40 {
        tasks.spawn(rig.call(&modem, round * 100, "optional", optional));
        tasks.spawn(rig.call(&modem, round * 100 + 50, "needed", Demand::URGENT));
    }
    tasks.run_to(4100);
    let log = rig.log();
    let count = |end: &str| log.iter().filter(|line| line.ends_with(end)).count();
    let counts = ["00 optional: Skipped", "optional", "needed", "resumes"].map(count);
    assert_eq!(counts, [20, 20, 40, 60]);
    assert_eq!(modem.manager().stats().skipped(), 20);

    let sensor = blocking::Managed::new(rig.driver("sensor"), manager(), rig.clock.clone());
    half(&mut &sensor);
    let errors: Vec<_> = (0..40).map(|_| sensor.get_with(optional).err()).collect();
    let outcomes = [None, Some(Error::Skipped)];
    let has_both = |run: &[_]| outcomes.iter().all(|it| run.contains(it));
    assert!(errors.windows(3).all(has_both), "{errors:?}");
}

#[test]
fn a_driver_that_is_consumed_by_its_sleep_survives_when_that_is_dropped() {
    let rig = &Rig::default();
    let place = pin!(None);
    // The driver is whether it is awake.
    let driver = ByValue::new(true, place, async |_: bool, work| {
        rig.clock.sleep(secs(1)).await;
        (work == Work::Resume, Ok::<(), ()>(()))
    });
    let radio = Managed::new(driver, manager(), &rig.clock);
    let mut tasks = rig.executor();
    let run = tasks.spawn(radio.run());
    tasks.run_to(10);
    assert_eq!(radio.state(), State::Entering(0));
    tasks.cancel(run);
    tasks.spawn(radio.run());
    tasks.spawn(async {
        let mut guard = radio.get().await.unwrap();
        rig.note(format_args!("{:?}", guard.driver()));
    });
    tasks.run_to(20);
    assert_eq!(rig.log(), ["13 Some(true)"]);
}
