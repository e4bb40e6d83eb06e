//! The least that each part needs, over any async SPI or I2C.

mod flash;
mod radio;
mod sensors;

pub use flash::Flash;
pub use radio::Radio;
pub use sensors::{Air, Probe};
