//! A part believes only what it has seen: at boot, after its rail falls, and when wakes are slow.

use crate::rig::{Broken, Driver, HANGS, Rig, RunTo, Trouble, manager, secs};
use dpm_runtime::{Holder, Managed, Suspend, blocking};
use dpm_traits::{Demand, Duration, Reason, State};

/// Says nothing of how its part starts.
struct Unsure<'a>(Driver<'a>);

impl Suspend for Unsure<'_> {
    type Error = Broken;

    async fn suspend(&mut self, depth: u8) -> Result<(), Broken> {
        Suspend::suspend(&mut self.0, depth).await
    }

    async fn resume(&mut self) -> Result<(), Broken> {
        Suspend::resume(&mut self.0).await
    }
}

impl blocking::Suspend for Unsure<'_> {
    type Error = Broken;

    fn suspend(&mut self, depth: u8) -> Result<(), Broken> {
        blocking::Suspend::suspend(&mut self.0, depth)
    }

    fn resume(&mut self) -> Result<(), Broken> {
        blocking::Suspend::resume(&mut self.0)
    }
}

#[test]
fn after_boot_a_part_is_resumed_before_its_first_use_and_suspended_if_it_has_none() {
    let rig = Rig::default();
    let used = Managed::new(Unsure(rig.driver("used")), manager(), &rig.clock);
    let unused = Managed::new(Unsure(rig.driver("unused")), manager(), &rig.clock);
    let mut tasks = rig.executor();
    tasks.spawn(used.run());
    tasks.spawn(unused.run());
    tasks.spawn(rig.call(&used, 1, "use", Demand::URGENT));
    tasks.run_to(12);
    assert_eq!(rig.log(), ["1 used resumes", "3 use", "10 unused suspends"]);
    assert_eq!(unused.manager().stats().time(State::Asleep(0)), secs(1));
}

#[test]
fn so_is_a_blocking_part() {
    let rig = Rig::default();
    let part =
        |name| blocking::Managed::new(Unsure(rig.driver(name)), manager(), rig.clock.clone());
    drop(part("used").get().unwrap());
    rig.poll_until(&part("unused"), 100);
    assert_eq!(rig.log(), ["0 used resumes", "10 unused suspends"]);
}

#[test]
fn a_part_that_is_told_to_sleep_at_boot_does_not_wait_for_its_rails_timeout() {
    let expected = ["0 rail resumes", "2 part suspends", "3 Ok(())"];
    let rig = Rig::default();
    let rail = &Managed::new(Unsure(rig.driver("rail")), manager(), &rig.clock);
    let part = Managed::new(Unsure(rig.driver("part")), manager(), rail);
    let mut tasks = rig.executor();
    tasks.spawn(async { rig.note(format!("{:?}", part.sleep_now().await)) });
    tasks.spawn(rail.run());
    tasks.spawn(part.run());
    tasks.run_to(5);
    assert_eq!(rig.log(), expected);

    let rig = Rig::default();
    let rail = blocking::Managed::new(Unsure(rig.driver("rail")), manager(), rig.clock.clone());
    let part = blocking::Managed::new(Unsure(rig.driver("part")), manager(), &rail);
    rig.note(format!("{:?}", part.sleep_now(&[])));
    assert_eq!(rig.log(), expected);
}

#[test]
fn a_locked_part_is_resumed_at_once_after_its_rail_has_dropped_out() {
    let expected = ["100 rail resumes", "102 radio resumes"];
    let rig = Rig::default();
    let rail = &Managed::new(rig.driver("rail"), manager(), &rig.clock);
    let radio = Managed::new(rig.driver("radio"), manager(), rail);
    let _listening = radio.keep_awake(Reason::of::<0>()).unwrap();
    let mut tasks = rig.executor();
    tasks.spawn(rail.run());
    tasks.spawn(radio.run());
    tasks.run_to(100);
    rail.found_asleep(0);
    tasks.run_to(1000);
    assert_eq!(rig.log(), expected);

    let rig = Rig::default();
    let rail = blocking::Managed::new(rig.driver("rail"), manager(), rig.clock.clone());
    let radio = blocking::Managed::new(rig.driver("radio"), manager(), &rail);
    let _listening = radio.keep_awake(Reason::of::<0>()).unwrap();
    rig.poll_until(&radio, 100);
    rail.found_asleep(0);
    rig.poll_until(&radio, 1000);
    assert_eq!(rig.log(), expected);
}

#[test]
fn a_part_that_is_kept_shallow_keeps_its_rail_on_until_that_guard_is_dropped() {
    let rig = Rig::default();
    let rail = &Managed::new(rig.driver("rail"), manager(), &rig.clock);
    let parts = ["a", "b", "c"].map(|name| Managed::new(rig.driver(name), manager(), rail));
    assert_eq!(
        parts.each_ref().map(|it| it.number_on_rail()),
        [0, 1, 2].map(Some)
    );
    let wake_source = parts[1].keep_shallow(0).unwrap();
    let mut tasks = rig.executor();
    tasks.spawn(rail.run());
    parts.iter().for_each(|part| _ = tasks.spawn(part.run()));
    tasks.run_to(1000);
    assert_eq!(parts[1].state(), State::Asleep(0));
    assert!(rail.holders().eq([Holder::Part(1)]));
    rig.log();
    drop(wake_source);
    tasks.run_to(2000);
    assert_eq!(rig.log(), ["1010 rail suspends"]);
}

