//! Splits text into rows and cells, in bounded memory and with true line numbers.

use super::row::Row;
use super::scan::find_in_word;
use super::{MAX_REQUESTS, MAX_ROW_BYTES, Problem, Separator};
use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};
use std::io::{self, Read};

/// As in a spreadsheet.
const MAX_COLUMNS: usize = 16_384;

pub(super) struct Rows<'a> {
    input: io::Chain<&'a mut dyn Read, &'static [u8]>,
    parser: csv_core::Reader,
    separator: Separator,
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
    after_carriage_return: bool,
}

impl<'a> Rows<'a> {
    pub fn new(input: &'a mut dyn Read, separator: Separator) -> Self {
        Self {
            // With a final line end assured, only an open quote leaves a row unfinished.
            input: input.chain(&b"\n"[..]),
            parser: ReaderBuilder::new()
                .delimiter(separator.byte())
                .terminator(Terminator::Any(b'\n'))
                .build(),
            separator,
            buffer: vec![0; 1 << 16],
            unread: 0..0,
            after_carriage_return: false,
        }
    }

    /// Reads the next row into `row`, unless the input has ended.
    #[inline(always)]
    pub fn read(&mut self, row: &mut Row) -> Result<bool, Problem> {
        if self.separator != Separator::Space && self.read_plain(row) {
            Ok(true)
        } else {
            self.parse(row)
        }
    }

    /// Takes a buffered line that has no quotes, which is several times quicker than parsing it.
    #[inline(always)]
    fn read_plain(&mut self, row: &mut Row) -> bool {
        let (unread, separator) = (&self.buffer[self.unread.clone()], self.separator.byte());
        let (mut start, mut cells) = (0, 0);
        let length = 'line: loop {
            let (Some(word), Some(copy)) = (
                unread[start..].first_chunk(),
                row.bytes[start..].first_chunk_mut(),
            ) else {
                return false;
            };
            *copy = *word;
            let mut found = find_in_word(word, [b'\n', b'"', separator]);
            while found != 0 {
                let offset = found.trailing_zeros() as usize / 8 % 8;
                found &= found - 1;
                let byte = word[offset];
                if byte == b'\n' || byte == separator {
                    let Some(end) = row.ends.get_mut(cells) else {
                        return false;
                    };
                    *end = start + offset;
                    cells += 1;
                }
                match byte {
                    b'\n' => break 'line start + offset,
                    b'"' => return false,
                    _ => {}
                }
            }
            start += 8;
        };
        if length == 0 {
            return false;
        }
        (row.len, row.gap, row.line, row.spans_lines) = (cells, 1, self.parser.line(), false);
        self.parser.set_line(row.line + 1);
        self.unread.start += length + 1;
        true
    }

    fn parse(&mut self, row: &mut Row) -> Result<bool, Problem> {
        let line_before = self.parser.line();
        let (mut bytes, mut cells) = (0, 0);
        loop {
            if self.unread.is_empty() {
                self.refill()?;
            }
            let input = &self.buffer[self.unread.clone()];
            let (result, read, written, ended) =
                self.parser
                    .read_record(input, &mut row.bytes[bytes..], &mut row.ends[cells..]);
            self.unread.start += read;
            bytes += written;
            cells += ended;
            match result {
                ReadRecordResult::Record if !input.is_empty() => break,
                ReadRecordResult::End => return Ok(false),
                ReadRecordResult::InputEmpty => {}
                stopped => self.make_room(&stopped, row, bytes)?,
            }
        }
        (row.len, row.gap) = (cells, 0);
        row.line = self.parser.line() - 1;
        row.spans_lines = false;
        if row.line > line_before {
            let breaks = line_breaks(row.content());
            row.line -= breaks;
            row.spans_lines = breaks > 0;
        }
        if self.separator == Separator::Space {
            row.tidy_words();
        }
        Ok(true)
    }

    #[cold]
    fn make_room(
        &self,
        stopped: &ReadRecordResult,
        row: &mut Row,
        bytes: usize,
    ) -> Result<(), Problem> {
        let breaks = line_breaks(&row.bytes[..bytes]);
        let cause = match stopped {
            ReadRecordResult::OutputFull if row.bytes.len() <= MAX_ROW_BYTES => {
                row.bytes
                    .resize((2 * row.bytes.len()).clamp(256, MAX_ROW_BYTES + 1), 0);
                return Ok(());
            }
            ReadRecordResult::OutputEndsFull if row.ends.len() <= MAX_COLUMNS => {
                row.ends
                    .resize((2 * row.ends.len()).clamp(16, MAX_COLUMNS + 1), 0);
                return Ok(());
            }
            _ if breaks > 0 => "a quotation mark opens here and is never closed".into(),
            _ => format!(
                "the line is too long: the limit is {MAX_ROW_BYTES} bytes and {MAX_COLUMNS} columns"
            ),
        };
        Err(Problem::at(self.parser.line() - breaks, cause))
    }

    /// Fills the buffer, with every kind of line end turned into `\n`: the parser counts no other.
    #[inline(never)]
    fn refill(&mut self) -> Result<(), Problem> {
        // Even blank lines must come to an end.
        if self.parser.line() > 3 * MAX_REQUESTS as u64 {
            return Err(too_many_rows(self.parser.line()));
        }
        while self.unread.is_empty() {
            let filled = match self.input.read(&mut self.buffer) {
                Ok(0) => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            let text = &mut self.buffer[..filled];
            let start = usize::from(self.after_carriage_return && text[0] == b'\n');
            self.after_carriage_return = text[filled - 1] == b'\r';
            let (mut from, mut to) = (start, start);
            while let Some(length) = memchr::memchr(b'\r', &text[from..]) {
                text.copy_within(from..from + length, to);
                text[to + length] = b'\n';
                to += length + 1;
                from += length + 1;
                from += usize::from(text.get(from) == Some(&b'\n'));
            }
            if from != to {
                text.copy_within(from.., to);
            }
            self.unread = start..to + filled - from;
        }
        Ok(())
    }
}

fn line_breaks(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

pub(super) fn too_many_rows(line: u64) -> Problem {
    Problem::at(
        line,
        format!("the log is too long: the limit is {MAX_REQUESTS} rows"),
    )
}
