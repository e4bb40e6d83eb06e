//! The flags for logs, `dpm inspect` and `dpm measure`.

use crate::folder::{Folder, number};

#[test]
fn a_log_for_several_parts_is_not_run_on_one_device_unasked() {
    let folder = Folder::new();
    folder.write("log.csv", "time_s,device\n0,modem\n7,flash\n90,modem\n");
    let run = "run log.csv --device disk --policy timeout:1";
    assert!(folder.dpm(run).unwrap_err().contains("--board"));
    for (flag, requests) in [("--merge-parts", 3), ("--only-part modem", 2)] {
        assert_eq!(folder.json(&format!("{run} {flag}"))["requests"], requests);
    }
    assert_eq!(folder.json("inspect log.csv")["parts"][1], "flash");
}

#[test]
fn inspect_names_the_timers_of_a_console() {
    let beats = (0..7_200).flat_map(|second| {
        let due = [("gnss", 60), ("meter", 97)]
            .into_iter()
            .filter(move |(_, period)| second % period == 0);
        due.map(move |(tag, _)| format!("I ({}) {tag}: report\n", 1_000 * second + 500))
    });
    let folder = Folder::new();
    folder.write("console.log", &String::from_iter(beats));
    let found = folder.json("inspect console.log");
    let timers = found["timers"].as_array().unwrap().iter();
    let timers = timers.map(|timer| {
        (
            timer["source"].as_str().unwrap(),
            number(&timer["period_s"]).round(),
        )
    });
    assert_eq!(Vec::from_iter(timers), [("gnss", 60.0), ("meter", 97.0)]);

    folder.write(
        "random.csv",
        &folder
            .dpm("generate poisson --mean-gap 60 --requests 3000")
            .unwrap(),
    );
    assert_eq!(
        folder.json("inspect random.csv")["timers"],
        serde_json::json!([])
    );
}

#[test]
fn measure_writes_what_the_other_commands_read() {
    let micro_amps = |ms: u32| match ms % 1_000 {
        500..510 => 4_000,
        510..515 => 9_000,
        515..600 => 1_000,
        _ => 3,
    };
    let rows = (0..3_000).map(|ms| format!("{ms},{}\n", micro_amps(ms)));
    let folder = Folder::new();
    folder.write(
        "ppk.csv",
        &format!("Timestamp(ms),Current(uA)\n{}", String::from_iter(rows)),
    );
    assert!(
        folder
            .dpm("inspect ppk.csv")
            .unwrap_err()
            .contains("dpm measure")
    );

    let found = folder.json(
        "measure ppk.csv --supply 3V --device-out radio.toml --log-out log.csv --plot fit.svg",
    );
    assert!((number(&found["measured_energy_j"]) - 1_554.3e-6).abs() < 1e-9);
    assert!((number(&found["simulated_energy_j"]) - 1_554.3e-6).abs() < 1e-7);
    assert_eq!(
        folder.read("log.csv"),
        "time_s,service_s\n0.500000,0.005000\n1.500000,0.005000\n2.500000,0.005000\n"
    );
    assert!(folder.read("fit.svg").contains("A typical burst"));
    assert_eq!(
        folder.json("run log.csv --device radio.toml --policy timeout:0")["sleep_cycles"],
        2
    );

    let error = folder
        .dpm("measure ppk.csv --supply 3V --log-out ppk.csv")
        .unwrap_err();
    assert!(error.contains("--force"));
}
