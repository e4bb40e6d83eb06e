//! Which timers are named.

use crate::*;
use dpm_rl::Source;

#[test]
fn it_names_each_timers_source_period_and_jitter() {
    let traffic = Traffic::new(1, 12.0)
        .timer(0, 60.0, 0.0)
        .timer(1, 97.0, 1.0);
    let [exact, loose] = timers::<8>(&traffic.trace(true))[..] else {
        panic!("not two timers");
    };
    assert_eq!(periods([exact, loose]), [60, 97]);
    let sources = [0, 1].map(|number| Some(Source::new(number)));
    assert_eq!([exact.source, loose.source], sources);
    assert!(exact.jitter < secs(0.05), "{exact:?}");
    assert!((secs(0.3)..secs(0.9)).contains(&loose.jitter), "{loose:?}");
    assert!(!exact.restarts && !loose.restarts);
}

#[test]
fn it_tells_timers_apart_without_sources_and_among_events() {
    let trace = three_timers(12.0).gaps(3, events(200.0)).trace(false);
    let found = timers::<8>(&trace);
    assert!(found.iter().all(|timer| timer.source.is_none()));
    assert_eq!(periods(found), [60, 97, 301]);
}

#[test]
fn it_tells_timers_apart_through_a_jitter_of_a_second() {
    let traffic = (Traffic::new(1, 12.0).timer(0, 143.0, 1.0)).timer(1, 301.0, 1.0);
    assert_eq!(periods(timers::<8>(&traffic.trace(false))), [143, 301]);
}

#[test]
fn a_slower_timer_half_way_between_beats_does_not_halve_a_period() {
    let mut traffic = Traffic::new(1, 0.0);
    traffic
        .arrivals
        .extend((0..600).map(|beat| (60.0 * f64::from(beat), 0)));
    traffic
        .arrivals
        .extend((0..120).map(|beat| (300.0 * f64::from(beat) + 30.0, 1)));
    assert_eq!(periods(timers::<8>(&traffic.trace(false))), [60, 300]);
}

#[test]
fn it_finds_two_timers_of_one_period_in_one_source() {
    for offset in [7.0, 30.0, 101.0] {
        let mut gaps = [offset, 240.0 - offset].into_iter().cycle();
        let traffic = Traffic::new(1, 12.0).gaps(0, |_, _| gaps.next().unwrap());
        assert_eq!(periods(timers::<8>(&traffic.trace(true))), [240, 240]);
    }
}

#[test]
fn a_timer_that_misses_beats_keeps_its_own_period() {
    for seed in 0..100 {
        let lossy = |_, random: f64| 600.0 * (1.0 + (1.0 - random).log(0.15).floor());
        let trace = Traffic::new(seed, 100.0).gaps(0, lossy).trace(true);
        assert_eq!(periods(timers::<8>(&trace)), [600], "seed {seed}");
    }
}

#[test]
fn random_events_are_not_called_timers() {
    for seed in 0..200 {
        let mean = 2.0 * 1.2f64.powi(seed as i32 % 40);
        let trace = Traffic::new(seed, mean / 4.0).gaps(0, events(mean));
        assert_eq!(timers::<8>(&trace.trace(true)), [], "seed {seed}");
    }
}

#[test]
fn a_timer_that_has_stopped_is_dropped_and_a_new_one_is_named() {
    for with_sources in [true, false] {
        let traffic = (Traffic::new(1, 6.0).timer(0, 45.0, 0.1))
            .gaps(1, |at, _| if at < 10_000.0 { 71.0 } else { 1e9 })
            .gaps(2, |at, _| if at < 12_000.0 { 12_000.0 } else { 130.0 });
        assert_eq!(
            periods(timers::<8>(&traffic.trace(with_sources))),
            [45, 130]
        );
    }
}

#[test]
fn a_keep_alive_is_known_by_its_restarts() {
    for other_source in [0, 1] {
        let found = timers::<8>(&keep_alive(other_source).trace(true));
        assert!(found.iter().all(|timer| timer.restarts), "{found:?}");
        assert_eq!(periods(found), [120]);
    }
}

#[test]
fn explain_names_the_timers_of_a_run() {
    let trace = three_timers(6.0).trace(true);
    let mut simulation = Scenario::new(&DISK, &trace).start(forecast::<8>(&DISK, DEAR));
    while simulation.step().is_some() {}
    let manager = simulation.manager();
    let timers = manager.policy().explain(&manager.context()).timers;
    assert_eq!(periods(timers.iter()), [60, 97, 301]);
}

#[test]
fn no_resolution_or_gap_is_too_small_or_too_large() {
    for resolution in [Duration::ZERO, Duration::from_micros(1), Duration::MAX] {
        let mut finder = TimerFinder::<1>::new(resolution);
        for gap in [Duration::ZERO, Duration::DAY, Duration::MAX].repeat(50) {
            finder.observe(gap, Some(Source::new(u16::MAX)));
        }
        assert_eq!(finder.timers().iter().count(), 0);
    }
}
