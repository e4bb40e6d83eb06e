//! Both kinds of `Managed`, through their public API, in virtual time.

mod blocking;
mod budget;
mod callers;
mod failures;
mod rails;
mod rig;
mod settings;
mod threads;
#[cfg(all(
    feature = "embedded-hal",
    feature = "embedded-io",
    feature = "embedded-storage"
))]
mod traits;
