//! Finds a timer among other arrivals, by its evenly spaced bursts.
//!
//! Radar receivers sort interleaved pulse trains in the same way, and call it a sequence search.

use super::interval::{Interval, ONCE};
use super::moment::LONG;
use dpm_traits::Source;
use serde::{Deserialize, Serialize};

const KEPT: usize = 16;

/// When the last bursts that no timer took began. As fast timers are found their bursts stay out
/// of it, so it reaches further back, to the slow ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct History {
    /// The time of the last arrival.
    pub now: u32,
    times: [u32; KEPT],
    sources: [u16; KEPT],
    oldest: u8,
}

impl History {
    pub const NEW: Self = Self {
        now: 0,
        times: [0; KEPT],
        sources: [0; KEPT],
        oldest: 0,
    };

    pub fn forget(&mut self) {
        self.times = [self.now.wrapping_sub(LONG); KEPT];
    }

    pub fn push(&mut self, source: Option<Source>) {
        let slot = usize::from(self.oldest) % KEPT;
        (self.times[slot], self.sources[slot]) = (self.now, number(source));
        self.oldest = slot as u8 + 1;
    }

    /// The mean time between the bursts from `source`, or more if there are hardly any.
    pub fn spacing(&self, source: Option<Source>) -> u32 {
        let oldest = self.times[usize::from(self.oldest) % KEPT];
        let count = self.sources.iter().filter(|&&it| it == number(source));
        self.now.wrapping_sub(oldest) / count.count().max(1) as u32
    }

    /// The shortest period at which a burst that begins now is the fourth in a row from `source`.
    pub fn find_period(&self, source: Option<Source>, slack: u32) -> Option<Interval> {
        let ages = (0..KEPT).rev().filter_map(|back| {
            let slot = (usize::from(self.oldest) + back) % KEPT;
            let age = self.now.wrapping_sub(self.times[slot]);
            (self.sources[slot] == number(source) && age < LONG / 4).then_some(age)
        });
        for (bursts, first) in (1..KEPT as u32).zip(ages) {
            // A 32nd of the mean gap keeps chance fits rare, however dense the traffic.
            let tolerance = (first / bursts / 32).min(slack / 2);
            let near = |age| self.near(age, tolerance, source);
            let Some(second) = near(2 * first) else {
                continue;
            };
            let Some(third) = near(second + second / 2) else {
                continue;
            };
            // A timer that has missed a beat also fits multiples of its period. Its other beats
            // then fall on the halves, or on both thirds.
            let close = tolerance.min(2 * second.abs_diff(2 * first) + slack / 16);
            let seen = |sixth: u32| {
                let ages = (0..3).map(|beat| third / 18 * (6 * beat + sixth));
                ages.filter_map(|age| self.near(age, close, source)).count()
            };
            let beats = if seen(3) >= 2 {
                6
            } else if seen(2) > 0 && seen(4) > 0 {
                9
            } else {
                3
            };
            let jitter = second.abs_diff(2 * first) / 2 + slack / 32;
            return Some(Interval::new(third / beats, jitter, ONCE));
        }
        None
    }

    /// The age of a burst from `source` that is within `tolerance` of `age`.
    pub fn near(&self, age: u32, tolerance: u32, source: Option<Source>) -> Option<u32> {
        let earliest = self.now.wrapping_sub(age + tolerance);
        let bursts = self.times.iter().zip(&self.sources);
        let (time, _) = { bursts }.find(|&(time, from)| {
            time.wrapping_sub(earliest) < 2 * tolerance && *from == number(source)
        })?;
        Some(self.now.wrapping_sub(*time))
    }
}

/// A source that shares a number with "none" can at worst suggest a timer that then fails.
fn number(source: Option<Source>) -> u16 {
    source.map_or(u16::MAX, Source::number)
}
