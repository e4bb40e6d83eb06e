//! What each way to wait for a request costs: energy, plus waiting at its price.

use super::meter::Wakes;
use super::plan::{NEVER, Plan, Way};
use super::units::{duration, joules, secs, watts};
use dpm_traits::math::within;
use dpm_traits::{Context, Device, Duration, MAX_SLEEP_STATES, SleepState, Transition};
use serde::{Deserialize, Serialize};

/// The model of costs. Powers count from the least that the device may draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Costs {
    /// Awake, and then each depth.
    ways: [Way; MAX_SLEEP_STATES + 1],
    /// For each depth: a sleep, its wake and its tail, which a batch pays once for all its requests.
    batches: [f32; MAX_SLEEP_STATES],
    /// A request that comes later than this after a step finds the entry over.
    longest_entry: f32,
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
        batches: [0.0; MAX_SLEEP_STATES],
        longest_entry: 0.0,
        frugal: 0,
        has_extras: false,
        delay: 0.0,
    };

    /// Works them out afresh.
    pub fn update(&mut self, price: f32, wakes: &Wakes, cx: &Context<'_>) {
        let (device, idle) = (cx.device(), watts(cx.device().idle_power()));
        let (mut least, mut longest_entry) = (idle, Duration::ZERO);
        let tail = idle * secs(device.tail());
        (self.frugal, self.has_extras, self.delay) = (0, false, price * wakes.crowd);
        (self.ways[0].power, self.ways[0].leave) = (idle, 0.0);
        let surcharge = surcharge(price, idle, cx);

        for (depth, way) in (0..=device.deepest()).zip(&mut self.ways[1..]) {
            let state = device.sleep_state(depth);
            let wake = wake_joules(state);
            let delay = device.min_time(depth) + state.wake.time;
            let waiting = self.delay * secs(delay) + price * wakes.waiting;
            way.power = watts(state.power);
            if let Some(upkeep) = device.upkeep(depth) {
                way.power += joules(upkeep.energy) / secs(upkeep.every);
            }
            self.has_extras |= device.dearest_wake(depth) != state.wake || delay != state.wake.time;
            way.enter = joules(state.cycle_energy) - wake + surcharge;
            way.leave = wake + waiting;
            way.pass = if device.deepens_asleep() {
                -way.enter
            } else {
                wake + tail
            };
            self.batches[usize::from(depth) % MAX_SLEEP_STATES] = way.enter + wake + tail;
            longest_entry = longest_entry.max(state.entry.time);
            if !cx.allows(depth) {
                way.enter = NEVER;
            } else if way.power < least {
                (least, self.frugal) = (way.power, depth.wrapping_add(1));
            }
        }
        self.longest_entry = secs(longest_entry);
        // While work is put off, a sleeping device goes on drawing, and an awake one would have idled.
        let mut lag = wakes.shared;
        for way in self.ways.iter_mut().take(usize::from(self.frugal) + 1) {
            way.power -= least;
            way.leave += way.power * core::mem::replace(&mut lag, wakes.lag);
        }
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

    /// What a batch that waits at `depth` pays once for all its requests.
    pub fn batch(&self, depth: u8) -> f32 {
        self.batches[usize::from(depth) % MAX_SLEEP_STATES]
    }

    /// The plan that goes at once to the state that draws least.
    pub fn frugal_at_once(&self) -> Plan {
        let depth = self.frugal.checked_sub(1);
        depth.map_or(Plan::NONE, |depth| Plan::NONE.with(depth.into(), 0.0))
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
                return plan.in_order();
            };
            (plan, from) = (plan.with(depth, within(next.0, 0.0, NEVER)), next.1);
        }
    }

    /// What leaving `way` costs a real part beyond the usual, `slept` after its entry has ended.
    pub fn extra(&self, way: usize, slept: f32, device: &Device) -> f32 {
        let Some(depth) = (way as u8).checked_sub(1) else {
            return 0.0;
        };
        let cost = |wake: Transition| joules(wake.energy) + self.delay * secs(wake.time);
        let min_time = device.min_time(depth);
        let mut wake = cost(device.wake_after(depth, duration(slept).max(min_time)));
        // Whichever wake pays for a refresh, each second asleep brings it nearer.
        if let Some(refresh) = device.refresh(depth) {
            let share = within(slept / secs(refresh.every), 0.0, 1.0);
            wake += share * within(cost(refresh.wake) - wake, 0.0, NEVER);
        }
        // The way has counted a wait for all of the minimum time.
        wake - cost(device.sleep_state(depth).wake)
            - self.delay * within(slept, 0.0, secs(min_time))
    }

    /// What `plan` costs from the age `from`, awake, until a request comes at the age `until`. Also
    /// returns the way that the request finds.
    pub fn of(&self, plan: &Plan, mut from: f32, until: f32, device: &Device) -> (f32, usize) {
        let (mut cost, mut found) = (0.0, 0);
        for depth in 0..MAX_SLEEP_STATES.min(self.frugal.into()) {
            let (time, here) = (plan.0[depth], self.way(found));
            if time < until {
                cost += here.power * (time - from) + here.pass + self.ways[depth + 1].enter;
                (from, found) = (time, depth + 1);
            }
        }
        let (way, stay) = (self.way(found), until - from);
        cost += way.power * stay + way.leave;
        if let Some(depth) = found.checked_sub(1)
            && (self.has_extras || stay < self.longest_entry)
        {
            let slept = stay - secs(device.sleep_state(depth as u8).entry.time);
            if slept < 0.0 {
                cost -= (way.power + self.delay) * slept;
            }
            if self.has_extras {
                cost += self.extra(found, within(slept, 0.0, NEVER), device);
            }
        }
        (cost, found)
    }
}

/// What any sleep costs beyond the device's own figures.
fn surcharge(price: f32, idle_watts: f32, cx: &Context<'_>) -> f32 {
    let (penalty, period) = (cx.wake_penalty(), cx.limits().cycle_period(cx.device()));
    let mut cost = joules(penalty.energy) + price * secs(penalty.time);
    // Under a cycle budget it spends a token, which is worth less the more are saved.
    if !period.is_zero() {
        let period = secs(period);
        let scarcity = period / (period + secs(cx.cycle_credit()));
        cost += idle_watts * period * scarcity * scarcity;
    }
    cost
}

/// The energy of the usual wake, beyond sleeping for as long.
pub fn wake_joules(state: &SleepState) -> f32 {
    joules(state.wake.energy) - watts(state.power) * secs(state.wake.time)
}
