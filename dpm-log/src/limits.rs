//! The sizes past which a file is refused.

/// The most requests that a log may hold or imply, and the most rows with a time that it may have.
pub const MAX_REQUESTS: usize = 20_000_000;

pub const MAX_ROW_BYTES: usize = 1 << 20;

/// As in a spreadsheet.
pub const MAX_COLUMNS: usize = 16_384;
