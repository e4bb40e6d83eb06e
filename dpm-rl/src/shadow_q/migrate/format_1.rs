//! Format 1, which shadowed 21 rules.

use super::legacy::{Account, Log2, Rule, Tick, Totals, Traffic, no_account};
use crate::shadow_q::forecaster::Forecaster;
use crate::shadow_q::learner::Learner;
use dpm_traits::{Governor, Target};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Format1 {
    _flags_and_meter: ([bool; 4], [u32; 12], bool, u8),
    tick: Tick,
    _depth_and_price: (u8, u16, u8),
    /// The price over the power that sleep saves, and that power in picowatts.
    ratio: Log2,
    saving: Log2,
    _break_even: u32,
    payback: u32,
    _model_and_guard: ([u32; 5], u16, [i32; 2], bool, [u32; 2]),
    traffic: Traffic,
    _period: ([u32; 3], u8, [u32; 6]),
    totals: Totals,
    /// The lag, the regret and the timeout of each rule that woke at once. Six more held requests.
    prompt: [[u32; 3]; 15],
    _holding: [([u32; 4], [u16; 3], u8); 6],
    _reference: [u32; 2],
    leader: u8,
    _sleep_costs: u32,
    /// The rules timed the last step, and each step before it had a timeout of its own.
    shallow: [Step; 3],
    _shallow_costs: [u32; 2],
    balance: i64,
    written_off: u64,
    /// What the goal allowed in its last horizon.
    allowance: u64,
    _clocks_and_pressure: ([u64; 4], i32),
    /// The logarithm of a latency in microseconds, or that of a power in picowatts plus 64.
    target: Log2,
}

#[derive(Deserialize)]
struct Step {
    _regrets: ([u16; 8], [i32; 2]),
    is_used: bool,
    _leader: (u8, bool),
}

impl Format1 {
    /// Returns what had been written off.
    pub fn migrate(&self, learner: &mut Learner<impl Forecaster>, governor: &mut Governor) -> f32 {
        let leader = self.prompt.get(usize::from(self.leader));
        let (mut timeout, mut payback) = (leader.map_or(0, |rule| rule[2]), self.payback);
        if self.shallow.iter().any(|step| step.is_used) {
            // The recent gap alone then says which state suits.
            (timeout, payback) = (0, 0);
        }
        let (tick, holds, traffic, totals) =
            (self.tick, leader.is_none(), &self.traffic, &self.totals);
        Rule {
            tick,
            timeout,
            payback,
            holds,
            traffic,
            totals,
        }
        .seed(learner);

        // Only a logarithm names the goal, and it is good to a thousandth.
        let is_of = |size: u64, offset: i32| {
            let saved = Log2(self.target.0.wrapping_sub(offset << 16)).value();
            (0.998..1.002).contains(&(saved / size as f32))
        };
        let (picowatts, requests) = match governor.goal().target() {
            Target::MeanLatency(latency) if is_of(latency.as_micros(), 0) => {
                (None, self.allowance as f32 / latency.as_micros() as f32)
            }
            Target::MeanPower(power) if is_of(power.as_picowatts(), 64) => {
                (Some(power.as_picowatts()), 0.0)
            }
            _ => return no_account(governor),
        };
        let account = Account {
            balance: self.balance,
            written_off: self.written_off,
            picowatts,
            requests: requests as u32,
            price: Log2(self.ratio.0.saturating_add(self.saving.0)),
        };
        account.hand_over(governor)
    }
}
