//! dpm under other people's unchanged drivers. Run it with `cargo test -p drop-in`.
//!
//! Each module but [`simulated`] is what firmware would contain.

pub mod blocking_flash;
pub mod devices;
pub mod flash;
pub mod lora;
pub mod sensors;
pub mod simulated;
