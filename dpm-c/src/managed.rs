//! Get and put.

use crate::access::attached;
use crate::demand::dpm_demand;
use crate::driver::{DPM_PENDING, dpm_waiter};
use crate::instance::{Member, Outcome};
use crate::session::Session;
use crate::shared::{Caller, Task};
use crate::status::dpm_status::{self, *};
use crate::status::input;
use crate::storage::dpm_manager;
use core::ffi::c_int;
use core::ptr;
use dpm_traits::Demand;

/// Resumes the part if it sleeps, and keeps it awake until the matching dpm_put. Unless the part is
/// exclusive, gets may nest, and may come from several callers at once.
///
/// After an error the part is not held, so do not call dpm_put.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get(manager: *mut dpm_manager) -> dpm_status {
    unsafe { dpm_get_from(manager, 0) }
}

/// As dpm_get, and tells the policy what caused the request, by a number of your choice from 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_from(manager: *mut dpm_manager, source: u16) -> dpm_status {
    unsafe { dpm_get_with(manager, &dpm_demand::new(true, source)) }
}

/// As dpm_get, for any demand. With a deadline it blocks until another caller wakes the part, or
/// wakes it in time itself. That suits a task; a main loop has dpm_get_within.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_with(
    manager: *mut dpm_manager,
    demand: *const dpm_demand,
) -> dpm_status {
    dpm_status::of(|| unsafe { get(Member::at(manager)?, input(demand)?.demand()?) })
}

fn get(member: Member, demand: Demand) -> Outcome {
    let task = Task::default();
    // SAFETY: it is out of the line before this returns: it has been answered, or is withdrawn.
    let caller = Caller::Task(unsafe { &*ptr::from_ref(&task) });
    let mut session = Session::enter(member.link().board)?;
    let now = session.now();
    let Some(place) = session.edit(member).arrive(now, demand, caller)? else {
        member.link().inbox.add_holder();
        return Ok(());
    };
    loop {
        session.settle();
        if task.answer.get().is_none() && member.and_rails().any(|it| session.step(it)) {
            continue;
        }
        session.settle();
        if let Some(answer) = task.answer.get() {
            return answer.into_result();
        }
        let alarm = session.task_alarm(member);
        // Without threads, what it waits for is further down this stack, or never comes.
        let is_nested = member
            .and_rails()
            .any(|it| session.shared(it).is_in_callback());
        if !session.board.port.can_wait() && (is_nested || alarm.is_none()) {
            let now = session.now();
            session.edit(member).withdraw(now, place);
            return Err(if is_nested {
                DPM_ERROR_BUSY
            } else {
                DPM_ERROR_IN_USE
            });
        }
        task.alarm.set(alarm);
        session.wait(&task, alarm);
    }
}

/// Ends one get. It never suspends the part itself: a later dpm_run does, when the policy says so.
/// An interrupt may call it at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_put(manager: *mut dpm_manager) -> dpm_status {
    dpm_status::of(|| {
        let member = unsafe { Member::at(manager) }?;
        let was_held = member.link().inbox.remove_holder();
        was_held
            .then(|| member.announce())
            .ok_or(DPM_ERROR_UNBALANCED)
    })
}

/// Ends a suspend or a resume that has returned DPM_PENDING, with what it would have returned: 0 for
/// success. An interrupt may call it at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_finish(manager: *mut dpm_manager, error: c_int) -> dpm_status {
    dpm_status::of(|| {
        let member = unsafe { Member::at(manager) }?;
        if error == DPM_PENDING {
            return Err(DPM_ERROR_ARGUMENT);
        }
        member.link().inbox.post_outcome(error);
        member.announce();
        Ok(())
    })
}

/// Asks for the part to be awake within `deadline_us` from now, and returns at once. The request goes
/// with any earlier wake, or else dpm_run wakes the part in time. Either way dpm_run calls the waiter,
/// which must stay valid and unchanged until then. After an error it is not called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_within(
    manager: *mut dpm_manager,
    deadline_us: u64,
    waiter: *const dpm_waiter,
) -> dpm_status {
    unsafe {
        attached(manager, |shared, now| {
            let waiter = input(waiter)?;
            waiter.ready.ok_or(DPM_ERROR_ARGUMENT)?;
            let demand = waiter.demand(deadline_us).demand()?;
            shared.arrive(now, demand, Caller::Waiter(waiter)).map(drop)
        })
    }
}

/// Withdraws each dpm_get_within of this waiter. With DPM_ERROR_NOT_WAITING there was none: the
/// waiter has been called, or another thread is about to call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_cancel(
    manager: *mut dpm_manager,
    waiter: *const dpm_waiter,
) -> dpm_status {
    unsafe { attached(manager, |shared, now| shared.cancel(now, input(waiter)?)) }
}
