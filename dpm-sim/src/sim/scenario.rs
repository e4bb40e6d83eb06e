//! One device and one trace, run whole or step by step.

use super::caller::Caller;
use super::outcome::Outcome;
use super::rig::Rig;
use super::timeline::Timeline;
use crate::Trace;
use dpm_traits::{Device, Duration, Instant, Limits, Policy, PowerManager, State};

/// Everything about a run but the policy.
///
/// A run starts at the first arrival with the device idle, and ends when the last request has been
/// served. Requests are served one at a time: urgent ones first, then by the earliest deadline,
/// then in order of arrival; one whose deadline has come is urgent. Transitions take exactly their stated time.
///
/// ```
/// use dpm_policies::FixedTimeout;
/// use dpm_sim::{Scenario, Trace, device::CAMERA};
/// use dpm_traits::{Duration, Instant};
///
/// let trace = Trace::from_arrivals([0, 100].map(Instant::from_secs));
/// let outcome = Scenario::new(&CAMERA, &trace).run(FixedTimeout::new(Duration::ZERO));
/// assert_eq!(outcome.sleep_cycles, 1);
/// assert_eq!(outcome.max_latency, Duration::from_secs(7)); // 6 s to wake, 1 s to serve
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scenario<'a> {
    /// The managed device.
    pub device: &'a Device,
    /// The requests.
    pub trace: &'a Trace,
    /// The limits on the policy.
    pub limits: Limits,
    /// How many requests the queue holds, if it is bounded.
    pub capacity: Option<u32>,
    /// Whether the trace's gaps are one caller's pauses between an answer and its next request.
    pub blocking: bool,
    /// When the trace starts again, in a comparison's long run. Default: after its span and mean gap.
    pub period: Option<Duration>,
}

impl<'a> Scenario<'a> {
    /// Default limits, an unbounded queue, and callers that do not block.
    pub fn new(device: &'a Device, trace: &'a Trace) -> Self {
        Self {
            device,
            trace,
            limits: Limits::new(),
            capacity: None,
            blocking: false,
            period: None,
        }
    }

    /// The same under other limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Runs `policy` to the end. Pass `&mut policy` to look at it afterwards.
    pub fn run(&self, policy: impl Policy) -> Outcome {
        self.start(policy).finish()
    }

    /// Runs `policy`, and calls `on_change` with each new state, and with `Idle` at the end.
    ///
    /// A state that lasts no time is left out, unless it is a transition.
    pub fn run_with_timeline(
        &self,
        policy: impl Policy,
        mut on_change: impl FnMut(Instant, State),
    ) -> Outcome {
        let mut simulation = self.start(policy);
        let mut timeline = Timeline::new(1, true, |at, _, state| on_change(at, state));
        while let Some(now) = simulation.step() {
            // What a manager commands as the run ends never happens.
            let state = match simulation.rig.caller.is_done() {
                true => State::Idle,
                false => simulation.manager().state(),
            };
            timeline.change(now, 0, state);
        }
        timeline.finish(simulation.now);
        simulation.finish()
    }

    /// Starts a run that can be watched, or meddled with, step by step.
    pub fn start<P: Policy>(&self, policy: P) -> Simulation<'a, P> {
        Simulation {
            rig: self.rig(policy),
            now: Instant::ZERO,
        }
    }

    /// The device is idle at time zero.
    pub(crate) fn rig<P: Policy>(&self, policy: P) -> Rig<'a, P> {
        let device = self.device;
        let caller = Caller::new(self.trace, device, self.blocking);
        let mut manager = PowerManager::new(device, policy, Instant::ZERO).with_limits(self.limits);
        manager.set_capacity(Instant::ZERO, self.capacity);
        Rig::new(caller, manager, device)
    }
}

/// A run in progress.
#[derive(Debug)]
pub struct Simulation<'a, P> {
    rig: Rig<'a, P>,
    now: Instant,
}

impl<'a, P: Policy> Simulation<'a, P> {
    /// Goes to the next event, and returns its time; `None` once the run has ended.
    #[inline]
    pub fn step(&mut self) -> Option<Instant> {
        if self.rig.caller.is_done() {
            return None;
        }
        self.now = self.rig.poll_at()?;
        self.rig.poll(self.now);
        Some(self.now)
    }

    /// The manager, and through it the policy and the totals so far.
    pub fn manager(&self) -> &PowerManager<P, &'a Device> {
        self.rig.manager()
    }

    /// The manager, to change its goal, limits, locks or hints at the time of the last step.
    pub fn manager_mut(&mut self) -> &mut PowerManager<P, &'a Device> {
        self.rig.manager_mut()
    }

    /// Runs to the end.
    pub fn finish(mut self) -> Outcome {
        while self.step().is_some() {}
        Outcome::of(self.rig.manager(), &self.rig.caller)
    }
}
