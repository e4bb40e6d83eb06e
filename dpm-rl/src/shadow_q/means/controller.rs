//! From a goal and its account to a price.

use super::account::Account;
use super::bounds::{spare_energy, spare_latency};
use crate::shadow_q::log2::Log2;
use dpm_traits::{Context, Goal, Target};

/// The window's whole allowance, as a level of savings.
const FULL: i32 = 1 << 12;

/// Brings the account up to date, and returns the price of waiting in picowatts.
pub fn settle(account: &mut Account, goal: &Goal, cx: &Context<'_>) -> Log2 {
    account.settle(goal, cx);
    let device = cx.device();
    let asleep = device.sleep_state(device.deepest()).power.as_picowatts();
    let saving = Log2::of(device.idle_power().as_picowatts().saturating_sub(asleep));
    match goal.target() {
        Target::MeanLatency(_) => {
            let (spare, is_bounded) = spare_latency(account, goal, cx);
            saving + pressure(account, spare, is_bounded, goal, cx)
        }
        Target::MeanPower(_) => match spare_energy(account, goal, cx) {
            ..=0 => Log2::OF_ZERO,
            spare => saving - pressure(account, spare, false, goal, cx),
        },
        Target::Weight(millionths) => {
            let rest = 1_000_000u32.saturating_sub(millionths);
            let odds = Log2::of(millionths.into()) - Log2::of(rest.into());
            // Microseconds to seconds, and watts to picowatts.
            odds + account.mean_gap(goal.horizon(), cx) + Log2::OF_MILLION
        }
        Target::Price(price) => Log2::of(price.as_picowatts()),
    }
}

/// How hard to press for a mean target: a PI controller on the logarithm of the price.
///
/// It steers toward a small margin of `spare` savings. A steady price wastes least, so it is gentle
/// until they are nearly gone. Its gains are in doublings of the price for an error of a whole
/// allowance, and the integral's are for each window.
fn pressure(
    account: &mut Account,
    spare: i64,
    is_bounded: bool,
    goal: &Goal,
    cx: &Context<'_>,
) -> Log2 {
    const MARGIN: i32 = FULL / 16;
    const NEARLY_EMPTY: i32 = FULL / 32;
    const DOUBLING: i32 = Log2::bits(1).0 / FULL;
    const MOST: i32 = Log2::bits(28).0;

    let allowance = account.allowance(goal.target(), goal.horizon(), cx.now());
    let level = Log2::of(spare.max(0) as u64) - allowance + Log2::of(FULL as u64);
    let level = level.value_up_to(FULL as u32) as i32;
    let (short, barrier) = (MARGIN - level, (NEARLY_EMPTY - level).max(0));

    // While the bounds decide, the integral would only wind up.
    if !is_bounded {
        // In 65,536ths of the window. A long silence says no more than a sixteenth of it.
        let passed = Log2::of_micros(cx.now() - account.steered_at);
        let passed = passed - account.window(goal.horizon(), cx.now()) + Log2::bits(16);
        let passed = passed.value_up_to(1 << 12) as i32;
        if passed >= 1 << 6 {
            let step = (32 * short + 768 * barrier) * passed / (65_536 / DOUBLING);
            account.pressure = Log2(account.pressure.0.saturating_add(step).clamp(-MOST, MOST));
            account.steered_at = cx.now();
        }
    }
    account.pressure + Log2((8 * short + 192 * barrier) * DOUBLING)
}
