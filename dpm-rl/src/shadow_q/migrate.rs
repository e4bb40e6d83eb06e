//! Opens the learner of a snapshot in format 1, which shadowed 21 rules.

use super::callers::Callers;
use super::guard::{Guard, Totals};
use super::learner::Learner;
use super::log2::Log2;
use super::means::account::Account;
use super::meter::Meter;
use super::model::{Model, Price, Usage};
use super::parts::Parts;
use super::rules::period::PeriodFinder;
use super::rules::scores::{RULES, RuleId, Scores};
use super::rules::shadow::{Held, Shadow};
use super::ticks::{Tick, Ticks};
use super::traffic::Traffic;
use dpm_traits::{Duration, Instant, MAX_SLEEP_STATES, State, Target};
use serde::Deserialize;

/// The successor of each rule, in the order of format 1.
const SUCCESSORS: [RuleId; 21] = {
    use RuleId::*;
    [
        BreakEven,
        AtOnce,
        HalfPayback,
        Bridge, // One payback.
        Bridge, // Two paybacks.
        Bridge, // Four.
        Bridge,
        WhileBusy,  // By the last gap alone.
        AfterBurst, // Half as long.
        AfterBurst,
        AfterLull,
        WhileBusy, // With a sharper edge.
        WhileBusy,
        Periodic,
        PeriodicAmongWork,
        SmallBatch,    // Of two.
        EconomicBatch, // Of five.
        EconomicBatch,
        WholeBurst, // Sleeping at once.
        SmallBatch,
        WholeBurst,
    ]
};

/// Fields that start with an underscore only keep their place.
#[derive(Deserialize)]
pub struct Format1 {
    _fitted: bool,
    overridden: bool,
    holds_a_mean: bool,
    _steady: bool,
    chances: Ticks,
    meter: OldMeter,
    model: OldModel,
    guard: Guard,
    _stayed_awake: bool,
    _prices_hold_for: Ticks,
    _last_gap: Ticks,
    traffic: Traffic,
    next: Ticks,
    period: Ticks,
    window: Ticks,
    phase_lock: u8,
    since_burst: Ticks,
    intervals: [Ticks; 5],
    totals: Totals,
    /// Each one's lag, regret and timeout.
    prompt: [(Shadow, Ticks, Ticks); 15],
    holding: [OldHolder; 6],
    reference: (Shadow, Ticks),
    leader: u8,
    sleep_costs: u32,
    shallow: [OldStep; MAX_SLEEP_STATES - 1],
    _shallow_cycles: Ticks,
    _shallow_wakes: Ticks,
    account: OldAccount,
}

#[derive(Deserialize)]
struct OldMeter {
    clock: Instant,
    age: Ticks,
    emptied: Ticks,
    _phase: Ticks,
    lag: Ticks,
    /// In 256ths of a tick.
    service: Ticks,
    pending: u32,
    waited: Ticks,
    unsettled: Usage,
    deep: bool,
    overlap_memory: u8,
}

#[derive(Deserialize)]
struct OldModel {
    tick: Tick,
    depth: u8,
    _price: (u16, u8),
    ratio: Log2,
    saving: Log2,
    break_even: Ticks,
    payback: Ticks,
    cycle: Ticks,
    patience: Ticks,
    entry: Ticks,
    wake: Ticks,
    hold: Ticks,
    batch_limit: u16,
}

#[derive(Deserialize)]
struct OldHolder {
    shadow: Shadow,
    regret: Ticks,
    allowed: Ticks,
    waited: Ticks,
    count: u16,
    entering: u16,
    _batch: (u16, u8),
}

#[derive(Deserialize)]
struct OldStep {
    _regrets: [u16; 8],
    unit: Log2,
    _saving: Log2,
    used: bool,
    leader: u8,
    last_was_long: bool,
}

#[derive(Deserialize)]
struct OldAccount {
    balance: i64,
    written_off: u64,
    /// What the window allowed; under a weight, its requests in 65,536ths.
    allowance: u64,
    window: Duration,
    settled_at: Instant,
    _totals: [u64; 2],
    pressure: Log2,
    /// The logarithm of a latency, that of a power plus 64, or −1 for a weight.
    target: Log2,
}

/// The next request works the model out anew.
pub fn from_format_1(learner: &mut Learner, parts: &mut Parts, old: &Format1) {
    let model = model(&old.model, &learner.model);
    // In format 1, a mean target stood in for the guard.
    let guard = match old.holds_a_mean {
        true => Guard::with_credit(model.payback * 16),
        false => old.guard,
    };
    *learner = Learner {
        overridden: old.overridden,
        holding: model.hold > Ticks::ZERO,
        meter: meter(&old.meter, model.tick),
        chances: old.chances,
        sleep_costs: old.sleep_costs,
        traffic: old.traffic,
        scores: scores(old),
        totals: old.totals,
        hold: model.hold,
        ..Learner::new(model, Duration::ZERO, guard)
    };
    learner.periodic.finder = PeriodFinder {
        next: old.next,
        period: old.period,
        jitter: (old.window - (model.payback >> 2)).per(3),
        phase_lock: old.phase_lock,
        since_burst: old.since_burst,
        intervals: old.intervals,
    };

    // The shadows that live on keep the work that they have in hand.
    let lag = |rule: usize| old.prompt.get(rule).map_or(Shadow::NEW, |rule| rule.0);
    for (rule, old) in learner.timeouts.others.iter_mut().zip([1, 9, 2, 10, 6, 12]) {
        rule.shadow = lag(old);
    }
    learner.timeouts.break_even.shadow = old.reference.0;
    learner.periodic.shadows = [13, 14].map(lag);
    let [_, _, economic, _, small, whole_burst] = &old.holding;
    let batching = learner.batching.0.iter_mut();
    for (rule, old) in batching.zip([economic, small, whole_burst]) {
        rule.shadow = old.shadow;
        rule.held = Held {
            count: old.count.into(),
            waited: old.waited,
            allowed: old.allowed,
            entering: Ticks(old.entering.into()),
        };
    }

    parts.account = account(&old.account, parts.goal.target());
    learner.tune();
    if old.shallow.iter().any(|step| step.used) {
        depths(learner, parts, old);
    }
}

