//! One goal for a whole board, kept by one price of waiting.

mod gauge;

use crate::consumer::Consumer;
use gauge::Gauge;

use dpm_traits::snapshot::{
    self, BufferTooSmall, Persist, Reader, SnapshotError, Writer, max_bytes,
};
use dpm_traits::{ConfigError, Duration, Goal, Governor, Instant, Power, Share, Target};

/// Keeps a board's mean power, or a harvesting board alive, by one price of waiting for all its
/// parts and one share of their [optional](dpm_traits::Demand::optional) work.
///
/// When every part weighs waiting at the same price, no joule could be moved from one part to
/// another to better effect. A [`Governor`] finds that price for a mean power. The board may borrow
/// one horizon's allowance. Beyond that the price is zero, and if the debt still grows, optional
/// work is thinned.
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
/// // The fuel gauge reads 80% of a cell of 26,640 J.
/// budget.set_charge(0.8 * 26_640.0, 26_640.0)?;
/// # Ok::<(), dpm_traits::ConfigError>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Budget {
    governor: Governor,
    baseline: Power,
    gauge: Option<Gauge>,
    /// The time of the last update, and what the parts had used by then. Bytes need no alignment.
    last: Option<(Instant, [u8; 16])>,
    /// What the last update set.
    terms: Option<(Power, Share)>,
}

impl Budget {
    /// A buffer of this many bytes holds any snapshot of a budget.
    pub const SNAPSHOT_BYTES: usize = snapshot::OVERHEAD_BYTES + <Self as Persist>::MAX_BYTES;

    /// A budget for a [mean power](Goal::mean_power), or one that passes on a [price](Goal::price).
    /// A harvesting board takes a price, and reports its [charge](Self::set_charge).
    ///
    /// # Errors
    /// If the goal is of another kind.
    pub const fn new(goal: Goal) -> Result<Self, ConfigError> {
        if !matches!(goal.target(), Target::Price(_) | Target::MeanPower(_)) {
            let problem = "of a board must be a price or a mean power";
            return Err(ConfigError::new("goal", problem));
        }
        Ok(Self {
            governor: Governor::for_board(goal),
            baseline: Power::from_picowatts(0),
            gauge: None,
            last: None,
            terms: None,
        })
    }

    /// Counts `baseline` too: what the board draws besides its parts. Default: nothing.
    #[must_use]
    pub const fn with_baseline(self, baseline: Power) -> Self {
        Self { baseline, ..self }
    }

    /// The goal.
    pub const fn goal(&self) -> Goal {
        self.governor.goal()
    }

    /// Replaces the goal, from the last update on; the parts hear of it at the next.
    ///
    /// From one mean power to another, all debt carries over, and savings up to the new horizon's
    /// allowance.
    ///
    /// # Errors
    /// As for [`new`](Self::new). The old goal stays.
    pub fn set_goal(&mut self, goal: Goal) -> Result<(), ConfigError> {
        self.governor.set_goal(Self::new(goal)?.goal());
        Ok(())
    }

    /// Reports the measured charge of the board's store: `joules` left, of `capacity_joules`. A
    /// capacitor holds ½ *C* (*V*² − *V*₀²), where *V*₀ is the least voltage that runs the board.
    ///
    /// **Under a mean power**, readings correct the ledger, so that errors in the devices' figures do
    /// not add up. They may be rare, noisy or in steps of a percent. A correction is spread over the
    /// time in which the goal uses 3% of the capacity.
    ///
    /// **Under a price**, the charge is the ledger, as suits a harvest. The goal's price holds while
    /// the store is full, and falls to zero at 90%. Optional work is then thinned, to none at 30%.
    /// Report the charge before each update.
    ///
    /// # Errors
    /// If either is not a finite number, or the capacity is not positive. The reading is ignored.
    pub fn set_charge(&mut self, joules: f32, capacity_joules: f32) -> Result<(), ConfigError> {
        let mut gauge = Gauge::new(joules, capacity_joules)?;
        if let (Some(last), Target::MeanPower(mean)) = (&self.gauge, self.goal().target()) {
            let joules = gauge.correct(last, mean, self.goal().horizon());
            self.governor.spend(Duration::ZERO, (joules * 1e18) as i128);
        }
        self.gauge = Some(gauge);
        Ok(())
    }

