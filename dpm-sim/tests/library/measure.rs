//! Devices fitted to synthetic captures, whose true figures are known.

use dpm_policies::FixedTimeout;
use dpm_sim::device::Description;
use dpm_sim::measure::{Measurement, Options};
use dpm_sim::units::Unit;
use dpm_sim::{Scenario, Trace};
use dpm_traits::{Duration, Instant};
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::fmt::Write;

/// Samples, and their milliwatts.
type Stretch = (u32, f64);

const FLOOR: f64 = 0.05;
const MESSAGE: [Stretch; 3] = [(150, 20.0), (30, 300.0), (400, 12.0)];
const MESSAGE_J: f64 = 0.168 - 5.8 * FLOOR / 1e3;

/// 100 samples a second, with 3% of noise and 5 µW more. `D0` is high over 100 mW, and a power
/// that is not a number has no rows.
fn capture(stretches: &[&[Stretch]]) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut noise = || f64::from(random.next_u32()) / f64::from(u32::MAX / 2) - 1.0;
    let powers = stretches
        .concat()
        .into_iter()
        .flat_map(|(samples, mw)| (0..samples).map(move |_| mw));
    let mut text = String::from("time_ms,power_mW,D0\n");
    for (index, mw) in powers.enumerate().filter(|(_, mw)| !mw.is_nan()) {
        let noisy = mw * (1.0 + 0.03 * noise()) + 0.005 * noise() * f64::from(mw > 0.0);
        writeln!(text, "{},{noisy:.5},{}", 10 * index, u8::from(mw > 100.0)).unwrap();
    }
    text
}

fn asleep(samples: u32) -> [Stretch; 1] {
    [(samples, FLOOR)]
}

fn measure(
    stretches: &[&[Stretch]],
    settle: impl FnOnce(&mut Options),
) -> Result<Measurement, String> {
    let mut options = Options::default();
    settle(&mut options);
    Measurement::read(capture(stretches).as_bytes(), "a \"b\".csv", &options)
        .map_err(|error| error.to_string())
}

fn two_messages(settle: impl FnOnce(&mut Options)) -> Measurement {
    measure(
        &[&asleep(300), &MESSAGE, &asleep(900), &MESSAGE, &asleep(200)],
        settle,
    )
    .unwrap()
}

#[track_caller]
fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N]) {
    let is_near = |(found, expected): (&f64, f64)| (found - expected).abs() <= 0.01 * expected;
    assert!(
        found.iter().zip(expected).all(is_near),
        "{found:?} is not {expected:?}"
    );
}

#[track_caller]
fn assert_warns(measured: &Measurement, warning: &str) {
    let warnings = &measured.warnings;
    assert!(
        warnings.iter().any(|said| said.contains(warning)),
        "{warnings:?}"
    );
}

fn times(measured: &Measurement) -> [f64; 3] {
    let fit = measured.fit;
    [fit.wake.time_s, fit.service.time_s, fit.tail_s]
}

#[test]
fn a_burst_is_split_into_its_phases() {
    let measured = two_messages(|_| {});
    let fit = measured.fit;
    assert_near(times(&measured), [1.5, 0.3, 4.0]);
    assert_near(
        [
            fit.floor_w,
            fit.wake.power_w,
            fit.service.power_w,
            fit.idle.power_w,
        ],
        [FLOOR / 1e3, 0.02, 0.3, 0.012],
    );
    assert_eq!(
        Vec::from_iter(
            measured
                .requests()
                .map(|request| request.arrival.as_micros())
        ),
        [3_000_000, 17_800_000]
    );
    assert_eq!(measured.warnings, [""; 0]);
    assert_eq!(measured.device_file.matches("assumed:").count(), 3);
    assert_eq!(measured.description.name, "a \"b\"");
}

