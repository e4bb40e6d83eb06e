//! Devices by name, or from a file in TOML with a datasheet's units.
//!
//! ```
//! use dpm_sim::device::Description;
//!
//! let text = r#"
//!     supply = "3 V"
//!     idle = "320 uA"
//!     busy = "11.3 mA"
//!     service = "1 ms"
//!
//!     [[sleep]]
//!     power = "26 uA"
//!     wake = { time = "130 us", power = "8 mA" }
//! "#;
//! let radio = Description::read(text.as_bytes(), "radio.toml")?;
//! assert_eq!(radio.device.break_even().as_micros(), 3_526);
//! # Ok::<(), dpm_sim::InputError>(())
//! ```

mod c_header;
mod description;
pub(crate) mod document;
pub(crate) mod figures;
pub(crate) mod file;
mod presets;
pub(crate) mod schema;

pub use description::Description;
pub use presets::{CAMERA, DISK, FOUR_STATE, PRESETS, preset_names};
