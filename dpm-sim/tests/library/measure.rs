//! Devices fitted to synthetic captures, whose true figures are known.

use dpm_policies::FixedTimeout;
use dpm_sim::device::Description;
use dpm_sim::measure::{Measurement, Options};
use dpm_sim::units::Unit;
use dpm_sim::{Scenario, Trace};
use dpm_traits::{Duration, Instant};
use proptest::test_runner::{Config as ProptestConfig, RngSeed};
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
        &[(200, 0.0), (100, 80.0)][..],
        &asleep(400),
        &MESSAGE,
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
fn hum_is_not_taken_for_the_bursts() {
    let hum = [(1, 0.0), (1, 2.0 * FLOOR)].repeat(200);
    let humming = measure(&[&hum, &MESSAGE, &hum, &MESSAGE, &hum], |_| {}).unwrap();
    assert_near(
        [humming.fit.floor_w, humming.burst_j()],
        [FLOOR / 1e3, MESSAGE_J],
    );
}

/// A sleep with a regulator's spikes of several sizes.
fn spiky(samples: u32, floor: f64) -> Vec<Stretch> {
    let spikes = [(173, 9.0), (41, 22.0), (298, 6.0), (3, 15.0), (220, 25.0)]
        .into_iter()
        .cycle();
    let stretches = spikes.flat_map(|(gap, height)| [(gap, floor), (1, height * floor)]);
    stretches.take(samples as usize / 74).collect()
}

#[test]
fn a_spike_that_comes_shortly_before_a_burst_is_no_part_of_its_wake() {
    let burst = [(20, 17.0), (10, 600.0), (900, 9.0)];
    let sleep = [(1_500, 0.2), (1, 4.5), (60, 0.2)];
    let cycles = [&sleep[..], &burst].concat().repeat(4);
    let measured = measure(&[&cycles, &[(1_500, 0.2)]], |_| {}).unwrap();
    assert_near(times(&measured), [0.2, 0.1, 9.0]);
}

#[test]
fn a_boot_and_a_floor_are_not_fitted_to_the_noise() {
    let error = measure(&[&[(800, 90.0)], &spiky(5_000, 0.012)], |_| {}).unwrap_err();
    for part in ["a floor of 13.", "start cuts (8.00 s, 720 mJ", "record"] {
        assert!(error.contains(part), "{error}");
    }
    let error = measure(&[&spiky(5_000, 0.012)], |_| {}).unwrap_err();
    assert!(error.contains("only its noise"), "{error}");
}

#[test]
fn a_fit_that_explains_under_half_is_refused_until_the_boot_is_skipped() {
    let beacons = [(200, FLOOR), (4, 30.0)].repeat(6);
    let stretches = [&[(300, 200.0)][..], &beacons, &asleep(50)];
    let error = measure(&stretches, |_| {}).unwrap_err();
    assert!(
        error.contains("explains 1%") && error.ends_with("--from 3"),
        "{error}"
    );
    let skipped = measure(&stretches, |o| o.from = Some(Duration::from_secs(3))).unwrap();
    assert_near(
        [
            skipped.fit.floor_w,
            skipped.bursts.len() as f64,
            skipped.explained,
        ],
        [FLOOR / 1e3, 6.0, 1.0],
    );

    let work = [&MESSAGE[..], &asleep(900)].concat().repeat(8);
    let booted = measure(&[&asleep(50), &[(900, 100.0)], &asleep(900), &work], |_| {}).unwrap();
    assert_near([booted.burst_j(), booted.explained], [MESSAGE_J, 0.6]);
    assert_warns(&booted, "a boot");
}

#[test]
fn two_floors_are_two_sleep_states() {
    let work = [(1_500, 2.0), (300, 110.0)].repeat(3);
    let measured = measure(&[&[(200, 110.0)], &work, &spiky(4_000, 0.012)], |_| {}).unwrap();
    let states = measured.description.device.sleep_states();
    assert_near(
        [measured.bursts.len() as f64, measured.burst_j()],
        [3.0, 0.324],
    );
    assert_near(
        [
            states[0].power.as_watts(),
            states[1].wake.time.as_secs_f64(),
        ],
        [2e-3, 2.0],
    );
    assert!((12e-6..14e-6).contains(&states[1].power.as_watts()));
    assert!(measured.replay().error().abs() < 0.01);

    // A level that gives way to the floor after each burst is its tail.
    let lingering = [(300, 110.0), (1_500, 2.0), (2_000, FLOOR)].repeat(3);
    let measured = measure(&[&asleep(300), &lingering], |_| {}).unwrap();
    assert_near(
        [measured.fit.floor_w, measured.fit.tail_s],
        [FLOOR / 1e3, 15.0],
    );
    assert_eq!(measured.fit.deep, None);
}

