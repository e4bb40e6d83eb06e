//! What late wakes and upkeep add to a sleep. Tails and minimum times are in the model.

use super::log2::Log2;
use super::model::Model;
use super::rules::shadow::Gap;
use super::step::mean_picowatts;
use super::ticks::Ticks;
use dpm_traits::{Context, Device, Duration, Instant};

#[derive(Debug)]
pub struct Code {
    pub slowest_exit: fn(&Device, u8) -> Duration,
    pub fit: fn(&mut Model, &Device),
    pub add_to_gap: fn(&mut Gap, &Model, &Device),
    pub cost_of_stay: fn(Duration, &Model, &Device) -> Ticks,
    pub adjust_wake: fn(Option<Instant>, &Model, &Context<'_>) -> Option<Instant>,
}

pub static CODE: Code = Code {
    slowest_exit,
    fit,
    add_to_gap,
    cost_of_stay,
    adjust_wake,
};

/// The picojoules that the wake after a `stay` at `depth` takes beyond the usual one's.
pub fn late_energy(device: &Device, depth: u8, stay: Duration) -> u64 {
    let usual = device.sleep_state(depth).wake.energy.as_picojoules();
    let wake = device.wake_after(depth, stay).energy.as_picojoules();
    wake.saturating_sub(usual)
}

/// The same with the stay's upkeep.
fn extra_energy(device: &Device, depth: u8, stay: Duration) -> u64 {
    let upkeep = device.upkeep_over(depth, stay).as_picojoules();
    upkeep.saturating_add(late_energy(device, depth, stay))
}

/// The longest that a request can wait for the state at `depth` to be left, entry apart.
fn slowest_exit(device: &Device, depth: u8) -> Duration {
    device.min_time(depth) + device.wake_after(depth, Duration::MAX).time
}

/// Where upkeep eats all that the step saves, one rule must all but never take it.
fn fit(model: &mut Model, device: &Device) {
    model.has_late_wakes = device.late_wakes(model.depth).next().is_some();
    let power = device.sleep_state(model.depth).power.as_picowatts();
    let upkeep = mean_picowatts(device, model.depth).saturating_sub(power);
    if Log2::of(upkeep) >= model.saving {
        model.slow_exit_cost = Ticks::MOST_COST;
    }
}

/// Charges each sleep in `gap` as if it had lasted for all of it.
fn add_to_gap(gap: &mut Gap, model: &Model, device: &Device) {
    let state = device.sleep_state(model.depth);
    let stay = model.tick.span(gap.idle - model.tail) - state.entry.time;
    let slower = device.wake_after(model.depth, stay).time - state.wake.time;
    gap.wake += model.count(slower) + Ticks((!slower.is_zero()).into());
    gap.cycle += cost_of_stay(stay, model, device);
}

/// What a `stay` in the last state costs beyond its cycle.
fn cost_of_stay(stay: Duration, model: &Model, device: &Device) -> Ticks {
    let spared = (model.above).map_or(0, |above| late_energy(device, above, stay));
    let extra = extra_energy(device, model.depth, stay).saturating_sub(spared);
    model.cost_of_energy(Log2::of(extra) + Log2::OF_MILLION)
}

/// Brings the `wish` to wake from the deepest state forward, where a late wake calls for it.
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
