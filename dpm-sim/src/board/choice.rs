//! The smallest policy for each part that is within 1% of the best.

use super::long_run::Group;
use super::merit::{Merit, smallest_near_best};
use super::rates::{Rates, Steady};
use super::scenario::BoardScenario;
use crate::PolicySpec;
use dpm_traits::{ConfigError, Duration, Goal};
use rayon::prelude::*;

/// One row for each kind of policy, with the settings that suit each part, if the part can take it.
pub(super) fn kinds(scenario: &BoardScenario, price: Goal) -> Vec<Vec<Option<PolicySpec>>> {
    let mut kinds = vec![Vec::new(); PolicySpec::all(scenario.part(0).device).len()];
    for index in 0..scenario.board.parts.len() {
        let part = scenario.part(index);
        let managed = scenario.board.managed_device(index);
        let device = managed.map_or(*part.device, |managed| managed.device);
        for (kind, mut policy) in kinds.iter_mut().zip(PolicySpec::all(&device)) {
            if let PolicySpec::FixedRule(rule) = &mut policy {
                // Nothing tunes it here. This one differs from a timeout in waiting for no deadline.
                (rule.timeout, rule.hold, rule.batch) = (Some(Duration::ZERO), Duration::ZERO, 1);
            }
            let is_possible = policy.build(&part, Some(price), scenario.seed).is_ok();
            kind.push(is_possible.then_some(policy));
        }
    }
    kinds
}

/// A price of waiting at which parts must do well.
pub(super) struct Price {
    goal: Goal,
    watts: f64,
    /// An even share of what the board then costs. A part that costs less is allowed 1% of this,
    /// so that no kilobytes go on saving nanowatts.
    even_share_w: f64,
}

impl Price {
    /// The price of `steady`.
    pub fn of(steady: &Steady) -> Result<Self, ConfigError> {
        let watts = steady.price.min(1e7);
        let cost_w = steady.baseline_w + steady.total().cost_w(watts);
        Ok(Self {
            goal: Goal::price(watts)?,
            watts,
            even_share_w: cost_w / steady.parts.len() as f64,
        })
    }
}

/// A group's policies, and its rates at each price.
struct Trial {
    policies: Vec<PolicySpec>,
    rates: Vec<Vec<Rates>>,
}

impl Group {
    /// A policy for each of its parts, that does well at all of these `prices`.
    pub fn choose(&self, own: &[PolicySpec], prices: &[Price]) -> Vec<PolicySpec> {
        let mut choice = self.choose_once(own.to_vec(), prices);
        for scenario in self.scenario.on_other_seeds() {
            if choice.iter().any(PolicySpec::explores) {
                choice = Self::new(self.places.clone(), scenario).choose_once(own.to_vec(), prices);
            }
        }
        choice
    }

    /// Trying every kind on each part in turn would take a run of the whole group for each. So one run
    /// tries a kind on them all. A part's cost depends on its rail's policy, so the plainest kinds are
    /// then tried on the rails alone, and on the parts that power nothing.
    fn choose_once(&self, mut policies: Vec<PolicySpec>, prices: &[Price]) -> Vec<PolicySpec> {
        let (board, mut kinds) = (&self.scenario.board, kinds(&self.scenario, prices[0].goal));
        let all = Vec::from_iter(0..policies.len());
        let (leaves, rails): (Vec<usize>, Vec<usize>) =
            (all.iter()).partition(|&&part| board.parts_on(part).next().is_none());
        let trial = |policies: Vec<PolicySpec>| {
            let rates = prices
                .iter()
                .map(|price| self.rates(&policies, Some(price.goal), None).ok());
            let rates = rates.collect::<Option<_>>()?;
            Some(Trial { policies, rates })
        };
        let tiers = [&all, &rails, &leaves];
        for tier in tiers.into_iter().take(if rails.is_empty() { 1 } else { 3 }) {
            let with = |policy: &dyn Fn(usize) -> Option<PolicySpec>| {
                let mut policies = policies.clone();
                for &part in tier {
                    policies[part] = policy(part).unwrap_or(policies[part].clone());
                }
                trial(policies)
            };
            let Some(own) = trial(policies.clone()) else {
                break;
            };
            let mut trials = vec![own];
            trials
                .par_extend((kinds.par_iter()).filter_map(|kind| with(&|part| kind[part].clone())));

            // A rail answers for the cold wakes and the waits of all that it powers.
            let picks = with(&|part| {
                let is_powered = |&other: &usize| {
                    other == part || board.rails_of(other).any(|rail| rail == part)
                };
                let powered = Vec::from_iter(all.iter().copied().filter(is_powered));
                Some(best(&trials, &powered, &[part], prices)?.policies[part].clone())
            });
            // The picks were made apart, so they must also do well together.
            trials.extend(picks);
            if let Some(best) = best(&trials, &all, tier, prices) {
                policies = best.policies.clone();
            }
            let hasty = PolicySpec::Timeout(Duration::ZERO);
            let plainest = [PolicySpec::AlwaysOn, hasty, PolicySpec::ShadowQ].map(Some);
            kinds.retain(|kind| plainest.contains(&kind[0]));
        }
        policies
    }
}

/// The trial with the smallest policies on `chosen`, of those in which `parts` cost within 1% of the
/// least at every price, and fail no more than in the first.
fn best<'a>(
    trials: &'a [Trial],
    parts: &[usize],
    chosen: &[usize],
    prices: &[Price],
) -> Option<&'a Trial> {
    let sum = |trial: &Trial, round: usize| {
        Rates::sum(parts.iter().map(|&part| &trial.rates[round][part]))
    };
    let cost_w = |trial: &Trial, round: usize| sum(trial, round).cost_w(prices[round].watts);
    let rounds = 0..prices.len();
    let sound = Vec::from_iter(trials.iter().filter(|trial| {
        !(rounds.clone()).any(|round| sum(trial, round).fails_more_than(&sum(&trials[0], round)))
    }));
    let least_w = Vec::from_iter(rounds.clone().map(|round| {
        let costs_w = sound.iter().map(|trial| cost_w(trial, round));
        costs_w.fold(f64::MAX, f64::min)
    }));
    smallest_near_best(sound.into_iter().map(|trial| {
        let regrets = rounds.clone().map(|round| {
            let scale_w = least_w[round].max(prices[round].even_share_w * parts.len() as f64);
            1.0 + (cost_w(trial, round) - least_w[round]) / scale_w
        });
        let merit = Merit {
            least: regrets.fold(1.0, f64::max),
            ..Merit::default()
        };
        let sizes = chosen.iter().map(|&part| trial.policies[part].size());
        (trial, sizes.sum(), merit)
    }))
}
