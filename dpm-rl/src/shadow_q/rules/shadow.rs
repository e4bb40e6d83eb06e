//! What one rule would have done between two arrivals.
//!
//! A shadow's whole past is its lag. That is also the extra wait of the newest request, and service
//! times drop out.

use crate::shadow_q::model::{Model, Price, Usage};
use crate::shadow_q::ticks::Ticks;
use serde::{Deserialize, Serialize};

/// The span from one arrival to the next, as all shadows see it.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    pub time: Ticks,
    /// How much of it an always-on device would have spent idle.
    pub idle: Ticks,
    /// What a sleep costs a shadow, and how long it takes to enter and to leave.
    pub cycle: Ticks,
    pub entry: Ticks,
    pub wake: Ticks,
    /// The cost of waiting for that entry, as far as it is too short to count in ticks.
    pub stuck: Ticks,
    /// How long the request that ends it may be held.
    pub hold: Ticks,
    pub price: Price,
}

impl Gap {
    /// Adds the cost of `usage` to the regret of a rule that holds no request.
    #[inline]
    pub fn charge(&self, regret: &mut Ticks, usage: Usage) {
        regret.grow(self.price.brief_cost(usage));
    }

    /// On a device with one sleep state and no quirks.
    #[inline]
    pub fn new(time: Ticks, idle: Ticks, hold: Ticks, model: &Model) -> Self {
        Self {
            time,
            idle,
            cycle: model.cycle,
            entry: model.entry,
            wake: model.wake,
            hold,
            price: model.price,
            stuck: Ticks::ZERO,
        }
    }
}

/// A rule sleeps once both of these have passed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timeout {
    pub after_service: Ticks,
    pub after_arrival: Ticks,
}

impl Timeout {
    pub const fn after_service(after_service: Ticks) -> Self {
        Self {
            after_service,
            after_arrival: Ticks::ZERO,
        }
    }

    /// Requests come in clusters, and a wake or a backlog may already have outlasted one.
    pub fn after_arrival(after_arrival: Ticks, model: &Model) -> Self {
        Self {
            after_service: model.tail,
            after_arrival,
        }
    }

    /// The last arrival's age when it runs out, if service ended at the age `emptied`.
    pub fn end(self, emptied: Ticks) -> Ticks {
        (emptied + self.after_service).max(self.after_arrival)
    }
}

/// A sleep, and when it is to be over if no request ends it. Both count from the last arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nap {
    pub from: Ticks,
    pub until: Option<Ticks>,
}

/// The most early wakes that a shadow makes in one gap.
const MOST_EARLY_WAKES: u32 = 4;

/// How a gap went for a shadow.
#[derive(Clone, Copy, Debug)]
pub struct Rest {
    pub energy: Ticks,
    /// How long before the arrival it began to sleep; zero if it was awake, or waking by itself.
    pub down: Ticks,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shadow {
    pub lag: Ticks,
}

impl Shadow {
    pub const NEW: Self = Self { lag: Ticks::ZERO };

    /// Uses up the lag, idles until `timeout`, and sleeps for the rest of the gap.
    #[inline]
    pub fn rest(&mut self, timeout: &Timeout, gap: &Gap) -> Rest {
        let (mut energy, mut down) = (Ticks::ZERO, Ticks::ZERO);
        if gap.idle <= self.lag {
            self.lag = self.lag - gap.idle;
            return Rest { energy, down };
        }
        let idle = gap.idle - self.lag;
        if idle <= timeout.after_service || gap.time <= timeout.after_arrival {
            (self.lag, energy) = (Ticks::ZERO, idle);
        } else {
            down = (idle - timeout.after_service).min(gap.time - timeout.after_arrival);
            (self.lag, energy) = (gap.wake, Ticks(idle.0.wrapping_sub(down.0)) + gap.cycle);
        }
        Rest { energy, down }
    }

    /// As [`rest`](Self::rest), for a rule that may wake early. `next_nap` gives its first sleep
    /// once it is idle from a given age.
    #[inline]
    pub fn nap(&mut self, next_nap: impl Fn(Ticks) -> Nap, gap: &Gap) -> Rest {
        let (mut energy, mut down) = (Ticks::ZERO, Ticks::ZERO);
        let mut awake = gap.time + self.lag - gap.idle;
        let mut wakes_left = MOST_EARLY_WAKES;
        while awake < gap.time {
            let Nap { from, until } = next_nap(awake);
            if gap.time <= from {
                energy += gap.time - awake;
                break;
            }
            energy += from - awake + gap.cycle;
            awake = gap.time + gap.wake;
            match until {
                Some(until) if until < awake && wakes_left > 0 => {
                    awake = until.max(from + gap.entry + gap.wake);
                    wakes_left -= 1;
                }
                _ => {
                    down = gap.time - from;
                    break;
                }
            }
        }
        self.lag = awake - gap.time;
        Rest { energy, down }
    }

    /// Ends a rest as soon as the device can.
    #[inline]
    pub fn wake_at_once(&mut self, mut rest: Rest, gap: &Gap) -> Usage {
        if rest.down > Ticks::ZERO && rest.down < gap.entry {
            rest.energy += gap.stuck;
            self.lag += gap.entry - rest.down;
        }
        Usage {
            energy: rest.energy,
            waiting: self.lag,
        }
    }

    /// What a rule that sleeps after `timeout` uses in a gap that it begins with no work in hand.
    #[inline]
    pub fn usage_without_lag(timeout: &Timeout, gap: &Gap) -> Usage {
        let mut shadow = Self::NEW;
        let rest = shadow.rest(timeout, gap);
        shadow.wake_at_once(rest, gap)
    }
}

/// The requests that a shadow holds, as of the last arrival.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Held {
    /// Zero once the wake has been commanded.
    pub count: u32,
    /// The sum of their waits.
    pub waited: Ticks,
    /// How much longer their deadlines and the limits let them be held.
    pub allowed: Ticks,
    /// How much longer the device takes to enter sleep.
    pub entering: Ticks,
}

impl Held {
    pub const NONE: Self = Self {
        count: 0,
        waited: Ticks::ZERO,
        allowed: Ticks::ZERO,
        entering: Ticks::ZERO,
    };

    /// Holds them over a gap for at most `wished`, and returns the sum of their waiting in it.
    #[inline]
    pub fn wait(&mut self, wished: Ticks, shadow: &mut Shadow, gap: &Gap) -> Ticks {
        let left = wished.min(self.allowed).max(self.entering);
        let count = self.count;
        if gap.time >= left {
            self.count = 0;
            shadow.lag += left;
            return left * count;
        }
        self.count = count.wrapping_add(1);
        shadow.lag += gap.time;
        self.waited += gap.time * count;
        self.allowed = (self.allowed - gap.time).min(gap.hold);
        self.entering = self.entering - gap.time;
        gap.time * count
    }

    /// Starts a hold if `rest` ended asleep.
    #[inline]
    pub fn begin(&mut self, rest: Rest, gap: &Gap) {
        if rest.down > Ticks::ZERO {
            *self = Self {
                count: 1,
                waited: Ticks::ZERO,
                allowed: gap.hold,
                entering: gap.entry - rest.down,
            };
        }
    }
}
