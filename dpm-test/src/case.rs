//! A device, and a script of all that happens to it.

use dpm_traits::{
    Demand, Device, Duration, Goal, Instant, Limits, Priority, Reason, Report, Target,
};
use std::fmt;

/// One trial of a policy. `any::<Case>()` makes them for property tests of your own.
#[derive(Clone, Debug)]
pub struct Case {
    /// The managed device.
    pub device: Device,
    /// The limits at the start.
    pub limits: Limits,
    /// A goal to make the policy with, if it needs one.
    pub goal: Goal,
    /// How many requests the queue holds, if it is bounded.
    pub capacity: Option<u32>,
    /// What happens. The run then goes on until every request has its answer.
    pub steps: Vec<Step>,
}

/// One thing that happens in a [`Case`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The time since the step before. Steps at one instant have no poll between them.
    pub after: Duration,
    /// What happens.
    pub action: Action,
}

/// What the caller or the hardware does in a [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// A request arrives.
    Request(Priority),
    /// The caller is away for this long, whatever falls due, and then polls.
    PollAfter(Duration),
    /// The caller takes a lock.
    Lock(Reason),
    /// The caller releases a lock, which it may not hold.
    Unlock(Reason),
    /// The caller takes a timed lock.
    LockFor(Duration),
    /// The caller announces an event.
    Expect(Duration),
    /// The caller replaces the limits.
    SetLimits(Limits),
    /// The caller offers a new goal, which the policy may refuse.
    SetGoal(Goal),
    /// The caller's clock is set to this reading.
    SetClock(Instant),
    /// The next command that has no mishap yet will have this one.
    Mishap(Mishap),
    /// The hardware reports this unasked.
    Report(Report),
    /// A request arrives with a deadline or a source.
    RequestWith(Demand),
    /// A request arrives whose service fails until the last step is over.
    BadRequest(Priority),
    /// The caller withdraws the request that arrived this many before the last, if it still waits.
    Withdraw(usize),
    /// The caller forbids the states deeper than this.
    LockDepth(u8),
    /// The caller releases such a lock, which it may not hold.
    UnlockDepth(u8),
    /// From now on each wake takes this much longer than stated, up to ten minutes, and starts over
    /// if it is commanded again.
    SlowWakes(Duration),
}

/// How a command goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mishap {
    /// It takes this much longer than stated.
    Slow(Duration),
    /// It is refused, after its usual time.
    Refused,
    /// It fails at once.
    Error,
    /// A transition is never confirmed.
    Silent,
    /// It is refused, and if it is a service, the provider gives the request up.
    Hopeless,
    /// A sleep is confirmed, but the device wakes again at once.
    Bounce,
}

impl Case {
    /// Each case that lacks one step, with and without that step's time.
    pub(super) fn shorter(&self) -> Vec<Self> {
        let without = |index: usize, keep_time: bool| {
            let mut case = self.clone();
            let removed = case.steps.remove(index);
            if let Some(next) = case.steps.get_mut(index).filter(|_| keep_time) {
                next.after += removed.after;
            }
            case
        };
        (0..self.steps.len())
            .flat_map(|index| [without(index, false), without(index, true)])
            .collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (device, limits) = (&self.device, &self.limits);
        let [idle, busy] = [device.idle_power(), device.busy_power()].map(watts);
        writeln!(
            f,
            "device: idle {idle}, busy {busy} for {}",
            device.service_time()
        )?;
        for (depth, state) in (0..).zip(device.sleep_states()) {
            let (power, entry, wake) = (watts(state.power), state.entry.time, state.wake.time);
            writeln!(
                f,
                "  asleep {power}, entry {entry}, wake {wake}, break-even {}",
                state.break_even
            )?;
            if !device.min_time(depth).is_zero() {
                writeln!(f, "    for at least {}", device.min_time(depth))?;
            }
            if let Some(upkeep) = device.upkeep(depth) {
                writeln!(f, "    upkeep every {}", upkeep.every)?;
            }
            if let Some(refresh) = device.refresh(depth) {
                writeln!(f, "    every {}, wake {}", refresh.every, refresh.wake.time)?;
            }
            for late in device.late_wakes(depth) {
                writeln!(f, "    after {}, wake {}", late.after, late.wake.time)?;
            }
        }
        if !device.tail().is_zero() {
            writeln!(f, "  tail {}", device.tail())?;
        }
        if device.deepens_asleep() {
            writeln!(f, "  deepens asleep")?;
        }
        writeln!(
            f,
            "limits: hold {}, maximum wait {}, minimum awake {}, cycle period {}, capacity {}",
            limits.hold(),
            or_none(limits.max_wait()),
            limits.min_awake(),
            limits.cycle_period(device),
            or_none(self.capacity),
        )?;
        let target = match self.goal.target() {
            Target::Price(price) => format!("a price of {}", watts(price)),
            Target::Weight(millionths) => format!("a weight of {}", f64::from(millionths) / 1e6),
            Target::MeanLatency(latency) => format!("a mean latency of {latency}"),
            Target::MeanPower(power) => format!("a mean power of {}", watts(power)),
        };
        writeln!(f, "goal: {target}, horizon {}", self.goal.horizon())?;
        self.steps
            .iter()
            .try_for_each(|step| writeln!(f, "after {}: {}", step.after, step.action))
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PollAfter(span) => write!(f, "PollAfter({span})"),
            Self::LockFor(span) => write!(f, "LockFor({span})"),
            Self::Expect(span) => write!(f, "Expect({span})"),
            Self::SetClock(reading) => write!(f, "SetClock({reading})"),
            Self::Mishap(Mishap::Slow(extra)) => write!(f, "Mishap(Slow({extra}))"),
            Self::SlowWakes(extra) => write!(f, "SlowWakes({extra})"),
            action => write!(f, "{action:?}"),
        }
    }
}

fn or_none(limit: Option<impl ToString>) -> String {
    limit.map_or("none".into(), |limit| limit.to_string())
}

fn watts(power: dpm_traits::Power) -> String {
    format!("{} W", power.as_watts())
}
