//! The learner. It knows only a price.

use super::costs::Costs;
use super::counts::{Counts, RATES};
use super::forecaster::Forecaster;
use super::guard::{Guard, MARGIN};
use super::holds::{Holds, Terms};
use super::meter::{Meter, Wakes};
use super::plan::{NEVER, Plan};
use super::units::{duration, joules, secs};
use dpm_traits::math::within;
use dpm_traits::{Context, Device, Duration, Event, Instant, Sleep, State};
use serde::{Deserialize, Serialize};

/// A plan is kept for at most this many arrivals.
const PLAN_LIFE: u32 = 32;

/// Each bounce doubles the least timeout, up to 2^this break-even times.
const MOST_BOUNCES: u8 = 9;

/// What is known of one rate of traffic, beyond its counts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Rate {
    wakes: Wakes,
    plan: Plan,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learner<F> {
    /// Whether it has had an event, and so has a plan.
    pub has_started: bool,
    /// Whether another request came well before the last announced event.
    was_forestalled: bool,
    /// Whether the last request came just after the last change of state.
    came_soon: bool,
    /// Whether the price changed during a hold, and the plan is yet to follow.
    is_plan_stale: bool,
    /// How often the device has lately woken by itself as soon as it slept. The sleep may be what
    /// causes that wake, which no count can show.
    bounces: u8,
    /// How many more arrivals each rate's plan is good for.
    arrivals_left: [u8; RATES],

    /// What `costs` were worked out for: a rate, the savings of a cycle budget, and a price.
    rate: u8,
    tokens: u8,
    pub price: f32,
    pub costs: Costs,
    payback: Plan,
    /// The plan of the present idle period, as far as the guard allows it.
    pub plan: Plan,
    pub guard: Guard,

    pub meter: Meter,
    pub holds: Holds,
    pub idle_times: Counts,
    rates: [Rate; RATES],
    pub forecast: F,
}

impl<F: Forecaster> Learner<F> {
    pub const fn new(device: &Device, price: f32, forecast: F) -> Self {
        // The bins must suit the first state, and still reach well past the last one's payback.
        let (first, last) = (
            device.sleep_state(0).break_even.as_micros(),
            device.break_even().as_micros(),
        );
        let scale = Duration::from_micros(if first > last / 256 {
            first
        } else {
            last / 256
        });
        Self {
            has_started: false,
            was_forestalled: false,
            came_soon: false,
            is_plan_stale: false,
            bounces: 0,
            arrivals_left: [0; RATES],
            rate: 0,
            tokens: 0,
            price,
            costs: Costs::NONE,
            payback: Plan::NONE,
            plan: Plan::NONE,
            guard: Guard::NEW,
            meter: Meter::new(device),
            holds: Holds::new(device),
            idle_times: Counts::new(scale, 5),
            rates: [Rate {
                wakes: Wakes::NONE,
                plan: Plan::NONE,
            }; RATES],
            forecast,
        }
    }

    /// Learns from `event`, which may have brought the governor to a `new_price`. A pass over the
    /// counts is long, and interrupts may be masked, so a new price adds no second one.
    pub fn on_event(&mut self, event: Event, new_price: Option<f32>, cx: &Context<'_>) {
        if !self.has_started {
            self.start(cx);
        }
        match event {
            Event::Demand(demand) => self.holds.has_deadlines |= demand.deadline.is_some(),
            Event::Arrival { idle, .. } => self.arrive(idle, cx),
            Event::Served { count, took } => self.meter.served(count, took),
            Event::Awake { took } => {
                self.meter.awake(cx);
                if self.is_plan_stale {
                    self.replan(cx);
                }
                if took.is_none() && self.came_soon {
                    // The arrival that stood for this wake has taken one off.
                    self.bounces = self.bounces.saturating_add(2).min(MOST_BOUNCES);
                }
            }
            Event::Failed(_) => self.meter.disregard_wake(),
            Event::LimitsChanged => {
                if !cx.state().is_awake() {
                    self.meter.disregard_wake();
                }
                self.replan(cx);
            }
            _ => {}
        }
        self.forecast.observe(event, &self.costs, &self.plan, cx);
        match event {
            Event::Served { .. } | Event::Withdrawn if cx.pending() == 0 => {
                let rate = self.end_busy(cx);
                match new_price {
                    Some(_) => self.rate = rate as u8,
                    None => self.plan_idle(rate, cx),
                }
            }
            Event::Arrival { .. } | Event::Withdrawn | Event::Waking if new_price.is_none() => {
                self.plan_hold(cx)
            }
            _ => {}
        }
        if let Some(price) = new_price {
            self.set_price(price, cx);
        }
    }

