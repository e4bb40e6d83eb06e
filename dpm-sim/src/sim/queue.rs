//! A queue of a trace's requests, bounded or not.

use crate::Trace;
use dpm_traits::{Priority, ServiceQueue, Waiting};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;

/// Holds requests by their indices in the trace.
#[derive(Debug)]
pub(crate) struct Queue<'a> {
    trace: &'a Trace,
    in_service: Option<usize>,
    /// The rank and index of each request that is urgent or has a deadline.
    ranked: BinaryHeap<Reverse<(u64, usize)>>,
    /// The others, in runs, so that a device which cannot keep up costs no memory.
    runs: VecDeque<Range<usize>>,
    /// The run that is still growing, which comes after those.
    last_run: Range<usize>,
    len: usize,
    /// `usize::MAX` if it is unbounded.
    capacity: usize,
}

impl<'a> Queue<'a> {
    pub fn new(trace: &'a Trace, capacity: Option<u32>) -> Self {
        Self {
            trace,
            in_service: None,
            ranked: BinaryHeap::new(),
            runs: VecDeque::new(),
            last_run: 0..0,
            len: 0,
            capacity: capacity.map_or(usize::MAX, |capacity| capacity as usize),
        }
    }

    #[inline(never)]
    fn push_ranked(&mut self, index: usize, rank: u64) {
        self.ranked.push(Reverse((rank, index)));
    }

    #[inline]
    fn push_plain(&mut self, index: usize) {
        if self.last_run.end != index {
            let ended = std::mem::replace(&mut self.last_run, index..index);
            self.runs.extend((!ended.is_empty()).then_some(ended));
        }
        self.last_run.end += 1;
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

impl ServiceQueue for Queue<'_> {
    type Request = usize;

    fn push(&mut self, index: usize, _: Priority) -> Result<(), usize> {
        let waiting = Waiting {
            since: self.trace.arrivals()[index],
            demand: self.trace.demand(index),
        };
        self.push_with(index, waiting)
    }

    #[inline]
    fn push_with(&mut self, index: usize, waiting: Waiting) -> Result<(), usize> {
        let urgent = waiting.demand.priority == Priority::Urgent;
        if self.len >= self.capacity.saturating_add(usize::from(urgent)) {
            return Err(index);
        }
        if urgent || waiting.demand.deadline.is_some() {
            self.push_ranked(index, waiting.rank());
        } else {
            self.push_plain(index);
        }
        self.len += 1;
        Ok(())
    }

    #[inline]
    fn begin(&mut self) -> Option<&usize> {
        if self.in_service.is_none() {
            self.in_service = if self.ranked.is_empty() && self.runs.is_empty() {
                self.last_run.next()
            } else {
                self.pop_ahead_of_last_run()
            };
        }
        self.in_service.as_ref()
    }

    #[inline]
    fn finish(&mut self) -> Option<usize> {
        let finished = self.in_service.take()?;
        self.len -= 1;
        Some(finished)
    }

    fn len(&self) -> usize {
        self.len
    }

    fn capacity(&self) -> Option<usize> {
        (self.capacity < usize::MAX).then_some(self.capacity)
    }
}
