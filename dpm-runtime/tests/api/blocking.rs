//! The blocking twin.

use crate::rig::{Broken, Driver, MODEM, Rig, Trouble, manager, secs};
use dpm_policies::FixedTimeout;
use dpm_runtime::Error;
use dpm_runtime::blocking::{Clock, Managed, Suspend};
use dpm_test::VirtualClock;
use dpm_traits::{Duration, Instant, PowerManager, State};
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

fn modem(rig: &Rig) -> Managed<Driver<'_>, FixedTimeout, VirtualClock> {
    Managed::new(rig.driver("modem"), manager(), rig.clock.clone())
}

#[test]
fn get_resumes_the_part_and_poll_suspends_it() {
    let rig = Rig::default();
    let modem = modem(&rig);
    rig.poll_until(&modem, 30);
    modem.get().unwrap().rig.note("caller");
    assert_eq!(modem.poll(), Some(Instant::from_secs(42)));
    rig.poll_until(&modem, 100);
    assert_eq!(
        rig.log(),
        [
            "10 modem suspends",
            "30 modem resumes",
            "32 caller",
            "42 modem suspends"
        ]
    );
    assert_eq!(modem.poll(), None);
}

#[test]
fn a_guard_keeps_the_part_awake_and_other_callers_out() {
    let rig = Rig::default();
    let modem = modem(&rig);
    let guard = modem.get().unwrap();
    assert_eq!(modem.get().err(), Some(Error::InUse));
    rig.poll_until(&modem, 100);
    drop(guard);
    rig.poll_until(&modem, 200);
    assert_eq!(rig.log(), ["110 modem suspends"]);
}

#[test]
fn a_failed_resume_is_returned_and_the_next_get_waits_out_the_back_off() {
    let rig = Rig::default();
    let modem = modem(&rig);
    rig.poll_until(&modem, 20);
    let ticket = modem.get_within(secs(600)).unwrap();
    rig.expect_troubles(&[Trouble::Fails]);
    assert_eq!(modem.get().err(), Some(Error::Resume(Broken)));
    assert!(ticket.is_ready());
    assert_eq!(ticket.get().err(), Some(Error::ResumeFailed));
    modem.get().unwrap().rig.note("caller");
    assert_eq!(
        rig.log()[1..],
        ["20 modem resumes", "24 modem resumes", "26 caller"]
    );
}

#[test]
fn a_resume_that_is_far_slower_than_usual_completes() {
    let rig = Rig::default();
    let modem = modem(&rig);
    rig.poll_until(&modem, 20);
    rig.expect_troubles(&[Trouble::Takes(secs(157))]);
    modem.get().unwrap().rig.note("caller");
    assert_eq!(rig.log()[1..], ["20 modem resumes", "177 caller"]);
}

#[test]
fn a_ticket_is_ready_by_its_deadline_or_with_an_earlier_wake() {
    let rig = Rig::default();
    let modem = modem(&rig);
    rig.poll_until(&modem, 20);
    let ticket = modem.get_within(secs(600)).unwrap();
    rig.poll_until(&modem, 617);
    assert!(!ticket.is_ready());
    rig.poll_until(&modem, 620);
    ticket.get().unwrap().rig.note("log");

    rig.poll_until(&modem, 700);
    let tickets = [(); 2].map(|()| modem.get_within(secs(600)).unwrap());
    assert_eq!(modem.get_within(secs(1)).err(), Some(Error::TooManyWaiters));
    modem.get().unwrap().rig.note("alarm");
    assert!(tickets.iter().all(|ticket| ticket.is_ready()));
    drop(tickets);
    rig.poll_until(&modem, 2000);
    let first = ["618 modem resumes", "620 log", "630 modem suspends"];
    let second = ["700 modem resumes", "702 alarm", "712 modem suspends"];
    assert_eq!(rig.log()[1..], [first, second].concat());
    assert_eq!(modem.manager().stats().served(), 2);
}

#[test]
fn a_ticket_that_cannot_wait_any_longer_wakes_the_part() {
    let rig = Rig::default();
    let modem = modem(&rig);
    rig.poll_until(&modem, 20);
    modem
        .get_within(secs(600))
        .unwrap()
        .get()
        .unwrap()
        .rig
        .note("log");
    rig.poll_until(&modem, 2000);
    assert_eq!(
        rig.log()[1..],
        ["20 modem resumes", "22 log", "32 modem suspends"]
    );
}

#[test]
fn a_part_drives_its_rails_and_hears_of_their_failures() {
    let rig = Rig::default();
    let main = Managed::new(rig.driver("main"), manager(), rig.clock.clone());
    let rail = Managed::new(rig.driver("rail"), manager(), &main);
    let sensor = Managed::new(rig.driver("sensor"), manager(), &rail);
    rig.poll_until(&sensor, 100);
    assert_eq!(
        rig.log(),
        ["10 sensor suspends", "21 rail suspends", "32 main suspends"]
    );

    rig.expect_troubles(&[Trouble::Fails]);
    assert_eq!(sensor.get().err(), Some(Error::Rail));
    assert_eq!(main.take_error(), Some(Broken));
    sensor.get().unwrap().rig.note("caller");
    let wakes = [
        "104 main resumes",
        "106 rail resumes",
        "108 sensor resumes",
        "110 caller",
    ];
    assert_eq!(rig.log()[1..], wakes);
    rig.poll_until(&sensor, 200);
    assert_eq!(main.state(), State::Asleep(0));
}

#[test]
fn a_clock_with_an_alarm_needs_no_other_polls() {
    struct Timer<'a>(&'a VirtualClock, &'a Cell<Option<Instant>>);
    impl Clock for Timer<'_> {
        fn now(&self) -> Instant {
            self.0.now()
        }

        fn set_alarm(&self, at: Instant) {
            self.1.set(Some(self.1.get().map_or(at, |set| set.min(at))));
        }
    }

    let (rig, alarm) = (Rig::default(), Cell::new(None));
    let rail = Managed::new(rig.driver("rail"), manager(), Timer(&rig.clock, &alarm));
    let sensor = Managed::new(rig.driver("sensor"), manager(), &rail);
    drop(sensor.get().unwrap());
    while let Some(at) = alarm.take() {
        rig.clock.advance_to(at);
        sensor.poll();
    }
    assert_eq!(rig.log(), ["10 sensor suspends", "21 rail suspends"]);
}

/// While it is suspended, an interrupt finds it awake again and tries to use it.
struct Bouncer;

static BOUNCES: AtomicU32 = AtomicU32::new(0);
static BOUNCER: Managed<Bouncer, FixedTimeout, fn() -> Instant> = Managed::new(
    Bouncer,
    PowerManager::new(&MODEM, FixedTimeout::new(Duration::ZERO), Instant::ZERO),
    || Instant::ZERO,
);

impl Suspend for Bouncer {
    type Error = ();
    const STARTS_AWAKE: bool = true;

    fn suspend(&mut self, _: u8) -> Result<(), ()> {
        BOUNCES.fetch_add(1, Ordering::Relaxed);
        assert_eq!(
            (BOUNCER.get().err(), BOUNCER.poll()),
            (Some(Error::InUse), None)
        );
        BOUNCER.found_awake();
        Ok(())
    }

    fn resume(&mut self) -> Result<(), ()> {
        Err(())
    }
}

#[test]
fn one_poll_suspends_once_even_if_the_part_bounces_awake() {
    BOUNCER.poll();
    assert_eq!(
        (BOUNCES.load(Ordering::Relaxed), BOUNCER.state()),
        (1, State::Idle)
    );
}
