//! A workload estimator that learns the class of the next gap directly.

use crate::network::Neuron;
use crate::scalar::positive_secs;
use dpm_traits::math::{exp, within};
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{Duration, Load, WorkloadEstimator};
use serde::{Deserialize, Serialize};

/// The spans over which the rate of arrivals is measured, in thresholds.
const SPANS: [f32; 4] = [2.0, 8.0, 30.0, 120.0];
/// Added to each count of arrivals, so that a span without any has a rate.
const PRIOR_ARRIVALS: f32 = 2.0;
/// Gaps are told apart from a twentieth of the threshold to twenty times it.
const GAP_RANGE: f32 = 20.0;

/// A constant, the last two gaps, and the rates.
const INPUTS: usize = 3 + SPANS.len();
/// About what holds for independent arrivals: long gaps are the likelier below 0.7 a threshold.
const FIRST_WEIGHTS: [f32; INPUTS] = [-0.4, 0.0, 0.0, -0.3, -0.3, -0.3, -0.3];
const RATE: f32 = 0.01;
const MOMENTUM: f32 = 0.5;

/// Predicts whether the next gap will be long, with one sigmoid neuron that is trained on
/// cross-entropy after each gap.
///
/// Its inputs are logarithms: of the last two gaps, and of the rate of arrivals over the last 2, 8,
/// 30 and 120 thresholds. It starts from weights that suit independent arrivals, so it needs no
/// generator and is useful from the first gaps.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct GapClassifier {
    threshold: Duration,
    learned: Learned,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Learned {
    neuron: Neuron<f32, INPUTS>,
    /// By span, each faded by its age.
    arrivals: [f32; SPANS.len()],
    inputs: [f32; INPUTS],
    chance_of_long: f32,
}

impl GapClassifier {
    /// An estimator for which a gap of at most `threshold` is a high load.
    pub const fn new(threshold: Duration) -> Self {
        let learned = Learned {
            neuron: Neuron {
                weights: FIRST_WEIGHTS,
                last_changes: [0.0; INPUTS],
            },
            arrivals: [0.0; SPANS.len()],
            inputs: [0.0; INPUTS],
            chance_of_long: 0.5,
        };
        Self { threshold, learned }
    }

    /// The estimated probability that the present gap will exceed the threshold.
    pub const fn chance_of_long_gap(&self) -> f32 {
        self.learned.chance_of_long
    }
}

impl WorkloadEstimator for GapClassifier {
    fn observe(&mut self, gap: Duration) {
        let Learned {
            neuron,
            arrivals,
            inputs,
            chance_of_long,
        } = &mut self.learned;
        let was_long = f32::from(Load::of(gap, self.threshold) == Load::Low);
        neuron.adjust(inputs, RATE * (was_long - *chance_of_long), MOMENTUM);

        let gap = gap.as_secs_f32() / positive_secs(self.threshold);
        let [constant, last, before, rates @ ..] = inputs;
        (*constant, *before) = (1.0, *last);
        *last = 0.5 * libm::logf(within(gap, 1.0 / GAP_RANGE, GAP_RANGE));
        for ((rate, count), span) in rates.iter_mut().zip(arrivals).zip(SPANS) {
            *count = (*count + 1.0) * exp(-gap / span);
            *rate = libm::logf((*count + PRIOR_ARRIVALS) / span);
        }
        *chance_of_long = neuron.fire(inputs);
    }

    #[inline]
    fn predict(&self) -> Load {
        if self.learned.chance_of_long <= 0.5 {
            Load::High
        } else {
            Load::Low
        }
    }
}

impl Persist for GapClassifier {
    const MAX_BYTES: usize = max_bytes::<Learned>();

    fn save(&self, out: &mut Writer<'_>) {
        out.identity(&("gap classifier 1", self.threshold));
        out.state(&self.learned);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.learned);
    }
}
