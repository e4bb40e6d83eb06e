//! A mean is kept over several horizons, so it is measured on a log that goes on for weeks.

use dpm_sim::Trace;
use dpm_traits::{Duration, Instant};

const DAYS: u32 = 28;

/// The log's nearest whole number of days, over and over.
pub fn repeated(trace: &Trace) -> Trace {
    let days = (trace.duration().as_secs_f64() / Duration::DAY.as_secs_f64()).round();
    let period = Duration::DAY * (days as u32).max(1);
    let once = || {
        trace
            .arrivals()
            .iter()
            .filter(|&&at| at < Instant::ZERO + period)
    };
    let all = (0..DAYS).flat_map(|turn| once().map(move |&at| at + period * turn));
    Trace::from_arrivals(all.take_while(|&at| at < Instant::ZERO + Duration::DAY * DAYS))
}
