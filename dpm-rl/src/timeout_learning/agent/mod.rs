//! The loop of the paper's Algorithm 1, without the meaning of the actions taken in sleep.

use super::Learning;
use super::meter::{Meter, Usage};
use super::table::{Cost, Row};
use super::weight::{Scale, Weight};
use core::array;
use dpm_traits::math::{exp, within};
use dpm_traits::rand_core::Rng;
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{
    Context, Device, Duration, Event, Instant, Load, Sleep, State, WorkloadEstimator,
};
use serde::{Deserialize, Serialize};

/// Timeouts are multiples of a tenth of the threshold (equation 2).
const STEPS_PER_THRESHOLD: u8 = 10;
/// β of equations 4b and 6, per step: the paper's step is a second.
const BETA: f32 = 0.5;
/// The share of the mean gap that each new gap replaces, when a price is turned into ω.
const GAP_WEIGHT: f32 = 1.0 / 64.0;
/// Cools a re-exploration to a 200th of its heat in the 50 decisions that it lasts.
const HEAT_COOLING: f32 = 0.9;

/// The combinations of queue and device in which there is something to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) enum Situation {
    Idle,
    AsleepEmpty,
    AsleepWithWork,
}

/// The action in progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Decision {
    pub situation: Situation,
    load: Load,
    pub action: u8,
    pub at: Instant,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Learned {
    pub decision: Decision,
    meter: Meter,
    last_arrival: Option<Instant>,
    mean_gap: f32,
    /// The temperature of a re-exploration, which overrides a state's own while it is higher.
    heat: f32,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Agent<E, R> {
    pub learning: Learning,
    pub weight: Weight,
    /// How many actions each situation offers.
    pub actions: [u8; 3],
    step: Duration,
    step_secs: f32,
    idle_watts: f32,
    /// By situation, then by load.
    rows: [[Row; 2]; 3],
    pub learned: Learned,
    /// The manager's total of upkeep and late wakes at the last decision.
    surcharge: u64,
    pub estimator: E,
    pub rng: R,
}

impl<E: WorkloadEstimator, R: Rng> Agent<E, R> {
    pub fn new(
        device: &Device,
        weight: Weight,
        actions: [u8; 3],
        estimator: E,
        mut rng: R,
    ) -> Self {
        let micros = device.break_even().as_micros() / u64::from(STEPS_PER_THRESHOLD);
        let step = Duration::from_micros(micros.max(1));
        let idle_watts = device.idle_power().as_watts_f32();
        let learned = Learned {
            decision: Decision {
                situation: Situation::Idle,
                load: estimator.predict(),
                action: STEPS_PER_THRESHOLD,
                at: Instant::ZERO,
            },
            meter: Meter::new(idle_watts),
            last_arrival: None,
            mean_gap: device.break_even().as_secs_f32(),
            heat: 0.0,
        };
        Self {
            learning: Learning::new(),
            weight,
            actions,
            step,
            step_secs: step.as_secs_f32(),
            idle_watts,
            rows: array::from_fn(|_| array::from_fn(|_| Row::random(&mut rng))),
            learned,
            surcharge: 0,
            estimator,
            rng,
        }
    }

    #[cfg(feature = "oltp")]
    pub fn omega(&self) -> f32 {
        self.weight.omega(&self.scale())
    }

    /// The time that is `steps` tenths of the threshold after the last decision.
    #[cfg(feature = "oltp")]
    pub fn after_decision(&self, steps: u8) -> Instant {
        self.learned.decision.at + self.step * u32::from(steps)
    }

    pub fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let Decision {
            situation, action, ..
        } = self.learned.decision;
        let steps = if situation == Situation::Idle {
            action
        } else {
            0
        };
        Some(Sleep {
            at: cx.since() + self.step * u32::from(steps),
            depth: cx.device().deepest(),
        })
    }

    /// Follows an event, and returns the situation if the device has just come to rest in one.
    pub fn observe(&mut self, event: Event, cx: &Context<'_>) -> Option<Situation> {
        let learned = &mut self.learned;
        learned.meter.record(event, cx);
        match event {
            Event::Arrival { .. } => {
                let gap = cx.now() - learned.last_arrival.replace(cx.now())?;
                learned.mean_gap += GAP_WEIGHT * (gap.as_secs_f32() - learned.mean_gap);
                self.estimator.observe(gap);
                None
            }
            Event::Served { .. } | Event::Awake { .. } if cx.pending() == 0 => {
                Some(Situation::Idle)
            }
            Event::Withdrawn if cx.pending() == 0 => match cx.state() {
                State::Idle => Some(Situation::Idle),
                State::Asleep(_) => Some(Situation::AsleepEmpty),
                _ => None,
            },
            Event::Asleep { .. } if cx.pending() == 0 => Some(Situation::AsleepEmpty),
            Event::Asleep { .. } => Some(Situation::AsleepWithWork),
            _ => None,
        }
    }

    /// Learns from the action that has ended, takes the next, and returns what the last one used.
    pub fn decide(&mut self, situation: Situation, cx: &Context<'_>) -> Usage {
        let (last, load) = (self.learned.decision, self.estimator.predict());
        let (action, best) = self.choose(situation, load);

        let mut usage = self.learned.meter.read(cx);
        let surcharge = cx.stats().surcharge_picojoules();
        usage.joules += surcharge.wrapping_sub(self.surcharge) as f32 * 1e-12;
        self.surcharge = surcharge;
        // An action that took no time still counts for a moment, or its energy would be free.
        let steps = within(usage.secs / self.step_secs, 0.01, f32::MAX);
        let cost = Cost {
            power: usage.joules / (steps * self.step_secs * self.idle_watts),
            latency: self.latency_steps(&usage, cx) / f32::from(STEPS_PER_THRESHOLD),
        };
        let target = cost.toward(best, exp(-BETA * steps));
        self.rows[last.situation as usize][last.load as usize].learn(
            last.action,
            target,
            &self.learning,
        );
        self.learned.decision = Decision {
            situation,
            load,
            action,
            at: cx.now(),
        };
        usage
    }

    /// The next action, and the value of the best one.
    fn choose(&mut self, situation: Situation, load: Load) -> (u8, Cost) {
        let (actions, share) = (
            self.actions[situation as usize],
            self.weight.share(&self.scale()),
        );
        let row = &mut self.rows[situation as usize][load as usize];
        let best = row.best(actions, share);
        let mut temperature = row.cool(&self.learning);
        if self.learned.heat > temperature {
            temperature = self.learned.heat;
            self.learned.heat *= HEAT_COOLING;
        }
        (
            row.choose(actions, best, share, temperature, &mut self.rng),
            best,
        )
    }

    #[cfg(feature = "oapp")]
    pub fn explore_again(&mut self) {
        self.rows.iter_mut().flatten().for_each(Row::forget_visits);
        self.learned.heat = self.learning.temperature;
    }

    fn scale(&self) -> Scale {
        Scale {
            idle_watts: self.idle_watts,
            threshold: self.step_secs * f32::from(STEPS_PER_THRESHOLD),
            mean_gap: self.learned.mean_gap,
        }
    }

    /// The latency term of equations 4a to 4d.
    fn latency_steps(&self, usage: &Usage, cx: &Context<'_>) -> f32 {
        let last = self.learned.decision;
        if last.situation == Situation::Idle && matches!(cx.state(), State::Asleep(_)) {
            let stats = cx.stats();
            let mean =
                stats.total_latency().as_secs_f32() / (stats.uses().max(1) as f32 * self.step_secs);
            mean * mean * exp(-BETA * f32::from(last.action))
        } else if usage.served > 0.0 {
            usage.latency / (usage.served * self.step_secs)
        } else {
            0.0
        }
    }
}

impl<E: Persist, R: Persist> Persist for Agent<E, R> {
    const MAX_BYTES: usize =
        6 * max_bytes::<Row>() + max_bytes::<(Learned, u64)>() + E::MAX_BYTES + R::MAX_BYTES;

    fn save(&self, out: &mut Writer<'_>) {
        out.identity(&self.actions);
        // Row by row, so that restoring needs little stack.
        self.rows.iter().flatten().for_each(|row| out.state(row));
        out.state(&self.learned);
        out.state(&self.surcharge);
        self.estimator.save(out);
        self.rng.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        self.rows
            .iter_mut()
            .flatten()
            .for_each(|row| input.state(row));
        input.state(&mut self.learned);
        if input.format() > 1 {
            input.state(&mut self.surcharge);
        } else {
            input.migrate(|()| self.surcharge = 0);
        }
        self.estimator.restore(input);
        self.rng.restore(input);
    }
}

#[cfg(test)]
mod tests;
