//! What could be changed about a board.

use super::managed_device::without_tail;
use super::scenario::BoardScenario;
use super::traffic::{Row, Traffic, gaps, is_periodic};
use crate::PolicySpec;
use crate::sim::{self, busy_w, service_time};
use dpm_traits::{Activity, Duration, Source};
use std::cmp::Reverse;
use std::sync::Arc;

/// Changes are tried for this many of a part's sources, the busiest.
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
    /// No waiting, for the requests of this source that have a deadline.
    NoWait(usize, Option<Source>),
    /// This hold, for requests that have no deadline.
    Hold(usize, Duration),
    /// No tail.
    EarlyRelease(usize),
    /// Half the service time, for the requests of this activity or of none.
    HalveService(usize, Option<Activity>),
    /// Only every other request of this source.
    HalfAsOften(usize, Option<Source>),
    /// One more of the part's most pressing requests, in the middle of its longest gap.
    OneMoreRequest(usize),
    /// Half the baseline.
    HalveBaseline,
}

impl Change {
    /// The place of the part that it is made to.
    pub fn part(&self) -> Option<usize> {
        match *self {
            Self::Policy(part, _)
            | Self::DoubleDeadlines(part, _)
            | Self::NoWait(part, _)
            | Self::Hold(part, _)
            | Self::EarlyRelease(part)
            | Self::HalveService(part, _)
            | Self::HalfAsOften(part, _)
            | Self::OneMoreRequest(part) => Some(part),
            Self::HalveBaseline => None,
        }
    }

    /// The changes worth trying on the part at `index`, but for those of policy.
    pub(super) fn candidates(scenario: &BoardScenario, index: usize) -> Vec<Self> {
        let (part, mut changes) = (scenario.part(index), Vec::new());
        if !part.device.tail().is_zero() {
            changes.push(Self::EarlyRelease(index));
        }
        let activities = (0..part.trace.len()).map(|request| part.trace.work(request).activity);
        let joules = |activity: Option<Activity>| {
            let own = (0..)
                .zip(activities.clone())
                .filter(|&(_, own)| own == activity);
            let secs = own.map(|(at, _)| service_time(part.trace, at, part.device).as_secs_f64());
            (activity, secs.sum::<f64>() * busy_w(part.device, activity))
        };
        let all = [None]
            .into_iter()
            .chain(sim::activities(part.device).map(Some));
        let costliest = all.map(joules).max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((activity, _)) = costliest.filter(|&(_, joules)| joules > 0.0) {
            changes.push(Self::HalveService(index, activity));
        }

        let mut sources = Vec::from_iter(scenario.traffic[index].by_source());
        sources.sort_by_key(|(_, rows)| Reverse(rows.len()));
        let mut may_be_held = false;
        for (rank, (source, rows)) in sources.into_iter().enumerate() {
            let is_periodic = is_periodic(&rows, scenario.period());
            // A sample that is taken late is not the same sample, so a timer is slowed instead.
            let is_free = |(_, request, tags): &Row| !request.urgent && tags.deadline.is_none();
            may_be_held |= !is_periodic && rows.iter().any(is_free);
            if rank >= SOURCES_TRIED {
                continue;
            }
            changes.extend(is_periodic.then_some(Self::HalfAsOften(index, source)));
            let waits = |(_, request, tags): &Row| {
                !request.urgent && tags.deadline > Some(part.device.cold_wake().time * 2)
            };
            // A caller that blocks sends nothing more while it waits, so waiting gathers no batch.
            if rows.iter().any(waits) && !part.blocking {
                changes.extend([
                    Self::DoubleDeadlines(index, source),
                    Self::NoWait(index, source),
                ]);
            }
        }
        if may_be_held && !part.blocking {
            // The shortest that spans a few gaps, since a batch of one saves nothing.
            let mean_gap_s = scenario.period().as_secs_f64() / part.trace.len() as f64;
            let batching = (HOLDS.into_iter()).find(|hold| hold.as_secs_f64() >= 4.0 * mean_gap_s);
            let hold = match part.limits.hold() {
                Duration::ZERO => batching.unwrap_or(HOLDS[HOLDS.len() - 1]),
                hold => hold * 2,
            };
            changes.push(Self::Hold(index, hold));
        }
        changes
    }
}

impl BoardScenario {
    /// The same, with `change` made.
    ///
    /// # Panics
    /// If the board has no such part.
    #[must_use]
    pub fn with_change(mut self, change: &Change) -> Self {
        match change.part() {
            Some(index) => self.change_part(index, change),
            None => self.board.baseline_w /= 2.0,
        }
        self
    }

    /// Makes `change` to the part at `index`, whichever part it names.
    pub(super) fn change_part(&mut self, index: usize, change: &Change) {
        if let Change::HalfAsOften(..) = change {
            // The source may send an odd number in one period.
            for traffic in &mut self.traffic {
                *traffic = Arc::new(twice(traffic, self.period));
            }
            self.period = self.period * 2;
        }
        let old = self.traffic[index].clone();
        let part = &mut self.board.parts[index];
        let device = &mut part.description.device;
        let edited = |edit: &dyn Fn(&mut Row)| {
            old.with_rows(old.rows().map(|mut row| {
                edit(&mut row);
                row
            }))
        };
        let traffic = match *change {
            Change::DoubleDeadlines(_, source) => edited(&|(_, _, tags)| {
                let factor = if tags.source == source { 2 } else { 1 };
                tags.deadline = tags.deadline.map(|deadline| deadline * factor);
            }),
            Change::NoWait(_, source) => edited(&|(_, request, tags)| {
                request.urgent |= tags.source == source && tags.deadline.take().is_some();
            }),
            Change::HalveService(_, activity) => edited(&|(at, request, _)| {
                if old.trace.work(*at).activity == activity {
                    let micros = service_time(&old.trace, *at, device).as_micros();
                    request.service = Some(Duration::from_micros(micros / 2));
                }
            }),
            Change::HalfAsOften(_, source) => {
                let mut is_dropped = true;
                old.with_rows(old.rows().filter(|(_, _, tags)| {
                    is_dropped ^= tags.source == source;
                    tags.source != source || !is_dropped
                }))
            }
            Change::OneMoreRequest(_) => with_one_more(&old, self.period),
            Change::Policy(_, ref policy) => return part.policy = policy.clone(),
            Change::Hold(_, hold) => return part.limits.hold = Some(hold),
            Change::EarlyRelease(_) => return *device = without_tail(device),
            Change::HalveBaseline => return,
        };
        self.traffic[index] = Arc::new(traffic);
    }
}

fn twice(old: &Traffic, period: Duration) -> Traffic {
    let again = old.rows().map(|mut row| {
        row.1.arrival += period;
        row
    });
    old.with_rows(old.rows().chain(again))
}

fn with_one_more(old: &Traffic, period: Duration) -> Traffic {
    let rows = Vec::from_iter(old.rows());
    let longest = (gaps(&rows, period).into_iter().zip(&rows)).max_by_key(|&(gap, _)| gap);
    let pressing = (rows.iter()).min_by_key(|(_, request, tags)| (!request.urgent, tags.deadline));
    let more = longest
        .zip(pressing)
        .map(|((gap, before), &(index, mut request, tags))| {
            request.arrival = before.1.arrival + Duration::from_micros(gap.as_micros() / 2);
            (index, request, tags)
        });
    old.with_rows(old.rows().chain(more))
}
