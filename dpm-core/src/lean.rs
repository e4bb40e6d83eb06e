//! The smallest manager.

use crate::context::Context;
use crate::device::Device;
use crate::error::ConfigError;
use crate::event::Event;
use crate::policy::Policy;
use crate::state::{Command, Next, Priority, State};
use crate::status::{NEVER, Status};
use crate::time::{Duration, Instant};

/// Marks the [`Policy`] and the [`Context`] of a [`LeanManager`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Lean;

/// Runs a simple policy in 64 bytes of RAM, policy included.
///
/// It decides as a [`PowerManager`](crate::PowerManager) does by default, but has no
/// limits, locks, deadlines, totals or snapshots. It holds no request, never goes deeper while
/// asleep, and waits for a report for as long as that takes. Its clock must never go back.
///
/// ```
/// use dpm_traits::{Command, Context, Device, Instant, LeanManager, Policy, Sleep, checked};
///
/// /// It is generic over the kind of manager, so it runs under either.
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
pub struct LeanManager<P: Policy<Lean>> {
    status: Status,
    /// When to give `command` or, if there is none, to ask the policy afresh.
    due: Instant,
    command: Option<Command>,
    /// The policy left its timer in the past.
    is_timer_stalled: bool,
    device: &'static Device,
    policy: P,
}

impl<P: Policy<Lean>> LeanManager<P> {
    /// A manager whose device is idle at `now`. [`checked!`](crate::checked) unwraps it at compile
    /// time.
    ///
    /// # Errors
    /// If the device has a rating of cycles, a tail, a late wake, a refresh, upkeep or a minimum time asleep.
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
        Ok(Self {
            status: Status::new(now),
            due: now,
            command: None,
            is_timer_stalled: false,
            device,
            policy,
        })
    }

    /// What the device is doing.
    pub fn state(&self) -> State {
        self.status.state
    }

    /// The requests that wait or are being served.
    pub fn pending(&self) -> u32 {
        self.status.pending
    }

    /// The policy, to ask it what it has learned.
    pub fn policy(&self) -> &P {
        &self.policy
    }

    /// Reports that a request has arrived. Fewer than 2³² may be pending.
    pub fn request(&mut self, now: Instant) {
        self.advance(now);
        let arrival = self.status.begin_use(Priority::Normal);
        self.tell(arrival);
        self.replan();
    }

    /// Reports that the request has been served, after [`Command::Serve`].
    pub fn served(&mut self, now: Instant) {
        self.advance(now);
        if self.state() == State::Busy {
            let took = self.status.enter(State::Idle);
            self.end_use(took);
            self.replan();
        }
    }

    /// Reports that the device is asleep: after [`Command::Sleep`], or else in its deepest state.
    /// While it is waking, report [`failed`](Self::failed) instead.
    pub fn asleep(&mut self, now: Instant) {
        self.advance(now);
        let (depth, was_commanded) = match self.state() {
            State::Entering(depth) => (depth, true),
            State::Idle | State::Busy => (self.device.deepest(), false),
            State::Asleep(_) | State::Waking(_) => return,
        };
        let took = was_commanded.then_some(self.status.enter(State::Asleep(depth)));
        self.tell(Event::Asleep { took });
        self.replan();
    }

    /// Reports that the device is awake: after [`Command::Wake`], or because it was found so.
    pub fn awake(&mut self, now: Instant) {
        self.advance(now);
        let before = self.state();
        if before.is_awake() {
            return;
        }
        // The policy hears of a wake from outside as of a request that took no time.
        let is_use = matches!(before, State::Asleep(_)) && self.pending() == 0;
        if is_use {
            let arrival = self.status.begin_use(Priority::Urgent);
            self.tell(arrival);
        }
        let took = matches!(before, State::Waking(_)).then_some(self.status.enter(State::Idle));
        self.tell(Event::Awake { took });
        if is_use {
            self.end_use(Duration::ZERO);
        }
        self.replan();
    }

    /// Reports that the last command has failed, and the device is as it was before. It is tried
    /// again after the device's first [back-off](Device::back_off), or with the next request.
    pub fn failed(&mut self, now: Instant) {
        self.advance(now);
        let Some(fault) = self.state().fault() else {
            return;
        };
        self.status.enter(match self.state() {
            State::Waking(depth) => State::Asleep(depth),
            _ => State::Idle,
        });
        self.tell(Event::Failed(fault));
        (self.command, self.due) = (None, now + self.device.back_off.first);
    }

    /// Reports only the time, as when the alarm goes off.
    pub fn advance(&mut self, now: Instant) {
        self.status.now = now;
    }

    /// Returns the command that is due as of the last report, if any, and when to
    /// [`advance`](Self::advance) and ask again. That time may be past.
    pub fn decide(&mut self) -> Next {
        let now = self.status.now;
        if self.timer() <= now {
            self.tell(Event::Timer);
            self.replan();
            self.is_timer_stalled = self.timer() <= now;
        }
        if self.command.is_none() && self.due <= now {
            self.replan();
        }
        let command = self.command.filter(|_| self.due <= now);
        if let Some(command) = command {
            self.start(command);
        }
        let poll_at = Some(self.due.min(self.timer())).filter(|&at| at != NEVER);
        Next { command, poll_at }
    }

    fn start(&mut self, command: Command) {
        (self.command, self.due) = (None, NEVER);
        match (command, self.state()) {
            (Command::Sleep(depth), _) => {
                self.status.enter(State::Entering(depth));
                self.tell(Event::Entering);
            }
            (Command::Wake, State::Asleep(depth)) => {
                self.status.enter(State::Waking(depth));
                self.tell(Event::Waking);
            }
            _ => _ = self.status.enter(State::Busy),
        }
    }

    fn replan(&mut self) {
        let (status, cx) = (&self.status, Context::new(self.device, &self.status, &Lean));
        (self.command, self.due) = match (status.state, status.pending) {
            (State::Idle, 0) => self.policy.sleep(&cx).map_or((None, NEVER), |sleep| {
                let depth = sleep.depth.min(self.device.deepest());
                (Some(Command::Sleep(depth)), sleep.at)
            }),
            (State::Idle, _) => (Some(Command::Serve), status.now),
            (State::Asleep(_), 0) => (
                Some(Command::Wake),
                status.early_wake(self.policy.wake(&cx)),
            ),
            (State::Asleep(_), _) => (Some(Command::Wake), status.now),
            _ => (None, NEVER),
        };
    }

    fn end_use(&mut self, took: Duration) {
        self.status.end_uses(1);
        self.tell(Event::Served { count: 1, took });
    }

    fn tell(&mut self, event: Event) {
        let cx = Context::new(self.device, &self.status, &Lean);
        self.policy.on_event(event, &cx);
        self.is_timer_stalled = false;
    }

    fn timer(&self) -> Instant {
        let timer = self.policy.timer().filter(|_| !self.is_timer_stalled);
        timer.unwrap_or(NEVER)
    }
}
