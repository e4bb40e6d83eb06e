//! Bounds the loss against the payback timeout, whatever the traffic.
//!
//! A plan that suits the past can be fooled again and again by traffic that changes as soon as the
//! plan does. So the learner earns 1.03 times what the payback timeout would have cost on each idle
//! time, pays its own cost, and risks only the credit that is left.
//!
//! **On the same idle times it costs at most 1.03 times the payback timeout, plus three of its
//! costliest sleeps.** Two are the credit that it starts with. The third is for a request that
//! comes just as a sleep begins, which costs more than the credit allowed for.

use super::costs::Costs;
use super::plan::{NEVER, Plan};
use dpm_traits::math::within;
use serde::{Deserialize, Serialize};

/// The share of the reference's cost that may go on trials.
pub const MARGIN: f32 = 0.03;
/// More credit would only let a plan stay wrong for longer.
const MOST: f32 = 64.0;
/// The most that one idle time may risk.
const STAKE: f32 = MOST / 2.0;

/// Credit, counted in sleeps so that it means the same at any price.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Guard(f32);

impl Guard {
    pub const NEW: Self = Self(2.0);
    /// Enough for all that any guard allows.
    pub const AMPLE: Self = Self(STAKE);

    pub fn is_ample(self) -> bool {
        self.0 >= STAKE
    }

    /// Books a gain, or a loss, of so many sleeps.
    pub fn book(&mut self, gain: f32) {
        self.0 = within(self.0 + gain, f32::MIN, MOST);
    }

    /// How many sleeps' cost may be risked, up to `most`.
    pub fn room(self, most: f32) -> f32 {
        within(self.0, 0.0, most)
    }

    /// Whether a sleep may be risked that has not yet paid for itself.
    pub fn affords_sleep(self) -> bool {
        self.0 >= 1.0
    }

    /// `plan`, as far as the credit covers what it could lose against `payback`. A step that
    /// is sooner may lose a sleep, and one that is later loses power for as long.
    pub fn bound(self, mut plan: Plan, payback: &Plan, costs: &Costs) -> Plan {
        let steps = costs.ways().len().saturating_sub(1);
        let share = costs.cycle() / steps as f32;
        let mut power = costs.way(0).power;
        for (depth, (time, &safe)) in plan.0.iter_mut().zip(&payback.0).enumerate().take(steps) {
            let least = if self.affords_sleep() { 0.0 } else { safe };
            let wish = within(*time, least, safe + STAKE * share / power);
            // Part of a longer timeout might catch no request, and only use up what is earned.
            *time = if wish <= safe + self.room(MOST) * share / power {
                wish
            } else {
                safe
            };
            if safe < NEVER {
                power = costs.way(depth + 1).power;
            }
        }
        plan.in_order()
    }
}
