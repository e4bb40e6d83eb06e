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
mod calendar;
mod clock;
mod collect;
mod counts;
mod date;
mod foreign;
mod header;
mod kind;
mod layout;
mod lookup;
mod number;
mod options;
mod partial_time;
mod row;
mod rows;
mod samples;
mod scan;
mod separator;
mod skipped;
mod stamp;
mod stamp_columns;
mod table;
mod time_column;
mod time_unit;
mod title;
mod trace;
mod wrap;

// Public only so that dpm-sim can share them; they may change in any release.
#[doc(hidden)]
pub mod input;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod units;

pub use counts::Interval;
pub use input::InputError;
pub use options::{DateOrder, DecimalMark, Options, Separator, TimeUnit};
pub use trace::{Request, Tags, Trace, TraceBuilder};

use crate::input::{Problem, decoded};
use layout::Layout;
use rows::Rows;
use std::io::Read;
use table::Table;

/// The most requests that a log may hold or imply, and the most rows below its header.
pub const MAX_REQUESTS: usize = 20_000_000;

/// The longest row that a log may have, in bytes.
const MAX_ROW_BYTES: usize = 1 << 20;

/// A log that has been read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Log {
    /// Its requests; at least one.
    pub trace: Trace,
    /// For a log of counts or rates, its intervals in order; otherwise empty.
    pub intervals: Vec<Interval>,
    /// How it was read, a sentence for each finding.
    pub reading: Vec<String>,
    /// What was assumed, skipped or reordered. Show these to the user.
    pub warnings: Vec<String>,
}

/// Reads a log in UTF-8, or in UTF-16 with a byte-order mark. Errors call it `name`.
///
/// # Errors
///
/// If the log is ambiguous, has a row that cannot be read, holds no request, or exceeds
/// [`MAX_REQUESTS`] or 1 MiB in a row.
pub fn read(mut input: impl Read, name: &str, options: &Options) -> Result<Log, InputError> {
    read_text(&mut input, options).map_err(|problem| problem.in_file(name))
}

fn read_text(input: &mut dyn Read, options: &Options) -> Result<Log, Problem> {
    let mut text = decoded(input);
    let (mut head, mut is_whole) = (Vec::new(), false);
    // The second size has room for a header and a few rows of the greatest length.
    for size in [1 << 18, 4 * MAX_ROW_BYTES] {
        text.by_ref()
            .take((size - head.len()) as u64)
            .read_to_end(&mut head)?;
        is_whole = head.len() < size;
        if is_whole || memchr::memchr_iter(b'\n', &head).count() > 2 * table::SAMPLED_ROWS {
            break;
        }
    }

    foreign::rule_out(&head)?;
    let separator = options
        .separator
        .unwrap_or_else(|| separator::likeliest(&head, is_whole));
    let table = Table::detect(&head, is_whole, separator)?;
    let mut notes = Notes::default();
    let layout = Layout::detect(&table, options, &mut notes)?;
    let mut whole = head.as_slice().chain(text);
    let rows = Rows::new(&mut whole, table.separator);
    let (trace, intervals) = collect::requests(rows, &table, &layout, options, &mut notes)?;
    Ok(Log {
        trace,
        intervals,
        reading: notes.reading,
        warnings: notes.warnings,
    })
}

/// What the stages of the reader have to tell the user.
#[derive(Default)]
struct Notes {
    reading: Vec<String>,
    warnings: Vec<String>,
}
