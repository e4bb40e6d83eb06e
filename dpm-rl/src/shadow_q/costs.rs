//! What each way to wait for a request costs: energy, plus waiting at its price.

use super::meter::Wakes;
use super::plan::{NEVER, Plan, Way};
use dpm_traits::math::within;
use dpm_traits::{Context, Device, Duration, MAX_SLEEP_STATES, SleepState, Transition};
use serde::{Deserialize, Serialize};

/// The model of costs. Powers count from the least that the device may draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Costs {
    /// Awake, and then each depth.
    ways: [Way; MAX_SLEEP_STATES + 1],
    /// The way that draws the least.
    frugal: u8,
    /// Whether [`extra`](Self::extra) can be other than zero.
    pub has_extras: bool,
    /// What it costs to keep a request waiting for a second, with those that come just behind it.
    pub delay: f32,
}

impl Costs {
    pub const NONE: Self = Self {
        ways: [Way::FREE; MAX_SLEEP_STATES + 1],
        frugal: 0,
        has_extras: false,
        delay: 0.0,
    };

    pub fn new(price: f32, wakes: &Wakes, cx: &Context<'_>) -> Self {
        let (device, idle) = (cx.device(), cx.device().idle_power().as_watts_f32());
        let (mut costs, mut least) = (Self::NONE, idle);
        (costs.delay, costs.has_extras) = (price * wakes.crowd, !device.is_ideal());
        costs.ways[0].power = idle;
        let surcharge = surcharge(price, idle, cx);

        for (depth, way) in (0..=device.deepest()).zip(&mut costs.ways[1..]) {
            let state = device.sleep_state(depth);
            let wake = wake_joules(state);
            let delay = device.min_time(depth) + state.wake.time;
            let waiting = costs.delay * delay.as_secs_f32() + price * wakes.waiting;
            way.power = state.power.as_watts_f32() + upkeep_watts(device, depth);
            way.enter = state.cycle_energy.as_joules_f32() - wake + surcharge;
            way.leave = wake + waiting;
            way.pass = match device.deepens_asleep() {
                true => -way.enter,
                false => wake + idle * device.tail().as_secs_f32(),
            };
            if !cx.allows(depth) {
                way.enter = NEVER;
            } else if way.power < least {
                (least, costs.frugal) = (way.power, depth.wrapping_add(1));
            }
        }
        let mut lag = wakes.shared;
        for way in costs.ways.iter_mut().take(usize::from(costs.frugal) + 1) {
            way.power -= least;
            way.leave += way.power * core::mem::replace(&mut lag, wakes.lag);
        }
        costs
    }

    /// The ways that are worth a thought: awake, and each depth down to the one that draws least.
    pub fn ways(&self) -> &[Way] {
        self.ways.get(..=self.frugal.into()).unwrap_or_default()
    }

    pub fn way(&self, way: usize) -> &Way {
        self.ways.get(way).unwrap_or(&Way::FREE)
    }

    /// The cost of one sleep in the state that draws least.
    pub fn cycle(&self) -> f32 {
        let way = self.way(self.frugal.into());
        way.enter + way.leave
    }

    /// The payback timeout: it takes each step as soon as that would have paid for itself.
    pub fn payback(&self) -> Plan {
        let (mut plan, mut from) = (Plan::NONE, 0);
        loop {
            let (here, mut next) = (self.way(from), (NEVER, 0));
            for (to, way) in self.ways().iter().enumerate().skip(from + 1) {
                let dearer = here.pass + way.enter + way.leave - here.leave;
                let time = dearer / (here.power - way.power);
                if way.power < here.power && time <= next.0 {
                    next = (time, to);
                }
            }
            let Some(depth) = next.1.checked_sub(1) else {
                return plan;
            };
            (plan, from) = (plan.with(depth, within(next.0, 0.0, NEVER)), next.1);
        }
    }

