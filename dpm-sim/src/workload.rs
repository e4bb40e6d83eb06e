//! Seeded synthetic workloads. A seed gives the same trace on every platform.
//!
//! ```
//! use dpm_sim::workload::{RoadDay, Workload};
//! use dpm_traits::Duration;
//!
//! let steady = Workload::Poisson { mean_gap: Duration::from_secs(30) }.trace(1_000, 7);
//! assert_eq!(steady.len(), 1_000);
//! assert_eq!(RoadDay::DEFAULT.trace(7).len(), 9_502);
//! ```

use dpm_log::Trace;
use dpm_traits::{Duration, Instant};
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::iter;

/// A random process of arrivals.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Workload {
    /// Independent, exponentially distributed gaps.
    Poisson {
        /// The mean time between requests.
        mean_gap: Duration,
    },
    /// Bursts of geometrically distributed size; gaps and pauses are exponential.
    Bursty {
        /// The mean number of requests in a burst. Anything under 1 counts as 1.
        mean_size: f64,
        /// The mean time between the requests of a burst.
        mean_gap: Duration,
        /// The mean time from the end of one burst to the start of the next.
        mean_pause: Duration,
    },
    /// One request per beat of a clock that does not drift.
    Periodic {
        /// The time between beats.
        period: Duration,
        /// Each request is early or late by up to this much, uniformly.
        jitter: Duration,
    },
    /// Road traffic, day after day.
    Road(RoadDay),
}

impl Workload {
    /// The first `requests` requests that `seed` gives.
    pub fn trace(&self, requests: usize, seed: u64) -> Trace {
        let mut random = Random(Xoshiro256PlusPlus::seed_from_u64(seed));
        match *self {
            Self::Poisson { mean_gap } => from_gaps(requests, || random.exponential(mean_gap)),
            Self::Bursty {
                mean_size,
                mean_gap,
                mean_pause,
            } => from_gaps(requests, || {
                let burst_ends = random.uniform() * mean_size < 1.0;
                random.exponential(if burst_ends { mean_pause } else { mean_gap })
            }),
            Self::Periodic { period, jitter } => {
                let beats = iter::successors(Some(Instant::ZERO), |&beat| Some(beat + period));
                let arrivals = beats.map(|beat| beat + scaled(jitter, 2.0 * random.uniform()));
                Trace::from_arrivals(arrivals.take(requests))
            }
            Self::Road(road) => {
                let days = iter::successors(Some(Instant::ZERO), |&day| Some(day + Duration::DAY));
                let arrivals = days.flat_map(|midnight| road.arrivals(midnight, &mut random));
                Trace::from_arrivals(arrivals.take(requests))
            }
        }
    }
}

/// A synthetic day of road traffic: a quiet night, and morning and evening peaks.
///
/// Vehicles arrive independently, at a rate that follows a daily profile of our own making.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RoadDay {
    requests: usize,
    hours: usize,
}

/// Relative traffic in each hour from midnight.
const DAILY_PROFILE: [f64; 24] = [
    0.8, 0.4, 0.3, 0.3, 0.6, 1.8, 4.6, 7.8, 7.0, 5.2, 4.9, 5.3, //
    5.6, 5.6, 5.6, 6.3, 7.8, 8.8, 7.0, 4.9, 3.4, 2.7, 2.1, 1.3,
];

impl RoadDay {
    /// The request counts and lengths of workloads 1 to 5 in Table III of Khan and Rinner, whose
    /// recordings were not published.
    pub const TABLE_III: [Self; 5] = [
        Self {
            requests: 11_649,
            hours: 22,
        },
        Self {
            requests: 7_762,
            hours: 24,
        },
        Self {
            requests: 7_803,
            hours: 24,
        },
        Self {
            requests: 9_502,
            hours: 24,
        },
        Self {
            requests: 7_155,
            hours: 24,
        },
    ];

    /// Workload 4, on which the `dpm` command runs when it is given no log.
    pub const DEFAULT: Self = Self::TABLE_III[3];

    /// The number of requests in one day.
    pub const fn requests(&self) -> usize {
        self.requests
    }

    /// One day.
    pub fn trace(&self, seed: u64) -> Trace {
        Workload::Road(*self).trace(self.requests, seed)
    }

    /// Given their number, Poisson arrivals are independent draws from the profile.
    fn arrivals(&self, midnight: Instant, random: &mut Random) -> Vec<Instant> {
        let profile = &DAILY_PROFILE[..self.hours];
        let total: f64 = profile.iter().sum();
        let draw = || {
            let (mut rest, mut hour) = (random.uniform() * total, 0);
            while hour + 1 < profile.len() && rest >= profile[hour] {
                rest -= profile[hour];
                hour += 1;
            }
            midnight
                + scaled(
                    Duration::from_secs(3_600),
                    hour as f64 + rest / profile[hour],
                )
        };
        let mut arrivals: Vec<_> = iter::repeat_with(draw).take(self.requests).collect();
        arrivals.sort_unstable();
        arrivals
    }
}

fn from_gaps(requests: usize, mut gap: impl FnMut() -> Duration) -> Trace {
    let arrivals = iter::successors(Some(Instant::ZERO), |&last| Some(last + gap()));
    Trace::from_arrivals(arrivals.take(requests))
}

pub(crate) fn scaled(span: Duration, factor: f64) -> Duration {
    Duration::from_secs_f64(span.as_secs_f64() * factor).unwrap_or(Duration::MAX)
}

struct Random(Xoshiro256PlusPlus);

impl Random {
    /// Uniform on [0, 1).
    fn uniform(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn exponential(&mut self, mean: Duration) -> Duration {
        // The platform's `ln` may differ in its last bit; libm's does not.
        scaled(mean, -libm::log(1.0 - self.uniform()))
    }
}
