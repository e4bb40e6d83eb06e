//! How much of the optional work is done, and which.

use crate::demand::Source;
use serde::{Deserialize, Serialize};

/// A share of the [optional](crate::Demand::optional) requests, in steps of 1/65,535.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Share(u16);

impl Share {
    /// Each is skipped.
    pub const NONE: Self = Self(0);
    /// Each is served.
    pub const ALL: Self = Self(u16::MAX);

    /// `steps` in 65,535.
    pub const fn from_steps(steps: u16) -> Self {
        Self(steps)
    }

    /// The share nearest to `fraction`, from 0 to 1. NaN gives none.
    pub const fn from_fraction(fraction: f32) -> Self {
        Self((fraction * u16::MAX as f32 + 0.5) as u16)
    }

    /// How many in 65,535.
    pub const fn steps(self) -> u16 {
        self.0
    }

    /// From 0 to 1.
    pub const fn as_fraction(self) -> f32 {
        self.0 as f32 / u16::MAX as f32
    }
}

/// Picks a share of each source's requests, evenly spread.
///
/// Each request turns its source's wheel by the golden angle, and is served if the wheel stops
/// within the share. Unlike a count, that starves neither of two sources which take turns on a wheel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Thinning([u16; Self::WHEELS]);

impl Thinning {
    const WHEELS: usize = 8;
    const GOLDEN_ANGLE: u16 = 40_503;
    pub const NEW: Self = Self([0; Self::WHEELS]);

    pub fn serves(&mut self, source: Option<Source>, share: Share) -> bool {
        let place = source.map_or(0, |source| usize::from(source.number()) + 1);
        let wheel = &mut self.0[place % Self::WHEELS];
        *wheel = wheel.wrapping_add(Self::GOLDEN_ANGLE);
        share == Share::ALL || *wheel < share.0
    }
}
