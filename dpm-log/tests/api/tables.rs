//! Separators, headers, decoration and bad rows.

use crate::support::*;
use dpm_log::{self as log, DateOrder, DecimalMark, Options, Separator, TimeUnit};
use proptest::prelude::*;
use std::io::{self, Read};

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
            "time_ms,\n10000,\n11500,\n72000,\n",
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
            "log.csv:2: the time goes back by 9.00 h, which may be a new day",
        ),
    ]);
}

#[test]
fn files_that_are_not_logs_are_named_for_what_they_are() {
    assert_refused(&[
        ("", "empty"),
        ("time_s\n", "no data rows"),
        ("[{\"t\": 1}]\n", "jq -c"),
        ("{\n  \"t\": 1\n}\n", "jq -c"),
        (
            "Timestamp(ms),Current(uA)\n0,3\n0.01,4\n0.02,3\n",
            "`dpm measure`",
        ),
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
fn a_number_in_the_title_does_not_make_row_numbers_the_time() {
    let rows = (0..6).map(|row| format!("{row} 2024-02-25T13:00:{:02}Z\n", row * row));
    let log = read(
        format!("Gate 7 export\n{}", String::from_iter(rows)),
        |_| {},
    )
    .unwrap();
    assert_eq!(seconds(&log), [0.0, 1.0, 4.0, 9.0, 16.0, 25.0]);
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
            "sorted the rows, which were out of order: the time goes back 1 time, by up to 4.00 s",
        ]
    );
    assert!(read("time_s\n0\n1\n", |_| {}).unwrap().warnings.is_empty());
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
    #[test]
    fn quoting_changes_nothing(rows in prop::collection::vec(("[a-z+#!\\x0b é-]{0,20}", 0..100_000_000u32), 3..20)) {
        let times = |quote: &str| {
            let lines: String = rows.iter().map(|(note, time)| format!("x,{quote}-{note}{quote},{time}.5\n")).collect();
            read(format!("kind,note,time_s\n{lines}"), |options| options.time_jump = Some(log::TimeJump::Sort)).unwrap().trace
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
        // 2024-02-25T13:00:00Z. The day settles the date order, and no end of summer time repeats the hour.
        let start = 1_708_866_000_000;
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
