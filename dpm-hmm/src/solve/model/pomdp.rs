//! The POMDP.

use crate::check::{check_count, check_size};
use crate::dense::normalise;
use crate::error::{Error, Result};
use crate::figures::Figures;
use crate::solve::sparse::{Sparse, tidy};
use crate::table::Layout;
use serde::{Deserialize, Serialize};
use std::prelude::rust_2024::*;
use std::vec;

pub(super) const MAX_TRANSITIONS: usize = 4_000_000;

/// A partially observable Markov decision process: λ = {S, O, P, B, A, R} of the paper's section 2.2.
///
/// In each slot the controller acts and pays, the state moves, and the controller observes. Make
/// one with [`from_json`](Self::from_json), [`Components::compose`](crate::Components::compose) or [`for_device`](Self::for_device).
#[derive(Clone, Debug)]
pub struct Pomdp {
    pub(crate) discount: f64,
    pub(crate) actions: usize,
    pub(crate) observations: usize,
    pub(crate) start: Vec<f64>,
    /// Per state and action: where it leads, as an index into `landings`, and how likely that is.
    pub(crate) moves: Vec<Sparse>,
    pub(crate) landings: Vec<Landing>,
    /// Each is a distribution over observations.
    pub(crate) signals: Vec<Sparse>,
    /// Per state and action.
    pub(crate) costs: Vec<Costs>,
    pub(crate) known: Known,
    pub(crate) device: Option<RealDevice>,
}

/// The device that a model or a controller is for, and what its observations mean to a manager.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RealDevice {
    #[serde(flatten)]
    pub layout: Layout,
    /// The first controller files have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub figures: Option<Figures>,
}

/// The end of a move. The signal goes with the move and not with the state, so that seeing what
/// arrived in the last slot needs no extra states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Landing {
    pub state: usize,
    pub signal: usize,
}

/// What one slot costs, on average.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Costs {
    pub power: f64,
    /// Requests that found the queue full.
    pub loss: f64,
    pub arrivals: f64,
    /// Arrivals that will be served.
    pub accepted: f64,
    /// The mean number of requests in the system.
    pub waiting: f64,
}

/// Which of the optional costs a model has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Known {
    pub arrivals: bool,
    pub waiting: bool,
}

impl Known {
    pub const ALL: Self = Self {
        arrivals: true,
        waiting: true,
    };
}

/// A model as it is easiest to write down.
pub(crate) struct Draft {
    pub discount: f64,
    pub actions: usize,
    pub observations: usize,
    pub start: Vec<f64>,
    /// Per state and action. A landing may be listed more than once.
    pub moves: Vec<Sparse<Landing>>,
    pub signals: Vec<Sparse>,
    pub costs: Vec<Costs>,
}

impl Pomdp {
    /// The most states. There may also be 256 actions, 10,000 observations and 4,000,000 transitions.
    pub const MAX_STATES: usize = 10_000;

    /// The number of states.
    pub fn states(&self) -> usize {
        self.start.len()
    }

    /// The number of actions.
    pub fn actions(&self) -> usize {
        self.actions
    }

    /// The number of observations.
    pub fn observations(&self) -> usize {
        self.observations
    }

    /// The discount γ per slot.
    pub fn discount(&self) -> f64 {
        self.discount
    }

    /// Seconds per slot for a model of a device; other models count time in slots.
    pub(crate) fn slot(&self) -> f64 {
        self.device
            .map_or(1.0, |device| device.layout.slot.as_secs_f64())
    }

    pub(crate) fn transitions(&self) -> usize {
        self.moves.iter().map(Vec::len).sum()
    }

    /// The indices into `moves` and `costs` of a state's actions.
    pub(crate) fn choices(&self, state: usize) -> core::ops::Range<usize> {
        state * self.actions..(state + 1) * self.actions
    }

    /// Every state, observation and probability that can follow a state and an action.
    pub(crate) fn outcomes(
        &self,
        state: usize,
        action: usize,
    ) -> impl Iterator<Item = (usize, usize, f64)> {
        self.moves[state * self.actions + action]
            .iter()
            .flat_map(|&(landing, p)| {
                let Landing { state, signal } = self.landings[landing];
                self.signals[signal]
                    .iter()
                    .map(move |&(observation, seen)| (state, observation, p * seen))
            })
    }
}

pub(crate) fn check_dimensions(
    states: usize,
    actions: usize,
    observations: usize,
    transitions: usize,
) -> Result<()> {
    check_count("states", states, Pomdp::MAX_STATES)?;
    check_count("actions", actions, 256)?;
    check_count("observations", observations, 10_000)?;
    check_size("transitions", transitions, MAX_TRANSITIONS)
}

pub(super) fn check_discount(discount: f64) -> Result<()> {
    if !(0.0..1.0).contains(&discount) {
        return Err(Error::invalid(
            "discount",
            format_args!("{discount:?} is not from 0 to just under 1"),
        ));
    }
    Ok(())
}

/// Signals that each give one observation for certain.
pub(crate) fn exact_signals(observations: usize) -> Vec<Sparse> {
    (0..observations)
        .map(|observation| vec![(observation, 1.0)])
        .collect()
}

impl Draft {
    pub fn finish(mut self, known: Known, device: Option<RealDevice>) -> Pomdp {
        normalise(&mut self.start);
        self.signals.iter_mut().for_each(tidy);
        self.moves.iter_mut().for_each(tidy);
        let mut landings: Vec<Landing> = self
            .moves
            .iter()
            .flatten()
            .map(|&(landing, _)| landing)
            .collect();
        landings.sort_unstable();
        landings.dedup();
        let index = |(landing, p)| (landings.partition_point(|&other| other < landing), p);
        let moves = self
            .moves
            .into_iter()
            .map(|row| row.into_iter().map(index).collect())
            .collect();
        let Self {
            discount,
            actions,
            observations,
            start,
            signals,
            costs,
            ..
        } = self;
        Pomdp {
            discount,
            actions,
            observations,
            start,
            moves,
            landings,
            signals,
            costs,
            known,
            device,
        }
    }
}
