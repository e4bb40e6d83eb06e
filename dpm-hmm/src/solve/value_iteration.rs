//! The paper's deterministic rival: value iteration on a weighted cost.

use super::sparse::{Sparse, sparse, tidy};
use super::{Controller, Pomdp};
use crate::check::{check_amount, check_size};
use crate::error::Result;
use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::vec;

const MAX_BELIEFS: usize = 2000;
/// Beliefs closer than this in total difference are taken as one. It grows until they all fit.
const FIRST_RADIUS: f64 = 0.002;
const MAX_SWEEPS: usize = 20_000;

/// The states that are possible, rising, and how likely.
type Belief = Sparse;
/// For one belief and action: each possible observation, its probability and the belief it leads to.
type Branches = Vec<(usize, f64, usize)>;

impl Pomdp {
    /// The deterministic policy that minimises discounted power + `price` × loss.
    ///
    /// It comes from value iteration over a grid of the beliefs that can be reached, and has a node
    /// for each that it reaches itself: often hundreds. It cannot meet a limit exactly, which is
    /// the paper's case for [`solve`](Self::solve).
    ///
    /// # Errors
    /// If `price` is negative, or even the coarsest grid has over 2,000 beliefs.
    pub fn value_iteration(&self, price: f64) -> Result<Controller> {
        check_amount("price", price)?;
        let mut radius = FIRST_RADIUS;
        let (beliefs, branches) = loop {
            match self.belief_grid(radius) {
                Err(_) if radius < 2.0 => radius *= 2.0,
                grid => break grid?,
            }
        };
        let cost = self.cost(|costs| costs.power + price * costs.loss);
        let expected = |belief: &Belief, action| {
            belief
                .iter()
                .map(|(state, p)| p * cost[state * self.actions + action])
                .sum()
        };
        let costs: Vec<f64> = beliefs
            .iter()
            .flat_map(|b| (0..self.actions).map(|action| expected(b, action)))
            .collect();
        let (mut values, mut best) = (vec![0.0; beliefs.len()], vec![0; beliefs.len()]);
        for _ in 0..MAX_SWEEPS {
            let mut settled = true;
            for belief in 0..beliefs.len() {
                let value = |choice: usize| {
                    let onward: f64 = branches[choice]
                        .iter()
                        .map(|&(_, p, next)| p * values[next])
                        .sum();
                    (choice, costs[choice] + self.discount * onward)
                };
                let lesser = |a: (usize, f64), b: (usize, f64)| if b.1 < a.1 { b } else { a };
                let (choice, value) = self
                    .choices(belief)
                    .map(value)
                    .fold((0, f64::INFINITY), lesser);
                settled &= (value - values[belief]).abs() <= 1e-10 * value.abs();
                (best[belief], values[belief]) = (choice, value);
            }
            if settled {
                break;
            }
        }

        let (mut reached, mut nodes) = (vec![0], Vec::new());
        while let Some(&belief) = reached.get(nodes.len()) {
            let mut next = vec![vec![(nodes.len(), 1.0)]; self.observations];
            for &(observation, _, onward) in &branches[best[belief]] {
                let node = reached
                    .iter()
                    .position(|&known| known == onward)
                    .unwrap_or(reached.len());
                if node == reached.len() {
                    reached.push(onward);
                }
                next[observation][0].0 = node;
            }
            nodes.push((best[belief] % self.actions, next));
        }
        Ok(Controller {
            device: self.device,
            ..Controller::with_fixed_actions(0, self.actions, nodes)
        })
    }

    /// The beliefs, the start first, and the branches of each belief and action.
    fn belief_grid(&self, radius: f64) -> Result<(Vec<Belief>, Vec<Branches>)> {
        let mut beliefs = vec![sparse(&self.start)];
        // Only beliefs over the same states are merged, so no observation comes as a surprise.
        let mut by_support: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        let mut branches = Vec::new();
        while let Some(belief) = beliefs.get(branches.len() / self.actions) {
            let mut joint: BTreeMap<usize, Belief> = BTreeMap::new();
            for &(state, p) in belief {
                for (state, observation, q) in self.outcomes(state, branches.len() % self.actions) {
                    joint.entry(observation).or_default().push((state, p * q));
                }
            }
            let mut branch = Vec::new();
            for (observation, mut next) in joint {
                let probability = next.iter().map(|&(_, p)| p).sum();
                tidy(&mut next);
                let peers = by_support
                    .entry(next.iter().map(|&(state, _)| state).collect())
                    .or_default();
                let distance = |&peer: &usize| {
                    (
                        beliefs[peer]
                            .iter()
                            .zip(&next)
                            .map(|(a, b)| (a.1 - b.1).abs())
                            .sum(),
                        peer,
                    )
                };
                let nearest = peers
                    .iter()
                    .map(distance)
                    .min_by(|a: &(f64, _), b| a.0.total_cmp(&b.0));
                let known = nearest
                    .filter(|&(distance, _)| distance <= radius)
                    .map(|(_, peer)| peer);
                branch.push((observation, probability, known.unwrap_or(beliefs.len())));
                if known.is_none() {
                    peers.push(beliefs.len());
                    beliefs.push(next);
                    check_size("beliefs", beliefs.len(), MAX_BELIEFS)?;
                }
            }
            branches.push(branch);
        }
        Ok((beliefs, branches))
    }
}
