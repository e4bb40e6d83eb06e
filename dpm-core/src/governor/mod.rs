//! Turns any goal into a price of waiting.

mod ledger;
mod steering;

use crate::context::Context;
use crate::device::Device;
use crate::event::{Event, Sleep};
use crate::goal::{Goal, Target};
use crate::share::Share;
use crate::snapshot::{Persist, Reader, Writer, max_bytes};
use crate::time::{Duration, Instant};
use ledger::{Ledger, Wide};
use serde::{Deserialize, Serialize};
use steering::Steering;

/// The debt, in horizons' allowances, from which optional work is skipped. It lies a little past
/// the floor, so that a busy hour which price 0 can repay skips nothing.
const SKIP_SOME: f32 = 1.25;
/// The debt at which all of it is.
const SKIP_ALL: f32 = 2.0;

/// Keeps a [`Goal`] by setting the price of waiting, for a policy that knows only a price.
///
/// `ShadowQ`, `Oapp` and a board's `Budget` each have one. You need it only to write a policy.
///
/// For a mean, it keeps a ledger of allowance less use. Savings stop at one horizon's allowance, and
/// no debt is written off. The price follows the ledger gently, and at its *floor* the ledger
/// overrules the price:
///
/// | goal | floor | beyond it |
/// |---|---|---|
/// | a mean latency | zero | the part stays awake, and holds nothing |
/// | a mean power | one horizon's debt | the price is 0, and then optional work is thinned |
///
/// So over any stretch, use exceeds the allowance by at most the cap less the floor, what one sleep
/// or one idle period can cost, and what the part overspends even beyond the floor.
///
/// ```
/// use dpm_traits::{Context, Event, Governor, Instant, Policy, Sleep};
///
/// /// Keeps a mean latency, whatever the policy inside it does.
/// struct Governed<P>(Governor, P);
///
/// impl<P: Policy> Policy for Governed<P> {
///     fn on_event(&mut self, event: Event, cx: &Context<'_>) {
///         if self.0.is_due(event, cx) {
///             self.0.observe(cx);
///         }
///         self.1.on_event(event, cx); // It would be told of `self.0.price()` here.
///     }
///
///     fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
///         self.0.bound_sleep(self.1.sleep(cx), cx)
///     }
///
///     fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
///         self.0.bound_wake(self.1.wake(cx), cx)
///     }
/// }
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Governor {
    goal: Goal,
    /// What a sleep takes, with its tail. It gives a first guess at the price.
    sleep_joules: f32,
    ledger: Ledger,
    steering: Steering,
    /// The manager's totals when they were last booked.
    booked: Option<Totals>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Totals {
    at: Instant,
    /// It wraps.
    uses: u32,
    /// Request-microseconds, or attojoules.
    used: Wide,
}

impl Governor {
    /// A governor for a part, with nothing saved and nothing owed.
    pub const fn new(device: &Device, goal: Goal) -> Self {
        let cycle = device.sleep_state(device.deepest()).cycle_energy;
        let tail = device.idle_power().as_watts_f32() * device.tail().as_secs_f32();
        let mut governor = Self::open(goal, cycle.as_joules_f32() + tail);
        governor.booked = Some(Totals {
            at: Instant::ZERO,
            uses: 0,
            used: Wide::ZERO,
        });
        governor
    }

    /// A governor of a price or a mean power, for use that is given to [`spend`](Self::spend).
    pub const fn for_board(goal: Goal) -> Self {
        Self::open(goal, 0.0)
    }

    const fn open(goal: Goal, sleep_joules: f32) -> Self {
        Self {
            goal,
            sleep_joules,
            ledger: Ledger::new(goal.target()),
            steering: Steering::new(&goal, sleep_joules),
            booked: None,
        }
    }

    /// The goal.
    pub const fn goal(&self) -> Goal {
        self.goal
    }

    /// Replaces the goal, from the last booking on. Savings and debt carry over to a goal of the
    /// same kind.
    pub fn set_goal(&mut self, goal: Goal) {
        if self.ledger.is_for(goal.target()) {
            self.steering.change(&self.goal, &goal, self.sleep_joules);
            self.goal = goal;
            self.book(Duration::ZERO, 0, 0);
        } else {
            *self = Self::open(goal, self.sleep_joules);
        }
    }

    /// Books what a part has used since the last call.
    pub fn observe(&mut self, cx: &Context<'_>) {
        let stats = cx.stats();
        let used = match self.goal.target() {
            Target::Price(_) => return,
            Target::Weight(_) => 0,
            Target::MeanLatency(_) => stats.total_latency().as_micros().into(),
            Target::MeanPower(_) => stats.total_attojoules(),
        };
        let (at, uses) = (cx.now(), stats.uses() as u32);
        let now = Totals {
            at,
            uses,
            used: Wide::new(used as i128),
        };
        let last = self.booked.unwrap_or(now);
        self.booked = Some(now);
        let used = (used as i128).wrapping_sub(last.used.get());
        self.book(at - last.at, uses.wrapping_sub(last.uses), used);
    }

    /// Whether `event` calls for that: the queue has emptied, a setting has changed, or the last
    /// booking is too old to go by, as after a silence or under a long backlog.
    pub fn is_due(&self, event: Event, cx: &Context<'_>) -> bool {
        let step = self.goal.horizon().as_micros() / steering::STEPS;
        match event {
            _ if matches!(self.goal.target(), Target::Price(_)) => event == Event::LimitsChanged,
            Event::Served { .. } | Event::Withdrawn => cx.pending() == 0,
            Event::Arrival { .. } => {
                (self.booked).is_none_or(|last| (cx.now() - last.at).as_micros() > step)
            }
            _ => event == Event::LimitsChanged,
        }
    }

    /// Books `attojoules` that a board has used in `elapsed`. A correction may be negative.
    pub fn spend(&mut self, elapsed: Duration, attojoules: i128) {
        self.book(elapsed, 0, attojoules);
    }

    fn book(&mut self, elapsed: Duration, uses: u32, used: i128) {
        self.ledger.book(&self.goal, elapsed, uses, used);
        self.steering.follow(&self.goal, &self.ledger, elapsed);
    }

    /// Starts from a ledger that was kept elsewhere: `savings` in joules or seconds, the `requests`
    /// of its last horizon, and the `price` that it had come to, or zero.
    pub fn take_over(&mut self, savings: f32, requests: u32, price: f32) {
        *self = Self::open(self.goal, self.sleep_joules);
        self.ledger.take_over(&self.goal, savings, requests);
        self.steering.take_over(&self.goal, &self.ledger, price);
    }

    /// The price of waiting in force, in joules per request-second.
    pub const fn price(&self) -> f32 {
        self.steering.price()
    }

    /// Whether the part may sleep, or go deeper. It may not while a mean latency is in debt.
    pub fn allows_sleep(&self) -> bool {
        !(self.is_for_latency() && self.ledger.level() < 0.0)
    }

    /// A policy's `wish` to [sleep](crate::Policy::sleep), if that is allowed. A sleep through the
    /// back-off of failed requests always is: staying awake would serve them no sooner.
    pub fn bound_sleep(&self, wish: Option<Sleep>, cx: &Context<'_>) -> Option<Sleep> {
        wish.filter(|_| self.allows_sleep() || cx.pending() > 0)
    }

    /// A policy's `wish` to [wake](crate::Policy::wake), or sooner if the requests that wait would
    /// use up a mean latency's savings.
    pub fn bound_wake(&self, wish: Option<Instant>, cx: &Context<'_>) -> Option<Instant> {
        Instant::earliest(wish, self.latest_wake(cx))
    }

    fn latest_wake(&self, cx: &Context<'_>) -> Option<Instant> {
        if !self.is_for_latency() {
            return None;
        }
        let total = cx.stats().total_latency().as_micros();
        let since = (self.booked).map_or(0, |last| total.wrapping_sub(last.used.get() as u64));
        let left = self.ledger.savings().saturating_sub(since);
        Some(cx.now() + Duration::from_micros(left.checked_div(cx.pending().into())?))
    }

    /// The share of the optional work that a mean power afforded at the last booking.
    pub fn optional_share(&self) -> Share {
        match self.goal.target() {
            Target::MeanPower(_) => {
                Share::from_fraction((SKIP_ALL + self.ledger.level()) / (SKIP_ALL - SKIP_SOME))
            }
            _ => Share::ALL,
        }
    }

    /// The same at present. Time may have repaid the debt since the last booking.
    pub fn optional_share_at(&self, cx: &Context<'_>) -> Share {
        match self.optional_share() {
            Share::ALL => Share::ALL,
            _ => self.at(cx).optional_share(),
        }
    }

    /// The savings at the last booking, in horizons' allowances: at most 1, and negative for a debt.
    pub fn level(&self) -> f32 {
        self.ledger.level()
    }

    /// Whether the ledger is at its floor or above.
    pub fn is_kept(&self) -> bool {
        self.allows_sleep() && self.ledger.level() >= steering::POWER_FLOOR
    }

    /// The debt at the last booking: in joules, or in seconds summed over requests.
    pub fn owed(&self) -> f32 {
        self.ledger.owed()
    }

    /// The same at present.
    pub fn owed_at(&self, cx: &Context<'_>) -> f32 {
        self.at(cx).owed()
    }

    fn at(&self, cx: &Context<'_>) -> Self {
        let mut present = self.clone();
        // Requests that are still pending have not yet brought their allowance.
        if cx.pending() == 0 || !self.is_for_latency() {
            present.observe(cx);
        }
        present
    }

    fn is_for_latency(&self) -> bool {
        matches!(self.goal.target(), Target::MeanLatency(_))
    }
}

/// The goal is a setting. A saved ledger carries over to a goal of the same kind.
impl Persist for Governor {
    const MAX_BYTES: usize = max_bytes::<(Ledger, Steering, Option<Totals>)>();

    fn save(&self, out: &mut Writer<'_>) {
        out.setting(&self.goal);
        out.state(&(&self.ledger, &self.steering, &self.booked));
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.migrate(|(ledger, steering, booked): (Ledger, _, _)| {
            let target = self.goal.target();
            *self = Self::open(self.goal, self.sleep_joules);
            if ledger.is_for(target) {
                (self.ledger, self.booked) = (ledger, booked);
                // The price of a price or a weight comes from the goal, which may be another.
                if self.steering.is_like(&steering)
                    || matches!(target, Target::MeanLatency(_) | Target::MeanPower(_))
                {
                    self.steering = steering;
                }
            }
        });
    }
}
