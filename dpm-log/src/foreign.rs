//! Files that are taken for logs, but have no table of text.

use super::Problem;

/// Zip, gzip, Microsoft's compound files and Parquet.
const BINARY_MAGIC: [&[u8]; 4] = [b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"PAR1"];

/// Refuses such a file by its `head`, and says what to give instead.
pub(super) fn rule_out(head: &[u8]) -> Result<(), Problem> {
    let text = head.trim_ascii_start();
    let cause = if text.starts_with(b"{") || text.starts_with(b"[{") {
        "this is JSON; save the times as a table, such as CSV"
    } else if BINARY_MAGIC.iter().any(|magic| head.starts_with(magic)) {
        "this is a spreadsheet, compressed or binary file; save it as text, such as CSV"
    } else if text.starts_with(b"Linux ") && memchr::memmem::find(text, b"\nDevice").is_some() {
        "iostat's rows have no time; record with `sar -b` or `sar -d` instead"
    } else {
        return Ok(());
    };
    Err(Problem::new(cause))
}
