//! Joins the paper's two halves: a trained workload becomes the requestor of a real device.

use super::pomdp::{
    Draft, Known, Landing, MAX_TRANSITIONS, Pomdp, RealDevice, check_dimensions, exact_signals,
};
use super::provider::Provider;
use crate::check::{check_count, check_index, check_size};
use crate::error::{Error, Result};
use crate::figures::Figures;
use crate::random::Random;
use crate::solve::sparse::{Sparse, round_fairly, tidy};
use crate::table::Layout;
use crate::train::Workload;
use dpm_traits::{Device, Duration};
use std::prelude::rust_2024::*;

/// The discount of a device's model. Its long-run values do not depend on it.
const DISCOUNT: f64 = 0.99;
/// Hidden transitions and emissions this rare are training's floor, and would only fill the matrix.
const NEGLIGIBLE: f64 = 1e-9;
/// The pairs of a state and an action from which a model's size is estimated.
const SAMPLES: usize = 2_000;

/// What [`Pomdp::for_device`] models, besides the device and its workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModelOptions {
    /// The hold that the manager will have, so that the controller can lean on it to end long waits.
    /// It is modelled as a random time of that mean. Default: `None`, an endless hold.
    pub hold: Option<Duration>,
    /// The longest queue that the controller tells apart, and so its largest batch. Default: 8.
    pub queue: u8,
    /// The sleep state to use, counted from 0. Default: `None`, the deepest.
    pub depth: Option<u8>,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self {
            hold: None,
            queue: 8,
            depth: None,
        }
    }
}

impl Pomdp {
    /// The model of `device` under `workload`, whose controllers a real power manager can run.
    ///
    /// - Each hidden state emits the workload's levels, and a level brings its mean number of requests. They
    ///   come together, at any time in the slot. The controller sees whether none, one or more came, what the device is
    ///   doing, and the queue; never the hidden state.
    /// - Transitions take their stated time and cannot be interrupted. A tail keeps the device awake.
    /// - Upkeep counts as a steady power, which overstates it for stays shorter than its period.
    /// - Action 0 stays awake. Action k sleeps once the queue is empty, and wakes as soon as k requests
    ///   wait, for k up to the model's queue. The paper's two actions could only answer a burst a slot late.
    /// - A longer real queue is seen as full. Requests past it count as loss, and their wait for
    ///   the device counts toward latency as well.
    /// - Of the manager's limits, only the hold is modelled.
    ///
    /// # Errors
    /// If the queue or the hold is zero, the device has no such depth, that state has a late wake or a
    /// minimum time, or the model would be past [`MAX_STATES`](Self::MAX_STATES).
    pub fn for_device(
        workload: &Workload,
        device: &Device,
        options: &ModelOptions,
    ) -> Result<Self> {
        let ModelOptions { hold, queue, depth } = *options;
        let depth = depth.unwrap_or(device.deepest());
        if hold == Some(Duration::ZERO) {
            let problem = "must be more than zero, since a controller works by holding requests";
            return Err(Error::invalid("hold", problem));
        }
        check_count("places in the queue", queue.into(), u8::MAX.into())?;
        check_index(
            "depth",
            "sleep state",
            depth.into(),
            device.sleep_states().len(),
        )?;
        let figures = Figures::new(device, depth).map_err(|feature| {
            Error::invalid(
                "device",
                format_args!("a controller cannot plan for {feature}; use ShadowQ"),
            )
        })?;
        let layout = Layout {
            slot: workload.slot(),
            queue,
            depth,
        };
        let provider = Provider::new(device, layout, hold);
        let hmm = workload.hmm();
        let (hidden, levels) = (hmm.states(), usize::from(queue) + 1);
        let states = provider.phases().saturating_mul(levels * hidden);
        check_dimensions(states, layout.actions(), layout.observations(), 0)?;

        let arrivals: Vec<_> = hmm
            .emission()
            .iter()
            .map(|row| arrival_counts(row, workload))
            .collect();
        let choices = states * layout.actions();
        let slot = |choice: usize| {
            let (state, action) = (choice / layout.actions(), choice % layout.actions());
            let (place, from) = (state / hidden, state % hidden);
            let (ends, cost) =
                provider.slot(place / levels, place % levels, action, &arrivals[from]);
            let onward = hmm.transition()[from].iter().enumerate();
            let onward = onward.filter(|&(_, &q)| q > NEGLIGIBLE);
            let row = ends.into_iter().flat_map(|((place, signal), p)| {
                onward.clone().map(move |(to, q)| {
                    let state = place * hidden + to;
                    (Landing { state, signal }, p * q)
                })
            });
            (Vec::from_iter(row), cost)
        };
        if choices > SAMPLES {
            let mut random = Random::new(0, 0);
            let sample = |_| slot((random.uniform() * choices as f64) as usize).0.len();
            let estimate = (0..SAMPLES)
                .map(sample)
                .sum::<usize>()
                .saturating_mul(choices)
                / SAMPLES;
            check_size("transitions or so", estimate, MAX_TRANSITIONS)?;
        }

        let (mut moves, mut costs, mut transitions) = (Vec::new(), Vec::new(), 0);
        for (row, cost) in (0..choices).map(slot) {
            transitions += row.len();
            check_size("transitions", transitions, MAX_TRANSITIONS)?;
            moves.push(row);
            costs.push(cost);
        }
        // Phase 0 with an empty queue: awake and idle, as a run begins.
        let mut start = hmm.stationary();
        start.resize(states, 0.0);
        let (observations, signals) = (layout.observations(), exact_signals(layout.observations()));
        let draft = Draft {
            discount: DISCOUNT,
            actions: layout.actions(),
            observations,
            start,
            moves,
            signals,
            costs,
        };
        Ok(draft.finish(
            Known::ALL,
            Some(RealDevice {
                layout,
                figures: Some(figures),
            }),
        ))
    }
}

fn arrival_counts(emission: &[f64], workload: &Workload) -> Sparse {
    let levels = emission
        .iter()
        .zip(workload.requests_per_level())
        .filter(|&(&p, _)| p > NEGLIGIBLE);
    let mut counts = levels
        .flat_map(|(p, &mean)| round_fairly(mean).map(move |(n, q)| (n, p * q)))
        .collect();
    tidy(&mut counts);
    counts
}