/// In format 1 the rules timed the last step, and each step above it had a timeout of its own. Those
/// times become the plan, and the rules take over its first step.
fn depths(learner: &mut Learner, parts: &mut Parts, old: &Format1) {
    let (tick, depths) = (learner.model.tick, &mut parts.depths);
    depths.remember(tick.span(old.traffic.recent_gap));

    let last = Log2::of_micros(tick.span(learner.timeout().end(Ticks::ZERO)));
    depths.plan = depths.plan.with_step(learner.model.depth, last);
    let mut soonest = last;
    for (depth, step) in old.shallow.iter().enumerate().rev() {
        const TIMEOUTS: [u64; 8] = [256, 0, 32, 64, 128, 512, 16_384, 128];
        let time = match (usize::from(step.leader) % 8, step.last_was_long) {
            (7, true) => Log2::OF_ZERO,
            (leader, _) => Log2::of(TIMEOUTS[leader]) + step.unit,
        };
        if step.used && time.value() < soonest.value() {
            depths.plan = depths.plan.with_step(depth as u8, time);
            (learner.model.depth, soonest) = (depth as u8, time);
        }
    }
    if soonest != last {
        let timeout = tick.count(soonest.micros());
        (learner.scores, learner.guard) = (Scores::NEW, Guard::with_credit(learner.model.payback));
        // The meter counts this gap in the last step's costs.
        learner.overridden = true;
        match timeout {
            Ticks::ZERO => learner.scores.leader = RuleId::AtOnce,
            _ => learner.timeouts.break_even.timeout.after_service = timeout,
        }
    }
}

fn model(old: &OldModel, new: &Model) -> Model {
    let wake_cost = old.payback - old.cycle;
    Model {
        tick: old.tick,
        depth: old.depth,
        price: Price::new(old.ratio),
        break_even: old.break_even,
        entry: old.entry,
        wake: old.wake.max(Ticks(1)),
        cycle: old.cycle,
        payback: old.payback,
        patience: old.patience,
        hold: old.hold,
        batch_limit: old.batch_limit,
        bare_cycle: old.cycle,
        wake_cost,
        slow_exit_cost: Ticks::ZERO,
        saving: old.saving,
        picowatts: old.ratio + old.saving,
        tick_energy: old.saving + Log2::bits(old.tick.bits()),
        ..*new
    }
}

fn meter(old: &OldMeter, tick: Tick) -> Meter {
    Meter {
        clock: old.clock,
        age: old.age,
        emptied: old.emptied,
        lag: old.lag,
        waited: old.waited,
        unsettled: old.unsettled,
        pending: old.pending,
        state: match old.deep {
            true => State::Asleep(0),
            false => State::Idle,
        },
        // Format 1 trusted any overlap.
        callers: Callers {
            overlap_memory: old.overlap_memory,
            trust: old.overlap_memory.max(Callers::NEW.trust),
            woken: 0,
        },
        ..Meter::new(Duration::from_micros(
            tick.span(old.service).as_micros() >> 8,
        ))
    }
}

/// Each rule takes the least regret of those that it succeeds.
fn scores(old: &Format1) -> Scores {
    let prompt = old.prompt.iter().map(|rule| rule.1);
    let all = prompt.chain(old.holding.iter().map(|rule| rule.regret));
    let mut regrets = [Ticks(u32::MAX); RULES];
    for (regret, successor) in all.zip(SUCCESSORS) {
        regrets[successor as usize] = regret.min(regrets[successor as usize]);
    }
    let leader = SUCCESSORS.get(usize::from(old.leader)).copied();
    Scores {
        leader: leader.unwrap_or(RuleId::BreakEven),
        regrets,
    }
}

fn account(old: &OldAccount, target: Target) -> Account {
    let (mark, requests) = match target {
        Target::MeanLatency(latency) => {
            let latency = Log2::of_micros(latency);
            let requests = Log2::of(old.allowance) - latency + Log2::bits(16);
            (latency, requests.value())
        }
        Target::MeanPower(power) => (Log2::of(power.as_picowatts()) + Log2::bits(64), 0),
        Target::Weight(_) => (Log2::bits(-1), old.allowance),
        Target::Price(_) => return Account::CLOSED,
    };
    if mark != old.target {
        return Account::CLOSED;
    }
    Account {
        target,
        balance: old.balance,
        written_off: old.written_off,
        requests,
        opened_at: old.settled_at - old.window,
        pressure: old.pressure,
        steered_at: old.settled_at,
        ..Account::CLOSED
    }
}
