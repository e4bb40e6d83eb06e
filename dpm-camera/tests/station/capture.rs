//! Cameras that are slow or broken.

use crate::mock::Mock;
use crate::station::{Station, at};
use dpm_camera::{Capture, CaptureError, Fate};
use dpm_traits::DriverError::Requestor;
use dpm_traits::{Duration, Priority, ServiceRequestor};

fn with_exposures(events: &[u64], secs: [Option<u64>; 2]) -> Station {
    let mut station = Station::new(events, &[]);
    station.world().exposure = secs.map(|secs| secs.map(Duration::from_secs));
    station.until(12);
    station
}

#[test]
fn a_set_waits_for_its_slowest_camera_and_the_next_event_for_the_set() {
    let station = with_exposures(&[0, 0], [Some(0), Some(2)]);
    assert_eq!(station.told(), "send 2, send 4");
    assert_eq!(
        station.released(Fate::Processed),
        [(0, 0), (0, 1), (1, 0), (1, 1)]
    );
}

#[test]
fn an_image_that_misses_its_set_never_joins_the_next() {
    let station = with_exposures(&[0, 2], [Some(0), Some(3)]);
    assert_eq!(station.released(Fate::Processed), [(0, 0), (1, 0)]);
    assert_eq!(station.released(Fate::Stray), [(0, 1), (1, 1)]);
}

#[test]
fn a_broken_camera_is_reported_and_the_others_image_is_processed() {
    let station = with_exposures(&[0], [None, Some(1)]);
    assert_eq!(
        station.errors,
        [(at(0), Requestor(CaptureError::Cameras(())))]
    );
    assert_eq!(station.released(Fate::Processed), [(0, 1)]);
}

#[test]
fn a_trigger_that_no_camera_answers_is_reported_and_queues_nothing() {
    let station = with_exposures(&[0, 1], [Some(5); 2]);
    assert_eq!(
        station.errors,
        [(2, 0), (4, 1)].map(|(time, set)| (at(time), Requestor(CaptureError::NoImages(set))))
    );
    assert_eq!(station.told(), "suspend 10");
}

#[test]
fn sets_keep_their_events_priority_and_their_numbers_wrap() {
    let mock = Mock::default();
    mock.0.borrow_mut().exposure = [Some(Duration::ZERO); 2];
    mock.0
        .borrow_mut()
        .events
        .extend([(at(0), Priority::Urgent), (at(0), Priority::Normal)]);
    let mut capture =
        Capture::<_, _, 2>::new(mock.clone(), mock, Duration::ZERO).starting_at(u32::MAX);
    let sets = [(); 2].map(|()| {
        capture
            .poll(at(0))
            .unwrap()
            .map(|(set, priority)| (set.number, priority))
    });
    assert_eq!(
        sets,
        [
            Some((u32::MAX, Priority::Urgent)),
            Some((0, Priority::Normal))
        ]
    );
}
