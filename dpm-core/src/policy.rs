//! The trait that decides when to sleep and to wake.

use crate::{ConfigError, Context, Demand, Duration, Fault, Goal, Instant, Priority};
use serde::{Deserialize, Serialize};

/// A policy's wish to sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sleep {
    /// When to begin, if no request has arrived by then. A time in the past means now.
    pub at: Instant,
    /// The state to enter. The manager takes a shallower one if this one is forbidden.
    pub depth: u8,
}

/// Something that has just happened. The [`Context`] already reflects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Event {
    /// A request was queued.
    Arrival {
        /// For how long there had been no work, or `None` if other requests are pending.
        idle: Option<Duration>,
        /// Whether it may wait.
        priority: Priority,
    },
    /// Requests were served. If none is pending, an idle period begins.
    Served {
        /// How many.
        count: u32,
        /// The measured time for all of them.
        took: Duration,
    },
    /// The device was told to sleep, or to go deeper.
    Entering,
    /// The device is asleep.
    Asleep {
        /// The measured entry time, or `None` if it was found so.
        took: Option<Duration>,
    },
    /// The device was told to wake.
    Waking,
    /// The device is awake.
    Awake {
        /// The measured wake time, or `None` if it was found so.
        took: Option<Duration>,
    },
    /// The policy's [`timer`](Policy::timer) is due.
    Timer,
    /// The manager did not follow the policy. This comes before the event of what it did instead.
    Overridden(Override),
    /// A command did not succeed.
    Failed(Fault),
    /// The limits or the queue's capacity were set.
    LimitsChanged,
    /// The next event is the arrival of a request with this deadline or source.
    Demand(Demand),
    /// A request left unserved: it was withdrawn or given up. If none is pending, an idle period
    /// begins.
    Withdrawn,
}

/// Why the manager woke sooner, or slept later or less deeply, than the policy asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Override {
    /// The oldest request had been held for as long as the limits allow.
    Hold,
    /// The maximum wait forbids the state.
    MaxWait,
    /// The cycle budget was spent.
    CycleBudget,
    /// The minimum awake time had not passed.
    MinAwake,
    /// A lock was held.
    Lock,
    /// An urgent request was waiting.
    Urgent,
    /// The queue was half full.
    QueueFilling,
    /// The caller had announced an event.
    Expected,
    /// The last attempt had failed.
    Retry,
}

/// Decides when a device sleeps and wakes.
///
/// # For implementers
///
/// Learn in [`on_event`](Self::on_event), and answer the questions from what you have learned. The
/// manager asks again after every event, so an answer need only hold until the next. It applies
/// the limits afterwards, so no answer can break them.
///
/// All times are on the manager's own clock, which starts at zero and never goes back.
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
pub trait Policy {
    /// When to sleep, and how deeply; `None` stays as it is.
    ///
    /// Asked while nothing is pending and the device is idle, or asleep and able to go deeper.
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep>;

    /// When to command the wake. Asked while the device is asleep.
    ///
    /// With requests pending, `None` holds them for as long as the limits allow. With none, a time
    /// is an early wake. The default wakes as soon as a request is pending.
    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        cx.waiting_since()
    }

    /// Learns from an event.
    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        let _ = (event, cx);
    }

    /// When to be sent [`Event::Timer`], in any state.
    ///
    /// The event may come late. It must move the timer past the present, or the timer is ignored
    /// until the next event.
    fn timer(&self) -> Option<Instant> {
        None
    }

    /// Takes a new goal, and keeps what has been learned.
    ///
    /// # Errors
    /// If the policy cannot pursue that kind of goal. The default pursues none.
    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        let _ = (goal, cx);
        Err(ConfigError::new(
            "goal",
            "is not one that this policy can pursue",
        ))
    }
}

impl<P: Policy + ?Sized> Policy for &mut P {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        (**self).sleep(cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        (**self).wake(cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        (**self).on_event(event, cx);
    }

    fn timer(&self) -> Option<Instant> {
        (**self).timer()
    }

    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        (**self).set_goal(goal, cx)
    }
}
