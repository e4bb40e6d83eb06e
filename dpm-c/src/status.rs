//! Results, as C sees them.

use core::ffi::c_char;
use dpm_runtime::RestartError;
use dpm_runtime::sans_io::Refusal;
use dpm_status::*;
use dpm_traits::snapshot::SnapshotError;
use dpm_traits::{ConfigError, LockError, QueueFull};

/// The result of a call. After an error the manager is as it was, but for a lost request or a failed
/// resume, which it counts.
#[derive(Clone, Copy, PartialEq)]
#[repr(i32)]
pub enum dpm_status {
    /// Success.
    DPM_OK = 0,
    /// A pointer or a required callback is null, or a number such as a lock's reason is out of range.
    DPM_ERROR_ARGUMENT = -1,
    /// The storage has not been initialised, or has been moved.
    DPM_ERROR_UNINITIALISED = -2,
    /// This call interrupted another on the same board, or was made by an interrupt or a callback that
    /// may not make it.
    DPM_ERROR_BUSY = -3,
    /// A figure makes no sense, or the policy cannot pursue the goal. A dpm_error says which.
    DPM_ERROR_CONFIG = -4,
    /// Do not queue the request. It is counted as lost.
    DPM_ERROR_QUEUE_FULL = -5,
    /// No lock is held for that reason, or at that depth.
    DPM_ERROR_LOCK_NOT_HELD = -6,
    /// 255 locks are already held for that reason.
    DPM_ERROR_TOO_MANY_LOCKS = -7,
    /// The snapshot does not fit in the buffer.
    DPM_ERROR_BUFFER_TOO_SMALL = -8,
    /// The bytes do not begin as a snapshot does. Erased flash gives this.
    DPM_ERROR_NOT_A_SNAPSHOT = -9,
    /// The snapshot is in a format that this release cannot read.
    DPM_ERROR_SNAPSHOT_VERSION = -10,
    /// The snapshot is cut short.
    DPM_ERROR_SNAPSHOT_TRUNCATED = -11,
    /// The snapshot's checksum does not match.
    DPM_ERROR_SNAPSHOT_CORRUPT = -12,
    /// The snapshot was saved for a device with other figures.
    DPM_ERROR_OTHER_DEVICE = -13,
    /// The snapshot was saved by another policy.
    DPM_ERROR_OTHER_POLICY = -14,
    /// The dpm_device_constant is not as it was printed. Print it again from its device file.
    DPM_ERROR_CONSTANT = -15,
    /// The resume has failed or timed out. The dpm_info has what it returned.
    DPM_ERROR_RESUME = -16,
    /// There have been as many puts as gets already.
    DPM_ERROR_UNBALANCED = -17,
    /// The manager, or its rail, needs dpm_attach or dpm_board_add first.
    DPM_ERROR_NOT_ATTACHED = -18,
    /// This function cannot be used after dpm_attach or dpm_board_add.
    DPM_ERROR_ATTACHED = -19,
    /// That waiter is not waiting.
    DPM_ERROR_NOT_WAITING = -20,
    /// The part is held, locked or waited for; or the policy's memory is another manager's.
    DPM_ERROR_IN_USE = -21,
    /// The `snapshots` of the manager's dpm_setup was null, or that of another policy.
    DPM_ERROR_NO_SNAPSHOT_CODE = -22,
    /// The request was optional, and has been skipped. Nothing was woken for it.
    DPM_ERROR_SKIPPED = -23,
    /// The part needs a wake, and wakes are forbidden.
    DPM_ERROR_FORBIDDEN = -24,
    /// A rail above the part did not wake. That rail's dpm_info says why.
    DPM_ERROR_RAIL = -25,
    /// The suspend has failed. The dpm_info has what it returned.
    DPM_ERROR_SUSPEND = -26,
    /// A port could not make its task or its mutex.
    #[expect(dead_code, reason = "the ports are in C")]
    DPM_ERROR_NO_MEMORY = -27,
}

impl dpm_status {
    pub(crate) fn of(call: impl FnOnce() -> Result<(), Self>) -> Self {
        call().err().unwrap_or(DPM_OK)
    }

