//! The Rust that sets up in firmware what was simulated.

mod board;
mod demands;
mod device;
mod names;
mod recipe;

pub use board::MOST_WAITERS;
pub use device::rust_lines;
