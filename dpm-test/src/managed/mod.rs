//! Runs a `Managed` in virtual time, and checks a `Suspend` under it.

mod clock;
mod executor;
mod interleaving;
mod member;
mod spy;
#[cfg(test)]
mod tests;
mod trial;

pub use clock::VirtualClock;
pub use executor::{Executor, Task};
pub use interleaving::Interleaving;
