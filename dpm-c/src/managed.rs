//! Get and put: the manager drives the part through callbacks.

use crate::callbacks::{Host, dpm_callbacks, dpm_waiter};
use crate::demand::with_source;
use crate::instance::{Attachment, attach, call_attached};
use crate::shared::DPM_MAX_WAITERS;
use crate::status::dpm_status::{self, *};
use crate::status::input;
use crate::storage::dpm_manager;
use core::ffi::c_void;
use dpm_traits::{Demand, Duration};

/// Has the manager drive its part through `callbacks`, which it keeps a pointer to. From now on use
/// dpm_get, dpm_put and dpm_run in place of the reports and dpm_poll.
///
/// Call it before the manager is shared. If the part starts asleep, call dpm_found_asleep too.
/// `context` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_attach(
    manager: *mut dpm_manager,
    callbacks: *const dpm_callbacks,
    context: *mut c_void,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let attachment = Attachment {
            host: Host::new(input(callbacks)?, context).ok_or(DPM_ERROR_ARGUMENT)?,
            set_alarm: |shared, host| host.set_alarm(|| shared.time_to_run(host)),
        };
        attach(manager, attachment).into_result()
    })
}

/// Resumes the part if it sleeps, and keeps it awake until the matching dpm_put. Gets may nest, and
/// may come from several callers at once; they do not exclude each other.
///
/// After an error the part is not held, so do not call dpm_put.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get(manager: *mut dpm_manager) -> dpm_status {
    unsafe { dpm_get_from(manager, 0) }
}

/// As dpm_get, and tells the policy what caused the request, by a number of your choice from 1.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn dpm_get_from(manager: *mut dpm_manager, source: u16) -> dpm_status {
    let demand = with_source(Demand::URGENT, source);
    unsafe { call_attached(manager, |shared, host| shared.get(host, demand)) }
}

/// Ends one get. It never suspends the part itself: a later dpm_run does, when the policy says so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_put(manager: *mut dpm_manager) -> dpm_status {
    unsafe { call_attached(manager, |shared, host| shared.put(host)) }
}

/// Asks for the part to be awake within `deadline_us` from now, and returns at once. The request goes
/// with any earlier wake, or else dpm_run wakes the part in time. Either way dpm_run calls the waiter,
/// which must stay valid and unchanged until then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_within(
    manager: *mut dpm_manager,
    deadline_us: u64,
    waiter: *const dpm_waiter,
) -> dpm_status {
    unsafe {
        call_attached(manager, |shared, host| {
            let waiter = input(waiter)?;
            waiter.ready.ok_or(DPM_ERROR_ARGUMENT)?;
            let demand = Demand::within(Duration::from_micros(deadline_us));
            shared.enqueue(host.now(), with_source(demand, waiter.source), waiter)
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
    unsafe {
        call_attached(manager, |shared, host| {
            shared.cancel(host.now(), input(waiter)?)
        })
    }
}

/// Suspends or resumes the part if that is due, and calls the waiters whose turn has come.
///
/// Call it at the alarm, or in a main loop before each sleep. An early call does nothing, and a late
/// one acts at once. `next_us`, which may be null, is given the time until the next call is due, or
/// DPM_FOREVER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_run(manager: *mut dpm_manager, next_us: *mut u64) -> dpm_status {
    // A waiter may ask again each time that it is called, so the turns are counted.
    let mut turns = DPM_MAX_WAITERS;
    dpm_status::of(|| unsafe {
        // After an error, the caller is to try again.
        write_if_wanted(next_us, 0);
        loop {
            let mut ready = None;
            call_attached(manager, |shared, host| {
                let now = shared.step(host);
                ready = (turns > 0).then(|| shared.next_waiter(now)).flatten();
                let next = shared.time_to_run(host);
                write_if_wanted(next_us, next.map_or(u64::MAX, Duration::as_micros));
                Ok(())
            })
            .into_result()?;
            let Some((waiter, status)) = ready else {
                return Ok(());
            };
            if let Some(ready) = waiter.ready {
                ready(waiter.context, status);
            }
            turns = turns.saturating_sub(1);
        }
    })
}

unsafe fn write_if_wanted(place: *mut u64, value: u64) {
    if !place.is_null() {
        // SAFETY: the caller's pointer is valid if it is not null.
        unsafe { place.write(value) };
    }
}
