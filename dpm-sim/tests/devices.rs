//! Device files give the right figures, or an error that names the key and its line; and the
//! simulator does what they say.

use dpm_policies::{AlwaysOn, FixedTimeout};
use dpm_sim::device::{CAMERA, DISK, Description, FOUR_STATE, PRESETS};
use dpm_sim::log::{self, Request, Tags, TraceBuilder};
use dpm_sim::{Outcome, Scenario, Trace};
use dpm_traits::{Duration, Instant};
use std::io;

/// A file of version 1 with every key. It must go on being read.
const RADIO: &str = r#"version = 1
name = "radio"
supply = "3 V"
idle = "320 µA"
busy = "33 mW"
service = 0.001
capacity = 16
rating = { cycles = 50_000, lifetime = "5 years" }
deepens_asleep = true

[[sleep]]
name = "light"
power = "26uA"
wake = { time = "130 us", power = "8 mA" }

[[sleep]]
power = "900 nA"
entry = { time = "1 ms", energy = "2 uJ" }
wake.time = "1.5 ms"
wake.energy = "2 uC"
"#;

/// A part with everything that makes one less than ideal.
const RECEIVER: &str = r#"supply = "2 V"
idle = "10 mA"
busy = "10 mA"
service = "1 s"
tail = "10 s"
transition_timeout = "30 min"
back_off = { first = "2 s", longest = "1 h" }

[[sleep]]
power = "30 uA"
min_time = "25 s"
upkeep = { every = "1 h", energy = "50 mC" }
wake = [
    { time = "1 s", power = "13 mA" },
    { after = "4 h", time = "29 s", power = "13 mA" },
]
"#;

fn read(text: impl AsRef<[u8]>) -> Result<Description, String> {
    Description::read(text.as_ref(), "radio.toml").map_err(|error| error.to_string())
}

#[test]
fn datasheet_units_become_si() {
    let Description {
        name,
        device,
        state_names,
        capacity,
        ..
    } = read(RADIO).unwrap();
    assert_eq!(
        (name.as_str(), capacity, device.cycles_per_day()),
        ("radio", Some(16), Some(27))
    );
    assert_eq!(state_names, ["light", "s2"]);
    assert_eq!(
        [device.idle_power(), device.busy_power()].map(|power| power.as_watts()),
        [960e-6, 33e-3]
    );
    let [light, deep] = device.sleep_states() else {
        panic!("two states")
    };
    assert_eq!(
        [light.wake, deep.entry, deep.wake].map(|step| step.energy.as_joules()),
        [3.12e-6, 2e-6, 6e-6]
    );
    assert_eq!(
        (deep.power.as_picowatts(), deep.wake.time.as_micros()),
        (2_700_000, 1_500)
    );
}

#[test]
fn windows_editors_change_nothing() {
    let saved = format!("\u{feff}{}", RADIO.replace('\n', "\r\n"));
    assert_eq!(read(&saved), read(RADIO));
    assert_eq!(
        read(
            saved
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        ),
        read(RADIO)
    );
}

#[test]
fn every_preset_reads_and_the_constants_agree() {
    for (name, text) in PRESETS {
        assert_eq!(read(text).unwrap().name, *name);
    }
    for (name, constant) in [
        ("camera", &CAMERA),
        ("disk", &DISK),
        ("four-state", &FOUR_STATE),
    ] {
        assert_eq!(Description::preset(name).unwrap().device, *constant);
    }
}

#[test]
fn faults_name_the_key_and_line() {
    for (from, to, expected) in [
        (
            "version = 1",
            "version = 2\nfins = 3",
            "radio.toml: the file has version 2",
        ),
        ("supply = \"3 V\"", "", ":4: idle is a current"),
        ("3 V", "0 V", ":3: supply must be more"),
        ("\"320 µA\"", "0.00032", ":4: idle needs its unit"),
        ("\"320 µA\"", "320 uA", ":4: "),
        (
            "320 µA",
            "320 ms",
            ":4: idle: \"320 ms\" has the wrong unit",
        ),
        ("33 mW", "3,3 mW", ":5: busy: \"3,3 mW\" has a comma"),
        ("33 mW", "33 uW", ":5: busy must be at least the idle power"),
        ("busy = \"33 mW\"", "", "missing field `busy`"),
        ("0.001", "nan", ":6: service"),
        ("0.001", "-1", ":6: service: \"-1\" is negative"),
        (
            "capacity = 16",
            "capacty = 16",
            ":7: unknown field `capacty`",
        ),
        ("capacity = 16", "capacity = 0", ":7: capacity"),
        ("\"5 years\"", "5", ":8: rating.lifetime"),
        (
            "26uA",
            "26 mA",
            ":13: sleep.power must be less than the idle power",
        ),
        (
            ", power = \"8 mA\"",
            "",
            ":14: wake needs either a power or an energy",
        ),
        ("light", "s2", ":16: two sleep states are named"),
    ] {
        let error = read(RADIO.replace(from, to)).unwrap_err();
        assert!(error.contains(expected), "{to}: {error}");
    }
}

