//! Boards and logs from text.

use dpm_sim::board::{Board, BoardScenario};
use dpm_sim::log;
use std::path::Path;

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

pub fn scenario(text: &str, csv: &str) -> BoardScenario {
    let log = log::read(csv.as_bytes(), "log.csv", &log::Options::default()).unwrap();
    BoardScenario::new(board(text).unwrap(), &log.trace).unwrap()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let error = (found - expected).abs();
    assert!(
        error <= tolerance * expected.abs(),
        "{found} is not {expected}"
    );
}
