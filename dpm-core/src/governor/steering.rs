//! From the ledger to a price: a PI controller on the price's logarithm.
//!
//! A steady price wastes least, so it is gentle until the ledger nears its floor.

use super::ledger::Ledger;
use crate::goal::{Goal, Target};
use crate::math::{exp, within};
use crate::time::Duration;
use core::f32::consts::LN_2;
use serde::{Deserialize, Serialize};

/// Levels of the ledger, in horizons' allowances. Power is steered toward zero, and latency toward
/// savings, since it may not borrow.
pub const POWER_FLOOR: f32 = -1.0;
const LATENCY_AIM: f32 = 0.125;

/// The *push* on the price, in doublings for a horizon's allowance. It grows toward the floor.
/// Power's is the gentler, as its ledger swings far more between night and day.
const POWER_GAIN: f32 = 3.0;
const LATENCY_GAIN: f32 = 12.0;
const MOST_PUSH: f32 = 8.0;
/// The share of a push that becomes lasting, for each horizon that it goes on.
const DRIFT: f32 = 1.0 / 6.0;
/// The same on top of that while the price is only a guess. It fades within a horizon or two.
const SEARCH: f32 = 3.0;
/// How many times higher or lower the price may drift. A goal that no price can use up would
/// otherwise drive it ever further, and the way back would be as long.
const RANGE: f32 = 1024.0;
/// The drift is added up in steps of a horizon over this, as smaller ones would be rounded away.
pub const STEPS: u64 = 256;

/// The range of a [`Goal::price`].
const LEAST_PRICE: f32 = 1e-12;
const MOST_PRICE: f32 = 1.8e7;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Steering {
    price: f32,
    /// The price with no push, and what that was at first.
    base: f32,
    first: f32,
    search: f32,
    /// The time since the last step.
    elapsed: Duration,
}

impl Steering {
    pub const fn new(goal: &Goal, sleep_joules: f32) -> Self {
        let base = first_price(goal, sleep_joules);
        Self {
            price: match goal.target() {
                // It starts at its floor.
                Target::MeanLatency(_) => base * (1 << MOST_PUSH as u32) as f32,
                _ => base,
            },
            base,
            first: base,
            search: if goal.starting_price().is_some() {
                0.0
            } else {
                SEARCH
            },
            elapsed: Duration::ZERO,
        }
    }

    pub const fn price(&self) -> f32 {
        self.price
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.first == other.first
    }

    /// Goes on from the `old` goal to a `new` one of the same kind.
    pub fn change(&mut self, old: &Goal, new: &Goal, sleep_joules: f32) {
        if matches!(new.target(), Target::Price(_) | Target::Weight(_))
            || new.starting_price() != old.starting_price()
        {
            *self = Self::new(new, sleep_joules);
        } else if new.target() != old.target() {
            // The further the goal moves, the less the old price says.
            let ratio = guess(new.target(), sleep_joules) / guess(old.target(), sleep_joules);
            (self.base, self.first) = (self.base * ratio, self.first * ratio);
            let likeness = if ratio < 1.0 { ratio } else { 1.0 / ratio };
            self.search = within(SEARCH * (1.0 - likeness), self.search, SEARCH);
        }
    }

    pub fn take_over(&mut self, goal: &Goal, ledger: &Ledger, price: f32) {
        if price > 0.0 && !matches!(goal.target(), Target::Weight(_)) {
            self.base = price;
        }
        self.follow(goal, ledger, Duration::ZERO);
    }

    pub fn follow(&mut self, goal: &Goal, ledger: &Ledger, elapsed: Duration) {
        let price = match goal.target() {
            Target::Price(_) => return,
            Target::Weight(_) => self.base * ledger.mean_gap().unwrap_or(1.0),
            _ => self.steer(goal, ledger.level(), elapsed),
        };
        // Each new price costs a policy new plans, so a small change is not passed on.
        let price = within(price, 0.0, MOST_PRICE);
        if !(price <= 1.125 * self.price && self.price <= 1.125 * price) {
            self.price = price;
        }
    }

    fn steer(&mut self, goal: &Goal, level: f32, elapsed: Duration) -> f32 {
        let (floor, aim, gain) = match goal.target() {
            Target::MeanLatency(_) => (0.0, LATENCY_AIM, -LATENCY_GAIN),
            // Nothing is learned of the right price meanwhile.
            _ if level <= POWER_FLOOR => return 0.0,
            _ => (POWER_FLOOR, 0.0, POWER_GAIN),
        };
        let room = within((level - floor) / (aim - floor), f32::EPSILON, 1.0);
        let push = LN_2 * within(gain * (level - aim) / room, -MOST_PUSH, MOST_PUSH);

        self.elapsed += elapsed;
        if self.elapsed.as_micros() > goal.horizon().as_micros() / STEPS {
            // A long silence says no more than a short one.
            let passed = core::mem::take(&mut self.elapsed).as_secs_f32();
            let passed = within(passed / goal.horizon().as_secs_f32(), 0.0, 0.125);
            // Beyond the floor the price has no say, and near it the push is no guide to the right one.
            let drift = if level > floor {
                DRIFT * within(push, -2.0, 2.0)
            } else {
                0.0
            };
            let base = self.base * (1.0 + (drift + self.search * within(push, -1.0, 1.0)) * passed);
            self.base = within(base, self.first / RANGE, self.first * RANGE);
            self.search *= 1.0 - passed;
        }
        self.base * exp(push)
    }
}

const fn first_price(goal: &Goal, sleep_joules: f32) -> f32 {
    match (goal.target(), goal.starting_price()) {
        (Target::MeanLatency(_) | Target::MeanPower(_), Some(price)) => price,
        (target, _) => guess(target, sleep_joules),
    }
}

/// A price at which waiting and energy cost about the same.
const fn guess(target: Target, sleep_joules: f32) -> f32 {
    match target {
        Target::Price(power) | Target::MeanPower(power) => power.as_watts_f32(),
        Target::MeanLatency(latency) => sleep_joules / latency.as_secs_f32() + LEAST_PRICE,
        // ω / (1 − ω), which is the price if a request comes each second.
        Target::Weight(millionths) => millionths as f32 / (1e6 - millionths as f32 + 1e-3),
    }
}
