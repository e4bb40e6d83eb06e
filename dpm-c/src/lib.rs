//! Dynamic power management for C firmware: a static library, with no heap and no global state,
//! that decides when a part sleeps and wakes. For Rust firmware, use `dpm-rl` instead.
//!
//! This crate is not a dependency to add with cargo. Put its folder in your project, and let CMake
//! build it for your toolchain:
//!
//! ```cmake
//! add_subdirectory(dpm-c)
//! target_link_libraries(firmware PRIVATE dpm::dpm)
//! ```
//!
//! Under FreeRTOS, link `dpm::freertos` instead; `freertos/dpm_freertos.h` says how to start it.
//!
//! Print your part as a header, with the command from `dpm-sim`: here,
//! `dpm devices --c nrf9160 > nrf9160.h`. Then wrap each use of it in `dpm_get` and `dpm_put`:
//!
//! ```c
#![doc = include_str!("../examples/get_and_put.c")]
//! ```
//!
//! `include/dpm.h`, which is generated from these sources, documents each function. The crate has no
//! features, since the linker keeps only the policies and functions that you use.
#![cfg_attr(target_os = "none", no_std)]
// The names are those of the header, whose first lines state what every pointer must satisfy.
#![allow(
    non_camel_case_types,
    non_upper_case_globals,
    clippy::missing_safety_doc
)]

mod access;
mod board;
mod budget;
mod clock;
mod config;
mod constant;
mod demand;
mod driver;
mod events;
mod gate;
mod goal;
mod inbox;
mod init;
mod instance;
mod managed;
mod orders;
mod policy;
mod port;
mod queries;
mod rail;
mod running;
mod saving;
mod session;
mod settings;
mod shared;
mod start;
mod status;
mod storage;

/// No panic is reachable, so an optimised library does not refer to `abort` at all.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
