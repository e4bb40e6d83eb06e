//! From the leading rule to times for sleeping and waking.

use super::learner::Learner;
use super::rules::forecast::ForecastRule;
use super::rules::periodic::{MOST_MISSED, Periodic};
use super::rules::scores::RuleId;
use super::rules::shadow::{Held, Timeout};
use super::setup::Setup;
use super::shallow::Bound;
use super::ticks::Ticks;
use dpm_traits::{Context, Instant, Sleep, State};

impl Learner {
    /// The leader's timeout.
    #[inline]
    pub fn timeout(&self) -> Timeout {
        let (rule, model) = (self.scores.leader, &self.model);
        if let Some(timeout) = self.timeouts.of(rule) {
            timeout
        } else if let Some(batch) = self.batching.of(rule) {
            batch.timeout
        } else if matches!(rule, RuleId::Periodic | RuleId::PeriodicAmongWork) {
            Periodic::timeout(rule, model)
        } else {
            Timeout::after_service(model.reference_timeout())
        }
    }

    /// How many periods in a row the leader wakes early for, if the guard can lose them all.
    #[inline]
    pub fn early_wakes(&self) -> u32 {
        let wakes = self.periodic.wakes(self.scores.leader);
        let in_vain = self.model.cycle + self.model.tail + self.periodic.finder.expected.window;
        if wakes > 0 && self.guard.can_lose(in_vain * MOST_MISSED) {
            wakes
        } else {
            0
        }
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
        let (reference, ahead) = (self.model.reference_timeout(), self.guard.is_ahead());
        let safe = if ahead {
            reference
        } else {
            // Merely taking the break-even timeout could leave the device out of step with that
            // rule's shadow for good, sleeping in the gaps that the shadow skips.
            let (lag, unheld) = (self.reference.lag, self.model.entry + self.model.wake);
            reference + lag + lag.min(Ticks::ROUNDING) - self.meter.lag.min(unheld.max(lag))
        };
        if wished > reference {
            safe + (wished - safe).min(self.guard.extra_idle_time(self.sleep_cost()))
        } else if ahead {
            wished
        } else {
            safe
        }
    }

    /// The next step down from the present state.
    #[inline(never)] // The manager asks from several places.
    pub fn next_step<R: ForecastRule>(
        &self,
        forecast: &R,
        setup: &Setup,
        cx: &Context<'_>,
    ) -> Sleep {
        let Self { meter, model, .. } = self;
        let free = match meter.state {
            State::Idle => meter.age + model.tail,
            _ => meter.age,
        };
        let (from, wished) = if self.follows::<R>() {
            (meter.age, forecast.nap(free).from)
        } else {
            (meter.emptied, self.timeout().end(meter.emptied))
        };
        let mut age = from + self.guarded(wished - from);

        let announced = self.announced(cx);
        let (expected, wakes) = match &announced {
            Some(event) => (event, 1),
            None => (&self.periodic.finder.expected, self.early_wakes()),
        };
        if wakes > 0 {
            age = (expected.nap(wakes, age.max(free), model.shortest_nap())).from;
        }
        // To a shadow, a request in the timeout's last tick is in time.
        age += Ticks((age > meter.age).into());
        let last = Sleep {
            at: meter.when(age, model.tick),
            depth: model.depth,
        };
        if setup.means.is_none() && setup.shallow.is_none() {
            return last;
        }
        self.with_parts(last, setup, cx)
    }

    /// Bounds the last step by the goal, and puts any shallower step before it.
    fn with_parts(&self, mut last: Sleep, setup: &Setup, cx: &Context<'_>) -> Sleep {
        let bound: Bound<'_> = &|sleep| match setup.means {
            Some(code) => (code.bound_sleep)(&self.account, &setup.goal, sleep, cx),
            None => sleep.at,
        };
        last.at = bound(last);
        (setup.shallow).map_or(last, |code| (code.next)(&self.shallow, last, bound, cx))
    }

    /// When to command the wake.
    #[inline(never)] // The manager asks from several places.
    pub fn wake_at<R: ForecastRule>(
        &self,
        forecast: &R,
        setup: &Setup,
        cx: &Context<'_>,
    ) -> Option<Instant> {
        let Self { meter, model, .. } = self;
        let is_awaited = cx.pending() > 0;
        let mut at = match setup.shallow.filter(|_| !meter.deep) {
            _ if is_awaited && model.price.is_zero() => None,
            _ if is_awaited && !self.guard.is_ahead() => Some(Instant::ZERO),
            Some(code) if is_awaited => (code.hold)(model, &self.traffic, cx),
            Some(code) => (code.wake_to_deepen)(self.next_step(forecast, setup, cx), cx),
            None if is_awaited => Some(meter.when(self.hold_until(forecast, cx), model.tick)),
            None => (self.early_wake(forecast, cx)).map(|age| meter.when(age, model.tick)),
        };
        if let Some(code) = setup.means {
            at = Instant::earliest(at, (code.latest_wake)(&self.account, &setup.goal, cx));
        }
        match setup.quirks.filter(|_| meter.deep) {
            Some(code) => (code.adjust_wake)(at, model, cx),
            None => at,
        }
    }

    /// The last arrival's age at which the leader wakes for the requests that wait.
    #[inline]
    fn hold_until<R: ForecastRule>(&self, forecast: &R, cx: &Context<'_>) -> Ticks {
        let (count, waited, age) = (cx.pending(), self.meter.waited, self.meter.age);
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
        let batch = self.batching.of(self.scores.leader);
        batch.map_or(Ticks::ZERO, |batch| {
            age + batch.hold_left(count, waited, age)
        })
    }

    /// The last arrival's age at which the leader wakes though nothing waits. It is always later than
    /// the sleep began, or a sleep that the leader did not choose would end at once, over and over.
    #[inline]
    fn early_wake<R: ForecastRule>(&self, forecast: &R, cx: &Context<'_>) -> Option<Ticks> {
        let (wakes, wake) = (self.early_wakes(), self.model.wake);
        let by = if self.follows::<R>() {
            forecast.awake_by(self.meter.age + wake)
        } else if wakes == 0 || self.announced(cx).is_some() {
            // The manager itself wakes for an announced event.
            None
        } else {
            let expected = &self.periodic.finder.expected;
            expected.nap(wakes, self.meter.age, wake).until
        };
        by.filter(|&by| by < Ticks::LONG).map(|by| by - wake)
    }
}
