//! The goal, and the optional code that it and the device call for.
//!
//! Each part is reached only through a pointer that is set here. Where the device and the goal are
//! constants, firmware thus links only the parts that it uses.

use super::{means, quirks, shallow};
use dpm_traits::{Device, Goal, Target};

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// For a device with several sleep states.
    pub shallow: Option<&'static shallow::Code>,
    /// For a device with a tail, a late wake, upkeep or a minimum time asleep.
    pub quirks: Option<&'static quirks::Code>,
    /// For any goal but a price.
    pub means: Option<&'static means::Code>,
    pub goal: Goal,
}

impl Setup {
    #[inline(always)] // Otherwise every part is linked.
    pub const fn new(device: &Device, goal: Goal) -> Self {
        Self {
            shallow: match device.deepest() {
                0 => None,
                _ => Some(&shallow::CODE),
            },
            quirks: match device.is_ideal() {
                true => None,
                false => Some(&quirks::CODE),
            },
            means: means_for(goal),
            goal,
        }
    }

    pub fn set_goal(&mut self, goal: Goal) {
        (self.goal, self.means) = (goal, means_for(goal));
    }

    pub const fn has_parts(&self) -> bool {
        self.shallow.is_some() || self.quirks.is_some() || self.means.is_some()
    }
}

#[inline(always)] // As above.
const fn means_for(goal: Goal) -> Option<&'static means::Code> {
    match goal.target() {
        Target::Price(_) => None,
        _ => Some(&means::CODE),
    }
}
