//! The policy of having no power management.

use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{Context, Instant, Policy, Sleep};

/// Never sleeps, and wakes a device that is found asleep: the least latency, for the most energy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct AlwaysOn;

impl<L> Policy<L> for AlwaysOn {
    fn sleep(&self, _: &Context<'_, L>) -> Option<Sleep> {
        None
    }

    fn wake(&self, cx: &Context<'_, L>) -> Option<Instant> {
        Some(cx.now())
    }
}

impl Persist for AlwaysOn {
    const MAX_BYTES: usize = 0;

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("always-on");
    }

    fn restore(&mut self, _: &mut Reader<'_>) {}
}
