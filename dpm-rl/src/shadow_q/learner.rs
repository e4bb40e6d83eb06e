//! How events change what ShadowQ knows.

use super::guard::{Guard, Totals};
use super::log2::Log2;
use super::means::account::Account;
use super::meter::Meter;
use super::model::{Model, Usage};
use super::rules::batching::{self, Batching};
use super::rules::forecast::{Arrival, ForecastRule};
use super::rules::period::Expected;
use super::rules::periodic::Periodic;
use super::rules::scores::{RuleId, Scores};
use super::rules::shadow::{Gap, Shadow, Timeout};
use super::rules::timeouts::Timeouts;
use super::setup::Setup;
use super::shallow::ShallowSteps;
use super::ticks::Ticks;
use super::traffic::Traffic;
use dpm_traits::{Context, Duration, Event, Instant, Override, Priority, Source, State};
use serde::{Deserialize, Serialize};

/// Regrets fade after this many chances to sleep.
const CHANCES_PER_REVIEW: u32 = 8;

/// A price that has moved by less than this, or 2%, is not worth taking in.
const PRICE_STEP: Log2 = Log2(1 << 11);

/// The fields that every event uses come first, where small cores reach them in one instruction.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Learner {
    /// Whether the model must be worked out anew, from the limits and the price.
    pub stale: bool,
    /// Whether a limit or a failure has cost something since the last idle period began, for which
    /// the learner is not to blame.
    pub overridden: bool,
    /// Whether requests can be held: the limits grant it, or one has had a deadline.
    pub holding: bool,
    pub seen_deadline: bool,
    /// Whether there is a cycle budget, whose tokens change in worth as they come and go.
    pub has_budget: bool,
    /// What the request that is about to arrive has said of itself.
    pub source: Option<Source>,
    pub deadline_hold: Option<Ticks>,
    pub model: Model,
    pub meter: Meter,
    pub guard: Guard,
    /// Idle time since the last review, each gap counting for at most half the break-even time. A
    /// burst thus erases no more memory than one long gap.
    pub chances: Ticks,
    /// Sixteen times the mean cost of a sleep to the rule that sleeps at once.
    pub sleep_costs: u32,
    /// The break-even timeout's shadow, for callers that do not block.
    pub reference: Shadow,
    pub traffic: Traffic,
    pub scores: Scores,
    pub timeouts: Timeouts,
    pub periodic: Periodic,
    pub batching: Batching,
    pub totals: Totals,
    pub shallow: ShallowSteps,
    pub account: Account,
}

impl Learner {
    #[inline(always)] // Builds it in place; a copy would link `memcpy`.
    pub const fn new(model: Model, service: Duration, guard: Guard) -> Self {
        Self {
            stale: true,
            overridden: false,
            holding: false,
            seen_deadline: false,
            has_budget: false,
            source: None,
            deadline_hold: None,
            model,
            meter: Meter::new(service),
            guard,
            chances: Ticks::ZERO,
            sleep_costs: 0,
            reference: Shadow::NEW,
            traffic: Traffic::new(&model),
            scores: Scores::NEW,
            timeouts: Timeouts::NEW,
            periodic: Periodic::NEW,
            batching: Batching::NEW,
            totals: Totals::ZERO,
            shallow: ShallowSteps::NEW,
            account: Account::CLOSED,
        }
    }

    #[inline(always)] // Each caller knows its event, and keeps only that arm.
    pub fn on_event(
        &mut self,
        event: Event,
        forecast: &mut impl ForecastRule,
        setup: &Setup,
        cx: &Context<'_>,
    ) {
        match event {
            Event::Demand(demand) => {
                self.source = demand.source;
                if let Some(deadline) = demand.deadline {
                    self.note_deadline(deadline, cx);
                }
            }
            Event::Arrival { idle, priority } => self.arrive(idle, priority, forecast, setup, cx),
            Event::Served { count, took } => {
                self.meter.time_service(count, took);
                if cx.pending() == 0 {
                    self.begin_idle(setup, cx);
                }
            }
            Event::Withdrawn if cx.pending() == 0 => self.begin_idle(setup, cx),
            Event::Withdrawn | Event::Entering | Event::Waking | Event::Asleep { .. } => {
                self.follow_device(cx);
            }
            Event::Awake { took } => self.wake(took, setup, cx),
            Event::Failed(_) => {
                self.overridden = true;
                self.follow_device(cx);
            }
            Event::Overridden(
                Override::Lock
                | Override::MaxWait
                | Override::CycleBudget
                | Override::MinAwake
                | Override::Expected
                | Override::Retry,
            ) => self.overridden = true,
            _ => {}
        }
    }

