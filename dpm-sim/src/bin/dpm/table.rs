//! A table of text.

use comfy_table::{CellAlignment, presets};
use std::fmt;

/// The first column holds labels, and the others figures.
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<'a>(header: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            header: header.into_iter().map(String::from).collect(),
            rows: Vec::new(),
        }
    }
}

/// A share, such as `12.5%`.
pub fn percent(share: f64) -> String {
    // Adding zero clears the sign of a negative zero.
    format!("{:.1}%", (1e3 * share).round() / 10.0 + 0.0)
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table
            .load_preset(presets::NOTHING)
            .set_header(&self.header)
            .add_rows(&self.rows);
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if index == 0 { 0 } else { 2 }, 0));
            column.set_cell_alignment(if index == 0 {
                CellAlignment::Left
            } else {
                CellAlignment::Right
            });
        }
        writeln!(f, "{}", table.trim_fmt())
    }
}
