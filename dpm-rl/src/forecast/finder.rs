//! The forecast's learning, for use on its own.

use super::moment::Moment;
use super::streams::Streams;
use super::tick::Tick;
use super::timer::Timers;
use dpm_traits::{Duration, Instant, Source};

/// Finds the timers in a run of arrivals, with no device and no manager.
///
/// This is the part of a [`Forecast`](crate::Forecast) that learns. `N` is its number of places.
///
/// ```
/// use dpm_rl::{Duration, TimerFinder};
///
/// // Timers of 60 and 97 seconds, with nothing to tell them apart.
/// let mut finder = TimerFinder::<4>::new(Duration::from_secs(1));
/// let mut last = 0;
/// for second in (1..3600).filter(|second| second % 60 == 0 || second % 97 == 5) {
///     finder.observe(Duration::from_secs(second - last), None);
///     last = second;
/// }
/// let periods = finder.timers().iter().map(|timer| timer.period.as_secs_f64().round());
/// let mut periods = Vec::from_iter(periods);
/// periods.sort_by(f64::total_cmp);
/// assert_eq!(periods, [60.0, 97.0]);
/// ```
#[derive(Clone, Debug)]
pub struct TimerFinder<const N: usize> {
    tick: Tick,
    resolution: u32,
    /// The last arrival, and the start of its tick.
    now: Instant,
    clock: Instant,
    streams: Streams<N>,
}

impl<const N: usize> TimerFinder<N> {
    /// A finder that knows nothing yet.
    ///
    /// `resolution` is the break-even time, if the arrivals are for a device. Arrivals from one
    /// source that are less than half of it apart are one burst. Timers that share a source are
    /// told apart if their jitter is less than about a fifth of it.
    pub const fn new(resolution: Duration) -> Self {
        let tick = Tick::for_span(resolution.saturating_add(resolution));
        Self {
            tick,
            resolution: tick.count(resolution),
            now: Instant::ZERO,
            clock: Instant::ZERO,
            streams: Streams::new(),
        }
    }

    /// Learns from an arrival that came `gap` after the last one from any source.
    pub fn observe(&mut self, gap: Duration, source: Option<Source>) {
        self.now += gap;
        let gap = self.tick.advance(&mut self.clock, self.now);
        let at = Moment::new(self.streams.history.now, gap, self.resolution, 0);
        self.streams.learn(source, &at);
        for stream in &mut self.streams.places {
            stream.overhear(&at);
        }
    }

    /// The timers that are running now.
    pub fn timers(&self) -> Timers<N> {
        Timers::new(&self.streams, self.tick)
    }
}
