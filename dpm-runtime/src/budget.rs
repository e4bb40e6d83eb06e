//! One goal for a whole board, kept by one price of waiting.

use crate::consumer::Consumer;
use dpm_traits::{ConfigError, Duration, Goal, Instant, Power, Target};

/// One, in the fixed point of shares and logarithms.
const ONE: i32 = 1 << 16;
/// Prices go this many doublings either way from the mean power. The lowest stands for zero.
const RANGE: i32 = 24 * ONE;

/// Keeps a board's mean power by setting one price of waiting for all its parts.
///
/// When every part weighs waiting at the same price, no joule could be moved from one part to
/// another to better effect. The budget keeps an account of the energy allowed less the energy
/// used. It raises the price while there are savings, and lowers it, to zero if need be, when they
/// run out. It uses integers only.
///
/// ```
/// use dpm_runtime::Budget;
/// use dpm_traits::{Goal, Instant, Power, checked};
/// # use dpm_traits::{Context, Device, Policy, PowerManager, Sleep};
/// # struct Learner;
/// # impl Policy for Learner { fn sleep(&self, _: &Context<'_>) -> Option<Sleep> { None } }
/// # static PART: Device = checked!(Device::builder().idle_watts(1e-3).busy_watts(1e-3)
/// #     .service_secs(0.1).sleep_watts(0.0).wake_secs(0.1).wake_joules(1e-3).build());
/// # let now = Instant::ZERO;
/// # let mut modem = PowerManager::new(&PART, Learner, now);
/// # let mut receiver = PowerManager::new(&PART, Learner, now);
///
/// let mut budget = checked!(Budget::new(checked!(Goal::mean_power(300e-6))))
///     .with_baseline(Power::from_picowatts(30_000_000));
/// let again = budget.update(now, &mut [&mut modem, &mut receiver]);
/// assert!(again > now);
///
/// // The sun has come out.
/// budget.set_goal(Goal::mean_power(2e-3)?)?;
/// # Ok::<(), dpm_traits::ConfigError>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Budget {
    goal: Goal,
    baseline: Power,
    /// The time of the last update, and what the parts had used by then.
    last: Option<(Instant, u128)>,
    /// The energy allowed less that used, in attojoules.
    savings: i128,
    /// How long the price has been sought for this goal.
    age: Duration,
    /// The logarithm of the price, over the mean power, that has been found to keep the goal.
    integral: i32,
    price: Option<Power>,
}

impl Budget {
    /// A budget for a [mean power](Goal::mean_power), or one that passes on a fixed
    /// [price](Goal::price).
    ///
    /// # Errors
    /// If the goal is of another kind.
    pub const fn new(goal: Goal) -> Result<Self, ConfigError> {
        if !matches!(goal.target(), Target::Price(_) | Target::MeanPower(_)) {
            let problem = "of a board must be a price or a mean power";
            return Err(ConfigError::new("goal", problem));
        }
        Ok(Self {
            goal,
            baseline: Power::from_picowatts(0),
            last: None,
            savings: 0,
            age: Duration::ZERO,
            integral: 0,
            price: None,
        })
    }

    /// Counts `baseline` too: what the board draws besides its parts. Default: nothing.
    #[must_use]
    pub const fn with_baseline(self, baseline: Power) -> Self {
        Self { baseline, ..self }
    }

    /// The goal.
    pub const fn goal(&self) -> Goal {
        self.goal
    }

    /// Replaces the goal, from the last update on; the parts hear of it at the next.
    ///
    /// Savings and debt carry over, but no more than half of the new horizon's allowance.
    ///
    /// # Errors
    /// As for [`new`](Self::new). The old goal stays.
    pub fn set_goal(&mut self, goal: Goal) -> Result<(), ConfigError> {
        if self.goal == goal {
            return Ok(());
        }
        (self.goal, self.age) = (Self::new(goal)?.goal, Duration::ZERO);
        let most = self.allowance(goal.horizon()) / 2;
        self.savings = self.savings.min(most).max(-most);
        Ok(())
    }

    /// The price that the parts were last given, in joules per second of waiting.
    pub const fn price(&self) -> Option<Power> {
        self.price
    }

    /// Whether the board is within its goal: it owes at most a sixteenth of a horizon's allowance.
    ///
    /// Beyond that the price is zero, so only the limits, the deadlines or the traffic can give way.
    pub fn is_kept(&self) -> bool {
        self.savings >= -self.allowance(self.goal.horizon()) / 16
    }

