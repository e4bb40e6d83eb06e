//! The timers found, in the caller's units.

use super::interval::ONCE;
use super::stream::{Role, Stream};
use super::streams::Streams;
use super::tick::Tick;
use dpm_traits::{Duration, Source};

/// Work that has been coming at a steady interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Timer {
    /// The source of its requests, if they name one.
    pub source: Option<Source>,
    /// The mean of its recent intervals.
    pub period: Duration,
    /// How far from the forecast time it has come, on average.
    pub jitter: Duration,
    /// Whether the period counts from the last activity, as a keep-alive's does.
    pub restarts: bool,
}

/// The timers that a forecast of `N` places knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Timers<const N: usize>([Option<Timer>; N]);

impl<const N: usize> Timers<N> {
    pub(super) fn new(streams: &Streams<N>, tick: Tick) -> Self {
        let now = streams.history.now;
        let is_timer =
            |it: &&Stream| it.is_live(now) && it.is_regular(now) && stands_out(it, streams);
        let timers = || streams.places.iter().filter(is_timer);
        let mut named = [None; N];
        for (slot, stream) in named.iter_mut().zip(timers()) {
            let (period, restarts) = (stream.period(), stream.phase.restarts_on_activity());
            let burst = if restarts {
                stream.phase.usual_burst
            } else {
                0
            };
            *slot = own_period(stream, timers(), now).map(|length| Timer {
                source: stream.source(),
                period: tick.span(length.saturating_sub(burst.into())),
                jitter: tick.span(period.jitter.into()),
                restarts,
            });
        }
        Self(named)
    }

    /// Each timer, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = Timer> + use<N> {
        self.0.into_iter().flatten()
    }
}

/// The period to name `stream` by. Streams of one period that take turns, evenly spaced, are one
/// faster timer that was found while it missed beats, and only the latest of them names it.
fn own_period<'a>(
    stream: &Stream,
    timers: impl Iterator<Item = &'a Stream> + Clone,
    now: u32,
) -> Option<u32> {
    let (period, age) = (stream.period().length, stream.phase.age(now));
    let margin = period / 256;
    let ages = timers
        .filter(|it| it.is_for(stream.source()) && it.period().length.abs_diff(period) <= margin)
        .map(|it| it.phase.age(now));
    let turn = period / ages.clone().count().max(1) as u32;
    let apart = ages.clone().map(|other| other.abs_diff(age));
    let is_in_turn = |apart: u32| (apart + margin).checked_rem(turn) <= Some(2 * margin);
    if apart.clone().filter(|&apart| apart <= margin).count() > 1 || !apart.clone().all(is_in_turn)
    {
        return Some(period);
    }
    (ages.min() == Some(age)).then_some(turn)
}

/// Whether `stream`'s beats are too sharp to be chance. In dense traffic any wide window catches
/// something, so the more bursts its source has, and the fewer its hits, the sharper they must be.
fn stands_out<const N: usize>(stream: &Stream, streams: &Streams<N>) -> bool {
    let period = stream.period();
    let timers = (streams.places.iter())
        .filter(|it| {
            it.role == Role::Timer && it.is_live(streams.history.now) && it.is_for(stream.source())
        })
        .map(|it| it.period().length);
    let bursts_per_period = (timers.chain([streams.history.spacing(stream.source())]))
        .fold(0, |sum: u32, spacing| {
            sum.saturating_add(period.length.div_ceil(spacing.max(1)))
        });
    let spacing = period.length / bursts_per_period.max(1);
    u32::from(period.jitter) <= spacing / 256 * u32::from(period.hits / ONCE).min(16)
}
