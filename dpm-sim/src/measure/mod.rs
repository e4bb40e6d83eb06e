//! Fits a device to a capture of its current or power, as `dpm measure` does.
//!
//! A capture is a *floor*, the power while the device sleeps, with *bursts* on it. Each burst is a
//! wake, a service, and a *tail* in which the device stays awake.
//!
//! ```
//! use dpm_sim::measure::{Measurement, Options};
//!
//! // A second of waking at 20 mW, one of sending at 90 mW, and three of listening at 10 mW.
//! let milliwatts = [[0.1; 5], [20.0, 90.0, 10.0, 10.0, 10.0], [0.1; 5]].concat();
//! let rows = (0..).zip(milliwatts).map(|(second, mw)| format!("{second},{mw}\n"));
//! let csv = format!("time_s,power_mW\n{}", String::from_iter(rows));
//!
//! let measured = Measurement::read(csv.as_bytes(), "radio.csv", &Options::default())?;
//! assert_eq!(measured.description.device.tail().as_secs_f64(), 3.0);
//! assert!(measured.replay().error().abs() < 0.001);
//! # Ok::<(), dpm_sim::InputError>(())
//! ```

mod bursts;
mod device_file;
mod levels;
mod measurement;
mod options;
mod phases;
mod profile;
mod replay;
mod survey;

pub use measurement::Measurement;
pub use options::Options;
pub use phases::{Burst, Fit, Phase};
pub use profile::Profile;
pub use replay::Replay;
