//! What a part takes from its surroundings: time, power, a mutex, and somewhere to log.
//!
//! These traits are the crate's own. Users meet them as `Supply`.

use crate::part::{News, Part, Use};
use crate::sync::RawMutex;
use crate::totals::Tally;
use core::convert::Infallible;
use core::future::pending;
use dpm_traits::{Instant, Policy};

/// Marks what belongs to an async `Managed`.
#[derive(Debug)]
pub enum Async {}

/// Marks what belongs to a blocking `Managed`.
#[derive(Debug)]
pub enum Blocking {}

/// What both kinds `K` of clock can do.
pub trait Time<K> {
    /// Whether anybody may be waiting for a part to change.
    const HAS_WAITERS: bool;

    fn now(&self) -> Instant;

    /// Asks for a step at the time that `alarm` gives, where no task waits for that.
    fn set_alarm(&self, alarm: impl FnOnce() -> Option<Instant>);
}

/// The last argument of `Managed::new`: a clock, a rail, or a wrapper around either.
pub trait Host<K> {
    type Clock: Time<K>;
    type Rail: Rail;
    type Mutex: RawMutex;
    type Tally: Tally;

    const LOGS: bool = false;

    fn clock(&self) -> &Self::Clock;

    fn rail(&self) -> Option<&Self::Rail>;

    /// Carries out what is due on the blocking rails from here up.
    fn drive_rails(&self) {}

    fn log(&self, _: Use) {}
}

pub type Join<'a, P, const N: usize> = &'a mut dyn FnMut(&mut Part<P, N>);

/// What the blocking rails above a part are about to do.
#[derive(Default)]
pub struct Outlook {
    pub alarm: Option<Instant>,
    pub is_in_transition: bool,
}

/// A rail, as the parts on it see it. Each method covers the rails above it too.
pub trait Rail {
    /// Runs `work` with the rail's mutex held. It is given the time, and a way to join a part.
    fn power<P: Policy, const N: usize, R>(
        &self,
        work: impl FnOnce(Instant, Join<'_, P, N>) -> R,
    ) -> R;

    /// Wakes those for whom a change has made a difference.
    fn notify(&self);

    /// Completes when this rail has other news than `heard`.
    fn news(&self, heard: News) -> impl Future<Output = ()>;

    fn outlook(&self) -> Outlook;

    /// Waits for other threads' transitions. Returns false if the caller has interrupted one.
    fn outwait(&self) -> bool;
}

/// The rail of a part that has none.
impl Rail for Infallible {
    fn power<P: Policy, const N: usize, R>(
        &self,
        _: impl FnOnce(Instant, Join<'_, P, N>) -> R,
    ) -> R {
        match *self {}
    }

    fn notify(&self) {}

    fn news(&self, _: News) -> impl Future<Output = ()> {
        pending()
    }

    fn outlook(&self) -> Outlook {
        match *self {}
    }

    fn outwait(&self) -> bool {
        match *self {}
    }
}
