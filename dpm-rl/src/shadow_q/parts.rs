//! The optional parts, and where they join the learner.
//!
//! Each is reached only through a pointer that is set here. Where the device and the goal are
//! constants, firmware thus links only the parts that it uses.

use super::depths::{Bound, Depths};
use super::learner::Learner;
use super::log2::Log2;
use super::means::account::Account;
use super::model::Model;
use super::rules::shadow::Gap;
use super::{depths, means, quirks, rescale};
use dpm_traits::{Context, Device, Duration, Goal, Instant, Sleep, State, Target};

/// A price that has moved by less than this, or 2%, is not worth taking in.
const PRICE_STEP: u32 = 1 << 11;

#[derive(Clone, Debug)]
#[repr(C)]
pub struct Parts {
    /// Set if there is any part, and once the price can change.
    pub code: Option<&'static Code>,
    /// For a device with several sleep states.
    several: Option<&'static depths::Code>,
    /// For a device with a tail, a late wake, upkeep or a minimum time asleep.
    quirks: Option<&'static quirks::Code>,
    /// For any goal but a price.
    pub means: Option<&'static means::Code>,
    pub depths: Depths,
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
            several: match has_one_state {
                true => None,
                false => Some(&depths::CODE),
            },
            quirks: match device.is_ideal() {
                true => None,
                false => Some(&quirks::CODE),
            },
            means,
            depths: Depths::NEW,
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
        let device = cx.device();
        let (depth, planned) = match self.several {
            Some(code) => (code.first)(&mut self.depths, learner, price, cx),
            None => (0, Duration::ZERO),
        };
        let slower = match self.quirks {
            Some(code) => (code.slower_exit)(device, depth),
            None => Duration::ZERO,
        };
        let mut model = Model::new(device, depth, slower, price);
        model.planned = model.count(planned).0.try_into().unwrap_or(0);
        if let Some(code) = self.quirks {
            (code.fit)(&mut model, device);
        }
        rescale::adopt(learner, model, cx);
    }

    /// Shows `gap` to the parts, which may add to it and to the meter. The device spent `idle` of it
    /// with nothing pending.
    fn add_to_gap(
        &mut self,
        learner: &mut Learner,
        gap: &mut Gap,
        idle: &Option<Duration>,
        cx: &Context<'_>,
    ) {
        if let Some(code) = self.several {
            (code.observe)(&mut self.depths, learner, gap, *idle, cx);
            let is_outrun = |idle| (code.is_outrun)(self.depths.plan, idle, cx);
            if self.means.is_some() && idle.is_some_and(is_outrun) {
                self.account.halve_power_price();
            }
        }
        let Learner { meter, model, .. } = learner;
        if let Some(code) = self.quirks {
            (code.add_to_gap)(gap, *idle, model, cx.device());
            if idle.is_some() && !cx.state().is_awake() {
                meter.unsettled.energy +=
                    (code.cost_of_stay)(cx.now() - cx.since(), model, cx.device());
            }
        }
    }

    fn begin_idle(&mut self, learner: &mut Learner, cx: &Context<'_>) {
        learner.stale |= self.several.is_some() && self.depths.is_due();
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

    /// Bounds the rules' sleep by the goal, and follows it with any deeper steps.
    fn adjust_sleep(&self, model: &Model, sleep: &mut Sleep, cx: &Context<'_>) {
        // A power target that has brought the price to zero can do no more.
        let means = self.means.filter(|_| !self.is_saving_hard(model));
        let bound: Bound<'_> = &|sleep, above| match means {
            Some(code) => (code.bound_sleep)(&self.account, &self.goal, sleep, above, cx),
            None => sleep.at,
        };
        match self.several {
            Some(code) => *sleep = (code.next_step)(self.depths.plan, *sleep, bound, cx),
            None => sleep.at = bound(*sleep, None),
        }
    }

    /// `at` is the rules' wake, and `next` the step after the present state.
    fn adjust_wake(&self, learner: &Learner, at: &mut Wake, next: &Sleep, cx: &Context<'_>) {
        let model = &learner.model;
        if let Some(code) = self.several {
            *at = (code.adjust_wake)(*at, *next, learner, cx);
        }
        if let Some(code) = self.means {
            *at = Instant::earliest(*at, (code.latest_wake)(&self.account, &self.goal, cx));
        }
        if let Some(code) = self
            .quirks
            .filter(|_| cx.state() == State::Asleep(model.depth))
        {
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

/// The price in picowatts, or a guess at it for a state that saves `saving`.
#[inline(always)] // A caller with a price keeps only that arm.
pub const fn starting_price(target: Target, saving: Log2) -> Log2 {
    match target {
        Target::Price(price) => Log2::of(price.as_picowatts()),
        Target::MeanPower(_) => Log2::OF_ZERO,
        _ => saving,
    }
}
