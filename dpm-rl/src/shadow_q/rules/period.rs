//! Finds one period among the arrivals.

use crate::shadow_q::model::Model;
use crate::shadow_q::ticks::Ticks;
use serde::{Deserialize, Serialize};

/// A timer is dropped after this many bursts in a row that are not on time.
const MOST_OFF_TIME: u8 = 16;

/// A burst begins with an arrival after a gap longer than the break-even time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PeriodFinder {
    /// When work is next expected, counted from the last arrival; zero if none is.
    pub next: Ticks,
    pub period: Ticks,
    pub jitter: Ticks,
    /// While this is above zero the work is a timer's, and keeps its phase through other arrivals.
    pub phase_lock: u8,
    pub since_burst: Ticks,
    /// The last five times between bursts, whose median is the period.
    pub intervals: [Ticks; 5],
}

impl PeriodFinder {
    pub const NEW: Self = Self {
        next: Ticks::ZERO,
        period: Ticks::ZERO,
        jitter: Ticks::ZERO,
        phase_lock: 0,
        since_burst: Ticks::ZERO,
        intervals: [Ticks::ZERO; 5],
    };

    #[inline]
    pub fn observe(&mut self, gap: Ticks, model: &Model) {
        self.since_burst = (self.since_burst + gap).min(Ticks::LONG);
        self.next = if gap < self.next {
            self.next - gap
        } else {
            let late = (gap - self.next).0.checked_rem(self.period.0);
            self.period - Ticks(late.unwrap_or(0))
        };
        if gap > model.break_even {
            self.begin_burst(model);
        }
    }

    fn begin_burst(&mut self, model: &Model) {
        let ([_, a, b, c, d], e) = (self.intervals, core::mem::take(&mut self.since_burst));
        self.intervals = [a, b, c, d, e];
        // Most traffic has no period, and the search for one starts with two intervals alike.
        if self.period == Ticks::ZERO && e.distance(d) > e >> 3 {
            return;
        }
        let period = median(&self.intervals);
        let mut errors = self.intervals;
        for error in &mut errors {
            *error = error.distance(period);
        }
        let jitter = median(&errors);

        // With more jitter than this, being awake for the work costs more than missing it, or
        // the period is chance. Intervals too long to count only look alike.
        let regular = jitter <= (model.payback >> 1).min(period >> 3) && period < Ticks::LONG;
        // Only a timer is this exact.
        let exact = regular && period > Ticks::ZERO && jitter <= period >> 8;
        let was_locked = self.phase_lock > 0;
        if exact || !was_locked {
            self.period = if regular { period } else { Ticks::ZERO };
            self.jitter = jitter;
        }

        let Self { next, period, .. } = *self;
        let on_time = next.min(period - next).min(e.distance(period)) <= period >> 5;
        if on_time || !was_locked {
            self.next = period;
        }
        self.phase_lock = if exact || (was_locked && on_time) {
            MOST_OFF_TIME
        } else {
            self.phase_lock.saturating_sub(1)
        };
    }

    pub fn rescale(&mut self, doublings: i32) {
        let others = [
            &mut self.next,
            &mut self.period,
            &mut self.jitter,
            &mut self.since_burst,
        ];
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
