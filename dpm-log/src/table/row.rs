//! One row, and where rows come from.

use crate::input::Result;
use csv::ByteRecord;

/// Reads the next data row into its argument, and says whether there was one.
pub type Rows<'a> = Box<dyn FnMut(&mut Row) -> Result<bool> + 'a>;

#[derive(Clone, Default)]
pub struct Row {
    pub record: ByteRecord,
    /// What `--match` sees.
    pub text: Vec<u8>,
    /// The line on which it starts.
    pub line: u64,
    /// Whether it only shows how the clock runs, as when `--match` passed it over.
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

    pub fn len(&self) -> usize {
        self.record.len()
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn is_blank(&self) -> bool {
        self.cells().all(|cell| matches!(cell, b"" | b"\x1a"))
    }

    /// Whether it is `sar`'s or `sadf`'s record that the machine restarted.
    pub fn is_restart(&self) -> bool {
        let has = |start: &[u8]| self.cells().any(|cell| cell.starts_with(start));
        has(b"LINUX") && (has(b"LINUX-RESTART") || has(b"RESTART"))
    }

    pub fn is_comment(&self) -> bool {
        match self.cell(0) {
            // A spreadsheet's errors, and numbered rows.
            b"#N/A" | [b'#', b'A'..=b'Z', .., b'!' | b'?'] => false,
            [b'#', b'0'..=b'9', ..] => self.len() == 1,
            cell => cell.starts_with(b"#") || cell.starts_with(b"//"),
        }
    }

    pub fn is_ruler(&self) -> bool {
        // vmstat names groups of columns in its ruler.
        let is_vmstat = self.cell(0) == b"procs" && self.cell(1).starts_with(b"--");
        let is_line = |cell: &[u8]| cell.iter().all(|byte| b"-=+: ".contains(byte));
        let is_drawn = self.cells().all(is_line) && self.cells().any(|cell| cell.len() >= 3);
        is_vmstat || is_drawn || self.cell(0).starts_with(b"```")
    }

    pub fn is_total(&self) -> bool {
        let is_word = |cell: &&[u8]| matches!(cell, [b'A'..=b'z' | b'(', ..]);
        let label = self.cells().find(is_word).unwrap_or_default();
        let label = label.strip_suffix(b":").unwrap_or(label);
        let is_label = |word: &&str| label.eq_ignore_ascii_case(word.as_bytes());
        let words = ["total", "totals", "grand total", "sum", "average"];
        words.iter().any(is_label) || (label.starts_with(b"(") && label.ends_with(b" rows)"))
    }
}
