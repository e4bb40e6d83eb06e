//! Reports in, commands out: the caller drives the part.

use crate::access::report;
use crate::demand::{dpm_demand, dpm_waiting};
use crate::policy::Manager;
use crate::status::dpm_status::{self, DPM_ERROR_SKIPPED};
use crate::status::{input, inputs, output};
use crate::storage::dpm_manager;
use dpm_traits::{Command, Instant};

/// What to start now. If it cannot be done, call dpm_failed.
#[repr(u8)]
pub enum dpm_command {
    /// Nothing.
    DPM_COMMAND_NONE = 0,
    /// Serve one request or several, then call dpm_served.
    DPM_COMMAND_SERVE = 1,
    /// Enter the sleep state of the given depth, then call dpm_asleep.
    DPM_COMMAND_SLEEP = 2,
    /// Wake the device, then call dpm_awake.
    DPM_COMMAND_WAKE = 3,
}

/// What dpm_poll gives.
#[repr(C)]
pub struct dpm_step {
    /// When to poll again, if nothing is reported first.
    pub deadline_us: u64,
    /// If false, only a report can change anything.
    pub has_deadline: bool,
    /// What to start now.
    pub command: dpm_command,
    /// The state for DPM_COMMAND_SLEEP.
    pub depth: u8,
}

/// Gives the command that is due, if any, and the next deadline. An early call does nothing, and a
/// late one acts at once. Report first whatever has happened up to now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_poll(
    manager: *mut dpm_manager,
    now_us: u64,
    step: *mut dpm_step,
) -> dpm_status {
    unsafe {
        report(manager, now_us, |m, now| {
            let step = output(step)?;
            let next = m.step(now);
            let (command, depth) = match next.command {
                None => (dpm_command::DPM_COMMAND_NONE, 0),
                Some(Command::Serve) => (dpm_command::DPM_COMMAND_SERVE, 0),
                Some(Command::Sleep(depth)) => (dpm_command::DPM_COMMAND_SLEEP, depth),
                Some(Command::Wake) => (dpm_command::DPM_COMMAND_WAKE, 0),
            };
            let deadline = next.poll_at;
            step.write(dpm_step {
                deadline_us: deadline.map_or(0, Instant::as_micros),
                has_deadline: deadline.is_some(),
                command,
                depth,
            });
            Ok(())
        })
    }
}

/// Reports that a request has arrived. An urgent one is never held, and has one slot beyond the
/// capacity; serve it first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_request(
    manager: *mut dpm_manager,
    now_us: u64,
    urgent: bool,
) -> dpm_status {
    unsafe { dpm_request_from(manager, now_us, urgent, 0) }
}

/// As dpm_request, and tells the policy what caused the request, by a number of your choice from 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_request_from(
    manager: *mut dpm_manager,
    now_us: u64,
    urgent: bool,
    source: u16,
) -> dpm_status {
    unsafe { dpm_request_with(manager, now_us, &dpm_demand::new(urgent, source)) }
}

/// As dpm_request, for any demand. Serve your queue in the order of dpm_rank, and name an activity
/// with dpm_doing as its service begins.
///
/// The wake comes early enough for each deadline, by the device's times. One that cannot be met wakes
/// the device at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_request_with(
    manager: *mut dpm_manager,
    now_us: u64,
    demand: *const dpm_demand,
) -> dpm_status {
    unsafe {
        report(manager, now_us, |m, now| {
            let demand = input(demand)?.demand()?;
            if m.skips(now, demand) {
                return Err(DPM_ERROR_SKIPPED);
            }
            Ok(m.request_with(now, demand)?)
        })
    }
}

/// Reports that a request has left the queue unserved, because nobody wants it any more. It counts as
/// neither served nor lost.
///
/// `rest` is the `count` requests that are still queued, from which the wake is planned afresh. It may
/// be null if there are none. To withdraw the request in service, first call dpm_interrupted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_withdraw(
    manager: *mut dpm_manager,
    now_us: u64,
    request: *const dpm_waiting,
    rest: *const dpm_waiting,
    count: usize,
) -> dpm_status {
    unsafe {
        report(manager, now_us, |m, now| {
            let rest = inputs(rest, count)?.iter().map(dpm_waiting::waiting);
            m.withdraw(now, input(request)?.waiting(), rest);
            Ok(())
        })
    }
}

/// Reports that the service in progress has failed, and that its request will not be tried again. It
/// counts as lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_give_up(manager: *mut dpm_manager, now_us: u64) -> dpm_status {
    unsafe { tell(manager, now_us, |m, now| m.give_up(now)) }
}

/// Reports that the service in progress has stopped, through no fault of the device or the request.
/// The request stays pending, and is offered again at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_interrupted(manager: *mut dpm_manager, now_us: u64) -> dpm_status {
    unsafe { tell(manager, now_us, |m, now| m.interrupted(now)) }
}

/// Reports that `count` requests have been served, or all that were pending if those are fewer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_served(
    manager: *mut dpm_manager,
    now_us: u64,
    count: u32,
) -> dpm_status {
    unsafe { tell(manager, now_us, |m, now| m.served_batch(now, count)) }
}

/// Reports that the device is asleep, after DPM_COMMAND_SLEEP.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_asleep(manager: *mut dpm_manager, now_us: u64) -> dpm_status {
    unsafe { tell(manager, now_us, |m, now| m.asleep(now)) }
}

/// Reports that the device is awake: after DPM_COMMAND_WAKE, or because it was found so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_awake(manager: *mut dpm_manager, now_us: u64) -> dpm_status {
    unsafe { tell(manager, now_us, |m, now| m.awake(now)) }
}

/// Reports that the last command was refused or has failed, and the device is as it was before.
/// No request is dropped. The manager tries again after a pause that doubles each time. If it was
/// a service, move that request behind all others, or call dpm_give_up in place of this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_failed(manager: *mut dpm_manager, now_us: u64) -> dpm_status {
    unsafe { tell(manager, now_us, |m, now| m.failed(now)) }
}

/// Corrects the number of pending requests, after a restart in which the queue outlived the
/// manager or the reverse. Requests that have gone are counted as lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_set_pending(
    manager: *mut dpm_manager,
    now_us: u64,
    pending: u32,
) -> dpm_status {
    unsafe { tell(manager, now_us, |m, now| m.set_pending(now, pending)) }
}

/// Makes a report that the manager cannot refuse.
unsafe fn tell(
    manager: *mut dpm_manager,
    now_us: u64,
    tell: impl FnOnce(&mut Manager, Instant),
) -> dpm_status {
    unsafe {
        report(manager, now_us, |m, now| {
            tell(m, now);
            Ok(())
        })
    }
}
