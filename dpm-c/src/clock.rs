//! A board's time, which never goes back, from a counter that may wrap or be set.

use dpm_traits::{Duration, Instant};

const MICROS_IN_32_BITS: u64 = 1 << 32;
const MILLIS_IN_32_BITS: u64 = 1000 << 32;

pub(crate) struct Clock {
    now: Instant,
    reading: u64,
    /// The reading at which the counter wraps, once that has been said or seen; until then 0.
    known_period: u64,
}

impl Clock {
    pub fn new(wraps_at_us: u64) -> Self {
        Self {
            now: Instant::ZERO,
            reading: 0,
            known_period: wraps_at_us,
        }
    }

    /// The time of the last reading.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// Takes a reading. One that has gone back a little has been set, and no time has passed.
    pub fn follow(&mut self, reading: u64) {
        let elapsed = match (reading.checked_sub(self.reading), self.period()) {
            (Some(elapsed), _) => elapsed,
            (None, Some(period)) if self.reading - reading >= period / 4 => {
                self.known_period = period;
                period.saturating_sub(self.reading - reading)
            }
            (None, _) => 0,
        };
        self.rebase(reading, Duration::from_micros(elapsed));
    }

    pub fn rebase(&mut self, reading: u64, elapsed: Duration) {
        (self.now, self.reading) = (self.now + elapsed, reading);
    }

    /// How long to wait for `time`. It is cut short so that no wrap goes unseen: always for a counter
    /// that is known to wrap, and for one that may, if anything is due.
    pub fn until(&self, time: Option<Instant>) -> Option<Duration> {
        let longest = Duration::from_micros(self.period().map_or(u64::MAX, |period| period / 2));
        match time {
            Some(time) => Some((time.max(self.now) - self.now).min(longest)),
            None => (self.known_period != 0).then_some(longest),
        }
    }

    /// The first reading at which the counter may wrap.
    fn period(&self) -> Option<u64> {
        let periods = [self.known_period, MICROS_IN_32_BITS, MILLIS_IN_32_BITS];
        periods.into_iter().find(|&period| period > self.reading)
    }
}
