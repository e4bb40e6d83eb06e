//! Both kinds of `Managed`, through their public API, in virtual time.

mod blocking;
mod budget;
mod callers;
mod doubt;
mod drain;
mod failures;
mod orders;
mod rails;
mod rig;
mod sans_io;
mod settings;
mod sharing;
mod threads;
#[cfg(all(
    feature = "embedded-hal",
    feature = "embedded-io",
    feature = "embedded-storage"
))]
mod traits;
