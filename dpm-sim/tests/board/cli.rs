//! `dpm run --board` and `dpm compare --board`, as a user runs them.

use crate::folder::{Folder, number};
use crate::setup::{DAY_S, SENSOR_ON_RAIL, assert_close, timers};

const RUN: &str = "run log.csv --board board.toml";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("board.toml", SENSOR_ON_RAIL);
    folder.write("log.csv", "time_s,part\n0,sensor\n100,sensor\n");
    folder
}

#[test]
fn a_run_gives_the_battery_life_each_part_and_the_timeline() {
    let folder = folder();
    let run = folder.json(&format!("{RUN} --policy timeout:10 --timeline t.csv"));
    let (rail_j, sensor_j) = (24.0 + 1.0 + 8.0, 40.0 + 100.0 + 30.0 + 15.0 * 3.0);
    let mean_power_w = 1.0 + (rail_j + sensor_j) / 107.0;
    let leak_w = 0.03 * 7_200.0 / (365.25 * 86_400.0);
    assert_close(number(&run["mean_power_w"]), mean_power_w, 1e-12);
    // Every 100 s: the rail idles for 23 s and cycles; the sensor wakes, serves, idles and rests.
    let steady_w = 1.0 + ((23.0 + 1.0 + 8.0) + (30.0 + 20.0 + 100.0 + 15.0 * 3.0)) / 100.0;
    assert_eq!(run["period_s"], 200.0);
    assert_close(number(&run["steady_power_w"]), steady_w, 1e-9);
    assert_close(
        number(&run["battery_life_s"]),
        7_200.0 / (steady_w + leak_w),
        1e-9,
    );
    let sensor = &run["parts"]["sensor"];
    assert_eq!(
        ["energy_j", "requests", "max_latency_s"].map(|key| number(&sensor[key])),
        [sensor_j, 2.0, 7.0]
    );
    assert_close(number(&sensor["shares"]["idling"]), 1.0 / steady_w, 1e-9);

    let timeline = folder.read("t.csv");
    assert!(
        timeline.starts_with("time_s,part,state\n0.000000,rail,idle\n0.000000,sensor,busy\n"),
        "{timeline}"
    );
    assert!(
        timeline.ends_with("107.000000,sensor,idle\n107.000000,rail,idle\n"),
        "{timeline}"
    );
    let text = folder.dpm(&format!("{RUN} --policy always-on")).unwrap();
    assert!(
        text.contains("repeats every 3.33 min") && text.contains("It leaves out"),
        "{text}"
    );
}

#[test]
fn a_device_file_is_found_beside_the_board_and_its_faults_name_both_files() {
    let (folder, elsewhere) = (folder(), tempfile::tempdir().unwrap());
    let write = |name, text: &str| std::fs::write(elsewhere.path().join(name), text).unwrap();
    let device = folder.dpm("devices disk").unwrap();
    write("b.toml", "[parts.sensor]\ndevice = 'own.toml'\n");
    write("own.toml", &device);
    let run = format!(
        "run log.csv --policy always-on --board {}",
        elsewhere.path().join("b.toml").display()
    );
    assert_close(number(&folder.json(&run)["mean_power_w"]), 2.0, 1e-12);

    write("own.toml", &device.replace("0.6 W", "6 W"));
    let error = folder.dpm(&run).unwrap_err();
    assert!(
        error.contains("b.toml:2: in ") && error.contains("own.toml:9: sleep.power"),
        "{error}"
    );
}

