//! A board's time, which never goes back, from a counter that may wrap or be set.

use dpm_traits::{Duration, Instant};

const MICROS_IN_32_BITS: u64 = 1 << 32;
const MILLIS_IN_32_BITS: u64 = 1000 << 32;

pub(crate) struct Clock {
    now: Instant,
    reading: u64,
    /// The least reading at which the counter may start again from 0.
    period: u64,
    /// It has been said to do so, or seen to.
    wraps: bool,
}

impl Clock {
    pub fn new(wraps_at_us: u64) -> Self {
        Self {
            now: Instant::ZERO,
            reading: 0,
            period: wraps_at_us,
            wraps: wraps_at_us != 0,
        }
    }

    /// The time of the last reading.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// Takes a reading. One that has gone back a little has been set, and no time has passed.
    pub fn follow(&mut self, reading: u64) {
        let has_wrapped = self.reading.saturating_sub(reading) > self.period / 4;
        self.wraps |= has_wrapped;
        let unwrapped = reading.wrapping_add(if has_wrapped { self.period } else { 0 });
        let elapsed = unwrapped.saturating_sub(self.reading);
        self.rebase(reading, Duration::from_micros(elapsed));
    }

    pub fn rebase(&mut self, reading: u64, elapsed: Duration) {
        (self.now, self.reading) = (self.now + elapsed, reading);
        if reading >= self.period {
            self.wraps = false;
            self.period = match reading {
                ..MICROS_IN_32_BITS => MICROS_IN_32_BITS,
                MICROS_IN_32_BITS..MILLIS_IN_32_BITS => MILLIS_IN_32_BITS,
                _ => u64::MAX,
            };
        }
    }

    /// How long to wait for `time`. It is cut short so that no wrap goes unseen: always for a counter
    /// that is known to wrap, and for one that may, if anything is due.
    pub fn until(&self, time: Option<Instant>) -> Option<Duration> {
        let longest = Duration::from_micros(self.period / 2);
        match time {
            Some(time) => Some((time.max(self.now) - self.now).min(longest)),
            None => self.wraps.then_some(longest),
        }
    }
}
