//! Finds one period among the arrivals.

use super::shadow::Nap;
use crate::shadow_q::model::Model;
use crate::shadow_q::ticks::Ticks;
use serde::{Deserialize, Serialize};

/// When work is expected, counted from the last arrival.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Expected {
    /// Zero if nothing is expected.
    pub first: Ticks,
    /// Zero if it does not repeat.
    pub period: Ticks,
    /// How long after each time to wait for it.
    pub window: Ticks,
}

impl Expected {
    /// An event that the caller has announced.
    pub fn once(at: Ticks, model: &Model) -> Self {
        Self {
            first: at,
            period: Ticks::ZERO,
            window: model.payback >> 2,
        }
    }

    /// The first sleep from `from` on that is longer than `shortest`, and clear of the first `times`
    /// windows.
    #[inline(never)] // Shadows and both decisions share it.
    pub fn nap(&self, times: u32, mut from: Ticks, shortest: Ticks) -> Nap {
        let mut due = self.first;
        for _ in 0..times {
            if due - from > shortest {
                let until = Some(due);
                return Nap { from, until };
            }
            from = from.max(due + self.window);
            due += self.period;
        }
        Nap { from, until: None }
    }
}

/// A timer is dropped after this many bursts in a row that are not on time.
const MOST_OFF_TIME: u8 = 16;

/// A burst begins with an arrival after a gap longer than the break-even time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PeriodFinder {
    pub expected: Expected,
    /// While this is above zero the work is a timer's, and keeps its phase through other arrivals.
    pub phase_lock: u8,
    pub since_burst: Ticks,
    /// The last five times between bursts, whose median is the period.
    pub intervals: [Ticks; 5],
}

impl PeriodFinder {
    pub const NEW: Self = Self {
        expected: Expected {
            first: Ticks::ZERO,
            period: Ticks::ZERO,
            window: Ticks::ZERO,
        },
        phase_lock: 0,
        since_burst: Ticks::ZERO,
        intervals: [Ticks::ZERO; 5],
    };

    #[inline]
    pub fn observe(&mut self, gap: Ticks, model: &Model) {
        self.since_burst = (self.since_burst + gap).min(Ticks::LONG);
        let Expected { first, period, .. } = self.expected;
        self.expected.first = if gap < first {
            first - gap
        } else {
            period - Ticks((gap - first).0.checked_rem(period.0).unwrap_or(0))
        };
        if gap > model.break_even {
            self.begin_burst(model);
        }
    }

    fn begin_burst(&mut self, model: &Model) {
        let ([_, a, b, c, d], e) = (self.intervals, core::mem::take(&mut self.since_burst));
        self.intervals = [a, b, c, d, e];
        let period = median(&self.intervals);
        let mut errors = self.intervals;
        for error in &mut errors {
            *error = error.distance(period);
        }
        let jitter = median(&errors);

        // With more jitter than this, being awake for the work costs more than missing it.
        // Intervals too long to count only look alike.
        let regular = jitter <= model.payback >> 1 && period < Ticks::LONG;
        // Only a timer is this exact.
        let exact = regular && period > Ticks::ZERO && jitter <= period >> 8;
        let (expected, was_locked) = (&mut self.expected, self.phase_lock > 0);
        if exact || !was_locked {
            expected.period = if regular { period } else { Ticks::ZERO };
            expected.window = (model.payback >> 2) + jitter * 3;
        }

        let Expected { first, period, .. } = *expected;
        let on_time = first.min(period - first).min(e.distance(period)) <= period >> 5;
        if on_time || !was_locked {
            expected.first = period;
        }
        self.phase_lock = if exact || (was_locked && on_time) {
            MOST_OFF_TIME
        } else {
            self.phase_lock.saturating_sub(1)
        };
    }

    pub fn rescale(&mut self, doublings: i32) {
        let Expected {
            first,
            period,
            window,
        } = &mut self.expected;
        let others = [first, period, window, &mut self.since_burst];
        for ticks in self.intervals.iter_mut().chain(others) {
            ticks.rescale(doublings);
        }
    }
}

#[inline(never)] // Two copies take 60 bytes more.
fn median(&[a, b, c, d, e]: &[Ticks; 5]) -> Ticks {
    // The least and the greatest of four cannot be the median of five.
    let (low, high) = (a.min(b).max(c.min(d)), a.max(b).min(c.max(d)));
    low.min(high).max(low.max(high).min(e))
}
