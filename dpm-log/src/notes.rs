//! What the reader has to tell the user.

use crate::text::counted;

#[derive(Default)]
pub struct Notes {
    pub reading: Vec<String>,
    pub warnings: Vec<String>,
    /// Each pending warning, its count of lines, and the first of them.
    tallies: Vec<(&'static str, usize, u64)>,
}

impl Notes {
    pub fn say(&mut self, sentence: String) {
        self.reading.push(sentence);
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// Counts `line` towards a warning, in which `{rows}` or `{lines}` stands for the count.
    pub fn tally(&mut self, warning: &'static str, line: u64) {
        match self.tallies.iter_mut().find(|tally| tally.0 == warning) {
            Some((_, count, _)) => *count += 1,
            None => self.tallies.push((warning, 1, line)),
        }
    }

    pub fn close_tallies(&mut self) {
        for (warning, count, line) in self.tallies.drain(..) {
            let warning = warning.replace("{rows}", &counted(count, "row"));
            let warning = warning.replace("{lines}", &counted(count, "line"));
            let place = if count == 1 { "" } else { "the first on " };
            self.warnings
                .push(format!("{warning} ({place}line {line})"));
        }
    }
}
