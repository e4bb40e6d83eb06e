//! The stochastic finite-state controller.

mod export;
mod file;

use super::model::{Pomdp, RealDevice};
use super::sparse::{Sparse, sparse};
use crate::check::{check_count, check_distribution, check_index, check_length, check_rows};
use crate::error::{Error, Result};
use std::prelude::rust_2024::*;
use std::vec;

/// Per observation: the next nodes that are possible, and how likely.
pub(super) type Successors = Vec<Sparse>;

/// A controller (Q, ψ, η) of the paper's section 2.2.
///
/// In each slot its node draws an action; then the action and the observation draw the next node.
/// It serialises as the versioned JSON that [`from_json`](Self::from_json) reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Controller {
    pub(super) start_node: usize,
    pub(super) actions: usize,
    /// Per node: the actions that it may take.
    pub(super) nodes: Vec<Vec<Branch>>,
    pub(super) device: Option<RealDevice>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Branch {
    pub action: usize,
    pub probability: f64,
    pub next: Successors,
}

impl Controller {
    /// A controller from ψ as `action[node][action]` and η as `next[node][action][observation][node]`.
    ///
    /// # Errors
    /// Names the first row that has the wrong length or is not a distribution. The rows of an
    /// action that its node never takes are not read.
    pub fn new(
        start_node: usize,
        action: &[Vec<f64>],
        next: &[Vec<Vec<Vec<f64>>>],
    ) -> Result<Self> {
        let (count, actions) = (action.len(), action.first().map_or(0, Vec::len));
        check_count("nodes", count, 4096)?;
        check_index("start_node", "node", start_node, count)?;
        check_rows("action", action, count, actions)?;
        check_length("next", next.len(), count)?;
        let mut observations = None;
        let mut nodes = Vec::new();
        for (node, (odds, next)) in action.iter().zip(next).enumerate() {
            check_length(format_args!("next[{node}]"), next.len(), actions)?;
            let mut branches = Vec::new();
            for (action, probability) in sparse(odds) {
                let rows = &next[action];
                let entry = std::format!("next[{node}][{action}]");
                check_count("observations", rows.len(), usize::MAX)?;
                check_length(&entry, rows.len(), *observations.get_or_insert(rows.len()))?;
                for (observation, row) in rows.iter().enumerate() {
                    check_distribution(format_args!("{entry}[{observation}]"), row, count)?;
                }
                branches.push(Branch {
                    action,
                    probability,
                    next: rows.iter().map(|row| sparse(row)).collect(),
                });
            }
            nodes.push(branches);
        }
        Ok(Self {
            start_node,
            actions,
            nodes,
            device: None,
        })
    }

    pub(super) fn with_fixed_actions(
        start_node: usize,
        actions: usize,
        nodes: impl IntoIterator<Item = (usize, Successors)>,
    ) -> Self {
        let nodes = nodes
            .into_iter()
            .map(|(action, next)| {
                vec![Branch {
                    action,
                    probability: 1.0,
                    next,
                }]
            })
            .collect();
        Self {
            start_node,
            actions,
            nodes,
            device: None,
        }
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn observations(&self) -> usize {
        self.nodes[0][0].next.len()
    }

    pub(super) fn check_fits(&self, pomdp: &Pomdp) -> Result<()> {
        let solved_for = self.device.and_then(|device| device.figures);
        let modelled = pomdp.device.and_then(|device| device.figures);
        if solved_for
            .zip(modelled)
            .is_some_and(|(one, other)| one != other)
        {
            let problem = "is not the one that this controller was solved for";
            return Err(Error::invalid("device", problem));
        }
        self.check_shape(pomdp.actions, pomdp.observations)
    }

    fn check_shape(&self, actions: usize, observations: usize) -> Result<()> {
        check_length("action[0]", self.actions, actions)?;
        check_length("next[0][0]", self.observations(), observations)
    }

    /// The same behaviour with one node per node and action, each of which has a fixed action.
    /// Also returns the distribution of the first of those.
    pub(super) fn unfolded(&self) -> (Sparse, Vec<(usize, Successors)>) {
        let firsts: Vec<usize> = self
            .nodes
            .iter()
            .scan(0, |at, node| Some(core::mem::replace(at, *at + node.len())))
            .collect();
        let spread = |row: &[(usize, f64)]| -> Sparse {
            let branches = |&(node, p): &(usize, f64)| {
                (firsts[node]..)
                    .zip(&self.nodes[node])
                    .map(move |(at, branch)| (at, p * branch.probability))
            };
            row.iter().flat_map(branches).collect()
        };
        let unfold = |branch: &Branch| {
            (
                branch.action,
                branch.next.iter().map(|row| spread(row)).collect(),
            )
        };
        (
            spread(&[(self.start_node, 1.0)]),
            self.nodes.iter().flatten().map(unfold).collect(),
        )
    }
}
