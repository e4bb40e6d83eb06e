//! ShadowQ as a manager and its user see it: the learner, under a governor.

use super::explain::Explanation;
use super::forecaster::{Forecaster, NoForecast};
use super::learner::Learner;
use super::migrate::{Format1, Format2};
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{
    ConfigError, Context, Device, Event, Goal, Governor, Instant, Policy, Share, Sleep,
};

/// Learns when to sleep, how deeply, and how long to hold requests.
///
/// It draws no random numbers and has nothing to tune. It computes in `f32`, with the same result
/// on every platform.
///
/// ```
/// use dpm_rl::{Device, Goal, Instant, PowerManager, ShadowQ, checked};
///
/// static RADIO: Device = checked!(Device::builder()
///     .idle_watts(0.96e-3).busy_watts(34e-3).service_secs(0.5e-3)
///     .sleep_watts(2.7e-6).wake_secs(1.6e-3).wake_joules(4.9e-6)
///     .build());
/// const LEARNER: ShadowQ = ShadowQ::new(&RADIO, checked!(Goal::mean_latency(0.002)));
///
/// let manager = PowerManager::new(&RADIO, LEARNER, Instant::ZERO);
/// let now = manager.policy().explain(&manager.context());
/// assert!(now.rule.timeout >= RADIO.break_even() && now.shortfall.is_none());
/// ```
///
/// # How it learns
///
/// Each idle time shows what every timeout would have cost. So ShadowQ counts idle times, and works
/// out the cheapest way through them: when to sleep, in which state, and when to go deeper. It
/// times a hold in the same way, for requests that have a deadline or a
/// [hold](crate::Limits::with_hold). To wake early for timers, use [`forecasting`](Self::forecasting).
///
/// It starts on the *payback timeout*: the break-even time, with the wait for the wake priced in. It
/// risks only what it has earned against that timeout. On the same idle times, it costs at most
/// 1.03 times as much, plus three of its costliest sleeps.
///
/// # Goals
///
/// It takes all four kinds of [`Goal`], and a new one at any time. A [`Governor`] turns the goal
/// into a price, and keeps a mean. What is still owed shows in [`explain`](Self::explain).
#[derive(Clone, Debug)]
pub struct ShadowQ<F: Forecaster = NoForecast> {
    learner: Learner<F>,
    governor: Governor,
    /// The debt that a migrated snapshot had given up on.
    written_off: f32,
}

impl ShadowQ {
    /// A learner for `device` that knows nothing of its traffic yet.
    pub const fn new(device: &Device, goal: Goal) -> Self {
        Self::with_forecaster(device, goal, NoForecast)
    }
}

impl<F: Forecaster> ShadowQ<F> {
    pub(crate) const fn with_forecaster(device: &Device, goal: Goal, forecaster: F) -> Self {
        let governor = Governor::new(device, goal);
        Self {
            learner: Learner::new(device, governor.price(), forecaster),
            governor,
            written_off: 0.0,
        }
    }

    /// The goal that it pursues.
    pub const fn goal(&self) -> Goal {
        self.governor.goal()
    }

    /// What it is doing, and why. Pass its manager's [`context`](crate::PowerManager::context).
    ///
    /// This alone uses double precision, which is linked only if you call it.
    pub fn explain(&self, cx: &Context<'_>) -> Explanation<F::Timers> {
        Explanation::new(&self.learner, &self.governor, self.written_off, cx)
    }
}

impl<F: Forecaster> Policy for ShadowQ<F> {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.governor.bound_sleep(self.learner.sleep(cx), cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.governor.bound_wake(self.learner.wake(cx), cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        let mut new_price = None;
        if self.governor.is_due(event, cx) {
            self.governor.observe(cx);
            new_price = Some(self.governor.price()).filter(|&price| price != self.learner.price);
        }
        self.learner.on_event(event, new_price, cx);
    }

    fn optional_share(&self, cx: &Context<'_>) -> Share {
        self.governor.optional_share_at(cx)
    }

    fn governor(&self) -> Option<&Governor> {
        Some(&self.governor)
    }

    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        self.governor.observe(cx);
        self.governor.set_goal(goal);
        self.written_off = 0.0;
        self.governor.observe(cx);
        self.learner.set_price(self.governor.price(), cx);
        Ok(())
    }
}

impl<F: Forecaster> Persist for ShadowQ<F> {
    const MAX_BYTES: usize = max_bytes::<(Learner<F>, f32)>() + Governor::MAX_BYTES;

    fn save(&self, out: &mut Writer<'_>) {
        match (out.format(), F::PLACES as u32) {
            (1, 0) => out.identity("shadow-q 1"),
            (1 | 2, places) => out.identity(&("shadow-q 2", places)),
            (_, places) => out.identity(&("shadow-q 3", places)),
        }
        out.state(&(&self.learner, self.written_off));
        self.governor.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        let Self {
            learner,
            governor,
            written_off,
        } = self;
        match input.format() {
            1 => input.migrate(|old: Format1| *written_off = old.migrate(learner, governor)),
            2 => input.migrate(|old: Format2<F>| *written_off = old.migrate(learner, governor)),
            _ => {
                input.state(learner);
                input.state(written_off);
                governor.restore(input);
            }
        }
    }
}

#[cfg(feature = "defmt")]
impl<F: Forecaster> defmt::Format for ShadowQ<F> {
    fn format(&self, f: defmt::Formatter<'_>) {
        let (goal, price) = (self.goal(), self.governor.price());
        defmt::write!(f, "ShadowQ {{ goal: {}, price: {} }}", goal, price);
    }
}
