//! Console logs, with all that a console prints between their lines.

use crate::support::*;
use dpm_log::{TimeJump, TimeUnit};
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
    assert_console("TIME [WARN ] slow (app src/main.rs:7)", UPTIMES, "app");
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

#[test]
fn what_comes_before_the_time_does_not_matter() {
    let zephyr = ["00:00:09.000,000", "00:00:10.500,000", "00:01:11.000,000"];
    let prompt = "\x1b[1;32mrak4631:~$ \x1b[m\x1b[11D\x1b[J[TIME] <inf> lora: sent";
    assert_console(prompt, zephyr, "lora");
    assert_console("uart:~$ gnss start 3[TIME] <inf> gnss: on", zephyr, "gnss");
    assert_console(
        "esp32s3> I (TIME) mqtt: sent",
        ["30", "1530", "62030"],
        "mqtt",
    );
    assert_console("[node 7] TIME door: open", DATED, "door");
    assert_console("gateway radio thread TIME door: open", DATED, "door");
    assert_console("INFO main t=TIME door: open", UPTIMES, "door");
    assert_console("TIME | INFO | door: open", DATED, "door");
    assert_console("TIME\tINFO\tsent", UPTIMES, "");
    assert_console("[TIME] gnss: fix at 12:00:07, 48.137154 N", UPTIMES, "gnss");
    assert_console("TIME:TX on 868100000 Hz", ["9s000", "10s500", "71s000"], "");
    assert_console("TIME INFO sample 1,2,3", UPTIMES, "");

    let tasks = [
        "<idle>-0",
        "Radio Rx Task 2-311",
        "kworker/u8:1-47",
        "irq/31-spi 0-88",
    ];
    let lines = (0..12).map(|row| {
        let (task, cpu, time) = (tasks[row % 4], row % 3, 90.0 + 0.25 * row as f64);
        format!("{task:>24} [00{cpu}] d.h1 {time:.6}: spi_message_start: len={row}\n")
    });
    let text = format!(
        "# TASK-PID CPU# |||| TIMESTAMP FUNCTION\n{}",
        String::from_iter(lines)
    );
    assert_times(
        &Vec::from_iter((0..12).map(|row| 0.25 * f64::from(row))),
        &[&text],
    );
}

/// A line for each of `count` rows, and the times of requests that come every `step_s`.
fn steady(count: u32, step_s: u32, line: impl Fn(u32) -> String) -> (String, Vec<f64>) {
    let seconds = || (0..count).map(|row| row * step_s);
    (
        seconds().map(|second| line(second) + "\n").collect(),
        seconds().map(f64::from).collect(),
    )
}

fn clock(second: u32) -> String {
    format!(
        "{:02}:{:02}:{:02}",
        second / 3_600,
        second / 60 % 60,
        second % 60
    )
}

#[test]
fn times_may_start_late() {
    let (text, expected) = steady(8, 7, |second| {
        format!("[2025-03-04 {}] app: sent", clock(second))
    });
    let before = "modem: waiting, signal 31\nBuilt Mar  1 2025 18:00:00\n".repeat(9_000);
    assert_times(&expected, &[&(before + &text)]);
}

#[test]
fn a_cut_line_moves_no_other() {
    let (text, expected) = steady(40, 5, |second| {
        format!("{}.250000 INFO sent", 86_000 + second)
    });
    let log = read(text.replace("\n86100.25", "\n00.25"), |_| {}).unwrap();
    assert_eq!(seconds(&log)[21..], expected[21..]);
    assert!(log.warnings[0].contains("garbled"));
    assert_refused(&[(&text[2..], "log.csv:2: the time leaps by 23.9 h")]);

    let (text, expected) = steady(9, 5, |second| {
        format!("[{}.000,000] <inf> a: b", clock(50_000 + second))
    });
    let overrun = text.replacen("<inf> a: b\n", "<inf> a: b\n[13:5", 3);
    assert_times(
        &expected,
        &[&format!("3:53:10.000,000] <inf> a: b\n{text}"), &overrun],
    );

    let (text, expected) = steady(9, 2, |second| {
        format!("{:08} [net] INFO: poll", 1_000 * second)
    });
    let text = text.replace("06000 [net] INFO", "06000ap] DEBUG");
    let found = times(&text, |o| o.time_unit = Some(TimeUnit::Milliseconds)).unwrap();
    assert_eq!(found, [&expected[..3], &expected[4..]].concat());
}

#[test]
fn an_uptime_may_gain_a_field_for_days() {
    for joint in [":", "d ", "d.", " days, "] {
        let (text, expected) = steady(60, 5_000, |second| match second / 86_400 {
            0 => format!("{}.125 INFO sent", clock(second)),
            days => format!("{days}{joint}{}.125 INFO sent", clock(second % 86_400)),
        });
        assert_times(&expected, &[&text]);
    }
}

