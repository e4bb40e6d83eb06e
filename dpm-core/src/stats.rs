//! Totals of time, energy and requests.

use crate::activity::Activity;
use crate::device::Device;
use crate::goal::{Goal, Target};
use crate::record::Full;
use crate::record::totals::{Account, Totals, place};
use crate::state::State;
use crate::time::{Duration, Instant};
use crate::units::Energy;

/// A manager's totals, up to its last call.
///
/// Energy comes from the [`Device`]'s figures, not from a meter. A transition costs its stated
/// energy once it is confirmed; one that fails is counted as idle time. Counts saturate rather than
/// wrap.
#[derive(Clone, Copy, Debug)]
pub struct Stats<'a> {
    pub(crate) record: &'a Full,
    pub(crate) device: &'a Device,
}

impl Stats<'_> {
    fn totals(&self) -> &Totals {
        &self.record.totals
    }

    /// The time spent in `state`. `Entering` and `Waking` are totals over all depths. Activities
    /// count as busy, and time without power as the deepest state.
    #[inline]
    pub fn time(&self, state: State) -> Duration {
        let more = match state {
            State::Busy => {
                Activity::all().fold(Duration::ZERO, |sum, it| sum + self.activity_time(it))
            }
            State::Asleep(depth) if depth == self.device.deepest() => self.time_off(),
            _ => Duration::ZERO,
        };
        self.totals().time(Account::State(state)) + more
    }

    /// The time spent on `activity`.
    pub fn activity_time(&self, activity: Activity) -> Duration {
        self.totals().time(Account::Doing(activity))
    }

    /// The energy used on `activity`.
    pub fn activity_joules(&self, activity: Activity) -> f64 {
        self.drawn_joules(Account::Doing(activity))
    }

    /// The time spent [without power](crate::PowerManager::lose_power).
    pub fn time_off(&self) -> Duration {
        self.totals().time(Account::Off)
    }

    /// The time covered by these totals.
    pub fn elapsed(&self) -> Duration {
        self.record.status.now - Instant::ZERO
    }

    /// The energy used in `state`. `Entering` and `Waking` are totals over all depths.
    ///
    /// Upkeep counts toward its sleep state, and activities toward `Busy`.
    pub fn joules(&self, state: State) -> f64 {
        let device = self.device;
        let times = |count: u64, each: Energy| count as f64 * each.as_joules();
        let entries = |depth| {
            times(
                self.sleeps_to(depth),
                device.sleep_state(depth).entry.energy,
            )
        };
        let wakes = |depth| {
            times(
                self.wakes_from(depth),
                device.sleep_state(depth).wake.energy,
            )
        };
        let more = match state {
            State::Idle => 0.0,
            State::Busy => Activity::all().map(|it| self.activity_joules(it)).sum(),
            State::Asleep(depth) => times(
                self.upkeeps(depth, Duration::ZERO),
                device.sleep_state(depth).upkeep.energy,
            ),
            State::Entering(_) => self.depths().map(entries).sum(),
            State::Waking(_) => {
                let surcharge = self.totals().surcharge_picojoules() as f64 / 1e12;
                self.depths().map(wakes).sum::<f64>() + surcharge
            }
        };
        self.drawn_joules(Account::State(state)) + more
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
        #[inline(never)] // Its copies would take 400 bytes.
        fn add(sum: &mut u128, each: u64, count: u64) {
            *sum = sum.saturating_add(u128::from(each) * u128::from(count));
        }
        let (device, totals) = (self.device, self.totals());
        let (mut picojoules, mut attojoules) = (totals.surcharge_picojoules(), 0);
        let mut draw = |account: Account, time: Duration| {
            let picowatts = account.power(device).as_picowatts();
            add(&mut attojoules, picowatts, time.as_micros());
        };
        draw(self.record.account(), span);
        let mut book = |account| match totals.time(account) {
            Duration::ZERO => {}
            time => draw(account, time),
        };
        book(Account::State(State::Idle));
        book(Account::State(State::Busy));
        Activity::all().map(Account::Doing).for_each(&mut book);
        for (depth, state) in self.depths().zip(device.sleep_states()) {
            book(Account::State(State::Asleep(depth)));
            let mut count = |each: Energy, count| add(&mut picojoules, each.as_picojoules(), count);
            count(state.entry.energy, self.sleeps_to(depth));
            count(state.wake.energy, self.wakes_from(depth));
            count(state.upkeep.energy, self.upkeeps(depth, span));
        }
        attojoules.saturating_add(picojoules.min(u128::MAX >> 20).wrapping_mul(1_000_000))
    }

    /// The picojoules of upkeep, and of what wakes took beyond the usual, in the stays that have
    /// ended. It wraps at 2⁶⁴, so take differences.
    pub fn surcharge_picojoules(&self) -> u64 {
        let all = self
            .device
            .sleep_states()
            .iter()
            .zip(&self.totals().upkeeps);
        all.fold(
            self.totals().surcharge_picojoules() as u64,
            |sum, (state, count)| {
                sum.wrapping_add(count.wrapping_mul(state.upkeep.energy.as_picojoules()))
            },
        )
    }

    /// The number of sleeps, among them any in which the device was found.
    pub fn cycles(&self) -> u64 {
        let cycles = self.depths().map(|depth| self.sleeps_to(depth));
        cycles.fold(0, u64::wrapping_add)
    }

    /// The number of sleeps that went to `depth` and no deeper.
    pub fn cycles_to(&self, depth: u8) -> u32 {
        if depth > self.device.deepest() {
            return 0;
        }
        (self.sleeps_to(depth).try_into()).unwrap_or(u32::MAX)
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

    /// The number of requests whose service began after their deadline.
    pub fn late(&self) -> u32 {
        self.totals().late
    }

    /// The number of optional requests that were skipped.
    pub fn skipped(&self) -> u32 {
        self.totals().skipped
    }

    /// The number of commands that did not succeed.
    pub fn faults(&self) -> u32 {
        self.totals().faults
    }

    /// The sum of all requests' wait and service, with that of pending ones so far, and of locks'
    /// waits for a wake. It wraps after 584,000 years.
    pub fn total_latency(&self) -> Duration {
        Duration::from_micros(self.totals().latency)
    }

    /// [`total_latency`](Self::total_latency) per [use](Self::uses), or `None` before the first.
    pub fn mean_latency(&self) -> Option<Duration> {
        let micros = self.total_latency().as_micros();
        micros.checked_div(self.uses()).map(Duration::from_micros)
    }

    /// Whether these totals are within the mean latency or power of `goal`, whatever the policy. A
    /// price or a weight is always kept.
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
        self.device.depths()
    }

    fn drawn_joules(&self, account: Account) -> f64 {
        self.totals().time(account).as_secs_f64() * account.power(self.device).as_watts()
    }

    fn sleeps_to(&self, depth: u8) -> u64 {
        self.totals().cycles[place(depth)]
    }

    fn wakes_from(&self, depth: u8) -> u64 {
        let is_there = self.record.resting == Some(depth);
        self.sleeps_to(depth).saturating_sub(is_there.into())
    }

    /// With those of the present stay, after `span` more.
    fn upkeeps(&self, depth: u8, span: Duration) -> u64 {
        let open = match self.record.status.state == State::Asleep(depth) {
            true => (self.record).open_upkeeps(self.device, depth, span),
            false => 0,
        };
        self.totals().upkeeps[place(depth)].saturating_add(open)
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
