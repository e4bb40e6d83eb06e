//! Console logs, with all that a console prints between their lines.

use crate::support::*;
use dpm_log::TimeUnit;
use dpm_traits::Duration;

const NOISE: [&str; 4] = [
    "System time not set, waiting\n*** Booting ***\nrst:0x1 (POWERON),boot:0x13\nload:0x3fff0030,len:1184\n",
    "      00 1f a2 b3 |....\n--- 3 messages dropped ---\n",
    "\0\0\n    at line 12, \"unclosed\n",
    "Done",
];

/// Checks that `line`, with each of `times` for TIME, gives 0, 1.5 and 62 s and this `tag`.
#[track_caller]
fn assert_console(line: &str, times: [&str; 3], tag: &str) {
    let [a, b, c] = times.map(|time| line.replace("TIME", time));
    let [banner, dump, garbage, end] = NOISE;
    let noisy = format!("{banner}\x1b[0;32m{a}\x1b[0m\n{dump}\0{b}\n{garbage}{c}\n{end}");
    for text in [
        format!("{a}\n{b}\n{c}\n"),
        noisy.replace('\n', "\r\n"),
        noisy,
    ] {
        let log = read(&text, |_| {}).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(
            (seconds(&log), sources(&log)),
            (vec![0.0, 1.5, 62.0], vec![tag; 3]),
            "{text}"
        );
    }
}

const DATED: [&str; 3] = [
    "2024-01-31 23:59:30.000000",
    "2024-01-31 23:59:31.500000",
    "2024-02-01 00:00:32.000000",
];
const CLOCKS: [&str; 3] = ["23:59:30.000", "23:59:31.500", "00:00:32.000"];
const UPTIMES: [&str; 3] = ["9.000000", "10.500000", "71.000000"];
const EPOCHS: [&str; 3] = [
    "1700000000.000000",
    "1700000001.500000",
    "1700000062.000000",
];

#[test]
fn zephyr() {
    let times = ["23:59:30.000,250", "23:59:31.500,250", "24:00:32.000,250"];
    assert_console("[TIME] <inf> net_mqtt: sent 1,2,3", times, "net_mqtt");
    assert_console("00> [TIME] <inf> app: up", times, "app");
    assert_console("uart:~$ [TIME] <dbg> gnss: fix: done", times, "gnss");
    assert_console(
        "[TIME,000] <inf> app: up",
        DATED.map(|time| &time[..23]),
        "app",
    );
}

#[test]
fn esp_idf_and_arduino() {
    let millis = ["30", "1530", "62030"];
    assert_console("I (TIME) wifi:state: run", millis, "wifi");
    assert_times(
        &[0.0, 0.0, 0.5],
        &["I (300) cpu_start: PRO\nI (0) cpu_start: APP\nI (800) app: up\n"],
    );
    assert_console("W (TIME) mqtt: retry", millis, "mqtt");
    assert_console("I (TIME) mqtt: sent", CLOCKS, "mqtt");
    assert_console("[ TIME][I][radio.cpp:12] send(): ok", millis, "radio.cpp");
    assert_console("TIME -> 23.5", CLOCKS, "");
}

#[test]
fn defmt() {
    assert_console(
        "TIME INFO  radio: sent\n└─ app::radio @ src/radio.rs:7",
        UPTIMES,
        "app::radio",
    );
    assert_console("TIME [WARN ] slow (app src/main.rs:7)", UPTIMES, "");
    assert_console(
        "TIME DEBUG tick",
        ["00:00:09.000", "00:00:10.500", "00:01:11.000"],
        "",
    );
}

#[test]
fn dmesg() {
    assert_console("[   TIME] usb 1-1: reset", UPTIMES, "usb");
    assert_console("<6>[TIME][    T1] mmc0: new card", UPTIMES, "mmc0");
    let iso = [
        "2024-01-31T23:59:30,000000",
        "2024-01-31T23:59:31,500000",
        "2024-02-01T00:00:32,000000",
    ];
    assert_console("TIME+01:00 spi0: done", iso, "spi0");
    let ctime = [
        "Wed Jan 31 23:59:30",
        "Wed Jan 31 23:59:31.5",
        "Thu Feb  1 00:00:32",
    ];
    assert_console("[TIME 2024] spi0: done", ctime, "spi0");
}

