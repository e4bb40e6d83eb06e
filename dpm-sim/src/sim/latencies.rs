//! The distribution of latency, in memory that does not grow with the trace.

use dpm_traits::Duration;

/// Buckets are 2⁻⁷ of their value wide.
const MANTISSA_BITS: u32 = 7;

#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    count: u64,
    largest: Duration,
}

#[derive(Debug, Default)]
pub(crate) struct Latencies {
    buckets: Vec<Bucket>,
    total_micros: u128,
}

impl Latencies {
    #[inline]
    pub fn add(&mut self, latency: Duration) {
        let micros = latency.as_micros();
        let shift = (micros >> MANTISSA_BITS | 1).ilog2();
        let index = ((shift as usize) << MANTISSA_BITS) + (micros >> shift) as usize;
        if index >= self.buckets.len() {
            self.buckets.resize(index + 1, Bucket::default());
        }
        let bucket = &mut self.buckets[index];
        bucket.count += 1;
        bucket.largest = bucket.largest.max(latency);
        self.total_micros += u128::from(micros);
    }

    pub fn count(&self) -> u64 {
        self.buckets.iter().map(|bucket| bucket.count).sum()
    }

    pub fn total_secs(&self) -> f64 {
        self.total_micros as f64 / 1e6
    }

    /// A latency that occurred, at most 0.8% over the true percentile and never under it.
    pub fn percentile(&self, percent: u64) -> Duration {
        let rank = (self.count() * percent).div_ceil(100);
        let mut seen = 0;
        let bucket = self.buckets.iter().find(|bucket| {
            seen += bucket.count;
            seen >= rank
        });
        bucket.map_or(Duration::ZERO, |bucket| bucket.largest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn percentiles_are_close_and_never_low(values in prop::collection::vec((any::<u64>(), 0..64u32), 1..300)) {
            let mut micros: Vec<u64> = values.into_iter().map(|(value, shift)| value >> shift).collect();
            let mut latencies = Latencies::default();
            micros.iter().for_each(|&micros| latencies.add(Duration::from_micros(micros)));
            micros.sort_unstable();

            let exact = micros[(micros.len() * 99).div_ceil(100) - 1];
            let found = latencies.percentile(99).as_micros();
            prop_assert!(found >= exact && found - exact <= exact / 128);
            prop_assert_eq!(Some(&latencies.percentile(100).as_micros()), micros.last());
        }
    }
}
