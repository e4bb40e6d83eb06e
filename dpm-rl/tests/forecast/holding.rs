//! Requests that may wait.

use crate::*;
use dpm_rl::{Limits, Source};

#[test]
fn a_held_request_waits_only_for_a_beat_that_is_near() {
    let traffic = (Traffic::new(1, 72.0).timer(0, 60.0, 0.1)).timer(1, 97.0, 0.1);
    let trace = traffic.trace(true);
    let scenario = Scenario::new(&DISK, &trace).with_limits(Limits::new().with_hold(secs(70.0)));
    let ratio = against_plain(&scenario, 0.25);
    assert!(ratio < 0.93, "{ratio}");
}

#[test]
fn a_request_with_a_deadline_rides_with_the_next_beat_and_is_never_late() {
    let traffic = (Traffic::new(1, 72.0).timer(0, 100.0, 0.1)).gaps(1, events(150.0));
    let patient = Some(Source::new(1));
    let trace =
        (traffic.trace(true)).with_deadlines(|tags| (tags.source == patient).then_some(secs(40.0)));
    let scenario = Scenario::new(&DISK, &trace);
    assert_eq!(scenario.run(forecast::<8>(&DISK, 0.1)).missed, 0);
    let ratio = against_plain(&scenario, 0.1);
    assert!(ratio < 0.95, "{ratio}");
}