    /// Scores every rule on the gap that an arrival ends. `real_idle` is `None` if other requests
    /// are pending.
    #[inline(never)] // Keeps the manager's own paths short.
    fn arrive(
        &mut self,
        real_idle: Option<Duration>,
        priority: Priority,
        forecast: &mut impl ForecastRule,
        setup: &Setup,
        cx: &Context<'_>,
    ) {
        self.meter.catch_up(cx, self.model.tick);
        let announced = self.announced(cx);
        let (idle, real_lag) = match real_idle {
            Some(_) => {
                let cycle = self.model.cycle * self.meter.deep.into();
                let idled = self.meter.unsettled.energy - cycle;
                self.guard.stayed_awake = idled > self.model.reference_timeout();
                self.meter.arrive_alone()
            }
            None => (self.meter.join(cx, &self.model), Ticks::ZERO),
        };
        let mut gap = Gap::new(core::mem::take(&mut self.meter.age), idle, &self.model);
        if setup.shallow.is_some() || setup.quirks.is_some() {
            self.add_parts(&mut gap, real_idle, setup, cx);
        }
        let allowed = self.deadline_hold.take().unwrap_or(self.model.hold);
        let pause = (real_idle.is_some() && self.meter.seems_to_block()).then(|| idle - real_lag);
        let arrival = Arrival {
            allowed: match priority {
                Priority::Normal => allowed,
                Priority::Urgent => Ticks::ZERO,
            },
            source: self.source.take(),
            pause,
        };

        let (break_even, cost) = self.advance_reference(&mut gap, pause, real_lag);
        self.advance_rules(&mut gap, cost, arrival, announced.as_ref(), forecast);
        self.settle_guard(break_even);

        self.traffic.observe(gap.time, &self.model);
        self.timeouts.follow(&self.traffic, &self.model);
        let chance = self.model.reference_timeout() >> 1;
        self.chances += idle.min(chance);
        if self.chances >= chance * CHANCES_PER_REVIEW {
            self.review();
        }
    }

    /// Adds what shallower states and the device's quirks cost in `gap`, to it and to the meter.
    fn add_parts(
        &mut self,
        gap: &mut Gap,
        real_idle: Option<Duration>,
        setup: &Setup,
        cx: &Context<'_>,
    ) {
        let (model, steps, device) = (&self.model, &mut self.shallow, cx.device());
        let mut deep = Ticks::ZERO;
        if let Some(code) = setup.shallow {
            (code.add_to_gap)(steps, gap, real_idle, model, device);
            deep = gap.cycle - model.cycle - steps.cycles;
        }
        if let Some(code) = setup.quirks {
            deep += (code.add_to_gap)(gap, model, device);
        }
        if real_idle.is_some() {
            self.meter.unsettled.energy += if self.meter.deep { deep } else { gap.shallow };
        }
    }

    /// Returns what the break-even timeout used in `gap`, for the guard, and its cost as a rule.
    ///
    /// A caller that blocks would have paused just as long had it not been kept waiting. Where that
    /// may be so, the guard goes by the cheaper reading. It may be so of any hold, since several
    /// such callers overlap as others do.
    #[inline]
    fn advance_reference(
        &mut self,
        gap: &mut Gap,
        pause: Option<Ticks>,
        real_lag: Ticks,
    ) -> (Usage, Ticks) {
        let timeout = Timeout::after_service(self.model.reference_timeout());
        let usage = self.reference.advance(timeout, gap);
        let (idle, cost) = (gap.idle, gap.price.cost(usage));
        let held = real_lag - gap.entry - gap.wake;
        if pause.is_none() && held == Ticks::ZERO {
            return (usage, cost);
        }
        gap.idle = pause.unwrap_or(idle - held);
        let blocking = { Shadow::NEW }.advance(timeout, gap);
        gap.idle = idle;
        let blocking_cost = gap.price.cost(blocking);
        (
            if blocking_cost < cost {
                blocking
            } else {
                usage
            },
            if pause.is_some() { blocking_cost } else { cost },
        )
    }

    /// Advances each family's shadows, and elects the leader.
    #[inline]
    fn advance_rules(
        &mut self,
        gap: &mut Gap,
        break_even_cost: Ticks,
        arrival: Arrival,
        announced: Option<&Expected>,
        forecast: &mut impl ForecastRule,
    ) {
        let (model, sleep_cost, idle) = (&self.model, self.sleep_cost(), gap.idle);
        if let Some(pause) = arrival.pause {
            gap.idle = pause;
            self.timeouts.clear_lags();
            self.periodic.shadows = [Shadow::NEW; 2];
        }
        if gap.idle > self.timeouts.at_once().lag + model.tail {
            self.sleep_costs -= self.sleep_costs / 16;
        }
        let at_once = self.scores.of(RuleId::AtOnce);

        let mut round = self.scores.round();
        round.charge(RuleId::BreakEven, break_even_cost);
        self.timeouts.advance(gap, &mut round);
        self.periodic.advance(gap, announced, model, &mut round);
        // Holding pays only if callers do not block, and only trying it can tell.
        gap.idle = idle;
        forecast.advance(gap, arrival, model, sleep_cost, &mut round);
        if self.holding {
            self.batching.advance(gap, arrival.allowed, &mut round);
        }
        round.elect();

        let at_once = self.scores.of(RuleId::AtOnce) - at_once;
        self.sleep_costs = self.sleep_costs.saturating_add(at_once.0);
    }

