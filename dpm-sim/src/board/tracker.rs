//! The built-in board: a synthetic asset tracker.

use super::description::Board;
use crate::Trace;
use crate::workload::Workload;
use dpm_log::{Request, Tags, TraceBuilder};
use dpm_traits::{Duration, Instant};
use std::path::Path;

/// The board file of the synthetic tracker.
pub const TRACKER: &str = include_str!("../../boards/tracker.toml");

/// A made-up asset tracker: a modem, a GNSS receiver, flash, and two sensors on a rail.
#[expect(clippy::missing_panics_doc, reason = "a test reads the file")]
pub fn tracker() -> Board {
    Board::read(TRACKER.as_bytes(), "tracker", Path::new("")).expect("the built-in board is valid")
}

/// Synthetic traffic for the [`tracker`], which is on the move from 08:00 to 18:00 each day.
pub fn tracker_traffic(days: u32, seed: u64) -> Trace {
    let secs = Duration::from_secs;
    let every = |period| Workload::Periodic {
        period: secs(period),
        jitter: Duration::from_millis(200),
    };
    let bumps = Workload::Bursty {
        mean_size: 8.0,
        mean_gap: Duration::from_millis(500),
        mean_pause: secs(300),
    };
    let alarms = Workload::Poisson {
        mean_gap: secs(6 * 3_600),
    };
    let (always, moving) = (0..24, 8..18);
    // Part, source, process, seconds until it starts, hours of the day, and deadline in seconds.
    let streams = [
        (
            "thermometer",
            "temperature",
            every(60),
            0,
            &always,
            Some(20),
        ),
        ("accelerometer", "motion", bumps, 7, &moving, None),
        ("receiver", "fix", every(1_800), 130, &moving, Some(60)),
        ("flash", "record", every(300), 25, &always, None),
        ("modem", "position", every(1_800), 195, &moving, Some(3_600)),
        (
            "modem",
            "telemetry",
            every(1_200),
            440,
            &always,
            Some(4 * 3_600),
        ),
        ("modem", "alarm", alarms, 9 * 3_600, &moving, Some(2)),
    ];
    let (mut builder, end) = (
        TraceBuilder::default(),
        Instant::ZERO + Duration::DAY * days,
    );
    for (number, (part, source, process, start, hours, deadline)) in (0..).zip(streams) {
        let tags = Tags {
            deadline: deadline.map(secs),
            source: builder.source(source),
            part: builder.part(part),
        };
        // The busiest stream sends fewer than this many a day.
        let enough = 4_000 * (days as usize + 1);
        let trace = process.trace(enough, seed.wrapping_mul(8).wrapping_add(number));
        (trace
            .arrivals()
            .iter()
            .map(|&arrival| arrival + secs(start)))
        .take_while(|&arrival| arrival < end)
        .filter(|arrival| hours.contains(&(arrival.as_micros() / 3_600_000_000 % 24)))
        .for_each(|arrival| builder.push_tagged(Request::at(arrival), tags));
    }
    builder.finish()
}
