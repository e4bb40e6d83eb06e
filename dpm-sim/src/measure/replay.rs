//! Runs a capture's requests in the simulator, beside what was measured.

use super::measurement::Measurement;
use super::profile::{Profile, length};
use crate::sim::{Outcome, Scenario};
use dpm_log::{Request, Trace};
use dpm_policies::FixedRule;
use dpm_traits::{Device, Duration, Instant, State, Transition};

/// The same stretch of time, as measured and as simulated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// The policy's idle timeout.
    pub timeout: Duration,
    /// The capture's energy.
    pub measured_j: f64,
    /// The simulator's.
    pub simulated_j: f64,
    /// The power of the state in which it sleeps between the bursts.
    pub floor_w: f64,
    /// The simulator's energy above the floor, for each burst.
    pub simulated_burst_j: f64,
    /// The simulator's power, on the capture's clock.
    pub power: Profile,
}

impl Replay {
    /// How far the simulated energy is above the measured, as a share of it.
    pub fn error(&self) -> f64 {
        self.simulated_j / self.measured_j - 1.0
    }
}

impl Measurement {
    /// Runs the requests on the fitted device, which stays awake as long as the captured one did.
    pub fn replay(&self) -> Replay {
        let (idle_s, device) = (self.fit.idle.time_s, &self.description.device);
        let timeout = Duration::from_secs_f64(idle_s).filter(|_| self.fit.tail_s < idle_s);
        self.run(device, timeout.unwrap_or_default(), self.requests())
    }

    /// Runs the requests on another `device`, such as one that was fitted to another capture, with
    /// its own service time and a timeout of zero.
    pub fn replay_on(&self, device: &Device) -> Replay {
        let requests = self.requests().map(|request| Request::at(request.arrival));
        self.run(device, Duration::ZERO, requests)
    }

    /// The device sleeps in the state nearest to the floor, and in its deepest on a lower floor.
    fn run(
        &self,
        device: &Device,
        timeout: Duration,
        all: impl Iterator<Item = Request>,
    ) -> Replay {
        let (span, fit) = (&self.span, &self.fit);
        let watts = |depth: u8| device.sleep_state(depth).power.as_watts();
        let distance = |depth: &u8| ((watts(*depth) - fit.floor_w).abs() * 1e12) as u64;
        let depth = (0..=device.deepest()).min_by_key(distance).unwrap_or(0);
        let (sleep, floor_w) = (device.sleep_state(depth), watts(depth));
        let policy = FixedRule::new(timeout, depth);
        let deep_s = fit.deep.map_or(0.0, |deep| deep.time_s);
        let saved_j = deep_s * (floor_w - watts(device.deepest()));
        // A run starts awake and ends with its last service, and a capture does neither. So one
        // more request goes well before the capture and one well after, and their cost is taken off.
        let cycle =
            sleep.wake.time + device.service_time() + device.tail() + timeout + sleep.entry.time;
        let margin = cycle * 2 + device.min_time(depth) + Duration::from_secs(1);
        let end =
            Instant::ZERO + Duration::from_secs_f64(span.end).unwrap_or(Duration::MAX) + margin * 2;
        let frame = [Instant::ZERO, end].map(Request::at);
        let delayed = all.map(|request| Request {
            arrival: request.arrival + margin,
            ..request
        });

        let mean_watts = |transition: Transition| {
            transition.energy.as_joules() / transition.time.as_secs_f64().max(1e-6)
        };
        let mut steps = Vec::new();
        let whole = Trace::from_requests(frame.into_iter().chain(delayed));
        let whole = Scenario::new(device, &whole).run_with_timeline(policy, |time, state| {
            let watts = match state {
                State::Busy => device.busy_power().as_watts(),
                State::Idle => device.idle_power().as_watts(),
                State::Entering(depth) => mean_watts(device.sleep_state(depth).entry),
                State::Asleep(depth) => watts(depth),
                State::Waking(depth) => mean_watts(device.sleep_state(depth).wake),
            };
            steps.push((time.as_secs_f64() - margin.as_secs_f64(), watts));
        });
        let frame = Scenario::new(device, &Trace::from_requests(frame)).run(policy);
        let extra_j =
            |run: Outcome| run.totals.energy_j - floor_w * run.totals.duration.as_secs_f64();
        let extra_j = extra_j(whole) - extra_j(frame);
        Replay {
            timeout,
            measured_j: self.profile.joules(span),
            simulated_j: floor_w * length(span) + extra_j - saved_j,
            floor_w,
            simulated_burst_j: extra_j / self.bursts.len() as f64,
            power: Profile::from_steps(&steps),
        }
    }
}
