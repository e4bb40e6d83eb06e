//! What a row says besides its time, in tables and in JSON Lines.

use crate::support::*;
use dpm_log::{Options, TimeUnit};
use dpm_traits::{Activity, Demand, Duration};

#[test]
fn service_times_and_urgency_stay_with_their_rows() {
    let trace = read("Urgent,Service time (ms),time_s\nYes,,9\n0,1.5,2\n", |_| {})
        .unwrap()
        .trace;
    let fields: Vec<_> = trace
        .requests()
        .map(|request| (request.service, request.urgent))
        .collect();
    assert_eq!(
        fields,
        [(Some(Duration::from_micros(1_500)), false), (None, true)]
    );
}

#[test]
fn deadlines_sources_and_parts_stay_with_their_rows() {
    let text = "time_s,deadline_s,source,part\n9,,gps,modem\n2,1.5,7,flash\n";
    let trace = read(text, |_| {}).unwrap().trace;
    let fields = [0, 1].map(|index| {
        let tags = trace.tags(index);
        let part = &trace.part_names()[usize::from(tags.part.unwrap())];
        (
            tags.deadline,
            trace.source_name(tags.source.unwrap()).unwrap(),
            part.as_str(),
        )
    });
    assert_eq!(
        fields,
        [
            (Some(Duration::from_millis(1_500)), "7", "flash"),
            (None, "gps", "modem")
        ]
    );
}

#[test]
fn a_deadline_needs_a_unit() {
    let text = "time_s,deadline\n0,500\n";
    assert_refused(&[
        (text, "--deadline-unit"),
        ("time_s,deadline_s\n0,-1\n", "log.csv:2:"),
    ]);
    let log = read(text, |o| o.deadline_unit = Some(TimeUnit::Milliseconds)).unwrap();
    assert_eq!(log.trace.tags(0).deadline, Some(Duration::from_millis(500)));
}

#[test]
fn names_are_the_same_however_they_are_stored_and_safe_to_print() {
    let text =
        "time_s,source\n0,caf\u{e9}\n1,cafe\u{301}\n5,\x1b[31mcaf\u{e9}\x1b[0m\0\n6,a\u{202e}b\n";
    assert_eq!(
        sources(&read(text, |_| {}).unwrap()),
        ["café", "café", "café", "a\\u{202e}b"]
    );
}

#[test]
fn a_board_refuses_a_part_that_it_lacks() {
    let on_board = |text| times(text, |o| o.parts = vec!["modem".into(), "gnss".into()]);
    assert_eq!(
        on_board("I (0) modem: tx\nI (1000) gnss: fix\n"),
        Ok(vec![0.0, 1.0])
    );
    for (text, cause) in [
        (
            "time_s,part\n0,modem\n1,modme\n",
            "log.csv:3: the board has no part \"modme\"",
        ),
        (
            "time_s,device\n0,modem\n1,\n",
            "log.csv:3: the board has no part \"\"",
        ),
        ("time_s\n0\n", "--part-column"),
    ] {
        assert!(on_board(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn a_match_picks_the_rows_of_a_table() {
    let text = "time_s,event\n0,\"tx 1\"\nnever,boot\n4,rx\n9,tx 2\n";
    let log = read(text, |o| o.pattern = Some(r",tx (?<source>\d)$".into())).unwrap();
    assert_eq!(
        (seconds(&log), sources(&log)),
        (vec![0.0, 9.0], vec!["1", "2"])
    );
    for (pattern, cause) in [
        ("(", "is not a regex: unclosed group"),
        ("^$", "none that --match"),
    ] {
        assert!(
            times(text, |o| o.pattern = Some(pattern.into()))
                .unwrap_err()
                .contains(cause)
        );
    }
}

#[test]
fn json_fields_are_columns() {
    assert_times(
        &[0.0, 0.000_001, 60.0],
        &[
            "{\"ts\":1700000000000000000}\n{\"ts\":1700000000000001000}\n\n{\"x\":[1],\"ts\":1700000060000000000}\n",
            "{\"at\":{\"time\":\"2024-01-31T10:00:00Z\"}}\r\n{\"at\":{\"time\":\"2024-01-31T10:00:00.000001Z\"}}\r\n{\"at\":{\"time\":\"2024-01-31T11:01:00\\u002b01:00\"}}",
        ],
    );
    assert_refused(&[
        (
            "{\"time_s\":1}\n{\"time_s\":\n",
            "log.csv:2: the line is not one JSON object",
        ),
        (
            "{\"time_s\":1}\n{\"time_s\":2}\n{\"note\":\"x\"}\n",
            "log.csv:3: expected a time",
        ),
    ]);

    let early = "{\"time_s\":0,\"mqtt\":{\"topic\":\"a\"}}\n".repeat(1_500);
    let text = early + "{\"time_s\":5,\"deadline_s\":2,\"mqtt\":{\"topic\":\"b\"}}\n";
    let by = |column: &str| {
        read(&text, |o: &mut Options| {
            o.source_column = Some(column.into())
        })
    };
    let log = by("topic").unwrap();
    assert_eq!(sources(&log)[1_499..], ["a", "b"]);
    assert_eq!(log.trace.tags(1_500).deadline, Some(Duration::from_secs(2)));
    assert!(
        by("topci")
            .unwrap_err()
            .to_string()
            .contains("no row has a source")
    );
}

#[test]
fn a_column_of_currents_or_energies_is_named_as_unused() {
    let text = "time_s,rssi,tx_power_dbm,Charge (mC)\n0,-90,14,31\n7,-80,14,29\n90,-95,20,55\n";
    let log = read(text, |_| {}).unwrap();
    assert_eq!(log.unused_draws, ["Charge (mC)"]);
    assert!(log.warnings[0].starts_with("did not use column 4"));
}

#[test]
fn activities_and_optional_work_reach_the_demand() {
    let receive = Activity::of::<1>();
    for text in [
        "time_s,activity,optional\n9,,\n2,rx,true\n5,tx,0\n",
        "{\"time_s\":2,\"activity\":\"rx\",\"optional\":true}\n{\"time_s\":5,\"activity\":\"tx\"}\n{\"time_s\":9}\n",
        "dpm-use part=a now=8us age=6us activity=rx optional=1\ndpm-use part=a now=9us age=4us activity=tx\ndpm-use part=a now=9us age=0us\n",
    ] {
        let trace = read(text, |_| {}).unwrap().trace;
        assert_eq!(trace.activity_names(), ["rx", "tx"]);
        let trace = trace.with_activities(|_, name| (name == "rx").then_some(receive));
        let demands = [0, 1, 2].map(|index| trace.demand(index));
        let optional = Demand::NORMAL.with_activity(receive).optional();
        assert_eq!(demands, [optional, Demand::NORMAL, Demand::NORMAL]);
    }
    assert_refused(&[("time_s,optional\n0,1\n1,perhaps\n", "log.csv:3:")]);
}
