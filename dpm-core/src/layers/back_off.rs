//! Services that fail.
//!
//! A request that has failed waits behind all others, which are served as if it were not there.
//! Those that have failed share one back-off: at its end one of them is tried, and if that fails,
//! the next back-off is twice as long.

use super::memory::Full;
use crate::device::Device;
use crate::status::{Flag, Record, after};

impl Record<Full> {
    #[inline(always)]
    pub fn is_backing_off(&self) -> bool {
        self.layers.failures.back_offs > 0
    }

    /// Whether requests are pending, and each has failed.
    #[inline(always)]
    pub fn has_only_failed(&self) -> bool {
        self.is_backing_off() && self.layers.failures.untried == 0
    }

    /// A request is about to be counted.
    #[inline(always)]
    pub fn note_untried(&mut self) {
        if self.has_only_failed() {
            // Its hold starts now, however long the others have waited.
            self.status.pending_since = self.status.now;
        }
        if self.is_backing_off() {
            // Any beyond the 255th count as failed, so they wait for one back-off at most.
            self.layers.failures.untried = self.layers.failures.untried.saturating_add(1);
        }
    }

    /// The service in progress has failed.
    pub fn back_off(&mut self, device: &Device) {
        let failures = &mut self.layers.failures;
        let mut pause = device.back_off(1);
        if failures.back_offs == 0 {
            let others = self.status.requests().saturating_sub(1);
            (failures.back_offs, failures.untried) = (1, others.try_into().unwrap_or(u8::MAX));
        } else if self.status.is(Flag::Retrying) {
            failures.back_offs = failures.back_offs.saturating_add(1);
            pause = device.back_off(failures.back_offs);
        } else {
            failures.untried = failures.untried.saturating_sub(1);
        }
        self.layers.mark = after(self.status.now, pause);
        self.status.set(Flag::Retrying, false);
    }

    /// `count` requests are about to leave from service.
    #[inline(never)]
    pub fn note_done(&mut self, count: u32) {
        let Record { status, layers } = self;
        let failures = &mut layers.failures;
        if status.is(Flag::Retrying) {
            // Whatever made them fail may be over, so the next is tried at once.
            (failures.back_offs, layers.mark) = (1, status.now);
            status.set(Flag::Retrying, false);
        } else {
            failures.untried =
                (failures.untried).saturating_sub(count.try_into().unwrap_or(u8::MAX));
        }
        if status.requests().saturating_sub(count) <= failures.untried.into() {
            self.end_back_off();
        }
    }

    /// Requests have left the queue, and it is not known whether they had failed.
    pub fn note_gone(&mut self) {
        if self.status.requests() <= self.layers.failures.untried.into() {
            self.end_back_off();
        }
    }

    #[inline(always)]
    fn end_back_off(&mut self) {
        if self.is_backing_off() && !self.status.is(Flag::SomeDated) {
            // The time of the last wake has been lost, and was no later than this.
            self.layers.mark = self.status.since;
        }
        let failures = &mut self.layers.failures;
        (failures.back_offs, failures.untried) = (0, 0);
        self.status.set(Flag::Retrying, false);
    }

    /// Whether the planned sleep saves energy if it ends in time for the retry.
    pub fn planned_sleep_pays(&self, device: &Device) -> bool {
        let (time, depth) = (self.layers.mark - self.status.deadline, self.status.depth);
        time > (device.sleep_state(depth).break_even).max(device.shortest_sleep(depth))
    }
}