    pub fn start(&mut self, cx: &Context<'_>) {
        self.has_started = true;
        self.meter.start(cx);
        self.replan(cx);
    }

    /// Drops the counts and the plans, for a migration to put others in their place.
    pub fn forget(&mut self) {
        self.idle_times.clear();
        self.holds.gaps.clear();
        self.has_started = false;
    }

    pub fn set_price(&mut self, price: f32, cx: &Context<'_>) {
        if price == self.price {
            return;
        }
        // Holds at the old price say little of those at a very different one.
        if self.holds.are_allowed() {
            let likeness = if price < self.price {
                price / self.price
            } else {
                self.price / price
            };
            self.rates
                .iter_mut()
                .for_each(|rate| rate.wakes.fade(likeness));
        }
        self.price = price;
        if !self.has_started {
            return;
        }
        if self.holding_at(cx).is_none() {
            return self.replan(cx);
        }
        // Only the hold cannot wait for the wake.
        (self.is_plan_stale, self.arrivals_left) = (true, [0; RATES]);
        self.update_costs(cx);
        self.holds.forget(self.meter.rate());
        self.plan_hold(cx);
    }

    #[inline(never)] // Or every event would pay to save its registers.
    fn arrive(&mut self, idle: Option<Duration>, cx: &Context<'_>) {
        if let Some(idle) = idle {
            self.end_idle(idle, cx);
        }
        let rate = self.meter.rate();
        let gap = self.meter.arrive(idle.is_some(), cx);
        self.holds.arrive(gap, rate, &self.meter, cx);
        self.arrivals_left[rate] = self.arrivals_left[rate].saturating_sub(1);
    }

    /// Counts an idle period, and settles with the guard.
    fn end_idle(&mut self, idle: Duration, cx: &Context<'_>) {
        let (device, now, announced) = (cx.device(), cx.now(), cx.last_expected());
        self.came_soon = now - cx.since() < device.break_even();
        self.bounces = self.bounces.saturating_sub(1);
        if announced > now - idle {
            self.was_forestalled = now + Duration::from_micros(idle.as_micros() / 8) < announced;
            // The caller foretold this period, so it says nothing of those that are not foretold.
            if !self.was_forestalled {
                return;
            }
        }
        if idle <= device.tail() {
            return;
        }
        let idle = idle - device.tail();
        let (time, costs) = (secs(idle), &self.costs);
        self.idle_times.add(self.rate.into(), time);

        let mut own = costs.of(&self.plan, 0.0, time, device).0;
        if let Some(cost) = self.forecast.settle(now - idle, own, costs, &self.plan, cx)
            && self.guard.affords_sleep()
        {
            own = cost;
        }
        let earned = (1.0 + MARGIN) * costs.of(&self.payback, 0.0, time, device).0;
        if costs.cycle() > 0.0 {
            self.guard.book((earned - own) / costs.cycle());
        }
    }

    /// Learns what the last wake cost, and returns the rate of the idle period that begins.
    fn end_busy(&mut self, cx: &Context<'_>) -> usize {
        self.holds.settle(cx.now());
        if let Some(wake) = self.meter.end_busy(cx) {
            self.rates[usize::from(self.rate) % RATES].wakes.add(&wake);
        }
        self.meter.rate()
    }

