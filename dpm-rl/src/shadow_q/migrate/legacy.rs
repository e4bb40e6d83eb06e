//! What the two released formats have in common, and how the learner takes it over.

use crate::shadow_q::counts::RATES;
use crate::shadow_q::forecaster::Forecaster;
use crate::shadow_q::learner::Learner;
use core::f32::consts::LN_2;
use dpm_traits::math::{exp, within};
use dpm_traits::{Duration, Governor};
use serde::Deserialize;

/// How many made-up times stand for a rule.
const SEEDS: usize = 16;

/// A tick was 2 to this power of microseconds.
#[derive(Clone, Copy, Deserialize)]
pub struct Tick(pub u8);

impl Tick {
    pub fn span(self, ticks: u32) -> Duration {
        Duration::from_micros(self.micros(ticks.into()) as u64)
    }

    fn micros(self, ticks: i64) -> i64 {
        ticks.saturating_mul(1 << (self.0 % 32))
    }
}

/// A base-2 logarithm, in 65,536ths.
#[derive(Clone, Copy, Deserialize)]
pub struct Log2(pub i32);

impl Log2 {
    pub fn value(self) -> f32 {
        exp(self.0 as f32 * (LN_2 / 65_536.0))
    }
}

#[derive(Deserialize)]
pub struct Traffic {
    /// The mean of the last few gaps, in ticks.
    recent_gap: u32,
    _sums: [u32; 2],
}

/// In ticks.
#[derive(Deserialize)]
pub struct Totals {
    idling_saved: i64,
    break_even_waiting: i64,
    real_waiting: i64,
}

/// The rule that was in force. Times are in ticks, and count from the end of the tail.
pub struct Rule<'a> {
    pub tick: Tick,
    pub timeout: u32,
    pub payback: u32,
    pub holds: bool,
    pub traffic: &'a Traffic,
    pub totals: &'a Totals,
}

impl Rule<'_> {
    pub fn seed(&self, learner: &mut Learner<impl Forecaster>) {
        let [timeout, payback, gap] = [self.timeout, self.payback, self.traffic.recent_gap]
            .map(|ticks| self.tick.span(ticks).as_secs_f32());
        // The plan sleeps just after the times that are worth waiting for, or at once if none is.
        let idle = match self.timeout {
            0 => within(gap, 2.0 * payback, f32::MAX),
            _ => 0.7 * within(timeout, 0.0, payback),
        };
        learner.forget();
        for rate in (0..SEEDS * RATES).map(|seed| seed % RATES) {
            learner.idle_times.add(rate, idle);
            learner
                .holds
                .gaps
                .add(rate, if self.holds { gap } else { f32::MAX });
        }
        learner.meter.set_mean_gap(gap);

        let (totals, old) = (&mut learner.meter.totals, self.totals);
        totals.break_even_idling = self.tick.micros(old.idling_saved) as u64;
        totals.break_even_waiting = self.tick.micros(old.break_even_waiting) as u64;
        totals.real_waiting = self.tick.micros(old.real_waiting) as u64;
    }
}

/// The account of a mean.
pub struct Account {
    pub balance: i64,
    pub written_off: u64,
    /// The goal's power in picowatts, which set the unit of those two. `None` for a latency.
    pub picowatts: Option<u64>,
    pub requests: u32,
    /// The price in force, in picowatts.
    pub price: Log2,
}

impl Account {
    /// Returns what had been written off.
    pub fn hand_over(&self, governor: &mut Governor) -> f32 {
        let unit = self.picowatts.map_or(1e-6, |power| {
            (1u64 << (power >> 7 | 1).ilog2()) as f32 * 1e-18
        });
        let price = if self.price.0 > 0 {
            self.price.value() * 1e-12
        } else {
            0.0
        };
        governor.take_over(self.balance as f32 * unit, self.requests, price);
        self.written_off as f32 * unit
    }
}

/// Opens an empty ledger, for a goal that the snapshot was not of.
pub fn no_account(governor: &mut Governor) -> f32 {
    governor.take_over(0.0, 0, 0.0);
    0.0
}
