//! One recurring gap between the bursts of a stream.

use super::moment::LONG;
use serde::{Deserialize, Deserializer, Serialize};

/// Counts are kept in eighths, so that they can fade.
pub(super) const ONCE: u8 = 8;

/// A gap that has come before, how much it varies, and how often it has held.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Interval {
    /// The mean length; zero if there is no interval here.
    #[serde(deserialize_with = "at_most_long")]
    pub length: u32,
    /// The mean absolute deviation from that.
    pub jitter: u16,
    /// How often a burst began at this length.
    pub hits: u8,
    /// How often the gap went on beyond it.
    pub misses: u8,
}

impl Interval {
    pub const NONE: Self = Self::new(0, 0, 0);

    pub const fn new(length: u32, jitter: u32, hits: u8) -> Self {
        Self {
            length,
            jitter: jitter as u16,
            hits,
            misses: 0,
        }
    }

    /// How far from its length a gap still counts as this interval: 2.5 deviations, and a little
    /// for the exact timer that is sometimes late.
    pub fn tolerance(&self, slack: u32) -> u32 {
        (5 * u32::from(self.jitter) / 2 + slack / 8).min(self.length / 4)
    }

    /// The chance of a hit is `hits` over this, which counts one miss more than there have been.
    pub fn out_of(&self) -> u32 {
        u32::from(self.hits) + u32::from(self.misses) + u32::from(ONCE)
    }

    /// Whether it has held `times` times, and at least one time in `odds`.
    pub fn holds(&self, times: u8, odds: u32) -> bool {
        self.hits >= times * ONCE && u32::from(self.hits) * odds >= self.out_of()
    }

    /// Whether it is worth planning for.
    pub fn is_likely(&self) -> bool {
        self.holds(1, 4)
    }

    /// Whether it has held twice, and more than twice as often as not.
    pub fn is_usual(&self) -> bool {
        self.hits >= 2 * ONCE && self.misses < self.hits / 2
    }

    /// Whether it has held many times, and has not been missed for as long as the counts remember.
    pub fn is_sure(&self) -> bool {
        self.misses == 0 && self.hits >= 12 * ONCE
    }

    /// Averages over all gaps at first, and later over about the last 16, so as to follow drift.
    pub fn hit(&mut self, gap: u32) {
        self.hits = self.hits.saturating_add(ONCE);
        let count = u32::from(self.hits / ONCE).min(15) + 1;
        let error = gap.abs_diff(self.length).min(u16::MAX.into());
        self.jitter = approach(self.jitter.into(), error, count) as u16;
        self.length = approach(self.length, gap, count);
    }

    /// Notes that nothing came for `gap`.
    pub fn wait(&mut self, gap: u32) {
        if gap >= self.length {
            self.misses = self.misses.saturating_add(ONCE);
        }
    }

    pub fn fade(&mut self) {
        let less = |count: u8| (u32::from(count) * 3 / 4) as u8;
        (self.hits, self.misses) = (less(self.hits), less(self.misses));
    }
}

/// Moves a mean of `count` values toward `sample`, to the nearest tick.
pub(super) fn approach(mean: u32, sample: u32, count: u32) -> u32 {
    let step = (mean.abs_diff(sample) + count / 2) / count.max(1);
    if sample > mean {
        mean + step
    } else {
        mean - step
    }
}

/// Keeps a forged snapshot from overflowing the sums that a length enters.
fn at_most_long<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    u32::deserialize(input).map(|length| length.min(LONG))
}
