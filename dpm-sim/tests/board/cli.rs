//! `dpm run --board` and `dpm compare --board`, as a user runs them.

use crate::folder::{Folder, number};
use crate::setup::{SENSOR_ON_RAIL, assert_close};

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
    assert_close(
        number(&run["battery_life_s"]),
        7_200.0 / (mean_power_w + leak_w),
        1e-12,
    );
    let sensor = &run["parts"]["sensor"];
    assert_eq!(
        ["energy_j", "requests", "max_latency_s"].map(|key| number(&sensor[key])),
        [sensor_j, 2.0, 7.0]
    );
    assert_close(
        number(&sensor["shares"]["idling"]),
        100.0 / (107.0 * mean_power_w),
        1e-12,
    );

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
        text.contains("under an hour") && text.contains("It leaves out"),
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
            "The best that it can do is a mean power of 1.92 W",
        ),
        (
            &format!("{RUN} --battery-life 100years"),
            "for a battery life of",
        ),
        (&format!("{RUN} --battery-life 3"), "with its unit"),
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
        1.0 - number(&compared["baseline_w"]) / number(&compared["mean_power_w"]),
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
