//! The manager, and what can be asked of it.

use crate::context::Context;
use crate::device::Device;
use crate::event::Event;
use crate::limits::Limits;
use crate::policy::Policy;
use crate::record::Full;
use crate::state::{Fault, State};
use crate::stats::Stats;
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
/// `D` is how the device is held: usually a reference into flash, but a `Device` will do. A
/// reference to a manager coerces to one of `dyn Policy`, so that several can share their code.
///
/// # Time
///
/// Any clock that counts up serves. A report stamped before the last call is taken to have happened
/// at that call. If [`poll`](Self::poll) sees the clock go back, it takes the clock to have been
/// reset, and carries on with deadlines and learning intact; see also [`rebase`](Self::rebase).
#[derive(Clone, Debug)]
// The record comes first, so that its fields have the same small offsets under every policy.
#[repr(C)]
pub struct PowerManager<P: ?Sized, D = &'static Device> {
    pub(super) record: Full,
    pub(super) device: D,
    pub(super) policy: P,
}

impl<P: Policy, D: Borrow<Device>> PowerManager<P, D> {
    /// A manager with default limits, whose device is idle at `now`.
    ///
    /// If the device starts asleep, follow with [`found_asleep`](Self::found_asleep), and if you do
    /// not know, with [`set_unknown`](Self::set_unknown).
    #[inline(never)]
    pub const fn new(device: D, policy: P, now: Instant) -> Self {
        Self {
            record: Full::new(now, Instant::ZERO),
            device,
            policy,
        }
    }
}

impl<P: Policy + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// What the device is doing.
    pub fn state(&self) -> State {
        self.record.status.state
    }

    /// Whether the device is known to be awake. At an [unknown](Self::set_unknown) start, and after
    /// a sleep that was never confirmed, it counts as idle but may be asleep.
    pub fn is_surely_awake(&self) -> bool {
        self.state().is_awake() && self.record.doubted.is_none()
    }

    /// The requests that wait or are being served.
    pub fn pending(&self) -> u32 {
        self.record.requests()
    }

    /// What went wrong with the last command, until one succeeds. A failed wake shows through a
    /// sleep, and a failed service for as long as its request is backing off.
    pub fn fault(&self) -> Option<Fault> {
        let backing_off = self.record.back_off.is_running();
        (self.record.retries.fault).or(backing_off.then_some(Fault::ServiceFailed))
    }

    /// The managed device.
    pub fn device(&self) -> &Device {
        self.device.borrow()
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.record.settings.limits
    }

    /// The policy, to ask it what it has learned.
    pub fn policy(&self) -> &P {
        &self.policy
    }

    /// The totals so far.
    pub fn stats(&self) -> Stats<'_> {
        self.context().stats()
    }

    /// [`Stats::total_attojoules`] as it will be at `now`, if nothing is reported first.
    pub fn attojoules(&self, now: Instant) -> u128 {
        (self.stats()).attojoules_after(now - self.record.reading)
    }

    /// The policy's view of the manager.
    pub fn context(&self) -> Context<'_> {
        Context::new(self.device(), &self.record.status, &self.record)
    }

    pub(super) fn tell(&mut self, event: Event) {
        let cx = Context::new(self.device.borrow(), &self.record.status, &self.record);
        self.policy.on_event(event, &cx);
        self.record.is_timer_stalled = false;
    }

    /// Tells the policy, and plans afresh.
    #[cfg_attr(not(target_os = "none"), inline(always))] // As for `replan`.
    pub(super) fn announce(&mut self, event: Event) {
        self.tell(event);
        self.replan();
    }

    /// Asks the policy, and plans one action. Only news leads here, so extra polls change nothing.
    // Most callers know the state, which settles most branches. Firmware prefers one copy.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn replan(&mut self) {
        let (device, record) = (self.device.borrow(), &self.record);
        let cx = Context::new(device, &record.status, record);
        let may_sleep = match cx.state() {
            State::Idle => cx.pending() == 0 || record.back_off.has_only_failed(),
            State::Asleep(depth) => cx.pending() == 0 && device.can_deepen(depth),
            // Work in progress cannot be interrupted, so the plan stands.
            State::Busy | State::Entering(_) | State::Waking(_) => return,
        };
        let sleep = may_sleep.then(|| self.policy.sleep(&cx)).flatten();
        if let State::Asleep(depth) = cx.state() {
            let wake = self.policy.wake(&cx);
            self.record.plan_asleep(device, depth, wake, sleep);
        } else {
            self.record.plan_idle(device, sleep);
        }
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
        manager.record.totals.cycles[0] = u32::MAX.into();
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
