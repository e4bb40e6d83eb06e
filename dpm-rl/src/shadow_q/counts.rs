//! Histograms of recent times. They do not depend on the price, so a new price acts at once.

use dpm_traits::Duration;
use serde::{Deserialize, Serialize};

/// Each rate of traffic has its own counts, so that the night is remembered by day.
pub const RATES: usize = 4;
/// Bin *n* begins at 2ⁿ − 1 units, and the last has no end.
const BINS: usize = 20;

/// A histogram by octaves, for each rate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    /// The width of the first bin, in seconds.
    unit: f32,
    counts: [[u8; BINS]; RATES],
    /// Where in each bin its times have lain on average, in 256ths of its width.
    means: [u8; BINS],
}

/// So many times of `mean` seconds on average, all under `end`. It reaches down over any empty bins,
/// to the start `from` of the bin numbered `first`.
#[derive(Clone, Copy)]
pub struct Bin {
    pub count: f32,
    pub mean: f32,
    pub end: f32,
    pub from: f32,
    pub first: usize,
}

pub struct Bins<'a> {
    pub counts: &'a Counts,
    /// One rate's counts, with the prior. Those from `left` on have been visited.
    row: [u16; BINS],
    left: usize,
    /// Where the next bin ends, which is where the last one began.
    pub end: f32,
}

impl Bins<'_> {
    fn skip_empty(&mut self) {
        while self.row.get(self.left.wrapping_sub(1)) == Some(&0) {
            self.left -= 1;
        }
    }
}

impl Iterator for Bins<'_> {
    type Item = Bin;

    fn next(&mut self) -> Option<Bin> {
        let (counts, bin) = (self.counts, self.left.checked_sub(1)?);
        self.left = bin;
        self.skip_empty();
        let from = counts.time(self.left, 0);
        Some(Bin {
            count: (*self.row.get(bin)?).into(),
            mean: counts.time(bin, *counts.means.get(bin)?),
            end: core::mem::replace(&mut self.end, from),
            from,
            first: self.left,
        })
    }
}

impl Counts {
    /// No counts yet, in bins of which the first `under` are shorter than `scale`.
    pub const fn new(scale: Duration, under: u32) -> Self {
        Self {
            unit: scale.as_secs_f32() / ((1 << under) - 1) as f32 + 1e-6,
            counts: [[0; BINS]; RATES],
            // Short times are the commoner.
            means: [112; BINS],
        }
    }

    /// Counts one time. A rate's counts are all halved when one is full, so that old traffic fades.
    pub fn add(&mut self, rate: usize, secs: f32) {
        let (bin, position) = self.locate(secs);
        let counts = &mut self.counts[rate % RATES];
        let (Some(count), Some(mean)) = (counts.get_mut(bin), self.means.get_mut(bin)) else {
            return;
        };
        *mean = ((7 * u32::from(*mean) + u32::from(position) + 4) / 8) as u8;
        *count = count.saturating_add(1);
        if *count == u8::MAX {
            counts.iter_mut().for_each(|count| *count /= 2);
        }
    }

    pub fn clear(&mut self) {
        self.counts = [[0; BINS]; RATES];
    }

    /// How many times are counted at `rate`.
    pub fn total(&self, rate: usize) -> u32 {
        let counts = self.counts[rate % RATES].iter();
        counts.map(|&count| u32::from(count)).sum()
    }

    /// The bins that are not empty, longest first. A prior of three short times and a long one makes
    /// a plan from few counts come out near `payback`.
    pub fn bins(&self, rate: usize, payback: f32) -> Bins<'_> {
        let (mut row, short) = (
            self.counts[rate % RATES].map(u16::from),
            self.locate(payback / 2.0).0,
        );
        for (count, prior) in row.iter_mut().skip(short).zip([3, 0, 1]) {
            *count += prior;
        }
        let mut bins = Bins {
            counts: self,
            row,
            left: BINS,
            end: 0.0,
        };
        bins.skip_empty();
        bins.end = self.time(bins.left, 0);
        bins
    }

    /// The bin that `secs` is in, and where. A float's exponent and fraction are just those.
    fn locate(&self, secs: f32) -> (usize, u8) {
        let code = (secs / self.unit + 1.0).to_bits().saturating_sub(ONE) >> POSITION_SHIFT;
        let code = code.min(256 * BINS as u32 - 1);
        (code as usize / 256, code as u8)
    }

    /// The time at `position` in `bin`.
    pub fn time(&self, bin: usize, position: u8) -> f32 {
        let code = 256 * bin as u32 + u32::from(position);
        (f32::from_bits(ONE + (code << POSITION_SHIFT)) - 1.0) * self.unit
    }
}

const ONE: u32 = 1f32.to_bits();
const POSITION_SHIFT: u32 = f32::MANTISSA_DIGITS - 1 - u8::BITS;
