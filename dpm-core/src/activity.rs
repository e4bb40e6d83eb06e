//! Kinds of work that differ in power and time.

use crate::time::Duration;
use crate::units::Power;
use serde::{Deserialize, Serialize};

/// The most activities that a [`Device`](crate::Device) can have.
pub const MAX_ACTIVITIES: usize = 4;

/// A kind of work, such as receiving or erasing: a number from 0 to 3, with a meaning of your choice.
///
/// ```
/// use dpm_traits::{Activity, Demand, Device, checked};
///
/// const RECEIVE: Activity = Activity::of::<0>();
/// static RADIO: Device = checked!(Device::builder()
///     .idle_watts(2e-3).busy_watts(0.39).service_secs(0.057)
///     .activity(RECEIVE, 15e-3, 1.0)
///     .sleep_watts(2e-6).wake_secs(340e-6).wake_joules(0.7e-6)
///     .build());
/// const LISTEN: Demand = Demand::NORMAL.with_activity(RECEIVE);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Activity(u8);

impl Activity {
    /// Activity number `N`. A number over 3 does not compile.
    pub const fn of<const N: u8>() -> Self {
        const { assert!((N as usize) < MAX_ACTIVITIES, "activities go from 0 to 3") };
        Self(N)
    }

    /// Activity number `number`, or `None` if that is over 3.
    pub const fn new(number: u8) -> Option<Self> {
        if (number as usize) < MAX_ACTIVITIES {
            Some(Self(number))
        } else {
            None
        }
    }

    /// The activity's number.
    pub const fn number(self) -> u8 {
        self.0 % MAX_ACTIVITIES as u8
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..MAX_ACTIVITIES as u8).map(Self)
    }
}

/// What an [`Activity`] takes on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct ActivityCost {
    /// Power meanwhile.
    pub busy: Power,
    /// Its nominal time.
    pub service: Duration,
}
