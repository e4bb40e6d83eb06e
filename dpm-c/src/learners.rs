//! Starting ShadowQ, with or without its forecast.
//!
//! It links its optional code only where the compiler cannot rule out the need for it. So each way to
//! start it has eight variants, each of which refuses what it has no code for, and `learners.h` has
//! the C compiler choose among them.

use crate::config::dpm_config;
use crate::goal::dpm_goal_kind::DPM_GOAL_PRICE;
use crate::init::{init, members};
use crate::start::{check, dpm_setup, run_once, start};
use crate::status::dpm_error;
use crate::status::dpm_status::{self, DPM_ERROR_CONFIG};
use crate::storage::*;
use dpm_rl::ShadowQ;
use dpm_traits::{ConfigError, Device, Target};

// The bits of a variant's number, as in `dpm_private_needs`.
const SEVERAL_STATES: u8 = 1;
const QUIRKS: u8 = 2;
const ANY_GOAL: u8 = 4;
const ALL: u8 = SEVERAL_STATES | QUIRKS | ANY_GOAL;

#[inline(always)] // The caller's optimiser must see what has been ruled out.
fn suits(variant: u8, device: &Device, is_price: bool) -> bool {
    (variant & SEVERAL_STATES != 0 || device.deepest() == 0)
        && (variant & QUIRKS != 0 || device.is_ideal())
        && (variant & ANY_GOAL != 0 || is_price)
}

// These two are macros because `$new` must be inlined, which cannot be asked of a function passed in.

macro_rules! start_learner {
    ($new:path, $variant:expr, $manager:ident, $policy:ident, $setup:ident, $now_us:ident) => {
        dpm_status::of(|| {
            let (setup, device) = check($manager, $policy.cast(), $setup)?;
            run_once();
            if !suits($variant, device, setup.target.kind == DPM_GOAL_PRICE as u32) {
                return Err(DPM_ERROR_CONFIG);
            }
            let goal = setup.target.check().or(Err(DPM_ERROR_CONFIG))?;
            start(
                $manager,
                $policy,
                $new(device, goal),
                setup,
                device,
                $now_us,
            )
        })
    };
}

macro_rules! init_learner {
    ($new:path, $variant:expr, $storage:ident, $config:ident, $now_us:ident, $why:ident) => {
        init(
            members!($storage),
            $config,
            $now_us,
            $why,
            |config, device| {
                let goal = config.goal.check()?;
                if !suits($variant, device, matches!(goal.target(), Target::Price(_))) {
                    return Err(ConfigError::new("dpm.h", "is not this library's header"));
                }
                Ok($new(device, goal))
            },
        )
    };
}

/// Starts the default learner, with the device idle. It pursues any target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_shadow_q(
    manager: *mut dpm_manager,
    policy: *mut dpm_shadow_q_policy,
    setup: *const dpm_setup,
    now_us: u64,
) -> dpm_status {
    unsafe { start_learner!(ShadowQ::new, ALL, manager, policy, setup, now_us) }
}

/// Starts `shadow-q-forecast`, with the device idle; see dpm_init_forecast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_start_forecast(
    manager: *mut dpm_manager,
    policy: *mut dpm_forecast_policy,
    setup: *const dpm_setup,
    now_us: u64,
) -> dpm_status {
    unsafe { start_learner!(ShadowQ::forecasting, ALL, manager, policy, setup, now_us) }
}

/// Starts the default learner, with the device idle. It pursues any goal. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_init_shadow_q(
    storage: *mut dpm_shadow_q,
    config: *const dpm_config,
    now_us: u64,
    why: *mut dpm_error,
) -> dpm_status {
    unsafe { init_learner!(ShadowQ::new, ALL, storage, config, now_us, why) }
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
    unsafe { init_learner!(ShadowQ::forecasting, ALL, storage, config, now_us, why) }
}

macro_rules! variants {
    ($name:literal, $new:path, $policy:ty, $storage:ty; $($variant:literal)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("dpm_private_start_", $name, "_", $variant))]
            unsafe extern "C" fn from_constants(
                manager: *mut dpm_manager,
                policy: *mut $policy,
                setup: *const dpm_setup,
                now_us: u64,
            ) -> dpm_status {
                unsafe { start_learner!($new, $variant, manager, policy, setup, now_us) }
            }

            #[unsafe(export_name = concat!("dpm_private_init_", $name, "_", $variant))]
            unsafe extern "C" fn from_config(
                storage: *mut $storage,
                config: *const dpm_config,
                now_us: u64,
                why: *mut dpm_error,
            ) -> dpm_status {
                unsafe { init_learner!($new, $variant, storage, config, now_us, why) }
            }
        };
    )*};
}

variants!("shadow_q", ShadowQ::new, dpm_shadow_q_policy, dpm_shadow_q; 0 1 2 3 4 5 6 7);
variants!("forecast", ShadowQ::forecasting, dpm_forecast_policy, dpm_forecast; 0 1 2 3 4 5 6 7);
