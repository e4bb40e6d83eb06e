//! The places at which layers join the state machine.

use crate::device::Device;
use crate::event::Sleep;
use crate::state::State;
use crate::status::Record;
use crate::time::{Duration, Instant};

/// What is laid on the state machine. The defaults are those of no layer at all, and leave no code.
pub(crate) trait Layers: Sized {
    /// Code that is linked only into firmware that needs it.
    type Linked: Copy + core::fmt::Debug;

    /// What the caller's clock will read at `time`.
    #[inline(always)]
    fn reading_at(record: &Record<Self>, time: Instant) -> Instant {
        let _ = record;
        time
    }

    /// The device is about to leave its state for `to`, other than to start or finish a service.
    #[inline(always)]
    fn leave(record: &mut Record<Self>, device: &Device, linked: Self::Linked, to: State) {
        let _ = (record, device, linked, to);
    }

    /// The device has spent `took` in `state`.
    #[inline(always)]
    fn spent(&mut self, state: State, took: Duration) {
        let _ = (state, took);
    }

    /// Plans what to do if the transition in progress is not confirmed.
    #[inline(always)]
    fn await_transition(record: &mut Record<Self>, device: &Device) {
        let _ = device;
        record.status.plan_nothing();
    }

    /// Ends a hold that the policy has asked for, no later than it must. Alone, none is granted.
    #[inline(always)]
    fn end_hold(record: &mut Record<Self>) {
        record.status.deadline = record.status.now;
    }

    /// Whether the plan may need [`bound`](Self::bound).
    #[inline(always)]
    fn is_restricted(record: &Record<Self>) -> bool {
        let _ = record;
        false
    }

    /// Whether the layers might plan a sleep where the machine itself never does.
    #[inline(always)]
    fn may_sleep(record: &Record<Self>, device: &Device) -> bool {
        let _ = (record, device);
        false
    }

    /// Makes the plan legal. `wish` is the policy's, if the layers [may sleep](Self::may_sleep).
    #[inline(always)]
    fn bound(
        record: &mut Record<Self>,
        device: &Device,
        linked: &mut Self::Linked,
        wish: Option<&Sleep>,
    ) {
        let _ = (record, device, linked, wish);
    }
}
