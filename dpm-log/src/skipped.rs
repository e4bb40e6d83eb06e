//! Rows that are not requests, and the account that the user gets of them.

use super::Notes;
use super::kind::Kind;
use super::row::Row;
use super::table::Table;
use crate::text::counted;

/// How many rows had some property, and where the first was.
#[derive(Default)]
pub(super) struct Tally {
    count: usize,
    first_line: u64,
    last_line: u64,
}

impl Tally {
    /// Counts the row on `line`, once.
    pub fn add(&mut self, line: u64) {
        if self.count == 0 {
            self.first_line = line;
        }
        self.count += usize::from(line != self.last_line);
        self.last_line = line;
    }

    /// Warns, if there were any, that `before` so many rows `after`.
    pub fn warn(&self, before: &str, after: &str, notes: &mut Notes) {
        let place = match self.count {
            0 => return,
            1 => "line",
            _ => "the first on line",
        };
        notes.warnings.push(format!(
            "{before} {} {after} ({place} {})",
            counted(self.count, "row"),
            self.first_line
        ));
    }
}

#[derive(Default)]
pub(super) struct Skipped {
    titles: Tally,
    comments: Tally,
    headers: Tally,
    totals: Tally,
}

impl Skipped {
    pub fn new(table: &Table) -> Self {
        let mut skipped = Self::default();
        table
            .title_rows
            .iter()
            .for_each(|row| skipped.titles.add(row.line));
        skipped
    }

    /// Whether `row` is blank, or one that is understood not to be a request.
    #[cold]
    pub fn takes(&mut self, row: &Row, table: &Table) -> bool {
        let tally = match () {
            () if row.cells().all(|cell| matches!(cell, b"" | b"\x1a")) => return true,
            () if is_comment(row) || is_ruler(row) => &mut self.comments,
            () if table
                .header
                .iter()
                .any(|header| titles(header).eq(titles(row))) =>
            {
                &mut self.headers
            }
            () if is_total(row) => &mut self.totals,
            () => return false,
        };
        tally.add(row.line);
        true
    }

    pub fn report(&self, notes: &mut Notes) {
        self.titles.warn("skipped", "above the data", notes);
        self.comments.warn("skipped", "of comment", notes);
        self.headers.warn("skipped", "repeating the header", notes);
        self.totals.warn("skipped", "of totals", notes);
    }
}

/// What stays the same when a header is repeated. sar's starts with the time of day, and that of a
/// second file, joined to the first, may start with a byte-order mark.
fn titles(row: &Row) -> impl Iterator<Item = &[u8]> {
    row.cells()
        .filter(|cell| Kind::of(cell) != Kind::Clock && !matches!(*cell, b"AM" | b"PM"))
        .map(|cell| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell))
}

pub(super) fn is_comment(row: &Row) -> bool {
    match row.cell(0) {
        // A spreadsheet's errors, and numbered rows.
        b"#N/A" | [b'#', b'A'..=b'Z', .., b'!' | b'?'] => false,
        [b'#', number @ ..] if row.len > 1 && number.first().is_some_and(u8::is_ascii_digit) => {
            false
        }
        cell => cell.starts_with(b"#") || cell.starts_with(b"//"),
    }
}

pub(super) fn is_ruler(row: &Row) -> bool {
    // vmstat names groups of columns in its ruler.
    let is_vmstat = row.cell(0) == b"procs" && row.cell(1).starts_with(b"--");
    let is_line = |cell: &[u8]| cell.iter().all(|byte| b"-=+: ".contains(byte));
    is_vmstat
        || row.cell(0).starts_with(b"```")
        || (row.cells().all(is_line) && row.cells().any(|cell| cell.len() >= 3))
}

pub(super) fn is_total(row: &Row) -> bool {
    let label = row
        .cells()
        .find(|cell| Kind::of(cell) == Kind::Text)
        .unwrap_or_default();
    let label = label.strip_suffix(b":").unwrap_or(label);
    let is_row_count = label.starts_with(b"(") && label.ends_with(b" rows)");
    is_row_count
        || ["total", "totals", "grand total", "sum", "average"]
            .iter()
            .any(|word| label.eq_ignore_ascii_case(word.as_bytes()))
}
