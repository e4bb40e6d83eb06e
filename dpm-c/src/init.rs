//! Starting a manager from a configuration that is read at run time.

use crate::config::dpm_config;
use crate::instance::Instance;
use crate::policy::{AnyPolicy, Forecasting, Offered, oltp};
use crate::status::{dpm_error, dpm_status, explain, input};
use crate::storage::*;
use dpm_policies::{AdaptiveTimeout, FixedTimeout};
use dpm_rl::ShadowQ;
use dpm_traits::{ConfigError, Device, Duration, Instant};

const _: Fits = [(); shortfall::<Device, dpm_device_copy>()];

/// The layout of each kind of storage.
#[repr(C)]
struct Whole<P: Offered> {
    manager: dpm_manager,
    policy: P::Storage,
    device: dpm_device_copy,
}

/// Starts the default learner, with the device idle. It pursues any goal. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_init_shadow_q(
    storage: *mut dpm_shadow_q,
    config: *const dpm_config,
    now_us: u64,
    why: *mut dpm_error,
) -> dpm_status {
    let make = |it: &dpm_config, device: &_| Ok(ShadowQ::new(device, it.goal.check()?));
    unsafe { init(storage.cast(), config, now_us, why, make) }
}

/// Starts `shadow-q-forecast`, with the device idle: the default learner, which also forecasts work
/// that comes on timers. Name each request's source if you can. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_init_forecast(
    storage: *mut dpm_forecast,
    config: *const dpm_config,
    now_us: u64,
    why: *mut dpm_error,
) -> dpm_status {
    let make = |it: &dpm_config, device: &_| Ok(ShadowQ::forecasting(device, it.goal.check()?));
    unsafe { init::<Forecasting>(storage.cast(), config, now_us, why, make) }
}

/// Starts a manager that sleeps after `timeout_us` idle, with the device idle. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_init_timeout(
    storage: *mut dpm_timeout,
    config: *const dpm_config,
    timeout_us: u64,
    now_us: u64,
    why: *mut dpm_error,
) -> dpm_status {
    let timeout = FixedTimeout::new(Duration::from_micros(timeout_us));
    unsafe { init(storage.cast(), config, now_us, why, |_, _| Ok(timeout)) }
}

/// Starts `adaptive-timeout`, with the device idle. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_init_adaptive_timeout(
    storage: *mut dpm_timeout,
    config: *const dpm_config,
    now_us: u64,
    why: *mut dpm_error,
) -> dpm_status {
    let make = |_: &_, device: &_| Ok(AdaptiveTimeout::new(device));
    unsafe { init(storage.cast(), config, now_us, why, make) }
}

/// Starts `oltp`, with the device idle. It pursues a price or a weight, and needs a hold to work
/// as the paper has it. `seed` is that of `dpm run --seed`. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_init_oltp(
    storage: *mut dpm_oltp,
    config: *const dpm_config,
    seed: u64,
    now_us: u64,
    why: *mut dpm_error,
) -> dpm_status {
    let make = |it: &dpm_config, device: &_| oltp(device, it.goal.check()?, seed);
    unsafe { init(storage.cast(), config, now_us, why, make) }
}

unsafe fn init<P: Offered>(
    storage: *mut Whole<P>,
    config: *const dpm_config,
    now_us: u64,
    why: *mut dpm_error,
    make: impl FnOnce(&dpm_config, &Device) -> Result<P, ConfigError>,
) -> dpm_status {
    // SAFETY: each pointer is valid if it is not null, and the storage outlives the manager.
    dpm_status::of(|| unsafe {
        let instance = Instance::at(storage.cast())?;
        instance.check_free()?;
        let (config, now) = (input(config)?, Instant::from_micros(now_us));
        let device = config.device.check().map_err(|error| explain(error, why))?;
        let make = || make(config, &device).map_err(|error| explain(error, why));
        // Nothing here tells whether the firmware will save, so the policy's code for that is linked.
        let place = &raw mut (*storage).policy;
        let policy = AnyPolicy::new(place, storage.cast(), make, Some(P::SNAPSHOTS))?;
        let copy = (&raw mut (*storage).device).cast::<Device>();
        copy.write(device);
        instance.install(&*copy, policy, now);
        instance.report(|manager| {
            config.limits.apply(manager, now);
            Ok(())
        })
    })
}
