//! From a goal and its account to a price: a PI controller on the price's logarithm.
//!
//! It steers toward a small margin of savings beyond the reserve. A steady price wastes least, so it
//! is gentle until they are nearly gone. Gains are in doublings of the price for an error of a whole
//! allowance.

use super::account::Account;
use super::bounds::{spare_energy, spare_latency};
use crate::shadow_q::log2::Log2;
use crate::shadow_q::model::saving;
use dpm_traits::{Context, Goal, Target};

/// The window's whole allowance, as a level of savings.
const FULL: i32 = 1 << 12;
const MARGIN: i32 = FULL / 16;
const NEARLY_EMPTY: i32 = FULL / 32;
const NEARLY_FULL: i32 = FULL / 2;

/// What a gain of one makes of an error of one.
const DOUBLING: i32 = Log2::bits(1).0 / FULL;

/// Brings the account up to date, and returns the price of waiting in picowatts.
pub fn settle(account: &mut Account, goal: &Goal, cx: &Context<'_>) -> Log2 {
    account.settle(goal, cx);
    let device = cx.device();
    let saving = saving(device, device.deepest());
    match goal.target() {
        Target::MeanLatency(_) => {
            let (spare, is_bounded) = spare_latency(account, goal, cx);
            let level = level(spare, account, goal, cx).max(0);
            let errors = Errors::new(level, level);
            // While the bounds decide, the integral would only wind up.
            if !is_bounded {
                integrate(account, 32 * errors.short + 768 * errors.barrier, goal, cx);
            }
            saving + account.pressure + errors.proportional(8)
        }
        Target::MeanPower(target) => {
            let spare = spare_energy(account, goal, cx);
            if spare <= 0 {
                return Log2::OF_ZERO;
            }
            let [saved, spare] = [account.spare(), spare].map(|sum| level(sum, account, goal, cx));
            let errors = Errors::new(saved, spare);
            let (gain, glut) = match errors.short {
                0.. => (8, 0),
                _ if target > device.idle_power() => (32, 0),
                // Energy saved by night is needed by day, so savings are no reason to relax soon.
                _ if (cx.now() - account.opened_at) * 2 < goal.horizon() => (0, 0),
                _ => (
                    4,
                    (level(account.balance, account, goal, cx) - NEARLY_FULL).max(0),
                ),
            };
            let rate = gain * errors.short + 768 * errors.barrier - 128 * glut;
            integrate(account, rate, goal, cx);
            saving - account.pressure - errors.proportional(4)
        }
        Target::Weight(millionths) => {
            let rest = 1_000_000u32.saturating_sub(millionths);
            let odds = Log2::of(millionths.into()) - Log2::of(rest.into());
            // Microseconds to seconds, and watts to picowatts.
            odds + account.mean_gap(goal.horizon(), cx) + Log2::OF_MILLION
        }
        Target::Price(price) => Log2::of(price.as_picowatts()),
    }
}

/// `savings` as a share of the window's allowance, in [`FULL`]ths.
fn level(savings: i64, account: &Account, goal: &Goal, cx: &Context<'_>) -> i32 {
    let allowance = account.allowance(goal.target(), goal.horizon(), cx.now());
    let share = Log2::of(savings.unsigned_abs()) - allowance + Log2::of(FULL as u64);
    share.value_up_to(FULL as u32) as i32 * savings.signum() as i32
}

#[derive(Clone, Copy)]
struct Errors {
    /// How far the savings are under their margin.
    short: i32,
    /// How far what may be spent is under nearly empty, if it is.
    barrier: i32,
}

impl Errors {
    fn new(saved: i32, spare: i32) -> Self {
        Self {
            short: MARGIN - saved,
            barrier: (NEARLY_EMPTY - spare).max(0),
        }
    }

    fn proportional(self, gain: i32) -> Log2 {
        Log2((gain * self.short + 192 * self.barrier) * DOUBLING)
    }
}

/// Moves the pressure at `rate` for each window that has passed.
fn integrate(account: &mut Account, rate: i32, goal: &Goal, cx: &Context<'_>) {
    const MOST: i32 = Log2::bits(28).0;

    // In 4,096ths of the window. A long silence says no more than a sixteenth of it.
    let passed = Log2::of_micros(cx.now() - account.steered_at);
    let passed = passed - account.window(goal.horizon(), cx.now()) + Log2::bits(12);
    let passed = passed.value_up_to(1 << 8) as i32;
    if passed >= 1 << 4 {
        let step = rate * passed / (4096 / DOUBLING);
        account.pressure = Log2(account.pressure.0.saturating_add(step).clamp(-MOST, MOST));
        account.steered_at = cx.now();
    }
}
