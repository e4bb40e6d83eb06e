//! More sources than places.

use crate::*;

#[test]
fn timers_win_their_places_from_sources_that_came_first() {
    let noise = (0..30).fold(Traffic::new(1, 48.0), |traffic, source| {
        traffic.gaps(source, events(1500.0))
    });
    let late = |period| move |at, _| if at < 5000.0 { 5000.0 } else { period };
    let traffic = (noise.gaps(30, late(60.0)).gaps(31, late(97.0))).gaps(32, late(301.0));
    assert_eq!(periods(timers::<4>(&traffic.trace(true))), [60, 97, 301]);
}

#[test]
fn of_too_many_timers_the_most_frequent_are_kept() {
    let all = [1201.0, 1009.0, 907.0, 811.0, 701.0, 601.0, 53.0, 71.0, 89.0];
    let traffic = (0..)
        .zip(all)
        .fold(Traffic::new(1, 48.0), |traffic, (source, period)| {
            let start = if period < 100.0 { 5000.0 } else { 0.0 };
            traffic.gaps(source, |at, _| if at < start { start } else { period })
        });
    assert_eq!(
        periods(timers::<4>(&traffic.trace(true)))[..3],
        [53, 71, 89]
    );
}

#[test]
fn one_place_serves_one_timer() {
    let trace = Traffic::new(1, 12.0).timer(0, 60.0, 0.1).trace(false);
    assert_eq!(periods(timers::<1>(&trace)), [60]);
}