#[test]
fn what_cannot_be_done_is_refused_with_its_cause() {
    let folder = folder();
    folder.write("typo.csv", "time_s,part\n0,sensor\n5,senser\n");
    folder.write("mains.toml", "parts.sensor.device = 'disk'");
    for (arguments, named) in [
        ("run typo.csv --board board.toml --price 1", "typo.csv:3: "),
        ("run --board board.toml --price 1", "needs a log"),
        (RUN, "needs a goal"),
        (
            &format!("{RUN} --policy n-policy:3"),
            "rail: n-policy:3 holds",
        ),
        (&format!("{RUN} --mean-latency 3"), "a board's goal is"),
        (
            &format!("{RUN} --mean-power 1W"),
            "The best that it can do is a mean power of 1.77 W",
        ),
        (
            &format!("{RUN} --battery-life 100years"),
            "for a battery life of",
        ),
        (&format!("{RUN} --battery-life 3"), "with its unit"),
        (
            &format!("{RUN} --duration 99s"),
            "at least its span of 100 s",
        ),
        ("run --board solar --battery-life 1year", "has a harvest"),
        (&format!("{RUN} --device disk"), "cannot be used with"),
        (
            "compare log.csv --board mains.toml --battery-life 1year",
            "needs a battery",
        ),
        (
            "compare --device disk --battery-life 1year",
            "cannot be used with",
        ),
    ] {
        let error = folder.dpm(arguments).unwrap_err();
        assert!(error.contains(named), "{arguments}: {error}");
    }
}

#[test]
fn the_tracker_needs_no_files_and_lasts_as_long_as_it_is_asked_to() {
    let folder = Folder::new();
    let compared = folder.json("compare --board tracker --report page.html");
    let parts = compared["parts"].as_object().unwrap();
    let shares: f64 = parts.values().map(|part| number(&part["share"])).sum();
    assert_close(
        shares,
        1.0 - number(&compared["baseline_w"]) / number(&compared["steady_power_w"]),
        1e-9,
    );
    assert!(number(&compared["changes"][0]["days_added"]) > 30.0);
    assert!(compared["trace"].as_str().unwrap().contains("synthetic"));
    assert!(folder.read("page.html").contains("It leaves out"));

    folder.write("copy.toml", &folder.dpm("devices tracker").unwrap());
    let run = folder.json("run --board copy.toml --battery-life 2years");
    assert_close(
        number(&run["battery_life_s"]),
        2.0 * 365.25 * 86_400.0,
        0.01,
    );
    assert!(number(&run["mean_latency_s"]) < number(&compared["mean_latency_s"]));
}

#[test]
fn a_check_fails_on_a_missed_goal_or_deadline_or_a_lost_request() {
    let folder = folder();
    folder.write(
        "late.csv",
        "time_s,part,deadline_s\n0,sensor,\n100,sensor,1\n",
    );
    folder.write("crowd.csv", "time_s\n0\n0\n0\n50\n");
    folder.write(
        "small.toml",
        &format!("capacity = 1\n{}", folder.dpm("devices disk").unwrap()),
    );
    for (arguments, failure) in [
        (format!("{RUN} --policy timeout:0 --mean-power 3W"), None),
        (
            format!("{RUN} --policy always-on --mean-power 3W"),
            Some("over the goal"),
        ),
        (
            "compare log.csv --board board.toml --battery-life 50min".into(),
            None,
        ),
        (
            "run late.csv --board board.toml --policy timeout:0".into(),
            Some("1 deadline missed"),
        ),
        (
            "run crowd.csv --device small.toml --policy always-on".into(),
            Some("lost"),
        ),
        (
            "compare crowd.csv --device disk --mean-power 1mW".into(),
            Some("over the goal"),
        ),
    ] {
        assert!(folder.dpm(&arguments).is_ok(), "{arguments}");
        match (folder.dpm(&format!("{arguments} --check")), failure) {
            (Ok(_), None) => {}
            (Err(error), Some(failure)) if error.contains(failure) => {}
            (result, _) => panic!("{arguments}: {result:?}"),
        }
    }
}