    /// Books what the parts have used, gives them a new price if one is due, and returns when to
    /// call again: in a thousandth of the horizon, or a second if that is longer.
    ///
    /// Pass the same parts each time, rails included. A late call only delays the new price, so a
    /// board whose parts all sleep need not wake for it.
    pub fn update(&mut self, now: Instant, parts: &mut [&mut dyn Consumer]) -> Instant {
        let counts = parts.iter_mut().map(|part| part.attojoules(now));
        let count = counts.fold(0, u128::wrapping_add);
        let (then, before) = self.last.replace((now, count)).unwrap_or((now, count));
        let price = match self.goal.target() {
            Target::MeanPower(mean) => {
                self.book(now - then, count.wrapping_sub(before));
                scaled(mean, self.steer(now - then))
            }
            Target::Price(price) => price,
            _ => Power::from_picowatts(0),
        };
        if self.price.replace(price) != Some(price)
            && let Ok(price) = Goal::from_target(Target::Price(price))
        {
            parts.iter_mut().for_each(|part| part.set_price(now, price));
        }
        let interval = Duration::from_micros(self.goal.horizon().as_micros() >> 10);
        now + interval.max(Duration::from_secs(1))
    }

    /// What the goal allows in `span`, in attojoules.
    fn allowance(&self, span: Duration) -> i128 {
        match self.goal.target() {
            Target::MeanPower(mean) => energy(mean, span),
            _ => 0,
        }
    }

    fn book(&mut self, elapsed: Duration, used: u128) {
        // A count that went back, as after a restored snapshot, is no use of energy.
        let used = (used as i128).max(0);
        let saved = (self.allowance(elapsed) - energy(self.baseline, elapsed)).saturating_sub(used);
        // Capping the savings keeps a long silence from paying for a spree.
        let most = self.allowance(self.goal.horizon()) / 2;
        self.savings = self.savings.saturating_add(saved).min(most);
        // Savings that overflow show that the price is far too low, so the search starts again.
        self.age = if self.savings < most {
            self.age + elapsed
        } else {
            Duration::ZERO
        };
    }

    /// A PI controller on the logarithm of the price, which it returns.
    ///
    /// A steady price wastes least, and what is saved by night may be needed by day. So its gains on
    /// a surplus fall with age, to an eighth between the 8th horizon and the 64th. Those on a
    /// shortfall stay high.
    fn steer(&mut self, elapsed: Duration) -> i32 {
        // Levels are shares of a horizon's allowance. Gains are doublings of the price for a whole
        // allowance, and drifts the same per horizon.
        const RESERVE: i32 = ONE / 64;
        const GAIN: i32 = 32;
        const DRIFT: i32 = 48;
        const SHORT_GAIN: i32 = 64;
        const SHORT_DRIFT: i32 = 256;

        let horizon = self.goal.horizon();
        let time = |span: Duration| i128::from(span.as_micros());
        let level = share(self.savings, self.allowance(horizon));
        let youth = share(8 * time(horizon), time(self.age.max(horizon))).max(ONE / 8);
        let surplus = times(level - RESERVE, youth);
        let short = (RESERVE - level).clamp(0, 2 * RESERVE);

        // A long silence says no more than a sixteenth of a horizon.
        let passed = share(time(elapsed), time(horizon)).min(ONE / 16);
        let integral = self.integral + times(DRIFT * surplus - SHORT_DRIFT * short, passed);
        self.integral = integral.clamp(-RANGE / 2, RANGE);

        // However high the price has gone, a debt of twice the reserve brings it to zero.
        let ceiling = RANGE + level.clamp(-2 * RESERVE, 0) * (RANGE / RESERVE);
        (self.integral + GAIN * surplus - SHORT_GAIN * short).min(ceiling)
    }
}

fn times(value: i32, share: i32) -> i32 {
    ((i64::from(value) * i64::from(share) + i64::from(ONE / 2)) >> 16) as i32
}

/// In attojoules; at most 2¹²⁴, so that sums of a few cannot overflow.
fn energy(power: Power, span: Duration) -> i128 {
    i128::from(power.as_picowatts()) * i128::from(span.as_micros().min(1 << 60))
}

/// `part` over `whole` in fixed point, from −1 to 1.
fn share(part: i128, whole: i128) -> i32 {
    // Dropping all but 30 bits spares a division in 128.
    let shift = (128 - whole.leading_zeros()).saturating_sub(30);
    let part = part.min(whole).max(-whole).wrapping_shr(shift) as i64;
    (part << 16)
        .checked_div(whole.wrapping_shr(shift) as i64)
        .unwrap_or(0) as i32
}

/// `power` times 2^`log`, in steps of a quarter of a doubling so that parts hear of few changes.
fn scaled(power: Power, log: i32) -> Power {
    /// 256 times the powers of the fourth root of 2.
    const STEPS: [u16; 4] = [256, 304, 362, 431];
    if log <= -RANGE {
        return Power::from_picowatts(0);
    }
    let steps = (log + RANGE) as u32 / (ONE as u32 / 4);
    let fraction = u128::from(power.as_picowatts()) * u128::from(STEPS[steps as usize % 4]);
    let picowatts = fraction.wrapping_shl(steps / 4) >> (8 + RANGE / ONE);
    Power::from_picowatts(u64::try_from(picowatts).unwrap_or(u64::MAX))
}
