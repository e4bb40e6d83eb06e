//! Replays a trace through the `Managed` that `DPM_POLICY` names at build time, and times each call.
//! Without that variable it is the same firmware with no `Managed`: the baseline for flash and RAM.
#![no_std]
#![no_main]

mod asynch;
mod blocking;
mod board;
mod replay;

use dpm_firmware::host;
use dpm_firmware::masking::Plain;

critical_section::set_impl!(Plain);

const KIND: &[u8] = dpm_firmware::row!();
const IS_ASYNC: bool = matches!(KIND, b"managed-async-timeout:10");

#[cortex_m_rt::entry]
fn main() -> ! {
    match KIND {
        b"" => replay::measure(&mut replay::Absent, 0),
        b"managed-timeout:10" => blocking::measure(),
        b"managed-shadow-q" => blocking::measure_shadow_q(),
        _ if IS_ASYNC => asynch::measure(),
        _ => host::exit(false),
    }
    host::exit(true)
}

/// As `forbid_panics!`, except in the async image. The compiler adds a panic to every `async fn`, for
/// an executor that polls it after it has finished. The script checks that there is no other.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn a_panic_is_reachable() -> !;
    }
    if IS_ASYNC {
        host::exit(false)
    }
    a_panic_is_reachable()
}
