//! No flag overwrites a file that could be the user's own.

use crate::folder::Folder;

const FIT: &str = "fit log.csv --device camera --states 1 --restarts 1";
const SOLVE: &str = "solve fitted.json --device camera --price 3 --queue 2 --starts 1 --nodes 1";
const COMPARE: &str = "compare log.csv --device camera --price 1";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("log.csv", "time_s\n0\n3\n70\n200\n");
    folder.dpm(&format!("{FIT} -o fitted.json")).unwrap();
    folder
}

#[test]
fn each_output_replaces_what_it_wrote_and_nothing_else_unless_forced() {
    let folder = folder();
    let times = "time_s\n0.000000\n4.250000\n";
    let run = "run log.csv --device camera --policy always-on";
    let workload = "{\n  \"version\": 1,\n  \"slot_us\": 1000000";
    let page = "<!DOCTYPE html><html lang=\"en\"><head>";
    for (command, flag, name, users_own) in [
        (COMPARE, "--report", "page.html", page),
        (COMPARE, "--plot", "plot.svg", "<svg width=\"940\"></svg>"),
        (run, "--timeline", "states.csv", times),
        (FIT, "--output", "workload.json", workload),
        (FIT, "--rust", "workload.rs", "fn main() {}"),
        (FIT, "--sample", "sample.csv", times),
        (SOLVE, "--output", "plan.json", "{\"power\":[[2.0]]}"),
        (SOLVE, "--rust", "plan.rs", "/// A controller of ours.\n"),
        ("generate poisson", "--output", "times.csv", times),
    ] {
        let arguments = format!("{command} {flag} {name}");
        folder.write(name, users_own);
        let refusal = folder.dpm(&arguments).unwrap_err();
        assert!(refusal.contains("--force"), "{arguments}: {refusal}");
        assert_eq!(folder.read(name), users_own, "{arguments}");

        folder.dpm(&format!("{arguments} --force")).unwrap();
        assert_ne!(folder.read(name), users_own, "{arguments}");
        let has_header = name != "times.csv";
        assert_eq!(folder.dpm(&arguments).is_ok(), has_header, "{arguments}");
    }
}

#[test]
fn one_output_does_not_replace_another() {
    let folder = folder();
    assert!(folder.dpm(&format!("{SOLVE} -o fitted.json")).is_err());
    assert!(folder.dpm(&format!("{FIT} -o both --rust both")).is_err());
    assert_eq!(folder.read("both"), folder.read("fitted.json"));
}