#[test]
fn an_endless_file_is_refused() {
    let error = Description::read(io::repeat(b'#'), "zero").unwrap_err();
    assert!(error.to_string().contains("the limit is 65536 bytes"));
}

#[test]
fn the_keys_of_real_parts_reach_the_device() {
    let device = read(RECEIVER).unwrap().device;
    let secs = Duration::from_secs;
    assert_eq!((device.tail(), device.min_time(0)), (secs(10), secs(25)));
    assert_eq!(device.transition_timeout(), secs(1_800));
    assert_eq!(device.custom_back_off(), Some((secs(2), secs(3_600))));
    assert_eq!(device.upkeep_over(0, secs(7_300)).as_joules(), 0.2);
    let wakes = [14_399, 14_400].map(|slept| device.wake_after(0, secs(slept)));
    assert_eq!(
        wakes.map(|wake| (wake.time, wake.energy.as_joules())),
        [(secs(1), 0.026), (secs(29), 0.754)]
    );
}

#[test]
fn faults_in_the_keys_of_real_parts_name_their_line() {
    for (from, to, expected) in [
        ("\"10 s\"", "\"10 mA\"", ":5: tail: "),
        ("30 min", "20 s", ":6: transition_timeout must exceed"),
        ("\"2 s\"", "\"2 h\"", ":7: back_off must"),
        ("25 s", "-25 s", ":11: min_time: "),
        ("every = \"1 h\"", "every = 0", ":12: upkeep "),
        (
            "energy = \"50 mC\"",
            "power = 1",
            ":12: unknown field `power`",
        ),
        (
            "\"29 s\"",
            "\"0.5 s\"",
            ":13: a wake with an after must take no less",
        ),
        (
            "{ time = \"1 s\"",
            "{ after = 5, time = 1",
            ":14: the first wake",
        ),
        ("after = \"4 h\", ", "", ":15: each wake but the first"),
        ("4 h", "4 V", ":15: wake.after: "),
        (
            "min_time = \"25 s\"",
            "entry = { after = 1, time = 0 }",
            ":11: only a wake",
        ),
    ] {
        let error = read(RECEIVER.replace(from, to)).unwrap_err();
        assert!(error.contains(expected), "{to}: {error}");
    }
    let (start, _) = RECEIVER.split_once("wake = ").unwrap();
    let error = read(format!("{start}wake = []")).unwrap_err();
    assert!(error.contains(":13: wake needs at least one"), "{error}");
}

/// A part with a refresh, and activities that are not in the order of the alphabet.
const TRACKER: &str = r#"supply = "2 V"
idle = "1 mA"
busy = "10 mA"
service = "1 s"

[activities.transmit]
busy = "50 mA"
service = "2 s"

[activities."Receive now"]
busy = "4 mA"
service = "100 ms"

[[sleep]]
power = "0 uA"
wake = { time = "1 s", power = "10 mA" }
refresh = { every = "4 h", time = "30 s", power = "20 mA" }
"#;

#[test]
fn activities_are_numbered_as_the_file_lists_them() {
    let tracker = read(TRACKER).unwrap();
    assert_eq!(tracker.activity_names, ["transmit", "Receive now"]);
    let costs = tracker.device.activities().iter();
    let found = Vec::from_iter(costs.map(|it| (it.busy.as_watts(), it.service.as_secs_f64())));
    assert_eq!(found, [(0.1, 2.0), (0.008, 0.1)]);
    assert!(
        tracker
            .to_c()
            .contains("#define RADIO_DEVICE_RECEIVE_NOW 2\n")
    );
}

#[test]
fn faults_in_a_refresh_or_an_activity_name_their_line() {
    let three_more =
        ["a", "b", "c"].map(|name| format!("[activities.{name}]\nbusy = '1 W'\nservice = 1\n"));
    for (from, to, expected) in [
        (
            "\"4 mA\"",
            "\"0.5 mA\"",
            ":11: the activity \"Receive now\" must draw at least",
        ),
        (
            "100 ms",
            "100 mA",
            ":12: service of the activity \"Receive now\": ",
        ),
        (
            "[[sleep]]",
            &(three_more.concat() + "[[sleep]]"),
            ":21: a device can have at most four",
        ),
        ("\"4 h\"", "0", ":17: refresh must have an interval"),
        ("30 s", "0.5 s", ":17: refresh must take no less"),
        (
            ", power = \"20 mA\"",
            "",
            ":17: refresh needs either a power or an energy",
        ),
    ] {
        let error = read(TRACKER.replace(from, to)).unwrap_err();
        assert!(error.contains(expected), "{to}: {error}");
    }
}

