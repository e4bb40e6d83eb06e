//! A part's driver, and its last error. All else in a `Managed` is the same for every driver.

use crate::error::Error;
use crate::part::{Found, Refusal};
use crate::sync::{Lender, Loan, Mutex, RawMutex};

/// An [`Error`] that does not depend on the driver's type.
pub enum Denial {
    Refused(Refusal),
    NoPlace,
    InUse,
}

pub struct Driver<M, T, E> {
    pub lender: Lender<M, T>,
    /// That of its `Suspend`, until somebody takes it.
    error: Mutex<M, Option<E>>,
}

impl<M: RawMutex, T, E> Driver<M, T, E> {
    pub const fn new(driver: T) -> Self {
        Self {
            lender: Lender::new(driver),
            error: Mutex::new(None),
        }
    }

    /// Keeps the error of a transition, and returns whether it has succeeded.
    pub fn record(&self, outcome: Result<(), E>) -> bool {
        (outcome.map_err(|error| self.error.lock(|kept| kept.replace(error)))).is_ok()
    }

    pub fn take_error(&self) -> Option<E> {
        self.error.lock(Option::take)
    }

    /// The driver for a caller whose use has begun, or else its error.
    pub fn lend(&self, answer: Result<(), Denial>) -> Result<Loan<'_, T>, Error<E>> {
        answer.map_err(|denial| self.explain(denial))?;
        self.lender.lend().ok_or(Error::InUse)
    }

    fn explain(&self, denial: Denial) -> Error<E> {
        match denial {
            Denial::Refused(Refusal::Failed) => {
                self.take_error().map_or(Error::ResumeFailed, Error::Resume)
            }
            Denial::Refused(Refusal::TimedOut) => Error::TimedOut,
            Denial::Refused(Refusal::Rail) => Error::Rail,
            Denial::Refused(Refusal::Forbidden) => Error::WakesForbidden,
            Denial::NoPlace => Error::TooManyWaiters,
            Denial::InUse => Error::InUse,
        }
    }

    /// What an order to sleep has come to.
    pub fn sleep_result(&self, is_asleep: bool) -> Result<(), Error<E>> {
        if is_asleep {
            return Ok(());
        }
        Err(self.take_error().map_or(Error::TimedOut, Error::Suspend))
    }
}

/// The state that a `Suspend`'s constants say its part starts in, unless that is awake.
pub const fn start(starts_asleep: bool, starts_awake: bool) -> Option<Found> {
    match (starts_asleep, starts_awake) {
        (true, false) => Some(Found::Asleep(u8::MAX)),
        (false, true) => None,
        _ => Some(Found::Unknown),
    }
}
