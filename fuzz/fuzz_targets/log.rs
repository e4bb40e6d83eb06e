//! Any bytes, under any options, give a sound trace or a one-line error.
#![no_main]

use dpm_log::{DateOrder, DecimalMark, MAX_REQUESTS, Options, TimeJump, TimeUnit};
use dpm_traits::{Duration, Instant};

/// Each half of `choice` sets one option.
fn options(choice: u8) -> Options {
    let mut options = Options::default();
    for option in [choice & 15, choice >> 4] {
        match option {
            0 => options.count_column = vec!["2".into()],
            1 => options.rate_column = vec!["2".into()],
            2 => options.time_column = vec!["1".into()],
            3 => options.time_unit = Some(TimeUnit::Days),
            4 => (options.date_order, options.year) = (Some(DateOrder::Mdy), Some(9_999)),
            5 => options.decimal = Some(DecimalMark::Comma),
            6 => options.interval = Some(Duration::from_secs(60)),
            7 => options.time_jump = Some(TimeJump::Reboot),
            8 => options.time_jump = Some(TimeJump::Wrap),
            9 => options.time_zone = Some("CET-1CEST,M3.5.0,M10.5.0/3".into()),
            10 => options.pattern = Some("(?-u)(?<part>[a-c])(?<deadline>[0-9])?".into()),
            11 => options.pattern = Some("(?-u)@(?<time>[^ ]*)".into()),
            12 => options.time_format = Some("%d %H:%M".into()),
            13 => options.tick_rate = Some(32_768.0),
            14 => options.parts = vec!["a".into(), "b".into()],
            _ => {}
        }
    }
    options
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, text)) = data.split_last() else {
        return;
    };
    // A seed ends with a line feed, which stands for no options.
    let log = match dpm_log::read(text, "log", &options(choice ^ !b'\n')) {
        Ok(log) => log,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    let arrivals = log.trace.arrivals();
    assert!(arrivals[0] == Instant::ZERO && arrivals.is_sorted() && arrivals.len() <= MAX_REQUESTS);
    assert!(log.intervals.iter().all(|row| row.rate().is_finite()));
    let mut pairs = log.intervals.windows(2);
    assert!(pairs.all(|pair| pair[0].start + pair[0].length <= pair[1].start));
    let mut texts = (log.reading.iter().chain(&log.warnings)).chain(log.trace.part_names());
    assert!(!texts.any(|text| text.contains(char::is_control)));
});
