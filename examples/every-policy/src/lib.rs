//! Every policy, made as firmware makes it, under its name in `dpm run`.
//!
//! The emulated firmware, the snapshot tests and the fuzzer all go through this list. The setting is
//! that of `dpm run --device camera --price 10 --hold 160 --seed 0`.
#![no_std]

pub mod script;

/// Written by `models/regenerate`.
pub mod models {
    include!("../models/camera.rs");
    include!("../models/workload.rs");
}

use dpm_hmm::{BeliefFilter, ControllerPolicy};
use dpm_policies::{
    AdaptiveTimeout, AlwaysOn, ExponentialAverage, FixedRule, FixedTimeout, Histogram,
    LowerEnvelope, MovingAverage, NPolicy, Predictive, RandomizedTimeout,
};
use dpm_rl::{GapClassifier, GapPredictor, Oapp, Oltp, ShadowQ, TimeoutN};
use dpm_traits::snapshot::Persist;
use dpm_traits::{
    ConfigError, Device, Duration, Goal, Instant, Limits, Policy, PortableRng, PowerManager,
    Target, checked,
};

/// The `camera` preset.
#[rustfmt::skip]
pub static CAMERA: Device = checked!(Device::builder()
    .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
    .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
    .build());

/// A second of waiting is worth 10 J.
pub const GOAL: Goal = checked!(Goal::price(10.0));

/// Requests may be held for 160 s.
pub const LIMITS: Limits = Limits::new().with_hold(Duration::from_secs(160));

const BREAK_EVEN: Duration = CAMERA.break_even();

/// A manager for the camera, at time zero.
pub fn manager<P: Policy>(policy: P) -> PowerManager<P> {
    PowerManager::new(&CAMERA, policy, Instant::ZERO).with_limits(LIMITS)
}

/// Something to do with a policy of any type.
pub trait Job {
    /// Does it. `make` gives a policy that has learned nothing, or `None` if it refuses the goal.
    fn run<P: Policy + Persist + 'static>(self, make: impl Fn(Goal) -> Option<P>);
}

macro_rules! policies {
    ($goal:ident; $($name:literal => $policy:expr,)*) => {
        /// The names that [`with_policy`] knows.
        pub const NAMES: &[&str] = &[$($name),*];

        /// Runs `job` with the named policy, and returns whether there is one.
        // Inlined, so that firmware which names one policy links no other.
        #[inline(always)]
        #[must_use]
        pub fn with_policy(name: &[u8], job: impl Job) -> bool {
            $(if name == $name.as_bytes() {
                job.run(|#[allow(unused_variables)] $goal| Some($policy));
                return true;
            })*
            false
        }
    };
}

policies! {
    goal;
    "always-on" => AlwaysOn,
    "timeout:10" => FixedTimeout::new(Duration::from_secs(10)),
    "n-policy:4" => NPolicy::new(4),
    "fixed-rule:10,batch=4,hold=40" => FixedRule::new(BREAK_EVEN, 0).with_batch(4, Duration::from_secs(40)),
    "adaptive-timeout" => AdaptiveTimeout::new(&CAMERA),
    "exponential-average" => ExponentialAverage::new(&CAMERA),
    "predictive" => Predictive::new(&CAMERA, GapClassifier::new(BREAK_EVEN)),
    "randomized-timeout" => RandomizedTimeout::new(&CAMERA, PortableRng::new(0)),
    "lower-envelope" => LowerEnvelope::new(&CAMERA),
    "histogram" => Histogram::new(),
    "shadow-q" => ShadowQ::new(&CAMERA, goal),
    "shadow-q-forecast" => ShadowQ::forecasting::<8>(&CAMERA, goal),
    "timeout-n" => on_network(TimeoutN::new, goal)?,
    "oltp" => on_network(Oltp::new, goal)?,
    "oltp-paper" => on_network(Oltp::paper, goal)?,
    "controller:camera.json" => ControllerPolicy::new(models::CONTROLLER, &LIMITS, 0).ok()?,
    // With a plus: what `dpm run` cannot name in this setting.
    "+oapp" => on_network(Oapp::new, mean_or_default(goal))?,
    "+moving-average" => Predictive::new(&CAMERA, MovingAverage::new(BREAK_EVEN)),
    "+belief-filter" => Predictive::new(&CAMERA, BeliefFilter::new(&models::WORKLOAD, BREAK_EVEN)),
}

fn mean_or_default(goal: Goal) -> Goal {
    match goal.target() {
        Target::MeanLatency(_) | Target::MeanPower(_) => goal,
        _ => checked!(Goal::mean_latency(9.0)),
    }
}

/// Makes one of the paper's learners, with the paper's network as its estimator.
#[inline]
pub fn on_network<P>(
    new: impl Fn(&Device, Goal, GapPredictor, PortableRng) -> Result<P, ConfigError>,
    goal: Goal,
) -> Option<P> {
    let mut rng = PortableRng::new(0);
    let network = GapPredictor::paper(BREAK_EVEN, &mut rng);
    new(&CAMERA, goal, network, rng).ok()
}
