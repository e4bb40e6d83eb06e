//! `dpm score`.

use crate::folder::{Folder, number};
use crate::run::{LOG, json};
use serde_json::Value;
use std::fs;

#[test]
fn scores_are_costs_over_the_tuned_rules() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("other.csv");
    fs::write(&other, "time_s\n0\n1000\n2000\n").unwrap();
    let scores = json(
        &format!(
            "score - {} --device camera --prices 1,100 --policy timeout:10",
            other.display()
        ),
        LOG,
    );

    let cases = scores["cases"].as_array().unwrap();
    let figure = |case: &Value, key: &str| case[key].as_f64().unwrap();
    assert_eq!(cases.len(), 4);
    // At price 1, each long gap costs a cycle of 120 J and a wait of 6 s; the timeout adds 220 J.
    assert!((figure(&cases[2], "plain_score") - 346.0 / 126.0).abs() < 1e-9);
    assert!((figure(&cases[2], "clairvoyant_score") - 120.0 / 126.0).abs() < 1e-9);
    let product: f64 = cases.iter().map(|case| figure(case, "score")).product();
    assert!((figure(&scores["score"], "geometric_mean").powi(4) - product).abs() < 1e-9);
}

#[test]
fn a_policy_that_must_hold_has_no_plain_score() {
    let scores = json("score - --device camera --policy n-policy:2", LOG);
    assert!(scores["plain_score"].is_null() && scores["score"]["worst"].as_f64() >= Some(1.0));
}

#[test]
fn lost_requests_are_shown_and_earn_no_score() {
    let folder = Folder::new();
    let camera = folder.dpm("devices camera").unwrap();
    folder.write("small.toml", &format!("capacity = 2\n{camera}"));
    // Six requests arrive during each wake.
    let times = (0..60).map(|index| format!("{}\n", index / 10 * 500 + index % 10));
    folder.write("log.csv", &format!("time_s\n{}", String::from_iter(times)));
    let score = "score log.csv --device small.toml --prices 1 --policy timeout:0";
    let scores = folder.json(score);
    let case = &scores["cases"][0];
    assert!(number(&case["lost"]) > 0.0 && case["always_on_lost"] == 0);
    assert!(case["score"].is_null() && case["plain_score"].is_null() && scores["score"].is_null());
    assert!(
        folder
            .dpm(score)
            .unwrap()
            .contains(&format!("loses {}", case["lost"]))
    );

    let comparison = folder.json("compare log.csv --device small.toml --price 1");
    for row in comparison["policies"].as_array().unwrap() {
        assert_eq!(row["score"].is_null(), row["lost"] != 0, "{row}");
    }
}

#[test]
fn scores_are_those_of_compare_and_a_blocking_caller_gets_no_hold_unasked() {
    let folder = Folder::new();
    folder
        .dpm("generate bursty --requests 300 -o log.csv")
        .unwrap();
    for (given, same) in [
        ("", " --hold 160"),
        (" --hold 1h", " --hold 1h"),
        (" --blocking", " --blocking"),
    ] {
        let scores = folder.json(&format!("score log.csv --device camera --prices 2{given}"));
        let comparison = folder.json(&format!("compare log.csv --device camera --price 2{same}"));
        let mut rows = comparison["policies"].as_array().unwrap().iter();
        let row = rows.find(|row| row["policy"] == "shadow-q").unwrap();
        assert_eq!(scores["cases"][0]["score"], row["score"], "{given}");
    }
}
