//! The steps above the last, on a device with several sleep states.
//!
//! Their times can be far shorter than a tick, so each step counts in a unit of its own.

use super::log2::Log2;
use super::model::{Model, surcharge_time};
use super::quirks::late_energy;
use super::rules::shadow::Gap;
use super::step::{Step, mean_picowatts};
use super::ticks::Ticks;
use super::traffic::Traffic;
use dpm_traits::{Context, Device, Duration, Instant, MAX_SLEEP_STATES, Sleep, State};
use serde::{Deserialize, Serialize};

/// Moves a step's time as the goal demands, given the state above it.
pub type Bound<'a> = &'a dyn Fn(Sleep, Option<u8>) -> Instant;

type AddToGap = fn(&mut ShallowSteps, &mut Gap, Option<Duration>, &Model, &Traffic, &Context<'_>);

#[derive(Debug)]
pub struct Code {
    pub last_step: fn(&Context<'_>, u8, Duration) -> Step,
    pub fit: fn(&mut ShallowSteps, &Model, &Context<'_>, Duration),
    pub add_to_gap: AddToGap,
    pub next: fn(&ShallowSteps, Sleep, Bound<'_>, &Context<'_>) -> Sleep,
    pub hold: fn(&Model, &Traffic, &Context<'_>) -> Option<Instant>,
    pub cost_of_hold: fn(&Model, &Traffic, &Context<'_>) -> Ticks,
    pub wake_to_deepen: fn(Sleep, &Context<'_>) -> Option<Instant>,
}

pub static CODE: Code = Code {
    last_step: Step::last,
    fit: ShallowSteps::fit,
    add_to_gap: ShallowSteps::add_to_gap,
    next: ShallowSteps::next,
    hold,
    cost_of_hold,
    wake_to_deepen,
};

/// A step's payback, in its own unit.
const PAYBACK: u32 = 1 << PAYBACK_BITS;
const PAYBACK_BITS: i32 = 8;
const CANDIDATES: usize = 8;
/// The last applies only after a gap that it would have waited out, and is otherwise zero.
const TIMEOUTS: [u16; CANDIDATES] = [256, 0, 32, 64, 128, 512, 16_384, 128];

/// One step's timeouts, shadowed as if no request had to wait behind another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ShallowStep {
    pub regrets: [u16; CANDIDATES],
    /// The microseconds in its unit.
    pub unit: Log2,
    /// The picowatts that it saves.
    pub saving: Log2,
    /// The microseconds in which it repays its energy.
    pub cycle: Log2,
    /// False if the state is never the cheapest, or is not allowed.
    pub used: bool,
    pub leader: u8,
    pub last_was_long: bool,
}

impl ShallowStep {
    fn timeout(&self, candidate: usize) -> u32 {
        if candidate == CANDIDATES - 1 && self.last_was_long {
            0
        } else {
            TIMEOUTS[candidate % CANDIDATES].into()
        }
    }

    /// Learns from an idle period. `sleep` is the cost of taking the step for a given time, and
    /// `stay` that of not taking it.
    fn observe(&mut self, idle: u32, sleep: impl Fn(u32) -> u32, stay: u32) {
        let cost = |candidate| match self.timeout(candidate) {
            timeout if idle <= timeout => idle + stay,
            timeout => timeout + sleep(idle - timeout),
        };
        let mut values = [0; CANDIDATES];
        for (candidate, (value, &regret)) in values.iter_mut().zip(&self.regrets).enumerate() {
            let faded = u32::from(regret) * idle.min(PAYBACK / 2) / (PAYBACK * 64);
            *value = u32::from(regret) - faded + cost(candidate);
        }
        let mut least = values[usize::from(self.leader) % CANDIDATES];
        for (candidate, &value) in values.iter().enumerate() {
            if value < least {
                (least, self.leader) = (value, candidate as u8);
            }
        }
        let most = 16 * sleep(idle).max(stay).clamp(PAYBACK, 4095);
        for (regret, value) in self.regrets.iter_mut().zip(&values) {
            *regret = (value - least).min(most.max((*regret).into())) as u16;
        }
        self.last_was_long = idle > PAYBACK / 2;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShallowSteps {
    pub steps: [ShallowStep; MAX_SLEEP_STATES - 1],
    /// Their energy, which a sleep into the deepest state includes.
    pub cycles: Ticks,
    /// What they have cost beyond whole ticks, in 256ths.
    pub remainder: u8,
}

impl ShallowSteps {
    pub const NEW: Self = Self {
        steps: [ShallowStep {
            regrets: [0; CANDIDATES],
            unit: Log2::OF_ONE,
            saving: Log2::OF_ONE,
            cycle: Log2::OF_ONE,
            used: false,
            leader: 0,
            last_was_long: false,
        }; MAX_SLEEP_STATES - 1],
        cycles: Ticks::ZERO,
        remainder: 0,
    };

    fn fit(&mut self, model: &Model, cx: &Context<'_>, surcharge: Duration) {
        let device = cx.device();
        self.cycles = Ticks::ZERO;
        let mut next = model.above;
        for (depth, own) in self.steps.iter_mut().enumerate().rev() {
            own.used = next == Some(depth as u8);
            if !own.used {
                continue;
            }
            let picowatts = mean_picowatts(device, depth as u8);
            let step = Step::on_envelope(cx, depth as u8, picowatts, surcharge);
            next = step.above;
            own.saving = step.saving;
            let cycle = match step.above {
                Some(_) => step.cycle,
                None => step.cycle.plus(Log2::of_micros(surcharge)),
            };
            let wait = step.wake + model.picowatts;
            let payback = cycle.plus(wait - step.saving).max(Log2::OF_ONE);
            own.unit = payback - Log2::bits(PAYBACK_BITS);
            own.cycle = cycle;
            if device.deepens_asleep() {
                self.cycles += model.cost_of_energy(cycle + step.saving);
            }
        }
    }

    /// Learns from `gap`, of which the device spent `idle` with nothing pending, and charges it.
    fn add_to_gap(
        &mut self,
        gap: &mut Gap,
        idle: Option<Duration>,
        model: &Model,
        traffic: &Traffic,
        cx: &Context<'_>,
    ) {
        let (device, idle) = (cx.device(), idle.unwrap_or(model.tick.span(gap.idle)));
        let (tail, stay) = (idle.min(device.tail()), idle - device.tail());
        let (tail, micros) = (Log2::of_micros(tail), Log2::of_micros(stay));
        // In 256ths of a tick.
        let cost = |energy: Log2| (energy + Log2::bits(8) - model.tick_energy).value_up_to(1 << 28);
        let (mut energy, mut exit, mut above) = (u32::from(self.remainder), 0, None);

        for (depth, step) in (0..).zip(&mut self.steps).filter(|(_, step)| step.used) {
            let (unit, saving) = (step.unit, step.saving);
            energy += cost(tail + saving);
            if stay.is_zero() {
                continue;
            }
            // What a late wake adds, and a request that comes before the state can be left, as the
            // time in which the step would repay it.
            let ratio = model.picowatts - saving;
            let late = |depth| {
                let slower = device.wake_after(depth, stay).time - wake_time(device, depth);
                let energy = Log2::of(late_energy(device, depth, stay)) + Log2::OF_MILLION;
                (energy - saving).plus(Log2::of_micros(slower) + ratio)
            };
            let stuck = device.sleep_state(depth).entry.time + device.min_time(depth);
            let stuck = |down: Log2| Log2::of_micros(stuck - down.min(micros).micros()) + ratio;
            let in_units = |micros: Log2| (micros - unit).value_up_to(u16::MAX.into());
            let in_micros = |units: u32| Log2::of(units.into()) + unit;

            // A hold shares the cycle among a batch, each of which waits for half of it.
            let (mut cycle, mut held) = (step.cycle, Log2::OF_ZERO);
            if gap.hold > Ticks::ZERO {
                let mean_gap = traffic.mean_gap(model);
                let hold = batch_time(depth, mean_gap, model, cx);
                let hold = Log2::of_micros(hold.min(model.tick.span(gap.hold)));
                cycle = cycle + (mean_gap - mean_gap.plus(hold)).min(Log2::OF_ONE);
                held = hold - Log2::bits(1) + ratio;
            }

            let (idle, timeout) = (in_units(micros).max(1), step.timeout(step.leader.into()));
            let (own_late, late_above) = (late(depth), above.replace(depth).map(late));
            if idle > timeout {
                energy += cost(in_micros(timeout) + saving) + cost(cycle + saving);
                let wake = held.plus(Log2::of_micros(wake_time(device, depth)) + ratio);
                exit = cost(wake.plus(own_late).plus(stuck(in_micros(idle - timeout))) + saving);
            } else {
                energy += cost(micros + saving);
            }
            let shared = in_units(step.cycle).saturating_sub(in_units(cycle) + in_units(held));
            let wake = PAYBACK.saturating_sub(shared) + in_units(own_late);
            let sleep = |down| wake + in_units(stuck(in_micros(down)));
            step.observe(idle, sleep, late_above.map_or(0, in_units));
        }
        // A deep sleep takes the steps on its way down, but waits only for its own wake.
        gap.cycle += Ticks(energy >> 8).max(self.cycles);
        gap.shallow = Ticks((energy + exit) >> 8);
        self.remainder = (energy + exit) as u8;
    }

    /// The step that comes next: `last`, unless a shallower one is due before it.
    fn next(&self, last: Sleep, bound: Bound<'_>, cx: &Context<'_>) -> Sleep {
        let free = cx.empty_since().unwrap_or(cx.now()) + cx.device().tail();
        // A wake to go deeper starts a tail of its own.
        let soonest = match cx.state() {
            State::Idle => cx.now().max(cx.since() + cx.device().tail()),
            _ => cx.now(),
        };
        let mut next = last;
        for (depth, step) in self.steps.iter().enumerate().rev() {
            let depth = depth as u8;
            if step.used && Some(depth) > resting(cx) {
                let timeout = step.unit + Log2::of(step.timeout(step.leader.into()).into());
                let at = free + timeout.micros();
                let mut above = (0..depth).zip(&self.steps).filter(|(_, step)| step.used);
                let at = bound(
                    Sleep { at, depth },
                    above.next_back().map(|(above, _)| above),
                );
                if at.max(soonest) < next.at {
                    next = Sleep { at, depth };
                }
            }
        }
        next
    }
}

fn wake_time(device: &Device, depth: u8) -> Duration {
    device.sleep_state(depth).wake.time
}

/// When to wake from a shallow state for the requests that wait: once an economic batch is due, or
/// their waiting has cost as much as a sleep, or a deeper state would have repaid one.
fn hold(model: &Model, traffic: &Traffic, cx: &Context<'_>) -> Option<Instant> {
    let (device, depth) = (cx.device(), resting(cx)?);
    let patience = sleep_energy(cx, depth) - model.picowatts;
    let filled = batch_time(depth, traffic.mean_gap(model), model, cx);
    let afforded = (patience - Log2::of(cx.pending().into())).micros();
    let deeper = (depth + 1..model.depth.saturating_add(1)).map(|deeper| {
        let spared = mean_picowatts(device, depth).saturating_sub(mean_picowatts(device, deeper));
        (sleep_energy(cx, deeper) - Log2::of(spared)).micros()
    });
    Some(cx.waiting_since()? + deeper.fold(filled.min(afforded), Duration::min))
}

/// The energy that the hold which is beginning will take beyond the last step's, if it runs out.
fn cost_of_hold(model: &Model, traffic: &Traffic, cx: &Context<'_>) -> Ticks {
    let end = Instant::earliest(hold(model, traffic, cx), cx.latest_wake());
    resting(cx).zip(end).map_or(Ticks::ZERO, |(depth, end)| {
        let [drawn, least] = [depth, model.depth].map(|depth| mean_picowatts(cx.device(), depth));
        let excess = Log2::of(drawn.saturating_sub(least));
        model.cost_of_energy(excess + Log2::of_micros(end - cx.now()))
    })
}

/// The state that the device is in, or is entering.
fn resting(cx: &Context<'_>) -> Option<u8> {
    match cx.state() {
        State::Entering(depth) | State::Asleep(depth) => Some(depth),
        _ => None,
    }
}

/// How long the economic batch for the state at `depth` takes to fill.
fn batch_time(depth: u8, mean_gap: Log2, model: &Model, cx: &Context<'_>) -> Duration {
    let patience = sleep_energy(cx, depth) - model.picowatts;
    let doubled = mean_gap + Log2::bits(1);
    (patience + doubled).root().micros() - (doubled + mean_gap).root().micros()
}

/// The picowatt-microseconds of one sleep at `depth`, with its tail and its surcharge.
fn sleep_energy(cx: &Context<'_>, depth: u8) -> Log2 {
    let step = Step::from_idle(cx.device(), depth);
    let awake = cx.device().tail() + surcharge_time(cx);
    step.cycle.plus(Log2::of_micros(awake)) + step.saving
}

/// Where the hardware cannot go deeper asleep, the `next` step begins with a wake. Were the manager
/// then to refuse that step, the device would return to this state and wake again, over and over.
fn wake_to_deepen(next: Sleep, cx: &Context<'_>) -> Option<Instant> {
    // It must not have to idle until the cycle budget allows a sleep: this one, or the next gap's.
    // A budget too small to hold both is risked only in a long silence.
    let period = cx.limits().cycle_period(cx.device());
    let afforded = match period * 2 {
        both if both <= Duration::DAY => cx.now() + (both - cx.cycle_credit()),
        _ => cx.since() + period * 16,
    };
    let (device, at) = (cx.device(), next.at.max(afforded).max(cx.now()));
    let wake = device.wake_after(resting(cx)?, at - cx.since()).time;
    let awake = device.tail().max(cx.limits().min_awake());
    let back = at + wake + awake + device.shortest_sleep(next.depth);
    let fits = cx.expected().is_none_or(|expected| back < expected);
    let may = fits && cx.allows(next.depth) && period <= Duration::DAY;
    (may && !device.deepens_asleep()).then_some(at)
}
