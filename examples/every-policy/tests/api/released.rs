//! Snapshots that earlier releases wrote. They stand for what users have stored, so nothing may rewrite
//! them: a change of format needs a migration.

use crate::snapshots::{run, saved};
use dpm_policies::FixedTimeout;
use dpm_traits::snapshot::{Contents, SnapshotError};
use dpm_traits::{Device, Duration, Instant, PowerManager, State};
use every_policy::{CAMERA, GOAL, manager};

/// Each sample's policy and checksum, and the totals that the release itself reads from it: served,
/// sleeps, faults, microseconds elapsed and of latency, and millijoules.
type Sample = (&'static str, u32, [u64; 6]);

#[rustfmt::skip]
const FORMAT_1: &[Sample] = &[
    ("always-on", 0xbaf0b7b6, [105, 4, 1, 6_078_860_002, 553_581_000, 153_144_399]),
    ("timeout:10", 0x9409ac71, [105, 52, 2, 7_283_648_000, 1_060_933_000, 84_346_247]),
    ("n-policy:4", 0x89821450, [103, 50, 1, 11_652_388_000, 10_933_834_000, 122_785_750]),
    ("adaptive-timeout", 0x5ad906a6, [105, 52, 2, 7_422_043_409, 1_048_933_000, 88_592_792]),
    ("exponential-average", 0x25d672fe, [105, 85, 2, 8_654_161_691, 1_816_416_000, 110_417_374]),
    ("predictive", 0x52400a91, [105, 65, 1, 6_938_034_000, 1_450_716_000, 80_278_987]),
    ("randomized-timeout", 0x7169b0b7, [105, 53, 2, 7_073_536_065, 1_305_717_000, 88_087_657]),
    ("lower-envelope", 0x18233a89, [105, 53, 2, 7_047_926_340, 1_307_717_000, 85_084_198]),
    ("histogram", 0x29b6f994, [105, 62, 1, 7_096_274_000, 1_403_284_000, 92_578_147]),
    ("shadow-q", 0x36b98d99, [105, 52, 2, 7_473_387_648, 1_056_933_000, 89_090_506]),
    ("timeout-n", 0x22d57530, [103, 39, 1, 11_127_857_000, 11_061_166_000, 109_330_917]),
    ("oltp", 0xecdcfbaf, [103, 47, 2, 7_528_653_000, 2_558_143_000, 107_486_638]),
    ("oltp-paper", 0xeefc89ad, [103, 50, 2, 8_426_401_000, 2_244_499_000, 109_422_174]),
    ("controller:camera.json", 0xcf140994, [105, 66, 1, 6_869_796_001, 1_463_701_000, 81_874_797]),
    ("+oapp", 0x97b57c7e, [104, 48, 2, 7_576_187_000, 2_254_617_000, 102_276_824]),
    ("+moving-average", 0xfcdf8383, [105, 65, 1, 6_964_222_000, 1_463_701_000, 84_157_287]),
    ("+belief-filter", 0x4793931f, [105, 63, 2, 6_994_658_000, 1_362_405_000, 92_955_160]),
];

#[rustfmt::skip]
const FORMAT_2: &[Sample] = &[
    ("always-on", 0x491a65d6, [92, 1, 0, 3_571_554_001, 1_119_089_000, 94_307_556]),
    ("timeout:10", 0x4570f85e, [92, 35, 2, 4_288_134_000, 1_514_961_000, 74_694_002]),
    ("n-policy:4", 0x1c6952d3, [90, 28, 3, 6_454_529_000, 7_047_860_000, 67_193_323]),
    ("fixed-rule:10,batch=4,hold=40", 0x04728dc0, [92, 30, 2, 4_956_465_000, 3_070_486_000, 67_516_377]),
    ("adaptive-timeout", 0x081fbf0e, [92, 34, 2, 4_355_795_281, 1_512_961_000, 78_621_663]),
    ("exponential-average", 0x49cd87ef, [92, 56, 3, 5_919_029_400, 1_557_865_000, 67_376_641]),
    ("predictive", 0xef3226c5, [92, 42, 3, 4_207_846_001, 1_595_369_000, 60_416_320]),
    ("randomized-timeout", 0xb65495d0, [92, 36, 2, 4_147_703_089, 1_514_961_000, 70_965_774]),
    ("lower-envelope", 0xfdeb9ba8, [92, 35, 2, 4_130_133_985, 1_514_961_000, 70_544_002]),
    ("histogram", 0x7ccf5b1c, [92, 42, 2, 4_235_470_000, 1_599_441_000, 61_951_116]),
    ("shadow-q", 0xd10b9e9c, [92, 35, 2, 4_386_467_264, 1_514_961_000, 77_457_742]),
    ("shadow-q-forecast", 0x84c25e05, [92, 35, 2, 4_386_467_264, 1_514_961_000, 77_457_742]),
    ("timeout-n", 0x2a35154d, [90, 27, 2, 5_916_265_000, 6_921_532_000, 68_099_601]),
    ("oltp", 0xf5d450c1, [92, 32, 2, 4_516_795_000, 2_278_702_000, 78_798_849]),
    ("oltp-paper", 0xae6989d1, [92, 34, 0, 5_432_828_001, 1_713_942_000, 78_492_820]),
    ("controller:camera.json", 0x281e26e8, [92, 40, 3, 4_014_722_004, 1_557_033_000, 59_007_296]),
    ("+oapp", 0x0239db10, [92, 33, 3, 4_527_554_001, 2_168_277_000, 82_843_002]),
    ("+moving-average", 0x9273b6b3, [92, 43, 3, 4_171_962_000, 1_615_441_000, 59_595_912]),
    ("+belief-filter", 0x76a8fe3f, [92, 42, 3, 4_199_802_000, 1_608_489_000, 60_289_400]),
];

/// Each sample with its format.
fn samples() -> impl Iterator<Item = (u8, Sample)> {
    let of = |format, all: &'static [Sample]| all.iter().map(move |&sample| (format, sample));
    of(1, FORMAT_1).chain(of(2, FORMAT_2))
}

fn bytes(format: u8, name: &str) -> Vec<u8> {
    let file = name.replace([':', ',', '='], "-").replace('+', "");
    let folder = if format == 1 { "samples" } else { "samples/2" };
    let root = env!("CARGO_MANIFEST_DIR");
    std::fs::read(format!(
        "{root}/tests/{folder}/{}.bin",
        file.replace(".json", "")
    ))
    .unwrap()
}

/// Later than any sample's clock, so that no time is taken to have passed or gone back.
const LATER: Instant = Instant::from_micros(u64::MAX);

#[test]
fn no_sample_has_been_rewritten_and_no_policy_has_gone() {
    for (format, (name, checksum, _)) in samples() {
        assert_eq!(
            bytes(format, name).last_chunk(),
            Some(&checksum.to_le_bytes()),
            "{name}"
        );
        assert!(every_policy::NAMES.contains(&name), "{name}");
    }
}

#[test]
fn each_opens_with_its_totals_and_runs_on() {
    for_each_policy!(|name, make| {
        for (format, (.., totals)) in samples().filter(|(_, sample)| sample.0 == name) {
            let (old, mut manager) = (bytes(format, name), manager(make(GOAL).unwrap()));
            assert_eq!(manager.resume(LATER, &old), Ok(()), "{name}, {format}");
            let contents = Contents::of(&old, &CAMERA).unwrap();
            assert!(contents.is_of_device() && contents.format() == format);
            for stats in [manager.stats(), contents.stats()] {
                let found = [
                    stats.served(),
                    stats.cycles(),
                    stats.faults().into(),
                    stats.elapsed().as_micros(),
                    stats.total_latency().as_micros(),
                    (stats.total_joules() * 1e3).round() as u64,
                ];
                assert_eq!(found, totals, "{name}, {format}");
            }

            run(&mut manager, &mut Instant::from_micros(totals[3]), 1);
            assert!(
                manager.stats().served() > totals[0] + 50,
                "{name}, {format}"
            );
        }
    });
}

/// It was woken late at 400 s, has slept since 430 s, and holds a request that is due at 1,600 s.
#[test]
fn a_modem_keeps_its_upkeep_its_late_wake_and_its_deadline() {
    #[rustfmt::skip]
    let modem = Device::builder()
        .idle_watts(0.04).busy_watts(0.4).service_secs(0.05).tail_secs(10.0)
        .sleep_watts(1e-5).entry_secs(0.5).wake_secs(1.5).wake_joules(0.1)
        .upkeep(60.0, 0.1).late_wake(300.0, 20.0, 1.5)
        .build().unwrap();
    let (timeout, now) = (
        FixedTimeout::new(Duration::from_secs(12)),
        Instant::from_secs(1_430),
    );
    let mut manager = PowerManager::new(modem, timeout, now);
    manager.resume(now, &bytes(2, "modem")).unwrap();
    assert_eq!(manager.poll_at(), Some(Instant::from_secs(1_600 - 20)));
    let joules = [State::Asleep(0), State::Waking(0)].map(|state| manager.stats().joules(state));
    assert!(
        (joules[0] - (22.0 * 0.1 + 1_400.0 * 1e-5)).abs() < 1e-9,
        "{joules:?}"
    );
    assert!((joules[1] - 1.5).abs() < 1e-9, "{joules:?}");
}

/// ShadowQ's layout has changed, so its own tests show that its learning is kept.
#[test]
fn each_keeps_what_its_policy_had_learned() {
    for_each_policy!(|name, make| {
        let is_its = |(_, sample): &(u8, Sample)| sample.0 == name && !name.starts_with("shadow-q");
        for (format, _) in samples().filter(is_its) {
            let (old, mut manager) = (bytes(format, name), manager(make(GOAL).unwrap()));
            manager.resume(LATER, &old).unwrap();
            // The policy's state lies between the manager's and the checksum. A policy that has none
            // shows where that starts, to within the bytes of the manager's few options.
            let start = (bytes(format, "always-on").len() - 1).min(old.len() - 4);
            // OAPP's account became the governor's ledger, which its own tests check.
            let account = if name == "+oapp" { 14 } else { 0 };
            let learned = &old[start + account..old.len() - 4];
            // All of it is saved again in order, though a field may have been added.
            let mut new = saved(&manager).into_iter();
            let is_kept = learned.iter().all(|&byte| new.any(|other| other == byte));
            assert!(is_kept, "{name}, {format}");
        }
    });
}

#[test]
fn each_is_refused_by_every_other_policy() {
    for_each_policy!(|name, make| {
        // These two differ only in their tuning.
        let kind = |name: &'static str| name.trim_end_matches("-paper");
        for (format, (other, ..)) in samples().filter(|(_, other)| kind(other.0) != kind(name)) {
            let refusal = manager(make(GOAL).unwrap()).resume(Instant::ZERO, &bytes(format, other));
            assert_eq!(
                refusal,
                Err(SnapshotError::OtherPolicy),
                "{other} into {name}"
            );
        }
    });
}
