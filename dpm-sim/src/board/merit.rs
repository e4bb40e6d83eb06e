//! Which of two runs serves a goal better.

use super::rates::Steady;
use crate::Totals;
use dpm_traits::{Goal, Target};

/// A run within this share of a mean keeps it, and one within this share of the best is as good.
pub(crate) const TOLERANCE: f64 = 0.01;

/// Stands for the infinite price of ω = 1.
const HIGHEST_PRICE: f64 = 1e12;

/// A run's mean latency in seconds, or mean power in watts, beside its goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excess {
    /// The mean that the run had.
    pub reached: f64,
    /// The mean that it was not to exceed.
    pub most: f64,
}

impl Excess {
    /// That of one pass; `None` unless the goal is a mean.
    pub fn new(goal: Goal, run: &Totals) -> Option<Self> {
        Self::of_means(goal, run.mean_power_w(), run.mean_latency_s())
    }

    /// That of the long run, likewise.
    pub fn of(goal: Goal, steady: &Steady) -> Option<Self> {
        Self::of_means(goal, steady.mean_power_w(), steady.mean_latency_s())
    }

    fn of_means(goal: Goal, power_w: f64, latency_s: f64) -> Option<Self> {
        let (reached, most) = match goal.target() {
            Target::MeanLatency(most) => (latency_s, most.as_secs_f64()),
            Target::MeanPower(most) => (power_w, most.as_watts()),
            Target::Price(_) | Target::Weight(_) => return None,
        };
        Some(Self { reached, most })
    }

    /// How far the mean is over the goal, as a share of the goal. It is negative if under.
    pub fn share(&self) -> f64 {
        self.reached / self.most - 1.0
    }

    /// Whether the mean is at most 1% over the goal.
    pub fn is_met(&self) -> bool {
        self.share() <= TOLERANCE
    }
}

/// The price of waiting in joules per request-second, unless the goal is a mean.
pub(crate) fn price_of(goal: Goal, mean_gap_s: f64) -> Option<f64> {
    match goal.target() {
        Target::Price(price) => Some(price.as_watts()),
        Target::Weight(millionths) => {
            let omega = f64::from(millionths) / 1e6;
            Some((omega / (1.0 - omega) * mean_gap_s).min(HIGHEST_PRICE))
        }
        Target::MeanLatency(_) | Target::MeanPower(_) => None,
    }
}

/// A figure that a search has found, to the significant `digits` with which it is printed.
pub(crate) fn rounded(value: f64, digits: usize) -> f64 {
    let text = format!("{value:.*e}", digits - 1);
    text.parse().unwrap_or(value)
}

/// How well a run serves a goal. Less is better, and each field decides before the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Merit {
    pub lost: f64,
    /// The excess over a mean that was not kept.
    pub excess: f64,
    pub skipped: f64,
    /// What the goal wants least of: a cost, a power or a latency.
    pub least: f64,
}

impl Merit {
    pub fn of(goal: Goal, steady: &Steady) -> Self {
        let total = steady.total();
        let requests = (total.served + total.lost + total.skipped).max(f64::MIN_POSITIVE);
        // Shares that differ by less than a percent are within a window's noise.
        let percent = |rate: f64| (100.0 * rate / requests).ceil();
        let excess = Excess::of(goal, steady).filter(|excess| !excess.is_met());
        Self {
            lost: percent(total.lost),
            excess: excess.map_or(0.0, |excess| excess.share()),
            skipped: percent(total.skipped),
            least: match goal.target() {
                Target::MeanLatency(_) => steady.mean_power_w(),
                Target::MeanPower(_) => steady.mean_latency_s(),
                Target::Price(_) | Target::Weight(_) => total.cost_w(steady.price),
            },
        }
    }

    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.partial_cmp(other).unwrap_or(std::cmp::Ordering::Equal)
    }

    /// Whether it keeps the goal as well as `best` does, and is within 1% of it otherwise.
    pub fn is_near(&self, best: &Self) -> bool {
        let least = best.least + TOLERANCE * best.least.abs();
        let excess = match best.excess {
            0.0 => 0.0,
            excess => excess + TOLERANCE * (1.0 + excess),
        };
        *self
            <= Self {
                least,
                excess,
                ..*best
            }
    }
}

/// The smallest candidate of those that are near the best, and the better of two as small.
pub(crate) fn smallest_near_best<T>(
    candidates: impl IntoIterator<Item = (T, u32, Merit)>,
) -> Option<T> {
    let candidates = Vec::from_iter(candidates);
    let merits = candidates.iter().map(|&(_, _, merit)| merit);
    let best = merits.min_by(Merit::order)?;
    let near = candidates
        .into_iter()
        .filter(|(_, _, merit)| merit.is_near(&best));
    Some(near.min_by(|a, b| a.1.cmp(&b.1).then(a.2.order(&b.2)))?.0)
}