    /// Compares what the device has used with what the break-even timeout would have.
    #[inline(never)] // Wakes need it too.
    fn settle_guard(&mut self, break_even: Usage) {
        let real = core::mem::take(&mut self.meter.unsettled);
        self.totals.add(break_even, real);
        let earned = self.model.price.cost(break_even);
        let spent = if self.overridden {
            earned
        } else {
            self.model.price.cost(real)
        };
        self.guard.settle(earned, spent, self.sleep_cost());
    }

    #[inline(never)] // It runs seldom, and would crowd the registers of `arrive`.
    fn review(&mut self) {
        self.chances = Ticks::ZERO;
        self.scores.fade(self.sleep_cost());
        self.traffic.fade();
        self.stale |= self.has_budget;
        if self.holding {
            self.batching.tune(&self.traffic, &self.model);
        }
    }

    /// A deadline is its request's hold.
    #[inline(never)] // Most firmware has none.
    fn note_deadline(&mut self, deadline: Duration, cx: &Context<'_>) {
        let longest = deadline.min(cx.limits().max_wait().unwrap_or(Duration::MAX));
        self.deadline_hold = Some(self.model.count(longest) - self.model.wake);
        self.seen_deadline = true;
        self.stale |= !self.holding;
    }

    #[inline(never)] // Service and withdrawal share it.
    fn begin_idle(&mut self, setup: &Setup, cx: &Context<'_>) {
        self.meter.catch_up(cx, self.model.tick);
        self.meter.emptied = self.meter.age;
        self.overridden = false;
        if let Some(code) = setup.means {
            let price = (code.settle)(&mut self.account, &setup.goal, cx);
            self.stale |= price.0.abs_diff(self.model.picowatts.0) > PRICE_STEP.0 as u32;
            self.overridden =
                (code.forbids_sleep)(&self.account, &setup.goal, self.model.depth, cx);
        }
    }

    /// Takes in a change of power state.
    #[inline(never)] // Each kind of transition shares it.
    fn follow_device(&mut self, cx: &Context<'_>) {
        let Self { meter, model, .. } = self;
        meter.catch_up(cx, model.tick);
        match meter.state {
            State::Entering(depth) | State::Asleep(depth)
                if depth >= model.depth && !meter.deep =>
            {
                meter.unsettled.energy += model.cycle + self.shallow.cycles;
                meter.deep = true;
            }
            State::Idle | State::Busy => meter.deep = false,
            _ => {}
        }
    }

    #[inline(never)] // Keeps the manager's own paths short.
    fn wake(&mut self, took: Option<Duration>, setup: &Setup, cx: &Context<'_>) {
        let was_deep = self.meter.deep;
        self.follow_device(cx);
        match took {
            // A late wake says nothing of the usual one.
            Some(took) if was_deep && setup.quirks.is_none() => {
                let took = self.model.count(took).min(Ticks::MOST_COST);
                self.model.wake.approach(took + Ticks(1), 2);
            }
            Some(_) => {}
            // It was found awake, so its idle time starts afresh.
            None => self.meter.emptied = self.meter.age,
        }
        if self.meter.pending > 0 {
            self.settle_guard(Usage::NONE);
        }
        self.stale |= self.has_budget;
    }

    /// Takes in the limits, and fits the rules to the model.
    pub fn apply_limits(&mut self, cx: &Context<'_>) {
        self.stale = false;
        self.model.limit(cx);
        self.has_budget = !cx.limits().cycle_period(cx.device()).is_zero();
        let holding = self.seen_deadline || self.model.hold > Ticks::ZERO;
        if core::mem::replace(&mut self.holding, holding) != holding {
            // The batching rules start level with the leader, or give up the lead.
            let level = self.scores.of(self.scores.leader);
            if self.scores.leader >= RuleId::EconomicBatch {
                self.scores.leader = RuleId::AtOnce;
            }
            for rule in batching::FAMILY {
                self.scores.regrets[rule as usize] = level;
            }
            self.batching.clear();
        }
        self.tune();
    }

    pub fn tune(&mut self) {
        self.timeouts.tune(&self.model);
        self.timeouts.follow(&self.traffic, &self.model);
        if self.holding {
            self.batching.tune(&self.traffic, &self.model);
        }
    }

    /// What one sleep costs with this traffic. Waking into a burst costs far more than the payback.
    pub fn sleep_cost(&self) -> Ticks {
        Ticks(self.sleep_costs / 16).max(self.model.payback)
    }

    /// An event that the caller has announced for after the last arrival.
    #[inline]
    pub fn announced(&self, cx: &Context<'_>) -> Option<Expected> {
        let at = cx.last_expected();
        let age = (at > Instant::ZERO).then(|| self.meter.age_at(at, &self.model))?;
        (age > Ticks(1)).then(|| Expected::once(age, &self.model))
    }
}
