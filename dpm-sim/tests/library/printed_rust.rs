//! The Rust that `dpm compare` prints compiles, and behaves as what was simulated.
//!
//! This test includes `data/printed_rust.snap`, so building it compiles those lines. After a change
//! to them, rewrite that file with `DPM_BLESS=1 cargo test -p dpm-sim --test library`,
//! first mending by hand any line of it that no longer compiles.

use dpm_sim::compare::rust_lines;
use dpm_sim::device::Description;
use dpm_sim::workload::RoadDay;
use dpm_sim::{Outcome, PolicySpec, Scenario, Trace};
use dpm_traits::{ConfigError, Device, Duration, Goal, Instant, Limits, Policy, PowerManager};
use std::{env, fs};

include!("../data/printed_rust.snap");

const SEED: u64 = 7;

const MODEM: &str = r#"
    idle = "30 mW"
    busy = "300 mW"
    service = "200 ms"
    tail = "4 s"
    transition_timeout = "30 min"

    [[sleep]]
    power = "10 uW"
    wake = [{ time = "1 s", energy = "40 mJ" }, { after = "2 min", time = "3 s", energy = "0.2 J" }]
    upkeep = { every = "1 min", energy = "5 mJ" }
    min_time = "2.5 s"
"#;

/// Every policy, and then each kind of goal and limit on a device with every feature.
fn cases() -> Vec<(Description, Limits, PolicySpec, Goal)> {
    let camera = Description::preset("camera").unwrap();
    let awkward =
        Description::read(&include_bytes!("../data/awkward.toml")[..], "awkward").unwrap();
    let held = Limits::new().with_hold(Duration::from_secs(60));
    let strict = held
        .with_max_wait(Some(Duration::from_millis(30_500)))
        .with_min_awake(Duration::from_micros(1_001));
    let all = PolicySpec::all(&camera.device).into_iter().map(|policy| {
        let limits = if policy.needs_hold() {
            held
        } else {
            Limits::new()
        };
        (camera.clone(), limits, policy, Goal::price(2.5).unwrap())
    });
    let others = [
        (
            held.with_cycles_per_day(Some(3_001)),
            PolicySpec::Oltp,
            Goal::weight(0.25),
        ),
        (
            strict,
            PolicySpec::Oltp,
            Goal::mean_latency(4.5).map(|goal| goal.with_horizon(Duration::from_secs(600))),
        ),
        (
            held.with_cycles_per_day(None),
            PolicySpec::OltpPaper,
            Goal::mean_power(0.004),
        ),
    ];
    let modem = Description::read(MODEM.as_bytes(), "modem").unwrap();
    let rule = "fixed-rule:0,hold=30".parse().unwrap();
    all.chain([(modem, held, rule, Goal::price(0.0).unwrap())])
        .chain(
            others.map(|(limits, policy, goal)| (awkward.clone(), limits, policy, goal.unwrap())),
        )
        .collect()
}

/// A printed manager's device, and a run of its policy under its limits.
trait Replay {
    fn replay(self, trace: &Trace) -> (Device, Outcome);
}

impl<P: Policy + Clone> Replay for PowerManager<P> {
    fn replay(self, trace: &Trace) -> (Device, Outcome) {
        let scenario = Scenario::new(self.device(), trace).with_limits(*self.limits());
        (*self.device(), scenario.run(self.policy().clone()))
    }
}

impl<P: Policy + Clone> Replay for Result<PowerManager<P>, ConfigError> {
    fn replay(self, trace: &Trace) -> (Device, Outcome) {
        self.unwrap().replay(trace)
    }
}

#[test]
fn the_compiled_lines_are_the_printed_ones() {
    let (mut modules, mut calls) = (String::new(), String::new());
    for (index, (description, limits, policy, goal)) in cases().iter().enumerate() {
        let lines = rust_lines(description, *limits, policy, *goal, SEED);
        modules += &format!("mod case_{index} {{\n{lines}}}\n\n");
        calls += &format!("        case_{index}::power_manager(Instant::ZERO).replay(trace),\n");
    }
    let printed = format!(
        "{modules}fn replay_all(trace: &Trace) -> Vec<(Device, Outcome)> {{\n    vec![\n{calls}    ]\n}}\n"
    );
    if env::var_os("DPM_BLESS").is_some() {
        return fs::write("tests/data/printed_rust.snap", printed).unwrap();
    }
    let compiled = include_str!("../data/printed_rust.snap");
    assert!(
        compiled.lines().eq(printed.lines()),
        "the printed Rust has changed; rerun with DPM_BLESS=1"
    );
}

#[test]
fn the_compiled_policies_decide_as_the_simulated_ones() {
    let trace = RoadDay::DEFAULT.trace(0);
    let (cases, outcomes) = (cases(), replay_all(&trace));
    assert_eq!(cases.len(), outcomes.len());
    for ((description, limits, policy, goal), (device, outcome)) in cases.into_iter().zip(outcomes)
    {
        assert_eq!(device, description.device, "{policy}");
        let scenario = Scenario::new(&description.device, &trace).with_limits(limits);
        assert_eq!(
            scenario.run(&mut *policy.build(&scenario, Some(goal), SEED).unwrap()),
            outcome,
            "{policy}"
        );
    }
}
