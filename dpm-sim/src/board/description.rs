//! What a board is made of.

use crate::PolicySpec;
use crate::device::Description;
use dpm_traits::{Duration, Limits};
use std::iter;

/// Parts, the rails that they sit on, and a battery.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Board {
    /// What to call it. This may be the user's text, with control characters escaped.
    pub name: String,
    /// The battery's voltage, if that is given.
    pub supply_v: Option<f64>,
    /// What it draws besides its parts, in watts.
    pub baseline_w: f64,
    /// Its battery, if that is given.
    pub battery: Option<Battery>,
    /// Its parts, rails included, in the order of the file.
    pub parts: Vec<Part>,
}

impl Board {
    /// The rail of the part at `index`, then that rail's rail, and so on.
    pub(super) fn rails_of(&self, index: usize) -> impl Iterator<Item = usize> {
        iter::successors(self.parts[index].rail, |&rail| self.parts[rail].rail)
    }

    /// The parts that sit directly on the one at `rail`.
    pub(super) fn parts_on(&self, rail: usize) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(move |&index| self.parts[index].rail == Some(rail))
    }
}

/// One managed device of a [`Board`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// What the log's `part` column calls it. It has no control characters.
    pub name: String,
    /// The device.
    pub description: Description,
    /// Its policy; ShadowQ unless the file names another.
    pub policy: PolicySpec,
    pub(super) rail: Option<usize>,
    pub(super) limits: OwnLimits,
}

impl Part {
    /// The place in [`Board::parts`] of the rail that it sits on.
    pub fn rail(&self) -> Option<usize> {
        self.rail
    }
}

/// The limits that a board file sets for one part.
#[derive(Clone, Copy, Debug, PartialEq)]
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
}

impl Battery {
    /// The self-discharge as a power, in watts.
    pub fn leak_w(&self) -> f64 {
        self.capacity_j * self.self_discharge
    }

    /// How long it supplies `mean_power_w`, in seconds.
    pub fn life_s(&self, mean_power_w: f64) -> f64 {
        self.capacity_j / (mean_power_w + self.leak_w())
    }

    /// The mean power that it can supply for `life_s`; negative if it would leak away sooner.
    pub fn mean_power_w(&self, life_s: f64) -> f64 {
        self.capacity_j / life_s - self.leak_w()
    }
}
