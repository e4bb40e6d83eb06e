//! What a manager can be asked.

use crate::access::{Entered, call, enter};
use crate::goal::{dpm_goal, dpm_target};
use crate::policy::Forecasting;
use crate::status::dpm_status::{self, *};
use crate::status::{input, output};
use crate::storage::dpm_manager;
use dpm_traits::{ConfigError, Fault, Goal, Source, State};

/// What the device is doing.
#[repr(u8)]
pub enum dpm_state {
    /// Awake, and not serving.
    DPM_STATE_IDLE = 0,
    /// Serving.
    DPM_STATE_BUSY = 1,
    /// On its way into a sleep state.
    DPM_STATE_ENTERING = 2,
    /// In a sleep state.
    DPM_STATE_ASLEEP = 3,
    /// On its way out of a sleep state.
    DPM_STATE_WAKING = 4,
}

/// What went wrong with the last command, until one succeeds.
#[repr(u8)]
pub enum dpm_fault {
    /// Nothing.
    DPM_FAULT_NONE = 0,
    /// The device refused to sleep.
    DPM_FAULT_SLEEP_REFUSED = 1,
    /// The device did not confirm that it is asleep, and is taken to be so.
    DPM_FAULT_SLEEP_UNCONFIRMED = 2,
    /// The device did not wake. Requests are kept.
    DPM_FAULT_WAKE_FAILED = 3,
    /// The device did not serve the request, which is kept.
    DPM_FAULT_SERVICE_FAILED = 4,
}

/// A manager's state and totals, as of its last call.
#[repr(C)]
pub struct dpm_info {
    /// The time that the totals cover.
    pub elapsed_us: u64,
    /// The sum of all requests' wait and service.
    pub total_latency_us: u64,
    /// The longest time from an arrival until the device is awake, under the limits in force.
    pub worst_case_wait_us: u64,
    /// Requests served.
    pub served: u64,
    /// Sleeps.
    pub cycles: u64,
    /// Requests that wait or are being served.
    pub pending: u32,
    /// Requests that found the queue full.
    pub lost: u32,
    /// Commands that did not succeed.
    pub faults: u32,
    /// What the device is doing.
    pub state: dpm_state,
    /// The sleep state that it is entering, is in or is leaving.
    pub depth: u8,
    /// What went wrong with the last command.
    pub fault: dpm_fault,
    /// Bit n is set if a lock is held for reason n.
    pub locks: u8,
    /// Gets that have not been put.
    pub holders: u32,
    /// What the last suspend or resume callback that failed has returned, or 0.
    pub callback_error: i32,
    /// Callers of an attached manager whose deadlines were missed.
    pub late: u32,
    /// Optional requests that were skipped.
    pub skipped: u32,
}

/// Gives the manager's state and totals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_info(
    manager: *mut dpm_manager,
    info: *mut dpm_info,
) -> dpm_status {
    unsafe {
        enter(manager, 0, &mut |mut entered, now| {
            let (holders, callback_error) = match &entered {
                Entered::Polled(_) => (0, 0),
                Entered::Attached(shared, member) => {
                    (member.link().inbox.holders(), shared.callback_error)
                }
            };
            let m = entered.manager(now);
            let (state, depth) = match m.state() {
                State::Idle => (dpm_state::DPM_STATE_IDLE, 0),
                State::Busy => (dpm_state::DPM_STATE_BUSY, 0),
                State::Entering(depth) => (dpm_state::DPM_STATE_ENTERING, depth),
                State::Asleep(depth) => (dpm_state::DPM_STATE_ASLEEP, depth),
                State::Waking(depth) => (dpm_state::DPM_STATE_WAKING, depth),
            };
            let fault = match m.fault() {
                None => dpm_fault::DPM_FAULT_NONE,
                Some(Fault::SleepRefused) => dpm_fault::DPM_FAULT_SLEEP_REFUSED,
                Some(Fault::SleepUnconfirmed) => dpm_fault::DPM_FAULT_SLEEP_UNCONFIRMED,
                Some(Fault::WakeFailed) => dpm_fault::DPM_FAULT_WAKE_FAILED,
                Some(Fault::ServiceFailed) => dpm_fault::DPM_FAULT_SERVICE_FAILED,
            };
            let stats = m.stats();
            output(info)?.write(dpm_info {
                elapsed_us: stats.elapsed().as_micros(),
                total_latency_us: stats.total_latency().as_micros(),
                worst_case_wait_us: m.limits().worst_case_wait(m.device()).as_micros(),
                served: stats.served(),
                cycles: stats.cycles(),
                pending: m.pending(),
                lost: stats.lost(),
                faults: stats.faults(),
                state,
                depth,
                fault,
                locks: m
                    .locks()
                    .fold(0, |bits, reason| bits | 1 << reason.number()),
                holders,
                callback_error,
                late: stats.late(),
                skipped: stats.skipped(),
            });
            Ok(())
        })
    }
}

