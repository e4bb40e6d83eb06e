//! The steady state of a board, under any goal.

use super::merit::{Excess, price_of, rounded};
use super::rates::{Rates, Steady};
use super::scenario::{BoardError, BoardScenario, THRIFT};
use super::window::Window;
use crate::PolicySpec;
use dpm_traits::{Duration, Goal, Target};
use rayon::prelude::*;
use std::sync::Mutex;

/// Prices are sought between these doublings of the least mean power.
const LOWEST_PRICE: f64 = -20.0;
const HIGHEST_PRICE: f64 = 28.0;
const HALVINGS: u32 = 7;

/// What decides a group's rates: its policies, their goal, and the share of optional work.
type Setting = (Vec<PolicySpec>, Option<Goal>, Option<f64>);

/// Parts that rails join. At a fixed price nothing else does, so each group is run alone.
pub(super) struct Group {
    /// Their places on the board.
    pub places: Vec<usize>,
    pub scenario: BoardScenario,
    pub window: Window,
    known: Mutex<Vec<(Setting, Vec<Rates>)>>,
}

impl Group {
    pub fn new(places: Vec<usize>, scenario: BoardScenario) -> Self {
        Self {
            window: Window::new(&scenario),
            places,
            scenario,
            known: Mutex::default(),
        }
    }

    /// The rates of its parts under these policies. A run is not made twice.
    pub fn rates(
        &self,
        policies: &[PolicySpec],
        goal: Option<Goal>,
        share: Option<f64>,
    ) -> Result<Vec<Rates>, BoardError> {
        let mut scenario = self.scenario.clone();
        for (part, policy) in scenario.board.parts.iter_mut().zip(policies) {
            part.policy = policy.clone();
        }
        scenario.optional_share =
            (share.or(scenario.optional_share)).filter(|_| scenario.has_optional());
        let goal = goal.filter(|_| scenario.steers());
        let setting = (policies.to_vec(), goal, scenario.optional_share);
        let known = || self.known.lock().expect("no run is made under the lock");
        if let Some((_, rates)) = known().iter().find(|(other, _)| *other == setting) {
            return Ok(rates.clone());
        }
        let rates = self.window.measure(&scenario, goal)?;
        known().push((setting, rates.clone()));
        Ok(rates)
    }

    /// Its own out of something that the board has for each part.
    pub fn pick<T: Clone>(&self, all: &[T]) -> Vec<T> {
        self.places
            .iter()
            .map(|&place| all[place].clone())
            .collect()
    }
}

/// Measures one board's steady state under many policies and goals, all over the same time.
pub(crate) struct LongRun<'a> {
    pub scenario: &'a BoardScenario,
    pub(super) groups: Vec<Group>,
}

impl<'a> LongRun<'a> {
    pub fn new(scenario: &'a BoardScenario) -> Self {
        let (board, all) = (&scenario.board, 0..scenario.board.parts.len());
        let root = |index| board.rails_of(index).last().unwrap_or(index);
        let group = |top: usize| {
            let places = Vec::from_iter(all.clone().filter(|&index| root(index) == top));
            let scenario = scenario.only(&places);
            Group::new(places, scenario)
        };
        let tops = all.clone().filter(|&index| root(index) == index);
        Self {
            scenario,
            groups: tops.map(group).collect(),
        }
    }

    /// Under a mean, it is that of the fixed price, or mix of two, that meets it. Past price 0,
    /// optional requests are thinned. If nothing meets it, it is that of the nearest.
    pub fn steady(
        &self,
        policies: &[PolicySpec],
        goal: Option<Goal>,
    ) -> Result<Steady, BoardError> {
        let (goal, is_power) = match goal.map(|goal| (goal, goal.target())) {
            Some((goal, Target::MeanPower(_))) => (goal, true),
            Some((goal, Target::MeanLatency(_))) => (goal, false),
            _ => return self.at(policies, goal, None),
        };
        let excess = |steady: &Steady| Excess::of(goal, steady).map_or(0.0, |over| over.share());
        let thrifty = self.at(policies, Some(THRIFT), None)?;
        if is_power && excess(&thrifty) > 0.0 {
            if !self.skips(policies) {
                return Ok(thrifty);
            }
            let at = |share| self.at(policies, Some(THRIFT), Some(share));
            return meet((0.0, at(0.0)?), (1.0, thrifty), at, excess);
        }
        if !is_power && excess(&thrifty) <= 0.0 {
            return Ok(thrifty);
        }
        let unit_w = thrifty.mean_power_w().max(1e-12);
        let at = |doublings: f64| {
            let price = Goal::price((unit_w * libm::exp2(doublings)).min(1e7))?;
            self.at(policies, Some(price), None)
        };
        let (low, high) = ((LOWEST_PRICE, thrifty), (HIGHEST_PRICE, at(HIGHEST_PRICE)?));
        let steady = match is_power {
            true => meet(low, high, at, excess)?,
            false => meet(high, low, at, excess)?,
        };
        let price = rounded(steady.price, 2);
        Ok(Steady { price, ..steady })
    }