/// Spread evenly from `least` to `most` milliseconds, in no order.
fn scattered(round: u64, least: u64, most: u64) -> Trouble {
    Trouble::Takes(Duration::from_millis(least + round * 7919 % (most - least)))
}

#[test]
fn a_caller_with_a_deadline_outlasts_tries_that_time_out_and_the_timeout_is_remembered() {
    let rig = Rig::default();
    let modem = rig.modem();
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    for round in 1..=50 {
        tasks.run_to(round * 1000);
        rig.expect_troubles(&[scattered(round, 15_000, 60_000); 8]);
        tasks.spawn(rig.call(&modem, round * 1000, "use", Demand::within(secs(5))));
        while modem.manager().stats().served() < round {
            tasks.run_for(secs(1)).unwrap();
            assert!(rig.clock.now().as_secs_f64() < (round * 1000 + 900) as f64);
        }
        rig.forget_troubles();
    }
    let manager = modem.manager();
    assert_eq!(manager.stats().late(), 50);
    assert!((1..=4).contains(&manager.stats().faults()), "{manager:?}");
}

#[test]
fn once_a_slow_wake_has_been_seen_urgent_callers_outlast_it_too_even_on_a_rail() {
    let rig = Rig::default();
    let rail = &Managed::new(rig.driver("rail"), manager(), &rig.clock);
    let modem = Managed::new(rig.driver("modem"), manager(), rail);
    let mut tasks = rig.executor();
    tasks.spawn(rail.run());
    tasks.spawn(modem.run());
    for round in 1..=50 {
        tasks.run_to(round * 3600);
        rig.forget_troubles();
        rig.expect_troubles(&[scattered(round, 15_000, 60_000)]);
        tasks.spawn(rig.call(&modem, round * 3600, "use", Demand::URGENT));
    }
    tasks.run_for(secs(3600)).unwrap();
    assert!(modem.manager().stats().served() >= 48, "{:?}", rig.log());
}

#[test]
fn a_caller_with_a_deadline_gives_up_at_the_longest_timeout() {
    let rig = Rig::default();
    let modem = rig.modem();
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    tasks.run_to(100);
    rig.expect_troubles(&[HANGS; 100]);
    let caller = tasks.spawn(rig.call(&modem, 100, "use", Demand::within(secs(5))));
    tasks.run_to(3700);
    assert!(!tasks.has_ended(caller));
    tasks.run_to(4 * 3600);
    assert!(rig.log().iter().any(|it| it.ends_with("use: TimedOut")));
}

#[test]
fn wakes_of_uneven_length_meet_nearly_every_deadline() {
    let (rounds, deadline) = (300, secs(3));
    let rig = Rig::default();
    let modem = rig.modem();
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    for round in 1..=rounds {
        tasks.run_to(round * 100);
        rig.expect_troubles(&[scattered(round, 1400, 2600)]);
        tasks.spawn(rig.call(&modem, round * 100, "use", Demand::within(deadline)));
    }
    let is_late = |line: &&String| {
        let at = line
            .strip_suffix(" use")
            .map(|at| at.parse::<f64>().unwrap());
        at.is_some_and(|at| at % 100.0 > 3.001)
    };
    let late = rig.log().iter().filter(is_late).count() as u64;
    assert!(late * 50 < rounds, "{late} were late");
    assert_eq!(u64::from(modem.manager().stats().late()), late);

    let rig = Rig::default();
    let modem = blocking::Managed::new(rig.driver("modem"), manager(), rig.clock.clone());
    for round in 1..=rounds {
        rig.poll_until(&modem, round * 100);
        rig.expect_troubles(&[scattered(round, 1400, 2600)]);
        let ticket = modem.get_within(deadline).unwrap();
        while let Some(alarm) = modem.poll().filter(|_| !ticket.is_ready()) {
            rig.clock.advance_to(alarm);
        }
        drop(ticket.get().unwrap());
    }
    assert!(u64::from(modem.manager().stats().late()) * 50 < rounds);
}

#[test]
fn a_dead_part_is_asked_to_sleep_once_an_hour() {
    let rig = Rig::default();
    rig.expect_troubles(&[Trouble::Fails; 1000]);
    let modem = rig.modem();
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    tasks.run_to(86_400);
    assert!(rig.log().len() < 40);
    tasks.run_to(2 * 86_400);
    assert_eq!(rig.log().len(), 24);

    let rig = Rig::default();
    rig.expect_troubles(&[Trouble::Fails; 1000]);
    let sensor = blocking::Managed::new(rig.driver("sensor"), manager(), rig.clock.clone());
    rig.poll_until(&sensor, 86_400);
    assert!((24..40).contains(&rig.log().len()));
}
