//! How fast each kind of log is read. It is timed by CPU time, which holds on a busy machine.

use cpu_time::ThreadTime;
use dpm_log::Options;
use jiff::Timestamp;
use std::process::ExitCode;

const ROWS: i64 = 300_000;
const ROUNDS: usize = 5;

/// The least speed, in millions of rows a second.
const TARGET: f64 = 1.0;

/// A name, a header, and a row as a `strftime` pattern.
const FORMATS: [(&str, &str, &str); 17] = [
    ("seconds", "time_s\n", "%s%.6f\n"),
    ("service", "time_s,service_s,urgent\n", "%s%.3f,0.%M%S,0\n"),
    ("iso", "timestamp,in,out\r\n", "%F %T%.6f,%M%S,%S\r\n"),
    ("iso-offset", "timestamp\n", "%FT%T%.3f+02:00\n"),
    (
        "us-12-hour",
        "id,mph,when\n",
        "5000,%S,%-m/%-d/%Y %-I:%M:%S%.1f %p\n",
    ),
    ("quoted", "", "\"%m/%d/%Y %T%.3f\",\"%S.%M\",\"ok\"\r\n"),
    (
        "web-server",
        "",
        "h - - [%d/%b/%Y:%T -0400] \"GET /%M HTTP/1.1\" 200 %S\n",
    ),
    ("split", "Datum;Zeit;Ort\n", "%d.%m.%Y;%T;Nord\n"),
    ("epoch-ns", "", "%s%9f,disk,1,Write,%M%S00,4096\n"),
    ("spaces", "time disk\n", "%F %T%.3f sda\n"),
    (
        "json",
        "",
        "{\"time\":\"%FT%T%.3fZ\",\"source\":\"door/%S\",\"rssi\":-1%M}\n",
    ),
    ("syslog", "", "%b %e %T pi door[7%S]: opened after %M s\n"),
    (
        "zephyr",
        "",
        "uart:~$ [%F %T%.3f,000] <inf> uplink: sent %M bytes\n",
    ),
    (
        "ftrace",
        "",
        "  Radio Rx-31%w [00%w] d..3 %s%.6f: spi: len=%M\n",
    ),
    (
        "managed",
        "",
        "dpm-use part=modem now=%s%6fus age=%M%Sus service=1%Sus source=%w\n",
    ),
    ("dmesg", "", "[%s%.6f] spi%w: transfer of %M bytes\n"),
    (
        "esp-idf-colour",
        "",
        "\x1b[0;32mI (%s) meter: sent %M bytes\x1b[0m\r\n",
    ),
];

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without optimising it.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let mut options = Options::default();
    options.one_per_row = true;
    let mut status = ExitCode::SUCCESS;
    println!("format          million rows/s");
    for (name, header, row) in FORMATS {
        let (mut text, mut micros) = (header.to_owned(), 1_700_000_000_000_000);
        for index in 0..ROWS {
            micros += index * index * 7_919 % 14_000_017;
            let time = Timestamp::from_microsecond(micros).unwrap();
            text += &time.strftime(row).to_string();
        }
        let rounds = (0..ROUNDS).map(|_| {
            let start = ThreadTime::now();
            let log = dpm_log::read(text.as_bytes(), name, &options).unwrap();
            log.trace.len() as f64 / start.elapsed().as_secs_f64() / 1e6
        });
        let speed = rounds.fold(0.0, f64::max);
        println!("{name:<15} {speed:>14.2}");
        if speed < TARGET {
            status = ExitCode::FAILURE;
        }
    }
    status
}
