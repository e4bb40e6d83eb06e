//! The rule that follows a forecaster's plan, if there is a forecaster.

use super::scores::{RuleId, Scores};
use super::shadow::{Gap, Held, Nap, Shadow};
use crate::shadow_q::model::{Model, Usage};
use crate::shadow_q::ticks::{Tick, Ticks};
use core::fmt::Debug;
use dpm_traits::Source;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Plans each gap. All times count from the last arrival.
pub trait Forecaster: Clone + Debug + Serialize + DeserializeOwned {
    /// Its size, which a snapshot must share.
    const PLACES: usize;
    /// What it has found, for an explanation.
    type Timers: Copy + Debug + PartialEq;

    /// Learns from an arrival, and plans the coming gap.
    fn observe(&mut self, gap: Ticks, source: Option<Source>, costs: &Costs);

    /// The first sleep of a device that is idle from `from` on.
    fn nap(&self, from: Ticks) -> Nap;

    /// When a device that is asleep at `age`, with nothing pending, is to be awake.
    fn wake(&self, age: Ticks) -> Option<Ticks>;

    /// When to command the wake for requests that may be held until `allowed`.
    fn hold(&self, allowed: Ticks) -> Ticks;

    /// Carries on in a tick of which there are 2^`doublings` as many.
    fn rescale(&mut self, doublings: i32);

    fn timers(&self, tick: Tick) -> Self::Timers;
}

/// What a plan is judged by, as in the [`Model`].
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    pub break_even: Ticks,
    pub cycle: Ticks,
    /// What sleeping into an arrival has really been costing: the cycle, and the waits of that
    /// request and its followers.
    pub miss: Ticks,
    pub entry: Ticks,
    pub wake: Ticks,
    pub tail: Ticks,
}

/// The type parameter of a [`ShadowQ`](crate::ShadowQ) that makes no forecast, and pays for none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct NoForecast;

/// A forecaster, or [`NoForecast`].
pub trait OptionalForecaster {
    type Rule: ForecastRule;
}

impl OptionalForecaster for NoForecast {
    type Rule = Self;
}

impl<F: Forecaster> OptionalForecaster for F {
    type Rule = Forecasting<F>;
}

/// The request that ends a gap.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub source: Option<Source>,
    /// If its caller seems to block, the idle time before it under any rule.
    pub pause: Option<Ticks>,
}

/// What the learner asks of the rule. The defaults are those of a rule that is absent.
pub trait ForecastRule: Clone + Debug + Serialize + DeserializeOwned {
    const PLACES: usize = 0;
    type Timers: Copy + Debug + PartialEq;

    fn timers(&self, tick: Tick) -> Self::Timers;

    fn advance(&mut self, _: &Gap, _: Arrival, _: &Model, _sleep_cost: Ticks, _: &mut Scores) {}

    /// The first sleep of a device that is idle from `from` on.
    fn nap(&self, from: Ticks) -> Nap {
        Nap { from, until: None }
    }

    /// When a device that is asleep at `age` is to be awake.
    fn awake_by(&self, _age: Ticks) -> Option<Ticks> {
        None
    }

    /// The last arrival's age at which to wake for the `held`, who were counted at the age `age`.
    fn hold_until(&self, _held: &Held, _age: Ticks, _: &Model) -> Ticks {
        Ticks::ZERO
    }

    fn rescale(&mut self, _doublings: i32) {}
}

impl ForecastRule for NoForecast {
    type Timers = ();

    fn timers(&self, _: Tick) {}
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forecasting<F> {
    shadow: Shadow,
    held: Held,
    pub forecaster: F,
}

impl<F> Forecasting<F> {
    pub const fn new(forecaster: F) -> Self {
        Self {
            shadow: Shadow::NEW,
            held: Held::NONE,
            forecaster,
        }
    }
}

impl<F: Forecaster> ForecastRule for Forecasting<F> {
    const PLACES: usize = F::PLACES;
    type Timers = F::Timers;

    fn timers(&self, tick: Tick) -> F::Timers {
        self.forecaster.timers(tick)
    }

    fn advance(
        &mut self,
        gap: &Gap,
        arrival: Arrival,
        model: &Model,
        sleep_cost: Ticks,
        scores: &mut Scores,
    ) {
        let (mut shadow, mut gap) = (self.shadow, *gap);
        let mut waiting = Ticks::ZERO;
        if self.held.count > 0 {
            let wished = self.hold_until(&self.held, Ticks::ZERO, model);
            waiting = self.held.wait(wished, &mut shadow, &gap);
        } else if let Some(pause) = arrival.pause {
            (shadow, gap.idle) = (Shadow::NEW, pause);
        }
        let rest = shadow.nap(|idle| self.nap(idle + model.tail), &gap);
        match gap.hold {
            Ticks::ZERO => _ = shadow.wake_at_once(rest, &gap),
            _ => self.held.begin(rest, &gap),
        }
        let (energy, waiting) = (rest.energy, waiting + shadow.lag);
        (scores.of_mut(RuleId::Forecast)).grow(gap.price.cost(Usage { energy, waiting }));
        self.shadow = shadow;

        let costs = Costs {
            break_even: model.break_even,
            cycle: model.cycle,
            miss: (sleep_cost - model.tail).max(model.payback),
            entry: model.entry,
            wake: model.wake,
            tail: model.tail,
        };
        self.forecaster.observe(gap.time, arrival.source, &costs);
    }

    fn nap(&self, from: Ticks) -> Nap {
        self.forecaster.nap(from)
    }

    fn awake_by(&self, age: Ticks) -> Option<Ticks> {
        self.forecaster.wake(age)
    }

    #[inline(never)] // The shadow and the decision share it.
    fn hold_until(&self, held: &Held, age: Ticks, model: &Model) -> Ticks {
        let left = (model.patience - held.waited).per(held.count);
        let latest = age + left.min(held.allowed);
        // At price 0 the device holds for as long as it may, whichever rule leads. The plan knows
        // nothing of that, so it must not lead by its holds.
        if latest == age || held.count >= model.batch_limit.into() || model.price.is_zero() {
            return Ticks::ZERO;
        }
        self.forecaster.hold(latest).min(latest)
    }

    fn rescale(&mut self, doublings: i32) {
        (self.shadow, self.held.count) = (Shadow::NEW, 0);
        self.forecaster.rescale(doublings);
    }
}
