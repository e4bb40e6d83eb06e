//! What ShadowQ is doing and why, in the caller's units.

use super::forecaster::Forecaster;
use super::holds::Terms;
use super::learner::Learner;
use super::units::duration;
use core::fmt;
use dpm_traits::{Context, Duration, Governor, State};

/// No larger batch is looked for.
const LARGEST_BATCH: u32 = 256;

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
    /// The saving so far against the break-even timeout, with the shallowest state's figures. `None`
    /// under a cycle budget, which that estimate does not keep.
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
    /// Whether the timeout counts from the last arrival, as a forecast's does, and not from the end
    /// of service.
    pub from_arrival: bool,
    /// The number of waiting requests that ends a hold: 1 if none is held. With `None`, no
    /// number does. A lull may end it sooner.
    pub batch: Option<u32>,
    /// The sum of the requests' waiting that ends a hold: [`Duration::MAX`] if waiting is free.
    pub patience: Duration,
    /// The shortest period of the timers that a forecast follows, unless waiting is free.
    pub beat: Option<Duration>,
    /// Whether it sleeps, wakes and holds by a forecast, which plans each gap afresh.
    pub follows_forecast: bool,
    /// Whether it may sleep no sooner than the payback timeout, after a loss against that.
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
    /// What is still to be made good.
    pub owed: f64,
    /// What release 0.1 had given up on, in a snapshot that it saved. Nothing is written off now.
    pub written_off: f64,
}

impl<T> Explanation<T> {
    pub(super) fn new(
        learner: &Learner<impl Forecaster<Timers = T>>,
        governor: &Governor,
        written_off: f32,
        cx: &Context<'_>,
    ) -> Self {
        if !learner.has_started {
            let mut started = learner.clone();
            started.start(cx);
            return Self::new(&started, governor, written_off, cx);
        }
        let (device, stats, totals) = (cx.device(), cx.stats(), &learner.meter.totals);
        let secs = |micros: u64| micros as i64 as f64 / 1e6;
        let (idle_watts, state) = (device.idle_power().as_watts(), device.sleep_state(0));
        let waiting_secs = -secs(totals.real_waiting);

        let not_busy = stats.elapsed() - stats.time(State::Busy);
        let always_on_joules = not_busy.as_secs_f64() * idle_watts + stats.joules(State::Busy);
        let idling = secs(totals.break_even_idling) - stats.time(State::Idle).as_secs_f64();
        let sleeps = totals.break_even_sleeps as f64 - stats.cycles() as f64;
        let against_break_even = Saving {
            joules: idling * (idle_watts - state.power.as_watts())
                + sleeps * state.cycle_energy.as_joules(),
            waiting_secs: secs(totals.break_even_waiting) + waiting_secs,
        };
        let shortfall = Shortfall {
            owed: governor.owed_at(cx).into(),
            written_off: written_off.into(),
        };
        Self {
            rule: Rule::new(learner, governor.allows_sleep(), cx),
            price: governor.price().into(),
            against_always_on: Saving {
                joules: always_on_joules - stats.total_joules(),
                waiting_secs,
            },
            against_break_even: (cx.limits().cycle_period(device).is_zero())
                .then_some(against_break_even),
            shortfall: (shortfall.owed + shortfall.written_off > 0.0).then_some(shortfall),
            timers: learner.forecast.timers(),
        }
    }
}

impl Rule {
    fn new(learner: &Learner<impl Forecaster>, allows_sleep: bool, cx: &Context<'_>) -> Self {
        let (device, arrival) = (cx.device(), learner.meter.last_arrival);
        let guarded = !learner.guard.affords_sleep();
        let step = learner.plan.next(0, 0.0).filter(|_| allows_sleep);
        let depth = step.map_or(0, |(_, depth)| depth as u8);
        let nap = (learner.forecast.sleep(arrival + device.tail()))
            .filter(|_| step.is_some() && !guarded);
        let timeout = match (step, nap) {
            (None, _) => Duration::MAX,
            (_, Some(at)) => at - arrival,
            (Some((time, _)), None) => device.tail() + duration(time),
        };

        let terms = Terms {
            price: learner.price,
            costs: &learner.costs,
            meter: &learner.meter,
            depth,
        };
        let ends_hold = |&count: &u32| {
            count >= cx.batch_limit() || learner.holds.lull(count, &terms, device) == 0.0
        };
        let (batch, patience) = match learner.holds.are_allowed() && allows_sleep {
            false => (Some(1), Duration::ZERO),
            true if learner.price == 0.0 => (Some(cx.batch_limit()), Duration::MAX),
            true => match (1..=LARGEST_BATCH).find(ends_hold) {
                Some(1) => (Some(1), Duration::ZERO),
                batch => (batch, duration(learner.costs.batch(depth) / learner.price)),
            },
        };
        Self {
            depth,
            timeout,
            from_arrival: nap.is_some(),
            batch,
            patience,
            beat: nap
                .filter(|_| learner.price > 0.0)
                .and_then(|_| learner.forecast.period()),
            follows_forecast: nap.is_some(),
            guarded,
        }
    }
}

/// Such as "sleep at once; hold for 3 requests or 55 s of waiting".
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.timeout {
            Duration::MAX => f.write_str("stay awake"),
            _ if self.follows_forecast => f.write_str("follow the forecast"),
            Duration::ZERO => f.write_str("sleep at once"),
            timeout => write!(f, "sleep after {timeout} idle"),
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
        if self.guarded {
            f.write_str(" (guarded)")
        } else {
            Ok(())
        }
    }
}
