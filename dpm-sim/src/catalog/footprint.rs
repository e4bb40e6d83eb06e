//! What each policy costs in firmware.

use super::list::PolicySpec;
use dpm_rl::Forecast;
use dpm_traits::Duration;

/// `scripts/firmware.py` measures these, and checks them in CI.
const MEASURED: &str = include_str!("footprint.csv");

/// The forecast is measured with this many places, which hold no pointer.
const MEASURED_PLACES: u32 = 8;
const PLACE_BYTES: u32 = (size_of::<Forecast<16>>() - size_of::<Forecast<8>>()) as u32 / 8;

/// What a policy adds to a Cortex-M4F image that has one manager, beyond `always-on`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// Code and constants. Parts with the same kind of policy share the code.
    pub flash_bytes: u32,
    /// State, for each part.
    pub ram_bytes: u32,
}

impl PolicySpec {
    /// What this kind of policy costs.
    pub fn footprint(&self) -> Footprint {
        let name = self.to_string();
        let [flash, mut ram] = measured(name.split(':').next().unwrap_or_default());
        if let Self::ShadowQForecast(places) = *self {
            ram = ram + u32::from(places) * PLACE_BYTES - MEASURED_PLACES * PLACE_BYTES;
        }
        let [least_flash, least_ram] = measured("always-on");
        Footprint {
            flash_bytes: flash.saturating_sub(least_flash),
            ram_bytes: ram.saturating_sub(least_ram),
        }
    }

    /// Its rank by flash and RAM together. A rule that counts requests saves a few bytes on a plain
    /// timeout at most, and is more to reason about, so it ranks after one.
    pub(crate) fn size(&self) -> u32 {
        let bytes = |policy: &Self| policy.footprint().flash_bytes + policy.footprint().ram_bytes;
        let least = (bytes(&Self::Timeout(Duration::ZERO)) + 1) * u32::from(self.needs_hold());
        bytes(self).max(least)
    }
}

fn measured(kind: &str) -> [u32; 2] {
    let row = (MEASURED.lines()).find_map(|line| line.strip_prefix(kind)?.strip_prefix(','));
    let figures = row.and_then(|row| row.split_once(','));
    let (flash, ram) = figures.expect("a test finds every kind of policy");
    [flash, ram].map(|bytes| bytes.parse().expect("a test reads every row"))
}
