//! How often requests have been coming.

use super::model::Model;
use super::ticks::Ticks;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Traffic {
    /// The mean of about the last 16 gaps.
    pub recent_gap: Ticks,
    /// Time and requests over about 32 chances to sleep, however many requests a burst has.
    pub span: Ticks,
    pub requests: u32,
}

impl Traffic {
    /// Starts from gaps of the break-even time, which favour no rule.
    pub const fn new(model: &Model) -> Self {
        Self {
            recent_gap: model.break_even,
            span: model.break_even,
            requests: 1,
        }
    }

    pub fn is_unseen(&self) -> bool {
        self.requests == 1
    }

    #[inline]
    pub fn observe(&mut self, gap: Ticks, model: &Model) {
        let clipped = gap.min(Self::longest_gap(model));
        self.recent_gap.approach(clipped, 4);
        self.span.grow(clipped);
        self.requests = self.requests.wrapping_add(1);
    }

    /// A gap counts for at most this, or one night would outweigh the next hundred gaps.
    #[inline]
    pub fn longest_gap(model: &Model) -> Ticks {
        (model.payback + model.tail) * 16
    }

    pub fn fade(&mut self) {
        self.span = self.span - (self.span >> 2);
        self.requests -= self.requests >> 2;
    }

    pub fn rescale(&mut self, doublings: i32) {
        self.recent_gap.rescale(doublings);
        self.span.rescale(doublings);
    }
}
