//! The event that the caller has announced.

use super::memory::Full;
use crate::device::Device;
use crate::status::{Record, after};
use crate::time::{Duration, Instant};

/// How early or late an announced event may come: an eighth of the break-even time.
fn grace(device: &Device) -> Duration {
    Duration::from_micros(device.break_even().as_micros() / 8 + 1)
}

impl Record<Full> {
    /// Keeps the sooner of `at` and an event that is still to come.
    pub fn announce(&mut self, device: &Device, at: Instant) {
        let (status, known) = (&self.status, self.layers.expected);
        // A use just before its time was that event, and this is the one after.
        let came_early = status.pending_since > Instant::ZERO
            && after(status.pending_since, grace(device)) >= known;
        if known <= status.now || came_early || at < known {
            self.layers.expected = at;
        }
    }

    /// Whether the device must be awake at a known time: for an announced event, or for a retry.
    #[inline(always)]
    pub fn has_date_to_keep(&self) -> bool {
        self.status.pending > 0 || self.status.pending_since < self.layers.expected
    }

    /// When to stop waiting for the announced event, unless a use has ended since its time.
    #[inline(always)]
    pub fn end_of_grace(&self, device: &Device) -> Option<Instant> {
        let expected = self.layers.expected;
        (self.status.pending_since < expected).then(|| after(expected, grace(device)))
    }
}
