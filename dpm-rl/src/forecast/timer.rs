//! The timers found, in the caller's units.

use super::interval::ONCE;
use super::stream::{Role, Stream};
use super::streams::Streams;
use crate::shadow_q::{Tick, Ticks};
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
        Self(streams.places.each_ref().map(|stream| {
            let (period, restarts) = (stream.period(), stream.phase.restarts_on_activity());
            let burst = if restarts {
                stream.phase.usual_burst
            } else {
                0
            };
            (stream.is_live(now) && stream.is_regular(now) && stands_out(stream, streams)).then(
                || Timer {
                    source: stream.source(),
                    period: tick.span(Ticks(period.length) - Ticks(burst.into())),
                    jitter: tick.span(Ticks(period.jitter.into())),
                    restarts,
                },
            )
        }))
    }

    /// Each timer, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = Timer> + use<N> {
        self.0.into_iter().flatten()
    }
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
