//! One-call property tests of your own [`Policy`], [`ServiceProvider`] or `Suspend`, on a host.
//!
//! They find what breaks a rule. To see how much a policy saves, use `dpm-sim` instead.
//!
//! ```
//! use dpm_policies::FixedTimeout;
//!
//! dpm_test::check_policy(|case| FixedTimeout::break_even(&case.device)).unwrap();
//! ```
//!
//! Each check tries 256 cases from a fixed seed, and shrinks the first that fails. proptest's
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` environment variables change those.

mod audit;
mod case;
mod check;
mod journal;
mod managed;
mod model;
mod provider;
mod queue;
mod resume;
mod run;
mod stage;
mod strategies;
#[cfg(test)]
mod tests;
mod violation;

pub use case::{Action, Case, Mishap, Step};
pub use managed::{Executor, Interleaving, Task, VirtualClock};
pub use provider::{Order, Orders};
pub use violation::{Failure, Rule, Violation};

use dpm_runtime::Suspend;
use dpm_traits::snapshot::Persist;
use dpm_traits::{Device, Policy, ServiceProvider};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestError, TestRunner};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How often proptest may try to simplify a case that fails.
const SHRINKS: u32 = 20_000;

/// Runs the policies that `make` returns through random [`Case`]s; see [`Case::check`].
///
/// `make` must give the same policy for the same case.
///
/// # Errors
/// The smallest case found that breaks a [`Rule`].
pub fn check_policy<P: Policy>(make: impl Fn(&Case) -> P) -> Result<(), Failure<Case>> {
    search(
        |case| case.check(make(case), make(case)),
        Case::shorter,
        SHRINKS,
    )
}

/// Checks that the policies that `make` returns save all that they learn; see
/// [`Case::check_persist`].
///
/// # Errors
/// The smallest case found that breaks [`Rule::Resumes`].
pub fn check_persist<P: Policy + Persist>(make: impl Fn(&Case) -> P) -> Result<(), Failure<Case>> {
    search(
        |case| case.check_persist(|| make(case)),
        Case::shorter,
        SHRINKS,
    )
}

/// Gives the providers that `make` returns random legal [`Orders`]; see [`Orders::check`].
///
/// Each must start awake, on mock hardware that goes by the time that it is told. `request` makes
/// the request of a given number.
///
/// # Errors
/// The smallest list of orders found that breaks a [`Rule`]. A provider that never once serves,
/// sleeps or wakes breaks [`Rule::Answers`].
pub fn check_provider<S: ServiceProvider>(
    device: &Device,
    make: impl Fn() -> S,
    request: impl Fn(usize) -> S::Request,
) -> Result<(), Failure<Orders>> {
    let done = Cell::new(provider::Done::default());
    let check = |orders: &Orders| {
        done.set(done.get().or(orders.carry_out(device, make(), &request)?));
        Ok(())
    };
    search(check, Orders::shorter, SHRINKS)?;
    done.get().check()
}

/// Puts the drivers that `make` returns under a `Managed`, alone or on a rail, through random
/// [`Interleaving`]s: any future is dropped at any await, any transition is slow, fails or hangs,
/// a rail drops out, callers give way, and parts are told to sleep now or not to wake.
///
/// No guard may exist while the part sleeps, no part may be up without its rail or be woken when that
/// is forbidden, no caller may be forgotten, and the part must sleep in the end.
///
/// `make` returns a driver on mock hardware, which takes its time from the clock, and a closure
/// that says whether that hardware is awake.
///
/// # Errors
/// The shortest interleaving found that breaks a [`Rule`], with the last calls of the driver.
pub fn check_suspend<T: Suspend<Tag>, Tag, A: Fn() -> bool>(
    device: &'static Device,
    make: impl Fn(VirtualClock) -> (T, A),
) -> Result<(), Failure<Interleaving>> {
    // A trial that fails can be long, so it is only shortened, which takes far fewer tries.
    search(|trial| trial.check(device, &make), Interleaving::shorter, 0)
}

fn search<C: Arbitrary + Clone>(
    check: impl Fn(&C) -> Result<(), Violation>,
    shorter: impl Fn(&C) -> Vec<C>,
    max_shrink_iters: u32,
) -> Result<(), Failure<C>> {
    let mut config = ProptestConfig {
        failure_persistence: None,
        max_shrink_iters,
        ..ProptestConfig::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    let mut runner = TestRunner::new(config);
    let test = |case: C| check(&case).map_err(|error| TestCaseError::fail(error.to_string()));
    let (mut reason, mut case) = match runner.run(&any::<C>(), test) {
        Ok(()) => return Ok(()),
        Err(TestError::Fail(reason, case)) => (reason, case),
        Err(TestError::Abort(reason)) => panic!("no cases could be generated: {reason}"),
    };
    // proptest drops steps only before it simplifies them, which leaves some that no longer matter.
    while let Some(TestError::Fail(why, smaller)) = shorter(&case)
        .into_iter()
        .find_map(|case| runner.run_one(Just(case), test).err())
    {
        (reason, case) = (why, smaller);
    }
    // Once more, for the typed violation, or so that a panic prints where it came from.
    let violation = match catch_unwind(AssertUnwindSafe(|| check(&case))) {
        Ok(Err(violation)) => violation,
        Ok(Ok(())) => Violation::new(Rule::Repeatable, format!("only sometimes: {reason}")),
        Err(_) => Violation::new(Rule::NoPanic, reason.message()),
    };
    Err(Failure {
        violation,
        case: Box::new(case),
    })
}
