//! Goals other than a price. A controller moves the price, and bounds keep what it cannot.

pub mod account;
mod bounds;
mod controller;

use super::log2::Log2;
use account::Account;
pub use bounds::NEVER;
use dpm_traits::{Context, Goal, Instant, Sleep};

#[derive(Debug)]
pub struct Code {
    /// Brings the account up to date, and returns the price of waiting in picowatts.
    pub settle: fn(&mut Account, &Goal, &Context<'_>) -> Log2,
    pub bound_sleep: fn(&Account, &Goal, Sleep, Option<u8>, &Context<'_>) -> Instant,
    pub latest_wake: fn(&Account, &Goal, &Context<'_>) -> Option<Instant>,
    pub forbids_sleep: fn(&Account, &Goal, u8, &Context<'_>) -> bool,
}

pub static CODE: Code = Code {
    settle: controller::settle,
    bound_sleep: bounds::bound_sleep,
    latest_wake: bounds::latest_wake,
    forbids_sleep: bounds::forbids_sleep,
};
