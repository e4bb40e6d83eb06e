//! The rules that sleep after a timeout, and wake for the first request.
//!
//! With several sleep states, the plan's own time takes the place of half a payback.
//! None says "never", so an endless gap ends in sleep.

use super::scores::{RuleId, Scores};
use super::shadow::{Gap, Shadow, Timeout};
use crate::shadow_q::model::Model;
use crate::shadow_q::ticks::Ticks;
use crate::shadow_q::traffic::Traffic;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TimeoutRule {
    pub shadow: Shadow,
    /// For the coming gap.
    pub timeout: Timeout,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Timeouts {
    /// The rules from [`RuleId::AtOnce`] to [`RuleId::WhileBusy`].
    pub others: [TimeoutRule; 6],
    /// The learner advances this one, as it is also the guard's reference.
    pub break_even: TimeoutRule,
}

impl TimeoutRule {
    const fn new(after_service: Ticks) -> Self {
        Self {
            shadow: Shadow::NEW,
            timeout: Timeout::after_service(after_service),
        }
    }
}

impl Timeouts {
    /// Enough to follow the break-even timeout until the first request.
    #[inline(always)] // Builds it in place.
    pub const fn new(break_even: Ticks) -> Self {
        Self {
            others: const { [TimeoutRule::new(Ticks::ZERO); 6] },
            break_even: TimeoutRule::new(break_even),
        }
    }

    /// Sets the timeouts that depend on the costs alone.
    pub fn tune(&mut self, model: &Model) {
        for rule in &mut self.others {
            rule.timeout.after_service = model.tail;
        }
        let [
            _at_once,
            after_burst,
            half_payback,
            after_lull,
            bridge,
            _while_busy,
        ] = &mut self.others;
        self.break_even.timeout.after_service = model.reference_timeout();
        after_burst.timeout.after_arrival = (model.payback * 3) >> 3;
        half_payback.timeout.after_service += match model.planned {
            0 => model.payback >> 1,
            planned => Ticks(planned.into()),
        };
        after_lull.timeout.after_arrival = (model.break_even * 3) >> 2;
        // For traffic whose gaps are hardly ever worth a sleep.
        let dearest = model.payback + model.slow_exit_cost;
        bridge.timeout.after_service += dearest.min(Ticks::MOST_COST) * 62;
    }

    /// Stays awake while the mean gap, the one in progress included, is short enough to pay.
    #[inline]
    pub fn follow(&mut self, traffic: &Traffic, model: &Model) {
        let [.., while_busy] = &mut self.others;
        let spare = model.payback + (model.payback >> 1) - traffic.recent_gap;
        while_busy.timeout.after_arrival = spare * 4;
    }

    /// `rule`, or the break-even timeout if it is of another family.
    #[inline]
    pub fn get(&self, rule: RuleId) -> &TimeoutRule {
        (self.others.get(rule.after(RuleId::AtOnce))).unwrap_or(&self.break_even)
    }

    pub fn at_once(&self) -> &TimeoutRule {
        &self.others[0]
    }

    pub fn after_burst(&self) -> &TimeoutRule {
        &self.others[1]
    }

    /// Advances all but the break-even timeout.
    #[inline(never)] // With the registers to itself, it takes a third fewer instructions.
    pub fn advance(&mut self, gap: &Gap, scores: &mut Scores) {
        for (rule, regret) in self.others.iter_mut().zip(scores.from(RuleId::AtOnce)) {
            let rest = rule.shadow.rest(&rule.timeout, gap);
            gap.charge(regret, rule.shadow.wake_at_once(rest, gap));
        }
    }

    /// Takes all but the break-even timeout to have finished their work.
    pub fn clear_lags(&mut self) {
        for rule in &mut self.others {
            rule.shadow = Shadow::NEW;
        }
    }
}
