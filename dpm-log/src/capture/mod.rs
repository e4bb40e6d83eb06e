//! Streams the samples of a current or power capture.
//!
//! ```
//! use dpm_log::capture::{self, Options};
//!
//! let text = "Timestamp(ms),Current(uA)\n0,3\n0.01,5000\n";
//! let mut options = Options::default();
//! options.supply = Some(2.0);
//! let mut watts = Vec::new();
//! capture::read(text.as_bytes(), "ppk2.csv", &options, |sample| watts.push(sample.watts))?;
//! assert_eq!(watts, [6e-6, 0.01]);
//! # Ok::<(), dpm_log::InputError>(())
//! ```

mod channels;
mod options;
mod stream;

pub use options::Options;
pub(crate) use stream::stream;
pub use stream::{Capture, Sample, read};
