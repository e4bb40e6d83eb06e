//! Exact values of any controller: the paper's Bellman equation, solved as a linear system.

use super::chain::{Chain, LONG_RUN, MAX_WIDTH, Plan, with_width};
use super::controller::Successors;
use super::model::{Costs, Draft, Landing, check_dimensions, exact_signals};
use super::{Controller, Pomdp};
use crate::check::check_size;
use crate::error::Result;
use serde::Serialize;
use std::collections::HashMap;
use std::prelude::rust_2024::*;
use std::vec;

/// The most pairs of a state and a node that a controller of over 32 nodes may reach.
const MAX_PAIRS: usize = 500_000;

/// What a controller costs over one horizon.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Watts: their discounted sum over slots (the paper's equation 1), or their long-run mean.
    pub power: f64,
    /// Requests lost: their discounted sum (equation 2), or their long-run mean per slot.
    pub loss: f64,
    /// Requests in the system, summed or averaged likewise, if the model knows its queue.
    pub waiting: Option<f64>,
    /// The share of requests that are lost, if the model knows its arrivals.
    pub loss_rate: Option<f64>,
    /// The mean latency by Little's law, if the model knows its queue: in seconds for a device, else in slots.
    pub latency: Option<f64>,
}

/// What a controller costs on a model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// From the start, with slot t weighted by γᵗ: the paper's figures.
    pub discounted: Totals,
    /// Averaged over all time: what a device in the field does.
    pub long_run: Totals,
}

impl Pomdp {
    /// The exact values of `controller`.
    ///
    /// # Errors
    /// If it was made for other actions or observations, or is too large to evaluate on this model.
    pub fn evaluate(&self, controller: &Controller) -> Result<Evaluation> {
        controller.check_fits(self)?;
        let branches: usize = controller.nodes.iter().map(Vec::len).sum();
        let entries: usize = controller
            .nodes
            .iter()
            .flatten()
            .flat_map(|branch| &branch.next)
            .map(Vec::len)
            .sum();
        check_size(
            "entries in the controller",
            entries * branches.div_ceil(controller.nodes()),
            50_000_000,
        )?;
        let (first, nodes) = controller.unfolded();
        if nodes.len() <= MAX_WIDTH {
            return with_width!(nodes.len(), W => self.evaluate_nodes::<W>(&first, &nodes));
        }
        self.product(&first, &nodes)?
            .evaluate_nodes::<1>(&[(0, 1.0)], &[(0, vec![vec![(0, 1.0)]])])
    }

    fn evaluate_nodes<const W: usize>(
        &self,
        first: &[(usize, f64)],
        nodes: &[(usize, Successors)],
    ) -> Result<Evaluation> {
        let widen = |row: &[(usize, f64)]| {
            let mut wide = [0.0; W];
            row.iter().for_each(|&(node, p)| wide[node] = p);
            wide
        };
        let plan = Plan::<W>::precise(self)?;
        let row = |node: usize, observation: usize| {
            nodes
                .get(node)
                .map_or([0.0; W], |(_, next)| widen(&next[observation]))
        };
        let next: Vec<_> = (0..self.observations)
            .map(|seen| core::array::from_fn(|node| row(node, seen)))
            .collect();
        let totals = |leak: f64, slots: f64| {
            let mut chain = Chain::new(&plan, leak, widen(first));
            chain.choose(|_, node| nodes.get(node).map(|&(action, _)| action));
            chain.follow(&next)?;
            Ok(self.totals(slots, |cost| chain.mean(&self.cost(cost))))
        };
        let leak = 1.0 - self.discount;
        Ok(Evaluation {
            discounted: totals(leak, 1.0 / leak)?,
            long_run: totals(LONG_RUN, 1.0)?,
        })
    }

    /// One cost for each state and action.
    pub(super) fn cost(&self, cost: impl Fn(&Costs) -> f64) -> Vec<f64> {
        self.costs.iter().map(cost).collect()
    }

    /// The totals of `slots` slots, given the mean per slot of any cost.
    pub(super) fn totals(&self, slots: f64, mean: impl Fn(fn(&Costs) -> f64) -> f64) -> Totals {
        let per = |amount: f64, requests: f64| if amount > 0.0 { amount / requests } else { 0.0 };
        let loss = mean(|costs| costs.loss);
        let latency =
            || self.slot() * per(mean(|costs| costs.waiting), mean(|costs| costs.accepted));
        Totals {
            power: slots * mean(|costs| costs.power),
            loss: slots * loss,
            waiting: self
                .known
                .waiting
                .then(|| slots * mean(|costs| costs.waiting)),
            loss_rate: self
                .known
                .arrivals
                .then(|| per(loss, mean(|costs| costs.arrivals))),
            latency: (self.known.arrivals && self.known.waiting).then(latency),
        }
    }

    /// The chain of the pairs of a state and a node that can be reached, as a model with one action.
    fn product(&self, first: &[(usize, f64)], nodes: &[(usize, Successors)]) -> Result<Self> {
        let (mut numbers, mut pairs, mut start) = (HashMap::new(), Vec::new(), Vec::new());
        let mut number = |pair: (usize, usize), pairs: &mut Vec<_>| {
            *numbers.entry(pair).or_insert_with(|| {
                pairs.push(pair);
                pairs.len() - 1
            })
        };
        for (state, p) in self.start.iter().enumerate().filter(|&(_, &p)| p > 0.0) {
            for &(node, q) in first {
                number((state, node), &mut pairs);
                start.push(p * q);
            }
        }
        let (mut moves, mut costs, mut transitions) = (Vec::new(), Vec::new(), 0);
        while let Some(&(state, node)) = pairs.get(moves.len()) {
            let (action, next) = &nodes[node];
            let mut row = Vec::new();
            for (state, observation, p) in self.outcomes(state, *action) {
                let land = |&(node, q)| {
                    (
                        Landing {
                            state: number((state, node), &mut pairs),
                            signal: 0,
                        },
                        p * q,
                    )
                };
                row.extend(next[observation].iter().map(land));
                check_dimensions(1, 1, 1, transitions + row.len())?;
            }
            check_size("pairs of a state and a node", pairs.len(), MAX_PAIRS)?;
            transitions += row.len();
            moves.push(row);
            costs.push(self.costs[state * self.actions + action]);
        }
        start.resize(pairs.len(), 0.0);
        let draft = Draft {
            discount: self.discount,
            actions: 1,
            observations: 1,
            start,
            moves,
            signals: exact_signals(1),
            costs,
        };
        Ok(draft.finish(self.known, self.device))
    }
}
