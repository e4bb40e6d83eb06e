//! What a mean has allowed, less what was used.

use crate::goal::{Goal, Target};
use crate::time::Duration;
use serde::{Deserialize, Serialize};

/// An `i128` that is aligned as a `u64`, which is all that C firmware's memory promises.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Wide(i64, u64);

impl Wide {
    pub const ZERO: Self = Self(0, 0);

    pub fn new(value: i128) -> Self {
        Self((value >> 64) as i64, value as u64)
    }

    pub fn get(self) -> i128 {
        i128::from(self.0) << 64 | i128::from(self.1)
    }
}

/// What a ledger counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
enum Kind {
    Nothing,
    Requests,
    Latency,
    Energy,
}

impl Kind {
    const fn of(target: Target) -> Self {
        match target {
            Target::Price(_) => Self::Nothing,
            Target::Weight(_) => Self::Requests,
            Target::MeanLatency(_) => Self::Latency,
            Target::MeanPower(_) => Self::Energy,
        }
    }

    /// How many of the ledger's units make a joule, or a second.
    fn units(self) -> f32 {
        if self == Self::Energy { 1e18 } else { 1e6 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ledger {
    kind: Kind,
    /// Whole request-microseconds or attojoules, so that no debt is lost to rounding.
    balance: Wide,
    /// The same in horizons' allowances.
    level: f32,
    /// The time and the requests of the present horizon so far, and of the one before.
    elapsed: Duration,
    requests: u32,
    secs_before: f32,
    requests_before: u32,
}

impl Ledger {
    pub const fn new(target: Target) -> Self {
        Self {
            kind: Kind::of(target),
            balance: Wide::ZERO,
            level: 0.0,
            elapsed: Duration::ZERO,
            requests: 0,
            secs_before: 0.0,
            requests_before: 0,
        }
    }

    pub fn is_for(&self, target: Target) -> bool {
        self.kind == Kind::of(target)
    }

    pub fn take_over(&mut self, goal: &Goal, savings: f32, requests: u32) {
        (self.secs_before, self.requests_before) = (goal.horizon().as_secs_f32(), requests);
        self.book(
            goal,
            Duration::ZERO,
            0,
            (-savings * self.kind.units()) as i128,
        );
    }

    pub fn book(&mut self, goal: &Goal, elapsed: Duration, uses: u32, used: i128) {
        self.elapsed += elapsed;
        if self.elapsed >= goal.horizon() {
            self.secs_before = core::mem::take(&mut self.elapsed).as_secs_f32();
            self.requests_before = core::mem::take(&mut self.requests);
        }
        self.requests = self.requests.saturating_add(uses);

        let (each, count, in_horizon) = match goal.target() {
            Target::MeanLatency(latency) => {
                let requests = self.requests.max(self.requests_before).max(1);
                (latency.as_micros(), uses.into(), requests.into())
            }
            Target::MeanPower(power) => (
                power.as_picowatts(),
                elapsed.as_micros(),
                goal.horizon().as_micros(),
            ),
            Target::Price(_) | Target::Weight(_) => return,
        };
        // A count of 60 bits leaves room to add a few of these.
        let allowance = |count: u64| (u128::from(each) * u128::from(count.min(1 << 60))) as i128;
        let (net, cap) = (allowance(count).saturating_sub(used), allowance(in_horizon));
        let balance = self.balance.get().saturating_add(net).min(cap);
        self.balance = Wide::new(balance);
        self.level = float(balance) / float(cap);
    }

    /// The savings in horizons' allowances: at most 1, and negative for a debt.
    pub fn level(&self) -> f32 {
        self.level
    }

    /// The savings in the ledger's units, if there are any.
    pub fn savings(&self) -> u64 {
        self.balance.get().clamp(0, u64::MAX.into()) as u64
    }

    /// In joules or seconds.
    pub fn owed(&self) -> f32 {
        float(self.balance.get().min(0).saturating_neg()) / self.kind.units()
    }

    /// The mean time between requests, over the last horizon or two, once there has been a gap.
    pub fn mean_gap(&self) -> Option<f32> {
        let requests = self.requests.saturating_add(self.requests_before);
        (requests > 1).then(|| (self.elapsed.as_secs_f32() + self.secs_before) / requests as f32)
    }
}

/// `value as f32`, without the 128-bit routine that nothing else would link.
fn float(value: i128) -> f32 {
    let size = value.unsigned_abs();
    let size = (size >> 64) as u64 as f32 * u64::MAX as f32 + size as u64 as f32;
    if value < 0 { -size } else { size }
}
