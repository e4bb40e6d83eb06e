//! The cheapest way through a histogram of times.

use super::counts::Bins;
use dpm_traits::MAX_SLEEP_STATES;
use dpm_traits::math::within;
use serde::{Deserialize, Serialize};

pub const NEVER: f32 = f32::INFINITY;

/// One way to wait for a request.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Way {
    /// Paid for each second.
    pub power: f32,
    /// Paid to take this way.
    pub enter: f32,
    /// Paid when the request comes.
    pub leave: f32,
    /// Paid in place of that, to go on to a later way.
    pub pass: f32,
}

impl Way {
    pub const FREE: Self = Self {
        power: 0.0,
        enter: 0.0,
        leave: 0.0,
        pass: 0.0,
    };
}

/// When to go to each depth, if no request has come by then. Way 0 is awake, and way *n* + 1 is
/// depth *n*.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Plan(pub [f32; MAX_SLEEP_STATES]);

impl Plan {
    pub const NONE: Self = Self([NEVER; MAX_SLEEP_STATES]);

    /// The plan of least cost over `bins`, by one pass from the longest time back to zero.
    ///
    /// A step can be best only at the start, or just after a bin in which requests come. So at each
    /// of those times, compare what the rest costs in each way with moving on to a later one.
    /// `extra(way, entered, left)` is what leaving a later way costs beyond `leave`. Only for the bin just after
    /// a step is the time of that step known; for later bins, it is taken to be zero.
    ///
    /// Also returns the end of the last bin. The plan says nothing of what comes after that.
    pub fn cheapest(
        bins: Bins<'_>,
        ways: &[Way],
        extra: Option<&dyn Fn(usize, f32, f32) -> f32>,
    ) -> (Self, f32) {
        // What the rest of the time costs in each way, and the steps that do that. Each step is
        // a byte: one more than the number of the bin at whose start it is taken.
        let mut rests = [(0.0, 0u32); MAX_SLEEP_STATES + 1];
        let (counts, end, mut later) = (bins.counts, bins.end, 0.0);
        for bin in bins {
            let time = bin.count * (bin.mean - bin.from) + later * (bin.end - bin.from);
            later += bin.count;

            // The best of the later ways to move on to, at the bin's start.
            let mut onward: Option<(f32, u32)> = None;
            for (index, (way, rest)) in ways.iter().zip(&mut rests).enumerate().rev() {
                let (kept, steps) = (rest.0 + way.power * time + way.leave * bin.count, rest.1);
                let depth = index.checked_sub(1);
                let with_extra = |cost, step| match extra.filter(|_| depth.is_some()) {
                    Some(extra) => cost + bin.count * extra(index, step, bin.mean),
                    None => cost,
                };
                *rest = (with_extra(kept, 0.0), steps);
                if let Some((cost, steps)) = onward {
                    let moved = cost + later * way.pass;
                    if moved <= rest.0 {
                        *rest = (moved, steps);
                    }
                }
                if let Some(depth) = depth {
                    let entered = with_extra(kept + later * way.enter, bin.from);
                    if onward.is_none_or(|(cost, _)| entered < cost) {
                        let step = (bin.first as u32 + 1) << (8 * (depth % MAX_SLEEP_STATES));
                        onward = Some((entered, steps | step));
                    }
                }
            }
        }
        let mut plan = Self::NONE;
        for (time, step) in plan.0.iter_mut().zip(rests[0].1.to_le_bytes()) {
            if let Some(bin) = step.checked_sub(1) {
                *time = counts.time(bin.into(), 0);
            }
        }
        (plan, end)
    }

    /// The same with the step to `depth` at `time`.
    pub fn with(mut self, depth: usize, time: f32) -> Self {
        self.0[depth % MAX_SLEEP_STATES] = time;
        self
    }

    /// The same with its first step at `time`, and none sooner.
    pub fn starting_at(mut self, time: f32) -> Self {
        if let Some((_, depth)) = self.next(0, 0.0) {
            self.0[depth % MAX_SLEEP_STATES] = time;
            self.0 = self.0.map(|step| within(step, time, NEVER));
        }
        self.in_order()
    }

    /// The same without the steps that come no sooner than a deeper one.
    pub fn in_order(mut self) -> Self {
        let mut deeper = NEVER;
        for time in self.0.iter_mut().rev() {
            if *time < deeper {
                deeper = *time;
            } else {
                *time = NEVER;
            }
        }
        self
    }

    /// The time and the depth of the next step from `way`: the deepest that is due at `age`, or else
    /// the soonest.
    pub fn next(&self, way: usize, age: f32) -> Option<(f32, usize)> {
        let mut next = None;
        for depth in way..MAX_SLEEP_STATES {
            let time = self.0[depth];
            if time.is_finite() && (next.is_none() || time <= age) {
                next = Some((time, depth));
            }
        }
        next
    }
}
