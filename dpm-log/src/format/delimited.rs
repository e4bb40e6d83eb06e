//! A table's rows, split by the csv crate in bounded memory and with true line numbers.

use super::header::Table;
use super::lines::check_length;
use crate::input::{Result, refuse};
use crate::limits::{MAX_COLUMNS, MAX_ROW_BYTES};
use crate::options::Separator;
use crate::table::{Kind, Row, Rows};
use crate::text::counted;
use std::io::{self, Read};

const BUFFER_BYTES: usize = 1 << 16;

/// Follows the text, so that only an open quote takes a row to the very end.
const END: &[u8] = b"\n\n";

/// Reads every row, and gives the number of line breaks within its cells.
pub fn records(
    input: impl Read,
    separator: Separator,
) -> impl FnMut(&mut Row) -> Result<Option<u64>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator.byte())
        .terminator(csv::Terminator::Any(b'\n'))
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(BUFFER_BYTES)
        .from_reader(input.chain(END).take(0));
    move |row| {
        let (line, limit) = (reader.position().line(), MAX_ROW_BYTES + 2 * BUFFER_BYTES);
        reader.get_mut().set_limit(limit as u64);
        let is_row = reader.read_byte_record(&mut row.record);
        let (is_row, bytes) = (is_row.map_err(io::Error::from)?, row.record.as_slice());
        let (next_line, input) = (reader.position().line(), reader.get_ref());
        let is_cut = input.limit() == 0;
        let breaks = match next_line - line {
            1 if !is_cut => 0,
            _ => bytes.iter().filter(|&&byte| byte == b'\n').count() as u64,
        };
        let is_open = is_cut || (bytes.ends_with(END) && input.get_ref().get_ref().1.is_empty());
        row.line = (next_line - breaks).saturating_sub(u64::from(!is_open));
        if is_open && breaks > 0 {
            refuse!(row.line => "a quotation mark opens here and is never closed");
        }
        let is_long = is_cut || bytes.len() > MAX_ROW_BYTES;
        if separator == Separator::Space {
            let words = (row.record.iter()).flat_map(|cell| cell.split(|&byte| byte == b'\t'));
            row.record = words.filter_map(word).collect();
        }
        check_length(row.line, is_long || row.len() > MAX_COLUMNS)?;
        Ok(is_row.then_some(breaks))
    }
}

/// A run of spaces is one separator, and `[   12.5]`, `(312)` or `12.5:` is a number.
fn word(cell: &[u8]) -> Option<&[u8]> {
    let opens = matches!(cell, [b'[' | b'(', ..]);
    match &cell[usize::from(opens)..] {
        [] => None,
        number @ [b'0'..=b'9', .., b']' | b')' | b':'] => Some(&number[..number.len() - 1]),
        _ => Some(cell),
    }
}

/// The data rows, without comments, repeated headers and totals.
pub fn rows<'a>(input: impl Read + 'a, table: Table<'a>) -> Rows<'a> {
    let (cx, separator) = (table.sample.cx, table.sample.separator);
    let mut next = records(input, separator);
    let totals = table.sample.rows.iter().filter(|row| row.is_total());
    // A row of totals may have the sum of the times where a time belongs.
    let may_sum = table.lead_kind() == Kind::Number && table.lead > 0 && totals.count() <= 1;
    Box::new(move |row| {
        while let Some(breaks) = next(row)? {
            let is_figure = |column| matches!(row.cell(column), [b'0'..=b'9', ..]);
            let is_plain = is_figure(0) && is_figure(table.lead) && separator != Separator::Space;
            if row.line < table.first_line || (!is_plain && row.is_blank()) {
                continue;
            } else if !is_plain && let Some(warning) = excuse(row, &table, may_sum) {
                cx.tally(row.line, warning);
                continue;
            } else if row.len() > table.max_width || breaks > 0 {
                check_shape(row, &table, breaks)?;
            }
            if cx.options.pattern.is_some() {
                row.text = Vec::from_iter(row.cells()).join(&separator.byte());
            }
            return Ok(true);
        }
        Ok(false)
    })
}

/// The warning for a row that is understood not to be data.
fn excuse(row: &Row, table: &Table, may_sum: bool) -> Option<&'static str> {
    // sar's header starts with the time of day, and a second file's with a byte-order mark.
    fn titles(row: &Row) -> impl Iterator<Item = &[u8]> {
        let is_time = |cell: &[u8]| matches!(cell, [b'0'..=b'9', _, b':', ..] | b"AM" | b"PM");
        let cells = row.cells().filter(move |cell| !is_time(cell));
        cells.map(|cell| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell))
    }
    if (table.header.iter()).any(|header| titles(header).eq(titles(row))) {
        Some("skipped {rows} repeating the header")
    } else if row.is_comment() || row.is_ruler() {
        Some("skipped {rows} of comment")
    } else {
        let is_total = row.is_total() && (may_sum || !table.fits_lead(row.cell(table.lead)));
        is_total.then_some("skipped {rows} of totals")
    }
}

fn check_shape(row: &Row, table: &Table, breaks: u64) -> Result<()> {
    let is_row = |line: &[u8]| {
        let mut cells = line.split(|&byte| byte == table.sample.separator.byte());
        (cells.nth(table.lead)).is_some_and(|cell| table.fits_lead(cell))
    };
    let has_row = |cell: &[u8]| cell.split(|&byte| byte == b'\n').skip(1).any(is_row);
    if !row.cells().skip(table.max_width).all(<[u8]>::is_empty) {
        let (found, expected) = (row.len(), counted(table.max_width, "column"));
        refuse!(row.line => "the row has {found} cells, but the table has {expected}; quote any cell that has the separator in it (see also --separator)");
    } else if row.cells().any(has_row) {
        refuse!(row.line => "a quotation mark opens here and swallows the next row");
    } else if breaks > 0 {
        (table.sample.cx).tally(row.line, "read {rows} with a quoted line break as one each");
    }
    Ok(())
}
