//! What every stage of the reader shares: the user's options, and what it has to tell the user.

use crate::options::Options;
use crate::text::counted;
use std::cell::{Cell, RefCell};

pub struct Context<'a> {
    pub options: &'a Options,
    /// Whether the file has turned out to be a console.
    pub is_console: Cell<bool>,
    pub reading: RefCell<Vec<String>>,
    pub warnings: RefCell<Vec<String>>,
    /// Each pending warning, its count of lines, and the first of them.
    pub tallies: RefCell<Vec<(&'static str, usize, u64)>>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            is_console: Cell::default(),
            reading: RefCell::default(),
            warnings: RefCell::default(),
            tallies: RefCell::default(),
        }
    }

    pub fn say(&self, sentence: impl Into<String>) {
        self.reading.borrow_mut().push(sentence.into());
    }

    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.borrow_mut().push(warning.into());
    }

    /// Counts `line` towards a warning, in which `{rows}` or `{lines}` stands for the count.
    pub fn tally(&self, line: u64, warning: &'static str) {
        let mut tallies = self.tallies.borrow_mut();
        match tallies.iter_mut().find(|tally| tally.0 == warning) {
            Some((_, count, _)) => *count += 1,
            None => tallies.push((warning, 1, line)),
        }
    }

    pub fn close_tallies(&self) {
        for (warning, count, line) in self.tallies.take() {
            let warning = warning.replace("{rows}", &counted(count, "row"));
            let warning = warning.replace("{lines}", &counted(count, "line"));
            let place = if count == 1 { "" } else { "the first on " };
            self.warn(format!("{warning} ({place}line {line})"));
        }
    }
}
