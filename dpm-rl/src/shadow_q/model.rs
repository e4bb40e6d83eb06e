//! The device, the limits and the price, in the units that shadows count in.

use super::log2::Log2;
use super::ticks::{Tick, Ticks};
use dpm_traits::{Context, Device, Duration};
use serde::{Deserialize, Serialize};

/// What a rule used between two arrivals.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    /// As the time that idling takes to use it.
    pub energy: Ticks,
    /// Summed over requests, beyond what they would wait if the device were always on.
    pub waiting: Ticks,
}

impl Usage {
    pub const NONE: Self = Self {
        energy: Ticks::ZERO,
        waiting: Ticks::ZERO,
    };

    pub fn rescale(&mut self, doublings: i32) {
        self.energy.rescale(doublings);
        self.waiting.rescale(doublings);
    }

    #[inline]
    pub fn add(&mut self, more: Self) {
        self.energy += more.energy;
        self.waiting.grow(more.waiting);
    }
}

/// The cost of a tick of waiting: `factor` / 256 / 2^`shift`. It takes one 32-bit product.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Price {
    factor: u32,
    /// The most shifted waiting whose cost can be counted.
    most: u32,
    shift: u8,
}

impl Price {
    /// `ratio` is the price of waiting over the power that sleep saves.
    #[inline(always)] // Lets a constant price be worked out by the compiler.
    pub const fn new(ratio: Log2) -> Self {
        let shift = match ratio.whole() {
            ..-29 => 0,
            whole @ -29..0 => -whole,
            0.. => 0,
        };
        let factor = at_most(ratio.times(Log2::bits(shift + 8)), 1 << 24);
        Self {
            factor,
            most: (Ticks::MOST_COST.0 << 8) / (factor + 1),
            shift: shift as u8,
        }
    }

    pub fn is_zero(self) -> bool {
        self.factor == 0
    }

    #[inline]
    pub const fn cost(self, usage: Usage) -> Ticks {
        let waiting = match usage.waiting.0.wrapping_shr(self.shift as u32) {
            waiting if waiting < self.most => waiting,
            _ => self.most,
        };
        Ticks((usage.energy.0).wrapping_add(waiting.wrapping_mul(self.factor) >> 8))
    }

    /// The same for the wait of one request that is not held, which cannot be too long to count.
    #[inline]
    pub fn brief_cost(self, usage: Usage) -> Ticks {
        usage.energy + (((usage.waiting >> self.shift.into()) * self.factor) >> 8)
    }

    /// The most that a measured wake may count for, to keep that so.
    pub fn longest_wake(self) -> Ticks {
        Ticks(self.most / 2)
    }

    /// The waiting that costs `cost`.
    pub fn waiting_for(self, cost: Ticks) -> Ticks {
        let shift = u32::from(self.shift) % 32;
        match (cost.min(Ticks::MOST_COST).0 << 8).checked_div(self.factor) {
            Some(waiting) if waiting < Ticks::LONG.0 >> shift => Ticks(waiting << shift),
            _ => Ticks::LONG,
        }
    }
}

/// All of it concerns one sleep state: the first that the device enters.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Model {
    pub tick: Tick,
    pub depth: u8,
    /// Whether a wake's time depends on the sleep before it, and so cannot be measured.
    pub has_late_wakes: bool,
    pub price: Price,
    /// With its rounding, since a gap of exactly the break-even time must be spent awake.
    pub break_even: Ticks,
    /// With the minimum time asleep.
    pub entry: Ticks,
    /// As measured, and rounded up.
    pub wake: Ticks,
    pub tail: Ticks,

    /// The cost of a sleep's energy, with the limits' [`surcharge`].
    pub cycle: Ticks,
    /// At least the break-even time.
    pub payback: Ticks,
    pub patience: Ticks,
    /// How long a request without a deadline may be held.
    pub hold: Ticks,
    pub batch_limit: u16,
    /// With several states, the ticks after the tail at which the plan enters this one, or zero.
    pub planned: u16,

    /// The cost of a sleep's energy alone.
    pub bare_cycle: Ticks,
    /// The cost of one request's wait for the wake, and for the minimum time.
    pub wake_cost: Ticks,
    /// How much more the slowest way out of the state costs.
    pub slow_exit_cost: Ticks,
    /// The picowatts that the state saves.
    pub saving: Log2,
    /// The price of waiting, in picowatts.
    pub picowatts: Log2,
    /// The picowatt-microseconds that cost a tick.
    pub tick_energy: Log2,
}

