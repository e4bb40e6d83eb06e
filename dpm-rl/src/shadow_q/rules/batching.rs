//! The rules that hold requests, so that several share one wake.
//!
//! Each hold also ends when its waiting has cost too much, or a deadline or a limit says so.

use super::scores::{Round, RuleId};
use super::shadow::{Gap, Held, Shadow, Timeout};
use crate::shadow_q::model::Model;
use crate::shadow_q::ticks::Ticks;
use crate::shadow_q::traffic::Traffic;
use serde::{Deserialize, Serialize};

/// In the order of [`RuleId`].
pub const FAMILY: [RuleId; 3] = [
    RuleId::EconomicBatch,
    RuleId::SmallBatch,
    RuleId::WholeBurst,
];

/// When one rule sleeps, and what ends its hold.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub timeout: Timeout,
    /// The wake is commanded once this many wait,
    pub size: u32,
    /// or their waiting sums to this,
    pub patience: Ticks,
    /// or nothing has arrived for this long.
    pub lull: Ticks,
}

impl Batch {
    const NONE: Self = Self {
        timeout: Timeout::after_service(Ticks::ZERO),
        size: 0,
        patience: Ticks::ZERO,
        lull: Ticks::ZERO,
    };

    /// How long a hold goes on, limits apart, if no other request joins the `count` that have
    /// `waited`. The last of them arrived `age` ago.
    #[inline]
    pub fn hold_left(&self, count: u32, waited: Ticks, age: Ticks) -> Ticks {
        if count >= self.size {
            return Ticks::ZERO;
        }
        (self.patience - waited).per(count).min(self.lull - age)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batching {
    pub shadows: [(Shadow, Held, Batch); FAMILY.len()],
}

impl Batching {
    pub const NEW: Self = Self {
        shadows: [(Shadow::NEW, Held::NONE, Batch::NONE); FAMILY.len()],
    };

    /// Fits the batches to the costs and the traffic.
    pub fn tune(&mut self, traffic: &Traffic, model: &Model) {
        let [economic, small, whole_burst] = &mut self.shadows;
        let (limit, patience) = (u32::from(model.batch_limit), model.patience);
        let lingering = Timeout::after_arrival(model.break_even >> 2, model);

        // The economic batch is √(2 × patience / gap), less those that arrive during the wake.
        let gap = traffic.span.per(traffic.requests).0.max(1);
        let sixteenths = square_root(fraction(patience, gap, 9));
        let latecomers = fraction(model.wake, gap, 4);
        let size = |sixteenths: u32| ((sixteenths.saturating_sub(latecomers) + 8) / 16).min(limit);

        economic.2 = Batch {
            timeout: Timeout::after_service(model.tail),
            size: size(sixteenths),
            patience: patience * 2,
            lull: Ticks::LONG,
        };
        // The same for half the cost of a sleep.
        small.2 = Batch {
            timeout: lingering,
            size: size(sixteenths * 181 / 256),
            patience,
            lull: Ticks::LONG,
        };
        // The rest of a burst is worth waiting for, and the next burst is not.
        let reference = model.reference_timeout();
        whole_burst.2 = Batch {
            timeout: lingering,
            size: limit,
            patience: patience >> 1,
            lull: reference + (reference >> 1),
        };
    }

    /// The batch of `rule`, if it is of this family.
    #[inline]
    pub fn of(&self, rule: RuleId) -> Option<&Batch> {
        let place = (rule as usize).wrapping_sub(FAMILY[0] as usize);
        self.shadows.get(place).map(|(.., batch)| batch)
    }

    /// The request that ends the gap may be held for `allowed`.
    #[inline]
    pub fn advance(&mut self, gap: &Gap, allowed: Ticks, round: &mut Round<'_>) {
        for ((shadow, held, batch), &rule) in self.shadows.iter_mut().zip(&FAMILY) {
            let mut waiting = Ticks::ZERO;
            if held.count > 0 {
                let wished = batch.hold_left(held.count, held.waited, Ticks::ZERO);
                waiting = held.wait(wished, allowed, shadow, gap);
            }
            let rest = shadow.rest(batch.timeout, gap);
            let usage = held.begin(rest, allowed, waiting + shadow.lag);
            round.charge(rule, gap.price.cost(usage));
        }
    }

    pub fn clear(&mut self) {
        for (shadow, held, _) in &mut self.shadows {
            (*shadow, held.count) = (Shadow::NEW, 0);
        }
    }
}

/// `ticks` / `divisor`, with `bits` binary places, saturating.
fn fraction(ticks: Ticks, divisor: u32, bits: u32) -> u32 {
    let most = u32::MAX >> bits;
    if ticks.0 <= most {
        Ticks(ticks.0 << bits).per(divisor).0
    } else {
        ticks.per(divisor).0.min(most) << bits
    }
}

/// Rounded down. The standard library's takes a table of 512 bytes.
fn square_root(square: u32) -> u32 {
    let (mut root, mut bit) = (0u32, 1u32 << ((square | 1).ilog2() / 2));
    while bit > 0 {
        if (root | bit).wrapping_mul(root | bit) <= square {
            root |= bit;
        }
        bit >>= 1;
    }
    root
}