/// Gives the energy used so far, by the device's figures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_joules(manager: *mut dpm_manager, joules: *mut f64) -> dpm_status {
    unsafe {
        call(manager, 0, |m, _| {
            output(joules)?.write(m.stats().total_joules());
            Ok(())
        })
    }
}

/// The same in whole microjoules, without floating point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_microjoules(
    manager: *mut dpm_manager,
    microjoules: *mut u64,
) -> dpm_status {
    const ATTOJOULES: u128 = 1_000_000_000_000;
    unsafe {
        call(manager, 0, |m, _| {
            let whole = m.stats().total_attojoules() / ATTOJOULES;
            output(microjoules)?.write(whole.try_into().unwrap_or(u64::MAX));
            Ok(())
        })
    }
}

/// Says whether the totals are within the mean latency or power of `goal`, whatever the policy. A price
/// or a weight is always kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_keeps_goal(
    manager: *mut dpm_manager,
    goal: *const dpm_goal,
    is_kept: *mut bool,
) -> dpm_status {
    unsafe { keeps(manager, input(goal).map(dpm_goal::check), is_kept) }
}

/// As dpm_keeps_goal, in integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_keeps_target(
    manager: *mut dpm_manager,
    target: *const dpm_target,
    is_kept: *mut bool,
) -> dpm_status {
    unsafe { keeps(manager, input(target).map(dpm_target::check), is_kept) }
}

unsafe fn keeps(
    manager: *mut dpm_manager,
    goal: Result<Result<Goal, ConfigError>, dpm_status>,
    is_kept: *mut bool,
) -> dpm_status {
    unsafe {
        call(manager, 0, |m, _| {
            output(is_kept)?.write(m.stats().keeps(goal??));
            Ok(())
        })
    }
}

/// Work that has been coming at a steady interval.
#[repr(C)]
pub struct dpm_timer {
    /// The mean of its recent intervals.
    pub period_us: u64,
    /// How far from the forecast time it has come, on average.
    pub jitter_us: u64,
    /// The source of its requests. 0: they name none.
    pub source: u16,
    /// Whether the period counts from the last activity, as a keep-alive's does.
    pub restarts: bool,
}

/// Gives the timers that `shadow-q-forecast` has found, and how many of `capacity` it has filled in.
/// There are at most DPM_MAX_TIMERS. Other policies find none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_timers(
    manager: *mut dpm_manager,
    timers: *mut dpm_timer,
    capacity: usize,
    count: *mut usize,
) -> dpm_status {
    unsafe {
        call(manager, 0, |m, _| {
            if timers.is_null() {
                return Err(DPM_ERROR_ARGUMENT);
            }
            let count = output(count)?.write(0);
            let Some(learner) = m.policy().downcast::<Forecasting>() else {
                return Ok(());
            };
            let found = learner.as_ref().explain(&m.context()).timers;
            for timer in found.iter().take(capacity) {
                timers.add(*count).write(dpm_timer {
                    period_us: timer.period.as_micros(),
                    jitter_us: timer.jitter.as_micros(),
                    source: timer.source.map_or(0, Source::number),
                    restarts: timer.restarts,
                });
                *count = count.wrapping_add(1);
            }
            Ok(())
        })
    }
}
