//! The paper's system: a requestor, a queue and a provider.

use super::pomdp::{Costs, Draft, Known, Landing, Pomdp, check_dimensions, check_discount};
use super::whole;
use crate::check::{
    check_count, check_index, check_length, check_probability, check_rows, check_table,
};
use crate::error::Result;
use crate::solve::sparse::Sparse;
use serde::{Deserialize, Serialize};
use std::prelude::rust_2024::*;
use std::vec;

/// The three parts that the paper's section 3.1 composes into a [`Pomdp`].
///
/// In a slot, one request may arrive, and is lost if the queue is full. Then one may be served, if
/// the provider is active. Then the provider and the requestor move. The controller sees the
/// provider, the queue, and the requestor's class.
///
/// Provider state 0 is active, action 0 wakes and action 1 sleeps. With R requestor states, C
/// classes and Q = capacity + 1, a state is numbered (provider × R + requestor) × Q + queue, and
/// an observation (provider × C + class) × Q + queue.
///
/// The disk of the paper's Table 3, under a requestor whose first two states look alike:
///
/// ```
/// let parts = dpm_hmm::Components {
///     requestor_transitions: vec![vec![0.95, 0.05, 0.0], vec![0.0, 0.8, 0.2], vec![0.15, 0.0, 0.85]],
///     rates: vec![0.2, 0.2, 0.8],
///     requestor_class: vec![0, 0, 1],
///     class_confusion: None,
///     provider_transitions: vec![
///         vec![vec![1.0, 0.0], vec![0.5, 0.5]],
///         vec![vec![0.1, 0.9], vec![0.0, 1.0]],
///     ],
///     provider_power: vec![vec![2.0, 2.1], vec![2.8, 0.6]],
///     service_probability: 0.7,
///     queue_capacity: 4,
/// };
/// let values = parts.compose(0.99)?.evaluate(&parts.n_policy(2)?)?;
/// assert!((values.discounted.power - 146.396).abs() < 1e-3);
/// # Ok::<(), dpm_hmm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Components {
    /// P(to | from) of the requestor, as `[from][to]`.
    pub requestor_transitions: Vec<Vec<f64>>,
    /// The probability of an arrival in each requestor state.
    pub rates: Vec<f64>,
    /// The class that each requestor state is seen as. States of one class are hidden from each other.
    #[serde(deserialize_with = "whole::numbers")]
    pub requestor_class: Vec<usize>,
    /// Noise: P(class seen | true class), as `[true][seen]`. `None` sees each class as it is.
    #[serde(default)]
    pub class_confusion: Option<Vec<Vec<f64>>>,
    /// P(to | from, action) of the provider, as `[action][from][to]`.
    pub provider_transitions: Vec<Vec<Vec<f64>>>,
    /// Watts, as `[provider state][action]`.
    pub provider_power: Vec<Vec<f64>>,
    /// The probability that an active provider serves a request in a slot.
    pub service_probability: f64,
    /// How many requests can wait.
    #[serde(deserialize_with = "whole::number")]
    pub queue_capacity: usize,
}

impl Components {
    /// The joint model. It starts in the provider's last state and the requestor's first, with an
    /// empty queue.
    ///
    /// A slot's loss is the probability of an arrival while the queue is full. The paper prints
    /// the inverse of that, which would make a lighter load lose more.
    ///
    /// # Errors
    /// Names the entry that is wrong, or refuses a model past [`Pomdp::MAX_STATES`].
    pub fn compose(&self, discount: f64) -> Result<Pomdp> {
        check_discount(discount)?;
        self.check()?;
        let (requestors, levels, classes) = (self.rates.len(), self.levels(), self.classes());
        let mut start = vec![0.0; self.providers() * requestors * levels];
        start[(self.providers() - 1) * requestors * levels] = 1.0;
        let signals: Vec<_> = (0..self.providers() * classes * levels)
            .map(|observation| self.signal(observation))
            .collect();
        let actions = self.provider_transitions.len();
        let (moves, costs) = (0..start.len() * actions)
            .map(|choice| self.slot(choice / actions, choice % actions))
            .unzip();
        let observations = signals.len();
        Ok(Draft {
            discount,
            actions,
            observations,
            start,
            moves,
            signals,
            costs,
        }
        .finish(Known::ALL, None))
    }

    /// What is seen when `observation` is the truth.
    fn signal(&self, observation: usize) -> Sparse {
        let Some(confusion) = &self.class_confusion else {
            return vec![(observation, 1.0)];
        };
        let classes = confusion.len();
        let (provider, class, queue) = self.parts(observation, classes);
        possible(&confusion[class])
            .map(|(seen, &p)| (self.number(provider, seen, classes, queue), p))
            .collect()
    }

