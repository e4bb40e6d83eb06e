//! Online adaptation of the power/performance weight.

use super::adaptation::{Constraint, Intervals, ReleasedRule};
use super::weight::Weight;
use super::{Learning, Oltp};
use dpm_traits::rand_core::Rng;
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{
    ConfigError, Context, Device, Event, Goal, Governor, Instant, Policy, Share, Sleep,
    WorkloadEstimator, uniform,
};

/// An [`Oltp`] whose weight ω is moved to hold a mean latency or a mean power (Khan and Rinner,
/// Section 7). If the mean is out of the learner's reach, ω goes to the nearer end and stays there.
///
/// ```
/// use dpm_rl::{Device, GapPredictor, Goal, Oapp, PortableRng};
///
/// let board = Device::builder()
///     .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
///     .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
///     .build()?;
/// let mut rng = PortableRng::new(0);
/// let estimator = GapPredictor::paper(board.break_even(), &mut rng);
/// let policy = Oapp::new(&board, Goal::mean_latency(9.0)?, estimator, rng)?;
/// assert_eq!(policy.weight(), 1.0); // Nothing has been saved yet, so it starts strict.
/// # Ok::<(), dpm_rl::ConfigError>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Oapp<E, R> {
    oltp: Oltp<E, R>,
    constraint: Constraint,
    /// The paper's rule, if that moves the weight in the governor's place.
    intervals: Option<Intervals>,
    governor: Governor,
}

impl<E: WorkloadEstimator, R: Rng> Oapp<E, R> {
    /// Keeps the mean by a [`Governor`], whose price sets ω. While a mean latency is in debt, the
    /// device stays awake. There is no re-exploration, since power and latency are learned apart and
    /// stay valid under a new ω.
    ///
    /// # Errors
    /// If `goal` is not a mean latency or a mean power.
    pub fn new(device: &Device, goal: Goal, estimator: E, rng: R) -> Result<Self, ConfigError> {
        let mut policy = Self {
            oltp: Oltp::with_weight(device, Weight::Omega(1.0), estimator, rng),
            constraint: Constraint::of(goal)?,
            intervals: None,
            governor: Governor::new(device, goal),
        };
        policy.apply_rule();
        Ok(policy)
    }

    /// The paper's rule, over [`Oltp::paper`]. From a random ω, it measures for 50 updates; if the
    /// mean is off by over 1%, it applies equation 13 with κ = 0.01, restarts the learning rate and
    /// the temperature, and explores for 50 updates.
    ///
    /// κ is per watt and per second, so it suits only devices of the paper's size. The goal's
    /// horizon is not used.
    ///
    /// # Errors
    /// If `goal` is not a mean latency or a mean power.
    pub fn paper(
        device: &Device,
        goal: Goal,
        estimator: E,
        mut rng: R,
    ) -> Result<Self, ConfigError> {
        let omega = uniform(&mut rng);
        Ok(Self {
            oltp: Oltp::with_weight(device, Weight::Omega(omega), estimator, rng).into_paper(),
            constraint: Constraint::of(goal)?,
            intervals: Some(Intervals::starting_at(omega)),
            governor: Governor::new(device, goal),
        })
    }

    /// Replaces the constants of learning.
    #[must_use]
    pub fn with_learning(mut self, learning: Learning) -> Self {
        self.oltp.agent.learning = learning;
        self
    }

    /// The ω in force.
    pub fn weight(&self) -> f32 {
        self.oltp.weight()
    }
}

impl<E, R> Oapp<E, R> {
    fn apply_rule(&mut self) {
        self.oltp.agent.weight = match (&self.intervals, self.constraint) {
            (Some(intervals), _) => Weight::Omega(intervals.omega),
            (None, Constraint::Latency(_)) if self.governor.level() <= 0.0 => Weight::Omega(1.0),
            (None, _) => Weight::Price(self.governor.price()),
        };
    }

    fn migrate(&mut self, rule: ReleasedRule) {
        self.intervals = None;
        let (savings, requests) = match (rule, self.constraint) {
            (ReleasedRule::Intervals(intervals), _) => return self.intervals = Some(intervals),
            (
                ReleasedRule::Account {
                    opened_for,
                    savings,
                    allowance,
                },
                goal,
            ) => match (opened_for, goal) {
                (Constraint::Latency(secs), Constraint::Latency(_)) => (savings, allowance / secs),
                (Constraint::Power(_), Constraint::Power(_)) => (savings, 0.0),
                _ => (0.0, 0.0),
            },
        };
        self.governor.take_over(savings, requests as u32, 0.0);
    }
}

impl<E: WorkloadEstimator, R: Rng> Policy for Oapp<E, R> {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let wish = self.oltp.sleep(cx);
        (self.governor()).map_or(wish, |governor| governor.bound_sleep(wish, cx))
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        let wish = self.oltp.wake(cx);
        (self.governor()).map_or(wish, |governor| governor.bound_wake(wish, cx))
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        let usage = self.oltp.step(event, cx);
        match (&mut self.intervals, usage) {
            (Some(intervals), Some(usage)) => {
                if intervals.add(&usage, self.constraint) {
                    self.oltp.agent.explore_again();
                }
            }
            (None, _) if self.governor.is_due(event, cx) => self.governor.observe(cx),
            _ => return,
        }
        self.apply_rule();
    }

    fn timer(&self) -> Option<Instant> {
        self.oltp.timer()
    }

    fn optional_share(&self, cx: &Context<'_>) -> Share {
        (self.governor()).map_or(Share::ALL, |governor| governor.optional_share_at(cx))
    }

    fn governor(&self) -> Option<&Governor> {
        self.intervals.is_none().then_some(&self.governor)
    }

    /// The action values are kept, and so is the ledger of a mean of the same kind.
    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        self.constraint = Constraint::of(goal)?;
        self.governor.observe(cx);
        self.governor.set_goal(goal);
        self.governor.observe(cx);
        self.apply_rule();
        Ok(())
    }
}

impl<E: Persist, R: Persist> Persist for Oapp<E, R> {
    const MAX_BYTES: usize =
        max_bytes::<Option<Intervals>>() + Governor::MAX_BYTES + Oltp::<E, R>::MAX_BYTES;

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("oapp 1");
        out.state(&self.intervals);
        self.governor.save(out);
        self.oltp.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        if input.format() < 3 {
            input.migrate(|rule| self.migrate(rule));
        } else {
            input.state(&mut self.intervals);
            self.governor.restore(input);
        }
        self.oltp.restore(input);
        self.apply_rule();
    }
}