#[test]
fn a_device_has_the_battery_life_of_its_long_run() {
    let folder = Folder::new();
    // The last of these is held for a day, in which nothing else is sent.
    let day = timers(
        DAY_S,
        &[
            (1_200, 0, "modem,status,,"),
            (7_200, 7_000, "modem,trace,86400,"),
        ],
    );
    folder.write("day.csv", &day);
    let compared =
        folder.json("compare day.csv --device nrf9160 --price 0 --battery 1Ah --duration 1day");
    let (wake_j, send_j) = (0.105 + 10.0 * 11.2e-3 * 3.7, 0.05 * 0.37);
    let power_w = 2.7e-6 * 3.7 + (72.0 * wake_j + 84.0 * send_j) / 86_400.0;
    assert_close(
        number(&compared["battery_life_s"]),
        13_320.0 / power_w,
        0.01,
    );
    assert_eq!(compared["recommended"], "timeout:0");
    assert!(number(&compared["flash_bytes"]) > 0.0);
}

#[test]
fn the_report_says_what_it_assumed_and_what_it_did_not_use() {
    let folder = Folder::new();
    let board = "supply = '3 V'\nbattery = { capacity = '1 Ah' }\nparts.radio.device = 'sx1262'";
    folder.write("board.toml", board);
    folder.write(
        "log.csv",
        "time_s,deadline_s,current_ma\n0,300,118\n1800,300,45\n",
    );
    let text = folder.dpm("compare log.csv --board board.toml").unwrap();
    for said in [
        "85% efficient",
        "only 2 requests for radio",
        "the deadline of the requests buys nothing",
        "current_ma",
    ] {
        assert!(text.contains(said), "{said}: {text}");
    }
}

#[test]
fn a_run_says_what_it_still_owes_and_a_comparison_where_to_start() {
    let folder = folder();
    let run = folder.json(&format!("{RUN} --policy always-on --mean-power 3W"));
    let owed_j = number(&run["energy_j"]) - 3.0 * number(&run["duration_s"]);
    assert_close(number(&run["owed_j"]), owed_j, 1e-12);

    let compared = folder.json("compare --board tracker --battery-life 2years");
    let price = number(&compared["steady_price"]);
    let printed = format!(".with_starting_price({:?})", price as f32);
    assert!(price > 0.0 && compared["rust"].as_str().unwrap().contains(&printed));
    let priced = folder.json(&format!("run --board tracker --price {price}"));
    assert_close(
        number(&priced["steady_power_w"]),
        number(&compared["steady_power_w"]),
        0.1,
    );
}

#[test]
fn the_solar_node_needs_no_files_and_never_goes_dark() {
    let folder = Folder::new();
    let compared = folder.json("compare --board solar --check --report page.html");
    assert_eq!(
        [number(&compared["dark_s"]), number(&compared["lost"])],
        [0.0; 2]
    );
    let classes = compared["parts"]["radio"]["classes"].as_array().unwrap();
    for class in classes {
        assert_eq!(number(&class["skipped"]) > 0.0, class["source"] == "live");
    }
    assert!(number(&compared["smallest_store_j"]) < 120.0 && compared["battery_life_s"].is_null());
    assert!(folder.read("page.html").contains("The charge over the run"));
}

#[test]
fn a_harvest_is_found_beside_the_board_and_its_faults_name_both_files() {
    let folder = folder();
    let board = SENSOR_ON_RAIL.replacen("\n\n", "\nharvest = { file = 'sun.csv', scale = 2 }\n", 1);
    folder.write("board.toml", &board);
    folder.write(
        "sun.csv",
        "time_s,power_w\n0,1\n500,-0.001\n1000,3\n1500,0\n",
    );
    let run = folder.json(RUN);
    assert_eq!(run["duration_s"], 2_000.0);
    assert_close(number(&run["harvested_j"]), 4_000.0, 1e-9);
    folder.write("sun.csv", "time_s,power_w\n0,1\n500,cloudy\n1000,3\n");
    let error = folder.dpm(RUN).unwrap_err();
    assert!(error.contains("board.toml:4: in sun.csv:3:"), "{error}");
}
