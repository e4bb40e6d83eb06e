//! How events change what ShadowQ knows.

use super::budget;
use super::guard::{Guard, Totals};
use super::meter::Meter;
use super::model::{Model, Usage};
use super::rules::batching::Batching;
use super::rules::forecast::{Arrival, ForecastRule};
use super::rules::periodic::Periodic;
use super::rules::scores::{RuleId, Scores};
use super::rules::shadow::{Gap, Shadow};
use super::rules::timeouts::Timeouts;
use super::ticks::Ticks;
use super::traffic::Traffic;
use dpm_traits::{Context, Demand, Duration, Instant, Priority, Source, State};
use serde::{Deserialize, Serialize};

/// Regrets fade after this many chances to sleep.
const CHANCES_PER_REVIEW: u32 = 6;

/// Each bounce doubles the least timeout, up to 2^this break-even times.
const MOST_BOUNCES: u8 = 9;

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
    /// Whether the last arrival ended a sleep that had not paid.
    pub slept_briefly: bool,
    /// How many such sleeps in a row were ended by a wake from outside. The sleep itself may be what
    /// causes that wake, which no shadow can show.
    pub bounces: u8,
    /// The source of the request that is about to arrive, and how long it may be held.
    pub source: Option<Source>,
    pub hold: Ticks,
    pub meter: Meter,
    pub model: Model,
    pub guard: Guard,
    /// What the break-even timeout has used since the last idle period began.
    pub reference: Usage,
    /// Idle time since the last review, each gap counting for at most half the break-even time. A
    /// burst thus erases no more memory than one long gap.
    pub chances: Ticks,
    /// Sixteen times the mean cost of a sleep to the rule that sleeps at once.
    pub sleep_costs: u32,
    pub traffic: Traffic,
    pub scores: Scores,
    pub timeouts: Timeouts,
    pub periodic: Periodic,
    pub batching: Batching,
    pub totals: Totals,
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
            slept_briefly: false,
            bounces: 0,
            source: None,
            hold: Ticks::ZERO,
            meter: Meter::new(service),
            model,
            guard,
            reference: Usage::NONE,
            chances: Ticks::ZERO,
            sleep_costs: 0,
            traffic: Traffic::new(&model),
            scores: Scores::NEW,
            timeouts: Timeouts::new(model.break_even),
            periodic: Periodic::NEW,
            batching: Batching::NEW,
            totals: Totals::ZERO,
        }
    }

    /// Notes what the request that is about to arrive says of itself. A deadline is its hold.
    #[inline]
    pub fn note(&mut self, demand: Demand, cx: &Context<'_>) {
        self.source = demand.source;
        if let Some(deadline) = demand.deadline {
            let max_wait = cx.limits().max_wait().unwrap_or(Duration::MAX);
            self.hold = self.model.count(deadline.min(max_wait)) - self.model.wake;
            self.seen_deadline = true;
            self.stale |= !self.holding;
        }
    }

    /// Charges every rule for the gap that an arrival ends, which may have been `alone` in the queue.
    /// `add_parts` adds what the optional parts cost in the gap.
    #[inline(always)] // Its one caller is out of line.
    pub fn arrive<R: ForecastRule>(
        &mut self,
        (alone, priority): (bool, Priority),
        add_parts: impl FnOnce(&mut Self, &mut Gap),
        forecast: &mut R,
        cx: &Context<'_>,
    ) {
        self.meter.catch_up(cx, self.model.tick);
        let (announced, real_lag) = (self.announced(cx), self.meter.lag);
        let idle = match alone {
            true => self.meter.arrive_alone(),
            false => self.meter.join(cx, &self.model),
        };
        let hold = match (
            core::mem::replace(&mut self.hold, self.model.hold),
            priority,
        ) {
            // No rule may lead by a hold that the device would not be given.
            (hold, Priority::Normal) if !self.refuses_holds() => hold,
            _ => Ticks::ZERO,
        };
        let time = core::mem::take(&mut self.meter.age);
        let gap = &mut Gap::new(time, idle, hold, &self.model);
        self.slept_briefly = idle < self.meter.unsettled.energy + self.model.break_even;
        add_parts(self, gap);
        let idle = gap.idle;

        let rule = &mut self.timeouts.break_even;
        let rest = rule.shadow.rest(&rule.timeout, gap);
        let usage = rule.shadow.wake_at_once(rest, gap);
        let pause =
            match self.meter.callers.may_block() || (alone && real_lag > gap.entry + gap.wake) {
                true => self.credit_doubtful(usage, alone, real_lag, gap),
                false => {
                    self.credit(usage, usage, gap);
                    None
                }
            };

        // Holding pays only if callers do not block, and only trying it can tell.
        if self.holding {
            self.batching.advance(gap, &mut self.scores);
        }
        let source = (R::PLACES > 0).then(|| self.source.take()).flatten();
        let (arrival, sleep_cost) = (Arrival { source, pause }, self.sleep_cost());
        forecast.advance(gap, arrival, &self.model, sleep_cost, &mut self.scores);
        if let Some(pause) = pause {
            gap.idle = pause;
            self.timeouts.clear_lags();
            self.periodic.shadows = [Shadow::NEW; 2];
        }
        if gap.idle > self.timeouts.at_once().shadow.lag + self.model.tail {
            self.sleep_costs -= self.sleep_costs / 16;
        }
        let plain = |scores: &Scores| (scores.of(RuleId::AtOnce), scores.of(RuleId::AfterBurst));
        let is_plain =
            !self.periodic.expects(announced) && self.periodic.is_in_step(&self.timeouts);
        let before = plain(&self.scores);
        self.timeouts.advance(gap, &mut self.scores);
        let after = plain(&self.scores);
        let costs = [after.0 - before.0, after.1 - before.1];
        self.sleep_costs = self.sleep_costs.saturating_add(costs[0].0);

        let (timeouts, model, scores) = (&self.timeouts, &self.model, &mut self.scores);
        match is_plain {
            true => self.periodic.copy(timeouts, costs, scores),
            false => self
                .periodic
                .advance(gap, announced, timeouts, model, scores),
        }
        // A forecaster finds periods by itself.
        if R::PLACES == 0 {
            self.periodic.finder.observe(time, model);
        }
        self.traffic.observe(time, model);
        self.timeouts.follow(&self.traffic, model);
        self.chances += idle.min(self.chance());
    }

    /// Books what the break-even timeout has used: `charged` as a rule, and `earned` for the guard.
    #[inline(always)] // It is a few instructions.
    fn credit(&mut self, charged: Usage, earned: Usage, gap: &Gap) {
        gap.charge(self.scores.of_mut(RuleId::BreakEven), charged);
        self.reference.add(earned);
    }

    /// The same where the real `lag` may have put the arrival off. A caller that blocks would have
    /// paused just as long had it not been kept waiting, and that may be so after any hold. The guard
    /// goes by the cheaper reading. Returns that pause, if the caller may block.
    #[inline(never)] // Keeps the usual path short.
    fn credit_doubtful(
        &mut self,
        usage: Usage,
        alone: bool,
        lag: Ticks,
        gap: &mut Gap,
    ) -> Option<Ticks> {
        let (callers, held) = (self.meter.callers, lag - (gap.entry + gap.wake));
        let (mut charged, mut earned, mut pause) = (usage, usage, None);
        if alone || self.meter.state.is_awake() {
            let doubt = if callers.may_block() { lag } else { held };
            let idle = gap.idle;
            gap.idle = idle - doubt.min(idle - Ticks(1));
            let other = Shadow::usage_without_lag(&self.timeouts.break_even.timeout, gap);
            if callers.may_block() {
                (charged, pause) = (other, Some(gap.idle));
            }
            if other.energy <= usage.energy && (pause.is_some() || gap.idle < idle) {
                earned = other;
            }
            gap.idle = idle;
        } else if held > Ticks::ZERO {
            // Requests come ever more slowly as such callers are caught in a hold.
            earned.energy = usage.energy >> if callers.block() { 3 } else { 1 };
        }
        self.credit(charged, earned, gap);
        pause
    }

    /// Settles the guard and elects the leader, now that nothing is pending.
    #[inline]
    pub fn begin_idle<R: ForecastRule>(&mut self, cx: &Context<'_>) {
        self.meter.catch_up(cx, self.model.tick);
        self.meter.begin_idle();

        let (price, sleep_cost) = (self.model.price, self.sleep_cost());
        let real = core::mem::take(&mut self.meter.unsettled);
        let reference = core::mem::take(&mut self.reference);
        self.totals.add(reference, real);
        let earned = price.cost(reference);
        let spent = match core::mem::take(&mut self.overridden) {
            true => earned,
            false => price.cost(real),
        };
        let stayed_awake =
            real.energy > (self.model.reference_timeout() + self.model.cycle).max(reference.energy);
        self.guard.settle(earned, spent, sleep_cost, stayed_awake);

        // A sleep now would leave no token for the next, if there is even one.
        self.overridden = self.has_budget && !budget::until_tokens(true, cx).is_zero();

        let first = match R::PLACES {
            0 => RuleId::BreakEven,
            _ => RuleId::Forecast,
        };
        let last = match self.holding {
            true => RuleId::WholeBurst,
            false => RuleId::PeriodicAmongWork,
        };
        self.scores.elect(first, last);
        if self.chances >= self.chance() * CHANCES_PER_REVIEW {
            self.chances = Ticks::ZERO;
            self.meter.callers.fade();
            self.bounces = self.bounces.saturating_sub(1);
            self.scores.fade(sleep_cost);
            // Waiting can be too cheap to count, and a hold that gains nothing must still not lead.
            for regret in self.scores.from(RuleId::EconomicBatch) {
                *regret += self.model.cycle >> 6;
            }
            self.traffic.fade();
            self.stale |= self.has_budget;
            self.tune_batches();
        }
    }

    /// Takes in a change of power state.
    #[inline(never)] // Each kind of transition shares it.
    pub fn follow_device(&mut self, cx: &Context<'_>) {
        let Self { meter, model, .. } = self;
        let was_awake = meter.state.is_awake();
        meter.catch_up(cx, model.tick);
        if was_awake && !meter.state.is_awake() {
            meter.unsettled.energy += model.cycle;
        }
    }

    /// Takes in a wake that `took` so long, or that came from outside.
    #[inline]
    pub fn wake(&mut self, took: Option<Duration>, cx: &Context<'_>) {
        let is_usual = match self.meter.state {
            State::Entering(depth) | State::Asleep(depth) | State::Waking(depth) => {
                depth == self.model.depth && !self.model.has_late_wakes
            }
            _ => false,
        };
        self.meter.catch_up(cx, self.model.tick);
        self.meter.end_wake();
        self.stale |= self.has_budget;
        match took {
            Some(took) if is_usual => {
                let took = self.model.count(took).min(self.model.price.longest_wake());
                self.model.wake.approach(took + Ticks(1), 2);
            }
            Some(_) => {}
            None => self.meter.begin_idle(),
        }
        self.bounces = match took {
            None if self.slept_briefly => MOST_BOUNCES.min(self.bounces.wrapping_add(1)),
            _ => 0,
        };
    }

    /// Takes in the limits, and fits the rules to the model.
    pub fn apply_limits(&mut self, cx: &Context<'_>) {
        let usual_hold = self.model.hold;
        self.stale = false;
        self.model.limit(cx);
        if self.hold == usual_hold {
            self.hold = self.model.hold;
        }
        self.has_budget = !cx.limits().cycle_period(cx.device()).is_zero();
        let holding = self.seen_deadline || self.model.hold > Ticks::ZERO;
        if core::mem::replace(&mut self.holding, holding) != holding {
            // The batching rules start level with the leader, or give up the lead.
            let level = self.scores.of(self.scores.leader);
            if self.scores.leader >= RuleId::EconomicBatch {
                self.scores.leader = RuleId::AtOnce;
            }
            self.scores.from(RuleId::EconomicBatch).fill(level);
            self.batching.clear();
        }
        // Where the wait for a wake costs far more than its energy, the break-even time is too soon
        // even as a first guess.
        if self.traffic.is_unseen() && self.model.wake_cost >> 3 > self.model.break_even {
            self.scores.leader = RuleId::HalfPayback;
        }
        self.tune();
    }

    pub fn tune(&mut self) {
        self.timeouts.tune(&self.model);
        self.timeouts.follow(&self.traffic, &self.model);
        self.tune_batches();
    }

    #[inline(never)] // It runs seldom, and has two callers.
    fn tune_batches(&mut self) {
        if self.holding {
            self.batching.tune(&self.traffic, &self.model);
        }
    }

    /// Whether the callers are known to block, and holding them would be in vain or cost something.
    pub fn refuses_holds(&self) -> bool {
        let callers = self.meter.callers;
        callers.never_batch() || (callers.block() && !self.model.price.is_zero())
    }

    /// What one sleep costs with this traffic. Waking into a burst costs far more than the payback.
    pub fn sleep_cost(&self) -> Ticks {
        Ticks(self.sleep_costs / 16).max(self.model.payback)
    }

    /// The idle time that counts as one chance to sleep.
    fn chance(&self) -> Ticks {
        self.timeouts.break_even.timeout.after_service >> 1
    }

    /// The last arrival's age at an event that the caller has announced for after it, or zero.
    #[inline]
    pub fn announced(&self, cx: &Context<'_>) -> Ticks {
        match cx.last_expected() {
            Instant::ZERO => Ticks::ZERO,
            at => self.meter.age_at(at, &self.model),
        }
    }
}
