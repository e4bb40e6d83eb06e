//! Dates, units, and clocks that jump.

use crate::support::*;
use dpm_log::{Options, TimeJump, TimeUnit};
use dpm_traits::Duration;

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
            "1.33500000000000000E+17\n1.33500000000000010E+17\n1.33500000600000000E+17\n",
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
fn a_signed_counter_is_followed_too() {
    assert_times(
        &[0.0, 2.0, 5.0, 9.0],
        &["millis\n2147480000\n2147482000\n-2147482296\n-2147478296\n"],
    );
    assert_times(
        &[0.0, 2.0, 5.0],
        &["4291.000000 INFO a\n4293.000000 INFO b\n1.032704 INFO c\n"],
    );
}

#[test]
fn a_time_that_goes_back_is_explained_by_the_user() {
    let sparse = "micros\n0\n2000000000\n3500000000\n705032704\n2705032704\n";
    let rebooted = "time_s\n2\n30\n45\n100\n3\n31\n50\n";
    assert_refused(&[
        (sparse, "log.csv:5: the time goes back"),
        (rebooted, "--time-jump reboot"),
        // These would fit 16 bits of milliseconds, or midnight.
        (
            "time_ms\n900\n20000\n41000\n63000\n800\n21000\n",
            "--time-jump",
        ),
        (
            "[00:00:01.000,000] <inf> a: b\n[14:00:00.000,000] <inf> a: b\n[00:00:01.000,000] <inf> a: b\n",
            "--time-jump",
        ),
        (
            "2000-01-01 00:00:05\n2000-01-01 00:19:00\n2000-01-01 00:00:04\n",
            "--time-jump",
        ),
        (
            "rst:0x1\nI (300) a: b\nrst:0x5 (DEEPSLEEP_RESET)\nI (301) a: b\n",
            "log.csv:3: the time goes back",
        ),
        (
            "I (300) a: b\nI (350) a: b\nI (301) a: b\nI (352) a: b\n",
            "--time-jump",
        ),
        (
            "[1970-01-01 00:00:09.000,000] a: b\n[1970-01-01 00:00:01.000,000] a: b\n",
            "--time-jump",
        ),
        (
            "1970-01-01 00:00:09\n2024-05-01 10:00:00\n2024-05-01 10:00:07\n",
            "as when a clock is set",
        ),
    ]);
    let with = |text, jump| times(text, |options| options.time_jump = Some(jump));
    assert_eq!(
        with(sparse, TimeJump::Wrap),
        Ok(vec![0.0, 2e3, 3.5e3, 5e3, 7e3])
    );
    assert_eq!(
        with(rebooted, TimeJump::Reboot),
        Ok(vec![0.0, 28.0, 43.0, 98.0, 101.0, 129.0, 148.0])
    );
    assert_eq!(
        with(rebooted, TimeJump::Sort),
        Ok(vec![0.0, 1.0, 28.0, 29.0, 43.0, 48.0, 98.0])
    );
}

#[test]
fn a_reboot_shows_in_the_lines_that_are_not_requests() {
    let text = "I (100) boot: up\nI (5000) app: tx\nI (100) boot: up\nI (7000) app: tx\n";
    let picked = |jump| {
        times(text, |o| {
            (o.pattern, o.time_jump) = (Some("tx".into()), jump)
        })
    };
    assert!(picked(None).unwrap_err().starts_with("log.csv:3:"));
    assert_eq!(picked(Some(TimeJump::Reboot)), Ok(vec![0.0, 7.0]));
}

#[test]
fn rows_that_are_only_out_of_order_are_sorted() {
    assert_times(
        &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0],
        &[
            "time_s\n3\n0\n5\n1\n4\n2\n",
            "time_s\n5\n4\n3\n2\n1\n0\n",
            "time_s\n0\n1\n3\n2\n4\n5\n",
            "1700000003\n1700000004\n1700000005\n1700000000\n1700000001\n1700000002\n",
            "t\n2024-05-01 10:00:03\n2024-05-01 10:00:04\n2024-05-01 10:00:05\n2024-05-01 10:00:00\n2024-05-01 10:00:01\n2024-05-01 10:00:02\n",
        ],
    );
    assert_times(
        &[0.0, 0.002, 1.0],
        &["I (9002) a: b\nI (9000) c: d\nI (10000) a: b\n"],
    );
}

