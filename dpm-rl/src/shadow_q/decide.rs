//! From the leading rule to times for sleeping and waking.

use super::learner::Learner;
use super::rules::forecast::ForecastRule;
use super::rules::periodic::{MOST_MISSED, Periodic, Windows};
use super::rules::scores::RuleId;
use super::rules::shadow::{Held, Timeout};
use super::ticks::Ticks;
use dpm_traits::{Context, Duration, Instant, Sleep, State};

impl Learner {
    /// The leader's timeout.
    #[inline]
    pub fn timeout(&self) -> &Timeout {
        let rule = self.scores.leader;
        match self.batching.get(rule) {
            Some(batch) => &batch.timeout,
            None => &self.timeouts.get(Periodic::base(rule)).timeout,
        }
    }

    /// When the leader is awake for expected work, if the guard can lose all those wakes.
    #[inline(never)] // Both decisions share it.
    pub fn windows(&self, announced: Ticks) -> Windows {
        let mut windows = (self.periodic).windows(self.scores.leader, announced, &self.model);
        let in_vain = self.model.cycle + self.model.tail + windows.length;
        if announced == Ticks::ZERO && !self.guard.can_lose(in_vain * MOST_MISSED) {
            windows.count = 0;
        }
        windows
    }

    /// Whether the forecast leads, and the guard can lose a wake in vain.
    pub fn follows<R: ForecastRule>(&self) -> bool {
        R::PLACES > 0
            && self.scores.leader == RuleId::Forecast
            && self.guard.can_lose(self.model.cycle + self.model.tail)
    }

    /// The idle time nearest to `wished` that the guard allows.
    #[inline]
    pub fn guarded(&self, wished: Ticks) -> Ticks {
        let break_even = &self.timeouts.break_even;
        let mut safe = break_even.timeout.after_service;
        let is_longer = wished > safe;
        if !self.guard.is_ahead() {
            // Merely taking the break-even timeout could leave the device out of step with that
            // rule's shadow for good, sleeping in the gaps that the shadow skips.
            let (lag, unheld) = (break_even.shadow.lag, self.model.entry + self.model.wake);
            safe = safe + lag + lag.min(Ticks::ROUNDING) - self.meter.lag.min(unheld.max(lag));
        } else if !is_longer {
            return wished;
        }
        if is_longer {
            // Staying awake for less than a usual gap would only use up what the guard earns.
            let afforded = safe + self.guard.extra_idle_time(self.sleep_cost());
            if afforded >= wished.min(self.traffic.recent_gap) {
                safe = wished.min(afforded).max(safe);
            }
        }
        safe
    }

    /// When to take the last step.
    #[inline]
    pub fn last_step<R: ForecastRule>(&self, forecast: &R, cx: &Context<'_>) -> Sleep {
        let Self { meter, model, .. } = self;
        let free = meter.age + model.tail * (meter.state == State::Idle).into();
        let (from, wished) = if self.follows::<R>() {
            match forecast.nap(free).from {
                // The manager keeps the tail exactly, so a sleep that only it delays is due now.
                wished if wished <= free => (meter.age, meter.age),
                // The guard counts from each wake, so one to go deeper would find the step put off.
                wished if meter.state != State::Idle && !cx.device().deepens_asleep() => {
                    (wished, wished)
                }
                wished => (meter.age, wished),
            }
        } else {
            (meter.emptied, self.timeout().end(meter.emptied))
        };
        let mut age = from + self.guarded(wished - from);
        if self.bounces > 1 {
            age = age
                .max(meter.emptied + Ticks(model.break_even.0.wrapping_shl(self.bounces.into())));
        }
        let announced = self.announced(cx);
        if self.periodic.expects(announced) {
            let windows = self.windows(announced);
            if windows.count > 0 {
                let from = age.max(free);
                let nap = windows.nap(from, model.shortest_nap());
                // The manager keeps the tail exactly, so a sleep that only it delays is due now.
                if nap.from > from {
                    age = nap.from;
                }
            }
        }
        // To a shadow, a request in the timeout's last tick is in time.
        age += Ticks((age > meter.age).into());
        let mut at = meter.when(age, model.tick);
        if self.has_budget && model.above.is_none() {
            at = self.with_token(at, cx);
        }
        Sleep {
            at,
            depth: model.depth,
        }
    }

    /// Puts off a sleep that is wished for `at`, if the cycle budget has no token by then.
    ///
    /// Spending each token as it comes would buy only the ends of gaps. Kept, it buys a whole one.
    /// A gap that has lasted twice as long as recent ones is worth it all the same.
    #[inline(never)] // Few devices have a budget.
    fn with_token(&self, at: Instant, cx: &Context<'_>) -> Instant {
        let (period, credit) = (cx.limits().cycle_period(cx.device()), cx.cycle_credit());
        let is_late = credit < Duration::DAY && cx.now() + period > at + credit;
        match is_late && period * 2 <= Duration::DAY {
            true => at + period.min(self.model.tick.span(self.traffic.recent_gap * 2)),
            false => at,
        }
    }

    /// When to command the wake from the last step.
    #[inline]
    pub fn wake_at<R: ForecastRule>(&self, forecast: &R, cx: &Context<'_>) -> Option<Instant> {
        let age = match cx.pending() {
            0 => self.early_wake(forecast, cx)?,
            _ if self.model.price.is_zero() => return None,
            count if self.guard.is_ahead() => self.hold_until(count, forecast, cx),
            _ => Ticks::ZERO,
        };
        Some(self.meter.when(age, self.model.tick))
    }

    /// The last arrival's age at which the leader wakes for the `count` requests that wait.
    #[inline]
    fn hold_until<R: ForecastRule>(&self, count: u32, forecast: &R, cx: &Context<'_>) -> Ticks {
        let (waited, age) = (self.meter.waited, self.meter.age);
        if self.follows::<R>() {
            let allowed = cx.latest_wake().map_or(Ticks::LONG, |latest| {
                self.meter.age_at(latest, &self.model) - age
            });
            let held = Held {
                count,
                waited,
                allowed,
                ..Held::NONE
            };
            return forecast.hold_until(&held, age, &self.model);
        }
        let batch = self.batching.get(self.scores.leader);
        batch.map_or(Ticks::ZERO, |batch| {
            age + batch.hold_left(count, waited, age)
        })
    }

    /// The last arrival's age at which the leader wakes though nothing waits. It is always later than
    /// the sleep began, or a sleep that the leader did not choose would end at once, over and over.
    #[inline]
    fn early_wake<R: ForecastRule>(&self, forecast: &R, cx: &Context<'_>) -> Option<Ticks> {
        let (age, wake) = (self.meter.age, self.model.wake);
        let by = if self.follows::<R>() {
            forecast.awake_by(age + wake)
        } else if self.periodic.expects(Ticks::ZERO) && cx.expected().is_none() {
            // The manager itself wakes for an announced event.
            self.windows(Ticks::ZERO).nap(age, wake).until
        } else {
            None
        };
        by.filter(|&by| by < Ticks::LONG).map(|by| by - wake)
    }
}
