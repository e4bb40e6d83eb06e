//! Online learning of timeout policies.

use super::Learning;
use super::agent::{Agent, Decision, Situation};
use super::meter::Usage;
use super::table::ACTIONS;
use super::weight::Weight;
use dpm_traits::rand_core::Rng;
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{
    ConfigError, Context, Device, Event, Goal, Instant, Policy, Sleep, State, WorkloadEstimator,
};

/// The most timeouts that run out in one sleep, with nothing to do.
const EMPTY_TIMEOUTS: u8 = 16;

/// The learner of Khan and Rinner: Q-learning of how long to stay idle, and of how long to stay
/// asleep once a request waits (equations 1 to 12).
///
/// It needs a [hold](dpm_traits::Limits::with_hold) of twice the break-even time to use all its
/// timeouts, and learns only the idle ones without. It sleeps in the deepest state allowed.
///
/// ```
/// use dpm_rl::{Device, Duration, GapPredictor, Goal, Instant, Limits, Oltp, PortableRng, PowerManager};
///
/// let board = Device::builder()
///     .idle_watts(25.0).busy_watts(32.0).service_secs(1.0)
///     .sleep_watts(3.0).entry_secs(4.0).entry_joules(60.0).wake_secs(6.0).wake_joules(90.0)
///     .build()?;
/// let mut rng = PortableRng::new(0);
/// let estimator = GapPredictor::paper(board.break_even(), &mut rng);
/// let policy = Oltp::new(&board, Goal::weight(0.3)?, estimator, rng)?;
/// let limits = Limits::new().with_hold(Duration::from_secs(20));
/// let manager = PowerManager::new(&board, policy, Instant::ZERO).with_limits(limits);
///
/// // Equation 12, before service: 20 s of holding and 6 s of waking.
/// assert_eq!(manager.limits().worst_case_wait(&board), Duration::from_secs(26));
/// # Ok::<(), dpm_rl::ConfigError>(())
/// ```
///
/// # The algorithm
///
/// There are six states: idle, asleep with nothing to do, and asleep with work, each at a high or a
/// low load. A decision picks one of 20 timeouts, a tenth of the break-even time apart.
///
/// # Departures from the paper
///
/// - Equation 11 as printed favours the costliest action; its sign is turned.
/// - Equation 6 discounts by the time that really passed, transitions and service included.
///   Otherwise the cost of a zero timeout is never learned.
/// - Equations 4b and 6 count time in tenths of the break-even time, which on the paper's device
///   are seconds, so that they suit any device.
/// - Algorithm 1 keeps a random 8 × 8 matrix T of recent states, actions and costs, but no equation
///   reads more of it than the last decision. Only that decision is kept.
/// - Algorithm 1 stops after some number of iterations, or at a threshold of error, neither of which
///   is given. Learning here never stops, since traffic changes.
/// - The bound of equation 12 leaves out the service of requests that are ahead in the queue.
/// - The paper says both that a timeout in sleep runs to its end (Section 6), and that a change of
///   the queue brings a new decision (Section 4). [`new`](Self::new) follows Section 4: the first
///   arrival starts the timeout, so no timer runs while there is nothing to do.
///   [`paper`](Self::paper) follows Section 6, and repeats timeouts in an empty sleep; after 16 of
///   them it too waits for an arrival, so that a long silence costs no work.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Oltp<E, R> {
    pub(super) agent: Agent<E, R>,
    /// How many more timeouts may run out in this sleep, with nothing to do.
    empty_timeouts_left: u8,
}

impl<E: WorkloadEstimator, R: Rng> Oltp<E, R> {
    /// A learner with the [default constants](Learning::new). Give `estimator` the device's
    /// break-even time as its threshold.
    ///
    /// # Errors
    /// If `goal` is not a weight or a price.
    pub fn new(device: &Device, goal: Goal, estimator: E, rng: R) -> Result<Self, ConfigError> {
        Ok(Self::with_weight(device, Weight::of(goal)?, estimator, rng))
    }

    /// A learner with the [paper's constants](Learning::paper) and its repeated timeouts in sleep.
    ///
    /// # Errors
    /// If `goal` is not a weight or a price.
    pub fn paper(device: &Device, goal: Goal, estimator: E, rng: R) -> Result<Self, ConfigError> {
        Self::new(device, goal, estimator, rng).map(Self::into_paper)
    }

    /// Replaces the constants of learning.
    #[must_use]
    pub fn with_learning(mut self, learning: Learning) -> Self {
        self.agent.learning = learning;
        self
    }

    /// The ω in force. Under a price it follows the rate of the last 64 or so requests.
    pub fn weight(&self) -> f32 {
        self.agent.omega()
    }

    pub(super) fn with_weight(device: &Device, weight: Weight, estimator: E, rng: R) -> Self {
        Self {
            agent: Agent::new(device, weight, [ACTIONS, 1, ACTIONS], estimator, rng),
            empty_timeouts_left: 0,
        }
    }

    pub(super) fn into_paper(mut self) -> Self {
        self.agent.actions = [ACTIONS; 3];
        self.with_learning(Learning::paper())
    }

    /// Follows an event; if that ends an action, returns what it used.
    pub(super) fn step(&mut self, event: Event, cx: &Context<'_>) -> Option<Usage> {
        let at_rest = self.agent.observe(event, cx);
        let asleep_empty = matches!(cx.state(), State::Asleep(_))
            && self.agent.learned.decision.situation == Situation::AsleepEmpty;
        let situation = match event {
            Event::Timer if asleep_empty && cx.pending() == 0 => {
                self.empty_timeouts_left = self.empty_timeouts_left.saturating_sub(1);
                Situation::AsleepEmpty
            }
            Event::Arrival { .. } if asleep_empty && self.empty_timeouts_left == 0 => {
                Situation::AsleepWithWork
            }
            Event::Timer | Event::Waking => {
                self.empty_timeouts_left = 0;
                return None;
            }
            _ => {
                let situation = at_rest?;
                let timed = situation == Situation::AsleepEmpty
                    && self.agent.actions[situation as usize] > 1;
                self.empty_timeouts_left = if timed { EMPTY_TIMEOUTS } else { 0 };
                situation
            }
        };
        Some(self.agent.decide(situation, cx))
    }

    fn sleep_timeout_ends(&self) -> Instant {
        let Decision {
            situation, action, ..
        } = self.agent.learned.decision;
        // With nothing to do, a timeout of zero would repeat without time passing.
        self.agent
            .after_decision(action.saturating_add(u8::from(situation == Situation::AsleepEmpty)))
    }
}

impl<E: WorkloadEstimator, R: Rng> Policy for Oltp<E, R> {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.agent.sleep(cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        (cx.pending() > 0).then(|| self.sleep_timeout_ends())
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        self.step(event, cx);
    }

    fn timer(&self) -> Option<Instant> {
        (self.empty_timeouts_left > 0).then(|| self.sleep_timeout_ends())
    }

    fn set_goal(&mut self, goal: Goal, _: &Context<'_>) -> Result<(), ConfigError> {
        self.agent.weight = Weight::of(goal)?;
        Ok(())
    }
}

impl<E: Persist, R: Persist> Persist for Oltp<E, R> {
    const MAX_BYTES: usize = Agent::<E, R>::MAX_BYTES + max_bytes::<u8>();

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("oltp 1");
        out.state(&self.empty_timeouts_left);
        self.agent.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.empty_timeouts_left);
        self.agent.restore(input);
    }
}
