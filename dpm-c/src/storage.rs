//! The memory that the caller provides. The code that fills it checks each size as it compiles.
//! Nothing in it is more aligned than a `u64` or a pointer.

use core::ffi::c_void;

/// A buffer of this size holds any snapshot of `shadow-q`.
pub const DPM_SHADOW_Q_SNAPSHOT_BYTES: usize = 1408;
/// A buffer of this size holds any snapshot of `shadow-q-forecast`.
pub const DPM_FORECAST_SNAPSHOT_BYTES: usize = 2368;
/// A buffer of this size holds any snapshot of a timeout, fixed or adaptive.
pub const DPM_TIMEOUT_SNAPSHOT_BYTES: usize = 672;
/// A buffer of this size holds any snapshot of `oltp`.
pub const DPM_OLTP_SNAPSHOT_BYTES: usize = 3200;

/// The power manager of one part. Nearly every function takes its address.
#[repr(C)]
pub struct dpm_manager {
    /// Private.
    pub opaque: [u64; 98],
    /// Private.
    pub pointers: [*mut c_void; 13],
}

/// What `shadow-q` learns.
#[repr(C)]
pub struct dpm_shadow_q_policy {
    /// Private.
    pub opaque: [u64; 98],
}

/// What `shadow-q-forecast` learns.
#[repr(C)]
pub struct dpm_forecast_policy {
    /// Private.
    pub opaque: [u64; 208],
}

/// A fixed or an adaptive timeout.
#[repr(C)]
pub struct dpm_timeout_policy {
    /// Private.
    pub opaque: [u64; 8],
}

/// What `oltp` and its network learn.
#[repr(C)]
pub struct dpm_oltp_policy {
    /// Private.
    pub opaque: [u64; 320],
}

/// A device that was described at run time.
#[repr(C)]
pub struct dpm_device_copy {
    /// Private.
    pub opaque: [u64; 83],
}

/// All the memory for dpm_init_shadow_q.
#[repr(C)]
pub struct dpm_shadow_q {
    /// What the other functions take.
    pub manager: dpm_manager,
    /// Private.
    pub policy: dpm_shadow_q_policy,
    /// Private.
    pub device: dpm_device_copy,
}

/// All the memory for dpm_init_forecast.
#[repr(C)]
pub struct dpm_forecast {
    /// What the other functions take.
    pub manager: dpm_manager,
    /// Private.
    pub policy: dpm_forecast_policy,
    /// Private.
    pub device: dpm_device_copy,
}

/// All the memory for dpm_init_timeout or dpm_init_adaptive_timeout.
#[repr(C)]
pub struct dpm_timeout {
    /// What the other functions take.
    pub manager: dpm_manager,
    /// Private.
    pub policy: dpm_timeout_policy,
    /// Private.
    pub device: dpm_device_copy,
}

/// All the memory for dpm_init_oltp.
#[repr(C)]
pub struct dpm_oltp {
    /// What the other functions take.
    pub manager: dpm_manager,
    /// Private.
    pub policy: dpm_oltp_policy,
    /// Private.
    pub device: dpm_device_copy,
}
