//! How long to keep requests waiting, so that more of them share one wake.
//!
//! A hold is a timeout turned round: pay for the waiting, in the hope that one more request comes.
//! So the same pass times it, over the gaps that have followed such requests.

use super::costs::Costs;
use super::counts::{Counts, RATES};
use super::guard::{Guard, MARGIN};
use super::meter::{Meter, scale};
use super::plan::{NEVER, Plan, Way};
use super::units::{duration, joules, secs};
use dpm_traits::math::within;
use dpm_traits::{Context, Device, Duration, Instant};
use serde::{Deserialize, Serialize};

/// Holds are remembered for batches up to this size, and planned afresh for larger ones.
const KEPT: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holds {
    /// Whether the limits grant a hold, and whether a request has had a deadline.
    pub are_granted: bool,
    pub has_deadlines: bool,
    /// Whether the last request found the device asleep.
    found_asleep: bool,
    /// The gaps that followed such requests.
    pub gaps: Counts,
    /// At each rate, how long to hold one request, two, and so on, where that has been worked out.
    kept: [[f32; KEPT]; RATES],
    /// Holds pay for their waiting from what the requests that join them save.
    guard: Guard,
    /// So many requests are held from one time until the other.
    count: u32,
    since: Instant,
    pub until: Instant,
    /// How long the present hold has lasted, the waiting that it has caused, and the waiting that
    /// would cost a cycle.
    held: f32,
    waited: f32,
    worth: f32,
}

/// What a hold is judged by.
pub struct Terms<'a> {
    pub price: f32,
    pub costs: &'a Costs,
    pub meter: &'a Meter,
    /// The state that the requests wait in.
    pub depth: u8,
}

impl Holds {
    pub const fn new(device: &Device) -> Self {
        Self {
            are_granted: false,
            has_deadlines: false,
            found_asleep: false,
            gaps: Counts::new(scale(device), 3),
            kept: [[NEVER; KEPT]; RATES],
            guard: Guard::NEW,
            count: 0,
            since: Instant::ZERO,
            until: Instant::ZERO,
            held: 0.0,
            waited: 0.0,
            worth: 0.0,
        }
    }

    pub fn are_allowed(&self) -> bool {
        self.are_granted || self.has_deadlines
    }

    pub fn arrive(&mut self, gap: f32, rate: usize, meter: &Meter, cx: &Context<'_>) {
        if core::mem::replace(&mut self.found_asleep, !cx.state().is_awake()) && self.are_allowed()
        {
            self.gaps.add(rate, gap);
            if self.count > 0 {
                let cycles = gap / meter.scale;
                return self
                    .guard
                    .book(within(cycles, 0.0, 2.0 / cx.pending() as f32));
            }
        }
        // The hold has put off the backlog that this request joins.
        self.waited += self.held;
    }

    pub fn forget(&mut self, rate: usize) {
        self.kept[rate % RATES] = [NEVER; KEPT];
    }

    /// Books the hold so far, and ends it.
    pub fn end(&mut self, now: Instant) {
        if self.count > 0 {
            let held = secs(self.until.min(now) - self.since);
            self.held += held;
            self.waited += held * self.count as f32;
        }
        (self.count, self.until) = (0, now);
    }

    /// Settles with the guard, now that the queue is empty.
    pub fn settle(&mut self, now: Instant) {
        self.end(now);
        if self.worth > 0.0 {
            self.guard.book(MARGIN - self.waited / self.worth);
        }
        (self.held, self.waited, self.worth) = (0.0, 0.0, 0.0);
    }

    /// Times the hold of the requests that wait. `beat` is when a timer's request is foreseen.
    pub fn plan(&mut self, terms: &Terms<'_>, beat: Option<(Instant, Instant)>, cx: &Context<'_>) {
        let (now, count) = (cx.now(), cx.pending());
        let never = Instant::from_micros(u64::MAX);
        let latest = cx.latest_wake().unwrap_or(never);
        // A hold that has run out stays so, as a rail may be rising for its wake.
        let is_over = latest <= now || ((self.worth > 0.0 || count > 1) && self.until <= now);
        self.end(now);
        if is_over {
            return;
        }
        self.until = never;
        if terms.price > 0.0 {
            let slot = (count as usize).wrapping_sub(1);
            let lull = match self.kept[terms.meter.rate() % RATES].get(slot) {
                Some(&lull) if lull < NEVER => lull,
                _ => self.lull(count, terms, cx.device()),
            };
            if let Some(kept) = self.kept[terms.meter.rate() % RATES].get_mut(slot) {
                *kept = lull;
            }
            // A hold never costs more than the cycle that it would save.
            self.worth = terms.costs.batch(terms.depth) / terms.price;
            let left = (self.guard.room(1.0) * self.worth - self.waited) / count as f32;
            let until = match beat {
                Some((from, until)) if from < latest.min(now + duration(left)) => until,
                _ => now + duration(within(lull, 0.0, left)),
            };
            (self.count, self.since, self.until) = (count, now, until);
        }
        // A shallow state draws more meanwhile, so wait in it only until a deep sleep would have paid.
        if let [_, shallow @ .., _] = terms.costs.ways()
            && let Some(way) = shallow.get(usize::from(terms.depth))
        {
            self.until = (self.until).min(now + duration(terms.costs.cycle() / way.power));
        }
        if terms.costs.has_extras {
            self.forestall_late_wake(terms, latest, cx);
        }
    }

    /// How long to wait for one more request, while `count` are held.
    pub fn lull(&self, count: u32, terms: &Terms<'_>, device: &Device) -> f32 {
        let (count, idle) = (count as f32, terms.costs.way(0).power);
        let wake = secs(device.sleep_state(terms.depth).wake.time);
        let (cycle, mean_gap) = (terms.costs.batch(terms.depth), terms.meter.mean_gap + 1e-6);
        let batch = count + wake / mean_gap;
        // One more in a batch of n saves 2 / (n + 1) of a cycle, as in the economic batch size. But
        // one that is close behind would only have kept the device idling until it came.
        let prize = 2.0 * cycle / (batch + 1.0);
        // One that would have shared the wake anyway only puts off the next, at the mean cost of time.
        let mean_power = within(cycle / (mean_gap + wake), 0.0, idle);
        let forgone = |_, _, gap: f32| {
            let saved = gap * if gap < wake { mean_power } else { idle };
            if saved < prize { saved } else { prize }
        };
        let holding = Way {
            power: terms.price * count,
            ..Way::FREE
        };
        let bins = self.gaps.bins(terms.meter.rate(), prize / holding.power);
        let (plan, end) = Plan::cheapest(bins, &[holding, Way::FREE], Some(&forgone));
        plan.next(0, 0.0).map_or(end, |step| step.0)
    }

    /// Ends the hold just before the wake gets dearer, if each second asleep then takes less energy.
    fn forestall_late_wake(&mut self, terms: &Terms<'_>, latest: Instant, cx: &Context<'_>) {
        let (device, depth) = (cx.device(), terms.depth);
        let stay = self.until.min(latest) - cx.since();
        let Some(late) = device.late_wakes(depth).find(|late| late.after <= stay) else {
            return;
        };
        let before = cx.since() + (late.after - Duration::from_micros(1));
        let dearer = joules(late.wake.energy) - joules(device.sleep_state(depth).wake.energy);
        if before >= cx.now()
            && dearer > terms.costs.batch(terms.depth) * (secs(stay) / secs(late.after) - 1.0)
        {
            self.until = before;
        }
    }
}
