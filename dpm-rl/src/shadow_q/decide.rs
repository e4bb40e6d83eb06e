//! From the leading rule to times for sleeping and waking.

use super::budget;
use super::learner::Learner;
use super::rules::forecast::ForecastRule;
use super::rules::periodic::{Periodic, Windows};
use super::rules::scores::RuleId;
use super::rules::shadow::{Held, Timeout};
use super::ticks::Ticks;
use dpm_traits::{Context, Instant, Sleep, State};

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

    /// When the leader is awake for expected work, as far as the guard can lose those wakes.
    #[inline(never)] // Both decisions share it.
    pub fn windows(&self, announced: Ticks) -> Windows {
        let mut windows = (self.periodic).windows(self.scores.leader, announced, &self.model);
        if announced == Ticks::ZERO {
            let in_vain = self.model.cycle + self.model.tail + windows.length;
            let afforded = self.guard.extra_idle_time(self.sleep_cost()) * 2;
            while windows.count > 0 && afforded < in_vain * windows.count {
                windows.count -= 1;
            }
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
            // After a hold of a caller that may block, that shadow is no guide.
            if self.meter.lag > unheld + Ticks::ROUNDING && self.meter.callers.may_block() {
                safe = break_even.timeout.after_service;
            }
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

    /// When to sleep.
    #[inline]
    pub fn sleep<R: ForecastRule>(&self, forecast: &R, cx: &Context<'_>) -> Sleep {
        let Self { meter, model, .. } = self;
        let free = meter.age + model.tail * (meter.state == State::Idle).into();
        let (from, wished) = if self.follows::<R>() {
            match forecast.nap(free).from {
                // The manager keeps the tail exactly, so a sleep that only it delays is due now.
                wished if wished <= free => (meter.age, meter.age),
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
        // To a shadow, a request in the timeout's last tick is in time.
        let mut at = meter.when(age + Ticks((age > meter.age).into()), model.tick);
        if self.has_budget {
            at = budget::sleep(at, self, cx);
        }
        let announced = self.announced(cx);
        if self.periodic.expects(announced) {
            let windows = self.windows(announced);
            if windows.count > 0 {
                if self.has_budget {
                    let allowed = at.max(cx.now() + budget::until_tokens(false, cx));
                    age = age.max(meter.age_at(allowed, model));
                }
                let from = age.max(free);
                let nap = windows.nap(from, model.shortest_nap());
                // The manager keeps the tail exactly, so a sleep that only it delays is due now.
                if nap.from > from {
                    at = meter.when(nap.from + Ticks(1), model.tick);
                }
            }
        }
        Sleep {
            at,
            depth: model.depth,
        }
    }

    /// When to command the wake.
    #[inline]
    pub fn wake_at<R: ForecastRule>(&self, forecast: &R, cx: &Context<'_>) -> Option<Instant> {
        let (count, callers) = (cx.pending(), &self.meter.callers);
        let age = match count {
            // It would only save waiting, which is free.
            0 if self.model.price.is_zero() => return None,
            0 => self.early_wake(forecast, cx)?,
            _ if !self.holding => return Some(cx.now()),
            _ if self.refuses_holds() => Ticks::ZERO,
            _ if self.model.price.is_zero() => return None,
            _ if self.guard.is_ahead()
                && (self.follows::<R>() || self.scores.leader >= RuleId::EconomicBatch) =>
            {
                self.hold_until(count, forecast, cx)
            }
            _ if self.guard.is_ahead() || !callers.may_block() => self.cheap_hold(count),
            _ => Ticks::ZERO,
        };
        let at = self.meter.when(age, self.model.tick);
        Some(match self.has_budget && count > 0 {
            true => budget::wake(at, &self.model, cx),
            false => at,
        })
    }

    /// The last arrival's age up to which the `count` requests that wait may be held, if no batch leads.
    /// It costs no more than the guard earns by a sleep, and only where batches have been paying.
    #[inline]
    fn cheap_hold(&self, count: u32) -> Ticks {
        let (scores, [_, small, _]) = (&self.scores, &self.batching.0);
        if count >= small.size || scores.of(RuleId::EconomicBatch) >= scores.of(RuleId::AtOnce) {
            return Ticks::ZERO;
        }
        let patience = match self.model.patience {
            Ticks::LONG => Ticks::LONG,
            patience => patience >> 5,
        };
        self.meter.age + (patience - self.meter.waited).per(count)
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
