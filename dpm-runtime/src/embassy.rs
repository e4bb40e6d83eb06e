//! The clock of embassy-time.

use crate::asynch::Clock;
use crate::blocking;
use dpm_traits::Instant;
use embassy_time::Timer;

/// embassy-time's clock, for either kind of `Managed`.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct EmbassyClock;

impl EmbassyClock {
    /// The present, for `PowerManager::new`.
    pub fn now(&self) -> Instant {
        Instant::from_micros(embassy_time::Instant::now().as_micros())
    }
}

impl Clock for EmbassyClock {
    fn now(&self) -> Instant {
        Self::now(self)
    }

    fn wait_until(&self, deadline: Instant) -> impl Future<Output = ()> {
        // `Instant::from_micros` rounds down: on a coarse tick, `run` would spin until the next.
        let span = embassy_time::Duration::try_from_micros(deadline.as_micros());
        let ticks = span.map_or(u64::MAX, |span| span.as_ticks());
        Timer::at(embassy_time::Instant::from_ticks(ticks))
    }
}

impl blocking::Clock for EmbassyClock {
    fn now(&self) -> Instant {
        Self::now(self)
    }
}
