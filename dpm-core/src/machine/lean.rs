//! The state machine with no layer on it.

use super::engine::{Machine, Next};
use super::hooks::Layers;
use crate::device::Device;
use crate::error::ConfigError;
use crate::policy::Policy;
use crate::state::{Command, Priority, State};
use crate::status::{Action, Record, Status, after};
use crate::time::Instant;

/// The layers of a [`LeanManager`]: none.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Lean;

impl Layers for Lean {
    type Linked = ();
}

/// Runs a simple policy in 64 bytes of RAM, policy included.
///
/// It is the state machine of a [`PowerManager`](crate::PowerManager) without the layers. It has no
/// limits, locks, deadlines, totals or snapshots. It holds no request, never goes deeper while
/// asleep, and waits for a report for as long as that takes. Its clock must never go back.
///
/// ```
/// use dpm_traits::{Command, Context, Device, Instant, LeanManager, Policy, Sleep, checked};
///
/// /// It is generic over the layers, so it can ask for none, and runs under either manager.
/// struct BreakEven;
/// impl<L> Policy<L> for BreakEven {
///     fn sleep(&self, cx: &Context<'_, L>) -> Option<Sleep> {
///         Some(Sleep { at: cx.since() + cx.device().break_even(), depth: 0 })
///     }
/// }
///
/// static DISK: Device = checked!(Device::builder()
///     .idle_watts(2.0).busy_watts(2.0).service_secs(0.01)
///     .sleep_watts(0.0).wake_secs(2.0).wake_joules(10.0)
///     .build());
/// let mut manager = checked!(LeanManager::new(&DISK, BreakEven, Instant::ZERO));
///
/// assert_eq!(manager.decide().poll_at, Some(Instant::from_secs(5)));
/// manager.advance(Instant::from_secs(5));
/// assert_eq!(manager.decide().command, Some(Command::Sleep(0)));
/// ```
///
/// The compiler refuses a policy that may ask for limits or totals:
///
/// ```compile_fail,E0277
/// # use dpm_traits::{Context, Device, Instant, LeanManager, Policy, Sleep};
/// struct Thrifty;
/// impl Policy for Thrifty {
///     fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
///         (cx.stats().cycles() < 100).then_some(Sleep { at: cx.since(), depth: 0 })
///     }
/// }
/// fn make(device: &'static Device) {
///     LeanManager::<Thrifty>::new(device, Thrifty, Instant::ZERO);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct LeanManager<P: Policy<Lean>>(Machine<P, &'static Device, Lean>);

impl<P: Policy<Lean>> LeanManager<P> {
    /// A manager whose device is idle at `now`. [`checked!`](crate::checked) unwraps it at compile
    /// time.
    ///
    /// # Errors
    /// If the device has a rating of cycles, a tail, a late wake, upkeep or a minimum time asleep.
    /// Only a `PowerManager` can heed those.
    pub const fn new(
        device: &'static Device,
        policy: P,
        now: Instant,
    ) -> Result<Self, ConfigError> {
        if !device.is_ideal() || device.cycles_per_day().is_some() {
            // A `const fn` cannot drop it.
            core::mem::forget(policy);
            return Err(ConfigError::new(
                "device",
                "has limits that only a PowerManager can enforce",
            ));
        }
        let record = Record {
            status: Status::new(now),
            layers: Lean,
        };
        Ok(Self(Machine {
            record,
            linked: (),
            device,
            policy,
        }))
    }

    /// What the device is doing.
    pub fn state(&self) -> State {
        self.0.status().state
    }

    /// The requests that wait or are being served.
    pub fn pending(&self) -> u32 {
        self.0.status().pending
    }

    /// The policy, to ask it what it has learned.
    pub fn policy(&self) -> &P {
        &self.0.policy
    }

    /// Reports that a request has arrived. Fewer than 2³² may be pending.
    #[inline]
    pub fn request(&mut self, now: Instant) {
        self.advance(now);
        self.0.arrive(Priority::Normal);
    }

    /// Reports that the request has been served, after [`Command::Serve`].
    #[inline]
    pub fn served(&mut self, now: Instant) {
        self.advance(now);
        if self.state() == State::Busy {
            self.0.finish(1);
        }
    }

    /// Reports that the device is asleep: after [`Command::Sleep`], or else in its deepest state.
    /// While it is waking, report [`failed`](Self::failed) instead.
    #[inline]
    pub fn asleep(&mut self, now: Instant) {
        self.advance(now);
        let (depth, was_commanded) = match self.state() {
            State::Entering(depth) => (depth, true),
            State::Idle | State::Busy => (self.0.device.deepest(), false),
            State::Asleep(_) | State::Waking(_) => return,
        };
        self.0.rest(depth, was_commanded);
    }

    /// Reports that the device is awake: after [`Command::Wake`], or because it was found so.
    #[inline]
    pub fn awake(&mut self, now: Instant) {
        self.advance(now);
        if !self.state().is_awake() {
            let is_use = matches!(self.state(), State::Asleep(_)) && self.pending() == 0;
            self.0.rise(is_use);
        }
    }

    /// Reports that the last command has failed, and the device is as it was before. It is tried
    /// again after the device's first [back-off](Device::back_off), or with the next request.
    pub fn failed(&mut self, now: Instant) {
        self.advance(now);
        let Some(fault) = self.0.fault_of_command() else {
            return;
        };
        self.0.undo(fault);
        let retry_at = after(now, self.0.device.back_off.first);
        self.0.record.status.plan(Action::Start, retry_at);
    }

    /// Reports only the time, as when the alarm goes off.
    #[inline]
    pub fn advance(&mut self, now: Instant) {
        self.0.record.status.now = now;
    }

    /// Returns the command that is due as of the last report, if any, and when to
    /// [`advance`](Self::advance) and ask again. That time may be past.
    #[inline]
    pub fn decide(&mut self) -> Next {
        self.0.decide(Self::act)
    }

    #[inline(never)]
    fn act(machine: &mut Machine<P, &'static Device, Lean>) -> Option<Command> {
        if machine.status().action == Action::Start {
            machine.replan();
            let status = machine.status();
            if status.action == Action::Serve {
                return Some(machine.serve());
            } else if status.now < status.deadline {
                return None;
            }
        }
        machine.start_transition()
    }
}
