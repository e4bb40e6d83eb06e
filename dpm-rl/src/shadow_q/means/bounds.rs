//! Spends only what has been saved, whatever the price.
//!
//! A price takes time to find, and rules take time to follow it. These bounds act at once. With no
//! savings, a latency target thus gets what always-on would.

use super::account::{Account, size, sum, unit_bits};
use crate::shadow_q::log2::Log2;
use crate::shadow_q::model::{saving, surcharge_time};
use crate::shadow_q::quirks::{mean_picowatts, until_leavable};
use dpm_traits::{Context, Duration, Goal, Instant, Sleep, State, Target};

pub const NEVER: Instant = Instant::from_micros(u64::MAX);

/// What a sleep is likely to do to a mean latency.
struct Risk {
    /// The sum of the delays of the request that ends it and of those that come meanwhile.
    delays: Log2,
    /// How far that exceeds what those requests are allowed.
    excess: i64,
    /// Whether the target would be kept even if every gap ended in such a sleep.
    is_negligible: bool,
    mean_gap: Log2,
}

impl Risk {
    fn new(account: &Account, goal: &Goal, depth: u8, cx: &Context<'_>) -> Option<Self> {
        let (device, Target::MeanLatency(target)) = (cx.device(), goal.target()) else {
            return None;
        };
        let gap = account.mean_gap(goal.horizon(), cx);
        // Entry delays only a request that comes soon.
        let entry = Log2::of_micros(until_leavable(device, depth));
        let entry = entry + (entry + Log2::bits(3) - gap).min(Log2::OF_ONE);
        let wake = device.wake_after(depth, (gap + Log2::bits(2)).micros());
        let delay = entry.plus(Log2::of_micros(wake.time));

        // Those who come meanwhile wait half as long.
        let (followers, service) = (delay - gap, device.service_time());
        let delays = delay.plus(delay + followers - Log2::bits(1));
        // So do those who come while the backlog drains. In 256ths, the busy hours' load may be twice
        // the mean.
        let load = (Log2::of_micros(service) - gap + Log2::bits(9)).value_up_to(192);
        let delays = delays + Log2::bits(8) - Log2::of(u64::from(256 - load));
        let allowed = Log2::of_micros(target - service);
        // Under a light load, queueing takes no more than a few service times.
        let is_light = service * 8 < gap.micros();
        Some(Self {
            delays,
            excess: sum(delays) - sum(allowed.plus(allowed + followers)),
            is_negligible: is_light && delay.micros() + service * 3 <= target,
            mean_gap: gap,
        })
    }

    fn is_too_great(&self, account: &Account) -> bool {
        !self.is_negligible && account.spare() < self.excess
    }
}

/// The savings of a latency target that are left after one more sleep, and whether the bounds, and
/// not the price, decide on that sleep.
pub fn spare_latency(account: &Account, goal: &Goal, cx: &Context<'_>) -> (i64, bool) {
    Risk::new(account, goal, 0, cx).map_or((0, false), |risk| {
        let spare = account.spare().saturating_sub(risk.excess);
        (spare, risk.is_too_great(account))
    })
}

