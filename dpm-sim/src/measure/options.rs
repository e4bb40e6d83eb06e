//! What the user can say about a capture.

use dpm_log::capture;
use dpm_log::units::Unit;
use dpm_traits::Duration;

/// Settles what a capture cannot show. Each field is the flag of `dpm measure` of the same name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How to read the file. Its marker is a digital channel that is high during each service.
    pub capture: capture::Options,
    /// How much of the capture's start to leave out, such as a boot.
    pub from: Option<Duration>,
    /// The watts or amperes above which the device is awake.
    pub threshold: Option<(f64, Unit)>,
    /// The shortest sleep. Bursts that are closer together are one.
    pub min_gap: Option<Duration>,
    /// The least joules or coulombs that a burst adds. Smaller ones count towards the floor.
    pub min_burst: Option<(f64, Unit)>,
    /// How much of each burst is the wake.
    pub wake: Option<Duration>,
    /// How much of each burst is the service.
    pub service: Option<Duration>,
    /// How long the device must stay awake after a service. Any more is the firmware's timeout.
    pub tail: Option<Duration>,
}
