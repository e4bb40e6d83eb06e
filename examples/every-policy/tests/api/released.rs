//! Snapshots that release 0.1.0 wrote. They stand for what users have stored, so nothing may rewrite
//! them: a change of format needs a migration.

use crate::snapshots::{run, saved};
use dpm_traits::Instant;
use dpm_traits::snapshot::SnapshotError;
use every_policy::{GOAL, manager};

/// Each sample's policy and checksum, and the totals that the release itself reads from it: served,
/// sleeps, faults, microseconds elapsed and of latency, and millijoules.
#[rustfmt::skip]
const SAMPLES: &[(&str, u32, [u64; 6])] = &[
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

fn sample(name: &str) -> Vec<u8> {
    let file = name.replace(':', "-").replace('+', "").replace(".json", "");
    std::fs::read(format!(
        "{}/tests/samples/{file}.bin",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

/// Later than any sample's clock, so that no time is taken to have passed or gone back.
const LATER: Instant = Instant::from_micros(u64::MAX);

#[test]
fn no_sample_has_been_rewritten_and_no_policy_has_gone() {
    for &(name, checksum, _) in SAMPLES {
        assert_eq!(
            sample(name).last_chunk(),
            Some(&checksum.to_le_bytes()),
            "{name}"
        );
        assert!(every_policy::NAMES.contains(&name), "{name}");
    }
}

#[test]
fn each_opens_with_its_totals_and_runs_on() {
    for_each_policy!(|name, make| {
        let Some(&(.., totals)) = SAMPLES.iter().find(|sample| sample.0 == name) else {
            return;
        };
        let mut manager = manager(make(GOAL).unwrap());
        assert_eq!(manager.resume(LATER, &sample(name)), Ok(()), "{name}");
        let stats = manager.stats();
        let found = [
            stats.served(),
            stats.cycles(),
            stats.faults().into(),
            stats.elapsed().as_micros(),
            stats.total_latency().as_micros(),
            (stats.total_joules() * 1e3).round() as u64,
        ];
        assert_eq!(found, totals, "{name}");

        run(&mut manager, &mut Instant::from_micros(totals[3]), 1);
        assert!(manager.stats().served() > totals[0] + 50, "{name}");
    });
}

/// ShadowQ's layout has changed, so its own tests show that its learning is kept.
#[test]
fn each_keeps_what_its_policy_had_learned() {
    for_each_policy!(|name, make| {
        if name == "shadow-q" || !SAMPLES.iter().any(|sample| sample.0 == name) {
            return;
        }
        let (old, mut manager) = (sample(name), manager(make(GOAL).unwrap()));
        manager.resume(LATER, &old).unwrap();
        // The policy's state lies between the manager's and the checksum. A policy that has none
        // shows where that starts, to within the bytes of the manager's few options.
        let start = (sample("always-on").len() - 1).min(old.len() - 4);
        let learned = &old[start..old.len() - 4];
        // All of it is saved again in order, though a field may have been added.
        let mut new = saved(&manager).into_iter();
        assert!(
            learned.iter().all(|&byte| new.any(|other| other == byte)),
            "{name}"
        );
    });
}

#[test]
fn each_is_refused_by_every_other_policy() {
    for_each_policy!(|name, make| {
        // These two differ only in their tuning.
        let kind = |name: &'static str| name.trim_end_matches("-paper");
        for (other, ..) in SAMPLES.iter().filter(|other| kind(other.0) != kind(name)) {
            let refusal = manager(make(GOAL).unwrap()).resume(Instant::ZERO, &sample(other));
            assert_eq!(
                refusal,
                Err(SnapshotError::OtherPolicy),
                "{other} into {name}"
            );
        }
    });
}
