//! One caller's use of a part.

use crate::lender::Loan;
use core::fmt;
use core::ops::{Deref, DerefMut};

/// What a [`Guard`] reports the end of its use to.
pub trait Owner {
    fn release(&self);
}

/// The driver of a part that is awake. Dropping the guard ends the use, and idle time begins.
#[must_use = "the use ends when the guard is dropped"]
pub struct Guard<'a, T, O: Owner> {
    // Dropped first, so that the driver is back before the next user is told.
    driver: Loan<'a, T>,
    using: Use<'a, O>,
}

struct Use<'a, O: Owner>(&'a O);

impl<O: Owner> Drop for Use<'_, O> {
    #[inline]
    fn drop(&mut self) {
        self.0.release();
    }
}

impl<'a, T, O: Owner> Guard<'a, T, O> {
    pub(crate) fn new(driver: Loan<'a, T>, owner: &'a O) -> Self {
        Self {
            driver,
            using: Use(owner),
        }
    }

    /// Gives the driver back, and leaves it to the caller to end the use.
    pub(crate) fn into_owner(self) -> &'a O {
        drop(self.driver);
        core::mem::ManuallyDrop::new(self.using).0
    }
}

impl<T, O: Owner> Deref for Guard<'_, T, O> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.driver
    }
}

impl<T, O: Owner> DerefMut for Guard<'_, T, O> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.driver
    }
}

impl<T, O: Owner> fmt::Debug for Guard<'_, T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}
