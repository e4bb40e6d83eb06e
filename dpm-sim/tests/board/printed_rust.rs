//! The Rust that `dpm compare --board` prints compiles, and runs.
//!
//! This includes `data/printed_board.snap`, so building it compiles those lines. After a change to
//! them, rewrite that file with `DPM_BLESS=1 cargo test -p dpm-sim --test board printed`, first mending
//! by hand any line of it that no longer compiles.

use crate::setup::board;
use dpm_rl::{Clock, Suspend};
use dpm_sim::Trace;
use dpm_sim::board::{BoardScenario, tracker};
use dpm_traits::{Goal, Instant};
use std::{env, fs, future};

include!("../data/printed_board.snap");

/// Names that are no identifiers, a rail that comes after its part, and a policy that can fail.
const AWKWARD: &str = r#"
parts."type" = { device = "sx1262", on = "3V3 rail", policy = "oltp", hold = "1 min" }
parts."Type!" = { device = "w25q128", policy = "timeout:1" }
parts."3V3 rail" = { device = "disk", on = "clock" }
parts.clock.device = "camera"
"#;

#[test]
fn the_compiled_lines_are_the_printed_ones() {
    let cases = [
        ("printed_tracker", tracker(), Goal::mean_power(400e-6)),
        ("printed_awkward", board(AWKWARD).unwrap(), Goal::price(0.5)),
    ];
    let printed = String::from_iter(cases.map(|(name, board, goal)| {
        let scenario = BoardScenario::new(board, &Trace::default()).unwrap();
        format!(
            "mod {name} {{\n{}}}\n",
            scenario.rust_lines(goal.unwrap()).unwrap()
        )
    }));
    if env::var_os("DPM_BLESS").is_some() {
        return fs::write("tests/data/printed_board.snap", printed).unwrap();
    }
    assert!(
        include_str!("../data/printed_board.snap")
            .lines()
            .eq(printed.lines()),
        "the printed Rust has changed; rerun with DPM_BLESS=1"
    );
}

struct Stopped;

impl Clock for Stopped {
    fn now(&self) -> Instant {
        Instant::ZERO
    }

    async fn wait_until(&self, _: Instant) {
        future::pending().await
    }
}

struct Chip;

impl Suspend for Chip {
    type Error = ();

    async fn suspend(&mut self, _: u8) -> Result<(), ()> {
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), ()> {
        Ok(())
    }
}

#[test]
fn the_compiled_boards_start() {
    let tracker = printed_tracker::run_board(Stopped, Chip, Chip, Chip, Chip, Chip, Chip);
    let awkward = printed_awkward::run_board(Stopped, Chip, Chip, Chip, Chip);
    assert_eq!(embassy_futures::block_on(tracker), Ok(()));
    assert_eq!(embassy_futures::block_on(awkward), Ok(()));
}

#[test]
fn a_rails_manager_is_told_what_its_parts_draw_asleep() {
    use printed_tracker::{accelerometer, rail};
    let microamps = |power: dpm_traits::Power| power.as_picowatts() as f64 / 3.7e6;
    assert_eq!(microamps(rail::DEVICE.idle_power()), 1.0 + 6.0 + 2.0);
    assert_eq!(microamps(accelerometer::DEVICE.idle_power()), 150.0 - 6.0);
    assert_eq!(microamps(accelerometer::DEVICE.sleep_state(0).power), 0.0);
}
