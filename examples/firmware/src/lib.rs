//! What the images share: a link to the host, a stand-in for the camera's board, and meters.
#![no_std]

pub mod by_hand;
pub mod host;
pub mod masking;
pub mod meter;
pub mod replay;
pub mod waker;

/// What an image is built to measure: the value of `DPM_POLICY` at build time.
#[macro_export]
macro_rules! row {
    () => {
        match option_env!("DPM_POLICY") {
            Some(name) => name.as_bytes(),
            None => b"",
        }
    };
}

/// Defines a panic handler that calls a function which does not exist. The image then links only if
/// the optimiser has proved that nothing in it can panic.
#[macro_export]
macro_rules! forbid_panics {
    () => {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            unsafe extern "C" {
                safe fn a_panic_is_reachable() -> !;
            }
            a_panic_is_reachable()
        }
    };
}
