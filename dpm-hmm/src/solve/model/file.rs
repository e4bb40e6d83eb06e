//! The model file: explicit tables, or the components to compose them from.

use super::components::Components;
use super::pomdp::{Costs, Draft, Known, Landing, Pomdp, check_dimensions, check_discount};
use super::whole::Whole;
use crate::check::{check_distribution, check_index, check_probability, check_sum, check_table};
use crate::error::{Error, Result};
use crate::json;
use crate::solve::sparse::Sparse;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::prelude::rust_2024::*;
use std::vec;

/// Counts the long lists without storing them, so that a model too large is refused first.
#[derive(Deserialize)]
struct Outline {
    discount: f64,
    components: Option<IgnoredAny>,
    #[serde(default)]
    states: Vec<IgnoredAny>,
    transitions: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct Tables {
    actions: Vec<String>,
    states: Vec<String>,
    observations: Vec<String>,
    transitions: Vec<(Whole, Whole, Whole, f64)>,
    observation_function: Vec<(Whole, Whole, f64)>,
    start: Vec<f64>,
    power: Vec<Vec<f64>>,
    loss: Vec<Vec<f64>>,
    arrivals: Option<Vec<Vec<f64>>>,
    waiting: Option<Vec<Vec<f64>>>,
}

fn index(entry: Row, what: &str, Whole(index): Whole, names: &[String]) -> Result<usize> {
    check_index(entry, what, index, names.len()).map(|()| index)
}

impl Components {
    /// The `components` of a model file.
    ///
    /// # Errors
    /// If the file is malformed or has none.
    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            components: Option<Components>,
        }

        json::parse::<File>("model", text)?
            .components
            .ok_or_else(|| Error::invalid("components", "the model has none"))
    }
}

impl Pomdp {
    /// Reads a model file: a JSON object with a `discount`, and either [`Components`] under
    /// `components` or these tables. Indices start at 0.
    ///
    /// | key | holds |
    /// |---|---|
    /// | `states`, `actions`, `observations` | names |
    /// | `start` | the probability of each state |
    /// | `transitions` | rows of `[action, from, to, probability]` |
    /// | `observation_function` | rows of `[state arrived in, observation, probability]` |
    /// | `power`, `loss` | `[state][action]`: watts, and requests lost per slot |
    /// | `arrivals` | optional, likewise: requests per slot, needed for a loss rate or a latency |
    /// | `waiting` | optional, likewise: requests in the queue, needed for a latency |
    ///
    /// A file with both is solved from its tables. Components that give the same `loss` then
    /// supply `arrivals` and `waiting`.
    ///
    /// # Errors
    /// Names the entry that is wrong, or refuses a model past [`MAX_STATES`](Self::MAX_STATES).
    pub fn from_json(text: &str) -> Result<Self> {
        let Outline {
            discount,
            components,
            states,
            transitions,
        } = json::parse("model", text)?;
        check_discount(discount)?;
        let composed = components.map(|_| Components::from_json(text)?.compose(discount));
        let Some(transitions) = transitions else {
            let neither = || {
                Err(Error::invalid(
                    "transitions",
                    "the model has neither these nor components",
                ))
            };
            return composed.unwrap_or_else(neither);
        };
        check_dimensions(states.len(), 1, 1, transitions.len())?;
        let mut pomdp = json::parse::<Tables>("model", text)?.build(discount)?;
        if let Some(Ok(composed)) = composed {
            pomdp.complete_from(&composed);
        }
        Ok(pomdp)
    }

    fn complete_from(&mut self, composed: &Self) {
        let same_loss = |(own, other): (&Costs, &Costs)| (own.loss - other.loss).abs() < 1e-9;
        let same = self.costs.len() == composed.costs.len()
            && self.costs.iter().zip(&composed.costs).all(same_loss);
        if same && !self.known.arrivals && !self.known.waiting {
            for (own, other) in self.costs.iter_mut().zip(&composed.costs) {
                *own = Costs {
                    power: own.power,
                    loss: own.loss,
                    ..*other
                };
            }
            self.known = Known::ALL;
        }
    }
}

impl Tables {
    fn build(self, discount: f64) -> Result<Pomdp> {
        let (states, actions, observations) = (
            self.states.len(),
            self.actions.len(),
            self.observations.len(),
        );
        check_dimensions(
            states,
            actions,
            observations,
            self.observation_function.len(),
        )?;
        check_distribution("start", &self.start, states)?;
        let (moves, signals, costs) = (self.moves()?, self.signals()?, self.costs()?);
        let known = Known {
            arrivals: self.arrivals.is_some(),
            waiting: self.waiting.is_some(),
        };
        Ok(Draft {
            discount,
            actions,
            observations,
            start: self.start,
            moves,
            signals,
            costs,
        }
        .finish(known, None))
    }

    fn moves(&self) -> Result<Vec<Sparse<Landing>>> {
        let actions = self.actions.len();
        let mut moves = vec![Vec::new(); self.states.len() * actions];
        for (i, &(action, from, to, p)) in self.transitions.iter().enumerate() {
            let entry = Row("transitions", i);
            let action = index(entry, "action", action, &self.actions)?;
            let from = index(entry, "state", from, &self.states)?;
            let state = index(entry, "state", to, &self.states)?;
            check_probability(entry, p)?;
            moves[from * actions + action].push((
                Landing {
                    state,
                    signal: state,
                },
                p,
            ));
        }
        for (i, row) in moves.iter().enumerate() {
            let (state, action) = (i / actions, i % actions);
            let (state_name, action_name) = (&self.states[state], &self.actions[action]);
            check_sum(
                format_args!(
                    "transitions from state {state} ({state_name:?}) under action {action} ({action_name:?})"
                ),
                row.iter().map(|&(_, p)| p).sum(),
            )?;
        }
        Ok(moves)
    }

    fn signals(&self) -> Result<Vec<Sparse>> {
        let mut signals = vec![Vec::new(); self.states.len()];
        for (i, &(state, observation, p)) in self.observation_function.iter().enumerate() {
            let entry = Row("observation_function", i);
            let state = index(entry, "state", state, &self.states)?;
            check_probability(entry, p)?;
            signals[state].push((
                index(entry, "observation", observation, &self.observations)?,
                p,
            ));
        }
        for (state, (row, name)) in signals.iter().zip(&self.states).enumerate() {
            let sum = row.iter().map(|&(_, p)| p).sum();
            check_sum(
                format_args!("observation_function of state {state} ({name:?})"),
                sum,
            )?;
        }
        Ok(signals)
    }

    fn costs(&self) -> Result<Vec<Costs>> {
        let (states, actions) = (self.states.len(), self.actions.len());
        let flat = |name, table: Option<&Vec<Vec<f64>>>| match table {
            Some(table) => check_table(name, table, states, actions).map(|()| table.concat()),
            None => Ok(vec![0.0; states * actions]),
        };
        let (power, loss) = (
            flat("power", Some(&self.power))?,
            flat("loss", Some(&self.loss))?,
        );
        let (arrivals, waiting) = (
            flat("arrivals", self.arrivals.as_ref())?,
            flat("waiting", self.waiting.as_ref())?,
        );
        let costs = |i: usize| Costs {
            power: power[i],
            loss: loss[i],
            arrivals: arrivals[i],
            accepted: (arrivals[i] - loss[i]).max(0.0),
            waiting: waiting[i],
        };
        Ok((0..states * actions).map(costs).collect())
    }
}

#[derive(Clone, Copy)]
struct Row(&'static str, usize);

impl core::fmt::Display for Row {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}[{}]", self.0, self.1)
    }
}
