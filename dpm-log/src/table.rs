//! Finds the table in the first rows of a file: its header, and what its columns hold.

use super::header::Heading;
use super::kind::Kind;
use super::number::{Number, why_not};
use super::row::Row;
use super::rows::Rows;
use super::skipped::is_comment;
use super::title::{Timelike, Title};
use super::{Problem, Separator};
use crate::text::quoted;
use std::ops::Range;

/// The rows from which the time column and its format are found.
pub(super) const SAMPLED_ROWS: usize = 1_000;

pub(super) struct Table {
    pub separator: Separator,
    pub header: Option<Row>,
    /// One for each column; empty without a header.
    pub titles: Vec<Title>,
    /// What each column mostly holds.
    pub kinds: Vec<Kind>,
    /// The rows above the first data row, apart from the header and blank ones.
    pub title_rows: Vec<Row>,
    /// The line from which every row must be accounted for.
    pub first_line: u64,
    /// The first data rows; at least one.
    pub sample: Vec<Row>,
}

impl Table {
    /// `head` is the start of the file, or the `whole` of it.
    pub fn detect(head: &[u8], whole: bool, separator: Separator) -> Result<Self, Problem> {
        let rows = first_rows(head, whole, separator, SAMPLED_ROWS)?;
        let no_table = match rows.as_slice() {
            [] => Problem::new("the file is empty"),
            _ if head.contains(&0) => {
                Problem::new("this is not UTF-8 text, nor UTF-16 with a byte-order mark")
            }
            [only] => Problem::at(
                only.line,
                "there are no data rows, only this line without a time",
            ),
            [_, second, ..] => Problem::at(
                second.line,
                format!(
                    "{}, and no other row has a date, a time or a number",
                    why_not(second.cell(0), None, "a time")
                ),
            ),
        };
        let mut table = Self::from_rows(rows, separator).ok_or(no_table)?;
        if matches!(separator, Separator::Space | Separator::Tab) {
            table.title_row_numbers();
        }
        if separator == Separator::Space {
            table.align_titles();
        }
        Ok(table)
    }

    pub fn from_rows(mut rows: Vec<Row>, separator: Separator) -> Option<Self> {
        let Heading {
            kinds,
            header,
            titles,
            start,
        } = Heading::find(&rows, separator)?;
        let mut sample = rows.split_off(start);
        let first_line = sample.first()?.line;
        sample.retain(|row| !is_comment(row));
        let header = header.map(|row| rows.remove(row));
        (!sample.is_empty()).then_some(Self {
            separator,
            header,
            titles,
            kinds,
            title_rows: rows,
            first_line,
            sample,
        })
    }

    /// R and pandas print row numbers with no title above them.
    fn title_row_numbers(&mut self) {
        let counts_from = |first: usize| {
            (first..)
                .zip(self.cells(0))
                .all(|(number, cell)| cell == number.to_string().as_bytes())
        };
        let lacks_a_title = self.header.is_some() && self.titles.len() + 1 == self.kinds.len();
        if lacks_a_title
            && self.kind(self.titles.len()) != Kind::Empty
            && (counts_from(0) || counts_from(1))
            && (self.title(0).timelike() == Timelike::No || self.values(1).is_sorted())
        {
            self.titles.insert(0, Title::new(b"row"));
        }
    }

    /// Spaces cut a date and time into several cells, which may have one title between them.
    fn align_titles(&mut self) {
        let missing = self.kinds.len().saturating_sub(self.titles.len());
        let time = self
            .titles
            .iter()
            .position(|title| title.timelike() > Timelike::No);
        if let Some(time) =
            time.filter(|&time| self.kind(time) == Kind::Date && self.kind(time + 1) == Kind::Clock)
        {
            let has_own_title = self.title(time + 1).timelike() > Timelike::No;
            let untitled = if has_own_title { 0 } else { missing.min(1) };
            self.titles
                .splice(time + 1..time + 1, vec![Title::default(); untitled]);
        }
    }

    pub fn kind(&self, column: usize) -> Kind {
        self.kinds.get(column).copied().unwrap_or(Kind::Empty)
    }

    pub fn title(&self, column: usize) -> &Title {
        static UNTITLED: Title = Title {
            text: String::new(),
            words: Vec::new(),
        };
        self.titles.get(column).unwrap_or(&UNTITLED)
    }

    pub fn columns(&self) -> Range<usize> {
        0..self.kinds.len().max(self.titles.len())
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.sample.iter().map(move |row| row.cell(column))
    }

    pub fn varies(&self, column: usize) -> bool {
        self.cells(column)
            .any(|cell| cell != self.sample[0].cell(column))
    }

    /// The column's numbers, under whichever decimal mark fits.
    pub fn values(&self, column: usize) -> Vec<f64> {
        let number = |cell| Number::readings(cell).into_iter().flatten().next();
        self.cells(column)
            .filter_map(number)
            .map(Number::value)
            .collect()
    }

    /// How messages refer to a column.
    pub fn name(&self, column: usize) -> String {
        match self.title(column).text.as_str() {
            "" => format!("column {}", column + 1),
            title => format!("column {} {}", column + 1, quoted(title)),
        }
    }

    pub fn names(&self, columns: impl IntoIterator<Item = usize>) -> String {
        list(columns.into_iter().map(|column| self.name(column)))
    }

    /// For the user to choose from: a column with no title shows its first cell.
    pub fn names_with_examples(&self, columns: impl IntoIterator<Item = usize>) -> String {
        list(
            columns
                .into_iter()
                .map(|column| match self.title(column).text.as_str() {
                    "" => format!(
                        "{} ({})",
                        self.name(column),
                        quoted(self.sample[0].cell(column))
                    ),
                    _ => self.name(column),
                }),
        )
    }
}

/// The first few `names`, of which a wide table may have thousands.
fn list(mut names: impl Iterator<Item = String>) -> String {
    let mut shown: Vec<_> = names.by_ref().take(12).collect();
    shown.extend(names.next().map(|_| "...".into()));
    shown.join(", ")
}

/// Up to `count` rows that are not blank.
pub(super) fn first_rows(
    mut head: &[u8],
    whole: bool,
    separator: Separator,
    count: usize,
) -> Result<Vec<Row>, Problem> {
    let (mut reader, mut row, mut rows) =
        (Rows::new(&mut head, separator), Row::default(), Vec::new());
    while rows.len() < count {
        match reader.read(&mut row) {
            Ok(true) if row.width() > 0 => rows.push(row.compact()),
            Ok(true) => {}
            // Reading the whole file will meet the same fault, and report it.
            Err(_) if rows.len() > 1 => break,
            Err(problem) => return Err(problem),
            Ok(false) => {
                // The end of the head may have cut the last row short.
                rows.truncate(rows.len().saturating_sub(usize::from(!whole)));
                break;
            }
        }
    }
    Ok(rows)
}
