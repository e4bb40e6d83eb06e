//! `dpm compare`, `inspect` and `generate`, run as a user runs them.

use crate::command::dpm;
use crate::folder::number;
use serde_json::Value;
use std::fs;
use std::process::Command;

fn bursts() -> String {
    dpm("generate bursty --requests 600 --seed 3", "").unwrap()
}

fn json(arguments: &str) -> Value {
    serde_json::from_str(&dpm(&format!("{arguments} - --json"), &bursts()).unwrap()).unwrap()
}

fn policies(comparison: &Value) -> &[Value] {
    comparison["policies"].as_array().unwrap()
}

#[test]
fn every_row_is_what_dpm_run_gives() {
    let setup = "--device camera --price 0.5 --hold 100 --seed 4";
    let comparison = json(&format!("compare {setup}"));
    assert!(policies(&comparison).len() >= 12);
    for row in policies(&comparison) {
        let run = json(&format!(
            "run {setup} --policy {}",
            row["policy"].as_str().unwrap()
        ));
        for key in [
            "mean_power_w",
            "mean_latency_s",
            "p99_latency_s",
            "max_latency_s",
            "lost",
        ] {
            assert_eq!(row[key], run[key], "{key} of {}", row["policy"]);
        }
    }
}

#[test]
fn the_cheapest_is_recommended_and_nothing_beats_the_bound() {
    for limits in ["--hold 0", "--hold 100", "--blocking"] {
        let comparison = json(&format!("compare --device camera --weight 0.5 {limits}"));
        let costs: Vec<_> = policies(&comparison)
            .iter()
            .map(|row| number(&row["avoidable_cost_j"]))
            .collect();
        assert!(costs.is_sorted());
        assert_eq!(
            comparison["recommended"],
            policies(&comparison)[0]["policy"]
        );
        assert!((1.0..=costs[0]).contains(&number(
            &comparison["clairvoyant_bound"]["avoidable_cost_j"]
        )));
    }
}

#[test]
fn a_mean_goal_gets_the_best_that_meets_it() {
    for (flag, held, least, target) in [
        ("--mean-latency", "mean_latency_s", "mean_power_w", 4.0),
        ("--mean-power", "mean_power_w", "mean_latency_s", 12.0),
    ] {
        let comparison = json(&format!(
            "compare --device camera --hold 100 {flag} {target}"
        ));
        let meeting = policies(&comparison)
            .iter()
            .filter(|row| number(&row[held]) <= 1.01 * target);
        let best = meeting
            .min_by(|a, b| number(&a[least]).total_cmp(&number(&b[least])))
            .unwrap();
        assert_eq!(comparison["recommended"], best["policy"]);
        assert!(
            (1.0..=number(&best[least])).contains(&number(&comparison["clairvoyant_bound"][least]))
        );
    }
    let impossible = dpm("compare - --device camera --mean-power 1", &bursts()).unwrap();
    assert!(impossible.contains("No policy meets this goal"));
}

#[test]
fn with_no_goal_it_shows_the_tradeoff_and_what_a_hold_adds() {
    let comparison = json("compare --device camera");
    let tradeoff = comparison["tradeoff"].as_array().unwrap();
    let (cheap, dear) = (&tradeoff[0]["best"], &tradeoff[tradeoff.len() - 1]["best"]);
    assert!(number(&cheap["mean_power_w"]) < number(&dear["mean_power_w"]));
    assert!(number(&cheap["mean_latency_s"]) > number(&dear["mean_latency_s"]));

    let (price, hold) = (
        &comparison["other_hold"]["price"],
        &comparison["other_hold"]["hold_s"],
    );
    let held = json(&format!(
        "compare --device camera --price {price} --hold {hold}"
    ));
    assert_eq!(
        comparison["other_hold"]["best"]["mean_power_w"],
        policies(&held)[0]["mean_power_w"]
    );

    let text = dpm("compare - --device camera", &bursts()).unwrap();
    assert!(
        text.lines()
            .any(|line| line.contains("want of a hold") && line.contains("n-policy"))
    );
}

#[test]
fn a_log_that_outruns_the_device_is_pointed_out() {
    let is_doubted = |unit: &str| {
        let arguments = format!("compare - --device camera --price 1 --time-unit {unit}");
        dpm(&arguments, &bursts())
            .unwrap()
            .contains("check the time unit")
    };
    assert_eq!(["s", "ms"].map(is_doubted), [false, true]);
}

#[test]
fn battery_life_is_capacity_over_power() {
    let row = &json("compare --device nrf9160 --price 0.01 --battery 2000mAh")["tuned_rule"];
    let joules = number(&row["battery_life_s"]) * number(&row["mean_power_w"]);
    assert!((joules - 2.0 * 3_600.0 * 3.7).abs() < 1e-6);
    assert!(
        dpm("compare --device camera --battery 2Ah", "")
            .unwrap_err()
            .contains("Wh")
    );
}

#[test]
fn names_stay_text_in_the_report() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let report = folder.path().join("report.html");
    let log = bursts().replacen("time_s", "<script>time</script>", 1);
    let mut command = Command::new(env!("CARGO_BIN_EXE_dpm"));
    let path = folder.path().join("a&b'.csv");
    fs::write(&path, log).unwrap();
    command
        .args(["compare", "--device", "tests/data/awkward.toml", "--report"])
        .args([&report, &path]);
    let output = command.output().unwrap();
    assert!(output.status.success() && !output.stdout.contains(&b'\r'));

    let page = fs::read_to_string(report).unwrap();
    assert_eq!(page.matches("<svg").count(), 5);
    assert!(page.contains("&lt;script&gt;document.title") && page.contains("a&amp;b"));
    assert!(!page.contains("<script") && !page.contains("<img"));
}

#[test]
fn tiny_and_odd_logs_get_a_report_or_a_reason() {
    let folder = tempfile::tempdir().unwrap();
    for device in ["camera", "four-state", "laptop-hdd", "nrf24l01"] {
        for log in [
            "time_s\n0\n0.000001\n",
            "time_s\n0\n0\n5\n5\n",
            "time_s\n0\n1\n4e9\n",
        ] {
            let path = folder.path().join("log.csv");
            fs::write(&path, log).unwrap();
            let mut command = Command::new(env!("CARGO_BIN_EXE_dpm"));
            command
                .args(["compare", "--device", device, "--report"])
                .args([folder.path().join("report.html"), path]);
            let output = command.output().unwrap();
            assert!(
                output.status.success(),
                "{device} {log}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            assert!(!String::from_utf8_lossy(&output.stdout).contains("NaN"));
        }
    }
    assert!(
        dpm("compare - --device camera", "time_s\n5\n")
            .unwrap_err()
            .contains("at once")
    );
}

#[test]
fn inspect_describes_what_generate_wrote() {
    let log = dpm("generate periodic --period 2min --requests 31", "").unwrap();
    let description: Value = serde_json::from_str(&dpm("inspect - --json", &log).unwrap()).unwrap();
    assert_eq!(
        (
            number(&description["requests"]),
            number(&description["duration_s"])
        ),
        (31.0, 3_600.0)
    );
    assert_eq!(
        description["gaps"]["histogram"],
        serde_json::json!([{"from_s": 100.0, "to_s": 300.0, "gaps": 30, "time_s": 3_600.0}])
    );
    assert!(
        dpm("inspect -", "time_s\n1\nx\n")
            .unwrap_err()
            .contains("standard input:3:")
    );
}
