//! A queue of fixed capacity.

use crate::activity::Activity;
use crate::demand::{Demand, Waiting};
use crate::service::ServiceQueue;
use crate::state::Priority;
use crate::time::{Duration, Instant};
use heapless::Deque;

/// Holds `N` requests and one more urgent one, without a heap. `N` must be at least 1.
///
/// Beside each request it keeps 20 bytes: its arrival, its demand, and how often it has failed.
#[derive(Clone, Debug)]
pub struct FixedQueue<T, const N: usize> {
    /// The first in the order of service. This is also the spare slot.
    head: Option<Entry<T>>,
    rest: Deque<Entry<T>, N>,
    /// Whether `head` is in service, and so keeps its place.
    has_begun: bool,
}

#[derive(Clone, Debug)]
struct Entry<T> {
    request: T,
    since: Instant,
    /// `Duration::MAX` stands for none.
    deadline: Duration,
    priority: Priority,
    activity: Option<Activity>,
    failures: u8,
}

impl<T> Entry<T> {
    fn waiting(&self) -> Waiting {
        let mut demand = Demand::from(self.priority);
        demand.deadline = Some(self.deadline).filter(|&deadline| deadline != Duration::MAX);
        demand.activity = self.activity;
        Waiting {
            since: self.since,
            demand,
        }
    }

    fn rank(&self) -> (u8, u64) {
        (self.failures, self.waiting().rank())
    }
}

impl<T, const N: usize> FixedQueue<T, N> {
    /// An empty queue.
    pub const fn new() -> Self {
        Self {
            head: None,
            rest: Deque::new(),
            has_begun: false,
        }
    }

    /// Adds `entry` at the back, and moves it forward past all of a later rank.
    fn insert(&mut self, entry: Entry<T>) -> Result<(), T> {
        if self.head.is_none() {
            self.head = Some(entry);
            return Ok(());
        }
        self.rest.push_back(entry).map_err(|entry| entry.request)?;
        let head = self.head.as_mut().filter(|_| !self.has_begun);
        let mut from_the_back = self.rest.iter_mut().rev().chain(head);
        if let Some(mut place) = from_the_back.next() {
            for ahead in from_the_back {
                if ahead.rank() <= place.rank() {
                    break;
                }
                core::mem::swap(ahead, place);
                place = ahead;
            }
        }
        Ok(())
    }

    fn pop(&mut self) -> Option<Entry<T>> {
        self.has_begun = false;
        core::mem::replace(&mut self.head, self.rest.pop_front())
    }
}

impl<T, const N: usize> Default for FixedQueue<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const N: usize> ServiceQueue for FixedQueue<T, N> {
    type Request = T;

    fn push(&mut self, request: T, priority: Priority) -> Result<(), T> {
        let (since, demand) = (Instant::ZERO, priority.into());
        self.push_with(request, Waiting { since, demand })
    }

    fn push_with(&mut self, request: T, Waiting { since, demand }: Waiting) -> Result<(), T> {
        if demand.priority == Priority::Normal && self.len() >= N {
            return Err(request);
        }
        let longest = Duration::MAX - Duration::from_micros(1);
        self.insert(Entry {
            request,
            since,
            deadline: demand
                .deadline
                .map_or(Duration::MAX, |time| time.min(longest)),
            priority: demand.priority,
            activity: demand.activity,
            failures: 0,
        })
    }

    fn begin(&mut self) -> Option<&T> {
        self.has_begun = self.head.is_some();
        self.head.as_ref().map(|entry| &entry.request)
    }

    fn finish(&mut self) -> Option<T> {
        self.pop().map(|entry| entry.request)
    }

    fn set_aside(&mut self) -> Result<(), T> {
        self.pop().map_or(Ok(()), |mut entry| {
            entry.failures = entry.failures.saturating_add(1);
            // Otherwise the first of those whose count has saturated would stay the first.
            if entry.failures == u8::MAX {
                (entry.priority, entry.deadline) = (Priority::Normal, Duration::MAX);
            }
            self.insert(entry)
        })
    }

    fn failures(&self) -> Option<u8> {
        Some(self.head.as_ref().map_or(0, |entry| entry.failures))
    }

    fn remove(&mut self, unwanted: &mut dyn FnMut(&T) -> bool) -> Option<(T, Waiting)> {
        let is_head = !self.has_begun && unwanted(&self.head.as_ref()?.request);
        let entry = if is_head {
            self.pop()?
        } else {
            let mut behind = self.rest.iter_mut();
            let mut place = behind.find(|entry| unwanted(&entry.request))?;
            for next in behind {
                core::mem::swap(place, next);
                place = next;
            }
            self.rest.pop_back()?
        };
        let waiting = entry.waiting();
        Some((entry.request, waiting))
    }

    fn waiting(&self, place: usize) -> Option<Waiting> {
        let entry = place
            .checked_sub(1)
            .map_or(self.head.as_ref(), |behind| self.rest.get(behind));
        entry.map(Entry::waiting)
    }

    fn len(&self) -> usize {
        self.rest.len() + usize::from(self.head.is_some())
    }

    fn capacity(&self) -> Option<usize> {
        Some(N)
    }
}
