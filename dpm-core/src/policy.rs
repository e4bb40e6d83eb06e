//! The trait that decides when to sleep and to wake.

use crate::context::Context;
use crate::error::ConfigError;
use crate::event::{Event, Sleep};
use crate::goal::Goal;
use crate::governor::Governor;
use crate::record::Full;
use crate::share::Share;
use crate::time::Instant;

/// Decides when a device sleeps and wakes.
///
/// # For implementers
///
/// Learn in [`on_event`](Self::on_event), and answer the questions from what you have learned. The
/// manager asks again after every event, so an answer need only hold until the next. It applies
/// the limits afterwards, so no answer can break them.
///
/// All times are on the manager's own clock, which never goes back. Under a
/// [`PowerManager`](crate::PowerManager) it starts at zero.
///
/// `L` is the kind of manager, and can usually be left out. A policy that needs no limits or totals
/// may be generic over it, and then runs under a [`LeanManager`](crate::LeanManager) too.
///
/// On a host, `dpm_test::check_policy` property-tests a policy, and `dpm_sim::Scenario`
/// runs it over a trace.
///
/// ```
/// use dpm_traits::{Context, Duration, Event, Policy, Sleep};
///
/// /// Sleeps at once if the last idle period was long, and otherwise after the break-even time.
/// struct LastGap(Duration);
///
/// impl Policy for LastGap {
///     fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
///         let break_even = cx.device().break_even();
///         let timeout = if self.0 > break_even { Duration::ZERO } else { break_even };
///         Some(Sleep { at: cx.since() + timeout, depth: cx.device().deepest() })
///     }
///
///     fn on_event(&mut self, event: Event, _: &Context<'_>) {
///         if let Event::Arrival { idle: Some(idle), .. } = event {
///             self.0 = idle;
///         }
///     }
/// }
/// ```
pub trait Policy<L = Full> {
    /// When to sleep, and how deeply; `None` stays as it is.
    ///
    /// Asked while nothing is pending and the device is idle, or asleep and able to go deeper. Also
    /// asked while all that is pending has failed: any answer but `None` then lets the manager sleep
    /// through the back-off.
    fn sleep(&self, cx: &Context<'_, L>) -> Option<Sleep>;

    /// When to command the wake. Asked while the device is asleep.
    ///
    /// With requests pending, `None` holds them for as long as their deadlines and the limits allow.
    /// With none, a time is an early wake. The default wakes as soon as a request without a deadline
    /// is pending.
    fn wake(&self, cx: &Context<'_, L>) -> Option<Instant> {
        cx.wake_on_demand()
    }

    /// Learns from an event.
    fn on_event(&mut self, event: Event, cx: &Context<'_, L>) {
        let _ = (event, cx);
    }

    /// When to be sent [`Event::Timer`], in any state.
    ///
    /// The event may come late. It must move the timer past the present, or the timer is ignored
    /// until the next event.
    fn timer(&self) -> Option<Instant> {
        None
    }

    /// How much of the [optional](crate::Demand::optional) work to do. Asked as each such request
    /// arrives. The default is all.
    fn optional_share(&self, cx: &Context<'_, L>) -> Share {
        let _ = cx;
        Share::ALL
    }

    /// The governor that keeps its goal, if it has one. That knows the price, and what is owed.
    fn governor(&self) -> Option<&Governor> {
        None
    }

    /// Takes a new goal, and keeps what has been learned.
    ///
    /// # Errors
    /// If the policy cannot pursue that kind of goal. The default pursues none.
    fn set_goal(&mut self, goal: Goal, cx: &Context<'_, L>) -> Result<(), ConfigError> {
        let _ = (goal, cx);
        Err(ConfigError::new(
            "goal",
            "is not one that this policy can pursue",
        ))
    }
}

impl<L, P: Policy<L> + ?Sized> Policy<L> for &mut P {
    fn sleep(&self, cx: &Context<'_, L>) -> Option<Sleep> {
        (**self).sleep(cx)
    }

    fn wake(&self, cx: &Context<'_, L>) -> Option<Instant> {
        (**self).wake(cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_, L>) {
        (**self).on_event(event, cx);
    }

    fn timer(&self) -> Option<Instant> {
        (**self).timer()
    }

    fn optional_share(&self, cx: &Context<'_, L>) -> Share {
        (**self).optional_share(cx)
    }

    fn governor(&self) -> Option<&Governor> {
        (**self).governor()
    }

    fn set_goal(&mut self, goal: Goal, cx: &Context<'_, L>) -> Result<(), ConfigError> {
        (**self).set_goal(goal, cx)
    }
}