#[test]
fn one_more_request_on_the_written_device_costs_a_whole_burst() {
    let file = two_messages(|_| {}).device_file;
    let device = Description::read(file.as_bytes(), "fitted.toml")
        .unwrap()
        .device;
    let joules = |arrivals: &[u64]| {
        let trace = Trace::from_arrivals(arrivals.iter().copied().map(Instant::from_secs));
        Scenario::new(&device, &trace)
            .run(FixedTimeout::new(Duration::ZERO))
            .totals
            .energy_j
    };
    assert_near([joules(&[0, 50, 100]) - joules(&[0, 100])], [MESSAGE_J]);
}

#[test]
fn a_replay_shows_a_device_that_does_not_fit() {
    let measured = two_messages(|_| {});
    assert!(measured.replay().error().abs() < 1e-3);
    let dearer = measure(
        &[&asleep(100), &MESSAGE, &[(700, 12.0)], &asleep(100)],
        |_| {},
    )
    .unwrap();
    let replay = measured.replay_on(&dearer.description.device);
    assert_near(
        [replay.simulated_burst_j, measured.burst_j()],
        [MESSAGE_J + 0.0837, MESSAGE_J],
    );
}

#[test]
fn flags_settle_what_the_power_cannot_show() {
    let secs = |secs| Some(Duration::from_secs(secs));
    let measured = two_messages(|o| (o.wake, o.service, o.tail) = (secs(1), secs(2), secs(1)));
    assert_near(times(&measured), [1.0, 2.0, 1.0]);
    assert!(!measured.device_file.contains("assumed:"));
    let replay = measured.replay();
    assert_near(
        [replay.timeout.as_secs_f64(), replay.simulated_burst_j],
        [2.8, MESSAGE_J],
    );

    let one = [&asleep(300)[..], &MESSAGE, &asleep(100)];
    assert!(
        measure(&one, |o| o.wake = secs(7))
            .unwrap_err()
            .contains("must fit")
    );
    assert!(
        measure(&one, |o| o.tail = secs(7))
            .unwrap_err()
            .contains("--tail is longer")
    );
    let above_idle = measure(&one, |o| o.threshold = Some((0.1, Unit::Watt))).unwrap();
    assert_near(times(&above_idle), [0.0, 0.3, 0.0]);
}

#[test]
fn a_marker_shows_each_request_of_a_burst() {
    let again = [(30, 300.0), (400, 12.0)];
    let stretches = [
        &asleep(100)[..],
        &MESSAGE[..2],
        &[(100, 12.0)],
        &again,
        &asleep(500),
        &MESSAGE,
        &asleep(100),
    ];
    let measured = measure(&stretches, |o| o.capture.marker = Some("D0".into())).unwrap();
    assert_eq!((measured.bursts.len(), measured.requests().count()), (2, 3));
    assert_near(times(&measured), [1.5, 0.3, 4.0]);
    assert!(measured.replay().error().abs() < 1e-3);
}

#[test]
fn a_radio_that_dozes_before_it_listens_has_one_burst() {
    let uplink = [
        (20, 300.0),
        (100, FLOOR),
        (8, 30.0),
        (92, FLOOR),
        (15, 30.0),
    ];
    let stretches = [
        &asleep(500)[..],
        &uplink,
        &asleep(2_000),
        &uplink,
        &asleep(3_000),
        &uplink,
        &asleep(100),
    ];
    let measured = measure(&stretches, |_| {}).unwrap();
    assert_eq!(measured.bursts.len(), 3);
    assert_near(
        [measured.fit.floor_w, measured.fit.tail_s],
        [FLOOR / 1e3, 2.15],
    );
    assert_warns(&measured, "--min-gap");
    assert_eq!(
        measure(&stretches, |o| o.min_gap = Some(Duration::ZERO))
            .unwrap()
            .bursts
            .len(),
        9
    );

    let ping = [(5, 30.0), (20, FLOOR)];
    let alike = measure(&[&asleep(500), &ping, &ping, &ping, &asleep(500)], |_| {}).unwrap();
    assert_eq!(alike.bursts.len(), 3);
}

