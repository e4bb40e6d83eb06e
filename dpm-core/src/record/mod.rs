//! All that a [`PowerManager`](crate::PowerManager) remembers and works out without its policy.
//!
//! Nothing here is generic, so firmware has one copy however many parts and policies it has.

pub(crate) mod back_off;
mod books;
mod full;
pub(crate) mod locks;
pub(crate) mod overrun;
pub(crate) mod plan;
mod planning;
pub(crate) mod released;
pub(crate) mod retries;
pub(crate) mod totals;
mod wakes;

pub use full::Full;
