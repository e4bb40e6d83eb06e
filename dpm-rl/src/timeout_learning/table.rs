//! Action values: their update, and the choice among them.

use super::Learning;
use core::array;
use dpm_traits::math::{exp, within};
use dpm_traits::rand_core::Rng;
use dpm_traits::uniform;
use serde::{Deserialize, Serialize};

/// The paper's number of actions in each state.
pub(super) const ACTIONS: u8 = 20;

/// Below e⁻¹⁷ of the likeliest action's chance, no 24-bit draw can select an action.
const NEGLIGIBLE: f32 = 17.0;

/// The two terms of equation 3, in idle powers and in thresholds.
///
/// Equation 7 is linear, so learning them apart changes nothing at a fixed ω, and lets a new ω use
/// all that has been learned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Cost {
    pub power: f32,
    pub latency: f32,
}

impl Cost {
    /// Equation 3, with the share that latency has.
    fn weighted(self, share: f32) -> f32 {
        self.power + share * (self.latency - self.power)
    }

    pub fn toward(self, other: Self, fraction: f32) -> Self {
        Self {
            power: self.power + fraction * (other.power - self.power),
            latency: self.latency + fraction * (other.latency - self.latency),
        }
    }
}

/// What is known of one state's actions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Row {
    values: [Cost; ACTIONS as usize],
    visits: [u16; ACTIONS as usize],
    temperature: f32,
}

impl Row {
    pub fn random(rng: &mut impl Rng) -> Self {
        Self {
            values: array::from_fn(|_| Cost {
                power: uniform(rng),
                latency: uniform(rng),
            }),
            visits: [0; ACTIONS as usize],
            temperature: f32::MAX,
        }
    }

    /// Restarts the learning rate, and keeps the values.
    #[cfg(feature = "oapp")]
    pub fn forget_visits(&mut self) {
        self.visits = [0; ACTIONS as usize];
    }

    /// Cools the state for one decision, and returns its temperature.
    pub fn cool(&mut self, learning: &Learning) -> f32 {
        self.temperature = within(
            self.temperature * learning.cooling,
            learning.least_temperature,
            learning.temperature,
        );
        self.temperature
    }

    /// The value of the cheapest of the first `actions` actions.
    pub fn best(&self, actions: u8, share: f32) -> Cost {
        let (mut best, mut least) = (Cost::default(), f32::INFINITY);
        for &value in self.values.iter().take(actions.into()) {
            let cost = value.weighted(share);
            if cost < least {
                (best, least) = (value, cost);
            }
        }
        best
    }

    /// Equation 7, at the rate of equation 10.
    pub fn learn(&mut self, action: u8, target: Cost, learning: &Learning) {
        let action = usize::from(action);
        if let (Some(value), Some(visits)) =
            (self.values.get_mut(action), self.visits.get_mut(action))
        {
            *visits = visits.saturating_add(1);
            let rate = within(learning.rate / f32::from(*visits), learning.least_rate, 1.0);
            *value = value.toward(target, rate);
        }
    }

    /// Draws an action by equation 11, with its sign turned so that cheap ones are likely.
    ///
    /// `best` is the row's [`best`](Self::best).
    pub fn choose(
        &self,
        actions: u8,
        best: Cost,
        share: f32,
        temperature: f32,
        rng: &mut impl Rng,
    ) -> u8 {
        let (least, coldness) = (best.weighted(share), 1.0 / temperature);
        let mut total = 0.0;
        let mut cumulative = [0.0; ACTIONS as usize];
        for (sum, value) in cumulative.iter_mut().zip(&self.values).take(actions.into()) {
            let excess = (value.weighted(share) - least) * coldness;
            if excess < NEGLIGIBLE {
                total += exp(-excess);
            }
            *sum = total;
        }
        let drawn = uniform(rng) * total;
        cumulative.iter().position(|&sum| drawn < sum).unwrap_or(0) as u8
    }
}

#[cfg(test)]
impl Row {
    pub fn uniform(value: Cost) -> Self {
        Self {
            values: [value; ACTIONS as usize],
            visits: [0; ACTIONS as usize],
            temperature: 1.0,
        }
    }

    pub fn value(&self, action: u8) -> Cost {
        self.values[usize::from(action)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use dpm_traits::PortableRng;

    #[test]
    fn cheap_actions_are_drawn_as_often_as_equation_11_says() {
        let rng = &mut PortableRng::new(0);
        let mut row = Row::random(rng);
        for (value, latency) in row.values.iter_mut().zip([2.0, 0.0, 1.0, 99.0, -99.0]) {
            *value = Cost {
                power: 500.0,
                latency,
            };
        }
        let mut drawn = [0.0; 4];
        for _ in 0..100_000 {
            drawn[usize::from(row.choose(4, row.best(4, 0.5), 0.5, 0.5, rng))] += 1e-5;
        }
        // e⁻², 1, e⁻¹ and e⁻⁹⁹, over their sum.
        for (drawn, expected) in drawn.into_iter().zip([0.0900, 0.6652, 0.2447, 0.0f64]) {
            assert!((drawn - expected).abs() < 0.005, "{drawn}");
        }
    }

    #[test]
    fn the_rate_falls_as_equation_10_says_until_its_floor() {
        for (learning, rates) in [
            (Learning::paper(), [0.25, 0.125, 0.0025]),
            (Learning::new(), [1.0, 0.5, 0.05]),
        ] {
            let mut row = Row::random(&mut PortableRng::new(0));
            let seen: [f32; 100] = array::from_fn(|_| {
                row.values[3] = Cost::default();
                row.learn(
                    3,
                    Cost {
                        power: 1.0,
                        latency: 0.0,
                    },
                    &learning,
                );
                row.values[3].power
            });
            assert_eq!([seen[0], seen[1], seen[99]], rates);
        }
    }
}
