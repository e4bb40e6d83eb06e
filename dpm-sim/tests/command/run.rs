//! `dpm run`.

use crate::command::dpm;
use serde_json::Value;
use std::fs;

/// On the camera with `timeout:10`, the second request comes just as the timeout ends, the third
/// while the device enters sleep, and the fourth while it is asleep.
pub const LOG: &str = "time_s\n100\n111\n124\n200\n";

pub fn json(arguments: &str, log: &str) -> Value {
    serde_json::from_str(&dpm(&format!("{arguments} --json"), log).unwrap()).unwrap()
}

#[test]
fn a_run_worked_by_hand_gives_its_figures_and_its_timeline() {
    let folder = tempfile::tempdir().unwrap();
    let timeline = folder.path().join("timeline.csv");
    let run = json(
        &format!(
            "run - --device camera --policy timeout:10 --timeline {}",
            timeline.display()
        ),
        LOG,
    );

    let rows = [
        (0, "busy"),
        (1, "idle"),
        (11, "busy"),
        (12, "idle"),
        (22, "entering"),
        (26, "waking"),
        (32, "busy"),
        (33, "idle"),
        (43, "entering"),
        (47, "asleep"),
        (100, "waking"),
        (106, "busy"),
        (107, "idle"),
    ];
    let rows = rows
        .map(|(secs, state)| format!("{secs}.000000,{state}\n"))
        .concat();
    assert_eq!(
        fs::read_to_string(timeline).unwrap(),
        format!("time_s,state\n{rows}")
    );

    let energy_j = 4.0 * 32.0 + 30.0 * 25.0 + 2.0 * 150.0 + 53.0 * 3.0;
    let expected = [
        ("requests", 4.0),
        ("lost", 0.0),
        ("duration_s", 107.0),
        ("energy_j", energy_j),
        ("mean_power_w", energy_j / 107.0),
        ("mean_latency_s", (1.0 + 1.0 + 9.0 + 7.0) / 4.0),
        ("max_latency_s", 9.0),
        ("sleep_cycles", 2.0),
    ];
    for (key, value) in expected {
        assert!(
            (run[key].as_f64().unwrap() - value).abs() < 1e-9,
            "{key} in {run}"
        );
    }
}

#[test]
fn a_radio_is_reported_in_its_own_units() {
    let text = dpm("run - --device nrf24l01 --policy lower-envelope", LOG).unwrap();
    assert!(text.contains("µW") && text.contains(" ms"), "{text}");
}

#[test]
fn with_no_log_the_day_is_said_to_be_synthetic() {
    let text = dpm(
        "run --device camera --policy oltp --weight 0.5 --hold 160",
        "",
    )
    .unwrap();
    assert!(
        text.contains("synthetic") && text.contains("mean power"),
        "{text}"
    );
}

#[test]
fn what_is_missing_or_senseless_is_named() {
    for (arguments, log, named) in [
        (
            "run - --device camera --policy shadow-q",
            LOG,
            "needs a goal",
        ),
        (
            "run - --device camera --policy oltp --weight 0.5",
            LOG,
            "needs a hold",
        ),
        (
            "run - --device camera --policy n-policy:3",
            LOG,
            "needs a hold",
        ),
        (
            "run - --device camera --policy shadow-q --weight 1.5",
            LOG,
            "weight",
        ),
        (
            "run - --device camera --policy shadow-q --price NaN",
            LOG,
            "price",
        ),
        (
            "run - --device camera --policy shadow-q --mean-power -1",
            LOG,
            "power",
        ),
        ("run - --device camera --policy timeout:-1", LOG, "seconds"),
        ("run - --device camera --policy nap", LOG, "shadow-q"),
        ("run - --device toaster --policy always-on", LOG, "camera"),
        (
            "run - --device camera --policy always-on",
            "time_s\n1\n2\nsoon\n4\n",
            "4",
        ),
        ("score - --device camera --prices 1,-2", LOG, "price"),
        ("score - no-such.csv --device camera", LOG, "no-such.csv"),
    ] {
        let error = dpm(arguments, log).unwrap_err();
        assert!(error.contains(named), "{arguments}: {error}");
    }
}

#[test]
fn a_goal_that_was_not_kept_is_said_with_its_excess() {
    // The latencies are 1, 1, 9 and 7 s.
    let run = "run - --device camera --policy timeout:10 --mean-latency";
    let text = dpm(&format!("{run} 3"), LOG).unwrap();
    assert!(text.contains("not kept") && text.contains("50.0% over"));
    assert!(!dpm(&format!("{run} 9"), LOG).unwrap().contains("not kept"));
    for (goal, is_met, excess) in [(3, false, 0.5), (9, true, -0.5)] {
        let run = json(&format!("{run} {goal}"), LOG);
        assert_eq!(run["meets_goal"], is_met);
        assert_eq!(run["goal_excess"], excess);
    }
    let power = "run - --device camera --policy always-on --mean-power 20";
    assert_eq!(json(power, LOG)["meets_goal"], false);
}

#[test]
fn every_quantity_takes_a_unit() {
    let run = "run - --device nrf24l01 --policy shadow-q";
    for (bare, with_unit) in [
        ("--mean-power 0.001", "--mean-power 1mW"),
        ("--mean-power 0.75", "--mean-power 250mA"),
        ("--mean-latency 120", "--mean-latency 2min"),
        ("--price 0.002", "--price 2mJ/s"),
        ("--weight 0.25", "--weight 25%"),
    ] {
        let [bare, with_unit] = [bare, with_unit].map(|goal| json(&format!("{run} {goal}"), LOG));
        assert_eq!(bare, with_unit);
    }
    let score = |prices| json(&format!("score - --device disk --prices {prices}"), LOG);
    assert_eq!(score("0.5,2"), score("500mW,2J/s"));
    let current = "run - --device camera --policy shadow-q --mean-power 1A";
    assert!(dpm(current, LOG).unwrap_err().contains("supply"));
}
