//! Synthetic firmware traffic.

use dpm_rl::{Duration, Instant, PortableRng, uniform};
use dpm_sim::log::{Tags, TraceBuilder};
use dpm_sim::{Request, Trace};

/// Arrivals, as seconds and the number of a source, in any order.
pub struct Traffic {
    pub arrivals: Vec<(f64, u16)>,
    rng: PortableRng,
    end: f64,
}

impl Traffic {
    /// No arrivals yet, in a log of `hours`.
    pub fn new(seed: u64, hours: f64) -> Self {
        Self {
            arrivals: Vec::new(),
            rng: PortableRng::new(seed),
            end: hours * 3600.0,
        }
    }

    /// Two days of `count` timers, with periods from 1 to 15 minutes and a jitter of ±0.3 s.
    pub fn random_timers(seed: u64, count: u16) -> Self {
        (0..count).fold(Self::new(seed, 48.0), |mut traffic, source| {
            let period = 60.0 * 15f64.powf(traffic.uniform());
            traffic.timer(source, period, 0.3)
        })
    }

    fn uniform(&mut self) -> f64 {
        uniform(&mut self.rng).into()
    }

    /// Adds arrivals from a random start on. `next` is given the last one's time and a random number
    /// from 0 to 1, and returns the gap to the next.
    pub fn gaps(mut self, source: u16, mut next: impl FnMut(f64, f64) -> f64) -> Self {
        let mut at = 60.0 * self.uniform();
        while at < self.end {
            self.arrivals.push((at, source));
            at += next(at, self.uniform());
        }
        self
    }

    /// Adds a timer of fixed rate, each beat of which is off by up to `jitter`.
    pub fn timer(self, source: u16, period: f64, jitter: f64) -> Self {
        let mut late = 0.0;
        self.gaps(source, |_, random| {
            let was_late = std::mem::replace(&mut late, jitter * (2.0 * random - 1.0));
            period + late - was_late
        })
    }

    /// The requests, each with its source or with none.
    pub fn trace(&self, with_sources: bool) -> Trace {
        let mut builder = TraceBuilder::default();
        for number in 0..=self.arrivals.iter().map(|it| it.1).max().unwrap_or(0) {
            builder.source(&number.to_string());
        }
        for (at, number) in self.sorted() {
            let tags = Tags {
                source: builder.source(&number.to_string()).filter(|_| with_sources),
                ..Tags::default()
            };
            let at = Instant::ZERO + Duration::from_micros((at * 1e6) as u64);
            builder.push_tagged(Request::at(at), tags);
        }
        builder.finish()
    }

    pub fn sorted(&self) -> Vec<(f64, u16)> {
        let mut arrivals = self.arrivals.clone();
        arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
        arrivals
    }
}
