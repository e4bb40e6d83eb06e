//! A checked device as plain integers, which `dpm devices --c` prints and the C library reads in
//! place. This is for those two alone.
//!
//! [`Device`] and its parts have C's layout for that purpose. `dpm-c` declares the same fields, and
//! does not compile unless they agree.

use super::model::{Device, Rules};
use super::quirks::{CODE, Code};
use crate::layers::bounds::RULES;

/// The manager's code for a device that deepens asleep, wears, or is not ideal.
#[repr(transparent)]
pub struct LimitCode(Rules);

/// The arithmetic of late wakes and upkeep, for a device that is not ideal.
#[repr(transparent)]
pub struct QuirkCode(Code);

/// What a device points to if it [`needs_limit_code`].
pub const LIMIT_CODE: LimitCode = LimitCode(RULES);

/// What a device points to unless it [is ideal](Device::is_ideal).
pub const QUIRK_CODE: QuirkCode = QuirkCode(CODE);

/// Whether `device` points to [`LIMIT_CODE`].
pub const fn needs_limit_code(device: &Device) -> bool {
    device.rules.0.is_some()
}

/// Upkeep and late wakes are summed in units of 2 to this power of picojoules.
pub const fn unit_bits(device: &Device) -> u8 {
    device.quirks.unit_bits
}
