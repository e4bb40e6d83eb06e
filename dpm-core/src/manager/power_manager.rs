//! The state machine with all its layers, and what can be asked of it.

use crate::context::Context;
use crate::device::Device;
use crate::layers::bounds::RULES;
use crate::layers::memory::Full;
use crate::limits::Limits;
use crate::linked::Linked;
use crate::machine::Machine;
use crate::policy::Policy;
use crate::state::{Fault, State};
use crate::stats::Stats;
use crate::status::{Flag, Record, Status};
use crate::time::Instant;
use core::borrow::Borrow;

/// Runs a [`Policy`] for one device, within [`Limits`].
///
/// The manager has no clock and does no I/O. To use it:
///
/// 1. Report what happens, with the time: [`request`](Self::request), [`served`](Self::served),
///    [`asleep`](Self::asleep), [`awake`](Self::awake) or [`failed`](Self::failed).
/// 2. After any call that changes it, call [`decide`](Self::decide), and start the command that it
///    returns. At the time that it gives, [`advance`](Self::advance) and decide again.
///
/// [`poll`](Self::poll) and [`poll_at`](Self::poll_at) do the same in two calls.
///
/// It alone decides which transitions are legal, and it applies limits and locks after the policy
/// has spoken. It counts requests; the queue that holds them is yours. For a plain timeout with no
/// limits, a [`LeanManager`](crate::LeanManager) is smaller and faster.
///
/// `D` is how the device is held: usually a reference into flash, but a `Device` will do.
///
/// # Time
///
/// Any clock that counts up serves. A report stamped before the last call is taken to have happened
/// at that call. If [`poll`](Self::poll) sees the clock go back, it takes the clock to have been
/// reset, and carries on with deadlines and learning intact; see also [`rebase`](Self::rebase).
#[derive(Clone, Debug)]
#[repr(transparent)]
pub struct PowerManager<P, D = &'static Device>(pub(super) Machine<P, D, Full>);

impl<P: Policy, D: Borrow<Device>> PowerManager<P, D> {
    /// A manager with default limits, whose device is idle at `now`.
    ///
    /// If the device starts asleep, follow with [`found_asleep`](Self::found_asleep).
    pub const fn new(device: D, policy: P, now: Instant) -> Self {
        let record = Record {
            status: Status::new(Instant::ZERO),
            layers: Full::new(now, Instant::ZERO),
        };
        Self(Machine {
            record,
            linked: Linked(None),
            device,
            policy,
        })
    }

    /// What the device is doing.
    pub fn state(&self) -> State {
        self.0.status().state
    }

    /// The requests that wait or are being served.
    pub fn pending(&self) -> u32 {
        self.0.status().requests()
    }

    /// What went wrong with the last command, until one succeeds. A failed service shows for as long
    /// as its request is backing off.
    pub fn fault(&self) -> Option<Fault> {
        let record = &self.0.record;
        let backing_off = record.is_backing_off().then_some(Fault::ServiceFailed);
        record.layers.failures.fault.or(backing_off)
    }

    /// The managed device.
    pub fn device(&self) -> &Device {
        self.0.device.borrow()
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.0.record.layers.limits
    }

    /// The policy, to ask it what it has learned.
    pub fn policy(&self) -> &P {
        &self.0.policy
    }

    /// The totals so far.
    pub fn stats(&self) -> Stats<'_> {
        self.context().stats()
    }

    /// [`Stats::total_attojoules`] as it will be at `now`, if nothing is reported first.
    pub fn attojoules(&self, now: Instant) -> u128 {
        (self.stats()).attojoules_after(now - self.0.record.layers.reading)
    }

    /// The policy's view of the manager.
    pub fn context(&self) -> Context<'_> {
        self.0.context()
    }

    #[inline(always)]
    pub(super) fn link_rules(&mut self) {
        self.0.linked = Linked(Some(&RULES));
    }

    /// Moves to `now`, for a call that may bend plans from here on. This links the code for that.
    #[inline(always)]
    pub(super) fn restrict(&mut self, now: Instant) -> &mut Record<Full> {
        self.link_rules();
        let record = &mut self.0.record;
        record.advance(now);
        record.status.set(Flag::Restricted, true);
        record
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Sleep;

    struct Awake;

    impl Policy for Awake {
        fn sleep(&self, _: &Context<'_>) -> Option<Sleep> {
            None
        }
    }

    #[test]
    fn sleeps_beyond_the_four_billionth_are_still_charged() {
        let awake = Device::builder()
            .idle_watts(1.0)
            .busy_watts(1.0)
            .service_secs(0.0);
        let device = awake
            .sleep_watts(0.0)
            .wake_secs(0.0)
            .wake_joules(2.0)
            .build()
            .unwrap();
        let mut manager = PowerManager::new(device, Awake, Instant::ZERO);
        manager.0.record.layers.totals.cycles[0] = u32::MAX;
        for _ in 0..3 {
            manager.asleep(Instant::ZERO);
            manager.awake(Instant::ZERO);
        }
        let (stats, cycles) = (manager.stats(), (1 << 32) + 2);
        assert_eq!((stats.cycles(), stats.cycles_to(0)), (cycles, u32::MAX));
        assert_eq!(stats.total_joules(), 2.0 * cycles as f64);
        assert_eq!(
            stats.total_attojoules(),
            u128::from(cycles) * 2_000_000_000_000_000_000
        );
    }
}
