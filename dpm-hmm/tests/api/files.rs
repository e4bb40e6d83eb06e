//! The stored formats, and what is said about a wrong one.

use crate::models::{assert_close, hidden_burst, rush_workload};
use dpm_hmm::{
    Components, Constraints, Controller, ControllerTable, Device, Error, Pomdp, SolveOptions,
    Workload,
};
use serde_json::{Value, json};

pub const CONTROLLER_JSON: &str = include_str!("../data/camera-controller.json");
const WORKLOAD_JSON: &str = include_str!("../data/road-workload.json");
const COMPONENTS_JSON: &str = include_str!("../data/disk-components.json");
include!("../data/camera-controller.rs");

/// A lamp that is lit or dark, as told, and is seen wrongly one time in ten.
fn lamp() -> Value {
    serde_json::from_str(include_str!("../data/lamp-tables.json")).unwrap()
}

fn with(mut file: Value, pointer: &str, value: Value) -> String {
    match file.pointer_mut(pointer) {
        Some(entry) => *entry = value,
        None => file[&pointer[1..]] = value,
    }
    file.to_string()
}

#[test]
fn generated_code_knows_its_device_by_a_checksum_that_never_changes() {
    let camera = Device::builder()
        .idle_watts(25.0)
        .busy_watts(32.0)
        .service_secs(1.0);
    let camera = camera.sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0);
    let camera = camera.wake_secs(6.0).wake_joules(90.0);
    let table = CONTROLLER.solved_for(0xe861_d8ab);
    assert_eq!(table.check_device(&camera.build().unwrap()), Ok(()));
    for other in [
        camera.wake_secs(7.0),
        camera.tail_secs(1.0),
        camera.min_time_secs(1.0),
    ] {
        let other = other.build().unwrap();
        assert!(table.check_device(&other).is_err());
        assert_eq!(CONTROLLER.check_device(&other), Ok(()));
    }
}

#[test]
fn a_model_of_tables_is_solved() {
    let pomdp = Pomdp::from_json(&lamp().to_string()).unwrap();
    let solution = pomdp.solve(
        Constraints::Discounted {
            loss: Some(0.25),
            latency: None,
        },
        &SolveOptions::default(),
    );
    // Power and loss always sum to 1 / (1 − 0.5).
    assert_close(solution.unwrap().objective, 1.75, 1e-5);

    let share = Constraints::LongRun {
        loss_rate: Some(0.1),
        latency: None,
    };
    assert!(
        pomdp
            .solve(share, &SolveOptions::default())
            .unwrap_err()
            .to_string()
            .starts_with("arrivals:")
    );
    let counted = Pomdp::from_json(&with(lamp(), "/arrivals", json!([[2, 2], [2, 2]]))).unwrap();
    assert_close(
        counted
            .solve(share, &SolveOptions::default())
            .unwrap()
            .objective,
        0.8,
        1e-5,
    );
}

