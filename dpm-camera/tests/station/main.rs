//! The camera adapter, against a board that is slow, silent, stubborn or restarting.

mod capture;
mod mock;
mod station;

use dpm_camera::{BoardError, Fate, ImageSet};
use dpm_sim::device::CAMERA;
use dpm_sim::workload::RoadDay;
use dpm_sim::{PolicySpec, Scenario, Trace};
use dpm_test::check_provider;
use dpm_traits::DriverError::Provider;
use dpm_traits::{
    Duration, Fault, Goal, Instant, Limits, Reason, Report, ServiceProvider, ServiceQueue, State,
};
use mock::{Change, Mock, Quirk};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use station::{CAPACITY, Station, at};

#[test]
fn an_event_during_a_slow_suspend_waits_for_it_and_wakes_the_board_once() {
    let mut station = Station::new(&[11], &[Quirk::Slow(4), Quirk::Slow(20)]);
    assert_eq!(station.until(50).told(), "suspend 10, wake 18, send 44");
    assert_eq!(station.released(Fate::Processed), [(0, 0), (0, 1)]);
    assert_eq!(station.errors, []);
}

#[test]
fn a_set_stays_queued_and_the_idle_timer_waits_until_the_board_confirms() {
    let mut station = Station::new(&[0], &[Quirk::Slow(7)]);
    assert_eq!(station.until(8).driver.queue().len(), 1);
    assert_eq!(station.until(20).told(), "send 0, suspend 18");
}

#[test]
fn a_board_that_does_not_wake_is_tried_at_growing_intervals_and_its_sets_are_kept() {
    let mut station = Station::new(&[20, 30], &[Quirk::None, Quirk::Silent, Quirk::Silent]);
    assert_eq!(
        station.until(180).driver.manager.fault(),
        Some(Fault::WakeFailed)
    );
    assert_eq!(
        station.errors,
        [69, 173].map(|time| (at(time), Provider(BoardError::NotReady)))
    );
    assert_eq!(
        station.until(200).told(),
        "suspend 10, wake 20, wake 75, wake 185, send 191, send 192"
    );
    assert_eq!(station.world().processed, [0, 1]);
}

#[test]
fn a_board_that_declines_to_suspend_serves_at_once_and_is_asked_again_later() {
    let mut station = Station::new(&[11], &[Quirk::Declines]);
    assert_eq!(
        station.until(22).driver.manager.stats().total_joules(),
        11.0 * 25.0 + 32.0
    );
    assert_eq!(station.until(30).told(), "suspend 10, send 11, suspend 22");
}

#[test]
fn a_board_that_ignores_a_suspend_is_known_to_be_awake() {
    let mut station = Station::new(&[11], &[Quirk::Silent]);
    assert_eq!(station.until(25).told(), "suspend 10, send 19");
    assert_eq!(station.driver.manager.stats().cycles(), 0);
    assert!(station.world().high.is_empty());
}

#[test]
fn a_board_that_suspends_after_it_was_given_up_on_is_woken_for_the_next_set() {
    let mut station = Station::new(&[23], &[Quirk::Slow(8)]);
    assert_eq!(station.until(35).told(), "suspend 10, wake 23, send 29");
}

#[test]
fn a_restart_in_mid_transfer_keeps_the_set_and_sends_it_again() {
    let mut station = Station::new(&[0], &[Quirk::Restarts(20), Quirk::Silent]);
    assert_eq!(station.until(20).driver.queue().len(), 1);
    assert_eq!(station.until(25).told(), "send 0, wake 0.5, send 20.5");
    assert_eq!(
        station.errors,
        [(Instant::from_millis(500), Provider(BoardError::WentDown(0)))]
    );
    assert_eq!(station.world().aborts, 1);
    assert_eq!(station.released(Fate::Processed).len(), 2);
}

#[test]
fn a_restart_too_brief_to_see_and_a_lost_confirmation_both_end_in_a_resend() {
    for (quirk, times_processed) in [(Quirk::Restarts(0), 1), (Quirk::LosesReply, 2)] {
        let mut station = Station::new(&[0], &[quirk]);
        assert_eq!(station.until(20).told(), "send 0, send 15");
        assert_eq!(
            station.errors,
            [(at(9), Provider(BoardError::NotConfirmed(0)))]
        );
        assert_eq!(station.world().processed.len(), times_processed);
        assert_eq!(station.driver.manager.stats().served(), 1);
    }
}