#[test]
fn candump_and_tcpdump() {
    assert_console("(TIME) can0 1A0#00FF", EPOCHS, "1A0");
    assert_console(" (TIME)  can0  2F1   [1]  07", DATED, "2F1");
    assert_console(
        "TIME IP 10.0.0.7.5 > 10.0.0.1.22: Flags [P.], seq 1:13, ack 1",
        CLOCKS,
        "IP",
    );
}

#[test]
fn syslog_and_logcat() {
    let times = ["Jan 31 23:59:30", "Jan 31 23:59:31.5", "Feb  1 00:00:32"];
    assert_console("TIME pi cron[71]: run", times, "cron");
    assert_console("<14>TIME pi door: open", times, "door");
    let iso = [
        "2024-01-31T23:59:30Z",
        "2024-01-31T23:59:31.5Z",
        "2024-02-01T00:00:32Z",
    ];
    assert_console("<165>1 TIME pi door - - - open", iso, "");
    let days = [
        "01-01 23:59:30.000",
        "01-01 23:59:31.500",
        "01-02 00:00:32.000",
    ];
    assert_console("TIME  712  730 I Wifi  : scan", days, "Wifi");
}

#[test]
fn servers_and_scripts() {
    let web = [
        "31/Jan/2024:23:59:30",
        "31/Jan/2024:23:59:31.5",
        "01/Feb/2024:00:00:32",
    ];
    assert_console(
        "a.example - - [TIME -0400] \"GET / HTTP/1.1\" 200 5",
        web,
        "",
    );
    let python = [
        "2024-01-31 23:59:30,000",
        "2024-01-31 23:59:31,500",
        "2024-02-01 00:00:32,000",
    ];
    assert_console("TIME - door - INFO - open", python, "door");
    assert_console("INFO  | TIME 35 radio: sent", CLOCKS, "radio");
    assert_console("TIME 1234 app: sent", DATED, "app");
    assert_console("TIME IP a > b, length 5", EPOCHS, "");
    assert_console("TIME: New client", EPOCHS, "");
    assert_console("[TIME] I (77) app: stamped by the host", DATED, "app");
}

#[test]
fn what_is_skipped_is_counted_and_the_tags_are_listed() {
    let text = "boot\n\x1b[0mI (5) adc: a\nI (9) net: b\n more\nI (12) net: c\n";
    assert_eq!(
        read(text, |_| {}).unwrap().warnings,
        [
            "removed colour codes or control bytes from 1 line (line 2)",
            "skipped 2 lines with no time (the first on line 1)",
            "every line with a time is a request; pick some with --match. The tags are net (2), adc (1)",
        ]
    );
}

#[test]
fn named_groups_are_columns() {
    let text = "I (0) app: tx modem in 500 ms\nI (700) app: idle\nI (2000) app: tx flash in 2 s\n";
    let log = read(text, |o| {
        o.pattern = Some(r"tx (?<part>\w+) in (?<deadline>.*)".into())
    })
    .unwrap();
    assert_eq!(seconds(&log), [0.0, 2.0]);
    assert_eq!(log.trace.part_names(), ["modem", "flash"]);
    assert_eq!(log.trace.tags(0).deadline, Some(Duration::from_millis(500)));

    let times = times("hello\nsent at=250 ok\nsent at=1750 ok\n", |options| {
        options.pattern = Some(r"at=(?<time>\d+)".into());
        options.time_unit = Some(TimeUnit::Milliseconds);
    });
    assert_eq!(times, Ok(vec![0.0, 1.5]));
}

#[test]
fn a_table_is_not_taken_for_a_console() {
    assert_refused(&[
        (
            "time who\n10:00:00 ann\nsoon bob\n10:00:09 ann\n",
            "log.csv:3:",
        ),
        (
            "2024-01-31 10:00:00 UTC,a\nsoon,b\n2024-01-31 10:00:09 UTC,c\n",
            "log.csv:2:",
        ),
    ]);
    assert_times(
        &[0.0, 7_200.0, 10_800.0],
        &[
            "1/31/2024 11:00:00 AM a\n1/31/2024 1:00:00 PM b\n1/31/2024 2:00:00 PM 5\n",
            "23:00:00 30/01/2024 a\n01:00:00 31/01/2024 b\n02:00:00 31/01/2024\n",
        ],
    );
    assert_times(
        &[0.0, 0.5],
        &["time_ms,line\n0,I (9) a: b\n500,I (10) a: b\n"],
    );
}
