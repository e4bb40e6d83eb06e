//! The forecast as ShadowQ sees it.

use super::moment::{LONG, Moment};
use super::naps::{Naps, Prices};
use super::outlook::Outlook;
use super::streams::Streams;
use super::tick::Tick;
use super::timer::Timers;
use crate::shadow_q::{Costs, Forecaster, Plan, ShadowQ, duration, secs, wake_joules};
use dpm_traits::math::within;
use dpm_traits::{Context, Device, Duration, Event, Goal, Instant, Source, State};
use serde::{Deserialize, Serialize};

/// How many sleeps' cost the forecast may lead or trail by. More would only slow the change of
/// plan when the traffic changes.
const MOST_LEAD: f32 = 8.0;

/// The part of a [`ShadowQ`] that learns the timers in its traffic, and plans around them.
///
/// Make one with [`ShadowQ::forecasting`]. `N` is the number of places, from 1 to 255. Each source
/// takes a place, and so does each timer that shares its source with other work. When places run
/// short, it keeps the sources and timers that it foretells most often.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forecast<const N: usize> {
    streams: Streams<N>,
    tick: Tick,
    /// The start of the last arrival's tick, from which the naps and the beat count.
    clock: Instant,
    naps: Naps,
    /// The window of the next beat, if it is not empty.
    beat: (u32, u32),
    /// How much less it has cost than ShadowQ's own plan, in sleeps.
    lead: f32,
    /// The source of the request that is about to arrive.
    source: Option<Source>,
    /// How much longer than the slowest stated one wakes have been taking.
    slowness: Duration,
}

/// A sleep, and when the device is to be awake again if no request ends it.
struct Nap {
    from: Instant,
    until: Option<Instant>,
}

impl ShadowQ {
    /// A learner that also forecasts timers, with `N` places for them.
    ///
    /// It stays awake when work is about to come, sleeps at once when none is, and wakes just before
    /// a timer is due. Name the [source](crate::Demand::with_source) of each request if you can;
    /// otherwise it tells the timers apart by their spacing. The forecast is followed only while it
    /// costs less than ShadowQ's own plan.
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
    pub const fn forecasting<const N: usize>(device: &Device, goal: Goal) -> ShadowQ<Forecast<N>> {
        let forecast = Forecast {
            streams: Streams::new(),
            tick: Tick::for_span(device.break_even()),
            clock: Instant::ZERO,
            naps: Naps::NONE,
            beat: (0, 0),
            // It must first have shown something.
            lead: -0.5,
            source: None,
            slowness: Duration::ZERO,
        };
        ShadowQ::with_forecaster(device, goal, forecast)
    }
}

impl<const N: usize> Forecast<N> {
    /// Learns from an arrival, and plans the coming gap for the first state of `plan`.
    fn arrive(&mut self, costs: &Costs, plan: &Plan, cx: &Context<'_>) {
        let (device, depth) = (cx.device(), plan.next(0, 0.0).map_or(0, |step| step.1));
        let (awake, asleep) = (costs.way(0), costs.way(depth + 1));
        let state = device.sleep_state(depth as u8);
        // The naps weigh every cost as the idle time that costs as much.
        let as_idling = |cost: f32| duration(cost / (awake.power - asleep.power));
        let miss = as_idling(asleep.enter + asleep.leave - awake.leave);
        let cycle = miss.min(as_idling(asleep.enter + wake_joules(state)));

        let tick = Tick::for_span(state.break_even.max(Duration::from_micros(
            (miss + device.tail()).as_micros() / 16,
        )));
        if tick.bits().abs_diff(self.tick.bits()) > 1 {
            self.streams
                .rescale(i32::from(self.tick.bits()) - i32::from(tick.bits()));
            self.tick = tick;
        }
        let tick = self.tick;
        let gap = tick.advance(&mut self.clock, cx.now());
        let break_even = tick.count(state.break_even + device.tail());
        let at = Moment::new(self.streams.history.now, gap, break_even, tick.count(miss));
        self.streams.learn(self.source.take(), &at);

        let mut outlook = Outlook::new();
        outlook.add_beats(&mut self.streams.places, &at);
        self.beat = (outlook.windows().first()).map_or((0, 0), |next| (next.from, next.until));
        outlook.add_followers(self.streams.followers(), at.break_even);
        let prices = Prices {
            cycle: tick.count(cycle),
            delay: tick.count(miss - cycle),
            shortest_sleep: tick.count(device.shortest_sleep(depth as u8)),
        };
        self.naps = Naps::new(&outlook, &prices);
    }

    /// The first nap of a device that is `free` to sleep.
    fn nap(&self, free: Instant) -> Nap {
        let age = self.tick.count(free - self.clock);
        let (from, until) = self.naps.nap(age);
        Nap {
            from: if from > age {
                self.when(from.saturating_add(1))
            } else {
                free
            },
            until: until
                .filter(|&until| until < LONG)
                .map(|until| self.when(until)),
        }
    }

