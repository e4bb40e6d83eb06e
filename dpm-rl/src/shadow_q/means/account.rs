//! The account of a mean target: what it allowed, less what was used.
//!
//! Latency is counted in request-microseconds, and energy in a [unit](unit_bits) that suits the
//! target.

use crate::shadow_q::log2::Log2;
use crate::shadow_q::ticks::doubled;
use core::mem::discriminant;
use dpm_traits::{Context, Duration, Goal, Instant, Power, Target};
use serde::{Deserialize, Serialize};

/// No sum in the account exceeds this, so a few of them can be added.
const MOST: i64 = 1 << 60;

/// Shares of a horizon's allowance.
const MOST_SAVED: Log2 = Log2(-44_438); // 5/8
const MOST_OWED: Log2 = Log2::bits(-2);
const MOST_RESERVED: Log2 = Log2::bits(-1);

/// The requests, or waits for a cycle token, whose debt may be only chance: 128.
const BY_CHANCE: Log2 = Log2::bits(7);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Account {
    /// The target that these sums belong to. Under a price there are none.
    pub target: Target,
    pub balance: i64,
    /// Debt beyond a quarter of a horizon's allowance, or what chance can run up if that is more.
    /// What the first horizon ran up is never written off.
    pub written_off: u64,
    /// The savings that are kept for the busy hours: the deepest recent fall, fading.
    pub reserve: i64,
    /// How far the balance has fallen into the reserve, and beyond.
    pub fall: i64,
    /// The requests of about the last horizon, in 65,536ths.
    pub requests: u64,
    pub opened_at: Instant,
    /// The manager's totals when the account was last settled.
    pub settled: Totals,
    /// How hard the target has had to be pressed for, and when that last changed.
    pub pressure: Log2,
    pub steered_at: Instant,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Totals {
    /// An `Option` would take 8 bytes more.
    is_known: bool,
    at: Instant,
    /// Wrapping.
    uses: u32,
    /// The halves of 128 bits, which would change the manager's alignment.
    used: [u64; 2],
}

impl Totals {
    fn of(target: Target, cx: &Context<'_>) -> Self {
        let used = match target {
            Target::MeanLatency(_) => cx.stats().total_latency().as_micros().into(),
            Target::MeanPower(_) => cx.stats().total_attojoules(),
            _ => 0,
        };
        Self {
            is_known: true,
            at: cx.now(),
            uses: cx.stats().uses() as u32,
            used: [used as u64, (used >> 64) as u64],
        }
    }

    fn used(&self) -> u128 {
        u128::from(self.used[1]) << 64 | u128::from(self.used[0])
    }
}

impl Account {
    pub const CLOSED: Self = Self {
        target: Target::Price(Power::from_picowatts(0)),
        balance: 0,
        written_off: 0,
        reserve: 0,
        fall: 0,
        requests: 0,
        opened_at: Instant::ZERO,
        settled: Totals {
            is_known: false,
            at: Instant::ZERO,
            uses: 0,
            used: [0; 2],
        },
        pressure: Log2::OF_ONE,
        steered_at: Instant::ZERO,
    };

    /// Books all that has happened since the last call, and takes on the goal if it is new.
    pub fn settle(&mut self, goal: &Goal, cx: &Context<'_>) {
        let (old, new) = (self.target, goal.target());
        let same_kind = Some(old).filter(|old| discriminant(old) == discriminant(&new));
        if let Some(old) = same_kind {
            self.book(old, goal.horizon(), cx);
        }
        match same_kind {
            Some(old) if old == new => {}
            // A target that is only trimmed, perhaps often, keeps its savings.
            Some(old) if (size(old) - size(new)).0.abs() < Log2::bits(1).0 / 8 => {
                let doublings = unit_bits(old) - unit_bits(new);
                for sum in [&mut self.balance, &mut self.reserve, &mut self.fall] {
                    *sum = doubled(*sum, doublings).clamp(0, MOST);
                }
                (self.target, self.written_off) = (new, 0);
            }
            _ => {
                *self = Self {
                    target: new,
                    opened_at: cx.now(),
                    settled: Totals::of(new, cx),
                    pressure: same_kind.map_or(Log2::OF_ONE, |_| self.pressure),
                    steered_at: cx.now(),
                    ..Self::CLOSED
                }
            }
        }
    }

    fn book(&mut self, target: Target, horizon: Duration, cx: &Context<'_>) {
        let now = Totals::of(target, cx);
        let before = core::mem::replace(&mut self.settled, now);
        let before = if before.is_known { before } else { now };
        let (elapsed, uses) = (now.at - before.at, now.uses.wrapping_sub(before.uses));
        let age = now.at - self.opened_at;

        // Nothing fades in the first horizon. After it, this share of a horizon has passed.
        let whole = Log2::of_micros(horizon);
        let passed = Log2::of_micros(elapsed.min(age - horizon)) - whole;
        let part = |sum: u64, share: Log2| (Log2::of(sum) + share).value();
        let recent = (whole - Log2::of_micros(elapsed)).min(Log2::OF_ONE);
        let arrived = part(u64::from(uses) << 16, recent).max(u64::from(uses.min(1)) << 16);
        let kept = self.requests.saturating_sub(part(self.requests, passed));
        self.requests = kept.saturating_add(arrived);

        let (rate, count) = match target {
            Target::MeanLatency(latency) => (latency.as_micros(), uses.into()),
            Target::MeanPower(power) => (power.as_picowatts(), elapsed.as_micros()),
            _ => return,
        };
        let allowed = u128::from(rate) * u128::from(count);
        let net = allowed.wrapping_sub(now.used().wrapping_sub(before.used())) as i128;
        let net = (net >> unit_bits(target)).clamp(-i128::from(MOST), MOST.into()) as i64;

        // Before a horizon has passed, its allowance is judged from the part that has.
        let to_come = (whole - Log2::of_micros(age).max(Log2::OF_ONE)).max(Log2::OF_ONE);
        let allowance = self.allowance(target, horizon, now.at) + to_come;
        let share = |share: Log2| sum(allowance + share);
        let balance = self.balance.saturating_add(net);
        // With few requests in a horizon, chance alone runs up more debt than that.
        let by_chance = BY_CHANCE + Log2::bits(16) - Log2::of(self.requests.max(1 << 16)) - to_come;
        let mut most_owed = share(by_chance.max(MOST_OWED));
        let period = cx.limits().cycle_period(cx.device());
        if let Target::MeanPower(_) = target {
            // So it does where a device idles until a cycle budget has a token.
            let idle = Log2::of(cx.device().idle_power().as_picowatts());
            let by_chance = idle + Log2::of_micros(period) + BY_CHANCE;
            most_owed = most_owed.max(sum(by_chance - Log2::bits(unit_bits(target))));
        }
        // A start can cost much, as under a cycle budget, and says nothing of the goal's reach.
        let start = horizon.max(period * 2);
        let floor = match age - elapsed < start {
            true => -MOST,
            false => self.balance.min(-most_owed),
        };
        self.balance = balance.min(share(MOST_SAVED)).max(floor);
        let written_off = self.balance.saturating_sub(balance).max(0);
        self.written_off = self.written_off.saturating_add(written_off as u64);

        let is_pressed = self.balance < self.reserve;
        let fallen = if is_pressed { net } else { net.max(0) };
        self.fall = (self.fall.saturating_sub(fallen).min(share(MOST_RESERVED))).max(0);
        // A third of the reserve fades in a horizon.
        let faded = sum(Log2::of(self.reserve as u64) + passed - Log2(103_872));
        let reserve = self.reserve.saturating_sub(faded).max(self.fall);
        self.reserve = reserve.min(share(MOST_RESERVED));
    }

    /// The time that the sums cover, in microseconds: at most a horizon.
    pub fn window(&self, horizon: Duration, now: Instant) -> Log2 {
        Log2::of_micros((now - self.opened_at).min(horizon)).max(Log2::OF_ONE)
    }

    /// What the target allowed in the window.
    pub fn allowance(&self, target: Target, horizon: Duration, now: Instant) -> Log2 {
        size(target)
            + match target {
                Target::MeanPower(_) => self.window(horizon, now) - Log2::bits(unit_bits(target)),
                _ => Log2::of(self.requests.max(1 << 16)) - Log2::bits(16),
            }
    }

    /// The mean gap in the window, in microseconds. It starts from the break-even time.
    pub fn mean_gap(&self, horizon: Duration, cx: &Context<'_>) -> Log2 {
        let guess = Log2::of_micros(cx.device().break_even());
        match self.requests {
            0 => guess,
            requests => {
                // A guess that is long beside the horizon must not outweigh it for ever.
                let left = Log2::of_micros(self.opened_at + horizon - cx.now());
                let span = self.window(horizon, cx.now()).plus(guess.min(left));
                span - Log2::of(requests) + Log2::bits(16)
            }
        }
    }

    /// For when a power target's bounds have overruled the price. They keep the account level, so
    /// nothing else would bring that price down.
    pub fn halve_power_price(&mut self) {
        if let Target::MeanPower(_) = self.target {
            self.pressure = self.pressure + Log2::bits(1);
        }
    }

    /// The savings beyond the reserve.
    pub fn spare(&self) -> i64 {
        self.balance.saturating_sub(self.reserve)
    }
}

/// A quantity, as one of the account's sums.
pub fn sum(quantity: Log2) -> i64 {
    quantity.value().min(MOST as u64) as i64
}

pub fn size(target: Target) -> Log2 {
    match target {
        Target::MeanLatency(latency) => Log2::of_micros(latency),
        Target::MeanPower(power) | Target::Price(power) => Log2::of(power.as_picowatts()),
        Target::Weight(_) => Log2::OF_ONE,
    }
}

/// The unit of energy is 2^this picowatt-microseconds. It leaves a power target 8 bits, so that the
/// allowance of many horizons fits 60.
pub fn unit_bits(target: Target) -> i32 {
    match target {
        Target::MeanPower(power) => (power.as_picowatts() >> 7 | 1).ilog2() as i32,
        _ => 0,
    }
}
