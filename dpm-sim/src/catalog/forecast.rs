//! ShadowQ with a forecast, whose size is a constant of its type.

use dpm_rl::ShadowQ;
use dpm_traits::{Device, Goal, Policy};

macro_rules! sizes {
    ($($places:literal),*) => {
        /// The sizes that can be chosen at run time.
        pub(crate) const FORECAST_PLACES: &[u8] = &[$($places),*];

        /// `None` unless `places` is one of those.
        pub(super) fn build(places: u8, device: &Device, goal: Goal) -> Option<Box<dyn Policy + Send>> {
            match places {
                $($places => Some(Box::new(ShadowQ::forecasting::<$places>(device, goal))),)*
                _ => None,
            }
        }
    };
}

sizes!(2, 4, 8, 16, 32, 64);

/// The size of plain `shadow-q-forecast`. A CAN bus can have 50 sources.
pub(super) const MOST_PLACES: u8 = FORECAST_PLACES[FORECAST_PLACES.len() - 1];
