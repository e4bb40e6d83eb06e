//! A lower bound on any policy's cost, by dynamic programming in linear time.
//!
//! Service is cut out of the time axis, which leaves each request as a point at the idle time that
//! an always-on device has gathered when it serves it. Between points the device idles or sleeps,
//! and a sleep may run past several points, which then wait. The cost of ending a sleep is linear in
//! time, so only a few times can be best: a point, and the earliest and the latest that are allowed.

use super::envelope::{Envelope, OpenSleep, Prefix};
use super::surcharge::Surcharge;
use crate::sim::{Scenario, service_time};
use dpm_traits::{Duration, Instant, MAX_SLEEP_STATES, Priority};
use std::collections::VecDeque;

pub(super) fn cost_j(scenario: &Scenario<'_>, price: f64) -> f64 {
    let Scenario { device, trace, .. } = *scenario;
    let floor_w = device.sleep_state(device.deepest()).power.as_watts();
    let idle_w = device.idle_power().as_watts() - floor_w;
    let surcharges = Vec::from_iter(
        scenario
            .limits
            .allowed_depths(device)
            .map(|depth| Surcharge::new(device, depth)),
    );
    let mut watts = [0.0; MAX_SLEEP_STATES];
    let mut envelopes = Vec::new();
    for (index, depth) in scenario.limits.allowed_depths(device).enumerate() {
        watts[index] = device.sleep_state(depth).power.as_watts() - floor_w;
        // A caller that blocks is only put off by waiting: its next pause is no shorter for it.
        let min_time = device.min_time(depth) * u32::from(!scenario.blocking);
        envelopes.push(Envelope::new(watts[index], price, min_time));
    }
    let mut dues = Dues::new(scenario);

    let (mut best_j, mut arrived, mut work) = (0.0f64, Prefix::default(), Duration::ZERO);
    let (mut last, mut expires) = (Instant::ZERO, Instant::ZERO);
    for (index, request) in trace.requests().enumerate() {
        let now = (request.arrival - work).max(last);
        if now > last {
            // A wake since the last point is followed by idling, or by another sleep. That one is
            // taken to begin from the last point, and is refunded the difference.
            let mut awake_j = best_j + idle_w * (now - last).as_secs_f64();
            let mut before_sleep_j = [best_j; MAX_SLEEP_STATES];
            for envelope in &mut envelopes {
                envelope.advance(now, arrived, |wake, cost_j| {
                    awake_j = awake_j.min(cost_j + idle_w * (now - wake).as_secs_f64());
                    for (least_j, watts) in before_sleep_j.iter_mut().zip(watts) {
                        *least_j = least_j.min(cost_j - watts * (wake - last).as_secs_f64());
                    }
                });
            }
            let began = last + device.tail();
            if began < now {
                let certain_gap = now - (expires.max(last) + device.tail());
                // The envelopes need later sleeps to expire no sooner.
                expires = expires.max(dues.awake_by(index) - work);
                let tail_j = idle_w * device.tail().as_secs_f64();
                for ((envelope, surcharge), before_j) in
                    envelopes.iter_mut().zip(&surcharges).zip(before_sleep_j)
                {
                    let cost_j = before_j + tail_j + surcharge.least_j(certain_gap);
                    let sleep = OpenSleep::new(cost_j, began, arrived, expires);
                    awake_j = awake_j.min(envelope.begin(sleep, now, arrived));
                }
            }
            (best_j, last) = (awake_j, now);
        }
        arrived = arrived.and(now);
        if !scenario.blocking {
            work += service_time(scenario.trace, index, device);
        }
    }
    let unfinished = envelopes.iter().map(|each| each.outlasting_j(arrived));
    unfinished.fold(best_j, f64::min).max(0.0)
}

/// The times by which the limits and the deadlines have the device awake.
struct Dues<'a> {
    scenario: Scenario<'a>,
    /// The longest wait until awake of a request that is not held, and of one that is.
    forced: Duration,
    held: Duration,
    /// Of the requests before `unread`, each that is due sooner than all later ones.
    soonest: VecDeque<(usize, Instant)>,
    unread: usize,
}

impl<'a> Dues<'a> {
    fn new(scenario: &Scenario<'a>) -> Self {
        let Scenario { device, limits, .. } = *scenario;
        let (mut forced, mut held) = (Duration::ZERO, Duration::ZERO);
        for depth in scenario.limits.allowed_depths(device) {
            let state = device.sleep_state(depth);
            let settling = state.entry.time + device.min_time(depth);
            let wake = device.dearest_wake(depth).time;
            forced = forced.max(settling + wake);
            held = held.max(settling.max(limits.hold_in(state)) + wake);
        }
        Self {
            scenario: *scenario,
            forced,
            held,
            soonest: VecDeque::new(),
            unread: 0,
        }
    }

    /// The latest end of a sleep in which `first` is the oldest request. `first` must not fall.
    fn awake_by(&mut self, first: usize) -> Instant {
        let trace = self.scenario.trace;
        if self.scenario.blocking {
            return trace.arrivals()[first];
        }
        if !trace.has_deadlines() && !trace.has_urgent() {
            return self.due(first);
        }
        while self.soonest.front().is_some_and(|due| due.0 < first) {
            self.soonest.pop_front();
        }
        self.unread = self.unread.max(first);
        while let Some(&arrival) = trace.arrivals().get(self.unread)
            && self.soonest.front().is_none_or(|due| arrival < due.1)
        {
            let due = self.due(self.unread);
            while self.soonest.back().is_some_and(|older| older.1 >= due) {
                self.soonest.pop_back();
            }
            self.soonest.push_back((self.unread, due));
            self.unread += 1;
        }
        self.soonest[0].1
    }

    fn due(&self, index: usize) -> Instant {
        let trace = self.scenario.trace;
        let demand = trace.demand(index);
        let wait = match demand.deadline {
            _ if demand.priority == Priority::Urgent => self.forced,
            Some(deadline) => deadline.max(self.forced),
            None => self.held,
        };
        trace.arrivals()[index] + wait
    }
}
