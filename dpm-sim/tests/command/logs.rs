//! The flags for logs, `dpm inspect` and `dpm measure`.

use crate::folder::{Folder, number};
use dpm_rl::ShadowQ;
use dpm_sim::device::Description;
use dpm_traits::{Command, Duration, Goal, Instant, PowerManager};
use tempfile::NamedTempFile;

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

#[test]
fn measure_writes_no_device_for_a_boot_and_a_floor() {
    let rows =
        (0..900).map(|row| format!("{row},{}\n", if row < 90 { 30_000 } else { 4 + row % 2 }));
    let folder = Folder::new();
    folder.write(
        "boot.csv",
        &format!("time_ms,current_uA\n{}", String::from_iter(rows)),
    );
    let error = folder.dpm("measure boot.csv --supply 3 --device-out modem.toml");
    assert!(error.unwrap_err().contains("no whole burst"));
    assert!(
        folder
            .dpm("run --device modem.toml --policy timeout:0")
            .unwrap_err()
            .contains("modem.toml")
    );
}

const RADIO: &str = r#"
idle = "10 mW"
busy = "50 mW"
service = "1 s"
[[sleep]]
power = "5 uW"
wake = { time = "2 s", energy = "60 mJ" }
"#;

#[test]
fn inspect_reads_a_snapshot_with_and_without_its_device() {
    let device = Description::read(RADIO.as_bytes(), "radio.toml")
        .unwrap()
        .device;
    let policy = ShadowQ::new(&device, Goal::price(0.0).unwrap());
    let mut manager = PowerManager::new(&device, policy, Instant::ZERO);
    for minute in 0..200 {
        let mut now = Instant::from_secs(60 * minute);
        manager.request(now).unwrap();
        if manager.poll(now) == Some(Command::Wake) {
            now += Duration::from_secs(2);
            manager.awake(now);
            assert_eq!(manager.poll(now), Some(Command::Serve));
        }
        manager.served(now + Duration::from_secs(1));
        now += Duration::from_secs(20);
        assert_eq!(manager.poll(now), Some(Command::Sleep(0)));
        manager.asleep(now);
    }
    let (mut page, file) = (vec![0xff; 8_192], NamedTempFile::new().unwrap());
    manager.save(&mut page).unwrap();
    std::fs::write(&file, &page).unwrap();

    let (folder, inspect) = (Folder::new(), format!("inspect {}", file.path().display()));
    let bare = folder.json(&inspect);
    assert_eq!([&bare["served"], &bare["sleep_cycles"]], [200, 200]);
    assert!(bare["energy_j"].is_null() && bare["learned"].is_null());
    folder.write("radio.toml", RADIO);
    let known = folder.json(&format!("{inspect} --device radio.toml"));
    assert!((number(&known["energy_j"]) - manager.stats().total_joules()).abs() < 1e-9);
    assert_eq!(known["states"][0]["time_s"], bare["states"][0]["time_s"]);
    let rule = manager.policy().explain(&manager.context()).rule;
    assert_eq!(
        known["learned"]["findings"][0],
        format!("At a price of 0 J/s, its rule is to {rule}.")
    );
    assert!(
        folder
            .dpm(&format!("{inspect} --device disk"))
            .unwrap_err()
            .contains("other figures")
    );

    page[40] ^= 1;
    std::fs::write(&file, &page).unwrap();
    assert!(folder.dpm(&inspect).unwrap_err().contains("corrupt"));
}

#[test]
fn inspect_finds_the_preset_and_the_policy_of_a_released_snapshot() {
    let samples = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../examples/every-policy/tests/samples"
    );
    for policy in ["shadow-q", "histogram", "oltp"] {
        let found = Folder::new().json(&format!("inspect {samples}/{policy}.bin"));
        assert_eq!(
            [&found["device"], &found["learned"]["policy"]],
            ["camera", policy]
        );
        assert!(found["format"] == 1 && number(&found["served"]) > 0.0);
    }
}
