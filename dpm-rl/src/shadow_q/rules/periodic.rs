//! The rules that wake early, to be awake for periodic or announced work.
//!
//! One sleeps at once, and forgives work that fails to come. The other is for a timer among other
//! work: it stays awake a while after each arrival, and gives up when the timer has stopped.

use super::period::{Expected, PeriodFinder};
use super::scores::{Round, RuleId};
use super::shadow::{Gap, Shadow, Timeout};
use crate::shadow_q::model::Model;
use crate::shadow_q::ticks::Ticks;
use serde::{Deserialize, Serialize};

const FAMILY: [RuleId; 2] = [RuleId::Periodic, RuleId::PeriodicAmongWork];

/// Periods that may bring nothing, in a row, before the device is left asleep.
pub const MOST_MISSED: u32 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Periodic {
    pub shadows: [Shadow; FAMILY.len()],
    pub finder: PeriodFinder,
}

impl Periodic {
    pub const NEW: Self = Self {
        shadows: [Shadow::NEW; FAMILY.len()],
        finder: PeriodFinder::NEW,
    };

    #[inline]
    pub fn timeout(rule: RuleId, model: &Model) -> Timeout {
        let eighths = if rule == RuleId::Periodic { 0 } else { 3 };
        Timeout::after_arrival((model.payback * eighths) >> 3, model)
    }

    /// How many periods in a row `rule` wakes early for.
    #[inline]
    pub fn wakes(&self, rule: RuleId) -> u32 {
        match rule {
            _ if self.finder.expected.first == Ticks::ZERO => 0,
            RuleId::Periodic => MOST_MISSED,
            RuleId::PeriodicAmongWork => u32::from(self.finder.phase_lock > 0),
            _ => 0,
        }
    }

    /// An `announced` event takes the place of the period.
    #[inline]
    pub fn advance(
        &mut self,
        gap: &Gap,
        announced: Option<&Expected>,
        model: &Model,
        round: &mut Round<'_>,
    ) {
        for (place, &rule) in FAMILY.iter().enumerate() {
            let timeout = Self::timeout(rule, model);
            let (expected, wakes) = match announced {
                Some(event) => (event, 1),
                None => (&self.finder.expected, self.wakes(rule)),
            };
            let shadow = &mut self.shadows[place];
            let usage = if wakes == 0 {
                shadow.advance(timeout, gap)
            } else {
                let next = |idle| expected.nap(wakes, timeout.end(idle), model.shortest_nap());
                let rest = shadow.nap(next, gap);
                shadow.wake_at_once(rest)
            };
            round.charge(rule, gap.price.cost(usage));
        }
        self.finder.observe(gap.time, model);
    }
}