    fn plan_idle(&mut self, rate: usize, cx: &Context<'_>) {
        if tokens(cx) != self.tokens {
            self.arrivals_left = [0; RATES];
        }
        if rate != usize::from(self.rate) || self.arrivals_left[rate] == 0 {
            self.rate = rate as u8;
            self.review(cx);
        }
        let Rate { wakes, mut plan } = self.rates[rate];
        // Only a sleep can show what holds would save, so it tries one at each rate. The hold may be
        // long, and a device goes no deeper meanwhile.
        if self.holds.are_allowed() && wakes.weight == 0.0 && self.price < self.costs.way(0).power {
            plan = self.costs.frugal_at_once();
        }
        self.plan = self.guarded(plan);
    }

    fn guarded(&self, plan: Plan) -> Plan {
        match self.guard.is_ample() {
            true => plan,
            false => self.guard.bound(plan, &self.payback, &self.costs),
        }
    }

    /// Plans afresh, perhaps in the middle of an idle period or a hold.
    fn replan(&mut self, cx: &Context<'_>) {
        self.holds.are_granted = !cx.limits().hold().is_zero();
        (self.is_plan_stale, self.arrivals_left) = (false, [0; RATES]);
        self.review(cx);
        let mut plan = self.guarded(self.rates[usize::from(self.rate) % RATES].plan);
        // A step that is due is still taken, as the device may have been woken for it.
        let age = age(cx);
        if let Some((_, depth)) = self.plan.next(0, age).filter(|step| step.0 <= age)
            && age > 0.0
            && cx.allows(depth as u8)
        {
            plan = plan.with(depth, age).in_order();
        }
        self.plan = plan;
        self.plan_hold(cx);
    }

    fn update_costs(&mut self, cx: &Context<'_>) {
        let rate = usize::from(self.rate) % RATES;
        self.tokens = tokens(cx);
        self.costs.update(self.price, &self.rates[rate].wakes, cx);
        self.payback = self.costs.payback();
    }

    /// Works out the costs at the present rate, and its plan if that is due.
    fn review(&mut self, cx: &Context<'_>) {
        let rate = usize::from(self.rate) % RATES;
        self.update_costs(cx);
        if self.arrivals_left[rate] > 0 {
            return;
        }
        let (costs, first) = (&self.costs, self.payback.next(0, 0.0));
        let bins = self.idle_times.bins(rate, first.map_or(0.0, |step| step.0));
        let extra = |way, from, until| costs.extra(way, until - from, cx.device());
        let (mut plan, end) =
            Plan::cheapest(bins, costs.ways(), costs.has_extras.then_some(&extra));
        // Beyond all that has been counted, go on as the payback timeout does.
        let steps = plan.0.iter_mut().zip(&self.payback.0).rev();
        for (time, &payback) in steps.take_while(|(time, _)| **time == NEVER) {
            *time = within(payback, end, NEVER);
        }
        let total = self.idle_times.total(rate);
        let plan = if total > 0 { plan } else { self.payback };
        self.rates[rate].plan = Guard::AMPLE.bound(plan, &self.payback, &self.costs);
        self.arrivals_left[rate] = (total / 4).clamp(1, PLAN_LIFE) as u8;
        self.holds.forget(rate);
    }

    /// The depth at which requests wait, if they may be held.
    fn holding_at(&self, cx: &Context<'_>) -> Option<u8> {
        match cx.state() {
            State::Entering(depth) | State::Asleep(depth) => {
                (cx.pending() > 0 && self.holds.are_allowed()).then_some(depth)
            }
            _ => None,
        }
    }