#[test]
fn a_late_confirmation_of_one_set_does_not_confirm_the_next() {
    // The first set is confirmed at 12 s, while the board is silent about the second.
    let mut station = Station::new(&[0, 1], &[Quirk::Slow(11), Quirk::Silent]);
    assert_eq!(station.until(17).told(), "send 0, send 9");
    assert_eq!(station.world().processed, [0]);
    assert_eq!(station.driver.queue().len(), 2);
}

#[test]
fn a_failing_link_fails_a_transfer_but_not_a_transition() {
    let mut station = Station::new(&[20], &[Quirk::LinkFails; 3]);
    assert_eq!(
        station.until(35).told(),
        "suspend 10, wake 20, send 26, send 32"
    );
    assert_eq!(
        station.errors,
        [(at(26), Provider(BoardError::Transport(())))]
    );
}

#[test]
fn a_broken_pin_is_named_and_loses_nothing() {
    for wire in ["wake", "suspend", "ready"] {
        let mut station = Station::new(&[20], &[]);
        station.until(12).world().broken_wire = Some(wire);
        assert_eq!(
            station.until(100).errors[0].1,
            Provider(BoardError::Pin(wire))
        );
        station.world().broken_wire = None;
        assert_eq!(
            station.until(1000).released(Fate::Processed).len(),
            2,
            "{wire}"
        );
    }
}

#[test]
fn a_board_that_starts_suspended_and_wakes_unasked_is_put_back_to_sleep() {
    let mut station = Station::new(&[], &[]);
    station.world().down = true;
    station.world().changes.push((at(100), Change::Ready(true)));
    station.poll(at(0));
    assert_eq!(station.until(200).told(), "suspend 110");
    assert_eq!(station.driver.poll_at(), None);
}

#[test]
fn a_lock_or_a_tighter_wait_brings_the_board_back_from_any_point_of_the_cycle() {
    for time in 0..60 {
        for locks in [true, false] {
            let mut station = Station::new(&[20], &[Quirk::Slow(3); 4]);
            let manager = &mut station.until(time).driver.manager;
            if locks {
                manager.lock(at(time), Reason::of::<0>()).unwrap();
            } else {
                manager.set_limits(
                    at(time),
                    Limits::new().with_max_wait(Some(Duration::from_millis(2))),
                );
            }
            assert!(
                station.until(time + 17).driver.manager.state().is_awake(),
                "{time}"
            );
            assert!(!station.until(1000).world().down, "{time}");
        }
    }
}

#[test]
fn a_cycle_budget_holds_over_a_day_of_events() {
    let events: Vec<_> = (0..5760).map(|event| 15 * event).collect();
    let mut station = Station::new(&events, &[]);
    station
        .driver
        .manager
        .set_limits(at(0), Limits::new().with_cycles_per_day(Some(100)));
    assert_eq!(station.until(86_400).told().matches("suspend").count(), 99);
    assert_eq!(station.world().processed.len(), events.len());
}

#[test]
fn sets_that_a_silent_board_leaves_no_room_for_are_handed_back_and_counted() {
    let mut station = Station::new(&[20; CAPACITY + 3], &[Quirk::None, Quirk::Silent]);
    assert_eq!(station.until(200).driver.manager.stats().lost(), 3);
    assert_eq!(
        [Fate::Processed, Fate::QueueFull].map(|fate| station.released(fate).len()),
        [16, 6]
    );
}

#[test]
fn a_late_poll_acts_then_and_takes_a_late_answer_as_an_answer() {
    let mut station = Station::new(&[], &[]);
    station.poll(at(250));
    station.poll(at(60 * 86_400));
    assert_eq!(station.told(), "suspend 250");
    assert_eq!(
        (
            station.driver.manager.state(),
            station.driver.manager.fault()
        ),
        (State::Asleep(0), None)
    );
}

#[test]
fn a_timeout_survives_a_reset_of_the_clock() {
    let mut station = Station::new(&[], &[Quirk::Silent]);
    [5000, 5004, 0]
        .into_iter()
        .for_each(|time| station.poll(at(time)));
    assert_eq!(station.driver.poll_at(), Some(at(5)));
    assert_eq!(
        station.until(6).driver.manager.fault(),
        Some(Fault::SleepRefused)
    );
}

