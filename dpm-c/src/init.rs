//! Starting a manager from a configuration that is read at run time.

use crate::config::dpm_config;
use crate::instance::install;
use crate::policy::{AnyPolicy, Offered, oltp};
use crate::status::dpm_status::{self, *};
use crate::status::{dpm_error, explain, input};
use crate::storage::*;
use dpm_policies::{AdaptiveTimeout, FixedTimeout};
use dpm_traits::{ConfigError, Device, Duration, Instant};

const _: () = assert!(size_of::<Device>() <= size_of::<dpm_device_copy>());

/// The addresses of the three members that each kind of storage has, if it is not null.
macro_rules! members {
    ($storage:expr) => {
        (!$storage.is_null()).then(|| {
            (
                &raw mut (*$storage).manager,
                &raw mut (*$storage).policy,
                &raw mut (*$storage).device,
            )
        })
    };
}
pub(crate) use members;

/// Starts a manager that sleeps after `timeout_us` idle, with the device idle. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_init_timeout(
    storage: *mut dpm_timeout,
    config: *const dpm_config,
    timeout_us: u64,
    now_us: u64,
    why: *mut dpm_error,
) -> dpm_status {
    unsafe {
        init(members!(storage), config, now_us, why, |_, _| {
            Ok(FixedTimeout::new(Duration::from_micros(timeout_us)))
        })
    }
}

/// Starts `adaptive-timeout`, with the device idle. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_init_adaptive_timeout(
    storage: *mut dpm_timeout,
    config: *const dpm_config,
    now_us: u64,
    why: *mut dpm_error,
) -> dpm_status {
    unsafe {
        init(members!(storage), config, now_us, why, |_, device| {
            Ok(AdaptiveTimeout::new(device))
        })
    }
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
    unsafe {
        init(members!(storage), config, now_us, why, |config, device| {
            oltp(device, config.goal.check()?, seed)
        })
    }
}

#[inline(always)]
pub(crate) unsafe fn init<P: Offered>(
    members: Option<(*mut dpm_manager, *mut P::Room, *mut dpm_device_copy)>,
    config: *const dpm_config,
    now_us: u64,
    why: *mut dpm_error,
    make: impl FnOnce(&dpm_config, &Device) -> Result<P, ConfigError>,
) -> dpm_status {
    // SAFETY: each pointer is valid if it is not null, and the storage outlives the manager.
    dpm_status::of(|| unsafe {
        let (manager, room, device_room) = members.ok_or(DPM_ERROR_ARGUMENT)?;
        let (config, now) = (input(config)?, Instant::from_micros(now_us));
        let device = config.device.check().map_err(|error| explain(error, why))?;
        let policy = make(config, &device).map_err(|error| explain(error, why))?;
        let copy = device_room.cast::<Device>();
        copy.write(device);
        // Nothing here tells whether the firmware will save, so the policy's code for that is linked.
        let policy = AnyPolicy::new(room, policy, Some(P::SNAPSHOTS));
        config
            .limits
            .apply(&mut *install(manager, policy, &*copy, now), now);
        Ok(())
    })
}
