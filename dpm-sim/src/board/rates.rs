//! What a board does each second, in the long run.

use super::meter::Meter;
use crate::sim::{Caller, uses_j};

/// What one part does each second, in the long run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rates {
    /// Its mean power in watts, split into each of the [`USES`](Self::USES).
    pub uses_w: [f64; 4],
    /// Requests served.
    pub served: f64,
    /// Requests that found the queue full.
    pub lost: f64,
    /// Optional requests that were skipped.
    pub skipped: f64,
    /// Deadlines missed.
    pub missed: f64,
    /// Sleeps.
    pub cycles: f64,
    /// Seconds of latency, summed over the requests.
    pub latency: f64,
    /// Seconds of service, which are part of that.
    pub service: f64,
    /// The most requests that were ever unanswered at once. This is no rate.
    pub most_waiting: usize,
}

impl Rates {
    /// What a part's power is split into. Sleep includes upkeep.
    pub const USES: [&str; 4] = ["serving", "idling", "transitions", "sleep"];

    /// The totals so far. Their differences over time are the rates.
    pub(super) fn totals(meter: &Meter<'_>, caller: &Caller<'_>) -> Self {
        Self {
            uses_w: uses_j(&meter.totals),
            served: caller.served_count() as f64,
            lost: caller.lost as f64,
            skipped: caller.skipped as f64,
            missed: (caller.classes.as_ref()).map_or(0.0, |classes| classes.missed() as f64),
            cycles: meter.cycles as f64,
            latency: caller.latencies.total_secs(),
            service: meter.totals[0].time.as_secs_f64(),
            most_waiting: caller.most_waiting,
        }
    }

    /// Each rate, as `combine` makes it from this one's and the other's.
    pub(super) fn with(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            uses_w: std::array::from_fn(|place| combine(self.uses_w[place], other.uses_w[place])),
            served: combine(self.served, other.served),
            lost: combine(self.lost, other.lost),
            skipped: combine(self.skipped, other.skipped),
            missed: combine(self.missed, other.missed),
            cycles: combine(self.cycles, other.cycles),
            latency: combine(self.latency, other.latency),
            service: combine(self.service, other.service),
            most_waiting: self.most_waiting.max(other.most_waiting),
        }
    }

    pub(super) fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        (parts.into_iter()).fold(Self::default(), |sum, part| sum.with(part, |a, b| a + b))
    }

    /// The mean power, in watts.
    pub fn power_w(&self) -> f64 {
        self.uses_w.iter().sum()
    }

    /// Wait plus service per request served, in seconds.
    pub fn mean_latency_s(&self) -> f64 {
        self.latency / self.served.max(f64::MIN_POSITIVE)
    }

    /// The power, plus `price` joules for each second that a request waits.
    pub fn cost_w(&self, price: f64) -> f64 {
        self.power_w() + price * (self.latency - self.service).max(0.0)
    }

    /// Whether it loses or misses more than `other`, beyond what the edges of a window explain.
    pub(super) fn fails_more_than(&self, other: &Self) -> bool {
        self.lost > 1.02 * other.lost || self.missed > 1.02 * other.missed
    }
}

/// The steady state of traffic that goes on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Steady {
    /// Each part's rates, in the board's order.
    pub parts: Vec<Rates>,
    /// What the board draws besides, in watts.
    pub baseline_w: f64,
    /// The price of waiting in joules per second: the goal, or the one that meets a mean.
    pub price: f64,
}

impl Steady {
    /// The sums over the parts.
    pub fn total(&self) -> Rates {
        Rates::sum(&self.parts)
    }

    /// The baseline plus the parts, in watts.
    pub fn mean_power_w(&self) -> f64 {
        self.baseline_w + self.total().power_w()
    }

    /// Wait plus service per request served, in seconds.
    pub fn mean_latency_s(&self) -> f64 {
        self.total().mean_latency_s()
    }
}
