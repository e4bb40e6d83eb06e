//! The requests that wait, in the order of service.

use dpm_traits::{Priority, Waiting};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;

/// Holds requests by their indices in the trace.
#[derive(Debug, Default)]
pub(super) struct Queue {
    /// The rank and index of each request that is urgent or has a deadline.
    ranked: BinaryHeap<Reverse<(u64, usize)>>,
    /// The others, in runs, so that a device which cannot keep up costs no memory.
    runs: VecDeque<Range<usize>>,
    /// The run that is still growing, which comes after those.
    last_run: Range<usize>,
}

impl Queue {
    #[inline]
    pub fn push(&mut self, index: usize, waiting: Waiting) {
        let demand = waiting.demand;
        if demand.priority == Priority::Urgent || demand.deadline.is_some() {
            return self.ranked.push(Reverse((waiting.rank(), index)));
        }
        if self.last_run.end != index {
            let ended = std::mem::replace(&mut self.last_run, index..index);
            self.runs.extend((!ended.is_empty()).then_some(ended));
        }
        self.last_run.end += 1;
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        if self.ranked.is_empty() && self.runs.is_empty() {
            self.last_run.next()
        } else {
            self.pop_ahead_of_last_run()
        }
    }

    #[inline(never)]
    fn pop_ahead_of_last_run(&mut self) -> Option<usize> {
        if let Some(Reverse((_, index))) = self.ranked.pop() {
            return Some(index);
        }
        let run = self.runs.front_mut()?;
        let index = run.next();
        if Range::is_empty(run) {
            self.runs.pop_front();
        }
        index
    }
}
