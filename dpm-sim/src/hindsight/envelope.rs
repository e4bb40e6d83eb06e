//! The sleeps in one state that might still be going on.
//!
//! The cost of ending each is a line in time, and only their lower envelope is kept.

use dpm_traits::{Duration, Instant};
use std::collections::VecDeque;

/// The requests so far: their number, and the sum of their times.
#[derive(Clone, Copy, Default)]
pub(super) struct Prefix {
    count: u64,
    micros: u128,
}

impl Prefix {
    pub fn and(self, request: Instant) -> Self {
        Self {
            count: self.count + 1,
            micros: self.micros + u128::from(request.as_micros()),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct OpenSleep {
    /// Of all before it, and of its transitions.
    cost_j: f64,
    began: Instant,
    served: Prefix,
    /// The latest wake that is allowed.
    expires: Instant,
    /// When it becomes better than the sleep before it, in seconds.
    takes_over: f64,
}

impl OpenSleep {
    pub fn new(cost_j: f64, began: Instant, served: Prefix, expires: Instant) -> Self {
        Self {
            cost_j,
            began,
            served,
            expires,
            takes_over: f64::MIN,
        }
    }
}

pub(super) struct Envelope {
    watts: f64,
    price: f64,
    min_time: Duration,
    /// Those that have not yet lasted the minimum time.
    young: VecDeque<OpenSleep>,
    open: VecDeque<OpenSleep>,
}

impl Envelope {
    pub fn new(watts: f64, price: f64, min_time: Duration) -> Self {
        Self {
            watts,
            price,
            min_time,
            young: VecDeque::new(),
            open: VecDeque::new(),
        }
    }

    /// Moves on to `now`, and gives `wake` the time and cost of each wake so far that could be best.
    pub fn advance(&mut self, now: Instant, arrived: Prefix, mut wake: impl FnMut(Instant, f64)) {
        while let Some(&sleep) = self.open.front().filter(|sleep| sleep.expires < now) {
            self.open.pop_front();
            wake(sleep.expires, self.cost_j(&sleep, sleep.expires, arrived));
        }
        while let Some(&sleep) = self
            .young
            .front()
            .filter(|&sleep| self.earliest(sleep) <= now)
        {
            self.young.pop_front();
            let earliest = self.earliest(&sleep);
            wake(earliest, self.cost_j(&sleep, earliest, arrived));
            if sleep.expires < now {
                wake(sleep.expires, self.cost_j(&sleep, sleep.expires, arrived));
            } else {
                self.add(sleep, now, arrived);
            }
        }
        let has_taken_over = |next: &OpenSleep| next.takes_over < now.as_secs_f64();
        while self.open.get(1).is_some_and(has_taken_over) {
            self.open.pop_front();
        }
        if let Some(sleep) = self.open.front() {
            wake(now, self.cost_j(sleep, now, arrived));
        }
    }

    /// Takes a new sleep, and returns the cost of ending it at `now`: infinite if that is too soon.
    pub fn begin(&mut self, sleep: OpenSleep, now: Instant, arrived: Prefix) -> f64 {
        if self.earliest(&sleep) > now {
            self.young.push_back(sleep);
            return f64::INFINITY;
        }
        self.add(sleep, now, arrived);
        self.cost_j(&sleep, now, arrived)
    }

    /// The cheapest of the sleeps that must last beyond the last request.
    pub fn outlasting_j(&self, arrived: Prefix) -> f64 {
        let cost_j = |sleep| self.cost_j(sleep, self.earliest(sleep), arrived);
        self.young.iter().map(cost_j).fold(f64::INFINITY, f64::min)
    }

    fn earliest(&self, sleep: &OpenSleep) -> Instant {
        sleep.began + self.min_time
    }

    fn cost_j(&self, sleep: &OpenSleep, wake: Instant, arrived: Prefix) -> f64 {
        let waiters = u128::from(arrived.count - sleep.served.count);
        let waiting =
            waiters * u128::from(wake.as_micros()) - (arrived.micros - sleep.served.micros);
        sleep.cost_j
            + self.watts * (wake - sleep.began).as_secs_f64()
            + self.price * waiting as f64 / 1e6
    }

    fn add(&mut self, mut sleep: OpenSleep, now: Instant, arrived: Prefix) {
        while let Some(older) = self.open.back() {
            let behind_j = self.cost_j(&sleep, now, arrived) - self.cost_j(older, now, arrived);
            let gain_w = self.price * (sleep.served.count - older.served.count) as f64;
            let crossing = if behind_j <= 0.0 {
                f64::MIN
            } else {
                now.as_secs_f64() + behind_j / gain_w
            };
            sleep.takes_over = crossing.min(older.expires.as_secs_f64());
            if sleep.takes_over >= older.takes_over && behind_j > 0.0 {
                break;
            }
            self.open.pop_back();
            sleep.takes_over = f64::MIN;
        }
        self.open.push_back(sleep);
    }
}
