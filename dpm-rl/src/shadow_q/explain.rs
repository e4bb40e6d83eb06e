//! What ShadowQ is doing and why, in the caller's units.

use super::learner::Learner;
use super::log2::Log2;
use super::means::NEVER;
use super::means::account::unit_bits;
use super::parts::Parts;
use super::rules::forecast::ForecastRule;
use super::rules::shadow::Timeout;
use super::ticks::Ticks;
use core::fmt;
use dpm_traits::{Context, Duration, Sleep, State, Target};

/// What [`ShadowQ`](crate::ShadowQ) is doing, and what that has saved.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Explanation<T = ()> {
    /// The rule in force.
    pub rule: Rule,
    /// The price of waiting in force, in joules per request-second.
    pub price: f64,
    /// The saving so far against never sleeping.
    pub against_always_on: Saving,
    /// The saving so far against the break-even timeout, from that rule's shadow. `None` under a
    /// cycle budget, which the shadow does not keep. With several sleep states, that timeout is the
    /// first state's, and the same deeper steps follow it.
    pub against_break_even: Option<Saving>,
    /// How far a mean target has been missed, if it has.
    pub shortfall: Option<Shortfall>,
    /// The timers that a forecast has found.
    pub timers: T,
}

/// When ShadowQ means to sleep, and to wake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Rule {
    /// The state that it enters first. In a long gap it may go deeper.
    pub depth: u8,
    /// The time without work before sleep: [`Duration::MAX`] while a mean latency allows none.
    pub timeout: Duration,
    /// Whether the timeout counts from the last arrival rather than from the end of service.
    pub from_arrival: bool,
    /// The number of waiting requests that ends a hold: 1 if none is held. With `None`, the hold
    /// ends when nothing has arrived for 1.25 break-even times.
    pub batch: Option<u32>,
    /// The sum of the requests' waiting that ends a hold: [`Duration::MAX`] if waiting is free.
    pub patience: Duration,
    /// The period of the work for which it wakes early.
    pub beat: Option<Duration>,
    /// Whether it sleeps, wakes and holds by a forecast, which plans each gap afresh.
    pub follows_forecast: bool,
    /// Whether it keeps close to the break-even timeout, at the start or after a loss against it.
    pub guarded: bool,
}

/// An estimate of what was saved. A negative figure is a loss.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Saving {
    /// Energy, in joules.
    pub joules: f64,
    /// Waiting, in seconds summed over requests.
    pub waiting_secs: f64,
}

/// Use beyond a mean target: seconds of latency summed over requests, or joules.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Shortfall {
    /// What the learner is still trying to make good: at most a quarter of a horizon's allowance,
    /// or that of 128 requests, or the energy of idling until a cycle budget has earned 128 sleeps,
    /// or what the first horizon ran up, whichever is most.
    pub owed: f64,
    /// What it has given up on since the goal was set. This grows while the target is out of reach.
    pub written_off: f64,
}

impl<T> Explanation<T> {
    pub(super) fn new(
        learner: &Learner,
        forecast: &impl ForecastRule<Timers = T>,
        parts: &Parts,
        cx: &Context<'_>,
    ) -> Self {
        let Learner { model, totals, .. } = learner;
        let (device, stats) = (cx.device(), cx.stats());
        let tick_secs = model.tick.span(Ticks(1)).as_secs_f64();
        let waiting_secs = -(totals.real_waiting as f64) * tick_secs;

        let not_busy = stats.elapsed() - stats.time(State::Busy);
        let always_on_joules =
            not_busy.as_secs_f64() * device.idle_power().as_watts() + stats.joules(State::Busy);
        let against_break_even = Saving {
            joules: totals.energy_saved as f64 * tick_secs * watts(model.saving),
            waiting_secs: totals.break_even_waiting as f64 * tick_secs + waiting_secs,
        };

        let mut rule = Rule::new(learner, forecast);
        if let Some(code) = parts.means {
            // The goal may put the step off, or bring it forward.
            let empty = cx.empty_since().unwrap_or(cx.now());
            let (at, depth) = (empty + rule.timeout, rule.depth);
            let sleep = Sleep { at, depth };
            rule.timeout = match (code.bound_sleep)(&parts.account, &parts.goal, sleep, None, cx) {
                NEVER => Duration::MAX,
                at => at - empty,
            };
        }
        Self {
            rule,
            price: watts(model.picowatts),
            against_always_on: Saving {
                joules: always_on_joules - stats.total_joules(),
                waiting_secs,
            },
            against_break_even: (cx.limits().cycle_period(device).is_zero())
                .then_some(against_break_even),
            shortfall: Shortfall::new(parts, cx),
            timers: forecast.timers(model.tick),
        }
    }
}

