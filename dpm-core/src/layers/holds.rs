//! How long the requests that wait for a wake may be held.
//!
//! The queue keeps each request's deadline. The manager keeps only the latest safe time to wake.

use super::memory::Full;
use crate::demand::Demand;
use crate::device::Device;
use crate::event::Override;
use crate::state::{Priority, State};
use crate::status::{Flag, NEVER, Record, after};
use crate::time::Instant;

impl Record<Full> {
    /// Takes in a request that arrived at `since`, behind `others`, and found the device not awake.
    /// An ordinary one needs only [`hold_among_dated`](Self::hold_among_dated), if there are any.
    #[inline(always)]
    pub fn hold(&mut self, device: &Device, since: Instant, demand: Demand, others: u32) {
        match (demand.priority, demand.deadline) {
            (Priority::Urgent, _) => self.status.set(Flag::Urgent, true),
            (_, Some(deadline)) => self.hold_until(device, since + deadline, others),
            (_, None) => {}
        }
    }

    #[inline(never)]
    pub fn hold_among_dated(&mut self, since: Instant) {
        self.status.set(Flag::AllDated, false);
        self.layers.mark = (self.layers.mark).min(after(since, self.layers.limits.hold()));
    }

    #[inline(never)]
    fn hold_until(&mut self, device: &Device, due: Instant, others: u32) {
        let (service, alone) = (device.service_time(), self.wake_for(device, due));
        let latest = self.layers.mark;
        if !self.status.is(Flag::SomeDated) {
            self.layers.mark = if self.is_backing_off() { latest } else { NEVER }.min(alone);
            self.status.set(Flag::SomeDated, true);
            self.status.set(Flag::AllDated, true);
            if others > 0 {
                self.hold_among_dated(self.status.pending_since);
            }
        } else if alone <= latest {
            // It is served first, and puts off each of the others by one service.
            self.layers.mark = alone.min(latest - service);
        } else {
            // Whichever it puts off are due later still, and none has more than `others` ahead.
            self.layers.mark = latest.min(self.wake_for(device, due - service * others));
        }
    }

    /// The latest time at which to command the wake, for the device to be awake at `ready`.
    #[inline(never)]
    pub fn wake_for(&self, device: &Device, ready: Instant) -> Instant {
        let status = &self.status;
        let (depth, asleep_at) = match status.state {
            // Entry ends no sooner than it began, and taking it to have ended errs on the safe side.
            State::Entering(depth) | State::Asleep(depth) => (depth, status.since),
            _ => return status.now,
        };
        asleep_at + device.longest_stay(depth, ready - asleep_at)
    }

    /// When the hold must end, and why. The maximum wait may end it sooner.
    #[inline(always)]
    pub fn end_of_hold(&self) -> (Override, Instant) {
        let status = &self.status;
        if status.is(Flag::Urgent) {
            (Override::Urgent, status.now)
        } else if status.pending >= status.batch_limit() {
            (Override::QueueFilling, status.now)
        } else if status.is(Flag::SomeDated) {
            (Override::Hold, self.layers.mark)
        } else {
            (
                Override::Hold,
                after(status.pending_since, self.layers.limits.hold()),
            )
        }
    }

    /// Forgets all that was taken in.
    #[inline(always)]
    pub fn clear_holds(&mut self) {
        if self.status.is(Flag::SomeDated) && !self.is_backing_off() {
            // The time of the last wake has been lost, but the minimum awake time had passed.
            self.layers.mark = Instant::ZERO;
        }
        self.status.set(Flag::Urgent, false);
        self.status.set(Flag::SomeDated, false);
        self.status.set(Flag::AllDated, false);
    }
}