    /// Whether a governor would skip optional requests. A lone device's is its policy's.
    fn skips(&self, policies: &[PolicySpec]) -> bool {
        let is_governed = !self.scenario.board.is_device || policies[0].skips();
        is_governed && self.scenario.has_optional()
    }

    pub(super) fn at(
        &self,
        policies: &[PolicySpec],
        goal: Option<Goal>,
        share: Option<f64>,
    ) -> Result<Steady, BoardError> {
        let rates = |group: &Group| group.rates(&group.pick(policies), goal, share);
        let groups: Result<Vec<_>, _> = self.groups.par_iter().map(rates).collect();
        let mut parts = vec![Rates::default(); policies.len()];
        for (group, rates) in self.groups.iter().zip(groups?) {
            (group.places.iter().zip(rates)).for_each(|(&place, rates)| parts[place] = rates);
        }
        let requests: usize = self
            .scenario
            .traffic
            .iter()
            .map(|own| own.trace.len())
            .sum();
        let mean_gap_s = self.scenario.period().as_secs_f64() / requests.max(1) as f64;
        Ok(Steady {
            parts,
            baseline_w: self.scenario.board.baseline_w,
            price: goal
                .and_then(|goal| price_of(goal, mean_gap_s))
                .unwrap_or(0.0),
        })
    }
}

/// The steady state that just meets a goal, between the setting that is most likely to and the one
/// that would otherwise be best.
fn meet(
    mut safe: (f64, Steady),
    mut best: (f64, Steady),
    at: impl Fn(f64) -> Result<Steady, BoardError>,
    excess: impl Fn(&Steady) -> f64,
) -> Result<Steady, BoardError> {
    let most_waiting = safe.1.parts.clone();
    let mut found = if excess(&safe.1) > 0.0 {
        safe.1
    } else if excess(&best.1) <= 0.0 {
        best.1
    } else {
        for _ in 0..HALVINGS {
            let middle = f64::midpoint(safe.0, best.0);
            let steady = at(middle)?;
            let side = if excess(&steady) > 0.0 {
                &mut best
            } else {
                &mut safe
            };
            *side = (middle, steady);
        }
        let (mut mix, best) = (safe.1, best.1);
        let weight = excess(&mix) / (excess(&mix) - excess(&best));
        let between = |safe: f64, best: f64| safe + weight * (best - safe);
        for (part, best) in mix.parts.iter_mut().zip(&best.parts) {
            *part = part.with(best, between);
        }
        mix.price = between(mix.price, best.price);
        mix
    };
    // A governor falls back on the safe setting, so there must be room for its callers too.
    for (part, safe) in found.parts.iter_mut().zip(&most_waiting) {
        *part = part.with(safe, |own, _| own);
    }
    Ok(found)
}

impl BoardScenario {
    /// The steady state of the traffic, repeated after each [`period`](Self::period). Neither the
    /// start, nor a hold that outlasts the log, moves it. A harvest plays no part.
    ///
    /// Under a mean goal it is that of the fixed price, or mix of two, that meets it.
    ///
    /// # Errors
    /// As for [`run`](Self::run), and if the period is zero.
    pub fn steady(&self, goal: Option<Goal>) -> Result<Steady, BoardError> {
        goal.map(|goal| self.budget(goal)).transpose()?;
        let goal = goal.or(self.board.harvest.as_ref().map(|_| THRIFT));
        LongRun::new(self).steady(&self.policies(), goal)
    }

    /// The least mean power that this board can be brought to, in watts, if that is over `most_w`.
    ///
    /// It skips all optional work. It tries ShadowQ at price 0 on every part, then the board's own
    /// policies, then sleeping at once.
    ///
    /// # Errors
    /// As for [`steady`](Self::steady).
    pub fn least_power_over(&self, most_w: f64) -> Result<Option<f64>, BoardError> {
        let (long_run, own) = (LongRun::new(self), self.policies());
        let on_all = |policy| vec![policy; own.len()];
        let hasty = PolicySpec::Timeout(Duration::ZERO);
        let mut least_w = f64::INFINITY;
        for policies in [on_all(PolicySpec::ShadowQ), own.clone(), on_all(hasty)] {
            let steady = long_run.at(&policies, Some(THRIFT), Some(0.0))?;
            least_w = least_w.min(steady.mean_power_w());
            if least_w <= most_w {
                return Ok(None);
            }
        }
        Ok(Some(least_w))
    }

    /// A policy that explores may win by luck, so it must win on these too.
    pub(crate) fn on_other_seeds(&self) -> impl Iterator<Item = Self> {
        (1..=3).map(|more| {
            let mut other = self.clone();
            other.seed = self.seed.wrapping_add(more);
            other
        })
    }

    pub(super) fn policies(&self) -> Vec<PolicySpec> {
        self.board
            .parts
            .iter()
            .map(|part| part.policy.clone())
            .collect()
    }
}
