//! The optional parts, and where they join the learner.
//!
//! Each is reached only through a pointer that is set here. Where the device and the goal are
//! constants, firmware thus links only the parts that it uses.

use super::learner::Learner;
use super::log2::Log2;
use super::means::account::Account;
use super::model::{Model, surcharge_time};
use super::rules::shadow::Gap;
use super::shallow::{Bound, ShallowSteps};
use super::step::Step;
use super::ticks::Ticks;
use super::{means, quirks, rescale, shallow};
use dpm_traits::{Context, Device, Duration, Goal, Instant, Sleep, Target};

/// A price that has moved by less than this, or 2%, is not worth taking in.
const PRICE_STEP: u32 = 1 << 11;

#[derive(Clone, Debug)]
#[repr(C)]
pub struct Parts {
    /// Set if there is any part, and once the price can change.
    pub code: Option<&'static Code>,
    /// For a device with several sleep states.
    shallow: Option<&'static shallow::Code>,
    /// For a device with a tail, a late wake, upkeep or a minimum time asleep.
    quirks: Option<&'static quirks::Code>,
    /// For any goal but a price.
    pub means: Option<&'static means::Code>,
    pub steps: ShallowSteps,
    pub account: Account,
    pub goal: Goal,
}

type Wake = Option<Instant>;

