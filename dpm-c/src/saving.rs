//! Snapshots. They are the same bytes as those of Rust firmware.

use crate::access::{Entered, call, enter, report};
use crate::instance::Outcome;
use crate::policy::Manager;
use crate::status::dpm_status::{self, *};
use crate::status::{inputs, output};
use crate::storage::dpm_manager;
use core::ffi::c_void;
use core::slice;
use dpm_traits::snapshot::BufferTooSmall;

/// Writes a snapshot into `buffer`, and its length into `length`; with DPM_ERROR_BUFFER_TOO_SMALL,
/// the length that it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_save(
    manager: *mut dpm_manager,
    buffer: *mut c_void,
    capacity: usize,
    length: *mut usize,
) -> dpm_status {
    unsafe {
        call(manager, 0, |m, _| {
            check(m, buffer)?;
            write_snapshot(buffer, capacity, length, |bytes| m.save(bytes))
        })
    }
}

pub(crate) unsafe fn write_snapshot(
    buffer: *mut c_void,
    capacity: usize,
    length: *mut usize,
    save: impl FnOnce(&mut [u8]) -> Result<&[u8], BufferTooSmall>,
) -> Outcome {
    if buffer.is_null() {
        return Err(DPM_ERROR_ARGUMENT);
    }
    // SAFETY: each pointer is valid if it is not null.
    unsafe {
        let length = output(length)?;
        // A slice must be initialised, and C's buffer need not be.
        buffer.write_bytes(0, capacity);
        let saved = save(slice::from_raw_parts_mut(buffer.cast(), capacity));
        length.write(saved.map_or_else(|error| error.needed, <[u8]>::len));
        saved.map(drop).or(Err(DPM_ERROR_BUFFER_TOO_SMALL))
    }
}

/// Carries on exactly where a snapshot was saved, with its pending requests, locks and deadlines.
/// Start the manager first: its goal and limits stay. Bytes after the snapshot are ignored.
///
/// Any dpm_attach comes after this, and counts the pending requests as lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_resume(
    manager: *mut dpm_manager,
    now_us: u64,
    snapshot: *const c_void,
    length: usize,
) -> dpm_status {
    unsafe {
        report(manager, now_us, |m, now| {
            check(m, snapshot)?;
            Ok(m.resume(now, inputs(snapshot.cast(), length)?)?)
        })
    }
}

/// As dpm_resume, but takes only the learning and the totals: the device is idle, with no request,
/// no lock and an empty cycle budget. Use it after a reset, when the snapshot may be hours old.
///
/// After dpm_attach, the part stays awake or asleep as it is, and must not be in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_restart(
    manager: *mut dpm_manager,
    now_us: u64,
    snapshot: *const c_void,
    length: usize,
) -> dpm_status {
    unsafe {
        enter(manager, now_us, &mut |mut entered, now| {
            check(entered.manager(now), snapshot)?;
            let snapshot = inputs(snapshot.cast(), length)?;
            match entered {
                Entered::Polled(m) => Ok(m.restart(now, snapshot)?),
                Entered::Attached(shared, _) => Ok(shared.part.restart(now, snapshot)?),
            }
        })
    }
}

fn check(manager: &Manager, bytes: *const c_void) -> Result<(), dpm_status> {
    if bytes.is_null() {
        return Err(DPM_ERROR_ARGUMENT);
    }
    (manager.policy().can_persist().then_some(())).ok_or(DPM_ERROR_NO_SNAPSHOT_CODE)
}