#[test]
fn a_wrong_model_entry_is_named() {
    let composed = || json!({"discount": 0.9, "components": hidden_burst()});
    assert_eq!(
        Pomdp::from_json(&composed().to_string()).unwrap().states(),
        30
    );
    #[rustfmt::skip]
    let cases = [
        (lamp(), "/transitions/2/3", json!(0.9), "transitions from state 0 (\"lit\") under action 1 (\"douse\"): the probabilities sum to 0.9,"),
        (lamp(), "/transitions/1/2", json!(2), "transitions[1]: state 2 is out of range"),
        (lamp(), "/transitions/1/1", json!(-1), "not a valid model: transitions[1][1]: -1.0 is not a whole number"),
        (lamp(), "/transitions/3/0", json!(7), "transitions[3]: action 7 is out of range"),
        (lamp(), "/transitions/0/3", json!(-0.5), "transitions[0]: -0.5 is not a probability"),
        (lamp(), "/observation_function/3/1", json!(2), "observation_function[3]: observation 2 is out of range"),
        (lamp(), "/observation_function/3/2", json!(0.5), "observation_function of state 1 (\"dark\"): the probabilities sum to 0.6,"),
        (lamp(), "/start/1", json!(0.5), "start: the probabilities sum to 1.5,"),
        (lamp(), "/power/1", json!([1.0]), "power[1]: has 1 entries, not 2"),
        (lamp(), "/loss/1/0", json!(-1.0), "loss[1][0]: -1.0 is not"),
        (lamp(), "/discount", json!(1.0), "discount: 1.0 is not"),
        (lamp(), "/version", json!(2), "version: this release reads version 1, not 2"),
        (lamp(), "/transitions", json!(null), "transitions: the model has neither"),
        (lamp(), "/power/1/0", json!("n/a"), "not a valid model: power[1][0]: invalid type: string \"n/a\""),
        (composed(), "/components/queue_capacity", json!(4.5), "not a valid model: components.queue_capacity: 4.5 is not a whole number"),
        (composed(), "/components/rates/2", json!(1.5), "rates[2]: 1.5 is not a probability"),
        (composed(), "/components/requestor_transitions/1/0", json!(0.5), "requestor_transitions[1]: the probabilities sum to 1.5,"),
        (composed(), "/components/provider_transitions/1/0", json!([1.0]), "provider_transitions[1][0]: has 1 entries"),
        (composed(), "/components/class_confusion", json!([[1.0]]), "requestor_class[2]: class 1 is out of range"),
    ];
    for (file, pointer, value, expected) in cases {
        let message = Pomdp::from_json(&with(file, pointer, value))
            .unwrap_err()
            .to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn whole_numbers_may_have_a_point() {
    let text = COMPONENTS_JSON
        .replace("[0, 0, 1]", "[0.0, 0.0, 1.0]")
        .replace(": 4", ": 4.0");
    assert_eq!(Components::from_json(&text), Ok(hidden_burst()));
}

#[test]
fn what_is_not_json_or_not_a_known_key_is_quoted_on_one_line() {
    let long_key = format!("\"{}\"", "x".repeat(100_000));
    for (old, new, expected) in [
        ("0.7,", "NaN,", "at \"NaN,\""),
        ("\"rates\"", "// per slot\n\"rates\"", "at \"// per slot\""),
        (
            "\"rates\"",
            "\"class_confusoin\": [], \"rates\"",
            "unknown field `class_confusoin`",
        ),
        ("\"rates\"", "\"a\\n\\u001b\"", "unknown field `a"),
        ("\"rates\"", &long_key, "xxx"),
    ] {
        let message = Pomdp::from_json(&COMPONENTS_JSON.replace(old, new))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(expected)
                && message.len() < 1000
                && !message.contains(char::is_control),
            "{message}"
        );
    }
}

#[test]
fn tables_are_solved_whatever_the_components_say() {
    let text = with(lamp(), "/components", json!({"note": "by hand"}));
    assert_eq!(Pomdp::from_json(&text).unwrap().states(), 2);
}

#[test]
fn a_model_too_large_is_refused_unbuilt() {
    let composed = || json!({"discount": 0.9, "components": hidden_burst()});
    for text in [
        with(lamp(), "/states", json!(vec![""; 10_001])),
        with(composed(), "/components/queue_capacity", json!(u64::MAX)),
        with(composed(), "/components/queue_capacity", json!(5000)),
        with(composed(), "/components/requestor_class/0", json!(u64::MAX)),
    ] {
        assert!(matches!(
            Pomdp::from_json(&text),
            Err(Error::TooLarge { .. })
        ));
    }
    let fine = Workload::from_json(&with(
        serde_json::from_str(WORKLOAD_JSON).unwrap(),
        "/slot_us",
        json!(1),
    ))
    .unwrap();
    assert!(matches!(
        Pomdp::for_device(&fine, &crate::models::CAMERA, &Default::default()),
        Err(Error::TooLarge { .. })
    ));

    let many_signs =
        Pomdp::from_json(&with(lamp(), "/observations", json!(vec![""; 10_000]))).unwrap();
    let unlimited = Constraints::LongRun {
        loss_rate: None,
        latency: None,
    };
    let solved = many_signs.solve(
        unlimited,
        &SolveOptions {
            nodes: 32,
            ..SolveOptions::default()
        },
    );
    assert!(matches!(solved, Err(Error::TooLarge { .. })));
}

#[test]
fn stored_files_of_version_1_still_read() {
    assert_eq!(Components::from_json(COMPONENTS_JSON), Ok(hidden_burst()));
    assert_eq!(
        Workload::from_json(WORKLOAD_JSON)
            .unwrap()
            .slot()
            .as_micros(),
        2_500_000
    );
    assert_eq!(
        Workload::from_json(&rush_workload().to_json()),
        Ok(rush_workload())
    );

    let controller = Controller::from_json(CONTROLLER_JSON).unwrap();
    let table: ControllerTable<Vec<u16>> = controller.to_table().unwrap();
    assert_eq!(format!("{table:?}"), format!("{CONTROLLER:?}"));
    assert_eq!(
        controller.to_rust().unwrap(),
        include_str!("../data/camera-controller.rs")
    );
    let again = Controller::from_json(&controller.to_json()).unwrap();
    assert_eq!(again.to_table(), Ok(table));
}

#[test]
fn a_wrong_controller_entry_is_named() {
    let file = || serde_json::from_str::<Value>(CONTROLLER_JSON).unwrap();
    let taken = (0..)
        .find(|&action: &usize| file()["action"][3][action] == 1.0)
        .unwrap();
    let row = format!("/next/3/{taken}/5");
    for (pointer, value, expected) in [
        (
            "/start_node",
            json!(8),
            "start_node: node 8 is out of range".into(),
        ),
        (
            "/action/2",
            json!([0.5, 0.4, 0, 0, 0, 0, 0]),
            "action[2]: the probabilities sum to 0.9".into(),
        ),
        (
            &row,
            json!([1.0]),
            format!("next[3][{taken}][5]: has 1 entries, not 8"),
        ),
        (
            "/device/queue",
            json!(9),
            "action[0]: has 7 entries, not 10".into(),
        ),
        ("/device/slot_us", json!(0), "device: slot_us".into()),
        (
            "/device",
            json!(null),
            "device: this controller was solved for an abstract model".into(),
        ),
        ("/version", json!(9), "version:".into()),
    ] {
        let error = Controller::from_json(&with(file(), pointer, value))
            .and_then(|controller| controller.to_table());
        let message = error.unwrap_err().to_string();
        assert!(message.starts_with(&expected), "{message}");
    }
}
