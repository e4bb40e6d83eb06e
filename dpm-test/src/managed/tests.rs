//! The check passes a sound `Suspend`, and finds each planted fault.

use super::clock::VirtualClock;
use super::interleaving::{Interleaving, Move, Then, Who};
use super::spy::Upset;
use crate::violation::Rule;
use dpm_runtime::Suspend;
use dpm_traits::{Device, Duration, checked};
use std::cell::Cell;
use std::rc::Rc;

#[rustfmt::skip]
static MODEM: Device = checked!(Device::builder()
    .idle_watts(1.0).busy_watts(2.0).service_secs(1.0).tail_secs(2.0)
    .sleep_watts(0.0).entry_secs(1.0).entry_joules(2.0).wake_secs(3.0).wake_joules(4.0)
    .min_time_secs(1.0)
    .build());

#[derive(Clone, Copy, PartialEq)]
enum Bug {
    None,
    /// It presses a power key, which toggles, without looking at the state first.
    Toggles,
    /// It remembers that it is awake before it is.
    TrustsItsFlag,
    NeverSleeps,
    FailsAfterSleeping,
    /// Its `suspend` always fails, and changes nothing.
    Refuses,
    /// It polls for an answer that never comes.
    PollsForEver,
    /// It takes a part that it has never put to sleep to be awake.
    AssumesColdBoot,
}

struct Modem {
    bug: Bug,
    clock: VirtualClock,
    is_awake: Rc<Cell<bool>>,
    flag: bool,
}

impl Modem {
    async fn switch(&mut self, to_awake: bool) {
        if std::mem::replace(&mut self.flag, to_awake) == to_awake && self.bug == Bug::TrustsItsFlag
        {
            return;
        }
        self.clock.sleep(Duration::from_millis(500)).await;
        self.is_awake.set(match self.bug {
            Bug::Toggles => !self.is_awake.get(),
            Bug::NeverSleeps => true,
            _ => to_awake,
        });
        self.clock.sleep(Duration::from_millis(500)).await;
    }
}

impl Suspend for Modem {
    type Error = ();

    async fn suspend(&mut self, _: u8) -> Result<(), ()> {
        match self.bug {
            Bug::Refuses => return Err(()),
            Bug::PollsForEver => loop {
                self.clock.sleep(Duration::from_millis(1)).await;
            },
            _ => self.switch(false).await,
        }
        (self.bug != Bug::FailsAfterSleeping)
            .then_some(())
            .ok_or(())
    }

    async fn resume(&mut self) -> Result<(), ()> {
        if self.bug != Bug::AssumesColdBoot || !self.flag {
            self.switch(true).await;
        }
        Ok(())
    }
}

fn make(bug: Bug, clock: VirtualClock) -> (Modem, impl Fn() -> bool) {
    let is_awake = Rc::new(Cell::new(bug != Bug::AssumesColdBoot));
    let modem = Modem {
        bug,
        clock,
        is_awake: is_awake.clone(),
        flag: true,
    };
    (modem, move || is_awake.get())
}

fn check(bug: Bug) -> Result<(), crate::Failure<Interleaving>> {
    crate::check_suspend(&MODEM, |clock| make(bug, clock))
}

#[test]
fn a_rail_that_refuses_an_order_to_sleep_has_power_until_its_parts_are_done() {
    let order = Move::SleepNow {
        of: Who::MainRail,
        serves: false,
    };
    let trial = Interleaving {
        is_on_rail: true,
        timeout: 2,
        moves: vec![Move::Run(3), Move::Upset(Who::Rail, Upset::Fails), order],
    };
    trial.check(&MODEM, |clock| make(Bug::None, clock)).unwrap();
}

#[test]
fn a_part_is_not_taken_to_be_off_when_its_rails_suspend_times_out() {
    let order = |of| Move::SleepNow { of, serves: true };
    let held_up = Move::Upset(Who::Rail, Upset::WaitsFor(30));
    let trial = Interleaving {
        is_on_rail: true,
        timeout: 2,
        moves: vec![held_up, order(Who::Neighbour), order(Who::Rail)],
    };
    trial.check(&MODEM, |clock| make(Bug::None, clock)).unwrap();
}

#[test]
fn a_part_does_not_wake_on_a_rail_that_is_on_while_the_one_above_switches_off() {
    let order = Move::SleepNow {
        of: Who::MainRail,
        serves: true,
    };
    let moves = vec![
        Move::LockFor(Who::Part, 100),
        Move::Run(35),
        order,
        Move::Upset(Who::Rail, Upset::Fails),
        Move::Upset(Who::MainRail, Upset::HangsAt(1)),
        Move::Run(17),
        Move::DropCaller(0),
    ];
    let trial = Interleaving {
        is_on_rail: true,
        timeout: 0,
        moves,
    };
    trial.check(&MODEM, |clock| make(Bug::None, clock)).unwrap();
}

#[test]
fn a_ban_that_comes_just_after_a_suspend_times_out_stops_the_wake() {
    let (of, then) = (Who::Part, Then::Leaves);
    let moves = vec![
        Move::SleepNow { of, serves: false },
        Move::Upset(of, Upset::HangsAt(3)),
        Move::Run(23),
        Move::Get {
            of,
            within: None,
            keep_for: 1,
            then,
        },
        Move::DropCaller(2),
        Move::Poll(5),
        Move::Tick,
        Move::Poll(6),
        Move::Poll(1),
        Move::ForbidWakes(of),
        Move::Poll(3),
    ];
    let trial = Interleaving {
        is_on_rail: false,
        timeout: 3,
        moves,
    };
    trial.check(&MODEM, |clock| make(Bug::None, clock)).unwrap();
}

#[test]
fn a_sound_suspend_passes() {
    check(Bug::None).unwrap();
}

#[test]
fn each_planted_fault_is_found_and_shrunk() {
    for bug in [
        Bug::Toggles,
        Bug::TrustsItsFlag,
        Bug::NeverSleeps,
        Bug::FailsAfterSleeping,
        Bug::Refuses,
        Bug::PollsForEver,
        Bug::AssumesColdBoot,
    ] {
        let failure = check(bug).unwrap_err();
        assert_eq!(failure.violation.rule, Rule::Power, "{failure}");
        assert!(failure.case.moves.len() <= 8, "{failure}");
    }
}

#[test]
fn a_failure_lists_its_moves_and_the_last_calls() {
    let text = check(Bug::AssumesColdBoot).unwrap_err().to_string();
    assert!(
        text.contains("`resume` of the part returns Ok(())"),
        "{text}"
    );
    assert!(text.contains("the part starts on no rail"), "{text}");
    let text = check(Bug::TrustsItsFlag).unwrap_err().to_string();
    assert!(
        text.contains("is dropped, and called again") || text.contains("is made to hang"),
        "{text}"
    );
}
