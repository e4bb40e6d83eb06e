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
    /// The place of the present state's total, and its power in watts.
    draw: (usize, f64),
    /// Whether the present state began a sleep, rather than deepening or ending one.
    begins_sleep: bool,
    /// The time booked in any state but asleep.
    time_on: Duration,
    booked_j: f64,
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
            draw: (1, device.idle_power().as_watts()),
            booked_j: 0.0,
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
        self.read(now);
        self.cycles += u64::from(self.begins_sleep);
        let device = self.device;
        let entry = |depth| figures(device.sleep_state(depth).entry);
        self.draw = match (self.state, state) {
            (_, State::Busy) => (0, busy_w(device, activity)),
            (_, State::Idle) => (1, device.idle_power().as_watts()),
            (State::Entering(from) | State::Asleep(from), State::Entering(to)) => self.transition(
                2,
                (entry(to).0 - entry(from).0, entry(to).1 - entry(from).1),
            ),
            (_, State::Entering(depth)) => self.transition(2, entry(depth)),
            (_, State::Asleep(depth)) => self.asleep(depth),
            (_, State::Waking(depth)) => {
                let wake = self.wake(now, depth);
                self.transition(self.totals.len() - 1, wake)
            }
        };
        self.begins_sleep = matches!(state, State::Entering(_))
            && !matches!(self.state, State::Entering(_) | State::Asleep(_));
        (self.state, self.activity, self.since) = (state, activity, now);
    }

    fn asleep(&self, depth: u8) -> (usize, f64) {
        let watts = self.device.sleep_state(depth).power.as_watts();
        (ASLEEP + usize::from(depth), watts)
    }

    /// A transition draws evenly. One that takes no time is booked at once.
    fn transition(&mut self, place: usize, (secs, joules): (f64, f64)) -> (usize, f64) {
        if secs > 0.0 {
            return (place, joules / secs);
        }
        self.add(place, joules);
        (place, 0.0)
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
        self.draw = self.asleep(self.device.deepest());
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
        self.add(self.draw.0, self.draw.1 * span.as_secs_f64());
    }

    /// Brings the totals up to `now`.
    pub fn read(&mut self, now: Instant) {
        if now == self.booked {
            return;
        }
        let (joules, span) = (self.unbooked_j(now), now - self.booked);
        self.add(self.draw.0, joules);
        self.totals[self.draw.0].time += span;
        if let (State::Busy, Some(activity)) = (self.state, self.activity)
            && let Some(total) = self.activities.get_mut(usize::from(activity.number()))
        {
            total.time += span;
            total.energy_j += joules;
        }
        (self.time_on, self.booked) = (self.time_on(now), now);
    }

    /// All that it will have used by `at`, if nothing changes first.
    pub fn used_j(&self, at: Instant) -> f64 {
        self.booked_j + self.unbooked_j(at)
    }

    fn unbooked_j(&self, at: Instant) -> f64 {
        let joules = self.draw.1 * (at - self.booked).as_secs_f64();
        match self.state {
            State::Asleep(_) if !self.is_powered => 0.0,
            State::Asleep(depth) if self.device.upkeep(depth).is_some() => {
                let due_by = |at: Instant| self.device.upkeep_joules(depth, at - self.since);
                joules + (due_by(at) - due_by(self.booked))
            }
            _ => joules,
        }
    }

    fn add(&mut self, place: usize, joules: f64) {
        self.totals[place].energy_j += joules;
        self.booked_j += joules;
    }
}
