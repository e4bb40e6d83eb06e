//! Power and energy as integers, so that firmware needs no floating point.

use serde::{Deserialize, Serialize};

const PICO: f64 = 1e12;

const fn to_pico(value: f64) -> Option<u64> {
    let pico = value * PICO;
    if pico >= 0.0 && pico < u64::MAX as f64 {
        Some((pico + 0.5) as u64)
    } else {
        None
    }
}

/// Power in whole picowatts, up to 18 MW.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Power(u64);

impl Power {
    pub(crate) const fn from_watts(watts: f64) -> Option<Self> {
        match to_pico(watts) {
            Some(pico) => Some(Self(pico)),
            None => None,
        }
    }

    /// A power of `picowatts`.
    pub const fn from_picowatts(picowatts: u64) -> Self {
        Self(picowatts)
    }

    /// The power in picowatts.
    pub const fn as_picowatts(self) -> u64 {
        self.0
    }

    /// The power in watts.
    pub const fn as_watts(self) -> f64 {
        self.0 as f64 / PICO
    }

    /// The power in watts, without the cost of double precision on a microcontroller.
    pub const fn as_watts_f32(self) -> f32 {
        self.0 as f32 * 1e-12
    }
}

/// Energy in whole picojoules, up to 18 MJ.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Energy(u64);

impl Energy {
    pub(crate) const ZERO: Self = Self(0);

    pub(crate) const fn from_joules(joules: f64) -> Option<Self> {
        match to_pico(joules) {
            Some(pico) => Some(Self(pico)),
            None => None,
        }
    }

    /// An energy of `picojoules`.
    pub const fn from_picojoules(picojoules: u64) -> Self {
        Self(picojoules)
    }

    pub(crate) const fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }

    /// The energy in picojoules.
    pub const fn as_picojoules(self) -> u64 {
        self.0
    }

    /// The energy in joules.
    pub const fn as_joules(self) -> f64 {
        self.0 as f64 / PICO
    }

    /// The energy in joules, without the cost of double precision on a microcontroller.
    pub const fn as_joules_f32(self) -> f32 {
        self.0 as f32 * 1e-12
    }
}
