//! From a log to a controller: `dpm fit` and `dpm solve`, and the result under a real manager.

use crate::folder::{Folder, number};
use dpm_hmm::{Controller, ControllerPolicy, Pomdp};
use dpm_sim::Trace;
use dpm_sim::controller::{requests_per_slot, rows_as_slots};
use dpm_sim::log::Interval;
use dpm_test::Case;
use dpm_traits::{Duration, Instant, Limits};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn model() -> String {
    let components = json!({
        "requestor_transitions": [[0.9, 0.1], [0.2, 0.8]],
        "rates": [0.1, 0.7],
        "requestor_class": [0, 1],
        "provider_transitions": [[[1, 0], [0.5, 0.5]], [[0.1, 0.9], [0, 1]]],
        "provider_power": [[2.0, 2.1], [2.8, 0.6]],
        "service_probability": 0.7,
        "queue_capacity": 4,
    });
    json!({"discount": 0.99, "components": components}).to_string()
}

#[test]
fn a_controller_does_under_the_manager_what_its_model_says() {
    let folder = Folder::new();
    folder.dpm("generate road --output road.csv").unwrap();
    folder
        .dpm("fit road.csv --device camera --states 3 --output road.json")
        .unwrap();
    let solve = "solve road.json --device camera --mean-latency 9 --hold 160 --queue 5 --nodes 4 --starts 8";
    let predicted = &folder.json(&format!("{solve} --output plan.json --rust plan.rs"))["long_run"];
    let run = "run road.csv --device camera --policy controller:plan.json";
    let measured = folder.json(&format!("{run} --hold 160"));
    for (computed, simulated) in [("power", "mean_power_w"), ("latency", "mean_latency_s")] {
        let ratio = number(&measured[simulated]) / number(&predicted[computed]);
        assert!((ratio - 1.0).abs() < 0.06, "{computed}: {ratio}");
    }
    assert!(folder.dpm(run).unwrap_err().contains("needs a hold"));

    let compare = "compare road.csv --device camera --price 3 --controller plan.json";
    let ranked = folder.dpm(&format!("{compare} --hold 160 --json")).unwrap();
    assert!(
        ranked.contains("controller:plan.json")
            && ranked.contains(&measured["mean_power_w"].to_string())
    );
    assert!(
        folder
            .dpm(compare)
            .unwrap()
            .contains("controller:plan.json")
    );
}

#[test]
fn a_controller_is_refused_on_another_device_unless_its_file_records_none() {
    let folder = Folder::new();
    folder
        .dpm("fit --device camera --states 1 -o road.json")
        .unwrap();
    let solve = "solve road.json --queue 2 --device";
    let plan = format!("{solve} camera --price 3 --nodes 1 --starts 1 -o plan.json --rust plan.rs");
    let mut file = folder.json(&plan);
    assert!(folder.read("plan.rs").contains(".solved_for(0x"));
    for arguments in [
        "run --device disk --hold 60 --policy controller:plan.json",
        "compare --device disk --hold 60 --controller plan.json",
        &format!("{solve} disk --evaluate plan.json"),
    ] {
        let refusal = folder.dpm(arguments).unwrap_err();
        assert!(refusal.contains("solved for"), "{arguments}: {refusal}");
    }
    file["device"].as_object_mut().unwrap().remove("figures");
    folder.write("older.json", &file.to_string());
    folder
        .dpm("run --device disk --hold 60 --policy controller:older.json")
        .unwrap();
}

#[test]
fn a_controller_plans_for_a_tail_and_upkeep() {
    let folder = Folder::new();
    let camera = folder.dpm("devices camera").unwrap();
    let upkeep = "upkeep = { every = \"1 s\", energy = \"1 J\" }";
    folder.write(
        "modem.toml",
        &format!("tail = \"12 s\"\n{camera}\n{upkeep}\n"),
    );
    folder
        .dpm("generate poisson --mean-gap 30 -o log.csv")
        .unwrap();
    folder
        .dpm("fit log.csv --device modem.toml --states 1 -o log.json")
        .unwrap();
    let solve = "solve log.json --device modem.toml --price 0.3 --queue 5 --nodes 2 --starts 4";
    let predicted = &folder.json(&format!("{solve} -o plan.json"))["long_run"];
    let measured =
        folder.json("run log.csv --device modem.toml --hold 1h --policy controller:plan.json");
    for (computed, simulated) in [("power", "mean_power_w"), ("latency", "mean_latency_s")] {
        let ratio = number(&measured[simulated]) / number(&predicted[computed]);
        assert!((ratio - 1.0).abs() < 0.03, "{computed}: {ratio}");
    }
}

#[test]
fn the_printed_controller_has_the_printed_values() {
    let folder = Folder::new();
    folder.write("model.json", &format!("\u{feff}{}", model()));
    let rival = folder.json("solve model.json --n-policy 2");
    let printed = folder.json(&format!(
        "solve model.json --nodes 4 --loss-limit {} --output plan.json",
        rival["loss"]
    ));
    let controller = Controller::from_json(&printed.to_string()).unwrap();
    let values = Pomdp::from_json(&model())
        .unwrap()
        .evaluate(&controller)
        .unwrap()
        .discounted;
    assert!((values.power - number(&printed["power"])).abs() < 1e-9);
    assert!(values.loss <= number(&rival["loss"]) && values.power < number(&rival["power"]));
    assert!(
        (number(&folder.json("solve model.json --evaluate plan.json")["loss"]) - values.loss).abs()
            < 1e-9
    );

    let share = folder.json("solve model.json --nodes 4 --loss-rate 0.1");
    assert!((0.0999..=0.1).contains(&number(&share["long_run"]["loss_rate"])));
    let abstract_one = folder.dpm("run --device disk --hold 60 --policy controller:plan.json");
    assert!(abstract_one.unwrap_err().contains("abstract model"));
}

