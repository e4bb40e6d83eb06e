//! Which part's event comes next.

use dpm_traits::Instant;

pub(super) const NEVER: Instant = Instant::from_micros(u64::MAX);

/// A tournament over the parts' next events. Of two at the same time, the lower rank wins.
pub(super) struct Agenda {
    /// Times and ranks. Node `n` holds the winner of `2n` and `2n + 1`.
    nodes: Vec<(Instant, usize)>,
}

impl Agenda {
    pub fn new(parts: usize) -> Self {
        Self {
            nodes: vec![(NEVER, 0); 2 * parts],
        }
    }

    pub fn first(&self) -> (Instant, usize) {
        self.nodes[1]
    }

    pub fn set(&mut self, rank: usize, at: Instant) {
        let (mut node, mut winner) = (self.nodes.len() / 2 + rank, (at, rank));
        while node > 0 && self.nodes[node] != winner {
            self.nodes[node] = winner;
            winner = winner.min(self.nodes[node ^ 1]);
            node /= 2;
        }
    }
}
