//! From a controller's probabilities to the integer table that firmware runs.

use super::Controller;
use crate::check::check_size;
use crate::error::{Error, Result};
use crate::solve::model::RealDevice;
use crate::solve::sparse::dense;
use crate::table::{ControllerTable, Layout, Mode, SETTLED, SLEEP_LENGTHS};
use std::collections::HashMap;
use std::format;
use std::prelude::rust_2024::*;

type Matrix = Vec<Vec<f64>>;
/// Pairs of the highest draw that picks a node, and that node.
type List = Vec<[u16; 2]>;

impl Controller {
    /// The table that [`ControllerPolicy`](crate::ControllerPolicy) runs.
    ///
    /// # Errors
    /// Unless the controller was solved for a model made by [`Pomdp::for_device`](crate::Pomdp::for_device),
    /// has at most 32 nodes of one action each, and fits in 64 KiB.
    pub fn to_table(&self) -> Result<ControllerTable<Vec<u16>>> {
        let problem = "this controller was solved for an abstract model, whose observations a real device does not \
                       give; solve a fitted workload with a device";
        let RealDevice { layout, figures } = self
            .device
            .ok_or_else(|| Error::invalid("device", problem))?;
        check_size("nodes in a table", self.nodes(), u32::BITS as usize)?;
        if let Some(node) = self.nodes.iter().position(|branches| branches.len() > 1) {
            return Err(Error::invalid(
                format_args!("action[{node}]"),
                "a table's nodes have one action each",
            ));
        }
        let actions: Vec<u16> = self
            .nodes
            .iter()
            .map(|node| node[0].action as u16)
            .collect();
        let sleepers = (0..self.nodes())
            .map(|node| u32::from(actions[node] > 0) << node)
            .sum();

        let mut matrices: Vec<Matrix> = (0..layout.observations())
            .map(|seen| self.matrix(seen))
            .collect();
        matrices.extend(slept_through(
            &matrices[layout.observation(Mode::Asleep, 0, 0)],
        ));
        let mut words = actions;
        words.resize((1 + matrices.len()) * self.nodes(), 0);
        let mut known: HashMap<List, usize> = HashMap::new();
        for (row, matrix) in matrices.iter().enumerate() {
            let lists: Vec<List> = matrix.iter().map(|odds| quantised(odds)).collect();
            for (node, list) in lists.iter().enumerate() {
                let at = *known.entry(list.clone()).or_insert_with(|| {
                    words.extend(list.as_flattened());
                    words.len() - 2 * list.len()
                });
                check_size("words in the table", words.len(), SETTLED.into())?;
                let settled = is_settled(layout, row, &lists, node, sleepers);
                words[(1 + row) * self.nodes() + node] =
                    at as u16 | if settled { SETTLED } else { 0 };
            }
        }
        Ok(ControllerTable {
            layout,
            nodes: self.nodes() as u8,
            start_node: self.start_node as u8,
            device: figures.map_or(0, |figures| figures.checksum()),
            words,
        })
    }

    /// Rust source of a `const` [`ControllerTable`] named `CONTROLLER`.
    ///
    /// # Errors
    /// As [`to_table`](Self::to_table).
    pub fn to_rust(&self) -> Result<String> {
        let ControllerTable {
            layout: Layout { slot, queue, depth },
            nodes,
            start_node,
            device,
            words,
        } = self.to_table()?;
        let solved_for = match device {
            0 => String::new(),
            checksum => format!("\n.solved_for({checksum:#010x})"),
        };
        let line = |words: &[u16]| {
            format!(
                "       {}\n",
                words
                    .iter()
                    .map(|word| format!(" {word},"))
                    .collect::<String>()
            )
        };
        Ok(format!(
            "/// A controller of {nodes} nodes in {} bytes, for `dpm_hmm::ControllerPolicy`.\n\
             #[rustfmt::skip]\n\
             pub const CONTROLLER: dpm_hmm::ControllerTable = dpm_hmm::ControllerTable::v1(\n    \
             {}, // slot, in microseconds\n    \
             {queue}, // longest queue seen\n    \
             {depth}, // sleep depth\n    \
             {nodes}, // nodes\n    \
             {start_node}, // first node\n    \
             &[\n{}    ],\n){solved_for};\n",
            size_of_val(words.as_slice()),
            slot.as_micros(),
            words.chunks(12).map(line).collect::<String>(),
        ))
    }

    fn matrix(&self, observation: usize) -> Matrix {
        self.nodes
            .iter()
            .map(|node| dense(node[0].next[observation].iter().copied(), self.nodes()))
            .collect()
    }
}

/// The powers 1, 3, 6, 12, … of `step`: the middles of the spans from 1, 2, 4, 8, … slots to twice that.
fn slept_through(step: &Matrix) -> Vec<Matrix> {
    let product = |left: &Matrix, right: &Matrix| -> Matrix {
        let entry =
            |row: &[f64], to: usize| row.iter().zip(right).map(|(p, via)| p * via[to]).sum();
        left.iter()
            .map(|row| (0..row.len()).map(|to| entry(row, to)).collect())
            .collect()
    };
    let longer = core::iter::successors(Some(product(step, &product(step, step))), |power| {
        Some(product(power, power))
    });
    core::iter::once(step.clone())
        .chain(longer)
        .take(SLEEP_LENGTHS)
        .collect()
}

/// Rounds the running sum, so that the errors do not add up. The likeliest node comes first, which
/// ends most searches at once.
fn quantised(odds: &[f64]) -> List {
    let mut nodes: Vec<usize> = (0..odds.len()).collect();
    nodes.sort_by(|&a, &b| odds[b].total_cmp(&odds[a]));
    let (mut list, mut sum, mut covered) = (List::new(), 0.0, 0);
    for node in nodes {
        sum += odds[node];
        let draws = (sum * 65_536.0).round().min(65_536.0) as u32;
        if draws > covered {
            list.push([(draws - 1) as u16, node as u16]);
            covered = draws;
        }
    }
    list
}

/// Whether the timer may stop in `node` while `row` is what each step would see.
fn is_settled(layout: Layout, row: usize, lists: &[List], node: usize, sleepers: u32) -> bool {
    let successors = |node: usize| {
        lists[node]
            .iter()
            .fold(0, |set, &[_, next]| set | 1 << next)
    };
    let mut reachable: u32 = 1 << node;
    for _ in 0..lists.len() {
        reachable = (0..lists.len())
            .filter(|node| reachable >> node & 1 == 1)
            .fold(reachable, |set, node| set | successors(node));
    }
    let sleeps_unasked = row == layout.observation(Mode::Asleep, 0, 0);
    let idles_for_good = row == layout.observation(Mode::Awake, 0, 0)
        && [0, reachable].contains(&(reachable & sleepers));
    sleeps_unasked || idles_for_good || reachable == 1 << node
}
