//! What the parts cost. The figures are illustrative, but for the flash chip's 3 µs into and out of
//! power-down.

use dpm_traits::{Device, checked};

/// A W25Q32JV flash chip.
#[rustfmt::skip]
pub static W25Q32: Device = checked!(Device::builder()
    .idle_watts(33e-6).busy_watts(0.03).service_secs(0.0005)
    .sleep_watts(3.3e-6).entry_secs(3e-6).entry_joules(1e-8).wake_secs(3e-6).wake_joules(3e-8)
    .min_time_secs(3e-6)
    .build());

/// An LM75 thermometer, which needs one conversion before it has a reading.
#[rustfmt::skip]
pub static LM75: Device = checked!(Device::builder()
    .idle_watts(800e-6).busy_watts(1e-3).service_secs(0.0005)
    .sleep_watts(13e-6).wake_secs(0.1).wake_joules(160e-6)
    .build());

/// The thermometers' rail. It idles at what both draw when shut down.
#[rustfmt::skip]
pub static RAIL: Device = checked!(Device::builder()
    .idle_watts(26e-6).busy_watts(26e-6).service_secs(0.0005)
    .sleep_watts(0.0).wake_secs(0.002).wake_joules(52e-6)
    .build());