#[test]
fn an_uptime_may_wrap_at_any_usual_width_and_rate() {
    for (bits, hertz, step_s) in [
        (32, 32_768, 900),
        (24, 32_768, 4),
        (32, 1_024, 30_000),
        (32, 1_000_000, 30),
        (32, 64_000_000, 1),
    ] {
        let micros = |second: u32| u64::from(second) * hertz % (1 << bits) * 1_000_000 / hertz;
        let zephyr = |second| {
            let (whole, part) = (micros(second) / 1_000_000, micros(second) % 1_000_000);
            format!(
                "[{}.{:03},{:03}] <inf> a: b",
                clock(whole as u32),
                part / 1_000,
                part % 1_000
            )
        };
        let defmt = |second| format!("{:.6} INFO sent", micros(second) as f64 / 1e6);
        for (text, expected) in [steady(400, step_s, zephyr), steady(400, step_s, defmt)] {
            for jump in [None, Some(TimeJump::Wrap)] {
                let found = times(&text, |o| o.time_jump = jump).unwrap();
                assert!(
                    (found[399] - expected[399]).abs() < 1e-4,
                    "{bits} bits at {hertz} Hz"
                );
            }
        }
    }
}

#[test]
fn two_clocks_are_refused_with_a_match_for_each() {
    let forms: [fn(u32) -> String; 5] = [
        |second| format!("I ({}) wifi: beacon", 1_000 * second + 40),
        |second| format!("I ({}.000) app: sent", clock(40_000 + second)),
        |second| {
            format!(
                "[2025-03-04 {}.000,000] <inf> app: sent",
                clock(40_000 + second)
            )
        },
        |second| format!("Mar  4 {} pi app: sent", clock(40_000 + second)),
        |second| format!("{second}.000000 INFO sent"),
    ];
    for (first, second) in (0..5).flat_map(|first| (0..first).map(move |second| (first, second))) {
        let ((one, short), (other, long)) =
            (steady(6, 3, forms[first]), steady(9, 4, forms[second]));
        let text = one + &other;
        let error = times(&text, |_| {}).unwrap_err();
        let found = error.split('\'').skip(1).step_by(2);
        let found = found.map(|pattern| times(&text, |o| o.pattern = Some(pattern.into())));
        assert_eq!(Vec::from_iter(found), [Ok(short), Ok(long)], "{error}");
    }

    let both = |second| {
        format!(
            "{}\n{}\n{}",
            forms[0](second),
            forms[1](second),
            forms[0](second + 1)
        )
    };
    let (text, expected) = steady(20, 9, both);
    assert_eq!(
        times(&text, |o| o.pattern = Some("sent".into())),
        Ok(expected)
    );
}

#[test]
fn a_clock_that_is_set_late_loses_no_line_and_adds_no_gap() {
    let (text, expected) = steady(12, 6, |second| match second {
        ..30 => format!("INFO  | ??:??:?? {second} [Router] sent"),
        _ => format!("INFO  | {} {second} [Router] sent", clock(61_000 + second)),
    });
    assert_refused(&[(&text, "--time-unit")]);
    assert_eq!(
        times(&text, |o| o.time_unit = Some(TimeUnit::Seconds)),
        Ok(expected)
    );

    let set = |second| if second < 30 { second } else { second + 61_000 };
    let (text, _) = steady(12, 6, |second| {
        format!("I ({}.000) app: sent", clock(set(second)))
    });
    assert_refused(&[(&text, "log.csv:6: the time leaps by 16.9 h")]);
    assert_eq!(
        times(&text, |o| o.time_jump = Some(TimeJump::Reboot)).unwrap()[11],
        60.0
    );
}

#[test]
fn a_running_number_is_not_the_time() {
    let (text, expected) = steady(9, 3, |second| {
        format!("{} {} [IP-task] sent", second / 3, 1_000 * second)
    });
    assert_eq!(times(&text, |o| o.tick_rate = Some(1e3)), Ok(expected));
}

#[test]
fn the_lines_of_managed_parts_need_no_flags() {
    let text = "\
        0.000100 INFO boot\n\
        9.100000 INFO dpm-use part=flash now=9100000us age=100000us service=40000us\n\
        └─ dpm_runtime::trace @ src/trace.rs:40\n\
        dpm-use part=modem now=64000000us age=62000000us service=500000us source=3 deadline=60000000us new=1\n\
        dpm-use part=modem now=65000000us age=0us service=5\n\
        [00:01:10.000,000] <inf> app: dpm-use part=modem now=70000000us age=0us urgent=1\r\n";
    let log = read(text, |_| {}).unwrap();
    assert_eq!(
        (seconds(&log), sources(&log)),
        (vec![0.0, 7.0, 68.0], vec!["3", "", ""])
    );
    assert_eq!(log.trace.part_names(), ["flash", "modem"]);
    assert_eq!(
        log.trace.request(0).service,
        Some(Duration::from_millis(500))
    );
    assert_eq!(log.trace.tags(0).deadline, Some(Duration::from_secs(60)));
    assert!(log.trace.request(2).urgent);
    assert_refused(&[(&text.repeat(2), "--time-jump reboot")]);
}
