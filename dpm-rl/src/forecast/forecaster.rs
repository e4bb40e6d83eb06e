//! The forecast as ShadowQ sees it.

use super::moment::Moment;
use super::outlook::Outlook;
use super::plan::{Plan, Prices};
use super::streams::Streams;
use super::timer::Timers;
use crate::shadow_q::{Costs, Forecaster, Nap, ShadowQ, Tick, Ticks};
use dpm_traits::{Device, Goal, Source};
use serde::{Deserialize, Serialize};

/// The part of a [`ShadowQ`] that learns the timers in its traffic, and plans around them.
///
/// Make one with [`ShadowQ::forecasting`]. `N` is the number of places, from 1 to 255. Each source
/// takes a place, and so does each timer that shares its source with other work. When places run
/// short, it keeps the sources and timers that it foretells most often.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forecast<const N: usize> {
    plan: Plan,
    /// The window of the next beat.
    beat: (u32, u32),
    streams: Streams<N>,
}

impl ShadowQ {
    /// A learner that also forecasts timers, with `N` places for them.
    ///
    /// It stays awake when work is about to come, sleeps at once when none is, and wakes just before
    /// a timer is due. Name the [source](crate::Demand::with_source) of each request if you can;
    /// otherwise it tells the timers apart by their spacing. The forecast is followed only while it
    /// costs less than ShadowQ's other rules.
    ///
    /// `dpm compare` prints the `N` that a log needs. Eight suit most firmware.
    ///
    /// ```
    /// use dpm_rl::{Command, Demand, Device, Goal, Instant, PowerManager, ShadowQ, Source, checked};
    ///
    /// static MODEM: Device = checked!(Device::builder()
    ///     .idle_watts(0.1).busy_watts(0.5).service_secs(0.05)
    ///     .sleep_watts(1e-4).wake_secs(2.0).wake_joules(0.4)
    ///     .build());
    /// let learner = ShadowQ::forecasting::<8>(&MODEM, checked!(Goal::price(1.0)));
    /// let mut manager = PowerManager::new(&MODEM, learner, Instant::ZERO);
    ///
    /// // A report every 60 seconds, and a position every 97.
    /// for second in 1..3600 {
    ///     let now = Instant::from_secs(second);
    ///     for (source, period) in [(0, 60), (1, 97)] {
    ///         if second % period == 0 {
    ///             let demand = Demand::NORMAL.with_source(Source::new(source));
    ///             manager.request_with(now, demand).unwrap();
    ///         }
    ///     }
    ///     while let Some(command) = manager.poll(now) {
    ///         match command {
    ///             Command::Serve => manager.served(now),
    ///             Command::Sleep(_) => manager.asleep(now),
    ///             Command::Wake => manager.awake(now),
    ///         }
    ///     }
    /// }
    /// let timers = manager.policy().explain(&manager.context()).timers;
    /// let periods = timers.iter().map(|timer| timer.period.as_secs_f64().round());
    /// assert_eq!(periods.collect::<Vec<_>>(), [60.0, 97.0]);
    /// ```
    #[inline(always)]
    pub const fn forecasting<const N: usize>(device: &Device, goal: Goal) -> ShadowQ<Forecast<N>> {
        let forecast = Forecast {
            plan: Plan::NONE,
            beat: (0, 0),
            streams: Streams::new(),
        };
        ShadowQ::with_forecaster(device, goal, forecast)
    }
}

impl<const N: usize> Forecaster for Forecast<N> {
    const PLACES: usize = N;
    type Timers = Timers<N>;

    fn observe(&mut self, gap: Ticks, source: Option<Source>, costs: &Costs) {
        let break_even = costs.break_even + costs.tail;
        let at = Moment::new(self.streams.history.now, gap.0, break_even.0, costs.miss.0);
        self.streams.learn(source, &at);

        let mut outlook = Outlook::new();
        outlook.add_beats(&mut self.streams.places, &at);
        self.beat = (outlook.windows().first()).map_or((0, 0), |next| (next.from, next.until));
        outlook.add_followers(self.streams.followers(), at.break_even);
        let prices = Prices {
            cycle: costs.cycle.0,
            delay: (costs.miss - costs.cycle).0,
            shortest_sleep: (costs.entry + costs.wake).0,
        };
        self.plan = Plan::new(&outlook, &prices);
    }

    fn nap(&self, from: Ticks) -> Nap {
        let (from, until) = self.plan.nap(from.0);
        Nap {
            from: Ticks(from),
            until: until.map(Ticks),
        }
    }

    fn wake(&self, age: Ticks) -> Option<Ticks> {
        self.plan.wake(age.0).map(Ticks)
    }

    /// Waiting requests share the next beat's wake if they may wait for it. If not, there is nothing
    /// to wait for.
    fn hold(&self, allowed: Ticks) -> Ticks {
        let (from, until) = self.beat;
        Ticks(if from < allowed.0 { until } else { 0 }).min(allowed)
    }

    fn rescale(&mut self, doublings: i32) {
        self.streams.rescale(doublings);
        (self.plan, self.beat) = (Plan::NONE, (0, 0));
    }

    fn timers(&self, tick: Tick) -> Timers<N> {
        Timers::new(&self.streams, tick)
    }
}
