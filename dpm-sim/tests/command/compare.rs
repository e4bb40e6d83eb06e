//! `dpm compare`, `inspect` and `generate`.

use crate::command::dpm;
use crate::folder::{Folder, number};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

fn bursts() -> String {
    dpm("generate bursty --requests 600 --seed 3", "").unwrap()
}

fn json(arguments: &str) -> Value {
    json_of(arguments, &bursts())
}

fn policies(comparison: &Value) -> &[Value] {
    comparison["policies"].as_array().unwrap()
}

/// The recommended policy is within 1% of the least `cost`, and none that is much smaller is. The tuned
/// rule is left out if it loses on traffic that it has not seen.
fn assert_recommends(comparison: &Value, cost: impl Fn(&Value) -> f64) {
    let fails = comparison["holdout"]["learner_wins"] == true;
    let rows = policies(comparison).iter();
    let rows = rows
        .filter(|row| row["meets_goal"] == true && !(fails && row["tuned_on_this_log"] == true));
    let least = rows.clone().map(&cost).fold(f64::MAX, f64::min);
    let near = Vec::from_iter(rows.filter(|row| cost(row) <= 1.01 * least));
    let recommended = near
        .iter()
        .find(|row| row["policy"] == comparison["recommended"]);
    let flash = number(&recommended.unwrap()["flash_bytes"]);
    assert!(
        near.iter()
            .all(|row| number(&row["flash_bytes"]) > flash - 200.0)
    );
}

fn log(gaps: impl IntoIterator<Item = u32>) -> String {
    let times = gaps.into_iter().scan(0, |time, gap| {
        *time += gap;
        Some(format!("{time}\n"))
    });
    format!("time_s\n{}", String::from_iter(times))
}

fn json_of(arguments: &str, log: &str) -> Value {
    serde_json::from_str(&dpm(&format!("{arguments} - --json"), log).unwrap()).unwrap()
}

#[test]
fn a_policy_that_explores_is_not_recommended_for_one_lucky_seed() {
    // With some of these seeds, `timeout-n` takes over 1% less than sleeping at once.
    let log = "time_s,deadline_s\n18,17000\n1218,17000\n2418,17000\n";
    for seed in 0..3 {
        let compare = format!("compare --device sam-m8q --price 0 --duration 1h --seed {seed}");
        assert_eq!(json_of(&compare, log)["recommended"], "timeout:0");
    }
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
        // A weight of a half counts a watt as a second of mean latency, of which service is 1 s.
        if limits != "--blocking" {
            let cost = |row: &Value| {
                number(&row["steady_power_w"]) + number(&row["steady_latency_s"]) - 1.0
            };
            assert_recommends(&comparison, cost);
        }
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
        let steady = |row: &Value, key: &str| number(&row[key.replace("mean", "steady")]);
        for row in policies(&comparison) {
            assert_eq!(row["meets_goal"], steady(row, held) <= 1.01 * target);
        }
        assert_recommends(&comparison, |row| steady(row, least));
        let best = &comparison["tuned_rule"];
        assert!(number(&comparison["tuned_rule"][held]) <= target);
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
        comparison["other_hold"]["best"]["policy"],
        held["recommended"]
    );

    let text = dpm("compare - --device camera", &bursts()).unwrap();
    assert!(
        text.lines()
            .any(|line| line.contains("want of a hold") && line.contains("n-policy"))
    );
}

#[test]
fn the_tuned_rule_is_recommended_with_its_rust_where_it_is_best() {
    // The rule suits these pairs from the start, and a learner must first find them out.
    let pairs = log([3, 50].repeat(60));
    let arguments = "compare --device camera --price 0.1 --hold 160";
    let comparison = json_of(arguments, &pairs);
    assert_eq!(
        comparison["recommended"],
        comparison["tuned_rule"]["policy"]
    );
    assert_eq!(comparison["holdout"]["learner_wins"], false);
    assert_eq!(policies(&comparison)[0]["score"], 1.0);
    let text = dpm(&format!("{arguments} -"), &pairs).unwrap();
    assert!(text.contains("Recommended: fixed-rule:") && text.contains("tuned on this log"));
    assert!(text.contains("FixedRule::new(") && text.contains(".with_batch("));
}