    pub(crate) fn into_result(self) -> Result<(), Self> {
        if self == DPM_OK { Ok(()) } else { Err(self) }
    }
}

impl From<QueueFull> for dpm_status {
    fn from(_: QueueFull) -> Self {
        DPM_ERROR_QUEUE_FULL
    }
}

impl From<ConfigError> for dpm_status {
    fn from(_: ConfigError) -> Self {
        DPM_ERROR_CONFIG
    }
}

impl From<Refusal> for dpm_status {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Failed | Refusal::TimedOut => DPM_ERROR_RESUME,
            Refusal::Rail => DPM_ERROR_RAIL,
            Refusal::Forbidden => DPM_ERROR_FORBIDDEN,
        }
    }
}

impl From<RestartError> for dpm_status {
    fn from(error: RestartError) -> Self {
        match error {
            RestartError::InUse => DPM_ERROR_IN_USE,
            RestartError::Snapshot(error) => error.into(),
        }
    }
}

impl From<LockError> for dpm_status {
    fn from(error: LockError) -> Self {
        match error {
            LockError::NotHeld => DPM_ERROR_LOCK_NOT_HELD,
            LockError::TooMany => DPM_ERROR_TOO_MANY_LOCKS,
        }
    }
}

impl From<SnapshotError> for dpm_status {
    fn from(error: SnapshotError) -> Self {
        match error {
            SnapshotError::NotASnapshot => DPM_ERROR_NOT_A_SNAPSHOT,
            SnapshotError::Version(_) => DPM_ERROR_SNAPSHOT_VERSION,
            SnapshotError::Truncated => DPM_ERROR_SNAPSHOT_TRUNCATED,
            SnapshotError::OtherDevice => DPM_ERROR_OTHER_DEVICE,
            SnapshotError::OtherPolicy => DPM_ERROR_OTHER_POLICY,
            _ => DPM_ERROR_SNAPSHOT_CORRUPT,
        }
    }
}

/// What is wrong with a configuration. It is written only with DPM_ERROR_CONFIG.
#[repr(C)]
pub struct dpm_error {
    /// The field and its problem, such as "weight must be from 0 to 1". It ends with a NUL.
    pub message: [c_char; 127],
    /// The sleep state that the field belongs to, or -1.
    pub depth: i8,
}

/// Describes `error` in `why`, unless that is null.
pub(crate) unsafe fn explain(error: ConfigError, why: *mut dpm_error) -> dpm_status {
    if !why.is_null() {
        let mut message = [0; 127];
        let [text @ .., _nul] = &mut message;
        let bytes = error
            .field()
            .bytes()
            .chain([b' '])
            .chain(error.problem().bytes());
        text.iter_mut()
            .zip(bytes)
            .for_each(|(to, byte)| *to = byte as c_char);
        let depth = error.depth().map_or(-1, u8::cast_signed);
        // SAFETY: the caller's pointer is valid if it is not null.
        unsafe { why.write(dpm_error { message, depth }) };
    }
    DPM_ERROR_CONFIG
}

/// Room for a result, which may be uninitialised.
pub(crate) unsafe fn output<'a, T>(
    place: *mut T,
) -> Result<&'a mut core::mem::MaybeUninit<T>, dpm_status> {
    // SAFETY: the caller's pointer is valid if it is not null.
    unsafe { place.cast::<core::mem::MaybeUninit<T>>().as_mut() }.ok_or(DPM_ERROR_ARGUMENT)
}

pub(crate) unsafe fn input<'a, T>(value: *const T) -> Result<&'a T, dpm_status> {
    // SAFETY: the caller's pointer is valid if it is not null.
    unsafe { value.as_ref() }.ok_or(DPM_ERROR_ARGUMENT)
}

/// `count` values at `start`, which may be null if there are none.
pub(crate) unsafe fn inputs<'a, T>(start: *const T, count: usize) -> Result<&'a [T], dpm_status> {
    match start.is_null() {
        true if count == 0 => Ok(&[]),
        true => Err(DPM_ERROR_ARGUMENT),
        // SAFETY: the caller's pointer is valid for that many.
        false => Ok(unsafe { core::slice::from_raw_parts(start, count) }),
    }
}