    /// The price that the parts were last given, in joules per second of waiting.
    pub const fn price(&self) -> Option<Power> {
        match self.terms {
            Some((price, _)) => Some(price),
            None => None,
        }
    }

    /// The share of their optional work that they were last given.
    pub fn optional_share(&self) -> Share {
        self.terms.map_or(Share::ALL, |(_, share)| share)
    }

    /// What the board has used beyond a mean power, and has yet to make good.
    pub fn owed_joules(&self) -> f32 {
        self.governor.owed()
    }

    /// Whether the board is within its goal: it owes at most one horizon's allowance.
    ///
    /// Beyond that the price is zero, so only optional work, the limits or the traffic can give way.
    pub fn is_kept(&self) -> bool {
        self.governor.is_kept()
    }

    /// Books what the parts have used, gives them a new price and share if those are due, and
    /// returns when to call again: in a thousandth of the horizon, or a second if that is longer.
    ///
    /// Pass the same parts each time, rails included. A late call only delays the new price, so a
    /// board whose parts all sleep need not wake for it.
    pub fn update(&mut self, now: Instant, parts: &mut [&mut dyn Consumer]) -> Instant {
        let counts = parts.iter_mut().map(|part| part.attojoules(now));
        let (price, share) = (self.price(), self.terms.map(|(_, share)| share));
        let again = self.book(now, counts.fold(0, u128::wrapping_add));
        if let Some(new) = self.price().filter(|&new| Some(new) != price)
            && let Ok(new) = Goal::from_target(Target::Price(new))
        {
            parts.iter_mut().for_each(|part| part.set_price(now, new));
        }
        let new = self.optional_share();
        if Some(new) != share {
            parts
                .iter_mut()
                .for_each(|part| part.set_optional_share(now, new));
        }
        again
    }

    /// The same for parts that are not in a slice. Give it the sum of their
    /// [`attojoules`](Consumer::attojoules), and them its [price](Self::price) and
    /// [share](Self::optional_share).
    pub fn book(&mut self, now: Instant, attojoules: u128) -> Instant {
        let count = (now, attojoules.to_le_bytes());
        let (then, before) = self.last.replace(count).unwrap_or(count);
        let (goal, elapsed) = (self.goal(), now - then);
        // A count that went back, as after a restored snapshot, is no use of energy.
        let parts = (attojoules.wrapping_sub(u128::from_le_bytes(before)) as i128).max(0);
        let baseline = u128::from(self.baseline.as_picowatts()) * u128::from(elapsed.as_micros());
        let used = parts.saturating_add_unsigned(baseline);
        self.terms = Some(match (goal.target(), &mut self.gauge) {
            (Target::Price(price), Some(gauge)) => (gauge.price(price), gauge.optional_share()),
            (Target::Price(price), None) => (price, Share::ALL),
            (_, gauge) => {
                if let Some(gauge) = gauge {
                    gauge.count(elapsed, used as f32 * 1e-18);
                }
                self.governor.spend(elapsed, used);
                let price = Power::from_picowatts((self.governor.price() * 1e12) as u64);
                (price, self.governor.optional_share())
            }
        });
        let interval = Duration::from_micros(goal.horizon().as_micros() >> 10);
        now + interval.max(Duration::from_secs(1))
    }

    /// Writes a [snapshot] of the ledger at the start of `buffer`, and returns that part.
    ///
    /// # Errors
    /// If it does not fit, which cannot happen in [`SNAPSHOT_BYTES`](Self::SNAPSHOT_BYTES).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], BufferTooSmall> {
        snapshot::save(self, buffer)
    }

    /// Takes the ledger and the price from `snapshot`, after a reset. The goal and the baseline stay
    /// as they are, and the parts are counted from the next update on. What was used since the
    /// snapshot shows only in the [charge](Self::set_charge).
    ///
    /// # Errors
    /// If the snapshot is torn, corrupt, or not of a budget. Nothing is changed.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), SnapshotError> {
        snapshot::restore(self, snapshot)?;
        (self.last, self.terms) = (None, None);
        Ok(())
    }
}

impl Persist for Budget {
    const MAX_BYTES: usize = Governor::MAX_BYTES + max_bytes::<Option<Gauge>>();

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("budget 1");
        out.state(&self.gauge);
        self.governor.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.gauge);
        self.governor.restore(input);
    }
}
