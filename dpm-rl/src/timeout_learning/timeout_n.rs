//! The authors' earlier learner, which wakes by the length of the queue.

use super::Learning;
use super::agent::{Agent, Decision, Situation};
use super::table::ACTIONS;
use super::weight::Weight;
use dpm_traits::rand_core::Rng;
use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{
    ConfigError, Context, Device, Event, Goal, Instant, Policy, Sleep, State, WorkloadEstimator,
};

/// The longest queue that it may wait for.
const LARGEST_BATCH: u8 = 10;

/// Learns how long to stay idle, and for how many requests to wait in sleep: the Timeout/N policy
/// that Khan and Rinner compare with in their Figure 9.
///
/// It follows that paper's account of it (Sections 2.4 and 6), and shares `Oltp`'s states, costs
/// and update. The range of N, 1 to 10, is our choice. When the load drops, only the
/// [hold](dpm_traits::Limits::with_hold) ends the wait for a batch.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct TimeoutN<E, R> {
    agent: Agent<E, R>,
}

impl<E: WorkloadEstimator, R: Rng> TimeoutN<E, R> {
    /// A learner with the [default constants](Learning::new). Give `estimator` the device's
    /// break-even time as its threshold.
    ///
    /// # Errors
    /// If `goal` is not a weight or a price.
    pub fn new(device: &Device, goal: Goal, estimator: E, rng: R) -> Result<Self, ConfigError> {
        let actions = [ACTIONS, 1, LARGEST_BATCH];
        Ok(Self {
            agent: Agent::new(device, Weight::of(goal)?, actions, estimator, rng),
        })
    }

    /// Replaces the constants of learning.
    #[must_use]
    pub fn with_learning(mut self, learning: Learning) -> Self {
        self.agent.learning = learning;
        self
    }
}

impl<E: WorkloadEstimator, R: Rng> Policy for TimeoutN<E, R> {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.agent.sleep(cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        (cx.pending() > u32::from(self.agent.learned.decision.action)).then(|| cx.now())
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        let Decision { situation, .. } = self.agent.learned.decision;
        let first_arrival = matches!(
            (event, cx.state()),
            (Event::Arrival { .. }, State::Asleep(_))
        ) && situation == Situation::AsleepEmpty;
        if let Some(situation) = self
            .agent
            .observe(event, cx)
            .or(first_arrival.then_some(Situation::AsleepWithWork))
        {
            self.agent.decide(situation, cx);
        }
    }

    fn set_goal(&mut self, goal: Goal, _: &Context<'_>) -> Result<(), ConfigError> {
        self.agent.weight = Weight::of(goal)?;
        Ok(())
    }
}

impl<E: Persist, R: Persist> Persist for TimeoutN<E, R> {
    const MAX_BYTES: usize = Agent::<E, R>::MAX_BYTES;

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("timeout-n 1");
        self.agent.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        self.agent.restore(input);
    }
}
