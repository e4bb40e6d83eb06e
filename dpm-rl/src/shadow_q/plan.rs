//! The cheapest way through a histogram of times.

use super::counts::Bins;
use dpm_traits::MAX_SLEEP_STATES;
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
    /// `extra(way, entered, left)` is what leaving costs beyond `leave`. Only for the bin just after
    /// a step is the time of that step known; for later bins, it is taken to be zero.
    ///
    /// Also returns the end of the last bin. The plan says nothing of what comes after that.
    pub fn cheapest(
        mut bins: Bins<'_>,
        ways: &[Way],
        extra: Option<&dyn Fn(usize, f32, f32) -> f32>,
    ) -> (Self, f32) {
        // What the rest of the time costs in each way, and the plan that does that.
        let mut rests = [(0.0, Self::NONE); MAX_SLEEP_STATES + 1];
        let mut next = bins.next();
        let (end, mut later) = (next.map_or(0.0, |bin| bin.end), 0.0);
        while let Some(bin) = next {
            next = bins.next();
            let from = next.map_or(0.0, |shorter| shorter.end);
            let time = bin.count * (bin.mean - from) + later * (bin.end - from);
            later += bin.count;

            // The best of the later ways to move on to, at `from`.
            let mut onward = (NEVER, Self::NONE);
            for (index, (way, (cost, plan))) in ways.iter().zip(&mut rests).enumerate().rev() {
                let (mut leave, mut entering) = (way.leave, 0.0);
                if let Some(extra) = extra {
                    let usual = extra(index, 0.0, bin.mean);
                    leave += usual;
                    entering = bin.count * (extra(index, from, bin.mean) - usual);
                }
                *cost += way.power * time + leave * bin.count;
                let (stay, moved) = ((*cost, *plan), onward.0 + later * way.pass);
                if moved <= *cost {
                    (*cost, *plan) = (moved, onward.1);
                }
                if let Some(depth) = index.checked_sub(1) {
                    let entered = stay.0 + later * way.enter + entering;
                    if entered < onward.0 {
                        onward = (entered, stay.1.with(depth, from));
                    }
                }
            }
        }
        (rests[0].1, end)
    }

    /// The same with the step to `depth` at `time`.
    pub fn with(mut self, depth: usize, time: f32) -> Self {
        self.0[depth % MAX_SLEEP_STATES] = time;
        self
    }

    /// The same with its first step at `time`, and none sooner.
    pub fn starting_at(mut self, time: f32) -> Self {
        if let Some((_, depth)) = self.next(0, 0.0) {
            self.0 = self.0.map(|step| if step > time { step } else { time });
            self = self.with(depth, time);
        }
        self
    }

    /// The time and the depth of the next step from `way`, at `age` or later.
    pub fn next(&self, way: usize, age: f32) -> Option<(f32, usize)> {
        let mut next = None;
        for (depth, &time) in self.0.iter().enumerate().skip(way) {
            if time < NEVER {
                let time = if time > age { time } else { age };
                if next.is_none_or(|(soonest, _)| time <= soonest) {
                    next = Some((time, depth));
                }
            }
        }
        next
    }
}
