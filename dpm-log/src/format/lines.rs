//! Text with one kind of line end, a line at a time.

use crate::input::Problem;
use crate::limits::{MAX_COLUMNS, MAX_ROW_BYTES};
use std::io::{self, BufRead, BufReader, Read};

/// Turns CR and CRLF into LF, so that every reader counts lines as an editor does.
pub struct LineFeeds<R> {
    input: R,
    after_return: bool,
}

impl<R> LineFeeds<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            after_return: false,
        }
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, mut kept) = (self.input.read(buffer)?, 0);
            if !self.after_return && !buffer[..length].contains(&b'\r') {
                return Ok(length);
            }
            for index in 0..length {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(byte != b'\n' || !self.after_return);
                self.after_return = byte == b'\r';
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}

pub struct Lines<R> {
    input: BufReader<R>,
    /// The last line that was read, and its number.
    pub text: Vec<u8>,
    pub number: u64,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::new(input),
            text: Vec::new(),
            number: 0,
        }
    }

    /// Goes to the next line that is not blank, unless the text has ended.
    pub fn advance(&mut self) -> Result<bool, Problem> {
        loop {
            self.text.clear();
            self.number += 1;
            let mut input = self.input.by_ref().take(MAX_ROW_BYTES as u64 + 1);
            match input.read_until(b'\n', &mut self.text)? {
                0 => return Ok(false),
                length if length > MAX_ROW_BYTES => return Err(too_long(self.number)),
                _ => self.text.truncate(self.text.trim_ascii_end().len()),
            }
            if !self.text.is_empty() {
                return Ok(true);
            }
        }
    }
}

pub fn too_long(line: u64) -> Problem {
    Problem::at(
        line,
        format!(
            "the line is too long: the limit is {MAX_ROW_BYTES} bytes and {MAX_COLUMNS} columns"
        ),
    )
}
