//! Starting a manager from constants, with no floating point.

use crate::constant::dpm_device_constant;
use crate::goal::dpm_target;
use crate::instance::install;
use crate::policy::{AnyPolicy, Offered, dpm_snapshot_code, oltp};
use crate::status::dpm_status::{self, *};
use crate::status::input;
use crate::storage::*;
use dpm_policies::{AdaptiveTimeout, FixedTimeout};
use dpm_traits::{Device, Duration, Instant, Limits};

/// What a dpm_start_* function makes a manager from. Declare it `static const`, so that only the
/// code that it calls for is linked. For limits other than the hold, call dpm_set_limits.
#[repr(C)]
pub struct dpm_setup {
    /// The managed part, from `dpm devices --c`. The manager keeps this pointer.
    pub device: *const dpm_device_constant,
    /// What is wanted. The two timeout policies do not read it.
    pub target: dpm_target,
    /// As in dpm_limits.
    pub hold_us: u64,
    /// For dpm_save, dpm_resume and dpm_restart: the code for this policy, such as
    /// `&dpm_shadow_q_snapshots`. Null links none.
    pub snapshots: *const dpm_snapshot_code,
}

/// Starts a manager that sleeps after `timeout_us` idle, with the device idle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_timeout(
    manager: *mut dpm_manager,
    policy: *mut dpm_timeout_policy,
    setup: *const dpm_setup,
    timeout_us: u64,
    now_us: u64,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let (setup, device) = check(manager, policy.cast(), setup)?;
        let timeout = FixedTimeout::new(Duration::from_micros(timeout_us));
        start(manager, policy, timeout, setup, device, now_us)
    })
}

/// Starts `adaptive-timeout`, with the device idle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_adaptive_timeout(
    manager: *mut dpm_manager,
    policy: *mut dpm_timeout_policy,
    setup: *const dpm_setup,
    now_us: u64,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let (setup, device) = check(manager, policy.cast(), setup)?;
        let timeout = AdaptiveTimeout::new(device);
        start(manager, policy, timeout, setup, device, now_us)
    })
}

/// Starts `oltp`, with the device idle; see dpm_init_oltp. This policy itself uses floating point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_oltp(
    manager: *mut dpm_manager,
    policy: *mut dpm_oltp_policy,
    setup: *const dpm_setup,
    seed: u64,
    now_us: u64,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let (setup, device) = check(manager, policy.cast(), setup)?;
        run_once();
        let goal = setup.target.check().or(Err(DPM_ERROR_CONFIG))?;
        let learner = oltp(device, goal, seed).or(Err(DPM_ERROR_CONFIG))?;
        start(manager, policy, learner, setup, device, now_us)
    })
}

#[inline(always)]
pub(crate) unsafe fn check<'a>(
    manager: *mut dpm_manager,
    room: *mut (),
    setup: *const dpm_setup,
) -> Result<(&'a dpm_setup, &'static Device), dpm_status> {
    if manager.is_null() || room.is_null() {
        return Err(DPM_ERROR_ARGUMENT);
    }
    // SAFETY: each pointer is valid if it is not null, and the device outlives the manager.
    unsafe {
        let setup = input(setup)?;
        Ok((setup, input(setup.device)?.check()?))
    }
}

#[inline(always)] // Builds the policy in place.
pub(crate) unsafe fn start<P: Offered>(
    manager: *mut dpm_manager,
    room: *mut P::Room,
    policy: P,
    setup: &dpm_setup,
    device: &'static Device,
    now_us: u64,
) -> Result<(), dpm_status> {
    let now = Instant::from_micros(now_us);
    let limits = Limits::new().with_hold(Duration::from_micros(setup.hold_us));
    // SAFETY: the pointers have been checked, and the memory is the caller's to give.
    unsafe {
        let policy = AnyPolicy::new(room, policy, setup.snapshots.as_ref());
        (*install(manager, policy, device, now)).set_limits(now, limits);
    }
    Ok(())
}

/// Marks a path as cold, so that the compiler calls what it would otherwise copy in. That saves
/// each learner a kilobyte.
#[cold]
#[inline(never)]
pub(crate) fn run_once() {
    core::hint::black_box(());
}
