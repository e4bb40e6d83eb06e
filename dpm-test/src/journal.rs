//! All that can be seen of a run from outside the manager.

use crate::case::Action;
use dpm_traits::{Command, Demand, Duration, Event, Instant, Report};

/// Times are true ones, whatever the caller's clock reads.
pub(super) type Journal = Vec<(Instant, Entry)>;

/// Where two runs that should be the same part ways, in words.
pub(super) fn first_difference(journal: &Journal, other: &Journal) -> Option<String> {
    let ((now, entry), (then, instead)) = journal.iter().zip(other).find(|(a, b)| a != b)?;
    Some(format!("{entry:?} at {now} became {instead:?} at {then}"))
}

/// Requests are numbered in order of arrival.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Entry {
    Did(Action),
    Arrived(usize, Demand),
    Rejected(usize),
    Returned(usize),
    /// The provider has said that the request which just failed can never be served.
    Hopeless,
    GivenUp(usize),
    Withdrawn(usize),
    /// Whether the policy would sleep at all, when asked with requests pending.
    WouldSleep(bool),
    /// One poll of the driver has commanded more than one sleep.
    SleptTwice,
    /// With the request, if it is one to serve.
    Commanded(Command, Option<usize>),
    /// An error counts as a refusal.
    Heard(Report),
    Told(Event),
    TimerStuck,
    /// Nothing was polled since the entry before, whatever fell due.
    Late,
    /// The manager has done all that it means to at this instant.
    Settled,
    Closed(Books),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Books {
    pub counts: Counts,
    pub joules: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Counts {
    pub served: u64,
    pub locks: u64,
    pub lost: u32,
    pub cycles: u64,
    pub faults: u32,
    pub elapsed: Duration,
    pub latency: Duration,
}
