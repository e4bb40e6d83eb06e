use dpm_test::VirtualClock;
use dpm_traits::{Duration, Instant, State};
use drop_in::sensors::{Sensor, rail, sensor};
use drop_in::simulated::sensors::{Bus, THERMOMETERS};
use drop_in::simulated::time;

fn on_board(test: impl FnOnce(&VirtualClock, &Bus, &[Sensor<'_>; 2])) -> Vec<(Instant, bool)> {
    let (clock, bus) = (VirtualClock::default(), Bus::default());
    time::start(&clock);
    let rail = rail(bus.enable_pin(), clock.clone());
    let sensors = THERMOMETERS.map(|(address, _)| sensor(&rail, bus.clone(), address, &clock));
    test(&clock, &bus, &sensors);
    main_loop(&clock, &sensors, 3_600_000);
    assert_eq!(rail.state(), State::Asleep(0));
    bus.switchings()
}

fn main_loop(clock: &VirtualClock, sensors: &[Sensor<'_>], until_millis: u64) {
    let end = Instant::from_millis(until_millis);
    while clock.now() < end {
        let alarms = sensors.iter().filter_map(Sensor::poll);
        clock.advance_to(alarms.fold(end, Instant::min));
    }
}

fn read(sensor: &Sensor<'_>) -> f32 {
    sensor.get().unwrap().read_temperature().unwrap()
}

#[test]
fn the_rail_is_on_from_the_first_sensors_wake_until_both_sleep() {
    let switchings = on_board(|clock, bus, sensors @ [inside, outside]| {
        main_loop(clock, sensors, 10_000);
        assert_eq!(read(inside), 21.0);
        main_loop(clock, sensors, 10_200);
        assert_eq!(bus.are_converting(), [true, false]);
        main_loop(clock, sensors, 11_000);
        assert_eq!(read(outside), 4.0);
    });
    // The second sensor's wake and its timeout, then the rail's.
    let timeouts = drop_in::devices::LM75.break_even() + drop_in::devices::RAIL.break_even();
    let off = Instant::from_millis(11_100) + timeouts;
    assert_eq!(switchings, [(Instant::from_secs(10), true), (off, false)]);
}

#[test]
fn a_deadline_allows_for_the_rails_wake_too() {
    let switchings = on_board(|clock, _, sensors @ [inside, _]| {
        let ticket = inside.get_within(Duration::from_secs(60)).unwrap();
        main_loop(clock, sensors, 59_000);
        assert!(!ticket.is_ready());
        main_loop(clock, sensors, 60_000);
        assert_eq!(ticket.get().unwrap().read_temperature().unwrap(), 21.0);
        assert_eq!(clock.now(), Instant::from_secs(60));
    });
    assert_eq!(switchings[0], (Instant::from_millis(59_898), true));
    assert_eq!(switchings.len(), 2);
}

#[test]
fn nothing_is_switched_on_for_a_ticket_that_is_dropped() {
    let switchings = on_board(|clock, _, sensors| {
        let _ticket = sensors[0].get_within(Duration::from_secs(60)).unwrap();
        main_loop(clock, sensors, 30_000);
    });
    assert_eq!(switchings, []);
}
