//! Moments that only the owner of a bare `Part` can stop at.

use dpm_policies::AlwaysOn;
use dpm_runtime::sans_io::{Found, Order, Part, Place, Work};
use dpm_traits::{Demand, Device, Instant, PowerManager, checked};

#[rustfmt::skip]
static SENSOR: Device = checked!(Device::builder()
    .idle_watts(1.0).busy_watts(2.0).service_secs(1.0)
    .sleep_watts(0.0).wake_secs(1.0).wake_joules(1.0)
    .build());

/// A part whose caller's retry has come due, before that caller has run.
fn with_a_retry_due() -> (Part<AlwaysOn, 1>, Place, Instant) {
    let start = Instant::ZERO;
    let mut part = Part::new(PowerManager::new(&SENSOR, AlwaysOn, start));
    assert_eq!(part.arrive(start, Demand::NORMAL), Ok(None));
    let place = part.retry(start).unwrap();
    let now = part.poll_at().unwrap();
    assert_eq!((part.step(now), part.is_ready(place)), (None, true));
    (part, place, now)
}

#[test]
fn an_order_to_sleep_goes_ahead_of_a_retry_that_is_due() {
    let (mut part, place, now) = with_a_retry_due();
    part.order(now, Order::Sleep);
    assert_eq!(part.step(now), Some(Work::Suspend(0)));
    part.finish(now, true);
    assert_eq!(part.order_outcome(), Some(true));
    part.end_order(now);
    is_resumed_for_its_retry(part, place, now);
}

#[test]
fn so_does_the_resume_of_a_part_whose_state_is_lost() {
    let (mut part, place, now) = with_a_retry_due();
    part.found(now, Found::Unknown);
    is_resumed_for_its_retry(part, place, now);
}

#[track_caller]
fn is_resumed_for_its_retry(mut part: Part<AlwaysOn, 1>, place: Place, now: Instant) {
    assert_eq!(part.take(now, place), None);
    assert_eq!(part.step(now), Some(Work::Resume));
    part.finish(now, true);
    assert_eq!(part.step(now), None);
    assert_eq!(part.take(now, place), Some(Ok(())));
}
