//! Reads request logs as people save them.
//!
//! The reader works out the separator, the header, the time column and its format from the first
//! rows. What it found is in [`Log::reading`], and anything that it assumed or skipped is in
//! [`Log::warnings`]. Where a file could mean two things, the error names the `dpm` flag that
//! settles it, which is also a field of [`Options`].
//!
//! ```
//! use dpm_log::{self as log, Options};
//!
//! let text = "Door log\n\nNo;Date;Time\n1;31.01.2024;23:59:30\n2;01.02.2024;00:00:15,5\n";
//! let log = log::read(text.as_bytes(), "door.csv", &Options::default())?;
//! assert_eq!(log.trace.duration().as_secs_f64(), 45.5);
//! # Ok::<(), dpm_log::InputError>(())
//! ```

#[cfg(feature = "proptest")]
mod arbitrary;
pub mod capture;
mod columns;
mod counts;
mod format;
mod limits;
mod notes;
mod options;
mod requests;
mod samples;
mod table;
mod time;
mod trace;

// Public only so that dpm-sim can share them; they may change in any release.
#[doc(hidden)]
pub mod input;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod units;

pub use counts::Interval;
pub use input::InputError;
pub use limits::MAX_REQUESTS;
pub use options::{DateOrder, DecimalMark, Options, Separator, TimeJump, TimeUnit};
pub use requests::{Log, read};
pub use trace::{Request, Tags, Trace, TraceBuilder};