#[test]
fn a_log_of_counts_is_fitted_row_by_row_in_the_papers_levels() {
    let folder = Folder::new();
    let row = |second: usize| format!("{second},{}\n", if second % 100 < 80 { 1 } else { 60 });
    folder.write(
        "disk.csv",
        &format!(
            "time_s,transfers\n{}",
            String::from_iter((0..1000).map(row))
        ),
    );
    let fit = folder.json("fit disk.csv --rate-column transfers --hold-out 0.5");
    assert_eq!(fit["levels"], json!([3.0, 20.0, 50.0, 100.0]));
    assert_eq!(
        fit["requests_per_level"],
        json!([1.0, 3.0, 20.0, 60.0, 100.0])
    );
    assert_eq!(
        (&fit["slots"], &fit["held_out_slots"]),
        (&json!(500), &json!(500))
    );
    // One state is a coin with odds of four to one, on either half.
    let coin = 400.0 * 0.8f64.ln() + 100.0 * 0.2f64.ln();
    assert!((number(&fit["sizes"][0]["held_out_log_likelihood"]) - coin).abs() < 1e-6);
    assert_eq!(fit["hmm"]["start"].as_array().unwrap().len(), 2);
}

#[test]
fn mistakes_are_explained() {
    let folder = Folder::new();
    folder.write("model.json", &model());
    folder.write("year.csv", "time_s\n0\n5\n31536000\n");
    folder
        .dpm("fit --device camera --states 1 --output road.json")
        .unwrap();
    for (arguments, expected) in [
        ("solve model.json", "--loss-rate"),
        (
            "solve model.json --loss-rate 0.0001",
            "the least that can be reached is 0.0",
        ),
        ("solve model.json --loss-rate 5", "1% is 0.01"),
        (
            "solve model.json --device disk --loss-rate 0.1",
            "takes no device",
        ),
        ("solve road.json --loss-rate 0.1", "needs a device"),
        (
            "solve road.json --device camera --price 1 --sleep-state deep",
            "no sleep state \"deep\"",
        ),
        (
            "solve year.csv --loss-rate 0.1",
            "year.csv: not a valid model",
        ),
        (
            "solve road.json --device sam-m8q --price 1",
            "cannot plan for a wake that costs more",
        ),
        (
            "solve road.json --device camera --price 1 --queue 255",
            "too large",
        ),
        ("fit year.csv --slot 1ms", "use a slot over 315 ms"),
        ("fit year.csv --slot 0", "--slot"),
        ("fit --levels 3,2", "levels[1]"),
        (
            "solve road.json --device camera --price 1 --hold 0",
            "hold: must be more than zero",
        ),
    ] {
        let message = folder.dpm(arguments).unwrap_err();
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
fn requests_and_rows_become_slots() {
    let trace = Trace::from_arrivals([7, 7, 8, 9, 15].map(Instant::from_secs));
    assert_eq!(
        requests_per_slot(&trace, Duration::from_secs(2)).unwrap(),
        [3.0, 1.0, 0.0, 0.0, 1.0]
    );

    let rows = [
        (0, 1000, 4.0),
        (1000, 1250, 5.0),
        (2250, 1000, 0.0),
        (5250, 1000, 1.0),
        (6250, 1000, 1.0),
        (7250, 2000, 6.0),
    ];
    let row = |(start, length, count)| Interval {
        start: Instant::from_millis(start),
        length: Duration::from_millis(length),
        count,
    };
    let slots = vec![4.0, 4.0, 0.0, 0.0, 0.0, 1.0, 1.0, 3.0, 3.0];
    assert_eq!(
        rows_as_slots(&rows.map(row)),
        Ok((slots, Duration::from_secs(1)))
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_controller_keeps_the_contract(
        case: Case,
        actions in prop::collection::vec(0..3usize, 3),
        moves in prop::collection::vec((0..3usize, 0..3usize), 3 * 36),
        seed: u32,
    ) {
        let halves = |(one, other)| [0, 1, 2].map(|to| 0.5 * f64::from(to == one) + 0.5 * f64::from(to == other));
        let slot = (case.device.break_even().as_micros() / 4).max(1);
        let file = json!({
            "device": {"slot_us": slot, "queue": 2, "depth": case.device.deepest()},
            "start_node": 0,
            "action": Vec::from_iter(actions.iter().map(|&action| halves((action, action)))),
            "next": Vec::from_iter(moves.chunks(36).map(|rows| vec![Vec::from_iter(rows.iter().copied().map(halves)); 3])),
        });
        let table = Controller::from_json(&file.to_string()).unwrap().to_table().unwrap();
        // A hold that is granted at the start can be withdrawn, so the case need not have one.
        let policy = ControllerPolicy::new(table, &Limits::new().with_hold(Duration::DAY), seed).unwrap();
        prop_assert_eq!(case.check(policy.clone(), policy), Ok(()), "{}", case);
    }
}
