//! Where a blocking part gets its time, and its power.

use crate::control::Host;
use crate::part::Part;
use dpm_traits::{Duration, Instant, Policy};

/// The firmware's time. Any `Fn() -> Instant` is one.
pub trait Clock {
    /// The present. It must keep counting while the processor sleeps.
    fn now(&self) -> Instant;

    /// Returns at `deadline`, or sooner. The default spins.
    ///
    /// `get` waits here only for the back-off after a failed wake, or for a sleep state's minimum
    /// time.
    fn wait_until(&self, deadline: Instant) {
        while self.now() < deadline {
            core::hint::spin_loop();
        }
    }

    /// Asks for a call of [`poll`](super::Managed::poll) no later than `at`, which may have passed.
    ///
    /// A main loop that polls before it sleeps needs nothing here. If an interrupt polls, bring its
    /// timer forward. This is called in a critical section, and must not call the `Managed`.
    #[inline]
    fn set_alarm(&self, at: Instant) {
        let _ = at;
    }
}

impl<F: Fn() -> Instant> Clock for F {
    #[inline]
    fn now(&self) -> Instant {
        self()
    }
}

/// The last argument of [`Managed::new`](super::Managed::new): a [`Clock`], or `&rail` for a part
/// that another `Managed` powers. That part shares the rail's clock.
///
/// Do not implement this; implement `Clock`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a blocking `Clock` nor a reference to a blocking `Managed`"
)]
pub trait Supply {
    #[doc(hidden)]
    type Clock: Clock;

    #[doc(hidden)]
    const IS_RAIL: bool = false;

    #[doc(hidden)]
    fn clock(&self) -> &Self::Clock;

    /// The longest wait for all the rails from here up.
    #[doc(hidden)]
    fn lead(&self) -> Duration {
        Duration::ZERO
    }

    /// Joins `part` to this rail.
    #[doc(hidden)]
    #[inline]
    fn power<P: Policy, const N: usize>(&self, _part: &mut Part<P, N>) -> Option<Instant> {
        None
    }

    /// Polls all the rails from here up.
    #[doc(hidden)]
    #[inline]
    fn poll_rails(&self) {}

    /// When one of those rails must next be polled.
    #[doc(hidden)]
    #[inline]
    fn alarm(&self) -> Option<Instant> {
        None
    }

    /// Whether the caller has interrupted a transition of one of those rails.
    #[doc(hidden)]
    #[inline]
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl<C: Clock> Supply for C {
    type Clock = C;

    fn clock(&self) -> &C {
        self
    }
}

/// Marks the [`Control`](crate::Control) of a blocking `Managed`.
#[derive(Debug)]
pub struct Blocking<C>(pub(super) C);

impl<C: Supply, const N: usize> Host<N> for Blocking<C> {
    type Wakers = ();

    #[inline]
    fn now(&self) -> Instant {
        self.0.clock().now()
    }

    #[inline]
    fn join<P: Policy>(&self, part: &mut Part<P, N>, (): &()) {
        self.0.power(part);
    }

    #[inline(always)]
    fn notify<P: Policy>(&self, part: &mut Part<P, N>, (): &mut ()) -> Option<Instant> {
        let mut for_rail = self.0.power(part);
        if C::IS_RAIL && part.is_torn() {
            for_rail = Some(Instant::ZERO);
        }
        // A poll can do nothing until the driver is back.
        let alarm =
            Instant::earliest(part.poll_at(), for_rail).filter(|_| !part.is_in_transition());
        alarm.inspect(|&at| self.0.clock().set_alarm(at))
    }
}
