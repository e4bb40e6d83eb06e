//! Takes in a new price or a new depth, and keeps what has been learned.

use super::guard::Totals;
use super::learner::Learner;
use super::log2::Log2;
use super::means::account::Account;
use super::model::{Model, surcharge};
use super::rules::shadow::Shadow;
use super::setup::Setup;
use super::step::Step;
use super::ticks::{Ticks, doubled};
use dpm_traits::{Context, Target};

/// Works the model out anew, but for the limits.
pub fn reprice(learner: &mut Learner, setup: &Setup, cx: &Context<'_>) {
    let price = match (setup.means, setup.goal.target()) {
        (Some(code), _) => (code.settle)(&mut learner.account, &setup.goal, cx),
        (None, target) => {
            learner.account = Account::CLOSED;
            starting_price(target, learner.model.saving)
        }
    };

    let (device, surcharge) = (cx.device(), surcharge(cx));
    let depth = cx.deepest_allowed().unwrap_or(learner.model.depth);
    let step = match setup.shallow {
        Some(code) => (code.last_step)(device, depth, surcharge),
        None => Step::from_idle(device, depth),
    };
    let slowest = match setup.quirks {
        Some(code) => (code.slowest_exit)(device, step.depth),
        None => device.sleep_state(step.depth).wake.time,
    };
    let mut model = Model::new(device, &step, slowest, price);
    if let Some(code) = setup.quirks {
        (code.fit)(&mut model, device);
    }
    if let Some(code) = setup.shallow {
        (code.fit)(&mut learner.shallow, &model, device, surcharge);
    }
    adopt(learner, model);
}

/// The price in picowatts, or a guess at it for a step that saves `saving`.
#[inline]
pub const fn starting_price(target: Target, saving: Log2) -> Log2 {
    match target {
        Target::Price(price) => Log2::of(price.as_picowatts()),
        Target::MeanPower(_) => Log2::OF_ZERO,
        _ => saving,
    }
}

fn adopt(learner: &mut Learner, model: Model) {
    let old = core::mem::replace(&mut learner.model, model);

    // A rule that trails by three sleeps' cost still does so at the new price.
    let size = |model: &Model| {
        let sleep = (model.bare_cycle + model.wake_cost).max(model.break_even) + model.tail;
        (sleep.0 | 1).ilog2() as i32
    };
    let doublings = size(&model) - size(&old);
    if doublings != 0 {
        learner.scores.rescale(doublings);
        learner.guard.rescale(doublings);
        learner.sleep_costs = doubled(learner.sleep_costs.into(), doublings).min(1 << 31) as u32;
    }

    if (model.tick, model.depth) == (old.tick, old.depth) {
        learner.model.wake = old.wake;
        return;
    }
    let doublings = old.tick.bits() - model.tick.bits();
    learner.meter.rescale(doublings, model.tick);
    learner.traffic.rescale(doublings);
    learner.periodic.finder.rescale(doublings);
    learner.totals.rescale(doublings);
    learner.chances = Ticks::ZERO;
    learner.reference = Shadow::NEW;
    learner.periodic.shadows = [Shadow::NEW; 2];
    learner.timeouts.clear_lags();
    learner.batching.clear();
    if model.depth != old.depth {
        learner.totals = Totals::ZERO;
        learner.meter.deep &= model.depth < old.depth;
    }
}