fn watts(picowatts: Log2) -> f64 {
    // The greatest price is beyond what a logarithm converts back to.
    match picowatts.whole() {
        ..60 => picowatts.value() as f64 * 1e-12,
        _ => (picowatts - Log2::bits(32)).value() as f64 * 4_294_967_296e-12,
    }
}

impl Shortfall {
    fn new(parts: &Parts, cx: &Context<'_>) -> Option<Self> {
        let (code, mut account) = (parts.means?, parts.account);
        // Requests that are still pending have not yet brought their allowance.
        let target = parts.goal.target();
        if cx.pending() == 0 || matches!(target, Target::MeanPower(_)) {
            (code.settle)(&mut account, &parts.goal, cx);
        }
        let unit = match target {
            Target::MeanPower(_) => (1u64 << unit_bits(target)) as f64 * 1e-18,
            _ => 1e-6,
        };
        (account.balance < 0 || account.written_off > 0).then(|| Self {
            owed: account.balance.min(0).unsigned_abs() as f64 * unit,
            written_off: account.written_off as f64 * unit,
        })
    }
}

impl Rule {
    pub(super) fn new<R: ForecastRule>(learner: &Learner, forecast: &R) -> Self {
        let (model, ahead) = (&learner.model, learner.guard.is_ahead());
        let follows_forecast = learner.follows::<R>();
        let timeout = match follows_forecast {
            true => Timeout::after_arrival(forecast.nap(model.tail).from, model),
            false => *learner.timeout(),
        };
        let (batch, patience) = match learner.batching.get(learner.scores.leader) {
            _ if learner.refuses_holds() => (Some(1), Duration::ZERO),
            _ if learner.holding && model.price.is_zero() => {
                (Some(model.batch_limit.into()), Duration::MAX)
            }
            Some(batch) if ahead && batch.size > 1 => (
                (batch.lull == Ticks::LONG).then_some(batch.size),
                model.tick.span(batch.patience),
            ),
            _ => (Some(1), Duration::ZERO),
        };
        let period = model.tick.span(learner.periodic.finder.period);
        let wakes_early = learner.windows(Ticks::ZERO).count > 0 && !model.price.is_zero();
        Self {
            depth: model.depth,
            timeout: model.tick.span(learner.guarded(timeout.end(Ticks::ZERO))),
            from_arrival: ahead && timeout.after_arrival > timeout.after_service,
            batch,
            patience,
            beat: wakes_early.then_some(period),
            follows_forecast,
            guarded: !ahead,
        }
    }
}

/// Such as "sleep at once; hold for 3 requests or 55 s of waiting".
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.timeout.is_zero(), self.from_arrival) {
            _ if self.timeout == Duration::MAX => f.write_str("stay awake"),
            _ if self.follows_forecast => f.write_str("follow the forecast"),
            (true, _) => f.write_str("sleep at once"),
            (false, true) => write!(f, "sleep {} after the last arrival", self.timeout),
            (false, false) => write!(f, "sleep after {} idle", self.timeout),
        }?;
        match self.batch {
            Some(1) => Ok(()),
            _ if self.patience == Duration::MAX => f.write_str("; hold for as long as allowed"),
            Some(batch) => write!(
                f,
                "; hold for {batch} requests or {} of waiting",
                self.patience
            ),
            None => write!(
                f,
                "; hold for a whole burst or {} of waiting",
                self.patience
            ),
        }?;
        if let Some(period) = self.beat {
            write!(f, "; wake early every {period}")?;
        }
        if self.guarded {
            f.write_str(" (guarded)")
        } else {
            Ok(())
        }
    }
}
