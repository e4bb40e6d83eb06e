//! Why a caller did not get the driver.

use dpm_traits::snapshot::SnapshotError;

/// The caller did not get the driver. `E` is the error of its `Suspend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error<E> {
    /// `resume` failed with this error. One of the callers that waited gets this.
    #[error("the part did not resume: {0:?}")]
    Resume(E),
    /// `resume` failed, and another caller has its error.
    #[error("the part did not resume")]
    ResumeFailed,
    /// `resume`, or the `suspend` of `sleep_now`, took longer than the device's transition timeout.
    /// The next try is given longer.
    #[error("the part did not change state in time")]
    TimedOut,
    /// A rail above the part did not resume. That rail's `take_error` says why.
    #[error("the part's rail did not resume")]
    Rail,
    /// Every place for a waiting caller is taken.
    #[error("too many callers are waiting for the part")]
    TooManyWaiters,
    /// Blocking only: a guard is held or a transition is under way, and the call cannot wait for it.
    #[error("the part is in use")]
    InUse,
    /// The request was optional, and the goal cannot afford it. Nothing was woken.
    #[error("the optional request was skipped")]
    Skipped,
    /// Wakes are forbidden, or the part is being put to sleep, and the caller could wait no longer.
    #[error("the part may not be woken")]
    WakesForbidden,
    /// From `sleep_now`: `suspend` failed with this error.
    #[error("the part did not suspend: {0:?}")]
    Suspend(E),
}

/// The error of a standard trait's method that was called on a `Managed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum CallError<D, E> {
    /// The driver's own method failed.
    #[error("{0:?}")]
    Driver(D),
    /// The driver was not called.
    #[error(transparent)]
    Power(Error<E>),
}

impl<D, E> CallError<D, E> {
    /// The error of the driver's own method, if that was called.
    pub fn driver(&self) -> Option<&D> {
        match self {
            Self::Driver(error) => Some(error),
            Self::Power(_) => None,
        }
    }
}

impl<D, E> From<Error<E>> for CallError<D, E> {
    fn from(error: Error<E>) -> Self {
        Self::Power(error)
    }
}

/// A snapshot was not taken up. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum RestartError {
    /// A guard or a lock is held, a caller waits, or a transition is under way.
    #[error("the part is in use")]
    InUse,
    /// The manager refused the snapshot.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
}
