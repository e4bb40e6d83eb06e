//! Text with one kind of line end, a line at a time.

use crate::input::{Result, refuse};
use crate::limits::{MAX_COLUMNS, MAX_ROW_BYTES};
use crate::table::Row;
use std::io::{self, BufRead, BufReader, Read};

/// Turns CR and CRLF into LF, so that every reader counts lines as an editor does. It has the input,
/// and whether its last byte was CR.
pub struct LineFeeds<R>(pub R, pub bool);

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(input, after_return) = self;
        loop {
            let (length, mut kept) = (input.read(buffer)?, 0);
            if length == 0 || !(*after_return || buffer[..length].contains(&b'\r')) {
                return Ok(length);
            }
            for index in 0..length {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(byte != b'\n' || !*after_return);
                *after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// Gives a row the text of each line that is not blank, and no cells.
pub fn lines(input: impl Read) -> impl FnMut(&mut Row) -> Result<bool> {
    let (mut input, mut line) = (BufReader::new(input), 0);
    move |row| loop {
        line += 1;
        (row.line, row.is_unmatched) = (line, false);
        row.text.clear();
        row.record.clear();
        let mut input = input.by_ref().take(MAX_ROW_BYTES as u64 + 1);
        let length = input.read_until(b'\n', &mut row.text)?;
        check_length(line, length > MAX_ROW_BYTES)?;
        row.text.truncate(row.text.trim_ascii_end().len());
        if length == 0 || !row.text.is_empty() {
            return Ok(length > 0);
        }
    }
}

pub fn check_length(line: u64, is_too_long: bool) -> Result<()> {
    if is_too_long {
        refuse!(line => "the line is too long: the limit is {MAX_ROW_BYTES} bytes and {MAX_COLUMNS} columns");
    }
    Ok(())
}
