//! What could be changed about a board, and what each change would save.

use super::managed_device::rebuilt;
use super::outcome::BoardOutcome;
use super::scenario::{BoardScenario, Traffic};
use crate::{Outcome, PolicySpec};
use dpm_traits::{Duration, Goal, Instant, Source};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Deadlines are tried for this many of a part's sources, the busiest.
const SOURCES_TRIED: usize = 4;

/// The holds that are tried for a part which has none.
const HOLDS: [Duration; 3] = [
    Duration::from_secs(1),
    Duration::from_secs(60),
    Duration::from_secs(600),
];

/// One change to a board. The number is the place of the part.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// Another policy.
    Policy(usize, PolicySpec),
    /// Twice the deadline, for the requests of this source.
    DoubleDeadlines(usize, Option<Source>),
    /// This hold, for requests that have no deadline.
    Hold(usize, Duration),
    /// No tail.
    EarlyRelease(usize),
    /// Half the baseline.
    HalveBaseline,
}

/// What one [`Change`] would do, with all else as it is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Saving {
    /// The change.
    pub change: Change,
    /// The mean power that it saves, in watts.
    pub power_w: f64,
    /// The mean latency of the part's requests before it and after, in seconds.
    pub mean_latency_s: Option<(f64, f64)>,
}

impl Change {
    /// The place of the part that it is made to.
    pub fn part(&self) -> Option<usize> {
        match *self {
            Self::Policy(part, _)
            | Self::DoubleDeadlines(part, _)
            | Self::Hold(part, _)
            | Self::EarlyRelease(part) => Some(part),
            Self::HalveBaseline => None,
        }
    }

    /// The changes of deadline, hold and tail that might help the part at `index`.
    pub(super) fn candidates(
        scenario: &BoardScenario,
        index: usize,
        outcome: &Outcome,
    ) -> Vec<Self> {
        let (part, mut changes) = (scenario.part(index), Vec::new());
        if !part.device.tail().is_zero() {
            changes.push(Self::EarlyRelease(index));
        }
        // A caller that blocks sends nothing more while it waits, so waiting gathers no batch.
        if part.blocking || part.trace.len() < 2 {
            return changes;
        }
        let (mut timed, mut untimed) = (BTreeMap::new(), outcome.totals.served);
        for class in outcome
            .classes
            .iter()
            .filter(|class| class.deadline.is_some())
        {
            *timed.entry(class.source).or_insert(0) += class.served;
            untimed -= class.served;
        }
        let mut sources = Vec::from_iter(timed);
        sources.sort_by_key(|&(_, served)| Reverse(served));
        let busiest = sources.into_iter().take(SOURCES_TRIED);
        changes.extend(busiest.map(|(source, _)| Self::DoubleDeadlines(index, source)));
        if untimed > 0 {
            // The shortest that spans a few gaps, since a batch of one saves nothing.
            let mean_gap_s = part.trace.duration().as_secs_f64() / part.trace.len() as f64;
            let batching = HOLDS
                .into_iter()
                .find(|hold| hold.as_secs_f64() >= 4.0 * mean_gap_s);
            let hold = match part.limits.hold() {
                Duration::ZERO => batching.unwrap_or(HOLDS[HOLDS.len() - 1]),
                hold => hold * 2,
            };
            changes.push(Self::Hold(index, hold));
        }
        changes
    }

    /// What it saves over `before` at `price`; `None` if it loses more requests or misses more deadlines.
    ///
    /// At a fixed price only rails join parts, so only those that share one are run again.
    pub(super) fn try_on(
        self,
        scenario: &BoardScenario,
        price: Goal,
        before: &BoardOutcome,
    ) -> Option<Saving> {
        let Some(index) = self.part() else {
            return Some(Saving {
                change: self,
                power_w: scenario.board.baseline_w / 2.0,
                mean_latency_s: None,
            });
        };
        let (joined, changed) = scenario.clone().with_change(&self).joined_to(index);
        let end = Instant::ZERO + before.totals.duration;
        let after = changed.run_until(Some(price), end, |_, _, _| {}).ok()?;
        let (mut power_w, mut mean_latency_s) = (0.0, None);
        for (&part, after) in joined.iter().zip(&after.parts) {
            let before = &before.parts[part];
            if after.lost > before.lost || after.missed > before.missed {
                return None;
            }
            power_w += before.totals.mean_power_w() - after.totals.mean_power_w();
            if part == index && before.totals.served > 0 {
                mean_latency_s = Some((
                    before.totals.mean_latency_s(),
                    after.totals.mean_latency_s(),
                ));
            }
        }
        Some(Saving {
            change: self,
            power_w,
            mean_latency_s,
        })
    }
}

impl BoardScenario {
    /// The same, with `change` made.
    ///
    /// # Panics
    /// If the board has no such part.
    #[must_use]
    pub fn with_change(mut self, change: &Change) -> Self {
        let parts = &mut self.board.parts;
        match *change {
            Change::Policy(part, ref policy) => parts[part].policy = policy.clone(),
            Change::Hold(part, hold) => parts[part].limits.hold = Some(hold),
            Change::HalveBaseline => self.board.baseline_w /= 2.0,
            Change::EarlyRelease(part) => {
                let device = &mut parts[part].description.device;
                *device = rebuilt(device, 0.0, 0.0)
                    .tail_secs(0.0)
                    .build()
                    .unwrap_or(*device);
            }
            Change::DoubleDeadlines(part, source) => {
                let Traffic { trace, delay } = &*self.traffic[part];
                let trace = trace.clone().with_deadlines(|tags| {
                    Some(tags.deadline? * if tags.source == source { 2 } else { 1 })
                });
                self.traffic[part] = Arc::new(Traffic {
                    trace,
                    delay: *delay,
                });
            }
        }
        self
    }

    /// The parts that rails join to the one at `index`: their places, and a scenario of them alone.
    fn joined_to(mut self, index: usize) -> (Vec<usize>, Self) {
        let root = |index| self.board.rails_of(index).last().unwrap_or(index);
        let all = 0..self.board.parts.len();
        let joined = Vec::from_iter(all.filter(|&other| root(other) == root(index)));
        let moved = |&index: &usize| {
            let mut part = self.board.parts[index].clone();
            part.rail = part.rail.and_then(|rail| joined.binary_search(&rail).ok());
            (part, self.traffic[index].clone())
        };
        (self.board.parts, self.traffic) = joined.iter().map(moved).unzip();
        (joined, self)
    }
}
