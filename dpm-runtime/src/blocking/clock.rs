//! Where a blocking part gets its time, and its power.

use crate::host::{Blocking, Host, Time};
use crate::sync::{DefaultMutex, platform};
use core::convert::Infallible;
use dpm_traits::Instant;

/// The firmware's time. Any `Fn() -> Instant` is one.
pub trait Clock {
    /// The present. It must keep counting while the processor sleeps.
    fn now(&self) -> Instant;

    /// Returns at `deadline`, or sooner. The default spins, or on a desktop lets the thread sleep.
    ///
    /// `get` waits here only for the back-off after a failed wake, or for a sleep state's minimum
    /// time.
    fn wait_until(&self, deadline: Instant) {
        while self.now() < deadline {
            platform::pause(deadline - self.now());
        }
    }

    /// Asks for a call of [`poll`](super::Managed::poll) no later than `at`, which may have passed.
    ///
    /// A main loop that polls before it sleeps needs nothing here. If an interrupt polls, bring its
    /// timer forward. This is called under the part's mutex, and must not call the `Managed`.
    fn set_alarm(&self, at: Instant) {
        let _ = at;
    }
}

impl<F: Fn() -> Instant> Clock for F {
    fn now(&self) -> Instant {
        self()
    }
}

/// The last argument of [`Managed::new`](super::Managed::new): a [`Clock`], or `&rail` for a part
/// that another `Managed` powers. That part shares the rail's clock. Either can be wrapped in
/// [`WithMutex`](crate::WithMutex), [`WithTotals`](crate::WithTotals) and [`WithLog`](crate::WithLog).
///
/// Do not implement this; implement `Clock`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a blocking `Clock` nor a reference to a blocking `Managed`"
)]
pub trait Supply: Host<Blocking, Clock: Clock> {}

#[diagnostic::do_not_recommend]
impl<C: Host<Blocking, Clock: Clock>> Supply for C {}

impl<C: Clock> Time<Blocking> for C {
    const HAS_WAITERS: bool = platform::HAS_THREADS;

    fn now(&self) -> Instant {
        Clock::now(self)
    }

    fn set_alarm(&self, alarm: impl FnOnce() -> Option<Instant>) {
        if let Some(at) = alarm() {
            Clock::set_alarm(self, at);
        }
    }
}

impl<C: Clock> Host<Blocking> for C {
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
