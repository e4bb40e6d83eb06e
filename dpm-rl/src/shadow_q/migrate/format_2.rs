//! Format 2, which shadowed 12 rules and a forecast.

use super::legacy::{Account, Log2, Rule, Tick, Totals, Traffic, no_account};
use crate::shadow_q::counts::RATES;
use crate::shadow_q::forecaster::Forecaster;
use crate::shadow_q::learner::Learner;
use dpm_traits::{Governor, Instant, State, Target};
use serde::Deserialize;

/// The numbers of the rules.
const FORECAST: u8 = 0;
const BREAK_EVEN: u8 = 1;
const AT_ONCE: u8 = 2;
const FIRST_BATCH: u8 = 10;

#[derive(Deserialize)]
#[serde(bound = "")]
pub struct Format2<F: Forecaster> {
    _flags: ([bool; 6], u8, Option<u16>, u32),
    /// The start of the last event's tick, and the ticks from the last arrival until then.
    clock: Instant,
    age: u32,
    _meter: ([u32; 7], State, [u8; 3]),
    tick: Tick,
    _depth_to_wake: (u8, bool, [u32; 2], u8, [u32; 3]),
    tail: u32,
    _cycle: u32,
    payback: u32,
    _patience_to_saving: ([u32; 2], [u16; 2], [u32; 4]),
    price: Log2,
    _guard: [u32; 7],
    traffic: Traffic,
    leader: u8,
    _regrets: [u32; 13],
    /// Each rule's lag, and its timeouts after service and after an arrival.
    timeouts: [[u32; 3]; 6],
    break_even: [u32; 3],
    _periodic: ([u32; 5], u8, [u32; 6]),
    _batches: [[u32; 10]; 3],
    totals: Totals,
    /// With several sleep states, 32 for each idle time of 2 to the power of one more than its
    /// index, in microseconds.
    #[serde(with = "dpm_traits::snapshot::array")]
    idle_times: [u16; 44],
    _plan: ([u8; 4], i32, [u8; 3], i32),
    target: Target,
    balance: i64,
    written_off: u64,
    _reserve: [i64; 2],
    /// Those of the last horizon, in 65,536ths.
    requests: u64,
    _clocks: (u64, bool, u64, u32, [u64; 2], i32, u64),
    forecast: F::Format2,
}

impl<F: Forecaster> Format2<F> {
    /// Returns what had been written off.
    pub fn migrate(self, learner: &mut Learner<F>, governor: &mut Governor) -> f32 {
        // The rules that are in neither place slept at once, or nearly.
        let rule = match self.leader {
            BREAK_EVEN => Some(&self.break_even),
            leader => self.timeouts.get(usize::from(leader.wrapping_sub(AT_ONCE))),
        };
        let rule = Rule {
            tick: self.tick,
            timeout: rule.map_or(0, |rule| rule[1].max(rule[2]).saturating_sub(self.tail)),
            payback: self.payback,
            holds: self.leader >= FIRST_BATCH,
            traffic: &self.traffic,
            totals: &self.totals,
        };
        rule.seed(learner);
        if self.idle_times.iter().any(|&weight| weight > 0) {
            learner.idle_times.clear();
            let mut secs = 1e-6;
            for weight in self.idle_times {
                secs *= 2.0;
                for seed in 0..usize::from(weight / 32).min(128) * RATES {
                    learner.idle_times.add(seed % RATES, secs);
                }
            }
        }
        let arrival = self.clock - self.tick.span(self.age);
        learner
            .forecast
            .migrate(self.forecast, arrival, self.tick.0, self.leader == FORECAST);

        let picowatts = match (self.target, governor.goal().target()) {
            (Target::MeanLatency(_), Target::MeanLatency(_)) => None,
            (Target::MeanPower(power), Target::MeanPower(_)) => Some(power.as_picowatts()),
            _ => return no_account(governor),
        };
        let account = Account {
            balance: self.balance,
            written_off: self.written_off,
            picowatts,
            requests: (self.requests >> 16) as u32,
            price: self.price,
        };
        account.hand_over(governor)
    }
}
