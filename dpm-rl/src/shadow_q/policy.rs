//! ShadowQ as a manager and its user see it.

use super::explain::Explanation;
use super::guard::Guard;
use super::learner::Learner;
use super::migrate;
use super::model::{Model, Usage, saving};
use super::parts::{Parts, starting_price};
use super::rules::forecast::{
    ForecastRule, Forecaster, Forecasting, NoForecast, OptionalForecaster,
};
use super::ticks::Ticks;
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{
    ConfigError, Context, Device, Duration, Event, Goal, Instant, Override, Policy, Priority, Sleep,
};

/// Learns when to sleep, how deeply, how long to hold requests, and when to wake early.
///
/// It uses integers only, draws no random numbers and has nothing to tune. With its manager it
/// takes under 1 KiB of a microcontroller's RAM.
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
/// Unless callers block, arrivals do not depend on what the device does, so each one reveals what
/// *every* rule would have cost. ShadowQ keeps a *shadow* of each of 12 rules: a few integers that
/// say what it would have done. It follows the rule that has lately cost least. The rules are
/// timeouts, early wakes for periodic work, and ways of batching the requests that have a deadline
/// or a [hold](crate::Limits::with_hold).
///
/// With several sleep states, it plans from recent idle times which to enter first and when to go
/// deeper, and the rules time that first step.
///
/// It starts on the break-even timeout, or on a longer one where waiting for a wake is dear. It goes
/// back to the break-even timeout whenever its real cost has exceeded that timeout's by 3%, until the
/// loss is made good. No learner can foresee a first burst of a size never seen before, so one such
/// wake may cost more.
///
/// # Goals
///
/// It takes all four kinds of [`Goal`], and a new one at any time. A mean target moves the price of
/// waiting, and spends only what it has saved. If the target cannot be met,
/// [`explain`](Self::explain) shows a [`Shortfall`](crate::Shortfall).
#[derive(Clone, Debug)]
#[repr(C)]
pub struct ShadowQ<F: OptionalForecaster = NoForecast> {
    pub(super) learner: Learner,
    parts: Parts,
    forecast: F::Rule,
}

impl ShadowQ {
    /// A learner for `device` that knows nothing of its traffic yet.
    #[inline(always)] // Otherwise every part is linked.
    pub const fn new(device: &Device, goal: Goal) -> Self {
        Self::with_rule(device, goal, NoForecast)
    }
}

impl<F: Forecaster> ShadowQ<F> {
    #[inline(always)] // As above.
    pub(crate) const fn with_forecaster(device: &Device, goal: Goal, forecaster: F) -> Self {
        Self::with_rule(device, goal, Forecasting::new(forecaster))
    }
}

impl<F: OptionalForecaster> ShadowQ<F> {
    #[inline(always)] // As above.
    const fn with_rule(device: &Device, goal: Goal, forecast: F::Rule) -> Self {
        // First, while the optimiser still knows what a caller has checked of the device.
        let parts = Parts::new(device, goal);
        let depth = device.deepest();
        let price = starting_price(goal.target(), saving(device, depth));
        let model = Model::new(device, depth, Duration::ZERO, price);
        // The first early sleep may lose a cycle, but the wait for its entry must be earned.
        let guard = Guard::owing(model.price.cost(Usage {
            energy: Ticks::ZERO,
            waiting: model.tick.count(device.sleep_state(depth).entry.time),
        }));
        Self {
            learner: Learner::new(model, device.service_time(), guard),
            parts,
            forecast,
        }
    }

    /// The goal that it pursues.
    pub const fn goal(&self) -> Goal {
        self.parts.goal
    }

    /// What it is doing, and why. Pass its manager's [`context`](crate::PowerManager::context).
    ///
    /// This alone uses floating point, which is linked only if you call it.
    pub fn explain(&self, cx: &Context<'_>) -> Explanation<<F::Rule as ForecastRule>::Timers> {
        Explanation::new(&self.learner, &self.forecast, &self.parts, cx)
    }

    #[inline(never)] // It runs seldom, and each event may call it.
    fn refit(&mut self, cx: &Context<'_>) {
        if let Some(code) = self.parts.code {
            let tick = self.learner.model.tick;
            (code.reprice)(&mut self.parts, &mut self.learner, cx);
            match tick.bits() - self.learner.model.tick.bits() {
                0 => {}
                doublings => self.forecast.rescale(doublings),
            }
        }
        self.learner.apply_limits(cx);
    }

