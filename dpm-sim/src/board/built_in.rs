//! The built-in boards, which are synthetic, and their traffic.

use super::description::Board;
use crate::Trace;
use crate::workload::Workload;
use dpm_log::{Request, Tags, TraceBuilder, Work};
use dpm_traits::{Duration, Instant};
use std::ops::Range;
use std::path::Path;

/// The board file of the synthetic tracker.
pub const TRACKER: &str = include_str!("../../boards/tracker.toml");

/// The board file of the synthetic solar node.
pub const SOLAR: &str = include_str!("../../boards/solar.toml");

/// A made-up asset tracker: a modem, a GNSS receiver, flash, and two sensors on a rail.
pub fn tracker() -> Board {
    built_in(TRACKER)
}

/// A made-up weather station: a sensor and a radio, on a supercapacitor and a year of sunlight.
pub fn solar() -> Board {
    built_in(SOLAR)
}

fn built_in(text: &str) -> Board {
    Board::read(text.as_bytes(), "", Path::new("")).expect("the built-in boards are valid")
}

/// One source of requests.
struct Stream {
    part: &'static str,
    source: &'static str,
    process: Workload,
    start_s: u64,
    hours: Range<u64>,
    deadline_s: Option<u64>,
    is_optional: bool,
}

impl Stream {
    fn new(part: &'static str, source: &'static str, process: Workload, start_s: u64) -> Self {
        Self {
            part,
            source,
            process,
            start_s,
            hours: 0..24,
            deadline_s: None,
            is_optional: false,
        }
    }

    fn within(self, secs: u64) -> Self {
        let deadline_s = Some(secs);
        Self { deadline_s, ..self }
    }

    fn by_day(self) -> Self {
        Self {
            hours: 8..18,
            ..self
        }
    }

    fn optional(self) -> Self {
        let is_optional = true;
        Self {
            is_optional,
            ..self
        }
    }
}

fn every(secs: u64) -> Workload {
    Workload::Periodic {
        period: Duration::from_secs(secs),
        jitter: Duration::from_millis(200),
    }
}

/// Synthetic traffic for the [`tracker`], which is on the move from 08:00 to 18:00 each day.
pub fn tracker_traffic(days: u32, seed: u64) -> Trace {
    let bumps = Workload::Bursty {
        mean_size: 8.0,
        mean_gap: Duration::from_millis(500),
        mean_pause: Duration::from_secs(300),
    };
    let alarms = Workload::Poisson {
        mean_gap: Duration::from_secs(6 * 3_600),
    };
    let streams = [
        Stream::new("thermometer", "temperature", every(60), 0).within(20),
        Stream::new("accelerometer", "motion", bumps, 7).by_day(),
        Stream::new("receiver", "fix", every(1_800), 130)
            .by_day()
            .within(60),
        Stream::new("flash", "record", every(300), 25),
        Stream::new("modem", "position", every(1_800), 195)
            .by_day()
            .within(3_600),
        Stream::new("modem", "telemetry", every(1_200), 440).within(4 * 3_600),
        Stream::new("modem", "alarm", alarms, 9 * 3_600)
            .by_day()
            .within(2),
    ];
    traffic(streams, days, seed)
}

/// Synthetic traffic for the [`solar`] node. It must report every hour, and would like to every minute.
pub fn solar_traffic(days: u32, seed: u64) -> Trace {
    let streams = [
        Stream::new("sensor", "sample", every(600), 0),
        Stream::new("radio", "summary", every(3_600), 5),
        Stream::new("radio", "live", every(60), 30).optional(),
    ];
    traffic(streams, days, seed)
}

fn traffic(streams: impl IntoIterator<Item = Stream>, days: u32, seed: u64) -> Trace {
    let mut builder = TraceBuilder::default();
    let end = Instant::ZERO + Duration::DAY * days;
    for (number, stream) in (0..).zip(streams) {
        let tags = Tags {
            deadline: stream.deadline_s.map(Duration::from_secs),
            source: builder.source(stream.source),
            part: builder.part(stream.part),
        };
        let work = Work {
            optional: stream.is_optional,
            ..Work::default()
        };
        // The busiest stream sends fewer than this many a day.
        let enough = 4_000 * (days as usize + 1);
        let trace = (stream.process).trace(enough, seed.wrapping_mul(8).wrapping_add(number));
        (trace.arrivals().iter())
            .map(|&arrival| arrival + Duration::from_secs(stream.start_s))
            .take_while(|&arrival| arrival < end)
            .filter(|arrival| (stream.hours).contains(&(arrival.as_micros() / 3_600_000_000 % 24)))
            .for_each(|arrival| builder.push_work(Request::at(arrival), tags, work));
    }
    builder.finish()
}
