//! The data rows of a table, without its comments, repeated headers and totals.

use crate::format::header::{Heading, is_comment, is_ruler};
use crate::format::records::Records;
use crate::input::Problem;
use crate::notes::Notes;
use crate::options::Separator;
use crate::table::kind::Kind;
use crate::table::row::{Row, Rows};
use crate::text::counted;
use crate::time::stamp::Stamps;
use std::io::Read;

pub struct Delimited<R> {
    records: Records<R>,
    separator: Separator,
    stamps: Stamps,
    header: Option<Row>,
    first_line: u64,
    lead: (usize, Kind),
    /// A row with more cells than this has a stray separator, which may have cut a number.
    max_width: usize,
    /// If so, "total" is the name of something.
    has_many_totals: bool,
    text: Vec<u8>,
}

impl<R: Read> Delimited<R> {
    pub fn new(input: R, heading: &Heading, stamps: Stamps) -> Self {
        let preview = &heading.preview;
        let width =
            (heading.header.as_ref()).map_or(preview.kinds.len(), |header| header.record.len());
        let is_free_text = preview.kinds.get(width - 1) == Some(&Kind::Text)
            || preview.separator == Separator::Space;
        let is_numbered = preview.titles[0].text == "row";
        Self {
            records: Records::new(input, preview.separator),
            separator: preview.separator,
            stamps,
            header: heading.header.clone(),
            first_line: heading.first_line,
            lead: (heading.lead, preview.kinds[heading.lead]),
            max_width: if is_free_text {
                usize::MAX
            } else {
                width + usize::from(is_numbered)
            },
            has_many_totals: preview.rows.iter().filter(|row| is_total(row)).count() > 1,
            text: Vec::new(),
        }
    }

    fn has_lead(&self, cell: &[u8]) -> bool {
        Kind::of(cell.trim_ascii(), &self.stamps) == self.lead.1
    }

    /// The warning for a row that is understood not to be data.
    fn excuse(&self, row: &Row) -> Option<&'static str> {
        // sar's header starts with the time of day, and a second file's with a byte-order mark.
        fn titles(row: &Row) -> impl Iterator<Item = &[u8]> {
            let cells = row
                .cells()
                .filter(|cell| !matches!(*cell, [b'0'..=b'9', _, b':', ..] | b"AM" | b"PM"));
            cells.map(|cell| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell))
        }
        // A row of totals may have the sum of the times where a time belongs.
        let may_be_sum = self.lead.1 == Kind::Number && self.lead.0 > 0 && !self.has_many_totals;
        if self
            .header
            .iter()
            .any(|header| titles(header).eq(titles(row)))
        {
            Some("skipped {rows} repeating the header")
        } else if row.cell(0).starts_with(b"#") && is_comment(row)
            || row.cell(0).starts_with(b"//")
            || is_ruler(row)
        {
            Some("skipped {rows} of comment")
        } else if is_total(row) && (may_be_sum || !self.has_lead(row.cell(self.lead.0))) {
            Some("skipped {rows} of totals")
        } else {
            None
        }
    }

    fn check_shape(&self, row: &Row, notes: &mut Notes) -> Result<(), String> {
        if row.width() > self.max_width {
            let (found, expected) = (row.width(), counted(self.max_width, "column"));
            return Err(format!(
                "the row has {found} cells, but the table has {expected}; quote any cell that has the separator in it (see also --separator)"
            ));
        }
        let mut later_lines = row
            .cells()
            .flat_map(|cell| cell.split(|&byte| byte == b'\n').skip(1));
        let is_row = |line: &[u8]| {
            line.split(|&byte| byte == self.separator.byte())
                .nth(self.lead.0)
                .is_some_and(|cell| self.has_lead(cell))
        };
        if later_lines.any(is_row) {
            return Err("a quotation mark opens here and swallows the next row".into());
        } else if self.records.spans_lines {
            notes.tally("read {rows} with a quoted line break as one each", row.line);
        }
        Ok(())
    }
}

fn is_total(row: &Row) -> bool {
    let label = row
        .cells()
        .find(|cell| matches!(cell, [b'A'..=b'z' | b'(', ..]))
        .unwrap_or_default();
    let label = label.strip_suffix(b":").unwrap_or(label);
    let words = ["total", "totals", "grand total", "sum", "average"];
    (label.starts_with(b"(") && label.ends_with(b" rows)"))
        || words
            .iter()
            .any(|word| label.eq_ignore_ascii_case(word.as_bytes()))
}

impl<R: Read> Rows for Delimited<R> {
    fn read(&mut self, row: &mut Row, notes: &mut Notes) -> Result<bool, Problem> {
        while self.records.read(row)? {
            let is_figure = |column| matches!(row.cell(column), [b'0'..=b'9', ..]);
            let is_plain =
                is_figure(0) && is_figure(self.lead.0) && self.separator != Separator::Space;
            if row.line < self.first_line
                || (!is_plain && row.cells().all(|cell| matches!(cell, b"" | b"\x1a")))
            {
                continue;
            } else if !is_plain && let Some(warning) = self.excuse(row) {
                notes.tally(warning, row.line);
                continue;
            } else if row.record.len() > self.max_width || self.records.spans_lines {
                self.check_shape(row, notes)
                    .map_err(|cause| Problem::at(row.line, cause))?;
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Without quotes and padding, which differ from one program's export to the next.
    fn text(&mut self, row: &Row) -> &[u8] {
        self.text.clear();
        for cell in row.cells() {
            self.text.extend_from_slice(cell);
            self.text.push(self.separator.byte());
        }
        &self.text[..self.text.len().saturating_sub(1)]
    }
}
