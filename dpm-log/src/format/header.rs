//! Tells title rows, the header, a row of units and the data apart.

use crate::options::Separator;
use crate::table::kind::Kind;
use crate::table::preview::Preview;
use crate::table::row::Row;
use crate::table::title::{Timelike, Title};
use crate::time::stamp::Stamps;
use std::ops::Range;

/// The rows among which the header and the first data row must be.
pub const PROBED_ROWS: usize = 200;

/// A table, and how it starts.
pub struct Heading {
    pub preview: Preview,
    pub header: Option<Row>,
    /// The lines above the data, apart from the header.
    pub title_lines: Vec<u64>,
    /// The line from which every row must be accounted for.
    pub first_line: u64,
    /// The first of the columns that look most like a time.
    pub lead: usize,
}

impl Heading {
    /// `None` if no row has a value.
    pub fn find(mut rows: Vec<Row>, separator: Separator, stamps: &Stamps) -> Option<Self> {
        let probe = Probe::new(&rows, separator, stamps)?;
        let first_data = probe.first_data()?;
        let header = probe.header(first_data);
        let mut titles = header.map_or_else(Vec::new, |row| probe.titles(row));
        let mut start = header.map_or(first_data, |row| row + 1);
        if start < first_data && probe.is_units(start, &titles) {
            for (title, unit) in titles.iter_mut().zip(probe.titles(start)) {
                title.words.extend(unit.words.into_iter().filter(|word| {
                    word != "day" && unit.text.len() < 14 && !unit.text.contains([':', '-', '/'])
                }));
            }
            // Data loggers add a row that says how each column was sampled.
            let is_untimed =
                |row: usize| !probe.has_value(row) && rows[row].cell(probe.lead).is_empty();
            start += 1 + usize::from(start + 1 < first_data && is_untimed(start + 1));
        }
        let Probe {
            mut kinds, lead, ..
        } = probe;
        let mut data = rows.split_off(start);
        let first_line = data.first()?.line;
        data.retain(|row| !is_comment(row));
        let header = header.map(|row| rows.remove(row));
        align(&mut titles, &kinds, &data, separator);
        kinds.resize(kinds.len().max(titles.len()), Kind::Empty);
        titles.resize(kinds.len(), Title::default());

        let cells = match separator {
            Separator::None => "There is one column".into(),
            _ => format!(
                "Cells are separated by {}s",
                format!("{separator:?}").to_lowercase()
            ),
        };
        let description = match &header {
            Some(header) => format!("{cells}, under a header on line {}.", header.line),
            None => format!("{cells}, with no header."),
        };
        let title_lines = rows.iter().map(|row| row.line).collect();
        let preview = Preview {
            description,
            separator,
            console: None,
            titles,
            kinds,
            rows: data,
        };
        (!preview.rows.is_empty()).then_some(Self {
            preview,
            header,
            title_lines,
            first_line,
            lead,
        })
    }
}

/// Adds the titles that a header with spaces or tabs leaves out.
fn align(titles: &mut Vec<Title>, kinds: &[Kind], data: &[Row], separator: Separator) {
    let is_time = |title: &Title| title.timelike() > Timelike::No;
    if titles.is_empty()
        || titles.len() >= kinds.len()
        || !matches!(separator, Separator::Space | Separator::Tab)
    {
        return;
    }
    // R and pandas number the rows, and spaces part a date from its time of day.
    let counts_from = |first| {
        (first..)
            .zip(data)
            .all(|(number, row): (u32, _)| row.cell(0) == number.to_string().as_bytes())
    };
    if kinds[titles.len()] != Kind::Empty
        && (counts_from(0) || counts_from(1))
        && (!is_time(&titles[0]) || kinds[1].is_value())
    {
        titles.insert(0, Title::new("row"));
    }
    if let Some(time) = titles.iter().position(is_time)
        && separator == Separator::Space
        && kinds[time..].starts_with(&[Kind::Date, Kind::Clock])
        && titles.len() < kinds.len()
        && !titles.get(time + 1).is_some_and(is_time)
    {
        titles.insert(time + 1, Title::default());
    }
}

pub fn is_comment(row: &Row) -> bool {
    match row.cell(0) {
        // A spreadsheet's errors, and numbered rows.
        b"#N/A" | [b'#', b'A'..=b'Z', .., b'!' | b'?'] => false,
        [b'#', b'0'..=b'9', ..] if row.record.len() > 1 => false,
        cell => cell.starts_with(b"#") || cell.starts_with(b"//") || row.is_restart(),
    }
}

pub fn is_ruler(row: &Row) -> bool {
    // vmstat names groups of columns in its ruler.
    let is_vmstat = row.cell(0) == b"procs" && row.cell(1).starts_with(b"--");
    let is_line = |cell: &[u8]| cell.iter().all(|byte| b"-=+: ".contains(byte));
    is_vmstat
        || row.cell(0).starts_with(b"```")
        || (row.cells().all(is_line) && row.cells().any(|cell| cell.len() >= 3))
}

struct Probe<'a> {
    rows: &'a [Row],
    separator: Separator,
    /// What each row's cells hold; nothing for a comment.
    cells: Vec<Vec<Kind>>,
    kinds: Vec<Kind>,
    lead: usize,
}

