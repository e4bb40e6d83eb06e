//! ShadowQ, the default learner.
//!
//! To follow one arrival, read `arrive` and `begin_idle` in [`learner`]. They go through these in order:
//!
//! | module | what it does with an arrival |
//! |---|---|
//! | [`meter`] | says how long the gap was, and what the device really used in it; also whether [`callers`] block |
//! | [`rules`] | advances each rule's shadow over the gap; once the queue is empty, the cheapest is elected leader |
//! | [`guard`] | then compares the real cost with the break-even timeout's |
//! | [`decide`] | turns the leader into times to sleep and to wake, as far as the guard and any cycle [`budget`] allow |
//!
//! They count in the [`ticks`] of one [`model`] of costs. The [`parts`] are linked only if
//! the device or the goal calls for them: the choice of [`depths`], [`quirks`], and [`means`].
//!
//! | word | meaning |
//! |---|---|
//! | shadow | the few integers that say what a rule would have done, had it been followed |
//! | lag | how much later than an always-on device the work so far would be finished |
//! | regret | a rule's faded cost, less the leader's |
//! | cost | energy and waiting together, stated as the idle time that costs as much |
//! | payback | the cost of a sleep that one request ends: the break-even time, with the wait priced in |
//! | patience | the sum of requests' waiting that costs as much as a sleep |

mod budget;
mod callers;
mod decide;
mod depths;
mod explain;
mod guard;
mod learner;
mod log2;
mod means;
mod meter;
mod migrate;
mod model;
mod parts;
mod policy;
mod quirks;
mod rescale;
mod rules;
#[cfg(test)]
mod tests;
mod ticks;
mod traffic;

pub use explain::{Explanation, Rule, Saving, Shortfall};
pub use policy::ShadowQ;
pub use rules::forecast::NoForecast;
pub(crate) use {
    rules::forecast::{Costs, Forecaster},
    rules::shadow::Nap,
    ticks::{Tick, Ticks},
};
