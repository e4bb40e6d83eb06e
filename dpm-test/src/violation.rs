//! What a check can find.

use dpm_traits::Instant;
use std::fmt;

/// A part of the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// Nothing panics.
    NoPanic,
    /// Each request is served once, in the order of service, or is handed back: because it found
    /// the queue full, was given up, or was withdrawn.
    Requests,
    /// Each command is possible in the device's state, and retries are spaced.
    Commands,
    /// No sleep breaks a limit, a lock or an announcement, and no wake or service is overdue.
    Limits,
    /// No request waits longer than [`worst_case_wait`](dpm_traits::Limits::worst_case_wait) says.
    WorstCaseWait,
    /// The manager's time, energy, latency and counts add up.
    Totals,
    /// The same events give the same decisions, however often they are asked for.
    Repeatable,
    /// A policy that is resumed from a snapshot decides as if it had run on.
    Resumes,
    /// Timers and deadlines move past the present once they have been acted on.
    Progress,
    /// A provider answers each command once, in time, with a report that fits it.
    Answers,
    /// A `Suspend` reaches the state that it reports. Its part is awake whenever it is used, has
    /// power whenever it is not asleep, and sleeps in the end.
    Power,
    /// The policy hears of every use, once: each request, lock, and wake from outside.
    Uses,
}

/// A broken [`Rule`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("rule {rule:?} is broken: {detail}")]
#[non_exhaustive]
pub struct Violation {
    /// Which.
    pub rule: Rule,
    /// When and how, in words.
    pub detail: String,
}

impl Violation {
    pub(super) fn new(rule: Rule, detail: impl Into<String>) -> Self {
        Self {
            rule,
            detail: detail.into(),
        }
    }

    pub(super) fn at(mut self, now: Instant) -> Self {
        self.detail = format!("at {now}, {}", self.detail);
        self
    }
}

/// Returns a [`Violation`] of the rule unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $rule:ident, $($detail:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Violation::new($crate::Rule::$rule, format!($($detail)+)));
        }
    };
}
pub(super) use ensure;

/// A [`Violation`], and the shrunk case that shows it.
#[derive(Clone, thiserror::Error)]
#[error("{violation}\n{case}")]
#[non_exhaustive]
pub struct Failure<C> {
    /// What went wrong.
    pub violation: Violation,
    /// What it takes.
    pub case: Box<C>,
}

/// The same as `Display`, so that `unwrap` prints something to read.
impl<C: fmt::Display> fmt::Debug for Failure<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
