//! Latency and misses for each source and deadline.

use dpm_traits::{Demand, Duration, Source};

/// A source with more different deadlines than this gets one class for all of them.
const MOST_DEADLINES: usize = 16;

/// How the requests with one source and one deadline fared.
///
/// If a source has more than 16 different deadlines, they all share one class.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClassTotal {
    /// Their source. [`Trace::source_name`](crate::Trace::source_name) names it.
    pub source: Option<Source>,
    /// Their deadline, or the shortest if they differ.
    pub deadline: Option<Duration>,
    /// The longest of their deadlines.
    pub longest_deadline: Option<Duration>,
    /// How many were served, in time or not.
    pub served: u64,
    /// How many found the queue full, or the board dark.
    pub lost: u64,
    /// How many were optional, and skipped.
    pub skipped: u64,
    /// How many began their service after their deadline.
    pub missed: u64,
    /// The sum of the waits and services, in seconds.
    pub latency_s: f64,
    /// The worst latency.
    pub max_latency: Duration,
}

impl ClassTotal {
    /// Wait plus service per request served, in seconds.
    pub fn mean_latency_s(&self) -> f64 {
        self.latency_s / self.served.max(1) as f64
    }

    /// How many there were, whatever became of them.
    pub fn requests(&self) -> u64 {
        self.served + self.lost + self.skipped
    }

    fn merge(self, other: Self) -> Self {
        Self {
            source: self.source,
            deadline: self.deadline.min(other.deadline),
            longest_deadline: self.longest_deadline.max(other.longest_deadline),
            served: self.served + other.served,
            lost: self.lost + other.lost,
            skipped: self.skipped + other.skipped,
            missed: self.missed + other.missed,
            latency_s: self.latency_s + other.latency_s,
            max_latency: self.max_latency.max(other.max_latency),
        }
    }
}

/// The classes of each source: first of none, then by number.
#[derive(Debug, Default)]
pub(crate) struct Classes(Vec<Vec<ClassTotal>>);

impl Classes {
    pub fn serve(&mut self, demand: Demand, wait: Duration, latency: Duration) {
        let class = self.class(demand);
        class.served += 1;
        class.missed += u64::from(demand.deadline.is_some_and(|deadline| wait > deadline));
        class.latency_s += latency.as_secs_f64();
        class.max_latency = class.max_latency.max(latency);
    }

    pub fn missed(&self) -> u64 {
        self.0.iter().flatten().map(|class| class.missed).sum()
    }

    pub fn totals(&self) -> Vec<ClassTotal> {
        let mut totals = self.0.concat();
        totals.sort_by_key(|class| (class.source, class.deadline));
        totals
    }

    pub fn class(&mut self, demand: Demand) -> &mut ClassTotal {
        let (source, deadline) = (demand.source, demand.deadline);
        let slot = source.map_or(0, |source| usize::from(source.number()) + 1);
        if slot >= self.0.len() {
            self.0.resize(slot + 1, Vec::new());
        }
        let classes = &mut self.0[slot];
        let covers =
            |class: &ClassTotal| (class.deadline..=class.longest_deadline).contains(&deadline);
        let place = classes.iter().position(covers).unwrap_or_else(|| {
            classes.push(ClassTotal {
                source,
                deadline,
                longest_deadline: deadline,
                ..ClassTotal::default()
            });
            if deadline.is_some() {
                pool_if_many(classes);
            }
            classes.len() - 1
        });
        &mut classes[place]
    }
}

/// Leaves the pool, if there is one, last.
fn pool_if_many(classes: &mut Vec<ClassTotal>) {
    let timed = classes
        .iter()
        .copied()
        .filter(|class| class.deadline.is_some());
    let has_pool = timed
        .clone()
        .any(|class| class.deadline != class.longest_deadline);
    if has_pool || timed.clone().count() > MOST_DEADLINES {
        let pool = timed.reduce(ClassTotal::merge);
        classes.retain(|class| class.deadline.is_none());
        classes.extend(pool);
    }
}
