//! What a board is made of.

use crate::PolicySpec;
use crate::device::Description;
use dpm_traits::{Duration, Instant, Limits};
use std::iter;
use std::sync::Arc;

/// Parts, the rails that they sit on, and a battery.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Board {
    /// What to call it. This may be the user's text, with control characters escaped.
    pub name: String,
    /// The battery's voltage, if that is given.
    pub supply_v: Option<f64>,
    /// What it draws besides its parts, in watts at the cell. Regulators' own draw is part of it.
    pub baseline_w: f64,
    /// Its battery, if that is given.
    pub battery: Option<Battery>,
    /// What it gathers to charge the battery, if anything.
    pub harvest: Option<Harvest>,
    /// Its parts, rails included, in the order of the file.
    pub parts: Vec<Part>,
    pub(super) is_device: bool,
}

impl Board {
    /// One device alone. Its policy is given any goal directly, where a board's parts get a price.
    pub fn of_device(description: Description) -> Self {
        Self {
            name: description.name.clone(),
            supply_v: description.supply_v,
            baseline_w: 0.0,
            battery: None,
            harvest: None,
            parts: vec![Part {
                name: description.name.clone(),
                description,
                policy: PolicySpec::ShadowQ,
                names_policy: false,
                regulator: Regulator::NONE,
                rail: None,
                limits: OwnLimits::default(),
            }],
            is_device: true,
        }
    }

    /// Whether it was made by [`of_device`](Self::of_device).
    pub fn is_device(&self) -> bool {
        self.is_device
    }

    /// The rail of the part at `index`, then that rail's rail, and so on.
    pub(crate) fn rails_of(&self, index: usize) -> impl Iterator<Item = usize> {
        iter::successors(self.parts[index].rail, |&rail| self.parts[rail].rail)
    }

    /// The parts that sit directly on the one at `rail`.
    pub(crate) fn parts_on(&self, rail: usize) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(move |&index| self.parts[index].rail == Some(rail))
    }
}

/// One managed device of a [`Board`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// What the log's `part` column calls it. It has no control characters.
    pub name: String,
    /// The device, with its figures as the cell sees them through the regulator.
    pub description: Description,
    /// Its policy; ShadowQ unless the file names another.
    pub policy: PolicySpec,
    /// Whether the user chose that policy. A comparison then leaves it in place.
    pub names_policy: bool,
    /// What stands between it and the cell.
    pub regulator: Regulator,
    pub(super) rail: Option<usize>,
    pub(super) limits: OwnLimits,
}

impl Part {
    /// The place in [`Board::parts`] of the rail that it sits on.
    pub fn rail(&self) -> Option<usize> {
        self.rail
    }
}

/// What turns the board's supply into a part's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Regulator {
    /// The part's power over what the cell gives for it.
    pub efficiency: f64,
    /// What it draws itself, in watts.
    pub quiescent_w: f64,
    /// Whether the efficiency is a guess, for a supply over the board's.
    pub is_guessed: bool,
}

impl Regulator {
    const NONE: Self = Self {
        efficiency: 1.0,
        quiescent_w: 0.0,
        is_guessed: false,
    };

    /// A linear regulator for a lower supply, and a typical converter for a higher one.
    pub(super) fn between(board_v: Option<f64>, part_v: Option<f64>) -> Self {
        let ratio = part_v
            .zip(board_v)
            .map_or(1.0, |(part, board)| part / board);
        // The same voltage may be written in two ways, which round differently.
        let is_guessed = ratio > 1.0 + 1e-9;
        Self {
            efficiency: if is_guessed { 0.85 } else { ratio.min(1.0) },
            is_guessed,
            ..Self::NONE
        }
    }
}

/// The limits that a board file sets for one part.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct OwnLimits {
    pub hold: Option<Duration>,
    pub max_wait: Option<Duration>,
    pub min_awake: Option<Duration>,
    pub cycles_per_day: Option<u32>,
}

impl OwnLimits {
    /// These, and `common` for the rest.
    pub fn over(self, common: Limits) -> Limits {
        let limits = common
            .with_hold(self.hold.unwrap_or(common.hold()))
            .with_max_wait(self.max_wait.or(common.max_wait()))
            .with_min_awake(self.min_awake.unwrap_or(common.min_awake()));
        self.cycles_per_day
            .map_or(limits, |cycles| limits.with_cycles_per_day(Some(cycles)))
    }
}

/// A store of energy that leaks a steady share of its full capacity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Battery {
    /// Its energy when full, in joules.
    pub capacity_j: f64,
    /// The share of that which it loses each second.
    pub self_discharge: f64,
    /// The share of the capacity that is left by cold, age and the cut-off voltage.
    pub usable: f64,
    /// The share of the usable energy that it holds at the start.
    pub charge: f64,
}

impl Battery {
    /// A full one that does not leak, and can all be used.
    pub fn new(capacity_j: f64) -> Self {
        Self {
            capacity_j,
            self_discharge: 0.0,
            usable: 1.0,
            charge: 1.0,
        }
    }

    /// The energy that it can give when full, in joules.
    pub fn usable_j(&self) -> f64 {
        self.capacity_j * self.usable
    }

    /// The self-discharge as a power, in watts.
    pub fn leak_w(&self) -> f64 {
        self.capacity_j * self.self_discharge
    }

    /// How long it supplies `mean_power_w`, in seconds.
    pub fn life_s(&self, mean_power_w: f64) -> f64 {
        self.usable_j() * self.charge / (mean_power_w + self.leak_w())
    }

    /// The mean power that it can supply for `life_s`; negative if it would leak away sooner.
    pub fn mean_power_w(&self, life_s: f64) -> f64 {
        self.usable_j() * self.charge / life_s - self.leak_w()
    }
}

/// The power that a board gathers over time, from its first request on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Harvest {
    /// What to call it. This may be the user's text, with control characters escaped.
    pub name: String,
    /// What every power in its table is multiplied by.
    pub scale: f64,
    /// What was assumed in reading it.
    pub warnings: Vec<String>,
    steps: Arc<[(Instant, f64)]>,
    duration: Duration,
}

impl Harvest {
    /// Each of the `steps` is a time, in order from zero, and the watts from then until the next.
    pub fn new(name: String, steps: Vec<(Instant, f64)>, duration: Duration) -> Self {
        Self {
            name,
            scale: 1.0,
            warnings: Vec::new(),
            steps: steps.into(),
            duration,
        }
    }

    /// How long it lasts.
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// Its mean power, in watts.
    pub fn mean_power_w(&self) -> f64 {
        let spans = self.steps.iter().zip(self.steps());
        let joules = spans.map(|(&(start, _), (end, watts))| (end - start).as_secs_f64() * watts);
        joules.sum::<f64>() / self.duration.as_secs_f64()
    }

    /// When each step ends, and its watts.
    pub(super) fn steps(&self) -> impl Iterator<Item = (Instant, f64)> {
        let ends = self.steps.iter().skip(1).map(|&(start, _)| start);
        (ends.chain([Instant::ZERO + self.duration]))
            .zip(self.steps.iter().map(|&(_, watts)| watts * self.scale))
    }
}