    fn when(&self, age: u32) -> Instant {
        self.clock + self.tick.span(age)
    }

    /// When to command the wake from a sleep at `depth` since `since`, to be awake at `ready`.
    fn wake_for(&self, ready: Instant, depth: u8, since: Instant, cx: &Context<'_>) -> Instant {
        ready - (cx.wake_after(depth, ready - since).time + self.slowness)
    }

    /// What the naps would have cost from `start` until the present arrival.
    fn cost(&self, start: Instant, costs: &Costs, plan: &Plan, cx: &Context<'_>) -> f32 {
        let (now, age) = (cx.now(), |at: Instant| secs(at - start));
        let (mut total, mut awake_at, mut free) = (0.0, start, start);
        loop {
            let nap = self.nap(free);
            let plan = plan.starting_at(age(nap.from));
            let cost_until = |end| costs.of(&plan, age(awake_at), age(end), cx.device());
            let early = nap
                .until
                .filter(|&until| until > free && nap.from < now)
                .and_then(|until| {
                    let depth = cost_until(until).1.checked_sub(1)? as u8;
                    let wake_at = self.wake_for(until, depth, nap.from, cx);
                    (wake_at < now).then_some((until, depth))
                });
            let Some((until, depth)) = early else {
                return total + cost_until(now).0;
            };
            // Nobody waits for this wake, unless the arrival is during it.
            total += cost_until(until).0 - wait(costs, depth, until - nap.from, cx.device());
            if now <= until {
                return total + costs.delay * secs(until - now) + costs.way(0).leave;
            }
            (awake_at, free) = (until, until + cx.device().tail());
        }
    }

    fn leads(&self) -> bool {
        self.lead >= 0.0
    }
}

impl<const N: usize> Forecaster for Forecast<N> {
    const PLACES: usize = N;
    type Timers = Timers<N>;
    type Format2 = Format2<N>;

    fn timers(&self) -> Timers<N> {
        Timers::new(&self.streams, self.tick)
    }

    fn period(&self) -> Option<Duration> {
        self.timers().iter().map(|timer| timer.period).min()
    }

    fn observe(&mut self, event: Event, costs: &Costs, plan: &Plan, cx: &Context<'_>) {
        match event {
            Event::Demand(demand) => self.source = demand.source,
            Event::Arrival { .. } => self.arrive(costs, plan, cx),
            Event::Awake { took: Some(took) } => {
                let over = took.saturating_sub(cx.device().cold_wake().time);
                self.slowness = Duration::from_micros((self.slowness * 3 + over).as_micros() / 4);
            }
            _ => {}
        }
    }

    fn settle(
        &mut self,
        start: Instant,
        rival: f32,
        costs: &Costs,
        plan: &Plan,
        cx: &Context<'_>,
    ) -> Option<f32> {
        let (led, cost) = (self.leads(), self.cost(start, costs, plan, cx));
        if costs.cycle() > 0.0 {
            self.lead = within(
                self.lead + (rival - cost) / costs.cycle(),
                -MOST_LEAD,
                MOST_LEAD,
            );
        }
        led.then_some(cost)
    }

    fn sleep(&self, from: Instant) -> Option<Instant> {
        self.leads().then(|| self.nap(from).from)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        let State::Asleep(depth) = cx.state() else {
            return None;
        };
        // A sleep that has begun too late for one beat is for the next, or it would end at once.
        let soonest = cx.since() + cx.device().sleep_state(depth).wake.time;
        let until = self.naps.wake(self.tick.count(soonest - self.clock))?;
        (self.leads() && until < LONG)
            .then(|| self.wake_for(self.when(until), depth, cx.since(), cx))
    }

    fn next_beat(&self) -> Option<(Instant, Instant)> {
        let (from, until) = self.beat;
        (self.leads() && until > 0).then(|| (self.when(from), self.when(until)))
    }

    fn migrate(&mut self, old: Format2<N>, clock: Instant, tick_bits: u8, leads: bool) {
        (self.streams, self.naps, self.beat) = (old.streams, old.naps, old.beat);
        (self.tick, self.clock) = (Tick(tick_bits), clock);
        self.lead = if leads { MOST_LEAD } else { -1.0 };
    }
}

/// The part of leaving `depth` after `stay` that is for waiting, and that an early wake saves.
fn wait(costs: &Costs, depth: u8, stay: Duration, device: &Device) -> f32 {
    let state = device.sleep_state(depth);
    let slower = secs(device.wake_after(depth, stay).time) - secs(state.wake.time);
    costs.way(usize::from(depth) + 1).leave - wake_joules(state)
        + costs.delay * (slower - secs(stay.min(device.min_time(depth))))
}

/// A forecast in a snapshot of format 2.
#[derive(Deserialize)]
pub struct Format2<const N: usize> {
    _shadow: [u32; 5],
    naps: Naps,
    beat: (u32, u32),
    streams: Streams<N>,
}
