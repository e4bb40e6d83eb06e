//! Logs as people save them give the right times, or an error that names the cause.

use dpm_log::{self as log, DateOrder, DecimalMark, Log, Options, Separator, TimeUnit};
use dpm_traits::Duration;
use proptest::prelude::*;
use std::io::{self, Read};

fn read(
    text: impl AsRef<[u8]>,
    settle: impl FnOnce(&mut Options),
) -> Result<Log, dpm_log::InputError> {
    let mut options = Options::default();
    settle(&mut options);
    log::read(text.as_ref(), "log.csv", &options)
}

fn seconds(log: &Log) -> Vec<f64> {
    log.trace
        .arrivals()
        .iter()
        .map(|arrival| arrival.as_secs_f64())
        .collect()
}

/// Checks every case, so that one run shows every failure.
#[track_caller]
fn assert_times(expected: &[f64], texts: &[&str]) {
    let results = texts.iter().map(|text| {
        (
            text,
            read(text, |_| {})
                .map(|log| seconds(&log))
                .map_err(|error| error.to_string()),
        )
    });
    let wrong: Vec<_> = results
        .filter(|(_, times)| times.as_deref() != Ok(expected))
        .map(|case| format!("{case:?}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    let results = cases.iter().map(|(text, cause)| {
        (
            text,
            cause,
            read(text, |_| {})
                .map(|log| seconds(&log))
                .map_err(|error| error.to_string()),
        )
    });
    let wrong: Vec<_> = results
        .filter(|(_, cause, result)| !result.as_ref().is_err_and(|error| error.contains(**cause)))
        .map(|case| format!("{case:?}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn separators_line_ends_and_decoration() {
    assert_times(
        &[0.0, 1.5, 62.0],
        &[
            "time_s\n10\n11.5\n72\n",
            "\u{feff}time_s\r\n10\r\n11.5\r\n72",
            "time_s\r10\r11.5\r\n\n  \n72\r\r",
            "\u{feff}time_s\n10\n11.5\n\u{feff}time_s\n72\n",
            "10\n11.5\n72\n",
            "time_s\n-10\n-8.5\n5.2e1\n",
            "time_s\n10\n11,5\n72\n",
            "time_s\n\"10,0\"\n\"11,5\"\n\"72,0\"\n",
            "time_s,\n10,\n11.5,\n72,\n,\n",
            "who;Time (s)\na, b;10\nb, c;11,5\nc, d;72\n",
            "sep=;\nwho;time_s\na;1.010,0\nb;1.011,5\nc;1.072,0\n",
            "who\ttime_s\na b\t1,010\nb\t1,011.5\nc\t1,072\n",
            "| who | time_s |\n|---|---|\n| a | 10 |\n| b | 11.5 |\n| c | 72 |\n",
            "# who  time [ms]\n  a   10000\n  b   11500\n  c   72000\n",
            "# time_s\n10\n11.5\n72\n",
            "\"who\", \"time_s\"\n\"a\", \"10\"\n\"b\", \"11.5\"\n\"c\", \"72\"\n",
            "time_s,tags\n10,a;1\n11.5,b;2\n72,c;3\n",
            "time_s,note\n10,\"two\nlines\"\n11.5,x, y\n72,5\" disk\n",
            "Time report\n\ntime_s\n10\n11.5\n72\n",
            "Door log, 2024\nExported,2024-09-07\nRows,3\n\nid,time_s\n1,10\n2,11.5\n3,72\n",
            "Timing,\ntime,who\nms,\n10000,a\n11500,b\n72000,c\n",
            "time\n10 s\n11500 ms\n1.2 min\n",
            "```csv\ntime_s\n10\n# restarted\ntime_s\n11.5\n72\n```\n",
            "who,time_s\na,10\nb,11.5\nc,72\nTotal,93.5\n",
            "time_s\n72\n10\n11.5\n",
            "7,10\n3,11.5\n9,72\n",
            "\"time_s\" \"who\"\n\"1\" 10 a\n\"2\" 11.5 b\n\"3\" 72 c\n",
            " time_s | who\n--------+----\n 10 | a\n 11.5 | b\n 72 | c\n(3 rows)\n",
            "time_s,volts\ns,V\n,Smp\n10,3\n11.5,4\n72,3\n",
        ],
    );
}

#[test]
fn utf_16_and_latin_1() {
    let text = "\u{feff}Zeit (µs)\tOrt\r\n0\tKöln\r\n1500000\tUlm\r\n";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let latin: Vec<u8> = text.chars().skip(1).map(|c| c as u8).collect();
    for bytes in [little, big, latin] {
        assert_eq!(seconds(&read(bytes, |_| {}).unwrap()), [0.0, 1.5]);
    }
}

#[test]
fn a_no_break_space_groups_thousands_in_latin_1() {
    let log = read(b"Temps (s);n\n999,5;a\n1\xa0001,0;b\n", |_| {}).unwrap();
    assert_eq!(seconds(&log), [0.0, 1.5]);
}

#[test]
fn consoles_put_the_time_in_brackets() {
    assert_times(
        &[0.0, 1.5, 62.0],
        &[
            "[ 9990.000000] usb: irq\n[ 9991.500000] usb: irq\n[10052.000000] usb: irq\n",
            "(1700000000.0) can0 1#AA\n(1700000001.5) can0 1#AB\n(1700000062.0) can0 1#AA\n",
            "1700000000.0: New client\n1700000001.5: New client\n1700000062.0: Client left\n",
        ],
    );
    let text = "I (300) app: rx\nI (1800) app: rx\n";
    let log = read(text, |o| o.time_unit = Some(TimeUnit::Milliseconds));
    assert_eq!(seconds(&log.unwrap()), [0.0, 1.5]);
}

#[test]
fn a_unit_in_the_title_is_obeyed_or_asked_about() {
    for (title, last) in [
        ("Time (mS)", 0.005),
        ("Time mSec", 0.005),
        ("time_msecs", 0.005),
        ("Time(uS)", 0.000_005),
        ("timeS", 5.0),
        ("Time (UTC)", 5.0),
    ] {
        assert_times(&[0.0, last], &[&format!("{title}\n2\n7\n")]);
    }
    for title in ["time (10 ms)", "time [m]", "Zeit in Minuten", "time_ticks"] {
        assert_refused(&[(&format!("{title}\n2\n7\n"), "--time-unit")]);
    }
    let in_ticks = read("time_s,work (10 ms)\n0,2\n", |o| {
        o.service_column = Some("2".into())
    });
    assert!(in_ticks.unwrap_err().to_string().contains("--service-unit"));
}

#[test]
fn part_of_a_time_is_not_taken_for_the_whole() {
    let packed: String = (10..40).map(|minute| format!("10{minute}07\n")).collect();
    assert_refused(&[
        (
            "tv_sec,tv_usec\n1700000000,5\n1700000009,71\n",
            "part of the time",
        ),
        (
            "time,ms\n2024-01-31 10:00:00,5\n2024-01-31 10:00:09,71\n",
            "part of the time",
        ),
        (
            "date,time\n2024-01-31,59:30.0\n2024-02-01,00:15.5\n",
            "log.csv:2: \"59:30.0\"",
        ),
        ("time\n59:30.0\n00:15.5\n", "has no hour"),
        ("Time (mm:ss)\n0:10\n1:30\n", "minutes and seconds"),
        ("time\n12:10\n41:30\n", "minutes and seconds"),
        ("time,n\n06:00-06:15,3\n06:15-06:30,4\n", "range of times"),
        (
            "time\n202401312359\n202402010004\n",
            "without their separators",
        ),
        (&packed, "without their separators"),
        (
            "time_ms,n\n1200,4\n3400,5\n35",
            "log.csv:4: the last row is cut short",
        ),
    ]);
    let dates = read("2024-01-31\n2024-02-02\n", |_| {}).unwrap();
    assert!(dates.warnings[0].contains("no time of day"));
}

#[test]
fn monitors_are_read_as_they_print() {
    for text in [
        "Linux 6.1.0 (pi) \t01/31/2024 \t_x86_64_\t(4 CPU)\n\n11:59:57 PM  tps  rtps\n11:59:58 PM  1.00  0.00\n\
         11:59:59 PM  0.00  0.00\n\n11:59:59 PM  tps  rtps\n12:00:00 AM  2.00  0.00\nAverage:  1.00  0.00\n",
        "procs ---io--- --timestamp--\n r b bi tps UTC\n 1 0 0 1 2024-01-31 23:59:58\n 1 0 0 0 2024-01-31 23:59:59\n 1 0 0 2 2024-02-01 00:00:00\n",
        "time_s,tps (per minute)\n0,60\n1,0\n2,120\n",
        "time_s,tps [1/h]\n0,3600\n1,0\n2,7200\n",
    ] {
        let log = read(text, |options| options.rate_column = vec!["tps".into()]);
        assert_eq!(seconds(&log.unwrap()), [0.0, 2.0, 2.5], "{text}");
        assert_refused(&[(text, "--rate-column")]);
    }
    assert_refused(&[(
        "time_s,load\n0,1 req/s\n1,0.5 req/s\n2,0 req/s\n",
        "--rate-column",
    )]);
}

#[test]
fn dates_and_clocks() {
    assert_times(
        &[0.0, 45.5, 43_230.0],
        &[
            "t\n2024-01-31T23:59:30Z\n2024-02-01T00:00:15.5Z\n2024-02-01T12:00:00Z\n",
            "t\n2024-01-31 23:59:30+01:00\n2024-01-31 18:00:15.5-0500\n2024-02-01 16:30:00 +05:30\n",
            "2024/01/31 23:59:30\n2024/02/01 00:00:15.4999996\n2024/02/01 12:00\n",
            "1/31/2024 11:59:30 PM\n2/1/2024 12:00:15.5 AM\n2/1/2024 12:00:00\u{202f}p.m.\n",
            "31/01/2024 23:59:30\n01/02/2024 00:00:15,5\n01/02/2024 12:00:00\n",
            "31.01.24 23.59.30\n01.02.24 00.00.15.5\n01.02.24 12.00.00\n",
            "31-Jan-2024 23:59:30\n01-FEB-2024 00:00:15.5\n1 February 2024 12:00\n",
            "when\n\"Wed, Jan 31, 2024 at 11:59:30 PM\"\n\"Feb 1, 2024 12:00:15.5 AM\"\n\"Feb 1, 2024 12:00 PM\"\n",
            "Wed Jan 31 23:59:30 CET 2024\nThu Feb  1 00:00:15.5 CET 2024\nThu Feb  1 13:00:00 CEST 2024\n",
            "20240131T235930\n20240201T000015.5\n20240201T120000\n",
            "n,time,x,date\n1,23:59:30,a,2024-01-31\n2,00:00:15.5,b,2024-02-01\n3,12:00:00,c,2024-02-01\n",
            "date,time,half\n20240131,11:59:30,PM\n20240201,12:00:15.5,AM\n20240201,12:00:00,PM\n",
            "date;time\n31.01.2024 00:00;23:59:30\n01.02.2024 00:00;00:00:15,5\n01.02.2024 00:00;12:00:00\n",
            "23:59:30\n00:00:15.5\n12:00:00\n",
            "Started,2024-01-31 09:00:00\n\n1,2024-01-31 23:59:30\n2,2024-02-01 00:00:15.5\n3,2024-02-01 12:00:00\n",
            "[00:00:00.500,250] <inf> rx\n[00:00:46.000,250] <inf> rx\n[12:00:30.500,250] <inf> tx\n",
            "Dec 31 23:59:30 pi door: open\nJan  1 00:00:15.5 pi door: shut, 3 s\nJan  1 12:00:00 pi door: open\n",
            "2024-01-31 23:59:30,000 INFO up\n2024-02-01 00:00:15,500 INFO down\n2024-02-01 12:00:00,000 WARN up\n",
            "a - - [31/Jan/2024:23:59:30 -0400] \"GET /\" 200 5\nb - - [01/Feb/2024:00:00:15.5 -0400] \"GET /a\" 200 7\nc - - [01/Feb/2024:12:00:00 -0400] \"GET /\" 404 -\n",
            "2024-01-31 23:59:30 -12\n2024-02-01 00:00:15.5 -9\n2024-02-01 12:00:00 -11\n",
            "1,2024-01-31 23:59:30\n2,2024-02-01 00:00:15.5\n3,2024-02-01 12:00:00\n",
            "Fecha;Hora\n31/01/2024;11:59:30 p. m.\n01/02/2024;12:00:15,5 a. m.\n01/02/2024;12:00:00 p. m.\n",
            "2024. 01. 31. 23:59:30\n2024. 02. 01. 0:00:15.5\n2024. 02. 01. 12:00:00\n",
            "2024年1月31日 23:59:30\n2024年2月1日 0:00:15.5\n2024年2月1日 12:00:00\n",
            "t\n=\"2024-01-31 23:59:30\"\n'2024-02-01 00:00:15.5\n'2024-02-01 12:00:00'\n",
            "2024-01-31T23:59:30+01:00[Europe/Paris]\n2024-02-01T00:00:15.5+01:00[Europe/Paris]\n2024-02-01T11:00Z[UTC]\n",
            "2024-01-31 23:59:30: door open\n2024-02-01 00:00:15.5: door shut\n2024-02-01 12:00:00: door open\n",
            "date,time,n\n20240131,235930,46\n20240201,000015.5,3\n20240201,120000,12\n",
            "t\n20240131235930.0\n20240201000015.5\n20240201120000.0\n",
            "exported,time_s\n2024-03-01 10:00:00,0\n2024-03-01 10:00:00,45.5\n2024-03-01 10:00:00,43230\n",
        ],
    );
}

#[test]
fn epoch_times_keep_their_microseconds() {
    assert_times(
        &[0.0, 0.000_001, 60.0],
        &[
            "1700000000\n1700000000.000001\n1700000060\n",
            "id,ts\n1,1700000000000\n2,1700000000000.001\n3,1700000060000\n",
            "1,1700000000000000\n2,1700000000000001\n3,1700000060000000\n",
            "time,latency\n1700000000000000000,4\n1700000000000001000,5\n1700000060000000000,6\n",
            "133500000000000000,w,3154132992\n133500000000000010,r,3154100000\n133500000600000000,w,3154139000\n",
            "638400000000000000\n638400000000000010\n638400000600000000\n",
        ],
    );
}

#[test]
fn a_late_row_settles_the_date_order() {
    let early = "03/02/2024 10:00:00\n".repeat(3_000) + "03/03/2024 10:00:00\n";
    let duration = |last: &str| read(early.clone() + last, |_| {}).unwrap().trace.duration();
    assert_eq!(duration("03/13/2024 10:00:00\n"), Duration::DAY * 11);
    assert_eq!(duration("13/03/2024 10:00:00\n"), Duration::DAY * 39);
    // On a single day the order cannot matter.
    assert_times(&[0.0, 60.0], &["03/02/2024 10:00\n03/02/2024 10:01\n"]);
}

#[test]
fn ambiguity_names_the_flag_that_settles_it() {
    type Case = (&'static str, &'static str, fn(&mut Options), f64);
    let cases: [Case; 10] = [
        (
            "01/02/2024 10:00\n02/02/2024 10:00\n",
            "--date-order dmy|mdy",
            |o| o.date_order = Some(DateOrder::Mdy),
            31.0 * 86_400.0,
        ),
        (
            "24/02/13 10:00\n24/02/14 10:00\n",
            "--date-order dmy|ymd",
            |o| o.date_order = Some(DateOrder::Ymd),
            86_400.0,
        ),
        (
            "time\n1000\n3500\n",
            "--time-unit",
            |o| o.time_unit = Some(TimeUnit::Milliseconds),
            2.5,
        ),
        (
            "time\n45246.25\n45246.75\n",
            "--time-unit s|d",
            |o| o.time_unit = Some(TimeUnit::Days),
            43_200.0,
        ),
        (
            "time_s\n1700000000000\n1700000001000\n",
            "--time-unit",
            |o| o.time_unit = Some(TimeUnit::Milliseconds),
            1.0,
        ),
        (
            "start,end\n2024-01-01 10:00,2024-01-01 10:05\n2024-01-01 11:00,2024-01-01 11:06\n",
            "--time-column",
            |o| o.time_column = vec!["End".into()],
            3_660.0,
        ),
        (
            "id,bytes\n1,0.5\n2,7.5\n",
            "--time-column",
            |o| o.time_column = vec!["2".into()],
            7.0,
        ),
        (
            "0,5\n3,25\n",
            "--separator none",
            |o| o.separator = Some(Separator::None),
            2.75,
        ),
        (
            "time_s;x\n1,250;a\n2,500;b\n",
            "--decimal",
            |o| o.decimal = Some(DecimalMark::Comma),
            1.25,
        ),
        (
            "time_s\n4\n999\n1.004\n",
            "--decimal",
            |o| o.decimal = Some(DecimalMark::Comma),
            1_000.0,
        ),
    ];
    for (text, flag, settle, duration) in cases {
        assert_refused(&[(text, flag)]);
        assert_eq!(
            read(text, settle).unwrap().trace.duration().as_secs_f64(),
            duration,
            "{text}"
        );
    }
}

#[test]
fn a_bad_row_gets_its_file_and_line() {
    assert_refused(&[
        ("time_s\nabc\n1\n2\n", "log.csv:2: \"abc\" is not a time"),
        ("time_s\n1\nabc\n2\n", "log.csv:3: \"abc\""),
        (
            "n/a,5,7\n1700000001,6,2\n1700000009,4,3\n",
            "log.csv:1: \"n/a\"",
        ),
        ("1\n\u{200e}2\n3\n", "log.csv:2: \"\\u{200e}2\""),
        ("1\nabc\n2\n", "log.csv:2: \"abc\""),
        ("time_s\nabc\n", "log.csv:2: \"abc\""),
        ("time_s\r\n1\r\n\r\n2\r\nNaN\r\n", "log.csv:5: \"NaN\""),
        ("time_s\r1\r\r2\rinf", "log.csv:5: \"inf\""),
        ("time_s\n1\n1e30\n", "log.csv:3: \"1e30\" is out of range"),
        ("time_s\n1\n#VALUE!\n", "log.csv:3:"),
        ("time_s,who\n,a\n1,b\n2,c\n", "log.csv:2: expected a time"),
        ("time_s,who\n1,\"a\nb\"\nx,c\n", "log.csv:4:"),
        (
            "time_s,who\n1,a\n2,\"b\n3,c\n",
            "log.csv:3: a quotation mark",
        ),
        (
            "time_s,who\n1,\"a\n2,b\n3,c\"\n9,d\n",
            "log.csv:2: a quotation mark",
        ),
        (
            "time_s,service_s\n1,2\n2,-1\n",
            "log.csv:3: \"-1\" is out of range",
        ),
        (
            "time_s,service_s\n1,2\n2,0,5\n9,1\n",
            "log.csv:3: the row has 3 cells",
        ),
        ("time_s,urgent\n1,no\n2,maybe\n", "log.csv:3: \"maybe\""),
        (
            "2024-02-28 10:00\n2024-02-30 10:00\n",
            "log.csv:2: \"2024-02-30 10:00\" is not a date",
        ),
        ("2024-02-28 10:00\n2024-02-28 25:00\n", "log.csv:2:"),
        ("13/01/2024 10:00\n01/13/2024 10:00\n", "log.csv:2:"),
        ("2024-02-28 10:00Z\n2024-02-28 11:00\n", "log.csv:2:"),
        (
            "17:00:00\n08:00:00\n",
            "log.csv:2: the time of day goes back",
        ),
    ]);
}

#[test]
fn files_that_are_not_logs_are_named_for_what_they_are() {
    assert_refused(&[
        ("", "empty"),
        ("time_s\n", "no data rows"),
        ("{\"t\": 1}\n", "JSON"),
        ("PK\x03\x04\0", "spreadsheet"),
        ("gap_s\n1\n2\n7\n", "no column of arrival times"),
        ("time_since_last_s\n1\n2\n7\n", "no column of arrival times"),
        ("Linux 6.1.0 (pi)\n\nDevice tps\nsda 1.00\n", "sar -b"),
        ("hour,minute\n1,5\n2,9\n", "part of the time"),
        ("day,time\n1,10:00:00\n3,11:00:00\n", "part of the time"),
        (
            "1.28166E+17\n1.28166E+17\n1.28167E+17\n",
            "lost their last digits",
        ),
    ]);
}

#[test]
fn nothing_is_skipped_or_assumed_silently() {
    let log = read("Door log\ntime\n5\n# note\n1\ntime\n9\nTotal\n", |_| {}).unwrap();
    assert_eq!(
        log.warnings,
        [
            "assumed that column 1 \"time\" is in seconds (see --time-unit)",
            "skipped 1 row above the data (line 1)",
            "skipped 1 row of comment (line 4)",
            "skipped 1 row repeating the header (line 6)",
            "skipped 1 row of totals (line 8)",
            "sorted the rows, which were out of order: the time goes back 1 time, by up to 4.00 s; \
             if the clock restarts there, split the log instead",
        ]
    );
    assert!(read("time_s\n0\n1\n", |_| {}).unwrap().warnings.is_empty());
}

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
fn regular_samples_are_not_taken_for_requests() {
    let samples = "time_s,n\n0,2\n10.2,0\n19.9,1\n30,0\n";
    assert_refused(&[
        (samples, "--count-column"),
        (
            "time_s,lane,n\n0,a,2\n0,b,1\n5,a,0\n5,b,1\n10,a,3\n10,b,3\n",
            "--rate-column",
        ),
    ]);
    assert_eq!(
        read(samples, |options| options.one_per_row = true)
            .unwrap()
            .trace
            .len(),
        4
    );
    let sparse: String = (0..40)
        .filter(|hour| hour % 3 > 0)
        .map(|hour| format!("{hour},1\n"))
        .collect();
    assert_refused(&[
        (&format!("time_h,n\n{sparse}"), "--count-column"),
        ("time_s,count\n0,5\n7,2\n", "--count-column"),
        (
            "time,1,2\n00:00,5,1\n00:15,7,2\n00:30,0,1\n",
            "column 3 \"2\"",
        ),
    ]);
    assert_times(
        &[0.0, 10.0, 20.0],
        &["time_s\n0\n10\n20\n", "time_s,service_s\n0,1\n10,1\n20,1\n"],
    );
}

#[test]
fn counts_are_spread_over_the_interval_that_they_start() {
    let log = read(
        "time_s,in,out\n20,0,1\n0,1,1\n10,0,0\n50,2,0\n",
        |options| options.count_column = vec!["in".into(), "3".into()],
    )
    .unwrap();
    assert_eq!(seconds(&log), [0.0, 5.0, 20.0, 50.0, 55.0]);
    assert_eq!(
        log.intervals
            .iter()
            .map(|interval| interval.rate())
            .collect::<Vec<_>>(),
        [0.2, 0.0, 1.0 / 30.0, 0.2]
    );

    let sparse = read("time_s,n\n0,2\n100,1\n", |options| {
        options.count_column = vec!["n".into()];
        options.interval = Some(Duration::from_secs(10));
    });
    assert_eq!(seconds(&sparse.unwrap()), [0.0, 5.0, 100.0]);
}

#[test]
fn rates_cover_the_interval_that_they_end_and_carry_fractions() {
    let by_rate = |options: &mut Options| options.rate_column = vec!["reads".into()];
    let monitor = "\"(PDH-CSV 4.0)\",\"\\\\pc\\% processor time\",\"\\\\pc\\disk reads/sec\"\n\
        \"06/29/2017 10:00:00.000\",\" \",\" \"\n\"06/29/2017 10:00:02.000\",\"5\",\"0.75\"\n\"06/29/2017 10:00:06.000\",\"7\",\"0.375\"\n";
    assert_eq!(seconds(&read(monitor, by_rate).unwrap()), [0.0, 2.0, 4.0]);

    let trickle: String = (0..30).map(|second| format!("{second},0.1\n")).collect();
    assert_eq!(
        seconds(&read(format!("time_s,reads\n{trickle}"), by_rate).unwrap()),
        [0.0, 10.0, 20.0]
    );
}

#[test]
fn limits_are_enforced_without_reading_on() {
    let endless_line = b"time_s\n1\n2\n".chain(io::repeat(b'7'));
    let error = log::read(endless_line, "log.csv", &Options::default()).unwrap_err();
    assert_eq!(error.line(), Some(4));
    assert!(error.to_string().contains("the limit is 1048576 bytes"));

    let error = read("time_s,n\n0,1e15\n1,1\n", |options| {
        options.count_column = vec!["n".into()]
    })
    .unwrap_err();
    assert!(error.to_string().contains("the limit is 20000000"));
}

/// Hands over its bytes a few at a time, as a pipe may.
struct Dribble<'a>(&'a [u8], usize);

impl Read for Dribble<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

#[test]
fn line_numbers_hold_far_into_a_piped_file() {
    let rows = 300_000;
    let text = format!("time_s\r\n{}oops\r\n", "1234567.123456\r\n".repeat(rows));
    let error = log::read(Dribble(text.as_bytes(), 7), "pipe", &Options::default()).unwrap_err();
    assert_eq!(error.line(), Some(rows as u64 + 2));
}

proptest! {
    /// Lines without quotes take a path of their own.
    #[test]
    fn quoting_changes_nothing(rows in prop::collection::vec(("[a-z+#!\\x0b é-]{0,20}", 0..u32::MAX), 3..20)) {
        let times = |quote: &str| {
            let lines: String = rows.iter().map(|(note, time)| format!("x,{quote}-{note}{quote},{time}.5\n")).collect();
            read(format!("kind,note,time_s\n{lines}"), |options| options.one_per_row = true).unwrap().trace
        };
        prop_assert_eq!(times(""), times("\""));
        prop_assert_eq!(times("").len(), rows.len());
    }

    #[test]
    fn any_mix_of_formats_gives_the_same_times(
        mut millis in prop::collection::vec(0..3_000_000_000i64, 2..30),
        separator in prop::sample::select(vec![",", ";", "\t", "|", " ", ", "]),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        format in prop::sample::select(vec!["%FT%T%.3fZ", "%F %T%.3f", "%d/%m/%Y %T%.3f", "%-m/%-d/%Y %-I:%M:%S%.3f %p", "%d %b %Y %T%.3f", "%s%.3f", "%s%3f"]),
        (has_header, has_title, time_first, quote) in any::<(bool, bool, bool, bool)>(),
    ) {
        // 2024-02-25T01:00:00Z, which settles the date order.
        let start = 1_708_822_800_000;
        millis[..2].copy_from_slice(&[0, 1_001]);
        millis.extend([2_500, 9_000, 70_000]);
        let line = |time: String, other: String| {
            let mut cells = if time_first { [time, other] } else { [other, time] };
            cells.iter_mut().filter(|_| quote).for_each(|cell| *cell = format!("\"{cell}\""));
            cells.join(separator) + line_end
        };
        let mut text = if has_title { format!("Gate 7 export{line_end}") } else { String::new() };
        text.extend(has_header.then(|| line("timestamp".into(), "id".into())));
        for (id, offset) in millis.iter().enumerate() {
            let time = jiff::Timestamp::from_millisecond(start + offset).unwrap();
            text += &line(time.strftime(format).to_string(), id.to_string());
        }
        millis.sort_unstable();
        let expected: Vec<_> = millis.iter().map(|&millis| millis as f64 / 1e3).collect();
        let times = read(&text, |options| options.one_per_row = true).map(|log| seconds(&log));
        prop_assert_eq!(times.map_err(|error| error.to_string()), Ok(expected), "{}", text);
    }
}

#[test]
fn a_counter_is_followed_through_its_overflows() {
    let arrivals = Vec::from_iter((0..400u64).map(|step| step * 700 + step * step % 613));
    let expected = Vec::from_iter(arrivals.iter().map(|&millis| millis as f64 / 1e3));
    for (title, per_milli, bits) in [("time_ms", 1, 16), ("micros", 1000, 24), ("millis", 1, 32)] {
        let modulus = 1u64 << bits;
        let rows = arrivals
            .iter()
            .map(|at| format!("{}\n", (modulus - 5000 + at * per_milli) % modulus));
        assert_times(
            &expected,
            &[&format!("{title}\n{}", String::from_iter(rows))],
        );
    }
    // These reach both ends of 16 bits, but are only out of order.
    assert_times(
        &[0.0, 20.0, 30.0, 65.0],
        &[
            "time_ms\n65000\n0\n30000\n20000\n",
            "time_ms\n65000\n30000\n20000\n0\n",
        ],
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
