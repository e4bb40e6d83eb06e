//! The timers in a log, as the forecast would find them.

use crate::table::Table;
use dpm_rl::TimerFinder;
use dpm_sim::Trace;
use dpm_sim::text::seconds;
use dpm_traits::{Duration, Source};
use serde::Serialize;

/// The search takes longer than reading does, and timers show early.
pub const SEARCHED_REQUESTS: usize = 200_000;

/// Timers come and go, so the finder is asked this many times along the log.
const LOOKS: usize = 50;

#[derive(Serialize)]
pub struct Timer {
    source: Option<String>,
    period_s: f64,
    /// The mean error of a forecast.
    jitter_s: f64,
    /// Whether other requests restart it, as they do a keep-alive.
    restarts: bool,
    /// The share of the looks at which it was running.
    running: f64,
}

struct Sighting {
    timer: dpm_rl::Timer,
    looks: usize,
    last_look: usize,
}

/// The steadiest first.
pub fn find(trace: &Trace) -> Vec<Timer> {
    let count = trace.len().min(SEARCHED_REQUESTS);
    let gaps = || {
        std::iter::once(Duration::ZERO)
            .chain(trace.gaps())
            .take(count)
    };
    let mut finder = TimerFinder::<64>::new(resolution(gaps().collect()));
    let (mut sightings, mut look) = (Vec::<Sighting>::new(), 0);
    for (index, gap) in gaps().enumerate() {
        finder.observe(gap, trace.tags(index).source);
        if !(count - 1 - index).is_multiple_of(count.div_ceil(LOOKS)) {
            continue;
        }
        look += 1;
        for timer in finder.timers().iter() {
            let is_same = |known: &&mut Sighting| {
                let ratio = known.timer.period.as_secs_f64() / timer.period.as_secs_f64();
                known.last_look < look
                    && known.timer.source == timer.source
                    && (ratio - 1.0).abs() < 0.02
            };
            let (looks, last_look) = (1, look);
            match sightings.iter_mut().find(is_same) {
                Some(known) => {
                    *known = Sighting {
                        timer,
                        looks: known.looks + 1,
                        last_look,
                    }
                }
                None => sightings.push(Sighting {
                    timer,
                    looks,
                    last_look,
                }),
            }
        }
    }
    // Random arrivals keep time for a moment now and then.
    sightings.retain(|sighting| sighting.looks > look / 12);
    sightings.sort_by_key(|sighting| (look - sighting.looks, sighting.timer.period));
    let name = |source: Source| trace.source_name(source).map(String::from);
    let timers = sightings
        .into_iter()
        .map(|Sighting { timer, looks, .. }| Timer {
            source: timer.source.and_then(name),
            period_s: timer.period.as_secs_f64(),
            jitter_s: timer.jitter.as_secs_f64(),
            restarts: timer.restarts,
            running: looks as f64 / look as f64,
        });
    timers.collect()
}

/// Stands in for a device's break-even time: an eighth of the usual gap between bursts.
fn resolution(mut gaps: Vec<Duration>) -> Duration {
    gaps.sort_unstable();
    let long = gaps[gaps.len() * 95 / 100].as_micros();
    let between = &gaps[gaps.partition_point(|gap| gap.as_micros() < long / 20)..];
    Duration::from_micros((between[between.len() / 2].as_micros() / 8).max(1))
}

pub fn table(timers: &[Timer]) -> Table {
    let mut table = Table::new(["source", "period", "jitter", "running", ""]);
    table.rows.extend(timers.iter().map(|timer| {
        vec![
            timer.source.clone().unwrap_or_else(|| "-".into()),
            seconds(timer.period_s),
            seconds(timer.jitter_s),
            format!("{:.0}%", 100.0 * timer.running),
            if timer.restarts {
                "restarts on activity"
            } else {
                ""
            }
            .into(),
        ]
    }));
    table
}