    /// What leaving `way` costs a real part beyond the usual, `secs` after its entry has ended.
    pub fn extra(&self, way: usize, secs: f32, cx: &Context<'_>) -> f32 {
        let Some(depth) = (way as u8).checked_sub(1) else {
            return 0.0;
        };
        let (device, stay) = (cx.device(), duration(secs));
        let usual = device.sleep_state(depth).wake;
        let beyond_usual = |wake: Transition| {
            let slower = wake.time.saturating_sub(usual.time).as_secs_f32();
            wake.energy.as_joules_f32() - usual.energy.as_joules_f32() + self.delay * slower
        };
        let min_time = device.min_time(depth);
        let mut extra = beyond_usual(device.wake_after(depth, stay.max(min_time)));
        // Whichever wake pays for a refresh, each second asleep brings it nearer.
        if let Some(refresh) = device.refresh(depth) {
            let share = within(secs / refresh.every.as_secs_f32(), 0.0, 1.0);
            extra += share * within(beyond_usual(refresh.wake) - extra, 0.0, NEVER);
        }
        // The way has counted all of a minimum time, and upkeep that never came due.
        extra - self.delay * stay.min(min_time).as_secs_f32()
            + device.upkeep_over(depth, stay).as_joules_f32()
            - upkeep_watts(device, depth) * secs
    }

    /// The part of leaving `depth` after `stay` that is for waiting, and that an early wake saves.
    pub fn wait(&self, depth: u8, stay: Duration, device: &Device) -> f32 {
        let state = device.sleep_state(depth);
        let slower = (device.wake_after(depth, stay).time).saturating_sub(state.wake.time);
        self.way(usize::from(depth) + 1).leave - wake_joules(state)
            + self.delay * (slower.as_secs_f32() - stay.min(device.min_time(depth)).as_secs_f32())
    }

    /// What `plan` costs from the age `from`, awake, until a request comes at the age `until`. Also
    /// returns the way that the request finds.
    pub fn of(&self, plan: &Plan, mut from: f32, until: f32, cx: &Context<'_>) -> (f32, usize) {
        let (mut cost, mut found) = (0.0, 0);
        while let Some((time, depth)) = plan.next(found, from).filter(|step| step.0 < until) {
            let here = self.way(found);
            cost += here.power * (time - from) + here.pass + self.way(depth + 1).enter;
            (from, found) = (time, depth + 1);
        }
        let (way, stay) = (self.way(found), until - from);
        cost += way.power * stay + way.leave;
        if let Some(depth) = found.checked_sub(1) {
            let slept = stay
                - cx.device()
                    .sleep_state(depth as u8)
                    .entry
                    .time
                    .as_secs_f32();
            if slept < 0.0 {
                cost -= (way.power + self.delay) * slept;
            }
            if self.has_extras {
                cost += self.extra(found, within(slept, 0.0, NEVER), cx);
            }
        }
        (cost, found)
    }
}

/// What any sleep costs beyond the device's own figures.
fn surcharge(price: f32, idle_watts: f32, cx: &Context<'_>) -> f32 {
    let (penalty, period) = (cx.wake_penalty(), cx.limits().cycle_period(cx.device()));
    let mut cost = 0.0;
    if penalty != Transition::INSTANT {
        cost += penalty.energy.as_joules_f32() + price * penalty.time.as_secs_f32();
    }
    // Under a cycle budget it spends a token, which is worth less the more are saved.
    if !period.is_zero() {
        let period = period.as_secs_f32();
        let scarcity = period / (period + cx.cycle_credit().as_secs_f32());
        cost += idle_watts * period * scarcity * scarcity;
    }
    cost
}

/// The energy of the usual wake, beyond sleeping for as long.
pub fn wake_joules(state: &SleepState) -> f32 {
    state.wake.energy.as_joules_f32() - state.power.as_watts_f32() * state.wake.time.as_secs_f32()
}

fn upkeep_watts(device: &Device, depth: u8) -> f32 {
    let upkeep = device.upkeep(depth);
    upkeep.map_or(0.0, |upkeep| {
        upkeep.energy.as_joules_f32() / upkeep.every.as_secs_f32()
    })
}

/// `secs`, or zero if that is negative. It errs upward by more than `f32`'s rounding, so that a
/// request which the model takes to be just in time really is.
pub fn duration(secs: f32) -> Duration {
    Duration::from_micros((secs * 1_000_001.0 + 0.99) as u64)
}
