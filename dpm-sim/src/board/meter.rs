//! What a part really draws, from its states and its rail's.

use crate::sim::{busy_w, totalled_states};
use crate::{ActivityTotal, StateTotal};
use dpm_traits::{Activity, Device, Duration, Instant, State, Transition};

/// A manager cannot count this itself: it is given figures in which a part's sleep is its rail's.
#[derive(Clone, Debug)]
pub(super) struct Meter<'a> {
    device: &'a Device,
    state: State,
    activity: Option<Activity>,
    since: Instant,
    /// Up to when the present state has been booked.
    booked: Instant,
    is_powered: bool,
    /// It has lost power since its last wake.
    is_cold: bool,
    refreshed_at: Instant,
    /// The seconds and joules of the transition in progress.
    transition: (f64, f64),
    /// Whether that transition began a sleep, rather than deepening or ending one.
    begins_sleep: bool,
    /// The time booked in any state but asleep.
    time_on: Duration,
    pub totals: Vec<StateTotal>,
    pub activities: Vec<ActivityTotal>,
    pub cycles: u64,
}

/// The place of the first sleep state among the [`totalled_states`].
const ASLEEP: usize = 3;

fn figures(way: Transition) -> (f64, f64) {
    (way.time.as_secs_f64(), way.energy.as_joules())
}

impl<'a> Meter<'a> {
    pub fn new(device: &'a Device) -> Self {
        let nothing = |state| StateTotal {
            state,
            time: Duration::ZERO,
            energy_j: 0.0,
        };
        Self {
            device,
            state: State::Idle,
            activity: None,
            since: Instant::ZERO,
            booked: Instant::ZERO,
            is_powered: true,
            is_cold: false,
            refreshed_at: Instant::ZERO,
            transition: (0.0, 0.0),
            begins_sleep: false,
            time_on: Duration::ZERO,
            totals: totalled_states(device).map(nothing).collect(),
            activities: ActivityTotal::none(device),
            cycles: 0,
        }
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn activity(&self) -> Option<Activity> {
        self.activity
    }

    pub fn is_asleep(&self) -> bool {
        matches!(self.state, State::Asleep(_))
    }

    /// For how long it has powered the parts on it.
    pub fn time_on(&self, now: Instant) -> Duration {
        match self.is_asleep() {
            true => self.time_on,
            false => self.time_on + (now - self.booked),
        }
    }

    /// The present state has run its course.
    pub fn change(&mut self, now: Instant, state: State, activity: Option<Activity>) {
        self.book(now, 1.0);
        self.cycles += u64::from(self.begins_sleep);
        let device = self.device;
        let entry = |depth| figures(device.sleep_state(depth).entry);
        self.transition = match (self.state, state) {
            (State::Entering(from) | State::Asleep(from), State::Entering(to)) => {
                (entry(to).0 - entry(from).0, entry(to).1 - entry(from).1)
            }
            (_, State::Entering(depth)) => entry(depth),
            (_, State::Waking(depth)) => self.wake(now, depth),
            _ => (0.0, 0.0),
        };
        self.begins_sleep = matches!(state, State::Entering(_))
            && !matches!(self.state, State::Entering(_) | State::Asleep(_));
        (self.state, self.activity, self.since) = (state, activity, now);
    }

    /// Begins a wake, and returns its seconds and joules.
    fn wake(&mut self, now: Instant, depth: u8) -> (f64, f64) {
        let slept = (now - self.since) * u32::from(self.is_asleep());
        let wake = self.device.wake_after(depth, slept);
        let due = (self.device.refresh(depth)).filter(|due| self.refreshed_at + due.every <= now);
        let extra = match (std::mem::take(&mut self.is_cold), due) {
            (true, _) => self.device.cold_wake(),
            (false, Some(refresh)) => refresh.wake,
            (false, None) => return figures(wake),
        };
        let (time, energy) = (wake.time.max(extra.time), wake.energy.max(extra.energy));
        self.refreshed_at = now + time;
        figures(Transition { time, energy })
    }

    /// Stops whatever it is doing, and draws nothing more.
    pub fn black_out(&mut self, now: Instant) {
        self.read(now);
        (self.state, self.since) = (State::Asleep(self.device.deepest()), now);
        (self.is_powered, self.is_cold, self.begins_sleep) = (false, true, false);
    }

    /// A rail is switched only while its parts are asleep.
    pub fn set_powered(&mut self, now: Instant, is_powered: bool) {
        if self.is_powered != is_powered {
            self.read(now);
            self.is_powered = is_powered;
            self.is_cold |= !is_powered;
        }
    }

    /// Adds `span` of sleep with power, in what was booked as sleep without.
    pub fn add_powered_sleep(&mut self, span: Duration) {
        if let State::Asleep(depth) = self.state {
            let watts = self.device.sleep_state(depth).power.as_watts();
            self.totals[ASLEEP + usize::from(depth)].energy_j += watts * span.as_secs_f64();
        }
    }

    /// Brings the totals up to `now`. A transition in progress counts pro rata.
    pub fn read(&mut self, now: Instant) {
        self.book(now, self.progress(now));
    }

    /// All that it will have used by `at`, if nothing changes first.
    pub fn used_j(&self, at: Instant) -> f64 {
        let booked_j: f64 = self.totals.iter().map(|total| total.energy_j).sum();
        booked_j + self.unbooked(at, self.progress(at)).1
    }

    fn progress(&self, at: Instant) -> f64 {
        match self.transition.0 {
            0.0 => 0.0,
            secs => (at - self.since).as_secs_f64() / secs,
        }
    }

    /// The place of the present state's total, and its joules up to `at`, by when a transition has
    /// made this `progress`.
    fn unbooked(&self, at: Instant, progress: f64) -> (usize, f64) {
        let (device, secs) = (self.device, (at - self.booked).as_secs_f64());
        let transition_j = || (progress - self.progress(self.booked)) * self.transition.1;
        match self.state {
            State::Busy => (0, busy_w(device, self.activity) * secs),
            State::Idle => (1, device.idle_power().as_watts() * secs),
            State::Entering(_) => (2, transition_j()),
            State::Waking(_) => (self.totals.len() - 1, transition_j()),
            State::Asleep(depth) if self.is_powered => {
                let due_by = |at: Instant| device.upkeep_joules(depth, at - self.since);
                let upkeep_j = due_by(at) - due_by(self.booked);
                let joules = device.sleep_state(depth).power.as_watts() * secs;
                (ASLEEP + usize::from(depth), joules + upkeep_j)
            }
            State::Asleep(depth) => (ASLEEP + usize::from(depth), 0.0),
        }
    }

    fn book(&mut self, now: Instant, progress: f64) {
        let ((place, joules), span) = (self.unbooked(now, progress), now - self.booked);
        self.totals[place].time += span;
        self.totals[place].energy_j += joules;
        let activity = self.activity.filter(|_| self.state == State::Busy);
        let mut activities = self.activities.iter_mut();
        if let Some(total) = activities.find(|total| Some(total.activity) == activity) {
            total.time += span;
            total.energy_j += joules;
        }
        (self.time_on, self.booked) = (self.time_on(now), now);
    }
}