impl Model {
    /// Under no limits. Quirks can make the way out of the state at `depth` so much `slower`.
    #[inline(always)] // Lets a constant device and price be worked out by the compiler.
    pub const fn new(device: &Device, depth: u8, slower: Duration, picowatts: Log2) -> Self {
        /// Where waiting costs over 2^this times idling, no hold pays, and only wakes need pricing.
        const DEAR: Log2 = Log2::bits(5);

        let (state, saving) = (device.sleep_state(depth), saving(device, depth));
        // Those waits are rarer than the wake's, so their costs need less room to add up in.
        let rare = (state.entry.time.as_micros() >> 6) + (slower.as_micros() >> 4);
        let slowest = state.wake.time.saturating_add(Duration::from_micros(rare));
        // Beyond what the longest tick can count, energy is made cheaper instead.
        let ratio = picowatts.over(saving);
        let excess = match Log2::of_micros(slowest).times(ratio).over(Log2::bits(46)) {
            excess if excess.0 > 0 => excess,
            _ => Log2::OF_ONE,
        };
        let ratio = ratio.over(excess);
        let slowest_cost = Log2::of_micros(slowest).times(ratio);

        // The break-even time is 2,048 ticks or more, unless a sleep would then cost 65,536 or more.
        let dearest =
            Duration::from_micros(slowest_cost.inline_value()).saturating_add(device.tail());
        let dearest = dearest.saturating_add(state.break_even).as_micros() >> 4;
        let scale = if dearest > state.break_even.as_micros() {
            dearest
        } else {
            state.break_even.as_micros()
        };
        let tick = Tick::of_bits((scale | 1).ilog2() as i32 - 11);
        let per_tick = Log2::bits(tick.bits());

        let wake = Ticks(tick.count(state.wake.time).0 + 1);
        // A wake of a tick or two is far from its real length, which its price makes up for.
        let rounding = Log2::of_micros(state.wake.time).over(Log2::of(wake.0 as u64));
        let rounded = ratio.times(rounding).over(per_tick);
        let price = Price::new(match (ratio.0 > DEAR.0, rounded.0 > DEAR.0) {
            (false, _) => ratio,
            (true, false) => DEAR,
            (true, true) => rounded,
        });

        let break_even = Ticks(tick.count(state.break_even).0 + Ticks::ROUNDING.0);
        let energy = Log2::of(state.cycle_energy.as_picojoules()).times(Log2::OF_MILLION);
        let cycle = cost(energy.over(saving), tick);
        let wake_cost = cost(Log2::of_micros(state.wake.time).times(ratio), tick);
        Self {
            tick,
            depth,
            has_late_wakes: false,
            price,
            break_even,
            entry: tick.count(state.entry.time.saturating_add(device.min_time(depth))),
            wake,
            tail: tick.count(device.tail()),
            cycle,
            payback: break_even,
            patience: Ticks::ZERO,
            hold: Ticks::ZERO,
            batch_limit: 1,
            planned: 0,
            bare_cycle: cycle,
            wake_cost,
            slow_exit_cost: cost(Log2::of_micros(slower).times(ratio), tick),
            saving,
            picowatts,
            tick_energy: saving.times(excess).times(per_tick),
        }
    }

