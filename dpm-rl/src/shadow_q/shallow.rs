//! The steps above the last, on a device with several sleep states.
//!
//! Their times can be far shorter than a tick, so each step counts in a unit of its own.

use super::log2::Log2;
use super::model::Model;
use super::quirks::late_energy;
use super::rules::shadow::Gap;
use super::step::{Step, mean_picowatts};
use super::ticks::Ticks;
use super::traffic::Traffic;
use dpm_traits::{Context, Device, Duration, Instant, MAX_SLEEP_STATES, Sleep, State};
use serde::{Deserialize, Serialize};

/// Moves a step's time as the goal demands.
pub type Bound<'a> = &'a dyn Fn(Sleep) -> Instant;

#[derive(Debug)]
pub struct Code {
    pub last_step: fn(&Device, u8, Duration) -> Step,
    pub fit: fn(&mut ShallowSteps, &Model, &Device, Duration),
    pub add_to_gap: fn(&mut ShallowSteps, &mut Gap, Option<Duration>, &Model, &Device),
    pub next: fn(&ShallowSteps, Sleep, Bound<'_>, &Context<'_>) -> Sleep,
    pub hold: fn(&Model, &Traffic, &Context<'_>) -> Option<Instant>,
    pub wake_to_deepen: fn(Sleep, &Context<'_>) -> Option<Instant>,
}

pub static CODE: Code = Code {
    last_step: Step::last,
    fit: ShallowSteps::fit,
    add_to_gap: ShallowSteps::add_to_gap,
    next: ShallowSteps::next,
    hold,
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

    /// Learns from an idle period, and returns what it cost. `sleep` is the cost of taking the step
    /// for a given time.
    fn observe(&mut self, idle: u32, sleep: impl Fn(u32) -> u32) -> u32 {
        let cost = |candidate| match self.timeout(candidate) {
            timeout if idle <= timeout => idle,
            timeout => timeout + sleep(idle - timeout),
        };
        let spent = cost(self.leader.into());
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
        let most = 16 * sleep(idle).clamp(PAYBACK, 4095);
        for (regret, value) in self.regrets.iter_mut().zip(&values) {
            *regret = (value - least).min(most.max((*regret).into())) as u16;
        }
        self.last_was_long = idle > PAYBACK / 2;
        spent
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShallowSteps {
    pub steps: [ShallowStep; MAX_SLEEP_STATES - 1],
    /// Their energy, which a sleep into the deepest state includes.
    pub cycles: Ticks,
    /// The cost of one request's wait for their wakes.
    pub wakes: Ticks,
    /// What they have cost beyond whole ticks, in 256ths.
    pub remainder: u8,
}

impl ShallowSteps {
    pub const NEW: Self = Self {
        steps: [ShallowStep {
            regrets: [0; CANDIDATES],
            unit: Log2::OF_ONE,
            saving: Log2::OF_ONE,
            used: false,
            leader: 0,
            last_was_long: false,
        }; MAX_SLEEP_STATES - 1],
        cycles: Ticks::ZERO,
        wakes: Ticks::ZERO,
        remainder: 0,
    };

    fn fit(&mut self, model: &Model, device: &Device, surcharge: Duration) {
        (self.cycles, self.wakes) = (Ticks::ZERO, Ticks::ZERO);
        let mut next = model.above;
        for (depth, own) in self.steps.iter_mut().enumerate().rev() {
            own.used = next == Some(depth as u8);
            if !own.used {
                continue;
            }
            let picowatts = mean_picowatts(device, depth as u8);
            let step = Step::on_envelope(device, depth as u8, picowatts, surcharge);
            next = step.above;
            own.saving = step.saving;
            let cycle = match step.above {
                Some(_) => step.cycle,
                None => step.cycle.plus(Log2::of_micros(surcharge)),
            };
            let wait = step.wake + model.picowatts;
            let payback = cycle.plus(wait - step.saving).max(Log2::OF_ONE);
            own.unit = payback - Log2::bits(PAYBACK_BITS);
            self.wakes += model.cost_of_energy(wait);
            if device.deepens_asleep() {
                self.cycles += model.cost_of_energy(cycle + step.saving);
            }
        }
    }

    /// Learns from an idle period, and returns what the steps cost in it.
    fn observe(&mut self, idle: Duration, model: &Model, device: &Device) -> Ticks {
        let (tail, stay) = (idle.min(device.tail()), idle - device.tail());
        let (tail, micros) = (Log2::of_micros(tail), Log2::of_micros(stay));
        let in_256ths = Log2::bits(8) - model.tick_energy;
        let (mut cost, mut above) = (u32::from(self.remainder), None);
        for (depth, step) in (0..).zip(&mut self.steps).filter(|(_, step)| step.used) {
            let (unit, saving, price) = (step.unit, step.saving, model.picowatts);
            let in_units = |micros: Log2| (micros - unit).value_up_to(u16::MAX.into());
            let late = |depth| {
                let usual = device.sleep_state(depth).wake.time;
                let slower = Log2::of_micros(device.wake_after(depth, stay).time - usual);
                let energy = Log2::of(late_energy(device, depth, stay)) + Log2::OF_MILLION;
                in_units((energy - saving).plus(slower + price - saving))
            };
            let stuck = device.sleep_state(depth).entry.time + device.min_time(depth);
            let wake = (PAYBACK + late(depth)).saturating_sub(above.replace(depth).map_or(0, late));
            let sleep = |down: u32| {
                // A request that comes too soon waits until the state can be left.
                let down = (Log2::of(down.into()) + unit).min(micros);
                wake + in_units(Log2::of_micros(stuck - down.micros()) + price - saving)
            };
            let mut spent = tail;
            if !stay.is_zero() {
                let units = step.observe(in_units(micros).max(1), sleep);
                spent = tail.plus(Log2::of(units.into()) + unit);
            }
            cost += (spent + step.saving + in_256ths).value_up_to(1 << 30);
        }
        self.remainder = cost as u8;
        Ticks(cost >> 8)
    }

    /// Learns from `gap`, of which the device spent `idle` with nothing pending, and charges it.
    fn add_to_gap(
        &mut self,
        gap: &mut Gap,
        idle: Option<Duration>,
        model: &Model,
        device: &Device,
    ) {
        let idle = idle.unwrap_or(model.tick.span(gap.idle));
        if !idle.is_zero() {
            gap.shallow = self.observe(idle, model, device);
        }
        // A deep sleep takes the steps on its way down, but waits only for its own wake.
        gap.cycle += (gap.shallow - self.wakes).max(self.cycles);
    }

    /// The step that comes next: `last`, unless a shallower one is due before it.
    fn next(&self, last: Sleep, bound: Bound<'_>, cx: &Context<'_>) -> Sleep {
        let free = cx.empty_since().unwrap_or(cx.now()) + cx.device().tail();
        let resting = match cx.state() {
            State::Asleep(depth) => Some(depth),
            _ => None,
        };
        let mut next = last;
        for (depth, step) in self.steps.iter().enumerate().rev() {
            let depth = depth as u8;
            if step.used && Some(depth) > resting {
                let timeout = step.unit + Log2::of(step.timeout(step.leader.into()).into());
                let at = free + timeout.micros();
                let at = bound(Sleep { at, depth });
                if at.max(cx.now()).max(free) < next.at {
                    next = Sleep { at, depth };
                }
            }
        }
        next
    }
}

/// When to wake from a shallow state for the requests that wait: once an economic batch is due, or
/// their waiting has cost as much as a sleep.
fn hold(model: &Model, traffic: &Traffic, cx: &Context<'_>) -> Option<Instant> {
    let (device, State::Asleep(depth)) = (cx.device(), cx.state()) else {
        return None;
    };
    let step = Step::from_idle(device, depth);
    let sleep = step.cycle.plus(Log2::of_micros(device.tail())) + step.saving;
    let patience = sleep - model.picowatts;
    let span = Log2::of(u64::from(traffic.span.0) + 1) + Log2::bits(model.tick.bits());
    let gap = span - Log2::of(traffic.requests.into());

    let filled = (patience + gap + Log2::bits(1)).root().micros() - (gap + Log2(1 << 15)).micros();
    let afforded = (patience - Log2::of(cx.pending().into())).micros();
    Some(cx.waiting_since()? + filled.min(afforded))
}

/// Where the hardware cannot go deeper asleep, the `next` step begins with a wake.
fn wake_to_deepen(next: Sleep, cx: &Context<'_>) -> Option<Instant> {
    // It must not wake only to idle until the cycle budget allows the next sleep.
    let period = cx.limits().cycle_period(cx.device());
    let afforded = cx.now() + (period - cx.cycle_credit());
    let may = cx.deepest_allowed() >= Some(next.depth) && period <= Duration::DAY;
    (may && !cx.device().deepens_asleep()).then(|| next.at.max(afforded))
}