#[test]
fn paging_is_a_tail_however_close_the_next_burst() {
    for floor in [0.012, 2.0] {
        let pages = [8, 16, 32, 32, 32, 64, 64, 128, 256].map(|gap| [(gap, floor), (4, 100.0)]);
        let message = [&[(120, 110.0)], pages.as_flattened()].concat();
        let sleeps =
            [400, 1_300, 450, 900, 2_200].map(|gap| [&message[..], &[(gap, floor)]].concat());
        let measured = measure(&[&[(500, floor)], &sleeps.concat()], |_| {}).unwrap();
        let found = [
            measured.bursts.len() as f64,
            measured.fit.floor_w,
            measured.fit.tail_s,
        ];
        assert_near(found, [5.0, floor / 1e3, 6.68]);

        // The capture starts among the pages of one burst, and stops among those of another.
        let cut = measure(&[&sleeps.concat()[5..], &message[..10]], |_| {}).unwrap();
        assert_near(
            [cut.bursts.len() as f64, cut.fit.floor_w, cut.fit.tail_s],
            [4.0, floor / 1e3, 6.68],
        );
    }
}

#[test]
fn paging_that_never_stops_is_part_of_the_floor() {
    let listening = [(512, FLOOR), (4, 100.0)].repeat(12);
    let connected = [(32, FLOOR), (4, 100.0)].repeat(10);
    let cycle = [&asleep(300)[..], &[(200, 110.0)], &connected, &listening].concat();
    let measured = measure(&[&cycle.repeat(3), &asleep(300)], |_| {}).unwrap();
    assert_near(
        [measured.bursts.len() as f64, measured.fit.tail_s],
        [3.0, 3.6],
    );
    assert_warns(&measured, "counted 36 small bursts");
}

#[test]
fn close_bursts_of_unlike_lengths_stay_apart() {
    let lengths = [
        (450, 150),
        (600, 2_400),
        (350, 100),
        (500, 250),
        (400, 80),
        (650, 200),
    ];
    let work = lengths.map(|(gap, busy)| [(gap, 15.0), (busy, 115.0)]);
    let measured = measure(&[work.as_flattened(), &[(9_000, 15.0)]], |_| {}).unwrap();
    assert_near(
        [measured.bursts.len() as f64, measured.burst_j()],
        [6.0, 0.53],
    );
}

#[test]
fn a_connection_in_several_pieces_is_one_burst() {
    let pieces = [
        (30, 60.0),
        (50, FLOOR),
        (140, 120.0),
        (130, FLOOR),
        (90, 200.0),
        (250, FLOOR),
        (100, 80.0),
    ];
    let measured = measure(
        &[
            &[&asleep(3_000)[..], &pieces].concat().repeat(4),
            &asleep(3_000),
        ],
        |_| {},
    )
    .unwrap();
    assert_near(
        [measured.bursts.len() as f64, measured.burst_j()],
        [4.0, 0.446],
    );
}

#[test]
fn one_short_burst_moves_no_phase() {
    for short in [&MESSAGE[..1], &[MESSAGE[0], MESSAGE[1], (20, 12.0)]] {
        let usual = [&MESSAGE[..], &asleep(900)].concat().repeat(3);
        let measured =
            measure(&[&asleep(200), &usual, short, &asleep(900), &usual], |_| {}).unwrap();
        assert_near(times(&measured), [1.5, 0.3, 4.0]);
        assert_eq!(measured.bursts.len(), 7);
    }
}

/// A synthetic modem, in samples and milliwatts.
struct Modem {
    floor: f64,
    wake: Stretch,
    service: Stretch,
    /// The level on which its tail stands, which may be the floor.
    idle: f64,
    /// The samples from one page to the next.
    paging: u32,
    tails: [u32; 6],
    /// The mean samples between its regulator's spikes, and their height over the floor's.
    spikes: (f64, f64),
}

