//! A controller under improvement, and where it starts.
//!
//! Each node has one fixed action. That loses nothing, since chance moves choose among nodes, and
//! starts with free action probabilities tend to collapse to always-on.

use super::bound::Bound;
use super::problem::{PerCost, Problem};
use super::proposal::FLOOR;
use crate::dense::{Matrix, normalise, transposed};
use crate::random::Random;
use crate::solve::sparse::sparse;
use crate::solve::{Controller, Pomdp};
use std::prelude::rust_2024::*;

/// Node 0 is the first.
pub(super) struct Candidate<const W: usize> {
    pub actions: Vec<usize>,
    /// Per observation, as `[next node][node]`.
    pub next: Vec<Matrix<W>>,
    pub prices: PerCost,
    /// The share of time in each node.
    pub usage: [f64; W],
    /// The least objective that met the limits, and the moves that gave it.
    pub best: Option<(f64, Vec<Matrix<W>>)>,
}

impl<const W: usize> Candidate<W> {
    pub fn random(
        pomdp: &Pomdp,
        problem: &Problem,
        bound: &Bound,
        nodes: usize,
        random: &mut Random,
    ) -> Self {
        // Nodes favour the actions that full sight would take, the first node above all.
        let mut odds: Vec<f64> = bound.usage.iter().map(|usage| usage.sqrt() + 0.1).collect();
        let mut actions: Vec<usize> = Vec::new();
        for node in 0..nodes {
            let mut shares = odds.clone();
            if node == 1 && pomdp.actions > 1 {
                shares[actions[0]] = 0.0;
            }
            normalise(&mut shares);
            let is_informed = node == 0 && random.uniform() < 0.5;
            actions.push(if is_informed {
                bound.policy[random.pick(pomdp.start.iter().copied())]
            } else {
                random.pick(shares)
            });
            odds[actions[node]] *= 0.6;
        }
        // Nearly certain moves make nodes differ from the start; even ones make them all alike.
        let mut row = || {
            let mut row = [0.0; W];
            row[..nodes].fill_with(|| 0.002 + random.uniform().powi(8));
            normalise(&mut row);
            row
        };
        let next = (0..pomdp.observations)
            .map(|_| transposed(&core::array::from_fn(|_| row())))
            .collect();
        let mut prices = [1.0, 0.0, 0.0];
        for (k, price) in prices
            .iter_mut()
            .enumerate()
            .skip(1)
            .take(problem.excesses.len())
        {
            // A limit that is slack with full sight may bind without it, so no price starts at zero.
            *price = (bound.prices[k] * bound.scales[k] / bound.scales[0]).max(1e-3);
        }
        Self {
            actions,
            next,
            prices,
            usage: [0.0; W],
            best: None,
        }
    }

    /// A copy in which a little-used node gives up its role, and shares that of a busy one.
    pub fn varied(&self, random: &mut Random) -> Self {
        let nodes = self.actions.len();
        let (one, other) = (random.below(nodes), random.below(nodes));
        let taken = if self.usage[one] < self.usage[other] {
            one
        } else {
            other
        };
        let shared = random.pick(self.usage);
        let mut actions = self.actions.clone();
        actions[taken] = actions[shared];
        let vary = |next: &Matrix<W>| {
            let mut rows = transposed(next);
            rows[taken] = rows[shared];
            for row in &mut rows {
                let part = random.uniform();
                (row[taken], row[shared]) = (row[shared] * part, row[shared] * (1.0 - part));
                row[..nodes]
                    .iter_mut()
                    .for_each(|p| *p += 0.3 * random.uniform().powi(8) + 0.001);
                normalise(row);
            }
            transposed(&rows)
        };
        let next = self.next.iter().map(vary).collect();
        Self {
            actions,
            next,
            prices: self
                .prices
                .map(|price| if price > 0.0 { price.max(1e-3) } else { 0.0 }),
            usage: [0.0; W],
            best: None,
        }
    }

    pub fn objective(&self) -> Option<f64> {
        self.best.as_ref().map(|&(objective, _)| objective)
    }

    /// The best controller that met the limits: first rid of its rarest moves, and last with all of them.
    pub fn controllers(&self, pomdp: &Pomdp) -> impl Iterator<Item = Controller> {
        self.best.iter().flat_map(move |(_, next)| {
            [1e3 * FLOOR, 10.0 * FLOOR, 0.0].map(|least| {
                let row = |moves: &Matrix<W>, node: usize| {
                    sparse(&moves.map(|to| if to[node] > least { to[node] } else { 0.0 }))
                };
                let node =
                    |(node, &action)| (action, next.iter().map(|moves| row(moves, node)).collect());
                let nodes = self.actions.iter().enumerate().map(node);
                Controller {
                    device: pomdp.device,
                    ..Controller::with_fixed_actions(0, pomdp.actions, nodes)
                }
            })
        })
    }
}
