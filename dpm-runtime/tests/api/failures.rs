//! Transitions that fail or hang, and parts that change state by themselves.

use crate::rig::{Broken, HANGS, MODEM, Rig, RunTo, Trouble, secs};
use dpm_policies::FixedTimeout;
use dpm_runtime::{Error, Managed};
use dpm_traits::{Demand, Duration, Fault, Instant, PowerManager, State};

const NOW: Demand = Demand::URGENT;

#[test]
fn a_failed_resume_reaches_every_waiter_and_the_next_caller_waits_out_the_back_off() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    rig.expect_troubles(&[Trouble::None, Trouble::Fails]);
    tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 15, "log", Demand::within(secs(600))));
    tasks.spawn(rig.call(modem, 20, "alarm", NOW));
    tasks.spawn(rig.call(modem, 23, "next", NOW));
    tasks.run_to(22);
    assert_eq!(
        rig.log()[2..],
        ["22 log: Resume(Broken)", "22 alarm: ResumeFailed"]
    );
    assert_eq!(modem.fault(), Some(Fault::WakeFailed));
    tasks.run_to(30);
    assert_eq!(rig.log(), ["24 modem resumes", "26 next"]);
    assert_eq!(modem.fault(), None);
}

#[test]
fn nothing_is_retried_once_the_callers_have_had_their_error() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    rig.expect_troubles(&[Trouble::None, Trouble::Fails]);
    tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 20, "alarm", NOW));
    tasks.run_to(10_000);
    assert_eq!(
        rig.log()[1..],
        ["20 modem resumes", "22 alarm: Resume(Broken)"]
    );
}

#[test]
fn a_refused_suspend_is_tried_again_and_its_error_is_kept() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    rig.expect_troubles(&[Trouble::Fails]);
    tasks.spawn(modem.run());
    tasks.run_to(100);
    assert_eq!(rig.log().len(), 2);
    assert_eq!(modem.state(), State::Asleep(0));
    assert_eq!(
        [modem.take_error(), modem.take_error()],
        [Some(Broken), None]
    );
}

#[test]
fn a_suspend_that_hangs_is_tried_again_and_saves_nothing_meanwhile() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    rig.expect_troubles(&[HANGS]);
    tasks.spawn(modem.run());
    tasks.run_to(28);
    assert_eq!(modem.fault(), Some(Fault::SleepUnconfirmed));
    assert_eq!(
        modem.manager().stats().time(State::Asleep(0)),
        Duration::ZERO
    );
    tasks.run_to(100);
    assert_eq!(rig.log(), ["10 modem suspends", "37 modem suspends"]);
    assert_eq!((modem.state(), modem.fault()), (State::Asleep(0), None));
}

#[test]
fn a_part_whose_suspend_was_cut_short_is_resumed_before_it_is_used() {
    // The second suspend is refused, which leaves the part as the first one did.
    for is_run_dropped in [false, true] {
        let rig = Rig::default();
        let (modem, mut tasks) = (&rig.modem(), rig.executor());
        rig.expect_troubles(&[HANGS, Trouble::Fails]);
        let run = tasks.spawn(modem.run());
        tasks.run_to(12);
        if is_run_dropped {
            tasks.cancel(run);
            tasks.spawn(modem.run());
        }
        let at = if is_run_dropped { 13 } else { 39 };
        tasks.spawn(rig.call(modem, at, "caller", NOW));
        tasks.run_to(at + 5);
        let log = rig.log();
        assert!(
            log[log.len() - 2].ends_with("resumes") && log[log.len() - 1].ends_with("caller"),
            "{log:?}"
        );
    }
}

#[test]
fn a_resume_that_hangs_times_out_and_the_part_is_put_back_to_sleep() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    rig.expect_troubles(&[Trouble::None, HANGS]);
    tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 20, "alarm", NOW));
    tasks.run_to(10_000);
    let log = rig.log();
    assert!(log.contains(&"37 alarm: TimedOut".to_owned()), "{log:?}");
    assert_eq!(
        log.iter().filter(|line| line.ends_with("suspends")).count(),
        2
    );
}

#[test]
fn a_resume_that_starts_over_when_dropped_completes_in_the_end() {
    let rig = Rig::default();
    let (rig, modem, mut tasks) = (&rig, &rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    tasks.run_to(20);
    // Every transition takes 157 s from now on.
    rig.expect_troubles(&[Trouble::Takes(secs(157)); 20]);
    let caller = tasks.spawn(async move {
        let mut timeouts = 0;
        while let Err(error) = modem.get().await {
            assert_eq!(error, Error::TimedOut);
            timeouts += 1;
        }
        assert_eq!(timeouts, modem.manager().stats().faults());
        assert!(timeouts > 0);
    });
    tasks.run_to(3600);
    assert!(tasks.has_ended(caller));
}

#[test]
fn a_transition_starts_again_if_run_is_dropped() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    let run = tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 20, "caller", NOW));
    tasks.run_to(21);
    tasks.cancel(run);
    tasks.spawn(modem.run());
    tasks.run_to(30);
    assert_eq!(
        rig.log()[1..],
        ["20 modem resumes", "21 modem resumes", "23 caller"]
    );
}

#[test]
fn a_part_that_is_found_awake_starts_its_idle_time_afresh() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    tasks.run_to(100);
    modem.found_awake();
    // While it is entering sleep, the news is kept until the driver is back.
    tasks.run_to(110);
    modem.found_awake();
    tasks.run_to(200);
    assert_eq!(
        rig.log(),
        [
            "10 modem suspends",
            "110 modem suspends",
            "121 modem suspends"
        ]
    );
}

#[test]
fn a_part_that_falls_asleep_under_a_guard_is_resumed_for_the_next_caller() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 0, "first", NOW));
    tasks.spawn(rig.call(modem, 0, "second", NOW));
    tasks.run_to(0);
    modem.found_asleep(0);
    tasks.run_to(5);
    assert_eq!(rig.log(), ["0 first", "1 modem resumes", "3 second"]);
}

#[test]
fn a_caller_whose_work_always_fails_blocks_nobody_and_the_part_sleeps_between_its_tries() {
    let rig = Rig::default();
    let manager = PowerManager::new(&MODEM, FixedTimeout::break_even(&MODEM), Instant::ZERO);
    let (rig, modem) = (
        &rig,
        &Managed::new(rig.driver("modem"), manager, &rig.clock),
    );
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    let bad = tasks.spawn(async move {
        let mut guard = modem.get().await.unwrap();
        loop {
            rig.note("bad");
            rig.clock.sleep(secs(1)).await;
            guard = guard.retry().await.unwrap();
        }
    });
    tasks.spawn(rig.call(modem, 40_000, "alarm", NOW));
    tasks.run_to(86_400);
    let log = rig.log();
    let alarm = log.iter().find_map(|line| line.strip_suffix(" alarm"));
    assert!(alarm.unwrap().parse::<u64>().unwrap() <= 40_004);
    assert_eq!(log[..3], ["0 bad", "3 bad", "8 bad"]);
    assert!(log.iter().filter(|line| line.ends_with("bad")).count() > 600);
    assert!(modem.manager().stats().time(State::Asleep(0)) > secs(78_000));

    tasks.cancel(bad);
    tasks.run_to(86_420);
    rig.log();
    tasks.run_to(100_000);
    assert_eq!((rig.log().len(), modem.manager().stats().lost()), (0, 0));
}
