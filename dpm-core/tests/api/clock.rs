//! Clocks that are large, late, wrapped or reset.

use crate::rig::{BOARD, Rig, Rule, at, secs};
use dpm_traits::Command::{Serve, Sleep, Wake};
use dpm_traits::{Duration, Event, Instant, Limits, Priority, State};

#[test]
fn deadlines_beyond_32_bits_are_exact() {
    for micros in [(1 << 31) - 1, 1 << 31, (1 << 32) + 5] {
        let mut rig = Rig::new(
            &BOARD,
            Rule::after(Duration::from_micros(micros)),
            Limits::new(),
        );
        assert_eq!(rig.manager.poll(Instant::from_micros(micros - 1)), None);
        rig.until(at(10_000));
        assert_eq!(rig.log, [(Instant::from_micros(micros), Sleep(0))]);
    }
}

#[test]
fn decisions_do_not_depend_on_where_the_clock_starts() {
    let decisions = |origin: u64| -> Vec<_> {
        let origin = Instant::from_micros(origin);
        let mut rig = Rig::starting(origin, &BOARD, Rule::after(secs(10)), Limits::new());
        [3, 15, 70, 200]
            .into_iter()
            .for_each(|time| rig.request(origin + secs(time)));
        rig.until(origin + secs(300));
        rig.log
            .iter()
            .map(|&(time, command)| (time - origin, command))
            .collect()
    };
    assert_eq!(decisions(0).len(), 11);
    for origin in [
        (1 << 31) - 20_000_000,
        (1 << 32) - 20_000_000,
        (1 << 63) - 20_000_000,
    ] {
        assert_eq!(decisions(origin), decisions(0));
    }
}

#[test]
fn a_counter_that_wraps_changes_nothing_once_rebased() {
    let before_wrap = Instant::from_micros((1 << 32) - 3_000_000);
    let mut rig = Rig::starting(before_wrap, &BOARD, Rule::after(secs(10)), Limits::new());
    rig.manager.rebase(at(1), secs(4));
    rig.until(at(100));
    assert_eq!(rig.log, [(at(7), Sleep(0))]);
}

#[test]
fn long_gaps_are_totalled_and_told_to_the_policy_in_full() {
    for gap in [9 * 60, 60 * 86_400] {
        let mut rig = Rig::board();
        rig.request(at(gap));
        assert_eq!(rig.manager.stats().time(State::Asleep(0)), secs(gap - 14));
        let arrival = Event::Arrival {
            idle: Some(secs(gap)),
            priority: Priority::Normal,
        };
        assert_eq!(rig.manager.policy().events.last(), Some(&arrival));
    }
}

#[test]
fn a_clock_that_jumps_or_resets_strands_no_request() {
    for readings in [&[1000, 66_536, 1001][..], &[5000, 0]] {
        let mut rig = Rig::new(
            &BOARD,
            Rule::greedy(),
            Limits::new().with_hold(secs(100_000)),
        );
        rig.until(at(10));
        for &reading in readings {
            rig.manager.request(at(reading)).unwrap();
            rig.step(at(reading));
        }
        // The hold goes on from where it was, on the clock as it now reads.
        let last = readings[readings.len() - 1];
        let held = readings.iter().max().unwrap() - readings[0];
        assert_eq!(
            rig.until(at(200_000)).stats().served(),
            readings.len() as u64
        );
        assert_eq!(rig.times(Wake), [at(last + 100_000 - held)]);
    }
}

#[test]
fn a_report_stamped_in_the_past_happens_now() {
    let mut manager = Rig::board().manager;
    assert_eq!(manager.poll(at(5)), None);
    manager.request(at(3)).unwrap();
    assert_eq!(manager.poll_at(), Some(at(5)));
    assert_eq!(manager.poll(at(5)), Some(Serve));
    assert_eq!(manager.stats().elapsed(), secs(5));
}

#[test]
fn a_late_poll_acts_at_once() {
    let mut rig = Rig::new(&BOARD, Rule::after(secs(100)), Limits::new());
    assert_eq!(rig.manager.poll(at(250)), Some(Sleep(0)));
    assert_eq!(rig.manager.stats().time(State::Idle), secs(250));
}

#[test]
fn the_end_of_time_saturates_and_requests_are_still_served() {
    let end = Instant::from_micros(u64::MAX);
    let mut manager = Rig::board().manager;
    manager.request(at(0)).unwrap();
    (0..2).for_each(|_| manager.request(end).unwrap());
    assert_eq!(manager.poll(end), Some(Serve));
    manager.served_batch(end, 3);
    assert_eq!(manager.stats().total_latency(), Duration::MAX);
    assert_eq!(manager.stats().served(), 3);
}

#[test]
fn the_managers_clock_saturates_however_often_the_callers_is_set_back() {
    let far = Instant::from_micros((1 << 63) - 1);
    let mut manager = Rig::board().manager;
    for _ in 0..3 {
        manager.request(far).unwrap();
        manager.rebase(at(0), Duration::ZERO);
    }
    assert_eq!(manager.stats().elapsed(), Duration::MAX);
}

#[test]
fn a_small_reading_after_a_huge_one_is_in_the_past() {
    let mut rig = Rig::starting(
        Instant::from_micros(u64::MAX),
        &BOARD,
        Rule::greedy(),
        Limits::new(),
    );
    rig.manager.request(at(1)).unwrap();
    assert_eq!(rig.manager.stats().elapsed(), Duration::ZERO);
}

#[test]
fn a_sleep_that_is_polled_late_still_heeds_an_announced_event() {
    // The sleep is due at 10 s, and entering and leaving take 10 s.
    let end_of_grace = Instant::from_micros(31_250_001);
    for (now, command, next) in [
        (19, Some(Sleep(0)), at(19 + 49)),
        (20, None, end_of_grace),
        (31, None, end_of_grace),
        (32, Some(Sleep(0)), at(32 + 49)),
    ] {
        let mut manager = Rig::board().manager;
        manager.expect(at(0), secs(30));
        assert_eq!(
            (manager.poll(at(now)), manager.poll_at()),
            (command, Some(next))
        );
    }
}
