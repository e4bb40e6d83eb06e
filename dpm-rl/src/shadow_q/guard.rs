//! Keeps the learner's real cost close to the break-even timeout's, whatever the traffic.
//!
//! Following the cheapest rule so far can be fooled again and again by traffic that changes as soon
//! as the learner does. So the learner earns what the break-even timeout would have spent, and 3%
//! more; it pays what it really spends; and it takes only the risks that it can afford.

use super::model::Usage;
use super::ticks::{Ticks, doubled};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Guard {
    /// Earned less spent.
    pub balance: i32,
    /// The same, with any debt beyond the overdraft forgiven, so that one sleep into a burst does
    /// not also forbid the longer timeout that would have avoided it.
    pub credit: i32,
}

impl Guard {
    pub const fn with_credit(credit: Ticks) -> Self {
        Self {
            balance: credit.0 as i32,
            credit: credit.0 as i32,
        }
    }

    pub const fn owing(cost: Ticks) -> Self {
        Self {
            balance: (cost.0 as i32).wrapping_neg(),
            credit: 0,
        }
    }

    /// `sleep_cost` is what one sleep costs with this traffic. Debts from having `stayed_awake` past
    /// the break-even time are never forgiven.
    #[inline]
    pub fn settle(&mut self, earned: Ticks, spent: Ticks, sleep_cost: Ticks, stayed_awake: bool) {
        let earned = earned + ((earned + Ticks(16)) >> 5);
        let change = earned.0.wrapping_sub(spent.0) as i32;
        self.balance = self.balance.saturating_add(change);
        let floor = if stayed_awake {
            i32::MIN
        } else {
            self.credit.min(-overdraft(sleep_cost))
        };
        self.credit = self.credit.saturating_add(change).max(floor);
    }

    /// Whether the learner may sleep sooner than break-even, or hold requests. What those can lose
    /// is not known beforehand.
    pub fn is_ahead(&self) -> bool {
        self.balance >= 0
    }

    pub fn can_lose(&self, cost: Ticks) -> bool {
        self.balance >= cost.0 as i32
    }

    /// The most that may be spent on staying awake past break-even in one gap.
    pub fn extra_idle_time(&self, sleep_cost: Ticks) -> Ticks {
        Ticks(self.credit.saturating_add(overdraft(sleep_cost)).max(0) as u32 / 2)
    }

    pub fn rescale(&mut self, doublings: i32) {
        for cost in [&mut self.balance, &mut self.credit] {
            *cost = doubled((*cost).into(), doublings).clamp(-1 << 30, 1 << 30) as i32;
        }
    }
}

/// What the learner may lose before it has earned anything.
fn overdraft(sleep_cost: Ticks) -> i32 {
    (sleep_cost.0 / 2) as i32
}

/// The device's totals beside the break-even timeout's, in ticks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Totals {
    pub energy_saved: i64,
    pub break_even_waiting: i64,
    pub real_waiting: i64,
}

impl Totals {
    pub const ZERO: Self = Self {
        energy_saved: 0,
        break_even_waiting: 0,
        real_waiting: 0,
    };

    #[inline]
    pub fn add(&mut self, break_even: Usage, real: Usage) {
        let add = |total: &mut i64, more: i64| *total = total.wrapping_add(more);
        let saved = break_even.energy.0.wrapping_sub(real.energy.0) as i32;
        add(&mut self.energy_saved, saved.into());
        add(&mut self.break_even_waiting, break_even.waiting.0.into());
        add(&mut self.real_waiting, real.waiting.0.into());
    }

    pub fn rescale(&mut self, doublings: i32) {
        let waiting = [&mut self.break_even_waiting, &mut self.real_waiting];
        for total in waiting.into_iter().chain([&mut self.energy_saved]) {
            *total = doubled(*total, doublings);
        }
    }
}