/// Between `least` and `most`, evenly in its logarithm.
fn draw(random: &mut impl Rng, least: f64, most: f64) -> f64 {
    least * (most / least).powf(f64::from(random.next_u32()) / f64::from(u32::MAX))
}

impl Modem {
    fn new(random: &mut impl Rng) -> Self {
        let mut draw = |least, most| draw(random, least, most);
        let (floor, paging, tail) = (
            draw(0.01, 2.0),
            draw(16.0, 128.0) as u32,
            draw(300.0, 1_200.0),
        );
        Self {
            floor,
            wake: (draw(20.0, 300.0) as u32, draw(15.0, 80.0)),
            service: (draw(10.0, 150.0) as u32, draw(200.0, 800.0)),
            idle: if draw(1.0, 4.0) < 2.0 {
                floor
            } else {
                floor + draw(5.0, 50.0)
            },
            paging,
            tails: [(); 6].map(|()| (tail * draw(0.7, 1.4)) as u32 / paging * paging),
            spikes: (draw(10.0, 500.0), draw(2.0, 25.0)),
        }
    }

    /// Its bursts, each followed by about `sleep` samples, and its floor with the spikes. The
    /// capture starts anywhere in an earlier burst.
    fn record(&self, sleep: f64, random: &mut impl Rng) -> (Result<Measurement, String>, f64) {
        let (mut stretches, mut asleep) = (Vec::new(), (0.0, 0.0));
        for (index, tail) in self.tails[..1].iter().chain(&self.tails).enumerate() {
            let pages =
                [(self.paging - 2, self.idle), (2, 90.0)].repeat((tail / self.paging) as usize);
            let burst = [&[self.wake, self.service], &pages[..]].concat();
            let skipped = if index == 0 {
                random.next_u32() as usize % burst.len()
            } else {
                0
            };
            stretches.extend(&burst[skipped..]);
            for _ in 0..(sleep * draw(random, 0.8, 1.25)) as u32 {
                let is_spike = f64::from(random.next_u32()) < f64::from(u32::MAX) / self.spikes.0;
                let spike = if is_spike {
                    self.floor.min(0.1) * self.spikes.1 * draw(random, 0.5, 2.0)
                } else {
                    0.0
                };
                stretches.push((1, self.floor + spike));
                asleep = (asleep.0 + 1.0, asleep.1 + self.floor + spike);
            }
        }
        (measure(&[&stretches], |_| {}), asleep.1 / asleep.0 / 1e3)
    }
}

#[test]
fn random_modems_come_back_and_predict_another_interval() {
    let config = ProptestConfig::default();
    let first = if let RngSeed::Fixed(seed) = config.rng_seed {
        seed
    } else {
        0
    };
    let (cases, mut refused, mut wrong) = (u64::from(config.cases / 8), 0, Vec::new());
    for seed in (0..cases).map(|case| first.wrapping_add(case)) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let (modem, sleep) = (Modem::new(random), draw(random, 800.0, 2_500.0));
        let ((Ok(fitted), floor_w), (Ok(other), _)) = (
            modem.record(sleep, random),
            modem.record(3.0 * sleep, random),
        ) else {
            refused += 1;
            continue;
        };
        let [wake_s, service_s, tail_s] = times(&fitted);
        let ratios = [
            fitted.fit.floor_w / floor_w,
            100.0 * wake_s / f64::from(modem.wake.0),
            100.0 * service_s / f64::from(modem.service.0),
            600.0 * tail_s / f64::from(modem.tails.iter().sum::<u32>()),
        ];
        let error = other.replay_on(&fitted.description.device).error();
        if ratios.iter().any(|ratio| (ratio - 1.0).abs() > 0.1) || error.abs() > 0.05 {
            wrong.push(format!(
                "seed {seed}: {ratios:.3?}, predicted to {error:.3}"
            ));
        }
    }
    println!(
        "of {cases} modems, {refused} were refused and {} fitted wrongly",
        wrong.len()
    );
    assert!(wrong.is_empty() && 20 * refused < cases, "{wrong:#?}");
}
