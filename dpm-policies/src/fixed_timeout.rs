//! The timeout that most firmware uses.

use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{Context, Device, Duration, Policy, Sleep};

/// Enters the deepest state after a fixed idle time, and wakes as soon as a request arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FixedTimeout {
    timeout: Duration,
}

impl FixedTimeout {
    /// Sleeps after `timeout` without a request.
    pub const fn new(timeout: Duration) -> Self {
        Self { timeout }
    }

    /// Sleeps after the device's [break-even time](Device::break_even). If that is set by energy
    /// rather than by the transitions' length, no gap costs more than twice the least possible.
    pub const fn break_even(device: &Device) -> Self {
        Self::new(device.break_even())
    }
}

impl<L> Policy<L> for FixedTimeout {
    #[inline]
    fn sleep(&self, cx: &Context<'_, L>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.since() + self.timeout,
            depth: cx.device().deepest(),
        })
    }
}

impl Persist for FixedTimeout {
    const MAX_BYTES: usize = 0;

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("timeout");
        out.setting(&self.timeout);
    }

    fn restore(&mut self, _: &mut Reader<'_>) {}
}
