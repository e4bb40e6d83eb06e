//! Totals of time, energy and requests.

use crate::device::Device;
use crate::goal::{Goal, Target};
use crate::layers::memory::Full;
use crate::layers::totals::{Totals, slot};
use crate::state::State;
use crate::status::{Flag, Record};
use crate::time::{Duration, Instant};
use crate::units::Power;

/// A manager's totals, up to its last call.
///
/// Energy comes from the [`Device`]'s figures, not from a meter. A transition costs its stated
/// energy once it is confirmed; one that fails is counted as idle time. Counts saturate rather than
/// wrap: that of sleeps at 2⁴⁰ for each state.
#[derive(Clone, Copy, Debug)]
pub struct Stats<'a> {
    pub(crate) record: &'a Record<Full>,
    pub(crate) device: &'a Device,
}

impl Stats<'_> {
    #[inline(always)]
    fn totals(&self) -> &Totals {
        &self.record.layers.totals
    }

    /// The time spent in `state`. `Entering` and `Waking` are totals over all depths.
    #[inline]
    pub fn time(&self, state: State) -> Duration {
        let (status, times) = (&self.record.status, &self.totals().time);
        let settled = match slot(state).and_then(|slot| times.get(slot)) {
            Some(&time) => time,
            None => (times.iter()).fold(status.since.as_micros(), |idle, &time| {
                idle.wrapping_sub(time)
            }),
        };
        let is_current = slot(state) == slot(status.state);
        let current = is_current.then(|| status.time_in_state());
        Duration::from_micros(settled) + current.unwrap_or_default()
    }

    /// The time covered by these totals.
    pub fn elapsed(&self) -> Duration {
        self.record.status.now - Instant::ZERO
    }

    /// The energy used in `state`. `Entering` and `Waking` are totals over all depths.
    ///
    /// Upkeep counts toward its sleep state, and a late wake toward `Waking`. On a device with
    /// upkeep in several states, or with late wakes as well, only their sum is right. That is
    /// rounded at each stay, by at most 2⁻³² of the device's dearest upkeep or late wake.
    pub fn joules(&self, state: State) -> f64 {
        let device = self.device;
        let drawn = self.time(state).as_secs_f64() * self.power(state).as_watts();
        let over_depths = |joules: &dyn Fn(u8) -> f64| self.depths().map(joules).sum::<f64>();
        let surcharge = device.surcharge_joules(self.surcharge(Duration::ZERO));
        // What upkeep would have come to, had each stay ended with an interval.
        let most_upkeep = |depth| {
            device.upkeep(depth).map_or(0.0, |upkeep| {
                let time = self.time(State::Asleep(depth)).as_secs_f64();
                time / upkeep.every.as_secs_f64() * upkeep.energy.as_joules()
            })
        };
        let most = over_depths(&most_upkeep);
        let upkeep = if surcharge < most { surcharge } else { most };
        match state {
            State::Asleep(depth) if upkeep > 0.0 => drawn + upkeep * (most_upkeep(depth) / most),
            State::Idle | State::Busy | State::Asleep(_) => drawn,
            State::Entering(_) => over_depths(&|depth| {
                let entry = device.sleep_state(depth).entry;
                self.totals().cycles_to(depth) as f64 * entry.energy.as_joules()
            }),
            State::Waking(_) => {
                let usual = |depth| device.sleep_state(depth).wake.energy.as_joules();
                over_depths(&|depth| self.wakes_from(depth) as f64 * usual(depth))
                    + (surcharge - upkeep)
            }
        }
    }

    /// The energy used in all states.
    pub fn total_joules(&self) -> f64 {
        [
            State::Idle,
            State::Busy,
            State::Entering(0),
            State::Waking(0),
        ]
        .into_iter()
        .chain(self.depths().map(State::Asleep))
        .map(|state| self.joules(state))
        .sum()
    }

    /// The same in attojoules, which are picowatt-microseconds, without floating point or division.
    pub fn total_attojoules(&self) -> u128 {
        self.attojoules_after(Duration::ZERO)
    }

    /// What that will be after `span` more in the present state.
    pub(crate) fn attojoules_after(&self, span: Duration) -> u128 {
        #[inline(never)]
        fn add(sum: &mut u128, each: u64, count: u64) {
            *sum = sum.saturating_add(u128::from(each) * u128::from(count));
        }
        let (device, mut picojoules) = (self.device, 0);
        add(
            &mut picojoules,
            device.surcharge_picojoules(1),
            self.surcharge(span),
        );
        for (depth, state) in self.depths().zip(device.sleep_states()) {
            add(
                &mut picojoules,
                state.entry.energy.as_picojoules(),
                self.totals().cycles_to(depth),
            );
            add(
                &mut picojoules,
                state.wake.energy.as_picojoules(),
                self.wakes_from(depth),
            );
        }
        let mut sum = picojoules.min(u128::MAX >> 20).wrapping_mul(1_000_000);
        for state in self
            .depths()
            .map(State::Asleep)
            .chain([State::Idle, State::Busy])
        {
            add(
                &mut sum,
                self.power(state).as_picowatts(),
                self.time(state).as_micros(),
            );
        }
        add(
            &mut sum,
            self.power(self.record.status.state).as_picowatts(),
            span.as_micros(),
        );
        sum
    }

    /// The picojoules of upkeep, and of what late wakes took beyond the usual, in the stays that have
    /// ended. It wraps at 2⁶⁴, so take differences.
    #[inline]
    pub fn surcharge_picojoules(&self) -> u64 {
        self.device.surcharge_picojoules(self.totals().surcharge)
    }

    /// The number of sleeps, among them any in which the device was found.
    pub fn cycles(&self) -> u64 {
        let cycles = self.depths().map(|depth| self.totals().cycles_to(depth));
        cycles.fold(0, u64::wrapping_add)
    }

    /// The number of sleeps that went to `depth` and no deeper.
    pub fn cycles_to(&self, depth: u8) -> u32 {
        if depth > self.device.deepest() {
            return 0;
        }
        (self.totals().cycles_to(depth).try_into()).unwrap_or(u32::MAX)
    }

    /// The number of requests served.
    pub fn served(&self) -> u64 {
        self.totals().served
    }

    /// The number of requests served, and of times that the device was locked awake. Locks that
    /// overlap count once.
    pub fn uses(&self) -> u64 {
        self.served().wrapping_add(self.totals().locks.into())
    }

    /// The number of requests that found the queue full, or were given up.
    pub fn lost(&self) -> u32 {
        self.totals().lost
    }

    /// The number of commands that did not succeed.
    pub fn faults(&self) -> u32 {
        self.totals().faults
    }

    /// The sum of all requests' wait and service, with that of pending ones so far, and of locks'
    /// waits for a wake. It wraps after 584,000 years.
    pub fn total_latency(&self) -> Duration {
        let status = &self.record.status;
        let lock_is_granted = status.is(Flag::Locked) && status.state.is_awake();
        let waiting = status.pending.wrapping_sub(lock_is_granted.into());
        let so_far = status.now.as_micros().wrapping_mul(waiting.into());
        Duration::from_micros(self.totals().ends_less_starts.wrapping_add(so_far))
    }

    /// [`total_latency`](Self::total_latency) per [use](Self::uses), or `None` before the first.
    pub fn mean_latency(&self) -> Option<Duration> {
        let micros = self.total_latency().as_micros();
        micros.checked_div(self.uses()).map(Duration::from_micros)
    }

    /// Whether these totals are within the mean latency or power of `goal`, whatever the policy. A
    /// price or a weight is always kept.
    #[inline]
    pub fn keeps(&self, goal: Goal) -> bool {
        match goal.target() {
            Target::Price(_) | Target::Weight(_) => true,
            Target::MeanLatency(most) => self.mean_latency().is_none_or(|mean| mean <= most),
            Target::MeanPower(most) => {
                self.total_attojoules()
                    <= u128::from(most.as_picowatts()) * u128::from(self.elapsed().as_micros())
            }
        }
    }

    fn depths(&self) -> impl Iterator<Item = u8> + use<> {
        0..self.device.deepest().saturating_add(1)
    }

    /// The steady draw in `state`. A transition has none, since its energy is counted whole.
    fn power(&self, state: State) -> Power {
        match state {
            State::Idle => self.device.idle_power(),
            State::Busy => self.device.busy_power(),
            State::Asleep(depth) => self.device.sleep_state(depth).power,
            State::Entering(_) | State::Waking(_) => Power::from_picowatts(0),
        }
    }

    fn wakes_from(&self, depth: u8) -> u64 {
        let is_there = self.record.status.resting() == Some(depth);
        (self.totals().cycles_to(depth)).saturating_sub(is_there.into())
    }

    /// With the upkeep of the present stay, after `span` more.
    fn surcharge(&self, span: Duration) -> u64 {
        let status = &self.record.status;
        let open = match status.state {
            State::Asleep(depth) => {
                self.device
                    .surcharge(depth, status.time_in_state() + span, false)
            }
            _ => 0,
        };
        self.totals().surcharge.saturating_add(open)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Stats<'_> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(
            f,
            "Stats {{ elapsed: {}, latency: {}, served: {}, cycles: {}, lost: {}, faults: {} }}",
            self.elapsed(),
            self.total_latency(),
            self.served(),
            self.cycles(),
            self.lost(),
            self.faults()
        );
    }
}