/// The savings of a power target that may be spent on a price above zero.
pub fn spare_energy(account: &Account, goal: &Goal, cx: &Context<'_>) -> i64 {
    let (device, target, horizon) = (cx.device(), goal.target(), goal.horizon());
    let units = |energy: Log2| sum(energy - Log2::bits(unit_bits(target)));

    // The rules lose a few sleeps' energy in coming back from a higher price.
    let saving = saving(device, device.deepest());
    let sleep = Log2::of_micros(device.break_even() + surcharge_time(cx)) + saving;
    let most = size(target) + Log2::of_micros(horizon) - Log2::bits(3);
    // Savings that a few requests more would have used may be only chance.
    let chance = size(target) + account.mean_gap(horizon, cx) + Log2::bits(5);
    let way_back = units(
        (sleep + Log2::bits(3))
            .min(most)
            .max(chance.min(most + Log2::of(3))),
    );

    // A higher price uses more of a cycle budget, and the device must idle once that has run out.
    let period = cx.limits().cycle_period(device);
    let is_low = (cx.cycle_credit() - period) * 4 < Duration::DAY * 3;
    let stranded = units(Log2::of_micros(period * (2 * u32::from(is_low))) + saving);

    // A run may start with its quiet hours, whose savings the busy ones need. So it keeps a third of
    // what it could save for a third of the first horizon, and then lets that go as fast.
    let age = cx.now() - account.opened_at;
    let end = Duration::from_micros(horizon.as_micros() / 3 * 2);
    let asleep = mean_picowatts(device, device.deepest());
    let (target, busy) = (size(target).value(), device.busy_power().as_picowatts());
    let kept = (target.saturating_sub(asleep) / 3).min(busy.saturating_sub(target));
    let kept = units(Log2::of(kept) + Log2::of_micros(age.min(end - age)));
    account.balance.saturating_sub(way_back + stranded + kept)
}

pub fn forbids_sleep(account: &Account, goal: &Goal, depth: u8, cx: &Context<'_>) -> bool {
    Risk::new(account, goal, depth, cx).is_some_and(|risk| risk.is_too_great(account))
}

/// When to take a step that the rules ask for, from the state `above` it or from idle.
pub fn bound_sleep(
    account: &Account,
    goal: &Goal,
    sleep: Sleep,
    above: Option<u8>,
    cx: &Context<'_>,
) -> Instant {
    let (device, empty) = (cx.device(), cx.empty_since().unwrap_or(cx.now()));
    match goal.target() {
        target @ Target::MeanLatency(latency) => {
            let risk = Risk::new(account, goal, sleep.depth, cx);
            let Some(risk) = risk.filter(|risk| risk.is_too_great(account)) else {
                return sleep.at;
            };
            // A silence is still worth a sleep. One in each silence this long, even in debt, uses
            // at most a 64th of the allowance.
            let requests = risk.delays - Log2::of_micros(latency) + Log2::bits(6);
            let left = account.balance.saturating_sub(risk.excess);
            let requests = if left > 0 {
                // The more of the reserve is left, the shorter a silence will do.
                let share = Log2::of(left as u64) - Log2::of(account.reserve as u64);
                requests - Log2(8 * (share + Log2::bits(16)).value_up_to(1 << 16) as i32)
            } else {
                let allowance = account.allowance(target, goal.horizon(), cx.now());
                if risk.delays > (allowance - Log2::bits(6)).max(Log2::of_micros(latency * 8)) {
                    return NEVER;
                }
                requests.max(Log2::bits(4))
            };
            sleep.at.max(empty + (risk.mean_gap + requests).micros())
        }
        target @ Target::MeanPower(power) => {
            // One wait for a request may use half of the spare savings, over all its steps. It may
            // also dip into the rest, so that the price falls before usual gaps are cut short.
            let drawn = match above {
                Some(depth) => mean_picowatts(device, depth),
                None => device.idle_power().as_picowatts(),
            };
            let Some(excess @ 1..) = drawn.checked_sub(power.as_picowatts()) else {
                return sleep.at;
            };
            let spare = spare_energy(account, goal, cx).max(account.balance / 2);
            let spare = Log2::of(spare.max(0) as u64);
            let spare = spare + Log2::bits(unit_bits(target) - 1);
            let steps = Log2::of(u64::from(device.deepest()) + 1);
            let afforded = (spare - steps - Log2::of(excess)).micros();
            // From a state that draws little, the step takes longer to pay.
            let break_even = device.sleep_state(sleep.depth).break_even;
            let break_even = above.map_or(break_even, |_| {
                let saved = Log2::of(drawn.saturating_sub(mean_picowatts(device, sleep.depth)));
                (Log2::of_micros(break_even) + saving(device, sleep.depth) - saved).micros()
            });
            // After an early wake, the time asleep has used none of that.
            let from = if above.is_none() {
                cx.since().max(empty)
            } else {
                empty
            };
            sleep.at.min(from + device.tail() + break_even + afforded)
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
