//! The standard traits of a driver, for the `Managed` that holds it. Each call is one `get`.

mod macros;

#[cfg(feature = "embedded-hal")]
mod bus;
#[cfg(feature = "embedded-storage")]
pub mod flash;
#[cfg(feature = "embedded-io")]
mod io;
