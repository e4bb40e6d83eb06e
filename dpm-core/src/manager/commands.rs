//! What comes out of a manager: commands, and the time to ask for the next.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::event::Event;
use crate::policy::Policy;
use crate::record::plan::{Action, Plan};
use crate::record::retries::Direction;
use crate::sleep_state::Transition;
use crate::state::{Command, Fault, Next, State};
use crate::status::NEVER;
use crate::time::{Duration, Instant};
use core::borrow::Borrow;

impl<P: Policy + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// Returns the command that is due as of the last report, if any, and when to
    /// [`advance`](Self::advance) and ask again. It is the cheapest way to poll.
    pub fn decide(&mut self) -> Next {
        Next {
            command: self.act(true),
            poll_at: self.poll_at(),
        }
    }

    /// [`poll`](Self::poll) and [`poll_at`](Self::poll_at) in one call.
    #[inline]
    pub fn step(&mut self, now: Instant) -> Next {
        Next {
            command: self.poll(now),
            poll_at: self.poll_at(),
        }
    }

    /// Returns the command that is due at `now`, if any.
    ///
    /// An early call does nothing, and a late one acts at once. Report first whatever has happened
    /// up to `now`: a request that arrives just as a timeout ends is then served without sleeping.
    #[must_use = "start the command, or the manager waits for it in vain"]
    #[inline]
    pub fn poll(&mut self, now: Instant) -> Option<Command> {
        self.poll_if(now, true)
    }

    /// As [`poll`](Self::poll), but unless `may_sleep`, a sleep that is due stays due.
    #[inline]
    pub(crate) fn poll_if(&mut self, now: Instant, may_sleep: bool) -> Option<Command> {
        self.record.advance(now);
        // A clock that has gone back has been reset.
        self.record.reading = now;
        self.act(may_sleep)
    }

    /// Polls during a transition, and returns whether that has taken too long and so has failed.
    ///
    /// It commands nothing, so you can stop the hardware first. The next [`poll`](Self::poll) then
    /// takes account of all that has happened meanwhile. With no transition in progress, it returns
    /// whether that poll is due.
    #[must_use = "stop the transition if it has timed out"]
    pub fn poll_transition(&mut self, now: Instant) -> bool {
        self.record.advance(now);
        self.record.reading = now;
        self.run_timer();
        let is_over = self.is_due();
        if is_over && self.record.plan.action == Action::TimeOut {
            self.time_out();
        }
        is_over
    }

    /// When to call [`poll`](Self::poll) next, if nothing is reported first. `None` means that only
    /// a report can change anything. A command that is already due gives the time of the last call.
    pub fn poll_at(&self) -> Option<Instant> {
        let due = match self.record.plan.action {
            Action::WakeOncePowered => self.timer(),
            _ => self.timer().min(self.record.plan.at),
        };
        (due != NEVER).then(|| self.record.reading_at(due))
    }

    /// When the sleeping device is to be told to wake, [powered](Self::set_powered) or not; `None`
    /// if no wake is planned next.
    pub fn wake_at(&self) -> Option<Instant> {
        let Plan { action, at, .. } = self.record.plan;
        matches!(action, Action::Wake | Action::WakeOncePowered).then(|| self.record.reading_at(at))
    }

    /// What the wake in progress takes by the device's figures, or else what one would take if it
    /// were commanded now. It counts late wakes, a refresh and a loss of power.
    pub fn next_wake(&self) -> Transition {
        let record = &self.record;
        record.wake_at(self.device(), record.depth(), record.wake_commanded_at())
    }

    /// How much sooner than by the device's figures a wake is commanded for a deadline, because
    /// recent wakes were slow.
    pub fn wake_allowance(&self) -> Duration {
        self.record.wake_overrun.allowance()
    }

    fn timer(&self) -> Instant {
        let timer = self.policy.timer();
        (timer.filter(|_| !self.record.is_timer_stalled)).unwrap_or(NEVER)
    }

    fn is_due(&self) -> bool {
        self.record.plan.at <= self.record.status.now
    }

    #[inline]
    fn run_timer(&mut self) {
        let now = self.record.status.now;
        if self.policy.timer().is_some() && self.timer() <= now {
            self.announce(Event::Timer);
            self.record.is_timer_stalled = self.timer() <= now;
        }
    }

    fn time_out(&mut self) {
        self.fail(match self.state() {
            State::Waking(_) => Fault::WakeFailed,
            _ => Fault::SleepUnconfirmed,
        });
    }

    #[inline]
    fn act(&mut self, may_sleep: bool) -> Option<Command> {
        self.run_timer();
        match self.record.plan.action {
            Action::Serve => Some(self.record.begin_service(false)),
            _ if !self.is_due() => None,
            Action::Sleep(_) | Action::Release if !may_sleep => None,
            _ => self.carry_out_plan(),
        }
    }

    #[inline(never)] // Most polls do not get here.
    fn carry_out_plan(&mut self) -> Option<Command> {
        self.catch_up();
        self.is_due().then(|| self.start())?
    }

    /// Does what is due and is no command.
    fn catch_up(&mut self) {
        let (Plan { action, at, .. }, now) = (self.record.plan, self.record.status.now);
        match (action, self.state()) {
            (Action::TimeOut, _) => self.time_out(),
            (Action::Release, State::Idle) => {
                // The idle time counts from the lock's end, however late this poll is.
                self.record.status.now = at;
                self.end_lock();
                self.record.status.now = now;
            }
            (Action::Release, _) => self.end_lock(),
            // A sleep that comes late may no longer fit before an announced event or a retry.
            (Action::Sleep(_), _) if now > at && self.record.must_be_back() => self.replan(),
            (Action::Ask, _) => self.replan(),
            _ => {}
        }
        if let (Action::WakeDoubted, Some(depth)) = (self.record.plan.action, self.record.doubted)
            && self.is_due()
        {
            self.fall_asleep(depth, false);
            self.record.plan = Plan::new(Action::Wake, now);
        }
    }

    /// Starts what is planned, if that is a command.
    fn start(&mut self) -> Option<Command> {
        let Plan { action, cause, .. } = self.record.plan;
        let (command, event, direction) = match action {
            Action::Serve | Action::Retry => {
                return Some(self.record.begin_service(action == Action::Retry));
            }
            Action::Sleep(depth) => (Command::Sleep(depth), Event::Entering, Direction::Sleep),
            Action::Wake => (Command::Wake, Event::Waking, Direction::Wake),
            _ => return None,
        };
        if let Some(cause) = cause {
            self.tell(Event::Overridden(cause));
        }
        let (record, device) = (&mut self.record, self.device.borrow());
        match command {
            Command::Sleep(depth) => record.begin_entry(device, depth),
            _ => record.begin_wake(device),
        }
        record.plan_time_out(device, direction);
        self.tell(event);
        Some(command)
    }
}
