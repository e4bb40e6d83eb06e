//! Sharing between tasks, threads and interrupts. This is all the crate's unsafe code.
#![allow(unsafe_code)]

mod lender;
mod monitor;
mod mutex;
#[cfg_attr(
    any(target_os = "linux", target_os = "macos", windows),
    path = "desktop.rs"
)]
#[cfg_attr(
    not(any(target_os = "linux", target_os = "macos", windows)),
    path = "bare_metal.rs"
)]
pub mod platform;

pub use lender::{Lender, Loan};
pub use monitor::Monitor;
pub use mutex::{DefaultMutex, Mutex, NoopMutex, RawMutex};
