//! Where an async part gets its time, and its power.

use crate::part::Part;
use core::task::Waker;
use dpm_traits::{Duration, Instant, Policy};

/// An executor's time. With the feature `embassy-time`, `EmbassyClock` is one.
pub trait Clock {
    /// The present. It must keep counting while the processor sleeps.
    fn now(&self) -> Instant;

    /// Completes at `deadline`, or at once if that has passed. A coarse timer must round up.
    fn wait_until(&self, deadline: Instant) -> impl Future<Output = ()>;
}

impl<C: Clock> Clock for &C {
    fn now(&self) -> Instant {
        C::now(self)
    }

    fn wait_until(&self, deadline: Instant) -> impl Future<Output = ()> {
        C::wait_until(self, deadline)
    }
}

/// The last argument of [`Managed::new`](crate::Managed::new): a [`Clock`], or `&rail` for a part
/// that another `Managed` powers. That part shares the rail's clock.
///
/// Do not implement this; implement `Clock`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an async `Clock` nor a reference to an async `Managed`"
)]
pub trait Supply {
    #[doc(hidden)]
    type Clock: Clock;

    #[doc(hidden)]
    fn clock(&self) -> &Self::Clock;

    /// The longest wait for all the rails from here up.
    #[doc(hidden)]
    fn lead(&self) -> Duration {
        Duration::ZERO
    }

    /// Joins `part` to this rail. While it waits for the rail, `runner` is to be woken with news.
    #[doc(hidden)]
    #[inline]
    fn power<P: Policy, const N: usize>(
        &self,
        _part: &mut Part<P, N>,
        _runner: Option<&Waker>,
    ) -> Option<Instant> {
        None
    }
}

impl<C: Clock> Supply for C {
    type Clock = C;

    fn clock(&self) -> &C {
        self
    }
}