#[test]
fn blips_count_towards_the_floor() {
    let ticking = [(99, FLOOR), (1, 5.05)].repeat(20);
    let measured = measure(
        &[
            &ticking,
            &asleep(50),
            &MESSAGE,
            &asleep(50),
            &ticking,
            &asleep(1),
        ],
        |_| {},
    )
    .unwrap();
    assert_eq!(measured.bursts.len(), 1);
    assert_near([measured.fit.floor_w], [98.8e-6]);
    assert_warns(&measured, "counted 40 small bursts towards the floor");
}

#[test]
fn a_short_sleep_is_still_the_floor_and_the_dip_after_a_burst_is_not() {
    let busy = measure(&[&asleep(12), &MESSAGE, &asleep(12)], |_| {}).unwrap();
    assert!(
        (busy.fit.floor_w / 50e-6 - 1.0).abs() < 0.05,
        "{:?}",
        busy.fit
    );
    let wandering = measure(&[&[(300, 0.04)], &MESSAGE, &[(300, 0.06)]], |_| {}).unwrap();
    assert_near(
        [wandering.fit.floor_w, wandering.fit.tail_s],
        [FLOOR / 1e3, 4.0],
    );
    let dip = [(5, 0.01), (5, 0.03)];
    let dipping = measure(&[&asleep(500), &MESSAGE, &dip, &asleep(500)], |_| {}).unwrap();
    assert_near(
        [dipping.fit.floor_w, dipping.burst_j()],
        [FLOOR / 1e3, MESSAGE_J],
    );
}

#[test]
fn what_is_cut_off_switched_off_or_missing_is_said() {
    let booting = [
        &[(200, 0.0), (300, 80.0)][..],
        &asleep(400),
        &MESSAGE,
        &asleep(300),
        &MESSAGE[..1],
    ];
    let measured = measure(&booting, |_| {}).unwrap();
    assert_near(
        [measured.fit.floor_w, measured.burst_j()],
        [FLOOR / 1e3, MESSAGE_J],
    );
    for warning in ["switched off", "start cuts", "end cuts"] {
        assert_warns(&measured, warning);
    }

    let holed = [
        MESSAGE[0],
        MESSAGE[1],
        (100, 12.0),
        (200, f64::NAN),
        (100, 12.0),
    ];
    let measured = measure(&[&asleep(300), &holed, &asleep(300)], |_| {}).unwrap();
    assert_near([measured.missing_s, measured.burst_j()], [2.0, MESSAGE_J]);
    assert_warns(&measured, "rows are missing for 2.00 s");
}

#[test]
fn a_capture_with_no_sleep_is_said_to_have_none() {
    assert!(
        measure(&[&[(900, 12.0)]], |_| {})
            .unwrap_err()
            .contains("no sleep")
    );
    let idling = measure(&[&[(300, 100.0), (50, 300.0), (300, 100.0)]], |_| {}).unwrap();
    assert_warns(&idling, "no sleep");
}

#[test]
fn hum_and_a_boot_are_not_taken_for_the_bursts() {
    let hum = [(1, 0.0), (1, 2.0 * FLOOR)].repeat(200);
    let humming = measure(&[&hum, &MESSAGE, &hum, &MESSAGE, &hum], |_| {}).unwrap();
    assert_near(
        [humming.fit.floor_w, humming.burst_j()],
        [FLOOR / 1e3, MESSAGE_J],
    );

    let beacons = [(200, FLOOR), (2, 30.0)].repeat(6);
    let booted = measure(
        &[&asleep(50), &[(300, 200.0)], &beacons, &asleep(50)],
        |_| {},
    )
    .unwrap();
    assert_near(
        [booted.fit.floor_w, booted.bursts.len() as f64],
        [FLOOR / 1e3, 6.0],
    );
    assert_warns(&booted, "a boot");
}