    /// Where a slot leads, by the product P(s, s′) × P(r, r′) × P(q, q′) of section 3.1, and what it costs.
    fn slot(&self, state: usize, action: usize) -> (Sparse<Landing>, Costs) {
        let (requestors, classes) = (self.rates.len(), self.classes());
        let (provider, requestor, queue) = self.parts(state, requestors);
        let arrivals = self.rates[requestor];
        let loss = arrivals * f64::from(queue == self.queue_capacity);
        let costs = Costs {
            power: self.provider_power[provider][action],
            loss,
            arrivals,
            accepted: arrivals - loss,
            waiting: queue as f64,
        };
        let service = self.service_probability * f64::from(provider == 0);
        let mut moves = Vec::new();
        for (queue, p_queue) in queue_moves(queue, costs.accepted, service) {
            for (provider, p_provider) in possible(&self.provider_transitions[action][provider]) {
                for (requestor, p_requestor) in possible(&self.requestor_transitions[requestor]) {
                    let class = self.requestor_class[requestor];
                    let landing = Landing {
                        state: self.number(provider, requestor, requestors, queue),
                        signal: self.number(provider, class, classes, queue),
                    };
                    moves.push((landing, p_queue * p_provider * p_requestor));
                }
            }
        }
        (moves, costs)
    }

    pub(super) fn providers(&self) -> usize {
        self.provider_power.len()
    }

    pub(super) fn levels(&self) -> usize {
        self.queue_capacity.saturating_add(1)
    }

    pub(super) fn classes(&self) -> usize {
        let named = self
            .requestor_class
            .iter()
            .max()
            .map_or(0, |class| class.saturating_add(1));
        self.class_confusion.as_ref().map_or(named, Vec::len)
    }

    fn number(&self, provider: usize, middle: usize, middles: usize, queue: usize) -> usize {
        (provider * middles + middle) * self.levels() + queue
    }

    pub(super) fn parts(&self, number: usize, middles: usize) -> (usize, usize, usize) {
        (
            number / self.levels() / middles,
            number / self.levels() % middles,
            number % self.levels(),
        )
    }

    pub(super) fn check(&self) -> Result<()> {
        let (requestors, providers, actions) = (
            self.rates.len(),
            self.providers(),
            self.provider_transitions.len(),
        );
        check_count("queue_capacity", self.queue_capacity, Pomdp::MAX_STATES)?;
        check_length("requestor_class", self.requestor_class.len(), requestors)?;
        let nonzero = |matrix: &Vec<Vec<f64>>| {
            matrix
                .iter()
                .map(|row| possible(row).count())
                .sum::<usize>()
        };
        let provider_moves: usize = self.provider_transitions.iter().map(nonzero).sum();
        let product = |factors: [usize; 3]| factors.into_iter().fold(1, usize::saturating_mul);
        check_dimensions(
            product([providers, requestors, self.levels()]),
            actions,
            product([providers, self.classes(), self.levels()]),
            product([
                provider_moves,
                nonzero(&self.requestor_transitions),
                3 * self.levels(),
            ]),
        )?;
        check_rows(
            "requestor_transitions",
            &self.requestor_transitions,
            requestors,
            requestors,
        )?;
        for (i, (&rate, &class)) in self.rates.iter().zip(&self.requestor_class).enumerate() {
            check_probability(format_args!("rates[{i}]"), rate)?;
            check_index(
                format_args!("requestor_class[{i}]"),
                "class",
                class,
                self.classes(),
            )?;
        }
        if let Some(confusion) = &self.class_confusion {
            check_rows("class_confusion", confusion, self.classes(), self.classes())?;
        }
        for (action, matrix) in self.provider_transitions.iter().enumerate() {
            check_rows(
                format_args!("provider_transitions[{action}]"),
                matrix,
                providers,
                providers,
            )?;
        }
        check_table("provider_power", &self.provider_power, providers, actions)?;
        check_probability("service_probability", self.service_probability)
    }
}

fn possible(row: &[f64]) -> impl Iterator<Item = (usize, &f64)> {
    row.iter().enumerate().filter(|&(_, &p)| p > 0.0)
}

fn queue_moves(queue: usize, arrival: f64, service: f64) -> impl Iterator<Item = (usize, f64)> {
    [(queue, 1.0 - arrival), (queue + 1, arrival)]
        .into_iter()
        .flat_map(move |(queue, p)| {
            [
                (queue, p * (1.0 - service)),
                (queue.saturating_sub(1), p * service),
            ]
        })
        .filter(|&(_, p)| p > 0.0)
}
