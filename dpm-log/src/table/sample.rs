//! The start of a file as a table, from which its columns are given their jobs.

use super::kind::Kind;
use super::number::{Number, decimal_mark};
use super::row::Row;
use super::title::Title;
use crate::context::Context;
use crate::input::{Result, refuse};
use crate::options::{DecimalMark, Separator, TimeUnit};
use crate::text::{listed, printable, quoted};
use crate::time::Stamps;
use std::ops::Range;

pub const SAMPLED_ROWS: usize = 1_000;

#[derive(Clone)]
pub struct Sample<'a> {
    pub cx: &'a Context<'a>,
    pub stamps: Stamps,
    pub separator: Separator,
    /// The unit of times that are plain numbers, if their form gives it.
    pub unit: Option<TimeUnit>,
    /// One for each column; a column with no title has an empty one.
    pub titles: Vec<Title>,
    /// What each column mostly holds.
    pub kinds: Vec<Kind>,
    /// The first data rows; at least one.
    pub rows: Vec<Row>,
}

impl<'a> Sample<'a> {
    /// With no columns yet.
    pub fn new(cx: &'a Context, rows: Vec<Row>) -> Self {
        Self {
            cx,
            stamps: Stamps::new(cx.options),
            separator: Separator::Comma,
            unit: None,
            titles: Vec::new(),
            kinds: Vec::new(),
            rows,
        }
    }

    /// It takes its title from any column that had it.
    pub fn add_column(&mut self, title: &str) {
        let title = Title::new(title);
        for old in self.titled(|old| old.words == title.words) {
            self.titles[old] = Title::default();
        }
        let cells = self.cells(self.titles.len());
        let kind = Kind::vote(cells.map(|cell| Kind::of(cell, &self.stamps)));
        self.kinds.push(kind);
        self.titles.push(title);
    }

    pub fn columns(&self) -> Range<usize> {
        0..self.titles.len()
    }

    /// The columns that pass `test`.
    pub fn which(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        self.columns().filter(|&column| test(column)).collect()
    }

    pub fn titled(&self, test: impl Fn(&Title) -> bool) -> Vec<usize> {
        self.which(|column| test(&self.titles[column]))
    }

    pub fn has_header(&self) -> bool {
        self.titles.iter().any(|title| !title.text.is_empty())
    }

    pub fn first(&self, column: usize) -> &[u8] {
        self.rows[0].cell(column)
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.rows.iter().map(move |row| row.cell(column))
    }

    pub fn all(&self, column: usize, test: impl Fn(&[u8]) -> bool) -> bool {
        self.cells(column).all(test)
    }

    pub fn varies(&self, column: usize) -> bool {
        !self.all(column, |cell| cell == self.first(column))
    }

    /// The column's numbers, under whichever decimal mark fits.
    pub fn values(&self, column: usize) -> Vec<f64> {
        let value = |cell| Number::either(cell).map(Number::value);
        self.cells(column).filter_map(value).collect()
    }

    pub fn mark(&self, column: usize) -> Option<DecimalMark> {
        let detect = || decimal_mark(self.cells(column), self.separator);
        self.cx.options.decimal.or_else(detect)
    }

    /// How messages refer to a column. One with no title shows its first cell.
    pub fn name(&self, column: usize) -> String {
        match self.titles[column].text.as_str() {
            "" => format!("column {} ({})", column + 1, quoted(self.first(column))),
            "time" if self.cx.is_console.get() => {
                format!("each line's stamp ({})", quoted(self.first(column)))
            }
            title if self.cx.is_console.get() => format!("each line's {}", printable(title)),
            title => format!("column {} {}", column + 1, quoted(title)),
        }
    }

    pub fn names(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|column| self.name(column)))
    }

    /// The column that the user calls `name`.
    pub fn find(&self, flag: &str, name: &str) -> Result<usize> {
        let (words, number) = (Title::new(name).words, name.parse().ok());
        let has_words = |title: &Title| title.words.windows(words.len()).any(|part| part == words);
        let attempts = [
            self.titled(|title| title.text == name),
            self.which(|column| Some(column + 1) == number),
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

    /// The column called `name`, or with no name the one of the `usual`, if any.
    pub fn pick(&self, job: &str, name: &Option<String>, usual: &[usize]) -> Result<Option<usize>> {
        let (flag, names) = (format!("--{job}-column"), self.names(usual.to_vec()));
        match (name, usual) {
            (Some(name), _) => self.find(&flag, name).map(Some),
            (_, [_, _, ..]) => refuse!("choose among {names} with {flag}"),
            _ => Ok(usual.first().copied()),
        }
    }
}
