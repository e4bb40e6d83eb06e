//! Joins the layers to the state machine.

use super::memory::Full;
use crate::device::{Device, LinkedRules};
use crate::event::Sleep;
use crate::machine::Layers;
use crate::state::State;
use crate::status::{Flag, Record};
use crate::time::{Duration, Instant};

impl Layers for Full {
    type Linked = LinkedRules;

    #[inline(always)]
    fn reading_at(record: &Record<Self>, time: Instant) -> Instant {
        record.reading_at(time)
    }

    #[inline(always)]
    fn leave(record: &mut Record<Self>, device: &Device, linked: LinkedRules, to: State) {
        if let Some(rules) = linked.0 {
            (rules.changing)(record, device, to);
        }
    }

    #[inline(always)]
    fn spent(&mut self, state: State, took: Duration) {
        self.totals.add_time(state, took);
    }

    #[inline(always)]
    fn await_transition(record: &mut Record<Self>, device: &Device) {
        record.plan_time_out(device);
    }

    #[inline(always)]
    fn end_hold(record: &mut Record<Self>) {
        let (cause, at) = record.end_of_hold();
        if at < record.status.deadline {
            (record.status.cause, record.status.deadline) = (Some(cause), at);
        }
    }

    #[inline(always)]
    fn is_restricted(record: &Record<Self>) -> bool {
        record.status.is(Flag::Restricted)
    }

    #[inline(always)]
    fn may_sleep(record: &Record<Self>, device: &Device) -> bool {
        match record.status.state {
            State::Asleep(depth) => {
                record.status.pending == 0 && device.deepens_asleep() && depth < device.deepest()
            }
            _ => record.has_only_failed(),
        }
    }

    #[inline(always)]
    fn bound(
        record: &mut Record<Self>,
        device: &Device,
        linked: &mut LinkedRules,
        wish: Option<&Sleep>,
    ) {
        linked.0 = linked.0.or(device.rules.0);
        let is_bound = (linked.0).is_some_and(|rules| (rules.bound)(record, device, wish));
        record.status.set(Flag::Restricted, is_bound);
        if record.layers.failures.fault.is_some() {
            record.recover(device);
        }
    }
}
