//! The rules that wake early, to be awake for periodic or announced work.
//!
//! One sleeps at once, and forgives work that fails to come. The other is for a timer among other
//! work: it waits out a burst, and gives up when the timer has stopped. While nothing is expected,
//! each is the same as that plain timeout.

use super::period::PeriodFinder;
use super::scores::{RuleId, Scores};
use super::shadow::{Gap, Nap, Shadow};
use super::timeouts::Timeouts;
use crate::shadow_q::model::Model;
use crate::shadow_q::ticks::Ticks;
use serde::{Deserialize, Serialize};

/// Periods that may bring nothing, in a row, before the device is left asleep.
const MOST_MISSED: u32 = 3;

/// The times at which to be awake, counted from the last arrival.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    pub count: u32,
    first: Ticks,
    period: Ticks,
    pub length: Ticks,
}

impl Windows {
    /// The first sleep from `from` on that is clear of them, and longer than `shortest`.
    #[inline(never)] // Shadows and both decisions share it.
    pub fn nap(&self, mut from: Ticks, shortest: Ticks) -> Nap {
        let mut due = self.first;
        for _ in 0..self.count {
            if due - from > shortest {
                let until = Some(due);
                return Nap { from, until };
            }
            from = from.max(due + self.length);
            due += self.period;
        }
        Nap { from, until: None }
    }
}

/// The rules [`RuleId::Periodic`] and [`RuleId::PeriodicAmongWork`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Periodic {
    pub shadows: [Shadow; 2],
    pub finder: PeriodFinder,
}

impl Periodic {
    pub const NEW: Self = Self {
        shadows: [Shadow::NEW; 2],
        finder: PeriodFinder::NEW,
    };

    /// The plain timeout that `rule` adds its early wakes to. Any other rule is its own.
    #[inline]
    pub fn base(rule: RuleId) -> RuleId {
        match rule {
            RuleId::Periodic => RuleId::AtOnce,
            RuleId::PeriodicAmongWork => RuleId::AfterBurst,
            other => other,
        }
    }

    /// Whether any rule has a window. An event may have been `announced`, or that is zero.
    #[inline]
    pub fn expects(&self, announced: Ticks) -> bool {
        self.finder.next + announced > Ticks::ZERO
    }

    /// When `rule` is awake. An announced event takes the place of the period, for every rule.
    #[inline(never)] // Shadows and both decisions share it.
    pub fn windows(&self, rule: RuleId, announced: Ticks, model: &Model) -> Windows {
        let (finder, length) = (&self.finder, model.payback >> 2);
        let count = match rule {
            _ if announced > Ticks::ZERO => {
                let (count, first, period) = (1, announced, Ticks::ZERO);
                return Windows {
                    count,
                    first,
                    period,
                    length,
                };
            }
            _ if finder.next == Ticks::ZERO => 0,
            RuleId::Periodic => MOST_MISSED,
            RuleId::PeriodicAmongWork if finder.phase_lock > 0 => 1,
            _ => 0,
        };
        // Half of the work comes early, which matters where waiting costs more than idling. The dearer
        // it is, the less a jitter judged from five bursts is trusted.
        let doubt = (finder.jitter * 2).min((model.wake_cost + model.slow_exit_cost) >> 6);
        let lead = match model.wake_cost > model.wake * 2 {
            true => ((finder.jitter + Ticks(1)) * 2 + doubt).min(finder.next >> 1),
            false => Ticks::ZERO,
        };
        Windows {
            count,
            first: finder.next - lead,
            period: finder.period,
            length: lead + length + finder.jitter * 3,
        }
    }

    /// Whether each has as much work in hand as its plain timeout.
    #[inline]
    pub fn is_in_step(&self, timeouts: &Timeouts) -> bool {
        let [periodic, among_work] = self.shadows;
        periodic.lag == timeouts.at_once().shadow.lag
            && among_work.lag == timeouts.after_burst().shadow.lag
    }

    /// Advances them as their plain timeouts have just been, at these `costs`.
    #[inline]
    pub fn copy(&mut self, timeouts: &Timeouts, costs: [Ticks; 2], scores: &mut Scores) {
        self.shadows = [timeouts.at_once().shadow, timeouts.after_burst().shadow];
        scores.of_mut(RuleId::Periodic).grow(costs[0]);
        scores.of_mut(RuleId::PeriodicAmongWork).grow(costs[1]);
    }

    #[inline(never)] // With the registers to itself, it is smaller and quicker.
    pub fn advance(
        &mut self,
        gap: &Gap,
        announced: Ticks,
        timeouts: &Timeouts,
        model: &Model,
        scores: &mut Scores,
    ) {
        for (place, &rule) in [RuleId::Periodic, RuleId::PeriodicAmongWork]
            .iter()
            .enumerate()
        {
            let (base, windows) = (
                timeouts.get(Self::base(rule)),
                self.windows(rule, announced, model),
            );
            let next = |idle| windows.nap(base.timeout.end(idle), model.shortest_nap());
            let shadow = &mut self.shadows[place % 2];
            let rest = shadow.nap(next, gap);
            gap.charge(scores.of_mut(rule), shadow.wake_at_once(rest, gap));
        }
    }
}
