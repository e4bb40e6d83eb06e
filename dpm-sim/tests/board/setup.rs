//! Boards and logs from text.

use dpm_sim::board::{Board, BoardScenario};
use dpm_sim::{Trace, log};
use dpm_traits::{Goal, checked};
use proptest::test_runner::{Config, RngSeed};
use std::path::Path;

pub const THRIFT: Goal = checked!(Goal::price(0.0));
pub const DAY_S: u64 = 86_400;

/// A sensor on a rail, in figures that are easy to add up.
pub const SENSOR_ON_RAIL: &str = r#"supply = "2 V"
baseline = "0.5 A"
battery = { capacity = "1 Ah", self_discharge = "3 %/year" }

[parts.rail.device]
idle = "1 W"
busy = "1 W"
service = "0 s"
sleep = [{ power = "0 W", entry = { time = "1 s", power = "1 W" }, wake = { time = "4 s", power = "2 W" } }]

[parts.sensor]
on = "rail"
[parts.sensor.device]
idle = "10 W"
busy = "20 W"
service = "1 s"
sleep = [{ power = "3 W", wake = { time = "2 s", power = "15 W" } }]
"#;

pub fn board(text: &str) -> Result<Board, String> {
    Board::read(text.as_bytes(), "board.toml", Path::new("")).map_err(|error| error.to_string())
}

pub fn trace(csv: &str) -> Trace {
    let log = log::read(csv.as_bytes(), "log.csv", &log::Options::default());
    log.unwrap().trace
}

pub fn scenario(text: &str, csv: &str) -> BoardScenario {
    BoardScenario::new(board(text).unwrap(), &trace(csv)).unwrap()
}

/// A log of `span_s` seconds. Each timer is its period and its first time in seconds, and then the
/// rest of its row: `part,source,deadline_s,optional`.
pub fn timers(span_s: u64, timers: &[(u64, u64, &str)]) -> String {
    let beats = timers.iter().flat_map(|&(period_s, first_s, row)| {
        (first_s..span_s)
            .step_by(period_s as usize)
            .map(move |time| (time, row))
    });
    let mut beats = Vec::from_iter(beats);
    beats.sort_by_key(|&(time, _)| time);
    let rows = beats.iter().map(|(time, row)| format!("{time},{row}\n"));
    format!(
        "time_s,part,source,deadline_s,optional\n{}",
        String::from_iter(rows)
    )
}

/// For a property whose cases each `cost` as much as so many usual ones. `PROPTEST_CASES` and
/// `PROPTEST_RNG_SEED` still apply.
pub fn seeded(cost: u32) -> Config {
    let mut config = Config::default();
    config.cases = config.cases.div_ceil(cost);
    config.max_shrink_iters = 1_024 / cost / cost;
    config.failure_persistence = None;
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    config
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let error = (found - expected).abs();
    assert!(
        error <= tolerance * expected.abs(),
        "{found} is not {expected}"
    );
}