#[test]
fn a_learner_is_preferred_where_tuning_does_not_carry_over() {
    // Batching pays in the busy first half, and only delays requests in the second.
    let irregular = (0..40).map(|step| 400 + step * 37 % 200);
    let changing = log([12; 40].into_iter().chain(irregular));
    let comparison = json_of("compare --device camera --price 0.1 --hold 160", &changing);
    let holdout = &comparison["holdout"];
    assert_eq!(holdout["learner_wins"], true, "{comparison}");
    assert!(
        number(&holdout["rule"]["avoidable_cost_j"])
            > number(&holdout["learner"]["avoidable_cost_j"])
    );
    assert_ne!(
        comparison["recommended"],
        comparison["tuned_rule"]["policy"]
    );
    assert!(!comparison["rust"].as_str().unwrap().contains("FixedRule"));
}

#[test]
fn the_tuned_rule_uses_a_long_hold_as_well_as_a_learner() {
    let sparse = dpm("generate poisson --mean-gap 120 --requests 1500", "").unwrap();
    let comparison = json_of("compare --device camera --price 0 --hold 1h", &sparse);
    assert!(number(&policies(&comparison)[0]["score"]) > 0.97);
}

#[test]
fn latency_and_misses_are_given_for_each_source_and_deadline() {
    // The camera takes 6 s to wake, so it must be awake already for an alarm.
    let log = "time_s,source,deadline_s\n0,door,60\n100,alarm,2\n200,door,60\n300,alarm,2\n";
    let run = json_of("run --device camera --policy fixed-rule:0", log);
    assert_eq!(run["missed"], 2);
    let classes = run["classes"].as_array().unwrap().iter();
    let keys = ["source", "deadline_s", "missed", "mean_latency_s"];
    assert_eq!(
        Value::from_iter(classes.map(|class| keys.map(|key| class[key].clone()).to_vec())),
        serde_json::json!([["door", 60.0, 0, 4.0], ["alarm", 2.0, 2, 7.0]])
    );
    let text = dpm("compare - --device camera --price 0", log).unwrap();
    assert!(
        text.contains("It misses 2 deadlines. To miss 0, choose "),
        "{text}"
    );
    assert!(text.contains("alarm") && text.contains("Demand::within"));
}

#[test]
fn the_forecast_is_ranked_and_printed_with_the_size_that_the_log_needs() {
    let beats = |period: u32| (1..40_000 / period).map(move |beat| (beat * period, period));
    let beats = BTreeSet::from_iter([311, 419, 523, 647, 769, 887].into_iter().flat_map(beats));
    let rows = beats
        .iter()
        .map(|(time, source)| format!("{time},{source}\n"));
    let log = format!("time_s,source\n{}", String::from_iter(rows));
    let setup = "--device camera --price 100";
    let comparison = json_of(&format!("compare {setup}"), &log);
    assert_eq!(comparison["recommended"], "shadow-q-forecast");
    assert_eq!(comparison["forecast_places"], 8);
    assert!(
        comparison["rust"]
            .as_str()
            .unwrap()
            .contains("forecasting::<8>")
    );
    let latency_s = |places| {
        let run = json_of(
            &format!("run {setup} --policy shadow-q-forecast:{places}"),
            &log,
        );
        number(&run["mean_latency_s"])
    };
    assert!(latency_s(8) < 0.9 * latency_s(4));
}

#[test]
fn each_policy_has_its_own_colour_in_the_plot() {
    let folder = Folder::new();
    folder.write("log.csv", &bursts());
    let comparison = folder.json("compare log.csv --device camera --hold 160 --plot plot.svg");
    let plot = folder.read("plot.svg");
    // In the legend, a key follows its label.
    let colour = |row: &Value| {
        let label = match row["tuned_on_this_log"].as_bool().unwrap() {
            true => "tuned fixed-rule",
            false => row["policy"].as_str().unwrap(),
        };
        let (_, key) = plot.split_once(&format!("\n{label}\n")).unwrap();
        key.split_once("fill=\"").unwrap().1[..7].to_owned()
    };
    let colours = BTreeSet::from_iter(policies(&comparison).iter().map(colour));
    assert_eq!(colours.len(), policies(&comparison).len());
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
fn battery_life_is_capacity_over_power_and_says_what_it_leaves_out() {
    let row = &json("compare --device nrf9160 --price 0.01 --battery 2000mAh")["tuned_rule"];
    let joules = number(&row["battery_life_s"]) * number(&row["steady_power_w"]);
    assert!((joules - 2.0 * 3_600.0 * 3.7).abs() < 1e-6);
    let text = dpm("compare - --device camera --battery 1Wh", &bursts()).unwrap();
    assert!(text.contains("life alone") && text.contains("leaves out the rest of the board"));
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
