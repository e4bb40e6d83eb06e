//! A board as it is, beside what it could be.

use super::changes::{Change, Saving};
use super::outcome::BoardOutcome;
use super::scenario::{BoardError, BoardScenario, THRIFT, first_price};
use crate::compare::Excess;
use crate::{Outcome, PolicySpec, Totals};
use dpm_traits::{Duration, Goal, Target};
use rayon::prelude::*;
use std::cmp::Ordering;

/// A change that saves less than this share of the board's power is not worth a row.
const NEGLIGIBLE: f64 = 1e-3;

/// A board's run with one kind of policy on every part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Uniform {
    /// The policy's name. A timeout is each part's own break-even time.
    pub policy: String,
    /// What it cost.
    pub outcome: BoardOutcome,
}

/// A board's run, other policies' runs, and the changes that would save most.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BoardComparison {
    /// The run with the board's own policies.
    pub outcome: BoardOutcome,
    /// A run for each policy that every part can take, the best for the goal first.
    pub uniform: Vec<Uniform>,
    /// The run that the savings start from. Under a mean power, which would spend any saving on
    /// latency, it is the run at price 0; otherwise it is `outcome`.
    pub reference: BoardOutcome,
    /// The changes that save a thousandth of the power or more, greatest first.
    pub savings: Vec<Saving>,
}

impl BoardComparison {
    /// Runs everything in parallel; the result depends only on the arguments.
    ///
    /// # Errors
    /// As for [`BoardScenario::run`].
    pub fn new(scenario: &BoardScenario, goal: Goal) -> Result<Self, BoardError> {
        let price = first_price(goal);
        let own = || -> Result<_, BoardError> {
            let outcome = scenario.run(Some(goal))?;
            let reference = if price == goal {
                outcome.clone()
            } else {
                scenario.run(Some(price))?
            };
            Ok((outcome, reference))
        };
        let (own, rivals) = rayon::join(own, || Rival::all(scenario, goal));
        let (outcome, reference) = own?;

        let mut changes = vec![Change::HalveBaseline];
        for (index, part) in reference.parts.iter().enumerate() {
            changes.extend(best_policy(&rivals, index, part, price));
            changes.extend(Change::candidates(scenario, index, part));
        }
        let least_w = NEGLIGIBLE * reference.totals.mean_power_w();
        let mut savings: Vec<_> = (changes.into_par_iter())
            .filter_map(|change| change.try_on(scenario, price, &reference))
            .filter(|saving| saving.power_w > least_w)
            .collect();
        savings.sort_by(|a, b| b.power_w.total_cmp(&a.power_w));

        let mut uniform = Vec::from_iter(rivals.into_iter().filter_map(|rival| rival.uniform));
        let rank = |run: &Uniform| rank(goal, &run.outcome);
        uniform.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal));
        Ok(Self {
            outcome,
            uniform,
            reference,
            savings,
        })
    }
}

/// One kind of policy, on each part that can take it.
struct Rival {
    scenario: BoardScenario,
    at_price: BoardOutcome,
    uniform: Option<Uniform>,
}

impl Rival {
    fn all(scenario: &BoardScenario, goal: Goal) -> Vec<Self> {
        let kinds = PolicySpec::all(scenario.part(0).device).len();
        (0..kinds)
            .into_par_iter()
            .filter_map(|kind| Self::new(scenario, goal, kind))
            .collect()
    }

    fn new(own: &BoardScenario, goal: Goal, kind: usize) -> Option<Self> {
        let (mut scenario, price, mut taken) = (own.clone(), first_price(goal), 0);
        for (index, part) in scenario.board.parts.iter_mut().enumerate() {
            let device = own.board.managed_device(index).ok()?.device;
            let policy = PolicySpec::all(&device).swap_remove(kind);
            if policy
                .build(&own.part(index), Some(price), own.seed)
                .is_ok()
            {
                (part.policy, taken) = (policy, taken + 1);
            }
        }
        if taken == 0 {
            return None;
        }
        let at_price = scenario.run(Some(price)).ok()?;
        let parts = &scenario.board.parts;
        let name = match &parts[0].policy {
            _ if taken < parts.len() => None,
            PolicySpec::Timeout(_) => Some("timeout at break-even".into()),
            first => parts
                .iter()
                .all(|part| part.policy == *first)
                .then(|| first.to_string()),
        };
        let uniform = name.and_then(|policy| {
            let outcome = match scenario.budget(goal).ok()? {
                Some(_) => scenario.run(Some(goal)).ok()?,
                None => at_price.clone(),
            };
            Some(Uniform { policy, outcome })
        });
        Some(Self {
            scenario,
            at_price,
            uniform,
        })
    }
}

/// The requests lost, the excess over a mean that was not kept, and what is to be least.
fn rank(goal: Goal, outcome: &BoardOutcome) -> (u64, f64, f64) {
    let (lost, totals) = (outcome.lost(), &outcome.totals);
    match Excess::new(goal, totals) {
        Some(excess) if excess.is_met() => (lost, 0.0, totals.mean_latency_s()),
        Some(excess) => (lost, excess.share(), 0.0),
        None => (lost, 0.0, cost_w(goal, totals)),
    }
}

/// Energy and priced waiting per second, since runs end at different times.
fn cost_w(price: Goal, totals: &Totals) -> f64 {
    let waiting = totals.latency_s / totals.duration.as_secs_f64().max(f64::MIN_POSITIVE);
    match price.target() {
        Target::Price(price) => totals.mean_power_w() + price.as_watts() * waiting,
        _ => totals.mean_power_w(),
    }
}

/// The policy that did best on the part at `index`, if it cost less than `own` at `price`.
fn best_policy(rivals: &[Rival], index: usize, own: &Outcome, price: Goal) -> Option<Change> {
    let gain = |rival: &Rival| {
        let (run, policy) = (
            &rival.at_price.parts[index],
            &rival.scenario.board.parts[index].policy,
        );
        let gain_w = cost_w(price, &own.totals) - cost_w(price, &run.totals);
        // ShadowQ wins a near tie, since it would also follow a change of price or traffic.
        let favour = if *policy == PolicySpec::ShadowQ {
            1.02
        } else {
            1.0
        };
        let is_better = gain_w > 0.0 && run.lost <= own.lost && run.missed <= own.missed;
        is_better.then(|| (favour * gain_w, policy.clone()))
    };
    let (_, policy) = rivals
        .iter()
        .filter_map(gain)
        .max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Change::Policy(index, policy))
}

impl BoardScenario {
    /// The least mean power that this board can be brought to, in watts, if that is over `most_w`.
    ///
    /// It tries ShadowQ at price 0 on every part, then the board's own policies, then sleeping at once.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn least_power_over(&self, most_w: f64) -> Result<Option<f64>, BoardError> {
        let on_all = |policy| self.clone().with_policy(&policy);
        let hasty = PolicySpec::Timeout(Duration::ZERO);
        let mut least_w = f64::INFINITY;
        for scenario in [on_all(PolicySpec::ShadowQ), self.clone(), on_all(hasty)] {
            least_w = least_w.min(scenario.run(Some(THRIFT))?.totals.mean_power_w());
            if least_w <= most_w {
                return Ok(None);
            }
        }
        Ok(Some(least_w))
    }
}
