//! What serving a request takes.

use crate::Trace;
use dpm_traits::{Activity, Device, Duration};

/// The time of the request at `index`: its own, or else its activity's, or else the device's.
#[inline]
pub(crate) fn service_time(trace: &Trace, index: usize, device: &Device) -> Duration {
    let nominal = || device.activity(trace.work(index).activity).service;
    trace.request(index).service.unwrap_or_else(nominal)
}

/// What the device draws while it serves, in watts.
pub(crate) fn busy_w(device: &Device, activity: Option<Activity>) -> f64 {
    device.activity(activity).busy.as_watts()
}

/// The activities that the device describes.
pub(crate) fn activities(device: &Device) -> impl Iterator<Item = Activity> + use<> {
    (0..device.activities().len() as u8).filter_map(Activity::new)
}
