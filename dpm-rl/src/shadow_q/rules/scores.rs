//! The rules by name, and the choice among them.

use crate::shadow_q::ticks::{Ticks, doubled};
use serde::{Deserialize, Serialize};

/// One rule. Its family's module says what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RuleId {
    Forecast,
    BreakEven,
    AtOnce,
    AfterBurst,
    HalfPayback,
    AfterLull,
    Bridge,
    WhileBusy,
    Periodic,
    PeriodicAmongWork,
    EconomicBatch,
    SmallBatch,
    WholeBurst,
}

impl RuleId {
    pub const ALL: [Self; RULES] = [
        Self::Forecast,
        Self::BreakEven,
        Self::AtOnce,
        Self::AfterBurst,
        Self::HalfPayback,
        Self::AfterLull,
        Self::Bridge,
        Self::WhileBusy,
        Self::Periodic,
        Self::PeriodicAmongWork,
        Self::EconomicBatch,
        Self::SmallBatch,
        Self::WholeBurst,
    ];

    /// Its place in the family that begins with `first`; out of range if it is of another.
    pub const fn after(self, first: Self) -> usize {
        (self as usize).wrapping_sub(first as usize)
    }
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

    pub fn of_mut(&mut self, rule: RuleId) -> &mut Ticks {
        &mut self.regrets[rule as usize]
    }

    /// The regrets of the rules from `first` on.
    #[inline(always)] // With `first` a constant, the slice's length is one too.
    pub fn from(&mut self, first: RuleId) -> &mut [Ticks] {
        self.regrets.get_mut(first as usize..).unwrap_or_default()
    }

    /// Elects the cheapest of the rules from `first` to `last`.
    #[inline(always)] // Lets the compiler see that the range is in bounds.
    pub fn elect(&mut self, first: RuleId, last: RuleId) {
        let mut least = self.of(self.leader);
        let regrets = self.regrets.get(first as usize..last as usize + 1);
        let regrets = regrets.unwrap_or_default();
        // The leader seldom changes, and this search is the quicker.
        if regrets.iter().any(|&regret| regret < least) {
            for (&regret, &rule) in regrets.iter().zip(&RuleId::ALL[first as usize..]) {
                if regret < least {
                    (least, self.leader) = (regret, rule);
                }
            }
        }
    }

    /// Counts regrets from the leader's, and lets them fade.
    pub fn fade(&mut self, sleep_cost: Ticks) {
        let (least, most) = (self.of(self.leader), sleep_cost * MOST_REGRET);
        for regret in &mut self.regrets {
            let kept = (*regret - least).min(most);
            // By about a 25th, without the division that small cores lack.
            let faded = ((kept + Ticks(31)) >> 5) + (kept >> 7);
            regret.0 = kept.0.wrapping_sub(faded.0);
        }
    }

    pub fn rescale(&mut self, doublings: i32) {
        for regret in &mut self.regrets {
            regret.0 = doubled(regret.0.into(), doublings).min(u32::MAX.into()) as u32;
        }
    }
}
