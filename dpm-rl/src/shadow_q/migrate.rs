//! Opens the learner of a snapshot in format 1, which shadowed 21 rules.

use super::guard::{Guard, Totals};
use super::learner::Learner;
use super::log2::Log2;
use super::means::account::Account;
use super::meter::Meter;
use super::model::{Model, Price, Usage};
use super::rules::period::{Expected, PeriodFinder};
use super::rules::scores::{RULES, RuleId, Scores};
use super::rules::shadow::{Held, Shadow};
use super::setup::Setup;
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
        HalfPayback, // One payback.
        Bridge,      // Two paybacks.
        Bridge,      // Four.
        Bridge,
        WhileBusy,  // By the last gap alone.
        AfterBurst, // Half as long.
        AfterBurst,
        AfterBurst, // Twice as long.
        WhileBusy,  // With a sharper edge.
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
    _prices_hold_for: Ticks,
    _last_gap: Ticks,
    traffic: Traffic,
    expected: Expected,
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
    shallow_cycles: Ticks,
    shallow_wakes: Ticks,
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
    regrets: [u16; 8],
    unit: Log2,
    /// Over the last step's.
    saving: Log2,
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

/// Overwrites `learner`, all but its optional parts' figures, which the next event works out anew.
pub fn from_format_1(learner: &mut Learner, old: &Format1, setup: &Setup) {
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
        reference: old.reference.0,
        traffic: old.traffic,
        scores: scores(old),
        totals: old.totals,
        account: account(&old.account, setup),
        ..Learner::new(model, Duration::ZERO, guard)
    };
    learner.periodic.finder = PeriodFinder {
        expected: old.expected,
        phase_lock: old.phase_lock,
        since_burst: old.since_burst,
        intervals: old.intervals,
    };

    // The shadows that live on keep the work that they have in hand.
    let lag = |rule: usize| old.prompt.get(rule).map_or(Shadow::NEW, |rule| rule.0);
    for ((shadow, _), rule) in learner.timeouts.shadows.iter_mut().zip([1, 2, 6, 9, 12]) {
        *shadow = lag(rule);
    }
    learner.periodic.shadows = [13, 14].map(lag);
    let [_, _, economic, _, small, whole_burst] = &old.holding;
    let batching = learner.batching.shadows.iter_mut();
    for ((shadow, held, _), old) in batching.zip([economic, small, whole_burst]) {
        *shadow = old.shadow;
        *held = Held {
            count: old.count.into(),
            waited: old.waited,
            allowed: old.allowed,
            entering: Ticks(old.entering.into()),
        };
    }

    for (step, old) in learner.shallow.steps.iter_mut().zip(&old.shallow) {
        (step.regrets, step.leader) = (old.regrets, old.leader);
        (step.unit, step.saving) = (old.unit, old.saving + model.saving);
        (step.used, step.last_was_long) = (old.used, old.last_was_long);
    }
    (learner.shallow.cycles, learner.shallow.wakes) = (old.shallow_cycles, old.shallow_wakes);
    learner.tune();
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
        slowest_cost: wake_cost,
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
        deep: old.deep,
        overlap_memory: old.overlap_memory,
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

fn account(old: &OldAccount, setup: &Setup) -> Account {
    let target = setup.goal.target();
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
        target: Some(target),
        balance: old.balance,
        written_off: old.written_off,
        requests,
        opened_at: old.settled_at - old.window,
        pressure: old.pressure,
        steered_at: old.settled_at,
        ..Account::CLOSED
    }
}
