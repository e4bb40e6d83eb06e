//! The start of a file as a table, from which its columns are given their jobs.

use crate::input::{Problem, refuse};
use crate::options::{DateOrder, DecimalMark, Options, Separator, TimeUnit};
use crate::table::kind::Kind;
use crate::table::number::{Number, decimal_mark};
use crate::table::row::Row;
use crate::table::title::Title;
use crate::text::{listed, quoted};
use crate::time::stamp::Stamps;
use std::ops::Range;

pub const PREVIEWED_ROWS: usize = 1_000;

/// How a console writes its times.
#[derive(Clone, Copy, PartialEq)]
pub enum ConsoleTime {
    /// A date, a time of day or a number, judged as in any table.
    Any,
    /// Likewise, in a known order.
    Dates(DateOrder),
    /// The time since the boot, as a clock or as a number of this unit.
    Uptime(TimeUnit),
}

#[derive(Clone)]
pub struct Preview {
    /// A sentence that names the format.
    pub description: String,
    pub separator: Separator,
    pub console: Option<ConsoleTime>,
    /// One for each column; a column with no title has an empty one.
    pub titles: Vec<Title>,
    /// What each column mostly holds.
    pub kinds: Vec<Kind>,
    /// The first data rows; at least one.
    pub rows: Vec<Row>,
}

impl Preview {
    /// For a format that names its own columns.
    pub fn new(
        description: String,
        titles: &[impl AsRef<str>],
        console: Option<ConsoleTime>,
        rows: Vec<Row>,
        stamps: &Stamps,
    ) -> Self {
        let separator = Separator::Comma;
        let mut preview = Self {
            description,
            separator,
            console,
            titles: Vec::new(),
            kinds: Vec::new(),
            rows,
        };
        preview.add_columns(titles, None, stamps);
        preview
    }

    /// Each takes its title from any column that had it. `rows`, if any, have their cells.
    pub fn add_columns(
        &mut self,
        titles: &[impl AsRef<str>],
        rows: Option<Vec<Row>>,
        stamps: &Stamps,
    ) {
        self.rows = rows.unwrap_or_else(|| std::mem::take(&mut self.rows));
        let added = Vec::from_iter(titles.iter().map(|title| Title::new(title.as_ref())));
        let is_replaced = |old: &&mut Title| added.iter().any(|new| new.words == old.words);
        (self.titles.iter_mut().filter(is_replaced)).for_each(|old| *old = Title::default());
        for title in added {
            let kinds = self
                .cells(self.titles.len())
                .map(|cell| Kind::of(cell, stamps));
            self.kinds.push(Kind::vote(kinds));
            self.titles.push(title);
        }
    }

    pub fn columns(&self) -> Range<usize> {
        0..self.titles.len()
    }

    pub fn titled(&self, test: impl Fn(&Title) -> bool) -> Vec<usize> {
        Vec::from_iter(self.columns().filter(|&column| test(&self.titles[column])))
    }

    pub fn has_header(&self) -> bool {
        self.titles.iter().any(|title| !title.text.is_empty())
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.rows.iter().map(move |row| row.cell(column))
    }

    pub fn varies(&self, column: usize) -> bool {
        (self.cells(column)).any(|cell| cell != self.rows[0].cell(column))
    }

    /// The column's numbers, under whichever decimal mark fits.
    pub fn values(&self, column: usize) -> Vec<f64> {
        let number = |cell| Number::readings(cell).into_iter().flatten().next();
        Vec::from_iter(self.cells(column).filter_map(number).map(Number::value))
    }

    pub fn mark(&self, column: usize, options: &Options) -> Option<DecimalMark> {
        (options.decimal).or_else(|| decimal_mark(self.cells(column), self.separator))
    }

    /// How messages refer to a column. One with no title shows its first cell.
    pub fn name(&self, column: usize) -> String {
        match self.titles[column].text.as_str() {
            "" => format!(
                "column {} ({})",
                column + 1,
                quoted(self.rows[0].cell(column))
            ),
            title => format!("column {} {}", column + 1, quoted(title)),
        }
    }

    pub fn names(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|column| self.name(column)))
    }

    /// The column that the user calls `name`.
    pub fn find(&self, flag: &str, name: &str) -> Result<usize, Problem> {
        let words = Title::new(name).words;
        let number = name.parse::<usize>().ok();
        let has_words = |title: &Title| title.words.windows(words.len()).any(|part| part == words);
        let attempts = [
            self.titled(|title| title.text == name),
            Vec::from_iter(self.columns().filter(|column| Some(column + 1) == number)),
            self.titled(|title| title.words == words),
            self.titled(|title| !words.is_empty() && number.is_none() && has_words(title)),
        ];
        let name = quoted(name);
        match attempts.into_iter().find(|found| !found.is_empty()) {
            Some(found) if found.len() == 1 => Ok(found[0]),
            Some(found) => refuse!("{flag} {name} could be any of {}", self.names(found)),
            None => refuse!("{flag} {name} is none of {}", self.names(self.columns())),
        }
    }

    /// The column called `name`, or with no name the one that has the usual title, if any.
    pub fn find_or(
        &self,
        flag: &str,
        name: &Option<String>,
        is_usual: impl Fn(&Title) -> bool,
    ) -> Result<Option<usize>, Problem> {
        match (name, self.titled(is_usual)) {
            (Some(name), _) => self.find(flag, name).map(Some),
            (_, found) if found.len() > 1 => {
                refuse!("choose among {} with {flag}", self.names(found))
            }
            (_, found) => Ok(found.first().copied()),
        }
    }
}
