//! A manager, and a device that obeys it in the stated times, for tests that act as they go.

use crate::*;
use dpm_rl::{Command, Device, PowerManager, State};

pub struct Rig<'a, P = ShadowQ> {
    pub manager: PowerManager<P, &'a Device>,
    pub now: Instant,
    /// How long the wake in progress takes.
    wake: Duration,
}

impl<'a> Rig<'a> {
    pub fn at_price(device: &'a Device, price: f64, limits: Limits) -> Self {
        Self::new(
            device,
            ShadowQ::new(device, Goal::price(price).unwrap()),
            limits,
        )
    }

    pub fn explain(&self) -> Explanation {
        self.manager.policy().explain(&self.manager.context())
    }
}

impl<'a, P: Policy> Rig<'a, P> {
    pub fn new(device: &'a Device, policy: P, limits: Limits) -> Self {
        let (now, wake) = (Instant::ZERO, Duration::ZERO);
        let manager = PowerManager::new(device, policy, now).with_limits(limits);
        Self { manager, now, wake }
    }

    /// Runs for `span`, or until `is_done`.
    pub fn run_until(
        &mut self,
        span: Duration,
        is_done: impl Fn(&PowerManager<P, &Device>) -> bool,
    ) {
        let (manager, end) = (&mut self.manager, self.now + span);
        while !is_done(manager) {
            let (device, state, since) =
                (manager.device(), manager.state(), manager.context().since());
            let next = match state {
                State::Busy => Some(since + device.service_time()),
                State::Entering(depth) => Some(since + device.sleep_state(depth).entry.time),
                State::Waking(_) => Some(since + self.wake),
                _ => manager.poll_at(),
            };
            let Some(next) = next.filter(|&next| next < end) else {
                self.now = end;
                return manager.advance(end);
            };
            self.now = next.max(self.now);
            if let State::Asleep(depth) = state {
                self.wake = device.wake_after(depth, self.now - since).time;
            }
            match state {
                State::Busy => manager.served(self.now),
                State::Entering(_) => manager.asleep(self.now),
                State::Waking(_) => manager.awake(self.now),
                _ => _ = manager.poll(self.now) as Option<Command>,
            }
        }
    }

    pub fn run(&mut self, span_secs: f64) {
        self.run_until(secs(span_secs), |_| false);
    }

    /// Pauses, asks, and waits for the answer. Returns the state that the request found.
    pub fn ask_after(&mut self, pause_secs: f64) -> State {
        self.run(pause_secs);
        let found = self.manager.state();
        self.manager.request(self.now).unwrap();
        self.run_until(Duration::DAY * 1000, |manager| manager.pending() == 0);
        found
    }

    pub fn cycles(&self) -> u64 {
        self.manager.stats().cycles()
    }

    /// The avoidable cost so far, if no two requests have overlapped.
    pub fn cost(&self, price: f64) -> f64 {
        let (device, stats) = (self.manager.device(), self.manager.stats());
        let busy = stats.time(State::Busy);
        let floor = device.sleep_state(device.deepest()).power.as_watts();
        stats.total_joules()
            - stats.joules(State::Busy)
            - floor * (stats.elapsed() - busy).as_secs_f64()
            + price * (stats.total_latency() - busy).as_secs_f64()
    }
}
