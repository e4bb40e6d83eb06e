//! What a part really draws, from its states and its rail's.

use crate::StateTotal;
use crate::sim::totalled_states;
use dpm_traits::{Device, Duration, Instant, State};

/// A manager cannot count this itself: it does not know when its rail is off.
#[derive(Debug)]
pub(super) struct Meter<'a> {
    device: &'a Device,
    state: State,
    since: Instant,
    /// Up to when the present state has been booked.
    booked: Instant,
    is_powered: bool,
    /// The seconds and joules of the transition in progress.
    transition: (f64, f64),
    /// Whether that transition began a sleep, rather than deepening or ending one.
    begins_sleep: bool,
    totals: Vec<StateTotal>,
    cycles: u64,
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
            since: Instant::ZERO,
            booked: Instant::ZERO,
            is_powered: true,
            transition: (0.0, 0.0),
            begins_sleep: false,
            totals: totalled_states(device).map(nothing).collect(),
            cycles: 0,
        }
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn change(&mut self, now: Instant, state: State) {
        self.book(now, 1.0);
        self.cycles += u64::from(self.begins_sleep);
        let resting = match self.state {
            State::Entering(depth) => Some((depth, Duration::ZERO)),
            State::Asleep(depth) => Some((depth, now - self.since)),
            _ => None,
        };
        let entry = |depth| {
            let entry = self.device.sleep_state(depth).entry;
            (entry.time.as_secs_f64(), entry.energy.as_joules())
        };
        self.transition = match (state, resting) {
            (State::Entering(depth), None) => entry(depth),
            (State::Entering(depth), Some((from, _))) => (
                entry(depth).0 - entry(from).0,
                entry(depth).1 - entry(from).1,
            ),
            (State::Waking(_), Some((depth, slept))) => {
                let wake = self.device.wake_after(depth, slept);
                (wake.time.as_secs_f64(), wake.energy.as_joules())
            }
            _ => (0.0, 0.0),
        };
        self.begins_sleep = matches!(state, State::Entering(_)) && resting.is_none();
        (self.state, self.since) = (state, now);
    }

    /// The rail is switched only while its parts are asleep.
    pub fn set_powered(&mut self, now: Instant, is_powered: bool) {
        if self.is_powered != is_powered {
            self.book(now, 0.0);
            self.is_powered = is_powered;
        }
    }

    /// The totals by state, and the number of sleeps. A transition in progress counts pro rata.
    pub fn finish(mut self, end: Instant) -> (Vec<StateTotal>, u64) {
        let (secs, _) = self.transition;
        let done = if secs > 0.0 {
            (end - self.since).as_secs_f64() / secs
        } else {
            0.0
        };
        self.book(end, done);
        (self.totals, self.cycles)
    }

    /// Books the time up to `now`, and `share` of the energy of a transition in progress.
    fn book(&mut self, now: Instant, share: f64) {
        let (device, span) = (self.device, now - self.booked);
        let (slot, joules) = match self.state {
            State::Busy => (0, device.busy_power().as_watts() * span.as_secs_f64()),
            State::Idle => (1, device.idle_power().as_watts() * span.as_secs_f64()),
            State::Entering(_) => (2, share * self.transition.1),
            State::Waking(_) => (self.totals.len() - 1, share * self.transition.1),
            State::Asleep(depth) if self.is_powered => {
                let due_by = |at: Instant| device.upkeep_joules(depth, at - self.since);
                let upkeep_j = due_by(now) - due_by(self.booked);
                let joules = device.sleep_state(depth).power.as_watts() * span.as_secs_f64();
                (3 + usize::from(depth), joules + upkeep_j)
            }
            State::Asleep(depth) => (3 + usize::from(depth), 0.0),
        };
        self.totals[slot].time += span;
        self.totals[slot].energy_j += joules;
        self.booked = now;
    }
}