#[test]
fn the_receiver_loads_an_ephemeris_every_four_hours_however_often_it_is_used() {
    let arrivals = Vec::from_iter((0..=14 * 86_400).step_by(120));
    let receiver = Description::preset("sam-m8q").unwrap();
    let (_, text) = PRESETS.iter().find(|(name, _)| *name == "sam-m8q").unwrap();
    let always_hot = read(text.replace("refresh = ", "# ")).unwrap();
    let [with, without] = [receiver, always_hot].map(|it| sleep_at_once(&it, &arrivals).totals);
    let more_w = (with.energy_j - without.energy_j) / (14.0 * 86_400.0);
    assert!(
        (more_w / (28.0 * 0.096 / 14_400.0) - 1.0).abs() < 0.03,
        "{more_w}"
    );
}

fn sleep_at_once(description: &Description, arrivals_s: &[u64]) -> Outcome {
    let trace = Trace::from_arrivals(arrivals_s.iter().map(|&secs| Instant::from_secs(secs)));
    Scenario::new(&description.device, &trace).run(FixedTimeout::new(Duration::ZERO))
}

#[test]
fn a_real_part_pays_for_its_tail_its_minimum_time_its_upkeep_and_its_late_wake() {
    // Asleep from 11 s to 36 s, and from 48 s for five hours and more.
    let outcome = sleep_at_once(&read(RECEIVER).unwrap(), &[0, 20, 20_048]);
    let awake_j = (3.0 + 2.0 * 10.0) * 0.02 + (1.0 + 29.0) * 0.026;
    let asleep_j = (25.0 + 20_000.0) * 60e-6 + 5.0 * 0.1;
    assert!(
        (outcome.totals.energy_j - awake_j - asleep_j).abs() < 1e-9,
        "{outcome:?}"
    );
    assert_eq!(outcome.totals.latency_s, 1.0 + 18.0 + 30.0);
}

#[test]
fn one_message_costs_what_the_manual_says() {
    for (preset, expected_j) in [
        ("nrf9160", 0.54),
        ("nrf9160-rai", 0.12),
        ("nrf9160-nb-iot", 0.62),
    ] {
        let modem = Description::preset(preset).unwrap();
        let [two_j, three_j] =
            [&[0, 60][..], &[0, 60, 120]].map(|log| sleep_at_once(&modem, log).totals.energy_j);
        assert!(
            (three_j - two_j - expected_j).abs() < 0.005,
            "{preset}: {}",
            three_j - two_j
        );
    }
}

#[test]
fn the_nrf24l01_settles_before_every_packet() {
    let radio = Description::preset("nrf24l01").unwrap().device;
    let outcome = Scenario::new(&radio, &Trace::from_arrivals([Instant::ZERO])).run(AlwaysOn);
    assert_eq!(outcome.max_latency, Duration::from_micros(130 + 165));
}

#[test]
fn service_is_urgent_first_then_by_deadline_then_by_arrival_and_misses_are_counted() {
    let csv = "time_s,source,deadline_s,urgent\n0,a,,0\n0.1,b,,0\n0.2,c,9,0\n0.3,d,1,0\n0.4,e,,1\n0.5,f,,0\n";
    let trace = log::read(csv.as_bytes(), "log", &log::Options::default())
        .unwrap()
        .trace;
    let outcome = Scenario::new(&CAMERA, &trace).run(AlwaysOn);
    let classes = outcome.classes.iter().map(|class| {
        let name = trace.source_name(class.source.unwrap()).unwrap();
        (name, class.max_latency.as_micros() / 100_000, class.missed)
    });
    let expected = [
        ("a", 10, 0),
        ("b", 49, 0),
        ("c", 38, 0),
        ("d", 27, 1),
        ("e", 16, 0),
        ("f", 55, 0),
    ];
    assert_eq!(
        (Vec::from_iter(classes), outcome.missed),
        (expected.to_vec(), 1)
    );
}

#[test]
fn a_source_with_ever_new_deadlines_has_one_class_for_them() {
    let mut builder = TraceBuilder::default();
    for secs in 0..100 {
        let tags = Tags {
            deadline: (secs % 2 == 1).then_some(Duration::from_secs(secs)),
            ..Tags::default()
        };
        builder.push_tagged(Request::at(Instant::from_secs(secs)), tags);
    }
    let classes = Scenario::new(&CAMERA, &builder.finish())
        .run(AlwaysOn)
        .classes;
    let found = classes
        .iter()
        .map(|class| (class.served, class.deadline, class.longest_deadline));
    let [shortest, longest] = [1, 99].map(|secs| Some(Duration::from_secs(secs)));
    assert_eq!(
        Vec::from_iter(found),
        [(50, None, None), (50, shortest, longest)]
    );
}
