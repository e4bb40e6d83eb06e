//! Reads request logs and current captures as people save them: tables, JSON Lines, and the
//! consoles of Zephyr, ESP-IDF, defmt, `dmesg` and others.
//!
//! Use this crate to turn such a file into times. To simulate a power manager on them, use
//! `dpm-sim`, which re-exports it as `dpm_sim::log` and has the `dpm` command. Firmware needs
//! neither: it uses `dpm-rl`.
//!
//! ```
//! use dpm_log::Options;
//!
//! let console = "\
//! *** Booting Zephyr OS ***
//! [00:00:01.000,000] <inf> uplink: sent
//! [00:00:02.000,000] <dbg> adc: sample
//! [00:00:46.500,000] <inf> uplink: sent
//! ";
//! let mut options = Options::default();
//! options.pattern = Some("uplink".into());
//! let log = dpm_log::read(console.as_bytes(), "console.log", &options)?;
//! assert_eq!(log.trace.len(), 2);
//! assert_eq!(log.trace.duration().as_secs_f64(), 45.5);
//! # Ok::<(), dpm_log::InputError>(())
//! ```
//!
//! [`read`] works out the format from the first rows. What it found is in [`Log::reading`], and
//! what it assumed or skipped is in [`Log::warnings`]. Where a file could mean two things, the error
//! names the `dpm` flag that settles it, which is also a field of [`Options`].
//!
//! [`capture::read`] streams the samples of a power analyser's file, and [`harvest::read`] reads
//! what a solar cell gives over time.
//!
//! | feature | adds |
//! |---|---|
//! | `clap` | `ValueEnum` for the options' enums |
//! | `proptest` | `Arbitrary` for [`Trace`] |

#[cfg(feature = "proptest")]
mod arbitrary;
pub mod capture;
mod columns;
mod context;
mod counts;
mod format;
pub mod harvest;
mod limits;
mod options;
mod read;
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
pub use read::{Log, read};
pub use trace::{Request, Tags, Trace, TraceBuilder, Work};
