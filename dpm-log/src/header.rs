//! Tells title rows, the header, a row of units and the data apart.

use super::Separator;
use super::kind::Kind;
use super::row::Row;
use super::skipped::{is_comment, is_ruler};
use super::title::{Timelike, Title};
use std::ops::Range;

/// The rows among which the header and the first data row must be.
pub(super) const PROBED_ROWS: usize = 200;

pub(super) struct Heading {
    /// What each column mostly holds.
    pub kinds: Vec<Kind>,
    /// The index of the header row.
    pub header: Option<usize>,
    pub titles: Vec<Title>,
    /// The index of the first row that must be data.
    pub start: usize,
}

impl Heading {
    /// `None` if no row has a value.
    pub fn find(rows: &[Row], separator: Separator) -> Option<Self> {
        let probe = Probe::new(rows, separator)?;
        let first_data = probe.first_data()?;
        let header = probe
            .sar_header(first_data)
            .or_else(|| probe.time_header(first_data))
            .or_else(|| probe.plain_header(first_data));
        let mut titles = header.map_or_else(Vec::new, |row| probe.titles(row));
        let mut start = header.map_or(first_data, |row| row + 1);
        if start < first_data && probe.is_units(start, &titles) {
            for (title, unit) in titles.iter_mut().zip(probe.titles(start)) {
                if unit.unit().is_some() {
                    title.words.extend(unit.words);
                }
            }
            start += 1;
            // Data loggers add a row that says how each column was sampled.
            let is_untimed =
                |row: usize| !probe.has_value(row) && rows[row].cell(probe.lead).is_empty();
            start += usize::from(start < first_data && is_untimed(start));
        }
        Some(Self {
            kinds: probe.kinds,
            header,
            titles,
            start,
        })
    }
}

struct Probe<'a> {
    rows: &'a [Row],
    separator: Separator,
    /// What each row's cells hold; nothing for a comment.
    cells: Vec<Vec<Kind>>,
    kinds: Vec<Kind>,
    /// The first of the columns that look most like a time.
    lead: usize,
}

impl<'a> Probe<'a> {
    fn new(rows: &'a [Row], separator: Separator) -> Option<Self> {
        let kinds_of = |row: &Row| {
            if is_comment(row) {
                Vec::new()
            } else {
                row.cells().map(Kind::of).collect()
            }
        };
        let cells: Vec<_> = rows.iter().take(PROBED_ROWS).map(kinds_of).collect();
        let kinds = column_kinds(&cells)?;
        let lead_kind = kinds.iter().max().filter(|kind| kind.is_value())?;
        let lead = kinds.iter().position(|kind| kind == lead_kind)?;
        Some(Self {
            rows,
            separator,
            cells,
            kinds,
            lead,
        })
    }

    fn has_value(&self, row: usize) -> bool {
        // Under "time", the titles 1, 2 and 3 are lanes.
        let is_titled = self.kinds[self.lead] > Kind::Number
            && Title::new(self.rows[row].cell(self.lead)).timelike() == Timelike::Wholly;
        self.cells[row].iter().any(|kind| kind.is_value()) && !is_titled
    }

    fn is_data(&self, row: usize) -> bool {
        let cells = &self.cells[row];
        let fits = cells
            .iter()
            .zip(&self.kinds)
            .all(|(&cell, column)| cell != Kind::Text || !column.is_value());
        // A full date excuses a "-" among the numbers, but not "Started" above a blank line.
        let adjoins_next = self
            .rows
            .get(row + 1)
            .is_none_or(|next| next.line == self.rows[row].line + 1);
        cells.get(self.lead) == Some(&self.kinds[self.lead])
            && (fits || (self.kinds[self.lead] == Kind::DateAndClock && adjoins_next))
    }

    fn first_data(&self) -> Option<usize> {
        let all = || 0..self.cells.len();
        let first = all()
            .find(|&row| self.is_data(row))
            .or_else(|| all().find(|&row| self.has_value(row)))?;
        // A row that is like the next in all but its time is a bad row, not a title.
        let is_like_next = |&row: &usize| {
            let alike = self.cells[row]
                .iter()
                .zip(&self.cells[row + 1])
                .filter(|(a, b)| a.is_value() && a == b);
            self.cells[row].len() == self.kinds.len()
                && alike.count() >= 2
                && self.timelike(row) == Timelike::No
        };
        Some(
            (0..first)
                .rev()
                .take_while(is_like_next)
                .last()
                .unwrap_or(first),
        )
    }

    /// Whether `row` has no value, and a cell above each column that has.
    fn covers_columns(&self, row: usize) -> bool {
        let is_wide = !self
            .kinds
            .iter()
            .skip(self.rows[row].len)
            .any(|kind| kind.is_value());
        !self.has_value(row) && (is_wide || self.separator == Separator::Space)
    }