    /// Takes in the limits.
    pub fn limit(&mut self, cx: &Context<'_>) {
        let hold = cx.limits().hold_in(cx.device().sleep_state(self.depth));
        self.hold = self.count(hold);
        self.batch_limit = cx.batch_limit().min(u16::MAX.into()) as u16;
        self.cycle = self.bare_cycle + surcharge(cx, self.tick).min(Ticks::MOST_COST);
        self.payback = (self.cycle + self.wake_cost).max(self.break_even);
        let sleep = self.break_even.max(self.cycle) + self.tail;
        self.patience = self.price.waiting_for(sleep);
    }

    pub fn count(&self, span: Duration) -> Ticks {
        count(span, self.tick)
    }

    /// The cost of an energy, given in picowatt-microseconds.
    pub fn cost_of_energy(&self, energy: Log2) -> Ticks {
        Ticks((energy - self.tick_energy).value_up_to(Ticks::MOST_COST.0))
    }

    /// The cost of one request's `wait`, however short a part of a tick it is.
    pub fn cost_of_waiting(&self, wait: Duration) -> Ticks {
        self.cost_of_energy(Log2::of_micros(wait) + self.picowatts)
    }

    /// The shortest sleep that is worth planning.
    pub fn shortest_nap(&self) -> Ticks {
        self.break_even.max(self.entry + self.wake)
    }

    /// The idle time after which the break-even timeout sleeps.
    pub fn reference_timeout(&self) -> Ticks {
        self.break_even.max(self.tail)
    }
}

/// The picowatts that the state at `depth` saves, upkeep apart.
#[inline(always)] // Lets a constant device be worked out by the compiler.
pub const fn saving(device: &Device, depth: u8) -> Log2 {
    let asleep = device.sleep_state(depth).power.as_picowatts();
    Log2::of(device.idle_power().as_picowatts().saturating_sub(asleep))
}

#[inline(never)] // Each copy of the 64-bit shift takes 50 bytes.
fn count(span: Duration, tick: Tick) -> Ticks {
    tick.count(span)
}

#[inline]
const fn cost(micros: Log2, tick: Tick) -> Ticks {
    let ticks = micros.over(Log2::bits(tick.bits()));
    Ticks(at_most(ticks, Ticks::MOST_COST.0))
}

#[inline]
const fn at_most(quantity: Log2, most: u32) -> u32 {
    match quantity.inline_value() {
        value if value < most as u64 => value as u32,
        _ => most,
    }
}

/// What the limits add to the cost of each sleep, as idle time: the minimum awake time that follows
/// it, and the worth of a token of the cycle budget.
///
/// An empty bucket spares a sleep only for gaps of the order of the time that earns one. The worth
/// halves with each sixteenth of a day's tokens in hand, so it settles where sleeps match supply. Beyond
/// about 32 tokens it also halves as they double, or a generous budget would be hoarded for hours.
pub fn surcharge(cx: &Context<'_>, tick: Tick) -> Ticks {
    let (limits, device) = (cx.limits(), cx.device());
    let (credit, period) = (cx.cycle_credit(), limits.cycle_period(device));
    // In sixteenths: 256 × 2¹⁶ / 8.64e10 is 51 / 2¹⁸.
    let halvings = ((credit.as_micros() >> 16) as u32 * 51) >> 18;
    let bits = |time: Duration| ((time.as_micros() >> 5) as u32 | 1).ilog2();
    let plenty = bits(credit).saturating_sub(bits(period) + 5);
    let token = count(period, tick) >> (1 + halvings / 16) >> plenty;
    let token = token - (token >> 5) * (halvings % 16);
    token + count(limits.min_awake() - device.service_time(), tick)
}

/// The same where the tick is not known.
pub fn surcharge_time(cx: &Context<'_>) -> Duration {
    // A day fits, and no budget's token is much shorter.
    let tick = Tick::of_bits(8);
    tick.span(surcharge(cx, tick))
}
