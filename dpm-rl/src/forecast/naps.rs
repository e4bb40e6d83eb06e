//! From the outlook to when to sleep and wake.

use super::outlook::{CERTAIN, Outlook, share};
use serde::{Deserialize, Serialize};

const NEVER: u32 = u32::MAX;

/// In ticks. A cost is the idle time that costs as much.
pub(super) struct Prices {
    /// A sleep and its wake.
    pub cycle: u32,
    /// The waiting of the requests that find the device asleep.
    pub delay: u32,
    /// The time to enter sleep and leave it again.
    pub shortest_sleep: u32,
}

/// A sleep that may begin from `from` until `latest`, and is over at `until`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sleep {
    from: u32,
    latest: u32,
    until: u32,
}

/// The first sleeps after the last arrival, in order, should nothing else arrive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Naps([Sleep; 4]);

impl Naps {
    /// Sleeps at once, until a request comes.
    pub const NONE: Self = Self(
        [Sleep {
            from: 0,
            latest: 0,
            until: 0,
        }; 4],
    );

    /// The plan of least expected cost up to the next arrival, by backward induction.
    ///
    /// With two states, one number is enough: `extra`, how much more the rest of the gap costs if
    /// the device is awake than if it is asleep. Over a step of length *t* with a chance *p* of an
    /// arrival, it becomes (1 − *p*) `extra` + (1 − *p* / 2) *t* − *p* `delay`. Where that exceeds
    /// a cycle, a device that is awake should sleep. Where it is negative, one that is asleep
    /// should be awake, as the wake was paid for with the sleep. In between, neither should change.
    pub fn new(outlook: &Outlook, prices: &Prices) -> Self {
        let windows = outlook.windows();
        let mut end = windows.iter().fold(0, |end, window| end.max(window.until));
        let mut plan = Self::NONE;
        plan.prepend(end, NEVER, NEVER);
        let (cycle, mut extra) = (prices.cycle, prices.cycle);
        let mut awake_by = NEVER;
        while end > 0 {
            // A step goes back to the nearest edge of a window.
            let mut start = 0;
            for window in windows {
                if window.until < end {
                    start = start.max(window.until);
                } else if window.from < end {
                    start = start.max(window.from);
                }
            }
            let (mut awake, mut asleep) = (end - start, 0);
            let mut quiet = CERTAIN;
            for window in windows {
                if window.from < end && end <= window.until {
                    quiet -= quiet * window.chance(start, end) / CERTAIN;
                }
            }
            if quiet == CERTAIN {
                awake += extra;
            } else {
                awake = share(extra, quiet) + share(awake, (CERTAIN + quiet) / 2);
                asleep = share(prices.delay, CERTAIN - quiet);
            }
            let before = extra;
            extra = awake.saturating_sub(asleep).min(cycle);

            let [next, ..] = &mut plan.0;
            if awake < asleep {
                awake_by = start;
            } else if extra == cycle && next.from == end {
                next.from = start;
            } else if extra == cycle {
                // `extra` falls short of a cycle near the step's end, at a tick for each tick.
                let latest = (end.saturating_sub(cycle - before))
                    .min(awake_by.saturating_sub(prices.shortest_sleep));
                if latest > start {
                    plan.prepend(start, latest, awake_by);
                }
            }
            end = start;
        }
        plan
    }

    fn prepend(&mut self, from: u32, latest: u32, until: u32) {
        let [first, second, third, _] = self.0;
        let sleep = Sleep {
            from,
            latest,
            until,
        };
        self.0 = [sleep, first, second, third];
    }

    /// When a device that is awake at `age` should sleep, and when it should be awake again.
    pub fn nap(&self, age: u32) -> (u32, Option<u32>) {
        let next = self.0.iter().find(|sleep| sleep.latest > age);
        next.map_or((age, None), |sleep| (sleep.from.max(age), sleep.end()))
    }

    /// When a device that is asleep at `age` should be awake.
    pub fn wake(&self, age: u32) -> Option<u32> {
        self.0.iter().find(|sleep| sleep.until > age)?.end()
    }
}

impl Sleep {
    fn end(&self) -> Option<u32> {
        (self.until < NEVER).then_some(self.until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecast::interval::{Interval, ONCE};
    use crate::forecast::moment::Moment;
    use crate::forecast::stream::Stream;

    const CYCLE: u32 = 2400;

    /// The plan for exact timers, each due at a time and missed so often for 10 hits. A timer's
    /// window is the 150 ticks from its time on.
    fn plan<const N: usize>(timers: [(u32, u8); N], delay: u32) -> Naps {
        let mut streams = timers.map(|(due, misses)| {
            let mut period = Interval::new(due, 0, 10 * ONCE);
            period.misses = misses * ONCE;
            let mut stream = Stream::FREE;
            stream.start(None, Some(period), 0);
            stream
        });
        let mut outlook = Outlook::new();
        outlook.add_beats(&mut streams, &Moment::new(0, 0, CYCLE, 0));
        let prices = Prices {
            cycle: CYCLE,
            delay,
            shortest_sleep: 1000,
        };
        Naps::new(&outlook, &prices)
    }

    #[test]
    fn it_wakes_for_a_beat_only_if_the_wait_saved_outweighs_a_wake_in_vain() {
        // At even odds, that takes a delay of a cycle and one and a half windows.
        assert_eq!(plan([(50_000, 9)], CYCLE + 235).nap(0), (0, Some(50_000)));
        assert_eq!(plan([(50_000, 9)], CYCLE + 215).nap(0), (0, None));
    }

    #[test]
    fn a_near_beat_can_be_worth_staying_awake_for_and_not_worth_waking_for() {
        let plan = plan([(3000, 0)], 0);
        assert_eq!(plan.nap(0), (0, None));
        assert_eq!(plan.nap(1500), (3150, None));
        assert_eq!(plan.wake(1500), None);
    }

    #[test]
    fn after_a_missed_beat_it_sleeps_until_the_next_unless_that_is_close() {
        let plan = plan([(90_000, 1), (50_000, 1), (51_000, 1)], 4 * CYCLE);
        assert_eq!(plan.nap(0), (0, Some(50_000)));
        assert_eq!(plan.nap(50_000), (51_150, Some(90_000)));
        assert_eq!(plan.wake(60_000), Some(90_000));
        assert_eq!(plan.nap(90_000), (90_150, None));
    }
}
