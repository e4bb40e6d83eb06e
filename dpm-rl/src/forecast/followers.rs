//! What comes soon after an arrival, though no timer foretold it.

use serde::{Deserialize, Serialize};

pub(super) const BINS: usize = 6;

/// The counts are halved when one reaches this.
const MOST: u8 = 64;

/// A histogram of the gap to the next arrival. The bins end at ⅛, ¼, ½, 1, 2 and 4 break-even
/// times; one more count is for longer gaps, and for those that a timer ended.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Followers([u8; BINS + 1]);

/// `hits` of the `out_of` gaps that lasted to `from` ended by `until`.
pub(super) struct Bin {
    pub from: u32,
    pub until: u32,
    pub hits: u32,
    pub out_of: u32,
}

impl Followers {
    pub const NONE: Self = Self([0; BINS + 1]);

    pub fn count(&mut self, gap: u32, break_even: u32) {
        let eighths = gap.saturating_sub(1) / (break_even / 8).max(1);
        let bin = (u32::BITS - eighths.leading_zeros()) as usize;
        let count = &mut self.0[bin.min(BINS)];
        *count = count.saturating_add(1);
        if *count >= MOST {
            self.0.iter_mut().for_each(|count| *count /= 2);
        }
    }

    /// Visits the bins that are not empty, latest first.
    pub fn each_bin(&self, break_even: u32, mut visit: impl FnMut(Bin)) {
        let [bins @ .., longer] = &self.0;
        let mut out_of = u32::from(*longer) + 1;
        for (index, &hits) in bins.iter().enumerate().rev() {
            if hits > 0 {
                let until = (break_even / 8) << index;
                out_of += u32::from(hits);
                visit(Bin {
                    from: if index == 0 { 0 } else { until / 2 },
                    until,
                    hits: hits.into(),
                    out_of,
                });
            }
        }
    }
}