#[derive(Debug)]
pub struct Code {
    pub reprice: fn(&mut Parts, &mut Learner, &Context<'_>),
    pub add_to_gap: fn(&mut Parts, &mut Learner, &mut Gap, &Option<Duration>, &Context<'_>),
    pub begin_idle: fn(&mut Parts, &mut Learner, &Context<'_>),
    pub adjust_sleep: fn(&Parts, &Model, &mut Sleep, &Context<'_>),
    pub adjust_wake: fn(&Parts, &Learner, &mut Wake, &Sleep, &Context<'_>),
}

static CODE: Code = Code {
    reprice: Parts::reprice,
    add_to_gap: Parts::add_to_gap,
    begin_idle: Parts::begin_idle,
    adjust_sleep: Parts::adjust_sleep,
    adjust_wake: Parts::adjust_wake,
};

impl Parts {
    #[inline(always)] // Otherwise every part is linked.
    pub const fn new(device: &Device, goal: Goal) -> Self {
        let (has_one_state, means) = (device.deepest() == 0, means_for(goal));
        Self {
            code: match has_one_state && device.is_ideal() && means.is_none() {
                true => None,
                false => Some(&CODE),
            },
            shallow: match has_one_state {
                true => None,
                false => Some(&shallow::CODE),
            },
            quirks: match device.is_ideal() {
                true => None,
                false => Some(&quirks::CODE),
            },
            means,
            steps: ShallowSteps::NEW,
            account: Account::CLOSED,
            goal,
        }
    }

    #[inline]
    pub fn set_goal(&mut self, goal: Goal) {
        (self.goal, self.means) = (goal, means_for(goal));
        self.allow_repricing();
    }

    pub fn allow_repricing(&mut self) {
        self.code = Some(&CODE);
    }

    /// Works the model out anew, but for the limits.
    fn reprice(&mut self, learner: &mut Learner, cx: &Context<'_>) {
        let price = match self.means {
            Some(code) => (code.settle)(&mut self.account, &self.goal, cx),
            None => {
                self.account.target = self.goal.target();
                starting_price(self.goal.target(), learner.model.saving)
            }
        };
        let (device, surcharge) = (cx.device(), surcharge_time(cx));
        let deepest = cx.deepest_allowed().unwrap_or(learner.model.depth);
        let step = match self.shallow {
            Some(code) => (code.last_step)(cx, deepest, surcharge),
            None => Step::from_idle(device, deepest),
        };
        let slowest = match self.quirks {
            Some(code) => (code.slowest_exit)(device, step.depth),
            None => device.sleep_state(step.depth).wake.time,
        };
        let mut model = Model::new(device, &step, slowest, price);
        if let Some(code) = self.quirks {
            (code.fit)(&mut model, device);
        }
        if let Some(code) = self.shallow {
            (code.fit)(&mut self.steps, &model, cx, surcharge);
        }
        rescale::adopt(learner, model, cx);
    }

    /// Adds what shallower states and quirks cost in `gap`, to it and to the meter. The device spent
    /// `idle` of it with nothing pending.
    fn add_to_gap(
        &mut self,
        learner: &mut Learner,
        gap: &mut Gap,
        idle: &Option<Duration>,
        cx: &Context<'_>,
    ) {
        let may_hold = learner.may_hold_shallow();
        let Learner {
            meter,
            model,
            traffic,
            reference,
            ..
        } = learner;
        if let Some(code) = self.shallow {
            // There are no batches from a caller that blocks, nor while the guard forbids them.
            let hold = gap.hold;
            gap.hold = hold * (may_hold && !meter.seems_to_block()).into();
            (code.add_to_gap)(&mut self.steps, gap, *idle, model, traffic, cx);
            // The gap's cost counts on a batch. The guard's reference holds nothing, and pays more.
            if gap.hold > Ticks::ZERO {
                reference.energy += gap.shallow >> 2;
            }
            gap.hold = hold;
            // To a shadow, a gap under a tick would be no gap, and its shallow sleep would be free.
            if gap.shallow > Ticks::ZERO && gap.idle == Ticks::ZERO {
                (gap.idle, gap.time) = (Ticks(1), gap.time.max(Ticks(1)));
            }
            if idle.is_some() && !meter.deep && may_hold {
                meter.unsettled.energy += (code.cost_of_hold)(model, traffic, cx);
            }
        }
        let mut real = match meter.deep {
            true => gap.cycle - model.cycle,
            false => gap.shallow,
        };
        if let Some(code) = self.quirks {
            (code.add_to_gap)(gap, model, cx.device());
            if meter.deep {
                real += (code.cost_of_stay)(cx.now() - cx.since(), model, cx.device());
            }
        }
        if idle.is_some() {
            meter.unsettled.energy += real;
        }
    }

    fn begin_idle(&mut self, learner: &mut Learner, cx: &Context<'_>) {
        // Reviews come at the last step's pace, which can be far too slow for a token's worth.
        if learner.has_budget && self.shallow.is_some() {
            learner.stale = true;
            // A step that begins with a wake must wait for a token of its own.
            let is_scarce = cx.cycle_credit() < cx.limits().cycle_period(cx.device()) * 2;
            learner.overridden |= is_scarce && !cx.device().deepens_asleep();
        }
        if let Some(code) = self.means {
            let (goal, model) = (&self.goal, &learner.model);
            let price = (code.settle)(&mut self.account, goal, cx);
            learner.stale |= price.0.abs_diff(model.picowatts.0) > PRICE_STEP;
            learner.overridden |= (code.forbids_sleep)(&self.account, goal, model.depth, cx);
        }
    }

    fn is_saving_hard(&self, model: &Model) -> bool {
        matches!(self.goal.target(), Target::MeanPower(_)) && model.picowatts == Log2::OF_ZERO
    }

    /// Bounds the last step by the goal, and puts any shallower step before it.
    fn adjust_sleep(&self, model: &Model, sleep: &mut Sleep, cx: &Context<'_>) {
        // A power target that has brought the price to zero can do no more.
        let means = self.means.filter(|_| !self.is_saving_hard(model));
        let bound: Bound<'_> = &|sleep, above| match means {
            Some(code) => (code.bound_sleep)(&self.account, &self.goal, sleep, above, cx),
            None => sleep.at,
        };
        sleep.at = bound(*sleep, model.above);
        if let Some(code) = self.shallow {
            *sleep = (code.next)(&self.steps, *sleep, bound, cx);
        }
    }

    /// `at` is the wake from the last step, and `next` the step after the present state.
    fn adjust_wake(&self, learner: &Learner, at: &mut Wake, next: &Sleep, cx: &Context<'_>) {
        let Learner { meter, model, .. } = learner;
        match self.shallow.filter(|_| !meter.deep) {
            Some(code) if cx.pending() == 0 => *at = (code.wake_to_deepen)(*next, cx),
            Some(code) if learner.may_hold_shallow() => {
                *at = (code.hold)(model, &learner.traffic, cx)
            }
            Some(_) => *at = Some(cx.now()),
            None => {}
        }
        if let Some(code) = self.means {
            *at = Instant::earliest(*at, (code.latest_wake)(&self.account, &self.goal, cx));
        }
        if let Some(code) = self.quirks.filter(|_| meter.deep) {
            *at = (code.adjust_wake)(*at, model, cx);
        }
    }
}

#[inline(always)] // Otherwise that part is always linked.
const fn means_for(goal: Goal) -> Option<&'static means::Code> {
    match goal.target() {
        Target::Price(_) => None,
        _ => Some(&means::CODE),
    }
}

/// The price in picowatts, or a guess at it for a step that saves `saving`.
#[inline(always)] // A caller with a price keeps only that arm.
pub const fn starting_price(target: Target, saving: Log2) -> Log2 {
    match target {
        Target::Price(price) => Log2::of(price.as_picowatts()),
        Target::MeanPower(_) => Log2::OF_ZERO,
        _ => saving,
    }
}