impl<'a> Probe<'a> {
    fn new(rows: &'a [Row], separator: Separator, stamps: &Stamps) -> Option<Self> {
        let kinds_of = |row: &Row| match is_comment(row) {
            true => Vec::new(),
            false => row.cells().map(|cell| Kind::of(cell, stamps)).collect(),
        };
        let cells = Vec::from_iter(rows.iter().take(PROBED_ROWS).map(kinds_of));
        // The later rows vote, since the earlier may be export details.
        let valued = Vec::from_iter(
            cells
                .iter()
                .filter(|row| row.iter().any(|kind| kind.is_value())),
        );
        let voters = &valued[(valued.len() / 2).min(valued.len().saturating_sub(3))..];
        let mut widths = Vec::from_iter(voters.iter().map(|row| row.len()));
        widths.sort_unstable();
        let vote = |column| Kind::vote(voters.iter().filter_map(|row| row.get(column).copied()));
        let kinds = Vec::from_iter((0..*widths.get(widths.len() / 2)?).map(vote));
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
        let (mut pairs, lead) = (
            self.cells[row].iter().zip(&self.kinds),
            self.kinds[self.lead],
        );
        let fits = pairs.all(|(&cell, column)| cell != Kind::Text || !column.is_value());
        // A full date excuses a "-" among the numbers, but not "Started" above a blank line.
        let adjoins_next =
            (self.rows.get(row + 1)).is_none_or(|next| next.line == self.rows[row].line + 1);
        self.cells[row].get(self.lead) == Some(&lead)
            && (fits || (lead == Kind::DateAndClock && adjoins_next))
    }

    fn first_data(&self) -> Option<usize> {
        let find =
            |test: fn(&Self, usize) -> bool| (0..self.cells.len()).find(|&row| test(self, row));
        let first = find(Self::is_data).or_else(|| find(Self::has_value))?;
        // A row that is like the next in all but its time is a bad row, not a title.
        let is_like_next = |&row: &usize| {
            let pairs = self.cells[row].iter().zip(&self.cells[row + 1]);
            pairs.filter(|(a, b)| a.is_value() && a == b).count() >= 2
                && self.cells[row].len() == self.kinds.len()
                && self.timelike(row) == Timelike::No
        };
        (0..first)
            .rev()
            .take_while(is_like_next)
            .last()
            .or(Some(first))
    }

    /// Whether `row` has no value, and a cell above each column that has.
    fn covers_columns(&self, row: usize) -> bool {
        let mut beyond = self.kinds.iter().skip(self.rows[row].record.len());
        !self.has_value(row)
            && (self.separator == Separator::Space || !beyond.any(|kind| kind.is_value()))
    }

    /// How surely `row` calls one of the columns of values the time.
    fn timelike(&self, row: usize) -> Timelike {
        let titles = self.titles(row).into_iter().zip(&self.kinds);
        let named = titles.filter(|(title, kind)| kind.is_value() && !title.is_unit());
        named.fold(Timelike::No, |most, (title, _)| most.max(title.timelike()))
    }

    fn header(&self, first_data: usize) -> Option<usize> {
        // Under its banner, sar writes a time of day where the first title belongs.
        if self.rows[0].cell(0) == b"Linux" && self.kinds[0] == Kind::Clock && first_data > 1 {
            return (1..first_data).find(|&row| !is_comment(&self.rows[row]));
        }
        let naming_time = |among: Range<usize>| {
            let candidates =
                among.filter(|&row| !self.has_value(row) && !is_ruler(&self.rows[row]));
            let merit = |&row: &usize| {
                (
                    self.covers_columns(row),
                    !is_comment(&self.rows[row]),
                    self.timelike(row),
                )
            };
            candidates
                .filter(|&row| self.timelike(row) > Timelike::No)
                .max_by_key(merit)
        };
        // Export details can look like data, so a header below two such rows still counts.
        let last = self.cells.len() - 1;
        let third_data = (first_data..last).filter(|&row| self.is_data(row)).nth(2);
        let (above, below) = (
            naming_time(0..first_data),
            naming_time(first_data..third_data.unwrap_or(last)),
        );
        let covering = above
            .into_iter()
            .chain(below)
            .find(|&row| self.covers_columns(row));
        covering
            .or(above.filter(|&row| self.rows[row].record.len() > 1))
            .or_else(|| {
                // The nearest row of words above the data, unless it holds the units of the one before.
                let mut above = (0..first_data).rev().filter(|&row| {
                    let starts_with_digit = matches!(self.rows[row].cell(0), [b'0'..=b'9', ..]);
                    self.covers_columns(row) && !is_comment(&self.rows[row]) && !starts_with_digit
                });
                let nearest = above.next()?;
                let is_units = self.titles(nearest).iter().all(Title::is_unit);
                above.next().filter(|_| is_units).or(Some(nearest))
            })
    }

    /// Whether `row` gives units for the columns that have these `titles`.
    fn is_units(&self, row: usize, titles: &[Title]) -> bool {
        let is_time = |column: usize| {
            self.kinds.get(column) > Some(&Kind::Number)
                || titles
                    .get(column)
                    .is_some_and(|title| title.timelike() > Timelike::No)
        };
        let units = self.titles(row);
        !self.has_value(row)
            && units
                .iter()
                .any(|unit| !unit.text.is_empty() && unit.is_unit())
            && (0..)
                .zip(&units)
                .all(|(column, unit)| unit.is_unit() || !is_time(column))
    }

    fn titles(&self, row: usize) -> Vec<Title> {
        let mut titles: Vec<Title> = Vec::new();
        for cell in self.rows[row].cells() {
            // Spaces also part a comment mark from the first title, and a title from its unit.
            match (cell, titles.last_mut()) {
                _ if self.separator != Separator::Space => titles.push(Title::new(cell)),
                (b"#" | b"#Fields:", None) => {}
                ([b'(' | b'[', ..], Some(title)) => title.words.extend(Title::new(cell).words),
                ([b'0'..=b'9', _, b':', ..], None) | (b"AM" | b"PM", _) => {
                    titles.push(Title::default())
                }
                _ => titles.push(Title::new(cell)),
            }
        }
        titles
    }
}
