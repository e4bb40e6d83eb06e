//! One row, and where rows come from.

use crate::input::Problem;
use crate::notes::Notes;
use csv::ByteRecord;

#[derive(Clone, Default)]
pub struct Row {
    pub record: ByteRecord,
    /// The line on which it starts.
    pub line: u64,
    /// Whether `--match` passed it over, so that it only shows how the clock runs.
    pub is_unmatched: bool,
}

impl Row {
    /// A cell without its padding; empty past the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        // The csv crate leaves the quotes on a cell that has a space before them.
        match self.record.get(column).unwrap_or_default().trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            cell => cell,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.record.len()).map(|column| self.cell(column))
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        let last = (0..self.record.len()).rfind(|&column| !self.cell(column).is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// Whether it is a monitor's record that the machine restarted.
    pub fn is_restart(&self) -> bool {
        let is_mark = |cell: &[u8]| cell == b"RESTART" || cell.starts_with(b"LINUX-RESTART");
        self.cells().any(is_mark) && self.cells().any(|cell| cell.starts_with(b"LINUX"))
    }
}

/// The data rows of a file.
pub trait Rows {
    /// Reads the next into `row`, unless the file has ended. What it skips goes into `notes`.
    fn read(&mut self, row: &mut Row, notes: &mut Notes) -> Result<bool, Problem>;

    /// The text of `row`, the last that was read, for `--match`.
    fn text(&mut self, row: &Row) -> &[u8];
}
