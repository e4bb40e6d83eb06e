//! Makes the most of a cycle budget's tokens, which shadows do not wait for.
//!
//! Few devices have a budget, so all of it is out of line.

use super::learner::Learner;
use super::model::{Model, Usage};
use super::ticks::Ticks;
use super::traffic::Traffic;
use dpm_traits::{Context, Duration, Instant};

/// The time until the budget allows a sleep, or `two`.
#[inline(never)]
pub fn until_tokens(two: bool, cx: &Context<'_>) -> Duration {
    let period = cx.limits().cycle_period(cx.device());
    (if two { period + period } else { period }) - cx.cycle_credit()
}

/// Whether a budget that earns a token in each `period` can hold two. It saves at most a day's.
#[inline]
pub fn holds_two(period: Duration) -> bool {
    const HALF_DAY: Duration = Duration::from_secs(43_200);
    period <= HALF_DAY
}

/// Puts off a sleep that is wished for `at`, if there is no token by then.
///
/// Spending each token as it comes would buy only the ends of gaps. Kept, it buys a whole one. A gap
/// that has lasted twice as long as recent ones is worth it all the same, if they can be counted.
#[inline(never)]
pub fn sleep(at: Instant, learner: &Learner, cx: &Context<'_>) -> Instant {
    let (model, gap) = (&learner.model, learner.traffic.recent_gap);
    let period = cx.limits().cycle_period(cx.device());
    match until_tokens(false, cx) > at - cx.now() && holds_two(period) {
        true if gap > Traffic::longest_gap(model) >> 3 => at + period,
        true => at + period.min(model.tick.span(gap * 2)),
        false => at,
    }
}

/// Puts off a wake that is wished for `at` until there is a token for the next sleep, for as long as
/// the requests' waiting costs less than idling would.
#[inline(never)]
pub fn wake(at: Instant, model: &Model, cx: &Context<'_>) -> Instant {
    const SPAN: Ticks = Ticks(256);
    let (energy, waiting) = (Ticks::ZERO, SPAN * cx.pending());
    match model.price.cost(Usage { energy, waiting }) < SPAN {
        true => {
            at.max(cx.now() + (until_tokens(false, cx) - model.tick.span(model.wake + model.tail)))
        }
        false => at,
    }
}
