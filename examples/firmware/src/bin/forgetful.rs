//! Replays a trace as a microcontroller that loses its RAM between events: the manager is made anew
//! and resumed from a snapshot for each one. The emulator's argument names the policy.
//!
//! The image holds every policy and every call of the manager, so that it links only if none of
//! them can panic.
#![no_std]
#![no_main]

use core::hint::black_box;
use dpm_firmware::host;
use dpm_firmware::replay::{Firmware, News, Plain, Times, replay};
use dpm_traits::snapshot::Persist;
use dpm_traits::{
    Activity, Command, Demand, Duration, Goal, Instant, Limits, Policy, PowerManager, Priority,
    Reason, Share, Source, Transition, Waiting,
};
use every_policy::{CAMERA, GOAL, Job, with_policy};

dpm_firmware::forbid_panics!();

const RETAINED_BYTES: usize = 3 * 1024;

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut buffer = [0; 64];
    host::exit(with_policy(
        host::argument(&mut buffer),
        Replay(&mut [0; RETAINED_BYTES]),
    ))
}

struct Replay<'a>(&'a mut [u8]);

impl Job for Replay<'_> {
    #[inline(never)]
    fn run<P: Policy + Persist>(self, policy: impl Fn(Goal) -> Option<P>) {
        let make =
            || every_policy::manager(policy(black_box(GOAL)).unwrap_or_else(|| host::exit(false)));
        let plain = Plain {
            manager: make(),
            alarm: None,
        };
        let mut forgetful = Forgetful {
            plain,
            make,
            retained: self.0,
        };
        replay_any(&mut forgetful);
        call_everything(&mut forgetful.plain.manager, forgetful.retained);
    }
}

struct Forgetful<'a, P, F> {
    plain: Plain<PowerManager<P>>,
    make: F,
    retained: &'a mut [u8],
}

impl<P: Policy + Persist, F: Fn() -> PowerManager<P>> Firmware for Forgetful<'_, P, F> {
    fn step(&mut self, news: News, now: Instant) -> Option<Command> {
        let manager = &mut self.plain.manager;
        let Ok(snapshot) = manager.save(self.retained) else {
            host::exit(false)
        };
        *manager = (self.make)();
        if manager.resume(now, snapshot).is_err() {
            host::exit(false)
        }
        self.plain.step(news, now)
    }

    fn alarm(&self) -> Option<Instant> {
        self.plain.alarm
    }
}

#[inline(never)]
fn replay_any(firmware: &mut dyn Firmware) {
    replay(firmware, Times::CAMERA);
}

/// Makes the calls that a replay does not, with arguments that the optimiser cannot see.
fn call_everything<P: Policy + Persist>(manager: &mut PowerManager<P>, snapshot: &[u8]) {
    let manager = black_box(manager);
    let (now, span, reason) = black_box((Instant::ZERO, Duration::DAY, Reason::of::<1>()));
    let (count, depth, limits, goal) = black_box((2, 0, Limits::new(), GOAL));
    black_box(manager.restart(now, snapshot).is_ok());
    black_box(
        manager
            .request_with(now, black_box(Priority::Urgent))
            .is_ok(),
    );
    manager.served_batch(now, count);
    manager.found_asleep(now, depth);
    manager.failed(now);
    manager.set_pending(now, count);
    manager.set_capacity(now, Some(count));
    manager.set_limits(now, limits.with_cycles_per_day(Some(count)));
    black_box(manager.set_goal(now, goal).is_ok());
    manager.expect(now, span);
    black_box((
        manager.lock(now, reason).is_ok(),
        manager.unlock(now, reason).is_ok(),
    ));
    manager.lock_for(now, reason, span);
    manager.rebase(now, span);
    let demand = black_box(Demand::within(span).with_source(Source::new(1)));
    let waiting = black_box(Waiting { since: now, demand });
    black_box(manager.request_with(now, demand).is_ok());
    manager.withdraw(now, waiting, [waiting]);
    manager.interrupted(now);
    manager.give_up(now);
    manager.set_powered(now, black_box(false));
    manager.lose_power(now);
    manager.regain_power(now);
    manager.set_wake_penalty(now, black_box(Transition::INSTANT));
    manager.set_unknown(now);
    manager.sleep_now(now);
    manager.wake_now(now);
    manager.forbid_wakes(now);
    manager.allow_wakes(now);
    manager.end_lock_for(now, reason);
    manager.doing(now, black_box(Activity::new(0)));
    manager.set_optional_share(now, black_box(Share::ALL));
    black_box((manager.skips(now, demand), manager.next_wake()));
    black_box((
        manager.lock_depth(now, depth).is_ok(),
        manager.unlock_depth(now, depth).is_ok(),
    ));
    black_box((
        manager.wake_at(),
        manager.attojoules(now),
        manager.context().latest_wake(),
    ));
    let stats = manager.stats();
    black_box((
        stats.total_joules(),
        stats.mean_latency(),
        stats.elapsed(),
        stats.cycles(),
        stats.keeps(goal),
    ));
    black_box((
        manager.locks().count(),
        limits.worst_case_wait(black_box(&CAMERA)),
    ));
}
