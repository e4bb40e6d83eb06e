//! Many starts, the best of them, and what to say when none meets the limits.

use super::bound::{Bound, bound};
use super::candidate::Candidate;
use super::descent::descend;
use super::effort::Effort;
use super::meter::Meter;
use super::options::{Solution, SolveOptions};
use super::problem::{Horizon, Limit, Measure, Problem};
use super::simplify::simplified;
use crate::error::{Error, Result};
use crate::random::Random;
use crate::solve::chain::Plan;
use crate::solve::{Controller, Evaluation, Pomdp};
use rayon::prelude::*;
use std::prelude::rust_2024::*;

/// What a simpler controller may cost more, as a share of the objective's spread.
const PRICE_OF_SIMPLICITY: f64 = 5e-6;
/// Starts that run in parallel. It is fixed, so that the result does not depend on the machine.
const ROUND: usize = 4;
const STEPS_AFTER_SIMPLIFYING: usize = 10;

pub(super) struct Solver<'a, const W: usize> {
    pomdp: &'a Pomdp,
    plan: Plan<'a, W>,
    horizon: Horizon,
    options: SolveOptions,
    effort: Effort,
}

type Found = (Controller, Evaluation);

impl<'a, const W: usize> Solver<'a, W> {
    pub fn new(pomdp: &'a Pomdp, horizon: Horizon, options: &SolveOptions) -> Result<Self> {
        let plan = Plan::<W>::fast(pomdp)?;
        let effort = Effort::new(options.starts, plan.work)?;
        Ok(Self {
            pomdp,
            plan,
            horizon,
            options: *options,
            effort,
        })
    }

    pub fn solve(&self, limits: &[Limit]) -> Result<Solution> {
        let objective = self
            .pomdp
            .cost(|costs| costs.power + self.options.price * costs.waiting);
        let problem = Problem::new(self.pomdp, self.horizon, objective, limits);
        let bound = bound(self.pomdp, &problem)?;
        let found = bound
            .as_ref()
            .map(|bound| self.search(&problem, bound, limits))
            .transpose()?
            .flatten();
        let (controller, evaluation) = found.map_or_else(|| self.strictest(limits), Ok)?;
        let totals = self.horizon.totals(&evaluation);
        let objective = totals.power + self.options.price * totals.waiting.unwrap_or(0.0);
        let bound = bound.map_or(objective, |bound| bound.objective * self.horizon.slots());
        Ok(Solution {
            controller,
            evaluation,
            objective,
            bound,
            starts: self.effort.starts,
        })
    }

    /// The best of all starts that meets `limits` when it is evaluated exactly.
    fn search(&self, problem: &Problem, bound: &Bound, limits: &[Limit]) -> Result<Option<Found>> {
        let mut candidates = self.leaders(problem, bound)?;
        // Only a device's controller becomes a table.
        if self.pomdp.device.is_some() {
            self.simplify_best(&mut candidates, problem, bound)?;
        }
        for candidate in &candidates {
            for controller in candidate.controllers(self.pomdp) {
                let evaluation = self.pomdp.evaluate(&controller)?;
                if limits
                    .iter()
                    .all(|limit| limit.is_met(self.horizon.totals(&evaluation)))
                {
                    return Ok(Some((controller, evaluation)));
                }
            }
        }
        Ok(None)
    }

    /// The best few starts, in order. The first half of the starts are random, and the rest are
    /// variations on the best so far.
    fn leaders(&self, problem: &Problem, bound: &Bound) -> Result<Vec<Candidate<W>>> {
        let mut candidates: Vec<Candidate<W>> = Vec::new();
        for first in (0..self.effort.starts).step_by(ROUND) {
            let run = |start| {
                let mut random = Random::new(self.options.seed, start);
                let mut candidate = match candidates.first() {
                    Some(best) if 2 * start >= self.effort.starts && best.objective().is_some() => {
                        best.varied(&mut random)
                    }
                    _ => Candidate::random(
                        self.pomdp,
                        problem,
                        bound,
                        self.options.nodes,
                        &mut random,
                    ),
                };
                let mut meter = Meter::new(&self.plan, problem, &bound.scales, &candidate.actions);
                descend(&mut candidate, &mut meter, self.effort.steps).map(|()| candidate)
            };
            let round = (first..self.effort.starts.min(first + ROUND))
                .into_par_iter()
                .map(run);
            candidates.extend(round.collect::<Result<Vec<_>>>()?);
            candidates.sort_by(|a, b| {
                a.objective()
                    .unwrap_or(f64::MAX)
                    .total_cmp(&b.objective().unwrap_or(f64::MAX))
            });
            candidates.truncate(ROUND);
        }
        Ok(candidates)
    }

    /// Puts simpler forms of the best candidate ahead of it, while they cost next to nothing.
    fn simplify_best(
        &self,
        candidates: &mut Vec<Candidate<W>>,
        problem: &Problem,
        bound: &Bound,
    ) -> Result<()> {
        for _ in 0..2 {
            let Some(objective) = candidates[0].objective() else {
                break;
            };
            let mut meter = Meter::new(&self.plan, problem, &bound.scales, &candidates[0].actions);
            let mut simpler = simplified(&candidates[0], &mut meter)?;
            descend(&mut simpler, &mut meter, STEPS_AFTER_SIMPLIFYING)?;
            if !simpler
                .objective()
                .is_some_and(|simpler| simpler < objective + PRICE_OF_SIMPLICITY)
            {
                break;
            }
            candidates.insert(0, simpler);
        }
        Ok(())
    }

    /// Minimises the last limit's measure within the earlier limits. That either meets all the
    /// limits after all, or tells how far the last can be lowered.
    fn strictest(&self, limits: &[Limit]) -> Result<Found> {
        let unsolved = || Error::invalid("the model", "no controller could be evaluated");
        let (&limit, earlier) = limits.split_last().ok_or_else(unsolved)?;
        let measure = |found: &Found| limit.measure.of(self.horizon.totals(&found.1));
        // A ratio is least where its excess over that very ratio is least (Dinkelbach's method).
        let mut best: Option<Found> = None;
        for _ in 0..3 {
            let most = best.as_ref().map_or(0.0, measure).min(1e15);
            let problem = Problem::new(
                self.pomdp,
                self.horizon,
                Limit { most, ..limit }.excess(self.pomdp),
                earlier,
            );
            let bound = bound(self.pomdp, &problem)?;
            let found = bound
                .map(|bound| self.search(&problem, &bound, earlier))
                .transpose()?
                .flatten();
            let found = found.map_or_else(|| self.strictest(earlier), Ok)?;
            let improved = best
                .as_ref()
                .is_none_or(|best| measure(&found) < measure(best) * (1.0 - 1e-6));
            if improved {
                best = Some(found);
            }
            if !improved || limit.measure != Measure::Latency {
                break;
            }
        }
        let best = best.ok_or_else(unsolved)?;
        if measure(&best) <= limit.most {
            return Ok(best);
        }
        Err(Error::Infeasible {
            measure: limit.measure.name(),
            limit: limit.most,
            least: rounded_up(measure(&best)),
        })
    }
}

/// The next number of five significant digits, so that the figure in a message can be typed back in.
fn rounded_up(value: f64) -> f64 {
    std::format!("{:.4e}", value * (1.0 + 6e-5))
        .parse()
        .unwrap_or(value)
}
