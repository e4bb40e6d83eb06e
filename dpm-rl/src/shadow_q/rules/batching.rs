//! The rules that hold requests, so that several share one wake.
//!
//! Each hold also ends when its waiting has cost too much, or a deadline or a limit says so.

use super::scores::{RuleId, Scores};
use super::shadow::{Gap, Held, Shadow, Timeout};
use crate::shadow_q::model::{Model, Usage};
use crate::shadow_q::ticks::Ticks;
use crate::shadow_q::traffic::Traffic;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct BatchRule {
    pub shadow: Shadow,
    pub held: Held,
    pub timeout: Timeout,
    /// The wake is commanded once this many wait,
    pub size: u32,
    /// or their waiting sums to this,
    pub patience: Ticks,
    /// or nothing has arrived for this long.
    pub lull: Ticks,
}

impl BatchRule {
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

/// The rules from [`RuleId::EconomicBatch`] on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batching(pub [BatchRule; 3]);

impl Batching {
    pub const NEW: Self = Self(
        [BatchRule {
            shadow: Shadow::NEW,
            held: Held::NONE,
            timeout: Timeout::after_service(Ticks::ZERO),
            size: 0,
            patience: Ticks::ZERO,
            lull: Ticks::ZERO,
        }; 3],
    );

    /// Fits the batches to the costs and the traffic.
    pub fn tune(&mut self, traffic: &Traffic, model: &Model) {
        // The economic batch is √(2 × waiting that a sleep is worth / gap), less those that arrive
        // during the wake.
        let gap = traffic.span.per(traffic.requests).0.max(1);
        let worth = model.price.waiting_for(model.cycle + model.tail);
        let mut sixteenths = square_root(fraction(worth, gap, 9));
        let latecomers = fraction(model.wake, gap, 4);

        // Each rule takes a sleep to be worth half as much as the one before does.
        let (limit, mut patience) = (u32::from(model.batch_limit), model.patience * 2);
        for rule in &mut self.0 {
            rule.timeout = Timeout::after_arrival(model.break_even >> 3, model);
            rule.size = ((sixteenths.saturating_sub(latecomers) + 8) / 16).min(limit);
            (rule.patience, rule.lull) = (patience, Ticks::LONG);
            (sixteenths, patience) = (sixteenths * 181 / 256, patience >> 1);
        }
        let [economic, _small, whole_burst] = &mut self.0;
        economic.timeout.after_arrival = Ticks::ZERO;
        // The rest of a burst is worth waiting for, and the next burst is not.
        let reference = model.reference_timeout();
        (whole_burst.size, whole_burst.lull) = (limit, reference + (reference >> 2));
    }

    /// `rule`, if it is of this family.
    #[inline]
    pub fn get(&self, rule: RuleId) -> Option<&BatchRule> {
        self.0.get(rule.after(RuleId::EconomicBatch))
    }

    /// Waiting is charged as soon as it is certain.
    #[inline(never)] // With the registers to itself, it takes a third fewer instructions.
    pub fn advance(&mut self, gap: &Gap, scores: &mut Scores) {
        for (rule, regret) in self.0.iter_mut().zip(scores.from(RuleId::EconomicBatch)) {
            let mut waiting = Ticks::ZERO;
            if rule.held.count > 0 {
                let wished = rule.hold_left(rule.held.count, rule.held.waited, Ticks::ZERO);
                waiting = rule.held.wait(wished, &mut rule.shadow, gap);
            }
            let rest = rule.shadow.rest(&rule.timeout, gap);
            rule.held.begin(rest, gap);
            let (energy, waiting) = (rest.energy, waiting + rule.shadow.lag);
            regret.grow(gap.price.cost(Usage { energy, waiting }));
        }
    }

    pub fn clear(&mut self) {
        for rule in &mut self.0 {
            (rule.shadow, rule.held.count) = (Shadow::NEW, 0);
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
