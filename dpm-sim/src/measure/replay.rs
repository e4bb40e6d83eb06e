//! Runs a capture's requests in the simulator, beside what was measured.

use super::phases::Fit;
use super::profile::{Profile, length};
use crate::sim::{Outcome, Scenario};
use dpm_log::{Request, Trace};
use dpm_policies::FixedRule;
use dpm_traits::{Device, Duration, Instant, State, Transition};
use std::ops::Range;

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

    /// `requests` are on the capture's clock, within `span`. The device sleeps in the state that is
    /// nearest to the floor of `fit`, and in its deepest for as long as the capture has a lower floor.
    pub(super) fn run(
        device: &Device,
        timeout: Duration,
        requests: &[Request],
        span: &Range<f64>,
        fit: &Fit,
    ) -> Self {
        let watts = |depth: u8| device.sleep_state(depth).power.as_watts();
        let distance = |depth: &u8| (watts(*depth) - fit.floor_w).abs();
        let depth = (0..=device.deepest())
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(0);
        let (sleep, floor_w, policy) = (
            device.sleep_state(depth),
            watts(depth),
            FixedRule::new(timeout, depth),
        );
        let saved_j = fit.deep.map_or(0.0, |deep| {
            deep.time_s * (floor_w - watts(device.deepest()))
        });
        // A run starts awake and ends with its last service, and a capture does neither. So one
        // more request goes well before the capture and one well after, and their cost is taken off.
        let cycle =
            sleep.wake.time + device.service_time() + device.tail() + timeout + sleep.entry.time;
        let margin = cycle * 2 + device.min_time(depth) + Duration::from_secs(1);
        let end =
            Instant::ZERO + Duration::from_secs_f64(span.end).unwrap_or(Duration::MAX) + margin * 2;
        let frame = [Instant::ZERO, end].map(Request::at);
        let delayed = requests.iter().map(|&request| Request {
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
        Self {
            timeout,
            measured_j: 0.0,
            simulated_j: floor_w * length(span) + extra_j - saved_j,
            floor_w,
            simulated_burst_j: extra_j,
            power: Profile::from_steps(&steps),
        }
    }
}