    #[inline(never)] // Keeps the manager's own paths short.
    fn arrive(&mut self, idle: &Option<Duration>, priority: Priority, cx: &Context<'_>) {
        if self.learner.stale {
            self.refit(cx);
        }
        let parts = &mut self.parts;
        let add_parts = |learner: &mut Learner, gap: &mut _| {
            if let Some(code) = parts.code {
                (code.add_to_gap)(parts, learner, gap, idle, cx);
            }
        };
        (self.learner).arrive(
            (idle.is_some(), priority),
            add_parts,
            &mut self.forecast,
            cx,
        );
    }

    #[inline(never)] // As above.
    fn begin_idle(&mut self, cx: &Context<'_>) {
        self.learner.begin_idle::<F::Rule>(cx);
        if let Some(code) = self.parts.code {
            (code.begin_idle)(&mut self.parts, &mut self.learner, cx);
        }
        if self.learner.stale {
            self.refit(cx);
        }
    }

    #[inline(never)] // The manager asks from several places.
    fn next_step(&self, cx: &Context<'_>) -> Sleep {
        let mut sleep = self.learner.sleep(&self.forecast, cx);
        if let Some(code) = self.parts.code {
            (code.adjust_sleep)(&self.parts, &self.learner.model, &mut sleep, cx);
        }
        sleep
    }
}

impl<F: OptionalForecaster> Policy for ShadowQ<F> {
    #[inline]
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        Some(self.next_step(cx))
    }

    #[inline]
    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        let mut at = self.learner.wake_at(&self.forecast, cx);
        if let Some(code) = self.parts.code {
            (code.adjust_wake)(&self.parts, &self.learner, &mut at, &self.next_step(cx), cx);
        }
        at
    }

    #[inline(always)] // Each caller knows its event, and keeps only that arm.
    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        let learner = &mut self.learner;
        match event {
            Event::Demand(demand) => learner.note(demand, cx),
            Event::Arrival { idle, priority } => self.arrive(&idle, priority, cx),
            Event::Served { count, took } => {
                learner.meter.time_service(count, took);
                if cx.pending() == 0 {
                    self.begin_idle(cx);
                }
            }
            Event::Withdrawn if cx.pending() == 0 => self.begin_idle(cx),
            // All that is not awake is alike to the meter.
            Event::Waking | Event::Asleep { .. } if !learner.meter.state.is_awake() => {}
            Event::Withdrawn | Event::Entering | Event::Waking | Event::Asleep { .. } => {
                learner.follow_device(cx);
            }
            Event::Awake { took } => learner.wake(took, cx),
            Event::Failed(_) => {
                learner.overridden = true;
                learner.follow_device(cx);
            }
            Event::Overridden(
                Override::Lock
                | Override::MaxWait
                | Override::CycleBudget
                | Override::MinAwake
                | Override::Expected
                | Override::Retry,
            ) => learner.overridden = true,
            Event::LimitsChanged => self.refit(cx),
            _ => {}
        }
    }

    #[inline]
    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        self.parts.set_goal(goal);
        self.refit(cx);
        Ok(())
    }
}

impl<F: OptionalForecaster> Persist for ShadowQ<F> {
    const MAX_BYTES: usize = max_bytes::<(Learner, Parts, F::Rule)>();

    fn save(&self, out: &mut Writer<'_>) {
        match (out.format(), F::Rule::PLACES) {
            (1, 0) => out.identity("shadow-q 1"),
            (_, places) => out.identity(&("shadow-q 2", places as u32)),
        }
        out.setting(&self.parts.goal);
        out.state(&(&self.learner, &self.parts.depths, &self.parts.account));
        out.state(&self.forecast);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        // The snapshot may be of another price.
        self.parts.allow_repricing();
        if input.format() == 1 {
            return input
                .migrate(|old| migrate::from_format_1(&mut self.learner, &mut self.parts, &old));
        }
        input.state(&mut self.learner);
        input.state(&mut self.parts.depths);
        input.state(&mut self.parts.account);
        input.state(&mut self.forecast);
    }
}

#[cfg(feature = "defmt")]
impl<F: OptionalForecaster> defmt::Format for ShadowQ<F> {
    fn format(&self, f: defmt::Formatter<'_>) {
        let rule = super::explain::Rule::new(&self.learner, &self.forecast);
        defmt::write!(f, "ShadowQ {{ goal: {}, rule: {} }}", self.parts.goal, rule);
    }
}
