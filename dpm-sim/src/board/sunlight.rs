//! A synthetic year of sunlight.

use super::description::Harvest;
use dpm_traits::{Duration, Instant};
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::f64::consts::TAU;

/// What a board file gives as `harvest.file` to get it.
pub(super) const SYNTHETIC_SUN: &str = "synthetic-sun";

/// Each hour of a year from January, for a level cell at 48° north that gives 10 mW in full sun.
/// Cloud comes in spells of some days.
pub(super) fn synthetic_sun() -> Harvest {
    let (mut random, mut clearness) = (Xoshiro256PlusPlus::seed_from_u64(0), 0.5);
    let (sin_latitude, cos_latitude) = libm::sincos(48f64.to_radians());
    let step = |hour: u32| {
        if hour.is_multiple_of(24) {
            let draw = f64::from(random.next_u32()) / f64::from(u32::MAX);
            clearness = 0.5 * clearness + 0.5 * (0.05 + 0.95 * draw * draw);
        }
        let days = (f64::from(hour) + 0.5) / 24.0;
        let declination = -23.4f64.to_radians() * libm::cos(TAU * (days + 10.0) / 365.0);
        let (sin, cos) = libm::sincos(declination);
        let height = sin_latitude * sin - cos_latitude * cos * libm::cos(TAU * days);
        let start = Instant::from_secs(3_600 * u64::from(hour));
        (start, 0.01 * clearness * height.max(0.0))
    };
    let steps = (0..365 * 24).map(step).collect();
    Harvest::new("synthetic sunlight".into(), steps, Duration::DAY * 365)
}
