//! The workload estimator of Khan and Rinner's Section 5.

use crate::scalar::positive_secs;
use crate::{Loss, Network, Pass, Training};
use dpm_traits::math::within;
use dpm_traits::rand_core::Rng;
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{Duration, Load, WorkloadEstimator};
use serde::{Deserialize, Serialize};

const WINDOW: usize = 8;
const HIDDEN: usize = 13;
const TRAINING: Training<f32> = Training {
    rate: 0.05,
    momentum: 0.5,
    loss: Loss::Squared,
};
/// The gap that is scaled to 1, in thresholds.
const FULL_SCALE: f32 = 2.0;

/// Predicts the length of the next gap from the last eight, with an 8-13-1 network that is
/// trained after each (Khan and Rinner, equations 8 and 9, with η = 0.05 and μ = 0.5).
///
/// The paper does not say how it scales gaps to 0 to 1. Here 1 stands for twice the threshold or
/// more, which puts the boundary between the classes in the middle of the output's range.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct GapPredictor {
    per_second: f32,
    learned: Learned,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Learned {
    network: Network<f32, WINDOW, HIDDEN>,
    /// The open prediction. Its inputs are the window, newest first.
    pass: Pass<f32, WINDOW, HIDDEN>,
}

impl GapPredictor {
    /// The paper's estimator, with random weights. A gap of at most `threshold` is a high load.
    #[inline]
    pub fn paper(threshold: Duration, rng: &mut (impl Rng + ?Sized)) -> Self {
        let network = Network::random(rng);
        let pass = network.forward([1.0 / FULL_SCALE; WINDOW]);
        Self {
            per_second: 1.0 / (FULL_SCALE * positive_secs(threshold)),
            learned: Learned { network, pass },
        }
    }
}

impl WorkloadEstimator for GapPredictor {
    fn observe(&mut self, gap: Duration) {
        let Learned { network, pass } = &mut self.learned;
        let scaled = within(gap.as_secs_f32() * self.per_second, 0.0, 1.0);
        network.train(pass, scaled, TRAINING);
        let [a, b, c, d, e, f, g, _] = *pass.inputs();
        *pass = network.forward([scaled, a, b, c, d, e, f, g]);
    }

    #[inline]
    fn predict(&self) -> Load {
        if self.learned.pass.output() <= 1.0 / FULL_SCALE {
            Load::High
        } else {
            Load::Low
        }
    }
}

impl Persist for GapPredictor {
    const MAX_BYTES: usize = max_bytes::<Learned>();

    fn save(&self, out: &mut Writer<'_>) {
        out.identity(&("gap predictor 1", self.per_second));
        out.state(&self.learned);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.learned);
    }
}
