//! What may change while a manager runs.

use crate::access::{Entered, call, enter, report};
use crate::config::dpm_limits;
use crate::demand;
use crate::goal::{dpm_goal, dpm_target};
use crate::instance::Member;
use crate::status::{dpm_error, dpm_status, explain, input};
use crate::storage::dpm_manager;
use dpm_traits::{ConfigError, Duration, Goal, Reason};

/// Replaces the limits, with effect at once: a sleep state that is now forbidden is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_set_limits(
    manager: *mut dpm_manager,
    now_us: u64,
    limits: *const dpm_limits,
) -> dpm_status {
    unsafe {
        call(manager, now_us, |m, now| {
            input(limits)?.apply(m, now);
            Ok(())
        })
    }
}

/// Gives the policy a new goal. It keeps what it has learned. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_set_goal(
    manager: *mut dpm_manager,
    now_us: u64,
    goal: *const dpm_goal,
    why: *mut dpm_error,
) -> dpm_status {
    unsafe { set_goal(manager, now_us, input(goal).map(dpm_goal::check), why) }
}

/// As dpm_set_goal, in integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_set_target(
    manager: *mut dpm_manager,
    now_us: u64,
    target: *const dpm_target,
    why: *mut dpm_error,
) -> dpm_status {
    unsafe { set_goal(manager, now_us, input(target).map(dpm_target::check), why) }
}

unsafe fn set_goal(
    manager: *mut dpm_manager,
    now_us: u64,
    goal: Result<Result<Goal, ConfigError>, dpm_status>,
    why: *mut dpm_error,
) -> dpm_status {
    unsafe {
        call(manager, now_us, |m, now| {
            (goal?.and_then(|goal| m.set_goal(now, goal))).map_err(|error| explain(error, why))
        })
    }
}

/// Announces the next known event, `after_us` from now; 0 withdraws it. The device will be awake
/// by then if it can be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_expect(
    manager: *mut dpm_manager,
    now_us: u64,
    after_us: u64,
) -> dpm_status {
    unsafe {
        call(manager, now_us, |m, now| {
            m.expect(now, Duration::from_micros(after_us));
            Ok(())
        })
    }
}

/// Wakes the device, and keeps it awake until as many calls of dpm_unlock. `reason` is a number
/// from 0 to 7, with a meaning of your choice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_lock(
    manager: *mut dpm_manager,
    now_us: u64,
    reason: u8,
) -> dpm_status {
    unsafe {
        enter(manager, now_us, &mut |entered, now| match entered {
            Entered::Polled(m) => Ok(m.lock(now, checked(reason)?)?),
            Entered::Attached(it, _) => Ok(it.part.lock(now, checked(reason)?)?),
        })
    }
}

/// Releases one lock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_unlock(
    manager: *mut dpm_manager,
    now_us: u64,
    reason: u8,
) -> dpm_status {
    unsafe {
        enter(manager, now_us, &mut |entered, now| match entered {
            Entered::Polled(m) => Ok(m.unlock(now, checked(reason)?)?),
            Entered::Attached(it, _) => Ok(it.part.unlock(now, checked(reason)?)?),
        })
    }
}

/// Wakes the device, and keeps it awake for `span_us`. It needs no release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_lock_for(
    manager: *mut dpm_manager,
    now_us: u64,
    reason: u8,
    span_us: u64,
) -> dpm_status {
    unsafe {
        call(manager, now_us, |m, now| {
            m.lock_for(now, checked(reason)?, Duration::from_micros(span_us));
            Ok(())
        })
    }
}

/// Ends the timed lock for this reason early, if there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_end_lock_for(
    manager: *mut dpm_manager,
    now_us: u64,
    reason: u8,
) -> dpm_status {
    unsafe {
        call(manager, now_us, |m, now| {
            checked(reason).map(|it| m.end_lock_for(now, it))
        })
    }
}

/// Says what the awake device is doing, so that the totals count that activity's power; 0 is its usual
/// work. It holds for the use in progress, or with none, while the device is locked awake.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_doing(
    manager: *mut dpm_manager,
    now_us: u64,
    activity: u8,
) -> dpm_status {
    unsafe {
        enter(manager, now_us, &mut |entered, now| {
            demand::activity(activity).map(|activity| match entered {
                Entered::Polled(m) => m.doing(now, activity),
                Entered::Attached(it, _) if it.is_held() => it.part.doing(now, activity),
                Entered::Attached(it, _) => it.part.doing_while_locked(now, activity),
            })
        })
    }
}

/// Forbids the sleep states deeper than `deepest`, until as many calls of dpm_unlock_depth. A device
/// that is in one is woken. Shallower sleep goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_lock_depth(
    manager: *mut dpm_manager,
    now_us: u64,
    deepest: u8,
) -> dpm_status {
    unsafe { call(manager, now_us, |m, now| Ok(m.lock_depth(now, deepest)?)) }
}

/// Releases one lock that dpm_lock_depth took with the same `deepest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_unlock_depth(
    manager: *mut dpm_manager,
    now_us: u64,
    deepest: u8,
) -> dpm_status {
    unsafe { call(manager, now_us, |m, now| Ok(m.unlock_depth(now, deepest)?)) }
}

/// Reports that the device was found in the sleep state of this depth, for example at start-up.
/// On a board, an interrupt may call it at any time, and the parts on a rail lose power with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_found_asleep(
    manager: *mut dpm_manager,
    now_us: u64,
    depth: u8,
) -> dpm_status {
    unsafe { found(manager, now_us, Some(depth)) }
}

/// Reports that something else has woken the device, such as an incoming call. The policy learns from
/// it as from a request. On a board, an interrupt may call it at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_found_awake(manager: *mut dpm_manager, now_us: u64) -> dpm_status {
    unsafe { found(manager, now_us, None) }
}

unsafe fn found(manager: *mut dpm_manager, now_us: u64, asleep_at: Option<u8>) -> dpm_status {
    // SAFETY: the pointer is valid if it is not null.
    if let Ok(member) = unsafe { Member::at(manager) } {
        member.link().inbox.post_found(asleep_at);
        member.announce();
        return dpm_status::DPM_OK;
    }
    unsafe {
        report(manager, now_us, |m, now| {
            match asleep_at {
                Some(depth) => m.found_asleep(now, depth),
                None => m.awake(now),
            }
            Ok(())
        })
    }
}

/// Says that the clock was set, or has stood still in a sleep: it now reads `now_us`, and `elapsed_us`
/// has passed since the last call. It holds for all the parts of a board.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_rebase(
    manager: *mut dpm_manager,
    now_us: u64,
    elapsed_us: u64,
) -> dpm_status {
    let elapsed = Duration::from_micros(elapsed_us);
    match unsafe { Member::at(manager) } {
        Ok(member) => dpm_status::of(|| {
            (member.link().call)(member, Some((now_us, elapsed)), &mut |_| Ok(()))
        }),
        Err(_) => unsafe {
            report(manager, now_us, |m, now| {
                m.rebase(now, elapsed);
                Ok(())
            })
        },
    }
}

fn checked(reason: u8) -> Result<Reason, dpm_status> {
    Reason::new(reason).ok_or(dpm_status::DPM_ERROR_ARGUMENT)
}
