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
    /// What the shallower sleep states cost a shadow that does not take the last step.
    pub shallow: Ticks,
    /// What a sleep costs a shadow that does, and how long it takes to enter and to leave.
    pub cycle: Ticks,
    pub entry: Ticks,
    pub wake: Ticks,
    pub price: Price,
}

impl Gap {
    /// On a device with one sleep state and no quirks.
    #[inline]
    pub fn new(time: Ticks, idle: Ticks, model: &Model) -> Self {
        Self {
            time,
            idle,
            shallow: Ticks::ZERO,
            cycle: model.cycle,
            entry: model.entry,
            wake: model.wake,
            price: model.price,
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
    /// If the arrival found it asleep, how much of the entry was still to go.
    pub entering: Option<Ticks>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shadow {
    pub lag: Ticks,
}

impl Shadow {
    pub const NEW: Self = Self { lag: Ticks::ZERO };

    /// Uses up the lag, idles until `timeout`, and sleeps for the rest of the gap.
    #[inline]
    pub fn rest(&mut self, timeout: Timeout, gap: &Gap) -> Rest {
        let (mut energy, mut entering) = (Ticks::ZERO, None);
        if gap.idle <= self.lag {
            self.lag = self.lag - gap.idle;
            return Rest { energy, entering };
        }
        let idle = gap.idle - self.lag;
        if idle <= timeout.after_service || gap.time <= timeout.after_arrival {
            (self.lag, energy) = (Ticks::ZERO, idle + gap.shallow);
        } else {
            let down = (idle - timeout.after_service).min(gap.time - timeout.after_arrival);
            (self.lag, energy) = (gap.wake, Ticks(idle.0.wrapping_sub(down.0)) + gap.cycle);
            entering = Some(gap.entry - down);
        }
        Rest { energy, entering }
    }

    /// As [`rest`](Self::rest), for a rule that may wake early. `next_nap` gives its first sleep
    /// once it is idle from a given age.
    #[inline]
    pub fn nap(&mut self, next_nap: impl Fn(Ticks) -> Nap, gap: &Gap) -> Rest {
        let (mut energy, mut entering) = (Ticks::ZERO, None);
        let mut awake = gap.time - (gap.idle - self.lag);
        self.lag = self.lag - gap.idle;
        for wakes in 0..=MOST_EARLY_WAKES {
            if awake >= gap.time {
                break;
            }
            let Nap { from, until } = next_nap(awake);
            if gap.time <= from {
                energy += gap.time - awake + gap.shallow;
                break;
            }
            energy += from - awake + gap.cycle;
            let entered = from + gap.entry;
            let on_demand = entered.max(gap.time) + gap.wake;
            match until.filter(|&until| until < on_demand && wakes < MOST_EARLY_WAKES) {
                Some(until) => awake = until.max(entered + gap.wake),
                None => (awake, entering) = (gap.time + gap.wake, Some(entered - gap.time)),
            }
            self.lag = awake - gap.time;
        }
        Rest { energy, entering }
    }

    /// Ends a rest as soon as the device can.
    #[inline]
    pub fn wake_at_once(&mut self, rest: Rest) -> Usage {
        self.lag += rest.entering.unwrap_or_default();
        Usage {
            energy: rest.energy,
            waiting: self.lag,
        }
    }

    /// Advances a rule that sleeps after `timeout`, and wakes for the first request.
    #[inline(never)] // One copy serves all but the loop over plain timeouts.
    pub fn advance(&mut self, timeout: Timeout, gap: &Gap) -> Usage {
        let rest = self.rest(timeout, gap);
        self.wake_at_once(rest)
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

    /// Holds them over a gap for at most `wished`, and returns the sum of their waiting in it. The
    /// request that ends the gap may be held for `allowed`.
    #[inline]
    pub fn wait(&mut self, wished: Ticks, allowed: Ticks, shadow: &mut Shadow, gap: &Gap) -> Ticks {
        let left = wished.min(self.allowed).max(self.entering);
        let time = left.min(gap.time);
        let waiting = time * self.count;
        shadow.lag += time;
        if gap.time < left {
            self.count = self.count.saturating_add(1);
            self.waited += waiting;
            self.allowed = (self.allowed - time).min(allowed);
            self.entering = self.entering - time;
        } else {
            self.count = 0;
        }
        waiting
    }

    /// Starts a hold if `rest` ended asleep, and returns what the gap used. Waiting is charged as
    /// soon as it is certain.
    #[inline]
    pub fn begin(&mut self, rest: Rest, allowed: Ticks, waiting: Ticks) -> Usage {
        if let Some(entering) = rest.entering {
            *self = Self {
                count: 1,
                waited: Ticks::ZERO,
                allowed,
                entering,
            };
        }
        Usage {
            energy: rest.energy,
            waiting,
        }
    }
}
