//! Spends only what has been saved, whatever the price.
//!
//! A price takes time to find, and rules take time to follow it. These bounds act at once. With no
//! savings, a latency target thus gets what always-on would.

use super::account::{Account, size, sum, unit_bits};
use crate::shadow_q::log2::Log2;
use crate::shadow_q::model::surcharge;
use crate::shadow_q::step::{Step, mean_picowatts};
use dpm_traits::{Context, Goal, Instant, Sleep, State, Target};

pub const NEVER: Instant = Instant::from_micros(u64::MAX);

/// What a sleep at `depth` is likely to add to the sum of latencies, beyond what the requests that
/// it delays are allowed.
pub fn risk_of_sleep(account: &Account, goal: &Goal, depth: u8, cx: &Context<'_>) -> i64 {
    let (device, Target::MeanLatency(target)) = (cx.device(), goal.target()) else {
        return 0;
    };
    let gap = account.mean_gap(goal.horizon(), cx);
    // Entry delays only a request that comes soon.
    let entry = Log2::of_micros(device.sleep_state(depth).entry.time + device.min_time(depth));
    let entry = entry + (entry + Log2::bits(3) - gap).min(Log2::OF_ONE);
    let wake = device.wake_after(depth, (gap + Log2::bits(2)).micros());
    let delay = entry.plus(Log2::of_micros(wake.time));

    // Those who come meanwhile wait half as long.
    let (followers, allowed) = (delay - gap, target - device.service_time());
    let allowed = Log2::of_micros(allowed);
    sum(delay) + sum(delay + followers - Log2::bits(1)) - sum(allowed) - sum(allowed + followers)
}

/// The savings of a power target that may be spent on a price above zero.
pub fn spare_energy(account: &Account, goal: &Goal, cx: &Context<'_>) -> i64 {
    // The rules lose a few sleeps' energy in coming back from a higher price.
    let (device, target) = (cx.device(), goal.target());
    let step = Step::from_idle(device, device.deepest());
    let sleep = step.cycle.plus(Log2::of_micros(surcharge(cx))) + step.saving;
    let most = size(target) + Log2::of_micros(goal.horizon()) - Log2::bits(3);
    let way_back = (sleep + Log2::bits(3)).min(most) - Log2::bits(unit_bits(target));
    account.spare().saturating_sub(sum(way_back))
}

pub fn forbids_sleep(account: &Account, goal: &Goal, depth: u8, cx: &Context<'_>) -> bool {
    matches!(goal.target(), Target::MeanLatency(_))
        && account.spare() < risk_of_sleep(account, goal, depth, cx)
}

/// When to take a step that the rules ask for.
pub fn bound_sleep(account: &Account, goal: &Goal, sleep: Sleep, cx: &Context<'_>) -> Instant {
    let (device, empty) = (cx.device(), cx.empty_since().unwrap_or(cx.now()));
    match goal.target() {
        target @ Target::MeanLatency(latency) if forbids_sleep(account, goal, sleep.depth, cx) => {
            // A silence far longer than usual is worth a small overdraft.
            let allowance = account.allowance(target, goal.horizon(), cx.now());
            let overdraft = (allowance - Log2::bits(6)).max(Log2::of_micros(latency * 8));
            let risk = risk_of_sleep(account, goal, sleep.depth, cx);
            if account.balance.saturating_add(sum(overdraft)) < risk {
                return NEVER;
            }
            let silence = account.mean_gap(goal.horizon(), cx) + Log2::bits(4);
            sleep.at.max(empty + silence.micros())
        }
        target @ Target::MeanPower(power) if spare_energy(account, goal, cx) > 0 => {
            // One wait for a request may use half of what is spare.
            let drawn = match cx.state() {
                State::Asleep(depth) => mean_picowatts(device, depth),
                _ => device.idle_power().as_picowatts(),
            };
            let excess = Log2::of(drawn.saturating_sub(power.as_picowatts()));
            let spare = Log2::of(account.spare() as u64) + Log2::bits(unit_bits(target) - 1);
            let afforded = (spare - excess).micros();
            let break_even = device.sleep_state(sleep.depth).break_even;
            sleep.at.min(empty + device.tail() + break_even + afforded)
        }
        _ => sleep.at,
    }
}

/// When a hold has used its requests' own allowance, and half of what is spare.
pub fn latest_wake(account: &Account, goal: &Goal, cx: &Context<'_>) -> Option<Instant> {
    let (Target::MeanLatency(target), State::Asleep(depth)) = (goal.target(), cx.state()) else {
        return None;
    };
    let (device, since, spare) = (cx.device(), cx.waiting_since()?, account.spare());
    let share = Log2::of(spare.unsigned_abs()) - Log2::of(u64::from(cx.pending()) * 2);
    let allowed = match spare {
        0.. => target + share.micros(),
        _ => target - share.micros(),
    };
    let wake = device.wake_after(depth, since + allowed - cx.since()).time;
    let service = device.service_time() * (cx.pending() / 2 + 1);
    Some(since + (allowed - wake - service))
}
