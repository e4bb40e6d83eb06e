//! Carries out a plan, and reconciles it with rules that know only its first state.

use super::plan::{Plan, allowed, most_frugal};
use crate::shadow_q::budget;
use crate::shadow_q::learner::Learner;
use crate::shadow_q::log2::Log2;
use crate::shadow_q::means::NEVER;
use crate::shadow_q::model::surcharge_time;
use crate::shadow_q::quirks::mean_picowatts;
use dpm_traits::{Context, Duration, Instant, Sleep, State};

/// Moves a step's time as the goal demands, given the state above it.
pub type Bound<'a> = &'a dyn Fn(Sleep, Option<u8>) -> Instant;

/// From idle it is the `first` step, which the rules ask for, but as deep as the plan has gone by then.
pub fn next_step(plan: Plan, first: Sleep, bound: Bound<'_>, cx: &Context<'_>) -> Sleep {
    let tail = cx.device().tail();
    let free = cx.empty_since().unwrap_or(cx.now()) + tail;
    let (mut next, soonest) = match resting(cx) {
        Some(depth) => (Sleep { at: NEVER, depth }, cx.now()),
        None => {
            let bounded = |depth| Sleep {
                at: bound(Sleep { depth, ..first }, None),
                depth,
            };
            let mut step = bounded(first.depth);
            if step.at > first.at {
                // A latency target may still allow a shallower state meanwhile.
                let steps = allowed(first.depth, cx).rev().map(bounded);
                step = steps.min_by_key(|step| step.at).unwrap_or(step);
            }
            // A wake to go deeper starts a tail of its own.
            (step, step.at.max(cx.now()).max(cx.since() + tail))
        }
    };
    for (depth, time) in plan.steps() {
        if depth > next.depth {
            let planned = Sleep {
                at: free + time,
                depth,
            };
            match bound(planned, Some(next.depth)) {
                NEVER => break,
                at if at <= soonest => {
                    next = Sleep {
                        at: next.at.min(soonest),
                        depth,
                    }
                }
                at if next.at == NEVER && resting(cx).is_some() => return Sleep { at, depth },
                _ => break,
            }
        }
    }
    next
}

/// Fits the rules' `wish` to the state that the device is in, and to the `next` step.
pub fn adjust_wake(
    wish: Option<Instant>,
    next: Sleep,
    learner: &Learner,
    cx: &Context<'_>,
) -> Option<Instant> {
    let (device, depth) = (cx.device(), resting(cx)?);
    let Some(since) = cx.waiting_since() else {
        let early = wish.map(|at| at - slower_wake(learner, depth, at, cx));
        return Instant::earliest(early, wake_to_deepen(depth, next, cx));
    };
    let Some((frugal, excess)) = excess(depth, cx) else {
        return wish;
    };
    if !learner.guard.is_ahead() && learner.meter.callers.may_block() {
        return Some(cx.now());
    }
    // A hold ends once a deeper state would have repaid a sleep.
    let cycle =
        Log2::of(device.sleep_state(frugal).cycle_energy.as_picojoules()) + Log2::OF_MILLION;
    let awake = Log2::of_micros(device.tail() + surcharge_time(cx))
        + Log2::of(device.idle_power().as_picowatts());
    let repaid = since + (cycle - excess).micros() + (awake - excess).micros();
    Instant::earliest(wish, Some(repaid))
}

/// Tells the guard what the rules cannot see, of a gap in which an always-on device would have been
/// idle for `counted`, and the real one was for `idle`.
pub fn settle(learner: &mut Learner, counted: Duration, idle: Option<Duration>, cx: &Context<'_>) {
    let model = &learner.model;
    // Each hold makes a blocked caller's work last longer, in a state that is not the most frugal.
    // The last hold before they are refused is no reason for more caution.
    let callers = learner.meter.callers;
    if callers.block()
        && !callers.never_batch()
        && let Some((_, excess)) = excess(model.depth, cx)
    {
        let held = counted - idle.unwrap_or_default() - model.tick.span(model.entry + model.wake);
        learner.meter.unsettled.energy += model.cost_of_energy(Log2::of_micros(held) + excess);
    }
    // The break-even timeout would have gone as deep, and woken as slowly.
    if let Some(depth) = resting(cx).filter(|&depth| idle.is_some() && depth > model.depth) {
        let slower = model.count(slower_wake(learner, depth, cx.now(), cx));
        learner.reference.waiting.grow(slower);
        learner.overridden = true;
    }
}

/// Where the hardware cannot go deeper asleep, the `next` step begins with a wake. Were the manager
/// then to refuse that step, the device would return to this state and wake again, over and over.
pub fn wake_to_deepen(depth: u8, next: Sleep, cx: &Context<'_>) -> Option<Instant> {
    let device = cx.device();
    if device.deepens_asleep() || next.at == NEVER {
        return None;
    }
    // It must not have to idle until the cycle budget allows a sleep: this one, or the next gap's.
    // A budget too small to hold both is risked only in a long silence.
    let period = cx.limits().cycle_period(device);
    let afforded = match budget::holds_two(period) {
        true => cx.now() + budget::until_tokens(true, cx),
        false => cx.since() + period * 16,
    };
    let at = next.at.max(afforded).max(cx.now());
    let awake = at + device.wake_after(depth, at - cx.since()).time;
    let back =
        awake + device.tail().max(cx.limits().min_awake()) + device.shortest_sleep(next.depth);
    let fits = cx.expected().is_none_or(|expected| back < expected);
    (fits && cx.allows(next.depth) && period <= Duration::DAY).then_some(at)
}

/// The step that the device has been woken for, or is due to be, if it has not taken it yet.
pub fn begun_step(plan: Plan, cx: &Context<'_>) -> Option<(u8, Duration)> {
    let (device, empty) = (cx.device(), cx.empty_since()?);
    let has_slept = resting(cx).is_some() || cx.since() > empty;
    let idle = cx.now() - empty - device.tail();
    let due = (plan.steps()).filter(|&(depth, time)| time <= idle && cx.allows(depth));
    let step = due.last().filter(|&(depth, _)| Some(depth) > resting(cx));
    step.filter(|_| has_slept && !device.deepens_asleep())
}

/// Whether the device is in a state that the plan would not have reached after `idle`.
pub fn is_outrun(plan: Plan, idle: Duration, cx: &Context<'_>) -> bool {
    let (resting, idle) = (resting(cx), idle - cx.device().tail());
    (plan.steps().skip(1)).any(|(depth, time)| Some(depth) == resting && time > idle)
}

/// How much longer than the rules expect a wake takes, `at` that time in the present state at `depth`.
fn slower_wake(learner: &Learner, depth: u8, at: Instant, cx: &Context<'_>) -> Duration {
    let (device, first) = (cx.device(), learner.model.depth);
    match depth == first {
        true => Duration::ZERO,
        false => {
            device.wake_after(depth, at - cx.since()).time - device.sleep_state(first).wake.time
        }
    }
}

/// The most frugal state if it is deeper than `depth`, and the picowatts that it would save.
fn excess(depth: u8, cx: &Context<'_>) -> Option<(u8, Log2)> {
    let frugal = most_frugal(cx).filter(|&frugal| frugal > depth)?;
    let [drawn, least] = [depth, frugal].map(|depth| mean_picowatts(cx.device(), depth));
    Some((frugal, Log2::of(drawn.saturating_sub(least))))
}

/// The state that the device is in, or is entering.
pub fn resting(cx: &Context<'_>) -> Option<u8> {
    match cx.state() {
        State::Entering(depth) | State::Asleep(depth) => Some(depth),
        _ => None,
    }
}
