//! ShadowQ, the default learner.
//!
//! **Each idle time shows what every timeout would have cost. So count idle times, and work out the
//! cheapest way through them.**
//!
//! | file | its job |
//! |---|---|
//! | [`counts`] | keeps a histogram of recent times, for each of four rates of traffic |
//! | [`costs`] | says what each way to wait costs, at the price in force |
//! | [`plan`] | finds the cheapest way through the counts: the timeout and the depths |
//! | [`guard`] | lets the plan risk only what it has earned against the payback timeout |
//! | [`holds`] | times a hold by that same pass |
//! | [`meter`] | measures what wakes really cost |
//! | [`learner`] | joins those, event by event. Start there |
//! | [`policy`] | puts the governor around it, which turns any goal into a price |
//!
//! The *payback* is the idle time that repays a sleep: the break-even time, with the wait priced in.
//! Numbers are `f32` seconds, watts and joules. An idle time counts from the end of the tail.

mod costs;
mod counts;
mod explain;
mod forecaster;
mod guard;
mod holds;
mod learner;
mod meter;
mod migrate;
mod plan;
mod policy;
mod units;

pub use explain::{Explanation, Rule, Saving, Shortfall};
pub use forecaster::NoForecast;
pub use policy::ShadowQ;
pub(crate) use {
    costs::{Costs, wake_joules},
    forecaster::Forecaster,
    plan::Plan,
    units::{duration, secs},
};
