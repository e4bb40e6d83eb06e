//! Splits a table's text with the csv crate, in bounded memory and with true line numbers.

use crate::format::lines::too_long;
use crate::input::Problem;
use crate::limits::{MAX_COLUMNS, MAX_ROW_BYTES};
use crate::options::Separator;
use crate::table::row::Row;
use csv::{ReaderBuilder, Terminator};
use std::io::{Chain, Read, Take};

const BUFFER_BYTES: usize = 1 << 16;

/// Follows the text, so that only an open quote takes a row to the very end.
const END: &[u8] = b"\n\n";

pub struct Records<R> {
    reader: csv::Reader<Take<Chain<R, &'static [u8]>>>,
    separator: Separator,
    /// Whether a quoted cell of the last row has a line break in it.
    pub spans_lines: bool,
}

impl<R: Read> Records<R> {
    pub fn new(input: R, separator: Separator) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator.byte())
            .terminator(Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(BUFFER_BYTES)
            .from_reader(input.chain(END).take(0));
        Self {
            reader,
            separator,
            spans_lines: false,
        }
    }

    #[inline]
    pub fn read(&mut self, row: &mut Row) -> Result<bool, Problem> {
        let line_before = self.reader.position().line();
        self.reader
            .get_mut()
            .set_limit((MAX_ROW_BYTES + 2 * BUFFER_BYTES) as u64);
        let is_row = self
            .reader
            .read_byte_record(&mut row.record)
            .map_err(std::io::Error::from)?;
        let is_cut =
            self.reader.get_ref().limit() == 0 || row.record.as_slice().len() > MAX_ROW_BYTES;
        let line_after = self.reader.position().line();
        let breaks = match line_after - line_before {
            1 if !is_cut => 0,
            _ => row
                .record
                .as_slice()
                .iter()
                .filter(|&&byte| byte == b'\n')
                .count() as u64,
        };
        let is_open = is_cut
            || (breaks > 0
                && self.reader.get_ref().get_ref().get_ref().1.is_empty()
                && row.record.as_slice().ends_with(END));
        row.line = line_after - breaks - u64::from(!is_open);
        self.spans_lines = breaks > 0;
        if is_open && breaks > 0 {
            return Err(Problem::at(
                row.line,
                "a quotation mark opens here and is never closed",
            ));
        } else if self.separator == Separator::Space {
            let words = row
                .record
                .iter()
                .flat_map(|cell| cell.split(|&byte| byte == b'\t'));
            row.record = words.filter_map(word).collect();
        }
        match is_cut || row.record.len() > MAX_COLUMNS {
            true => Err(too_long(row.line)),
            false => Ok(is_row),
        }
    }
}

/// A run of spaces is one separator, and `[   12.5]`, `(312)` or `12.5:` is a number.
fn word(cell: &[u8]) -> Option<&[u8]> {
    let inner = cell
        .strip_prefix(b"[")
        .or(cell.strip_prefix(b"("))
        .unwrap_or(cell);
    match inner {
        [] => None,
        [b'0'..=b'9', .., b']' | b')' | b':'] => Some(&inner[..inner.len() - 1]),
        _ => Some(cell),
    }
}
