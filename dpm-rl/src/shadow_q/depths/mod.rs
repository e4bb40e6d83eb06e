//! The choice among several sleep states.
//!
//! A [`plan`] from a [`histogram`] of idle times names the first state, and when to go deeper. The
//! rules then run as if the first state were the only one, and the [`descent`] follows.

mod costs;
mod descent;
mod histogram;
mod plan;
#[cfg(test)]
mod tests;

use super::learner::Learner;
use super::log2::Log2;
use super::rules::scores::RuleId;
use super::rules::shadow::Gap;
use super::ticks::Ticks;
use costs::Terms;
pub use descent::Bound;
use dpm_traits::{Context, Duration, Instant, MAX_SLEEP_STATES, Sleep};
use histogram::Histogram;
pub use plan::Plan;
use serde::{Deserialize, Serialize};

#[derive(Debug)]
pub struct Code {
    pub first: fn(&mut Depths, &Learner, Log2, &Context<'_>) -> (u8, Duration),
    pub observe: fn(&mut Depths, &mut Learner, &Gap, Option<Duration>, &Context<'_>),
    pub is_outrun: fn(Plan, Duration, &Context<'_>) -> bool,
    pub next_step: fn(Plan, Sleep, Bound<'_>, &Context<'_>) -> Sleep,
    pub adjust_wake: fn(Option<Instant>, Sleep, &Learner, &Context<'_>) -> Option<Instant>,
}

pub static CODE: Code = Code {
    first: Depths::first,
    observe: Depths::observe,
    is_outrun: descent::is_outrun,
    next_step: descent::next_step,
    adjust_wake: descent::adjust_wake,
};

/// One chance to sleep: an idle period of half the break-even time or more. A shorter one is part of one.
const CHANCE: u8 = 8;
const PER_PLAN: u8 = 24 * CHANCE;
const PER_FADE: u8 = 24 * CHANCE;

/// A price that has moved by less than this, or 41%, is not worth a new plan.
const PRICE_STEP: u32 = 1 << 15;

/// While the leader wakes early, about one wake in 16 is still waited for.
const LATE_WAKES: Log2 = Log2::bits(-4);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Depths {
    idle_times: Histogram,
    pub plan: Plan,
    /// The price that it was made for, and the depths that were allowed, a bit for each.
    price: Log2,
    allowed: u8,
    /// Chances to go before the next plan, and before the histogram fades.
    to_plan: u8,
    to_fade: u8,
    /// A mean of the microseconds for which recent requests could be held.
    hold: Log2,
}

impl Depths {
    /// All zeros, and with no padding after it. Otherwise it is copied into place, which links `memcpy`.
    pub const NEW: Self = Self {
        idle_times: Histogram::EMPTY,
        plan: Plan::NONE,
        price: Log2::OF_ONE,
        allowed: 0,
        to_plan: 0,
        to_fade: 0,
        hold: Log2::OF_ONE,
    };

    /// As if the last 16 idle periods had each been `idle`.
    pub fn remember(&mut self, idle: Duration) {
        for _ in 0..16 {
            self.idle_times.add(idle);
        }
    }

    pub fn is_due(&self) -> bool {
        self.to_plan == 0
    }

    /// Brings the plan up to date, and returns its first step.
    fn first(&mut self, learner: &Learner, price: Log2, cx: &Context<'_>) -> (u8, Duration) {
        let depths = 0..MAX_SLEEP_STATES as u8;
        let allowed = depths.fold(0, |bits, depth| bits << 1 | u8::from(cx.allows(depth)));
        if self.is_due() || allowed != self.allowed || price.0.abs_diff(self.price.0) > PRICE_STEP {
            use RuleId::{Forecast, Periodic, PeriodicAmongWork};
            let terms = Terms {
                price,
                wake_price: match learner.scores.leader {
                    Forecast | Periodic | PeriodicAmongWork => price + LATE_WAKES,
                    _ => price,
                },
                hold: match learner.refuses_holds() {
                    true => Log2::OF_ZERO,
                    false => self.hold,
                },
                has_followers: !learner.meter.callers.may_block(),
            };
            let begun = descent::begun_step(self.plan, cx);
            self.plan = plan::cheapest(&self.idle_times, terms, cx);
            (self.price, self.allowed, self.to_plan) = (price, allowed, PER_PLAN);
            // Under a price that swings, dropping that step would wake the device and return it to the
            // same state, over and over.
            if let Some((depth, time)) = begun {
                (self.plan, self.to_plan) = (self.plan.with_step(depth, Log2::of_micros(time)), 0);
            }
        }
        (self.plan.steps().next()).unwrap_or((learner.model.depth, Duration::ZERO))
    }

    /// Learns from `gap`, of which the device really spent `idle` with nothing pending.
    fn observe(
        &mut self,
        learner: &mut Learner,
        gap: &Gap,
        idle: Option<Duration>,
        cx: &Context<'_>,
    ) {
        let (device, model) = (cx.device(), &learner.model);
        let hold = Log2::of_micros(model.tick.span(gap.hold)).max(Log2::OF_ONE);
        self.hold = match self.hold {
            Log2::OF_ONE => hold,
            // It may be too short to count.
            mean if mean < Log2::bits(model.tick.bits() + 1) && hold == Log2::OF_ONE => mean,
            mean => mean + Log2((hold - mean).0 >> 3),
        };

        // A tick can be longer than a gap, so the real time is the better one where they agree.
        let (counted, rounding) = (model.tick.span(gap.idle), model.tick.span(Ticks::ROUNDING));
        let real = idle.filter(|&idle| learner.meter.callers.block() || counted < idle + rounding);
        let period = real.unwrap_or(counted) - device.tail();
        if !period.is_zero() {
            let chances = |depth| {
                let break_even = Log2::of_micros(device.sleep_state(depth).break_even);
                let chances = Log2::of_micros(period * (2 * u32::from(CHANCE))) - break_even;
                chances.value_up_to(CHANCE.into()) as u8
            };
            self.to_fade = self.to_fade.saturating_sub(chances(model.depth));
            if self.to_fade == 0 {
                self.idle_times.fade();
                self.to_fade = PER_FADE;
            }
            self.to_plan = match self.idle_times.add(period) {
                true => 0,
                false => self.to_plan.saturating_sub(chances(0)),
            };
        }
        descent::settle(learner, counted, idle, cx);
    }
}
