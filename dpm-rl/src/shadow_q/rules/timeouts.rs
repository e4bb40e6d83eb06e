//! The rules that sleep after a timeout, and wake for the first request.
//!
//! None says "never", so an endless gap ends in sleep.

use super::scores::{Round, RuleId};
use super::shadow::{Gap, Shadow, Timeout};
use crate::shadow_q::model::Model;
use crate::shadow_q::ticks::Ticks;
use crate::shadow_q::traffic::Traffic;
use serde::{Deserialize, Serialize};

/// In the order of [`RuleId`]. The break-even timeout's shadow is the guard's reference, and is kept
/// apart.
const FAMILY: [RuleId; 5] = [
    RuleId::AtOnce,
    RuleId::HalfPayback,
    RuleId::Bridge,
    RuleId::AfterBurst,
    RuleId::WhileBusy,
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeouts {
    /// Each with its timeout for the coming gap.
    pub shadows: [(Shadow, Timeout); FAMILY.len()],
}

impl Timeouts {
    pub const NEW: Self = Self {
        shadows: [(Shadow::NEW, Timeout::after_service(Ticks::ZERO)); FAMILY.len()],
    };

    /// Sets the timeouts that depend on the costs alone.
    pub fn tune(&mut self, model: &Model) {
        let after_tail = |timeout| Timeout::after_service(model.tail + timeout);
        let [at_once, half_payback, bridge, after_burst, _] = &mut self.shadows;
        at_once.1 = after_tail(Ticks::ZERO);
        half_payback.1 = after_tail(model.payback >> 1);
        // For traffic whose gaps are hardly ever worth a sleep.
        let dearest = model.payback.max(model.cycle + model.slowest_cost);
        bridge.1 = after_tail(dearest.min(Ticks::MOST_COST) * 62);
        after_burst.1 = Timeout::after_arrival((model.break_even * 3) >> 3, model);
    }

    /// Stays awake while the mean gap, the one in progress included, is short enough to pay.
    #[inline]
    pub fn follow(&mut self, traffic: &Traffic, model: &Model) {
        let [.., while_busy] = &mut self.shadows;
        let spare = model.payback + (model.payback >> 1) - traffic.recent_gap;
        while_busy.1 = Timeout::after_arrival(spare * 4, model);
    }

    /// The timeout of `rule`, if it is of this family.
    #[inline]
    pub fn of(&self, rule: RuleId) -> Option<Timeout> {
        let place = (rule as usize).wrapping_sub(FAMILY[0] as usize);
        self.shadows.get(place).map(|&(_, timeout)| timeout)
    }

    /// The shadow of the rule that sleeps at once.
    pub fn at_once(&self) -> &Shadow {
        &self.shadows[0].0
    }

    #[inline]
    pub fn advance(&mut self, gap: &Gap, round: &mut Round<'_>) {
        for ((shadow, timeout), &rule) in self.shadows.iter_mut().zip(&FAMILY) {
            let rest = shadow.rest(*timeout, gap);
            round.charge(rule, gap.price.cost(shadow.wake_at_once(rest)));
        }
    }

    pub fn clear_lags(&mut self) {
        for (shadow, _) in &mut self.shadows {
            *shadow = Shadow::NEW;
        }
    }
}