#[test]
fn summer_time_is_settled_by_a_zone_or_an_offset() {
    let clocks = ["01:20", "01:50", "01:10", "02:00"];
    let log = |header: &str, offsets: [&str; 2]| {
        let rows = (0..4).map(|row| format!("2025-11-02 {}:00{}\n", clocks[row], offsets[row / 2]));
        format!("{header}\n{}", String::from_iter(rows))
    };
    let expected = [0.0, 1_800.0, 3_000.0, 6_000.0];
    assert_times(
        &expected,
        &[
            &log("time,utc_offset", [",-04:00", ",-05:00"]),
            &log("time,who,tz", [",a,-0400", ",b,-0500"]),
            &log("time,zone", [",EDT", ",EST"]),
        ],
    );
    let in_zone =
        |text: &str, zone: &str| times(text, |options| options.time_zone = Some(zone.into()));
    let new_york = "EST5EDT,M3.2.0,M11.1.0";
    for text in [
        log("time", ["", ""]),
        log("time,utc_offset", [",240", ",300"]),
    ] {
        assert_refused(&[(&text, "--time-zone")]);
        assert_eq!(in_zone(&text, new_york), Ok(expected.into()));
    }
    assert_eq!(
        in_zone("2025-03-09 01:59\n2025-03-09 03:00\n", new_york),
        Ok(vec![0.0, 60.0])
    );
    assert!(
        in_zone("2025-03-09 01:59\n2025-03-09 02:30\n", new_york)
            .unwrap_err()
            .contains("skipped")
    );
    assert!(
        in_zone("2025-03-09 01:59\n", "Mars/Olympus")
            .unwrap_err()
            .contains("not a zone")
    );
}

#[test]
fn a_leap_day_needs_the_year() {
    let text = "Feb 28 10:00:00 pi a: b\nMar  1 10:00:00 pi a: b\n";
    assert_refused(&[(text, "--year")]);
    for (year, days) in [(2023, 1.0), (2024, 2.0)] {
        assert_eq!(
            times(text, |o| o.year = Some(year)),
            Ok(vec![0.0, days * 86_400.0])
        );
    }
}

#[test]
fn whole_numbers_that_may_be_ticks_need_a_unit() {
    for text in [
        "time\n512\n544\n",
        "uptime\n0\n32\n",
        "time_cs\n0\n32\n",
        "[00000512] <inf> a: b\n[00000544] <inf> a: b\n",
    ] {
        assert_refused(&[(text, "--tick-rate")]);
        assert_eq!(
            times(text, |o| o.tick_rate = Some(32_768.0)),
            Ok(vec![0.0, 0.000_977])
        );
        assert_eq!(
            times(text, |o| o.time_unit = Some(TimeUnit::Milliseconds)),
            Ok(vec![0.0, 0.032])
        );
    }
}

#[test]
fn a_time_format_takes_any_other_spelling() {
    for (format, text) in [
        (
            "%Y|%j|%Hh%M",
            "n,when\n1,2024|031|23h59\n2,2024|032|00h01\n",
        ),
        ("%M:%S", "time\n12:10\n14:10\n"),
        ("%H%M%S", "time\n235900\n000100\n"),
        (
            "@%d.%m %H'%M",
            "Welcome\n@31.01 23'59 door: open\n@01.02 00'01 door: shut\n",
        ),
    ] {
        let settle = |options: &mut Options| options.time_format = Some(format.into());
        assert_eq!(times(text, settle), Ok(vec![0.0, 120.0]), "{text}");
    }
}

#[test]
fn a_date_that_cannot_be_read_is_not_dropped() {
    let late = "Mon,10:00:00\n".repeat(1_500) + "Wed,11:00:00\n";
    assert_refused(&[
        (
            "mai 11 09:41:40 pi a: b\nmai 14 10:00:00 pi a: b\n",
            "log.csv:2: each line's date changes",
        ),
        (
            "jour,time\n1 févr. 2024,10:00:00\n3 févr. 2024,11:00:00\n",
            "part of the time",
        ),
        (&format!("weekday,time\n{late}"), "log.csv:1502: column 1"),
    ]);
}
