//! What the parts cost. The figures are illustrative, but for the flash chip's 3 µs into and out of
//! power-down.

use dpm_traits::{Activity, Device, checked};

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

/// The radio is being set up, in standby.
pub const SET_UP: Activity = Activity::of::<0>();
/// It transmits at 14 dBm. Its usual work is to transmit at 22 dBm.
pub const TRANSMIT_14_DBM: Activity = Activity::of::<1>();
/// It receives.
pub const RECEIVE: Activity = Activity::of::<2>();

/// An SX1262 LoRa radio at 3.3 V, in warm sleep. The times of its transitions are the driver's.
#[rustfmt::skip]
pub static SX1262: Device = checked!(Device::builder()
    .idle_watts(2e-3).busy_watts(0.39).service_secs(0.057)
    .activity(SET_UP, 2e-3, 0.0005)
    .activity(TRANSMIT_14_DBM, 0.15, 0.057)
    .activity(RECEIVE, 0.015, 0.033)
    .sleep_watts(2e-6).entry_secs(0.0025).entry_joules(1e-6).wake_secs(0.0007).wake_joules(1.4e-6)
    .build());
