//! Starting a manager from constants.

use crate::constant::dpm_device_constant;
use crate::goal::dpm_target;
use crate::instance::Instance;
use crate::policy::{AnyPolicy, Forecasting, Offered, dpm_snapshot_code, oltp};
use crate::status::{dpm_status, input};
use crate::storage::*;
use dpm_policies::{AdaptiveTimeout, FixedTimeout};
use dpm_rl::ShadowQ;
use dpm_traits::{ConfigError, Device, Duration, Instant, Limits};

/// What a dpm_start_* function makes a manager from. For limits other than the hold, call
/// dpm_set_limits.
///
/// Each manager needs a policy's memory of its own. Memory that another manager has been started on
/// gives DPM_ERROR_IN_USE, until it is zeroed.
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

/// Starts the default learner, with the device idle. It pursues any target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_shadow_q(
    manager: *mut dpm_manager,
    policy: *mut dpm_shadow_q_policy,
    setup: *const dpm_setup,
    now_us: u64,
) -> dpm_status {
    let make = |device: &_, target: &dpm_target| Ok(ShadowQ::new(device, target.check()?));
    unsafe { start(manager, policy, setup, now_us, make) }
}

/// Starts `shadow-q-forecast`, with the device idle; see dpm_init_forecast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_forecast(
    manager: *mut dpm_manager,
    policy: *mut dpm_forecast_policy,
    setup: *const dpm_setup,
    now_us: u64,
) -> dpm_status {
    let make = |device: &_, target: &dpm_target| Ok(ShadowQ::forecasting(device, target.check()?));
    unsafe { start::<Forecasting>(manager, policy, setup, now_us, make) }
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
    let timeout = FixedTimeout::new(Duration::from_micros(timeout_us));
    unsafe { start(manager, policy, setup, now_us, |_, _| Ok(timeout)) }
}

/// Starts `adaptive-timeout`, with the device idle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_adaptive_timeout(
    manager: *mut dpm_manager,
    policy: *mut dpm_timeout_policy,
    setup: *const dpm_setup,
    now_us: u64,
) -> dpm_status {
    let make = |device: &_, _: &_| Ok(AdaptiveTimeout::new(device));
    unsafe { start(manager, policy, setup, now_us, make) }
}

/// Starts `oltp`, with the device idle; see dpm_init_oltp.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_oltp(
    manager: *mut dpm_manager,
    policy: *mut dpm_oltp_policy,
    setup: *const dpm_setup,
    seed: u64,
    now_us: u64,
) -> dpm_status {
    let make = |device: &_, target: &dpm_target| oltp(device, target.check()?, seed);
    unsafe { start(manager, policy, setup, now_us, make) }
}

unsafe fn start<P: Offered>(
    manager: *mut dpm_manager,
    storage: *mut P::Storage,
    setup: *const dpm_setup,
    now_us: u64,
    make: impl FnOnce(&Device, &dpm_target) -> Result<P, ConfigError>,
) -> dpm_status {
    // SAFETY: each pointer is valid if it is not null, and the device outlives the manager.
    dpm_status::of(|| unsafe {
        let (instance, setup) = (Instance::at(manager)?, input(setup)?);
        instance.check_free()?;
        let device = input(setup.device)?.check()?;
        let make = || Ok(make(device, &setup.target)?);
        let policy = AnyPolicy::new(storage, manager, make, setup.snapshots.as_ref())?;
        let now = Instant::from_micros(now_us);
        let limits = Limits::new().with_hold(Duration::from_micros(setup.hold_us));
        instance.install(device, policy, now);
        instance.report(|manager| {
            manager.set_limits(now, limits);
            Ok(())
        })
    })
}
