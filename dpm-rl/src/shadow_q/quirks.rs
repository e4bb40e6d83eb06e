//! What late wakes and upkeep add to a sleep. Tails and minimum times are in the model.

use super::log2::Log2;
use super::model::{Model, Usage};
use super::rules::shadow::Gap;
use super::ticks::Ticks;
use dpm_traits::{Context, Device, Duration, Instant, Transition};

#[derive(Debug)]
pub struct Code {
    pub slower_exit: fn(&Device, u8) -> Duration,
    pub fit: fn(&mut Model, &Device),
    pub add_to_gap: fn(&mut Gap, Option<Duration>, &Model, &Device),
    pub cost_of_stay: fn(Duration, &Model, &Device) -> Ticks,
    pub adjust_wake: fn(Option<Instant>, &Model, &Context<'_>) -> Option<Instant>,
}

pub static CODE: Code = Code {
    slower_exit,
    fit,
    add_to_gap,
    cost_of_stay,
    adjust_wake,
};

/// The time from a sleep at `depth` being commanded until a wake can be.
pub fn until_leavable(device: &Device, depth: u8) -> Duration {
    device.sleep_state(depth).entry.time + device.min_time(depth)
}

/// How long a `stay` at `depth` really lasts, given its minimum time.
fn full_stay(device: &Device, depth: u8, stay: Duration) -> Duration {
    stay.max(device.min_time(depth))
}

/// The wake that is wanted after a `stay` at `depth`.
pub fn wake_after(device: &Device, depth: u8, stay: Duration) -> Transition {
    device.wake_after(depth, full_stay(device, depth, stay))
}

/// The picojoules that it takes beyond the usual wake's.
pub fn late_energy(device: &Device, depth: u8, stay: Duration) -> u64 {
    let usual = device.sleep_state(depth).wake.energy.as_picojoules();
    let wake = wake_after(device, depth, stay).energy.as_picojoules();
    wake.saturating_sub(usual)
}

/// The same with the stay's upkeep.
fn extra_energy(device: &Device, depth: u8, stay: Duration) -> u64 {
    let upkeep = device.upkeep_over(depth, full_stay(device, depth, stay));
    late_energy(device, depth, stay).saturating_add(upkeep.as_picojoules())
}

/// How much longer than its usual wake a request can wait for the state at `depth` to be left.
fn slower_exit(device: &Device, depth: u8) -> Duration {
    device.min_time(depth) + device.wake_after(depth, Duration::MAX).time
        - device.sleep_state(depth).wake.time
}

/// Lengthens the rules' timeouts by what a sleep can cost.
fn fit(model: &mut Model, device: &Device) {
    let depth = model.depth;
    model.has_late_wakes = device.late_wakes(depth).next().is_some();
    let stuck = model.cost_of_waiting(device.min_time(depth));
    let late = Log2::of(late_energy(device, depth, Duration::MAX)) + Log2::OF_MILLION;
    model.wake_cost += stuck;
    model.slow_exit_cost = model.slow_exit_cost - stuck + model.cost_of_energy(late);

    // Where upkeep eats all that the state saves, one rule must all but never take it.
    let power = device.sleep_state(depth).power.as_picowatts();
    if Log2::of(mean_picowatts(device, depth).saturating_sub(power)) >= model.saving {
        model.slow_exit_cost = Ticks::MOST_COST;
    }
}

/// Charges each sleep in `gap` as if it had lasted for all of it. The real device had nothing pending
/// for `idle` of it.
fn add_to_gap(gap: &mut Gap, idle: Option<Duration>, model: &Model, device: &Device) {
    let entry = device.sleep_state(model.depth).entry.time;
    let counted = |ticks| model.tick.span(ticks);
    let down = idle.map_or(counted(gap.idle), |idle| {
        idle.max(counted(gap.idle - Ticks(1)))
    }) - device.tail();
    let slower = slower_wake(down - entry, model, device);
    gap.wake += model.count(slower) + Ticks((!slower.is_zero()).into());
    gap.cycle += cost_of_stay(down - entry, model, device);

    // At a high price, a tick can be longer than the minimum time. A sleep in the gap's last tick is
    // then charged the mean wait for it.
    if !device.min_time(model.depth).is_zero() {
        let least = Log2::of_micros(until_leavable(device, model.depth));
        let chance = least - Log2::of_micros(down.min(counted(Ticks(1)))).max(least);
        gap.stuck = uncounted((least + chance - Log2::bits(1)).micros(), model);
        if gap.stuck > model.wake_cost >> 2 {
            gap.entry += Ticks::ROUNDING;
            let some = Ticks((!down.is_zero()).into());
            (gap.idle, gap.time) = (gap.idle.max(some), gap.time.max(some));
        }
    }
}

/// What a `stay` costs beyond its cycle.
fn cost_of_stay(stay: Duration, model: &Model, device: &Device) -> Ticks {
    let extra = extra_energy(device, model.depth, stay);
    model.cost_of_energy(Log2::of(extra) + Log2::OF_MILLION)
        + uncounted(slower_wake(stay, model, device), model)
}

/// How much longer than the usual one the wake after such a `stay` takes.
fn slower_wake(stay: Duration, model: &Model, device: &Device) -> Duration {
    wake_after(device, model.depth, stay).time - device.sleep_state(model.depth).wake.time
}

/// How much more a `wait` costs than its whole ticks do.
fn uncounted(wait: Duration, model: &Model) -> Ticks {
    let (energy, waiting) = (Ticks::ZERO, model.count(wait));
    match model.price.is_zero() {
        true => Ticks::ZERO,
        false => model.cost_of_waiting(wait) - model.price.cost(Usage { energy, waiting }),
    }
}

/// Brings the `wish` to wake forward, where a late wake calls for it.
fn adjust_wake(wish: Option<Instant>, model: &Model, cx: &Context<'_>) -> Option<Instant> {
    let (device, depth, since) = (cx.device(), model.depth, cx.since());
    let usual = device.sleep_state(depth).wake;
    let mut late_wakes = device.late_wakes(depth);
    let Some(late) = late_wakes.find(|late| since + late.after > cx.now()) else {
        // No later wake is to come, but an early one must allow for the last.
        let slower = device.wake_after(depth, Duration::MAX).time - usual.time;
        return wish.map(|at| if cx.pending() > 0 { at } else { at - slower });
    };
    if cx.pending() == 0 {
        return wish.map(|at| since + device.longest_stay(depth, at + usual.time - since));
    }

    // End the hold before the wake gets dearer, if that spends less in a second.
    let planned = Instant::earliest(wish, cx.latest_wake())? - since;
    let spending = |stay: Duration| {
        let extra = Log2::of(extra_energy(device, depth, stay)) + Log2::OF_MILLION;
        let cost = model.cycle + model.tail + model.cost_of_energy(extra);
        Log2::of(cost.0.into()) - Log2::of_micros(stay)
    };
    let in_time = late.after - Duration::from_micros(1);
    if planned > in_time && spending(in_time) < spending(planned) {
        return Some(since + in_time);
    }
    wish
}

/// What the state at `depth` draws, with its upkeep.
pub fn mean_picowatts(device: &Device, depth: u8) -> u64 {
    let upkeep = device.upkeep(depth).map_or(0, |upkeep| {
        let energy = Log2::of(upkeep.energy.as_picojoules()) + Log2::OF_MILLION;
        (energy - Log2::of_micros(upkeep.every)).value()
    });
    upkeep.saturating_add(device.sleep_state(depth).power.as_picowatts())
}
