//! What each part of an idle period costs. A state of `None` is idle.

use super::histogram::Histogram;
use crate::shadow_q::log2::Log2;
use crate::shadow_q::model::surcharge_time;
use crate::shadow_q::quirks::{late_energy, mean_picowatts, until_leavable, wake_after};
use dpm_traits::{Context, Duration};

/// What a plan is judged by, besides the device and the limits.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// The price of waiting, in picowatts.
    pub price: Log2,
    /// That of waiting for a wake, which is less while most wakes are early.
    pub wake_price: Log2,
    /// The microseconds for which a request may be held.
    pub hold: Log2,
    /// Whether requests go on arriving while others wait for a wake.
    pub has_followers: bool,
}

pub struct Costs<'a> {
    cx: &'a Context<'a>,
    terms: Terms,
    /// In microseconds.
    mean_idle: Log2,
    mean_gap: Log2,
    /// Of the idle periods.
    pub shortest: Duration,
    /// The picowatt-microseconds in a unit of cost.
    unit: Log2,
    /// The cost of the tail, and that with what the limits add to each sleep.
    tail: u64,
    overhead: u64,
}

impl<'a> Costs<'a> {
    pub fn new(idle_times: &Histogram, terms: Terms, cx: &'a Context<'a>) -> Self {
        let (device, mean_idle) = (cx.device(), idle_times.mean());
        let idle = Log2::of(device.idle_power().as_picowatts());
        let scale = mean_idle.max(Log2::of_micros(device.sleep_state(0).break_even));
        // At any price, the first state's costs must be countable, or all states would look alike.
        let waiting = terms.price + Log2::of_micros(device.shortest_sleep(0));
        let unit = (idle + scale - Log2::bits(28)).max(waiting - Log2::bits(40));
        let idling = |time: Duration| (idle + Log2::of_micros(time) - unit).value();
        Self {
            cx,
            terms,
            mean_idle,
            mean_gap: mean_idle.plus(Log2::of_micros(device.tail() + device.service_time())),
            shortest: idle_times.shortest(),
            unit,
            tail: idling(device.tail()),
            overhead: idling(device.tail() + surcharge_time(cx)),
        }
    }

    /// A request that finds `state` after `idle`.
    pub fn exit(&self, state: Option<u8>, idle: Duration) -> u64 {
        state.map_or(self.tail, |depth| {
            let waiting = self.of(self.terms.wake_price + self.waiting(self.wake(depth, idle)));
            self.cycle(depth, idle).saturating_add(waiting)
        })
    }

    /// A step down to `depth`, with at least `clear` to go, and a mean of `left` microseconds.
    pub fn entry(&self, depth: u8, clear: Duration, left: Log2) -> u64 {
        match self.terms.price {
            Log2::OF_ZERO => 0,
            price => self.of(price + self.waiting(self.stuck(depth, clear, left))),
        }
    }

    /// What such a step from `state` adds after `idle`, if the device must wake for it.
    pub fn wake_to_deepen(&self, state: Option<u8>, idle: Duration) -> u64 {
        let woken = state.filter(|_| !self.cx.device().deepens_asleep());
        woken.map_or(0, |depth| self.cycle(depth, idle))
    }

    /// The microseconds after which a step from `state` down to `depth` would have paid.
    pub fn payback(&self, state: Option<u8>, depth: u8) -> Log2 {
        let saving = self
            .picowatts(state)
            .saturating_sub(self.picowatts(Some(depth)));
        let step = self
            .entry(depth, Duration::ZERO, Log2::OF_ZERO)
            .saturating_add(self.wake_to_deepen(state, Duration::ZERO));
        let cost = self.exit(Some(depth), Duration::MAX).saturating_add(step);
        Log2::of(cost) + self.unit - Log2::of(saving)
    }

    /// Sleeping at once at `depth` has `cost`, over periods of this `time` and `weight`. But requests
    /// that come during a hold or a wake share it, which may cost less.
    pub fn shared(&self, depth: u8, cost: u64, time: u64, weight: u64) -> u64 {
        let (
            Terms {
                price,
                hold,
                has_followers,
                ..
            },
            gap,
        ) = (self.terms, self.mean_gap);
        // The economic batch takes this long to fill.
        let cycle = Log2::of(self.cycle(depth, self.mean_idle.micros())) + self.unit;
        let filled = (cycle - price + gap + Log2::bits(1)).root().micros() - gap.micros();
        let stuck = self.stuck(depth, self.shortest, self.mean_idle);
        let forced = if has_followers { stuck } else { Log2::OF_ZERO };
        // A hold that ends before any request has been known to come gathers none.
        let held = match Log2::of_micros(filled).min(hold) {
            held if held < Log2::of_micros(self.shortest) => forced,
            held => held.max(forced),
        };
        if held < gap - Log2::bits(3) {
            return cost;
        }

        let asleep = self.mean_idle.plus(held).micros();
        let wait = self.wake(depth, asleep).plus(held.max(stuck));
        let waiting = self.with_followers(wait);
        let batch = self
            .cycle(depth, asleep)
            .saturating_add(self.of(price + waiting));
        let gathering = if has_followers { wait } else { held };
        let between_wakes = gap.plus(gathering);
        let each = Log2::of(batch) + gap - between_wakes;
        // The requests that join a batch have no tail, and that time is spent asleep too.
        let tail = Log2::of_micros(self.cx.device().tail()) + gathering - between_wakes;
        let time = Log2::of(time).plus(tail + Log2::of(weight));
        let stay = self.of(Log2::of(self.picowatts(Some(depth))) + time);
        cost.min(stay.saturating_add(each.value().saturating_mul(weight)))
    }

    /// An `energy` in picowatt-microseconds.
    pub fn of(&self, energy: Log2) -> u64 {
        (energy - self.unit).value()
    }

    pub fn picowatts(&self, state: Option<u8>) -> u64 {
        let device = self.cx.device();
        state.map_or(device.idle_power().as_picowatts(), |depth| {
            mean_picowatts(device, depth)
        })
    }

    /// The energy of a sleep at `depth` that lasts for `stay`, or for as long as it must.
    fn cycle(&self, depth: u8, stay: Duration) -> u64 {
        let device = self.cx.device();
        let late = late_energy(device, depth, stay);
        let picojoules =
            late.saturating_add(device.sleep_state(depth).cycle_energy.as_picojoules());
        self.of(Log2::of(picojoules) + Log2::OF_MILLION)
            .saturating_add(self.overhead)
    }

    /// The microseconds of its wake.
    fn wake(&self, depth: u8, stay: Duration) -> Log2 {
        Log2::of_micros(wake_after(self.cx.device(), depth, stay).time)
    }

    /// The mean microseconds until the state can be left, for a request that comes a mean of `left`
    /// after the step into it, and no sooner than `clear`.
    fn stuck(&self, depth: u8, clear: Duration, left: Log2) -> Log2 {
        let least = Log2::of_micros(until_leavable(self.cx.device(), depth) - clear);
        least + least - least.plus(left + Log2::bits(1)).max(Log2::OF_ONE)
    }

    /// A request's `wait`, with those of any followers.
    fn waiting(&self, wait: Log2) -> Log2 {
        match self.terms.has_followers {
            true => self.with_followers(wait),
            false => wait,
        }
    }

    /// Those that come during a `wait` themselves wait half as long.
    fn with_followers(&self, wait: Log2) -> Log2 {
        wait + self.mean_gap.plus(wait - Log2::bits(1)) - self.mean_gap
    }
}
