//! Where an async part gets its time, and its power.

use crate::host::{Async, Host, Time};
use crate::sync::DefaultMutex;
use core::convert::Infallible;
use dpm_traits::Instant;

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
/// that another `Managed` powers. That part shares the rail's clock. Either can be wrapped in
/// [`WithMutex`](crate::WithMutex), [`WithTotals`](crate::WithTotals) and [`WithLog`](crate::WithLog).
///
/// Do not implement this; implement `Clock`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an async `Clock` nor a reference to an async `Managed`"
)]
pub trait Supply: Host<Async, Clock: Clock> {}

#[diagnostic::do_not_recommend]
impl<C: Host<Async, Clock: Clock>> Supply for C {}

impl<C: Clock> Time<Async> for C {
    const HAS_WAITERS: bool = true;

    fn now(&self) -> Instant {
        Clock::now(self)
    }

    fn set_alarm(&self, _: impl FnOnce() -> Option<Instant>) {}
}

impl<C: Clock> Host<Async> for C {
    type Clock = C;
    type Rail = Infallible;
    type Mutex = DefaultMutex;
    type Tally = ();

    fn clock(&self) -> &C {
        self
    }

    fn rail(&self) -> Option<&Infallible> {
        None
    }
}
