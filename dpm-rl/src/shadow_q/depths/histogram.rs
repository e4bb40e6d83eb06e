//! How long the device has lately been idle.

use crate::shadow_q::log2::Log2;
use dpm_traits::Duration;
use serde::{Deserialize, Serialize};

/// Bin 0 stands for no time, and the others for each power of two from 4 µs to 200 days.
const BINS: usize = 44;
const BIN_0_BITS: u32 = 1;

/// The weight of one idle period.
const PERIOD: u16 = 32;

/// A period between two bins is shared by them such that its length is kept. A cost that is linear in
/// that length is thus exact.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Histogram(#[serde(with = "dpm_traits::snapshot::array")] [u16; BINS]);

impl Histogram {
    pub const EMPTY: Self = Self([0; BINS]);

    /// Returns whether few recent periods were like this one.
    pub fn add(&mut self, idle: Duration) -> bool {
        let micros = idle
            .as_micros()
            .clamp(time(1).as_micros(), time(BINS - 1).as_micros() - 1);
        let bits = (micros | 1).ilog2();
        let upper = (micros << 5 >> bits) as u16 % PERIOD;
        let bins = self
            .0
            .iter_mut()
            .skip(bits.wrapping_sub(BIN_0_BITS) as usize);
        let mut is_new = true;
        for (weight, share) in bins.zip([PERIOD - upper, upper]) {
            is_new &= *weight < PERIOD;
            *weight = weight.saturating_add(share);
        }
        is_new
    }

    /// By an eighth.
    pub fn fade(&mut self) {
        for weight in &mut self.0 {
            *weight -= weight.div_ceil(8);
        }
    }

    pub fn weights(&self) -> &[u16; BINS] {
        &self.0
    }

    /// No recent period was shorter than this.
    pub fn shortest(&self) -> Duration {
        time(self.0.iter().position(|&weight| weight > 0).unwrap_or(0))
    }

    /// In microseconds.
    pub fn mean(&self) -> Log2 {
        let (mut count, mut sum) = (0, 0u64);
        for (bin, &weight) in self.0.iter().enumerate() {
            count += u64::from(weight);
            sum = sum.saturating_add(u64::from(weight) * time(bin).as_micros());
        }
        Log2::of(sum.max(1)) - Log2::of(count.max(1))
    }
}

/// The time that `bin` stands for.
pub fn time(bin: usize) -> Duration {
    Duration::from_micros(u64::from(bin > 0).wrapping_shl(bin as u32 + BIN_0_BITS))
}

/// The time that parts `bin` from the next.
pub fn edge(bin: usize) -> Duration {
    Duration::from_micros(time(bin).as_micros() / 2 * 3)
}

/// The bin whose edge is nearest to `micros`, even beyond the last.
pub fn bin(micros: Log2) -> usize {
    (micros.whole() - BIN_0_BITS as i32).clamp(0, 60) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn the_mean_survives_binning(periods in prop::collection::vec((5..43u32, 0.0..1.0), 1..200)) {
            let (mut histogram, mut sum) = (Histogram::EMPTY, 0.0);
            for &(bits, share) in &periods {
                let micros = f64::from(bits).exp2() * (1.0 + share);
                histogram.add(Duration::from_micros(micros as u64));
                sum += micros;
            }
            let mean = histogram.mean().value() as f64 * periods.len() as f64;
            prop_assert!((0.93..1.03).contains(&(mean / sum)), "{} for {}", mean, sum);
        }
    }

    #[test]
    fn a_period_that_does_not_recur_is_forgotten() {
        let mut histogram = Histogram::EMPTY;
        assert!(histogram.add(Duration::from_secs(5)));
        (0..20).for_each(|_| histogram.fade());
        assert_eq!(histogram.weights(), &[0; BINS]);
    }
}
