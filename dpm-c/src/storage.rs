//! The memory that the caller provides. The code that fills it checks each size as it compiles.

use core::ffi::c_void;

/// An array whose length is a shortfall in bytes has this type, or else the compiler prints that length.
pub(crate) type Fits = [(); 0];

pub(crate) const fn shortfall<T, Storage>() -> usize {
    assert!(align_of::<T>() <= align_of::<Storage>());
    size_of::<T>().saturating_sub(size_of::<Storage>())
}

/// As [`shortfall`], for a `T` that is placed by [`aligned`].
pub(crate) const fn aligned_shortfall<T, Storage>() -> usize {
    let padding = align_of::<T>().saturating_sub(align_of::<Storage>());
    (size_of::<T>() + padding).saturating_sub(size_of::<Storage>())
}

/// The first place in `storage` that suits a `T`. On a host, an `i128` is more aligned than any type of C99.
pub(crate) fn aligned<T, Storage>(storage: *mut Storage) -> *mut T {
    let padding =
        storage.addr().wrapping_neg() & (align_of::<T>() - 1) & !(align_of::<Storage>() - 1);
    storage.wrapping_byte_add(padding).cast()
}

/// A buffer of this size holds any snapshot of `shadow-q`.
pub const DPM_SHADOW_Q_SNAPSHOT_BYTES: usize = 1472;
/// A buffer of this size holds any snapshot of `shadow-q-forecast`.
pub const DPM_FORECAST_SNAPSHOT_BYTES: usize = 2240;
/// A buffer of this size holds any snapshot of a timeout, fixed or adaptive.
pub const DPM_TIMEOUT_SNAPSHOT_BYTES: usize = 640;
/// A buffer of this size holds any snapshot of `oltp`.
pub const DPM_OLTP_SNAPSHOT_BYTES: usize = 3072;
/// A buffer of this size holds any snapshot of a budget.
pub const DPM_BUDGET_SNAPSHOT_BYTES: usize = 192;

/// How many callers can wait for a part that is given no places.
pub const DPM_MAX_WAITERS: usize = 4;

/// The memory for one caller that waits.
#[repr(C)]
pub struct dpm_place {
    opaque: [u64; 5],
    pointers: [*mut c_void; 2],
}

/// Parts that share a clock, a mutex and an alarm, and can power each other.
#[repr(C)]
pub struct dpm_board {
    opaque: [u64; 9],
    pointers: [*mut c_void; 14],
}

/// One goal for all the parts of a board.
#[repr(C)]
pub struct dpm_budget {
    opaque: [u64; 36],
}

/// The power manager of one part. Nearly every function takes its address.
#[repr(C)]
pub struct dpm_manager {
    opaque: [u64; 132],
    pointers: [*mut c_void; 42],
}

/// What `shadow-q` learns.
#[repr(C)]
pub struct dpm_shadow_q_policy {
    opaque: [u64; 112],
}

/// What `shadow-q-forecast` learns.
#[repr(C)]
pub struct dpm_forecast_policy {
    opaque: [u64; 210],
}

/// A fixed or an adaptive timeout.
#[repr(C)]
pub struct dpm_timeout_policy {
    opaque: [u64; 10],
}

/// What `oltp` and its network learn.
#[repr(C)]
pub struct dpm_oltp_policy {
    opaque: [u64; 308],
}

/// A device that was described at run time.
#[repr(C)]
pub struct dpm_device_copy {
    opaque: [u64; 83],
}

/// All the memory for dpm_init_shadow_q.
#[repr(C)]
pub struct dpm_shadow_q {
    /// What the other functions take.
    pub manager: dpm_manager,
    policy: dpm_shadow_q_policy,
    device: dpm_device_copy,
}

/// All the memory for dpm_init_forecast.
#[repr(C)]
pub struct dpm_forecast {
    /// What the other functions take.
    pub manager: dpm_manager,
    policy: dpm_forecast_policy,
    device: dpm_device_copy,
}

/// All the memory for dpm_init_timeout or dpm_init_adaptive_timeout.
#[repr(C)]
pub struct dpm_timeout {
    /// What the other functions take.
    pub manager: dpm_manager,
    policy: dpm_timeout_policy,
    device: dpm_device_copy,
}

/// All the memory for dpm_init_oltp.
#[repr(C)]
pub struct dpm_oltp {
    /// What the other functions take.
    pub manager: dpm_manager,
    policy: dpm_oltp_policy,
    device: dpm_device_copy,
}
