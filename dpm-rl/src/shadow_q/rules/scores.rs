//! The rules by name, and the choice among them.

use crate::shadow_q::ticks::Ticks;
use serde::{Deserialize, Serialize};

/// One rule. Its family's module says what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RuleId {
    BreakEven,
    AtOnce,
    HalfPayback,
    Bridge,
    AfterBurst,
    WhileBusy,
    Periodic,
    PeriodicAmongWork,
    Forecast,
    EconomicBatch,
    SmallBatch,
    WholeBurst,
}

pub const RULES: usize = RuleId::WholeBurst as usize + 1;

/// How many sleeps' cost a rule may trail the leader by. More would only slow its return when the
/// traffic changes.
const MOST_REGRET: u32 = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scores {
    /// The rule with the least regret. It keeps the lead on a tie.
    pub leader: RuleId,
    pub regrets: [Ticks; RULES],
}

impl Scores {
    pub const NEW: Self = Self {
        leader: RuleId::BreakEven,
        regrets: [Ticks::ZERO; RULES],
    };

    pub fn of(&self, rule: RuleId) -> Ticks {
        self.regrets[rule as usize]
    }

    /// Starts the charges for one gap.
    #[inline]
    pub fn round(&mut self) -> Round<'_> {
        Round {
            least: Ticks(u32::MAX),
            cheapest: self.leader,
            scores: self,
        }
    }

    /// Counts regrets from the leader's, and lets them fade.
    pub fn fade(&mut self, sleep_cost: Ticks) {
        let (least, most) = (self.of(self.leader), sleep_cost * MOST_REGRET);
        for regret in &mut self.regrets {
            let kept = (*regret - least).min(most);
            // By a 24th, without the division that small cores lack.
            *regret = kept - (((kept + Ticks(31)) >> 5) + (kept >> 7) + (kept >> 9));
        }
    }

    pub fn rescale(&mut self, doublings: i32) {
        let least = self.of(self.leader);
        for regret in &mut self.regrets {
            *regret = *regret - least;
            regret.rescale(doublings);
        }
    }
}

/// Takes each rule's cost in one gap. A rule that is not charged cannot be elected.
pub struct Round<'a> {
    scores: &'a mut Scores,
    least: Ticks,
    cheapest: RuleId,
}

impl Round<'_> {
    #[inline]
    pub fn charge(&mut self, rule: RuleId, cost: Ticks) {
        let regret = &mut self.scores.regrets[rule as usize];
        regret.0 = regret.0.saturating_add(cost.0);
        if *regret < self.least {
            (self.least, self.cheapest) = (*regret, rule);
        }
    }

    #[inline]
    pub fn elect(self) {
        if self.scores.of(self.scores.leader) > self.least {
            self.scores.leader = self.cheapest;
        }
    }
}
