//! What may change while a manager runs.

use crate::config::dpm_limits;
use crate::goal::{dpm_goal, dpm_target};
use crate::instance::{Entered, call, call_shared};
use crate::status::{dpm_error, dpm_status, explain, input};
use crate::storage::dpm_manager;
use dpm_runtime::sans_io::Found;
use dpm_traits::{ConfigError, Duration, Goal, Instant, Reason};

/// Replaces the limits, with effect at once: a sleep state that is now forbidden is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_set_limits(
    manager: *mut dpm_manager,
    now_us: u64,
    limits: *const dpm_limits,
) -> dpm_status {
    unsafe {
        call(manager, |m| {
            input(limits)?.apply(m, Instant::from_micros(now_us));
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

/// As dpm_set_goal, without floating point.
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
        call(manager, |m| {
            (goal?.and_then(|goal| m.set_goal(Instant::from_micros(now_us), goal)))
                .map_err(|error| explain(error, why))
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
        call(manager, |m| {
            m.expect(
                Instant::from_micros(now_us),
                Duration::from_micros(after_us),
            );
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
        call(manager, |m| {
            Ok(m.lock(Instant::from_micros(now_us), checked(reason)?)?)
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
        call(manager, |m| {
            Ok(m.unlock(Instant::from_micros(now_us), checked(reason)?)?)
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
        call(manager, |m| {
            m.lock_for(
                Instant::from_micros(now_us),
                checked(reason)?,
                Duration::from_micros(span_us),
            );
            Ok(())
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
    unsafe {
        call(manager, |m| {
            Ok(m.lock_depth(Instant::from_micros(now_us), deepest)?)
        })
    }
}

/// Releases one lock that dpm_lock_depth took with the same `deepest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_unlock_depth(
    manager: *mut dpm_manager,
    now_us: u64,
    deepest: u8,
) -> dpm_status {
    unsafe {
        call(manager, |m| {
            Ok(m.unlock_depth(Instant::from_micros(now_us), deepest)?)
        })
    }
}

/// Reports that the device was found in the sleep state of this depth, for example at start-up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_found_asleep(
    manager: *mut dpm_manager,
    now_us: u64,
    depth: u8,
) -> dpm_status {
    unsafe { found(manager, now_us, Found::Asleep(depth)) }
}

/// Reports that something else has woken the device, such as an incoming call. The policy learns from
/// it as from a request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_found_awake(manager: *mut dpm_manager, now_us: u64) -> dpm_status {
    unsafe { found(manager, now_us, Found::Awake) }
}

#[inline(always)]
unsafe fn found(manager: *mut dpm_manager, now_us: u64, found: Found) -> dpm_status {
    let now = Instant::from_micros(now_us);
    unsafe {
        call_shared(manager, |entered| {
            match (entered, found) {
                (Entered::Attached(shared, _), _) => shared.part.found(now, found),
                (Entered::Polled(m), Found::Awake) => m.awake(now),
                (Entered::Polled(m), Found::Asleep(depth)) => m.found_asleep(now, depth),
            }
            Ok(())
        })
    }
}

/// Says that the clock was set: it now reads `now_us`, and `elapsed_us` has passed since the last call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_rebase(
    manager: *mut dpm_manager,
    now_us: u64,
    elapsed_us: u64,
) -> dpm_status {
    unsafe {
        call(manager, |m| {
            m.rebase(
                Instant::from_micros(now_us),
                Duration::from_micros(elapsed_us),
            );
            Ok(())
        })
    }
}

fn checked(reason: u8) -> Result<Reason, dpm_status> {
    Reason::new(reason).ok_or(dpm_status::DPM_ERROR_ARGUMENT)
}