    /// How surely `row` calls one of the columns of values the time.
    fn timelike(&self, row: usize) -> Timelike {
        let titles = self.titles(row).into_iter().zip(&self.kinds);
        let named = titles.filter(|(title, kind)| kind.is_value() && !title.is_unit());
        named
            .map(|(title, _)| title.timelike())
            .max()
            .unwrap_or(Timelike::No)
    }

    /// Under its banner, sar writes a time of day where the first title belongs.
    fn sar_header(&self, first_data: usize) -> Option<usize> {
        let is_sar = self.rows[0].cell(0) == b"Linux" && self.kinds[0] == Kind::Clock;
        (is_sar && first_data > 1).then_some(1)
    }

    /// A header that names a time.
    fn time_header(&self, first_data: usize) -> Option<usize> {
        let best = |among: Range<usize>| {
            let candidates = among.filter(|&row| {
                !self.has_value(row)
                    && !is_ruler(&self.rows[row])
                    && self.timelike(row) > Timelike::No
            });
            candidates.max_by_key(|&row| {
                (
                    self.covers_columns(row),
                    !is_comment(&self.rows[row]),
                    self.timelike(row),
                )
            })
        };
        // Export details can look like data, so a header below two such rows still counts.
        let last = self.cells.len() - 1;
        let third_data = (first_data..last).filter(|&row| self.is_data(row)).nth(2);
        let (above, below) = (
            best(0..first_data),
            best(first_data..third_data.unwrap_or(last)),
        );
        let covering = above
            .into_iter()
            .chain(below)
            .find(|&row| self.covers_columns(row));
        covering.or(above.filter(|&row| self.rows[row].len > 1))
    }

    /// The nearest row of words above the data, unless it holds the units of the one before.
    fn plain_header(&self, first_data: usize) -> Option<usize> {
        let mut above = (0..first_data).rev().filter(|&row| {
            let starts_with_digit = self.rows[row]
                .cell(0)
                .first()
                .is_some_and(u8::is_ascii_digit);
            self.covers_columns(row) && !is_comment(&self.rows[row]) && !starts_with_digit
        });
        let nearest = above.next()?;
        let is_units = self.titles(nearest).iter().all(Title::is_unit);
        Some(above.next().filter(|_| is_units).unwrap_or(nearest))
    }

    /// Whether `row` gives units for the columns that have these `titles`.
    fn is_units(&self, row: usize, titles: &[Title]) -> bool {
        let is_time = |column: usize| {
            self.kinds
                .get(column)
                .is_some_and(|&kind| kind > Kind::Number)
                || titles
                    .get(column)
                    .is_some_and(|title| title.timelike() > Timelike::No)
        };
        let units = self.titles(row);
        !self.has_value(row)
            && units
                .iter()
                .any(|unit| !unit.text.is_empty() && unit.is_unit())
            && units
                .iter()
                .enumerate()
                .all(|(column, unit)| unit.is_unit() || !is_time(column))
    }

    fn titles(&self, row: usize) -> Vec<Title> {
        let mut titles: Vec<Title> = Vec::new();
        for (column, cell) in self.rows[row].cells().enumerate() {
            // Spaces also part a comment mark from the first title, and a title from its unit.
            match (self.separator, cell, titles.last_mut()) {
                (Separator::Space, b"#" | b"#Fields:", _) if column == 0 => {}
                (Separator::Space, [b'(' | b'[', ..], Some(title)) => {
                    title.words.extend(Title::new(cell).words)
                }
                (Separator::Space, [b'0'..=b'9', _, b':', ..], None)
                | (Separator::Space, b"AM" | b"PM", _) => titles.push(Title::default()),
                _ => titles.push(Title::new(cell)),
            }
        }
        titles
    }
}

/// Votes among the later rows that have a value, since the earlier may be export details.
fn column_kinds(cells: &[Vec<Kind>]) -> Option<Vec<Kind>> {
    let rows: Vec<_> = cells
        .iter()
        .filter(|row| row.iter().any(|kind| kind.is_value()))
        .collect();
    let voters = &rows[(rows.len() / 2).min(rows.len().saturating_sub(3))..];
    let mut widths: Vec<_> = voters.iter().map(|row| row.len()).collect();
    widths.sort_unstable();
    let vote = |column: usize| {
        let votes = |kind| {
            voters
                .iter()
                .filter(|row| row.get(column) == Some(&kind))
                .count()
        };
        let kinds = [
            Kind::Text,
            Kind::Number,
            Kind::Clock,
            Kind::Date,
            Kind::DateAndClock,
        ];
        kinds
            .into_iter()
            .filter(|&kind| votes(kind) > 0)
            .max_by_key(|&kind| votes(kind))
            .unwrap_or(Kind::Empty)
    };
    Some((0..*widths.get(widths.len() / 2)?).map(vote).collect())
}