    fn plan_hold(&mut self, cx: &Context<'_>) {
        let Some(depth) = self.holding_at(cx) else {
            return self.holds.end(cx.now());
        };
        let terms = Terms {
            price: self.price,
            costs: &self.costs,
            meter: &self.meter,
            depth,
        };
        self.holds.plan(&terms, self.forecast.next_beat(), cx);
    }

    /// The next step down.
    pub fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        if !self.has_started {
            let mut costs = Costs::NONE;
            costs.update(self.price, &Wakes::NONE, cx);
            return self.step(&costs.payback(), &costs, cx);
        }
        self.step(&self.plan, &self.costs, cx)
    }

    fn step(&self, plan: &Plan, costs: &Costs, cx: &Context<'_>) -> Option<Sleep> {
        let (device, now) = (cx.device(), cx.now());
        let way = match cx.state() {
            State::Entering(depth) | State::Asleep(depth) => usize::from(depth) + 1,
            _ => 0,
        };
        let start = cx.empty_since().unwrap_or(now) + device.tail();
        let (time, depth) = plan.next(way, age(cx))?;
        let (mut at, depth) = (start + duration(time), depth as u8);
        if let Some(event) = cx.expected().filter(|_| !self.was_forestalled) {
            match best_until(event, costs, cx) {
                Some(depth) if way == 0 => return Some(Sleep { at: now, depth }),
                _ => at = at.max(event),
            }
        } else if way == 0 {
            if self.guard.affords_sleep() {
                at = self
                    .forecast
                    .sleep(cx.since() + device.tail())
                    .unwrap_or(at);
            }
            if self.bounces > 2 {
                at = at.max(start + device.break_even() * (1 << self.bounces.min(MOST_BOUNCES)));
            }
        }
        Some(Sleep { at, depth })
    }

    pub fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        if cx.pending() > 0 {
            return Some(self.holds.until);
        }
        let device = cx.device();
        let mut at = self.early_wake(cx);
        if device.deepest() > 0 && !device.deepens_asleep() && cx.expected().is_none() {
            at = Instant::earliest(at, self.sleep(cx).map(|deeper| deeper.at));
        }
        // With no token for the next sleep, the device would only idle.
        let period = cx.limits().cycle_period(device);
        at.map(|at| at.max(cx.now() + period.saturating_sub(cx.cycle_credit())))
    }

    /// When the forecast wakes the device for a timer.
    fn early_wake(&self, cx: &Context<'_>) -> Option<Instant> {
        let at = self.forecast.wake(cx)?;
        let has_token =
            cx.limits().cycle_period(cx.device()) <= cx.cycle_credit() + (at - cx.now());
        (has_token && self.guard.affords_sleep() && self.price > 0.0).then_some(at)
    }
}

/// The depth that costs least until an announced `event`. Nobody waits, as the manager wakes in time.
fn best_until(event: Instant, costs: &Costs, cx: &Context<'_>) -> Option<u8> {
    let (device, mut best) = (cx.device(), None);
    let gap = event - cx.now().max(cx.since() + device.tail());
    let mut least = costs.way(0).power * secs(gap);
    for (index, way) in costs.ways().iter().enumerate().skip(1) {
        let depth = (index - 1) as u8;
        let cost = way.enter + way.power * secs(gap) + joules(device.wake_after(depth, gap).energy);
        if cost < least && device.shortest_sleep(depth) < gap {
            (least, best) = (cost, Some(depth));
        }
    }
    best
}

/// The idle time at which a tail would end that began with the present state.
fn age(cx: &Context<'_>) -> f32 {
    match cx.empty_since() {
        Some(since) if cx.since() > since => secs(cx.since() - since),
        _ => 0.0,
    }
}

/// The order of magnitude of a cycle budget's savings.
fn tokens(cx: &Context<'_>) -> u8 {
    match cx.limits().cycle_period(cx.device()) {
        Duration::ZERO => 0,
        period => (period + cx.cycle_credit()).as_micros().leading_zeros() as u8,
    }
}