#[test]
fn a_board_without_interrupts_is_polled_during_commands_only() {
    let mut station = Station::new(&[20], &[]);
    station.interrupts = false;
    let every = Some(Duration::from_millis(700));
    let board = std::mem::replace(&mut station.driver.provider, Mock::default().board());
    station.driver.provider = board.with_timing(|timing| timing.poll_every = every);
    assert_eq!(
        station.until(100).told(),
        "suspend 10, wake 20, send 26.3, suspend 37.7"
    );
    assert_eq!(station.driver.poll_at(), None);
}

#[test]
fn no_transition_outlasts_the_managers_patience() {
    let mock = Mock::default();
    mock.0.borrow_mut().quirks.push_back(Quirk::Silent);
    let mut board = mock
        .board()
        .with_timing(|timing| timing.suspend = Duration::DAY);
    board.sleep(at(0), 0).unwrap();
    assert_eq!(
        board.poll(at(0) + CAMERA.transition_timeout()),
        Ok(Some(Report::Refused))
    );
}

#[test]
fn on_a_healthy_board_every_policy_does_as_in_the_simulator() {
    let trace = Trace::from_arrivals(RoadDay::DEFAULT.trace(1).arrivals()[..500].to_vec());
    let limits = Limits::new().with_hold(Duration::from_secs(160));
    let mut scenario = Scenario::new(&CAMERA, &trace).with_limits(limits);
    scenario.capacity = Some(CAPACITY as u32);
    for spec in PolicySpec::all(&CAMERA) {
        let build = || spec.build(&scenario, Goal::price(10.0).ok(), 1).unwrap();
        let (simulated, mut policy) = (scenario.run(&mut *build()), build());
        let mut station = Station::with(&mut *policy, trace.arrivals().to_vec(), &[]);
        station.driver.manager.set_limits(at(0), limits);
        let stats = station.until(86_400).driver.manager.stats();
        assert_eq!(stats.served(), simulated.totals.served, "{spec}");
        assert!(
            (stats.total_latency().as_secs_f64() - simulated.totals.latency_s).abs() < 1e-6,
            "{spec}"
        );
    }
}

const QUIRKS: [Quirk; 10] = [
    Quirk::None,
    Quirk::None,
    Quirk::Slow(3),
    Quirk::Slow(60),
    Quirk::Silent,
    Quirk::Declines,
    Quirk::Restarts(0),
    Quirk::Restarts(20),
    Quirk::LosesReply,
    Quirk::LinkFails,
];

#[test]
fn the_board_keeps_the_providers_contract_whatever_its_quirks() {
    let set = |number| ImageSet {
        number: number as u32,
        taken_at: at(0),
        images: [None; 2],
    };
    for first in 0..QUIRKS.len() {
        let board = || {
            let mock = Mock::default();
            mock.0
                .borrow_mut()
                .quirks
                .extend(QUIRKS.iter().cycle().skip(first).take(60));
            mock.board()
        };
        check_provider(&CAMERA, board, set).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn whatever_the_board_does_each_set_is_processed_or_handed_back_once(
        mut events in prop::collection::vec(0..2000u64, 1..60),
        quirks in prop::collection::vec(prop::sample::select(&QUIRKS[..]), 0..80),
        policy: prop::sample::Index,
    ) {
        events.sort_unstable();
        let (trace, limits) = (Trace::default(), Limits::new().with_hold(Duration::from_secs(60)));
        let scenario = Scenario::new(&CAMERA, &trace).with_limits(limits);
        let specs = PolicySpec::all(&CAMERA);
        let mut policy = policy.get(&specs).build(&scenario, Goal::price(10.0).ok(), 1).unwrap();
        let mut station = Station::with(&mut *policy, events.iter().copied().map(at), &quirks);
        station.driver.manager.set_limits(at(0), limits);
        station.until(50_000);

        // The mock itself refuses to release as processed what the board has not processed.
        let mut images = [Fate::Processed, Fate::QueueFull].map(|fate| station.released(fate)).concat();
        images.sort_unstable();
        let taken: Vec<_> = (0..events.len() as u32).flat_map(|set| [(set, 0), (set, 1)]).collect();
        prop_assert_eq!(images, taken);
        let lost = station.driver.manager.stats().lost() as usize;
        prop_assert_eq!(2 * lost, station.released(Fate::QueueFull).len());
    }
}
