//! Carries what has been learned over to a new price, or a new depth.

use super::guard::Guard;
use super::learner::Learner;
use super::log2::Log2;
use super::model::Model;
use super::rules::scores::{RuleId, Scores};
use super::rules::shadow::Shadow;
use super::ticks::{Ticks, doubled};
use dpm_traits::Context;

pub fn adopt(learner: &mut Learner, model: Model, cx: &Context<'_>) {
    let old = core::mem::replace(&mut learner.model, model);
    learner.model.hold = old.hold;

    // A rule that trails by three sleeps' cost still does so at the new price.
    let size = |model: &Model| {
        let sleep = (model.bare_cycle + model.wake_cost).max(model.break_even) + model.tail;
        (sleep.0 | 1).ilog2() as i32
    };
    let doublings = size(&model) - size(&old);
    if doublings != 0 {
        learner.scores.rescale(doublings);
        learner.sleep_costs = doubled(learner.sleep_costs.into(), doublings).min(1 << 31) as u32;
    }
    // But what a shallow sleep lost must not grow into the loss of a deep one.
    let most = match model.depth != old.depth && !learner.guard.is_ahead() {
        true => (old.tick_energy - model.tick_energy).whole(),
        false => doublings,
    };
    learner.guard.rescale(doublings.min(most));

    // What waiting has cost no longer counts.
    if model.price.is_zero() && !old.price.is_zero() {
        if !learner.guard.is_ahead() {
            learner.guard = Guard::with_credit(Ticks::ZERO);
        }
        // A sleep into a minimum time or a burst may have cost far more than its energy.
        learner.sleep_costs = 0;
        learner.scores.fade(model.break_even >> 3);
        // These would lose most in their next long gap, before their regret could show it.
        if matches!(learner.scores.leader, RuleId::Bridge | RuleId::WhileBusy) {
            learner.scores = Scores::NEW;
        }
    }

    if model.saving != old.saving {
        let saved = &mut learner.totals.energy_saved;
        let ticks = Log2::of(saved.unsigned_abs()) + old.saving - model.saving;
        *saved = saved.signum().wrapping_mul(ticks.value() as i64);
    }
    if (model.tick, model.depth) == (old.tick, old.depth) {
        learner.model.wake = old.wake.min(model.price.longest_wake());
        return;
    }
    let doublings = old.tick.bits() - model.tick.bits();
    learner.meter.catch_up(cx, old.tick);
    learner.meter.rescale(doublings, model.tick, cx.now());
    learner.reference.rescale(doublings);
    learner.traffic.rescale(doublings);
    learner.periodic.finder.rescale(doublings);
    learner.totals.rescale(doublings);
    learner.chances = Ticks::ZERO;
    learner.periodic.shadows = [Shadow::NEW; 2];
    learner.timeouts.break_even.shadow = Shadow::NEW;
    learner.timeouts.clear_lags();
    learner.batching.clear();
}
