//! The manager's own clock, which starts at zero and never goes back, whatever the caller's does.

use super::memory::Full;
use crate::status::{Record, between};
use crate::time::Instant;

impl Record<Full> {
    /// Moves the clock to `reading`, unless that is in the past.
    #[inline(never)]
    pub fn advance(&mut self, reading: Instant) {
        if reading >= self.layers.reading {
            self.status.now += between(self.layers.reading, reading);
            self.layers.reading = reading;
        }
    }

    /// As [`advance`](Self::advance), usually without a call.
    #[inline(always)]
    pub fn advance_quickly(&mut self, reading: Instant) {
        let (last, now) = (self.layers.reading.as_micros(), self.status.now.as_micros());
        let step = reading.as_micros().wrapping_sub(last);
        // With each under 2⁶³ µs, the step is forward and the sum needs no saturating, which is slow
        // on a 32-bit core.
        if (last | now | step) >> 63 == 0 {
            self.status.now = Instant::from_micros(now + step);
            self.layers.reading = reading;
        } else {
            self.advance(reading);
        }
    }

    /// Moves the clock to `reading`. One that has gone back has been reset.
    #[inline(always)]
    pub fn follow(&mut self, reading: Instant) {
        if reading != self.layers.reading {
            self.advance(reading);
            self.layers.reading = reading;
        }
    }

    /// What the caller's clock will read at `time`, or its last reading if that is past.
    #[inline(always)]
    pub fn reading_at(&self, time: Instant) -> Instant {
        if time > self.status.now {
            self.layers.reading + between(self.status.now, time)
        } else {
            self.layers.reading
        }
    }
}
