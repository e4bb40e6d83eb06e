//! Tells title rows, the header, a row of units and the data apart.

use crate::context::Context;
use crate::options::Separator;
use crate::table::{Kind, Row, Sample, Timelike, Title};
use std::ops::Range;

/// The rows among which the header and the first data row must be.
pub const PROBED_ROWS: usize = 200;

#[derive(Clone)]
pub struct Table<'a> {
    pub sample: Sample<'a>,
    pub header: Option<Row>,
    /// The other rows above the data.
    pub title_rows: Vec<Row>,
    /// The line from which every row must be accounted for.
    pub first_line: u64,
    /// The first of the columns that look most like a time.
    pub lead: usize,
    /// A row with more cells than this has a stray separator, which may have cut a number.
    pub max_width: usize,
}

impl<'a> Table<'a> {
    /// `None` if no row has a value.
    pub fn find(mut rows: Vec<Row>, separator: Separator, cx: &'a Context) -> Option<Self> {
        let mut sample = Sample::new(cx, Vec::new());
        sample.separator = separator;
        let probe = Probe::new(&rows, &sample)?;
        let first_data = probe.first_data()?;
        let header = probe.header(first_data);
        let mut titles = header.map_or_else(Vec::new, |row| probe.titles(row));
        let mut start = header.map_or(first_data, |row| row + 1);
        if start < first_data && probe.is_units(start, &titles) {
            let units = titles.iter_mut().zip(probe.titles(start));
            for (title, unit) in units.filter(|(_, unit)| unit.words.len() == 1) {
                title.words.extend(unit.words);
            }
            // Data loggers add a row that says how each column was sampled.
            let is_untimed = |row| !probe.has_value(row) && rows[row].cell(probe.lead).is_empty();
            start += 1 + usize::from(start + 1 < first_data && is_untimed(start + 1));
        }
        let lead = probe.lead;
        (sample.kinds, sample.titles) = (probe.kinds, titles);
        sample.rows = rows.split_off(start);
        let first_line = sample.rows.first()?.line;
        sample.rows.retain(|row| !is_aside(row));
        align(&mut sample);
        let (titled, valued) = (sample.titles.len(), sample.kinds.len());
        sample.kinds.resize(titled.max(valued), Kind::Empty);
        sample.titles.resize(titled.max(valued), Title::default());
        let width = if titled > 0 { titled } else { valued };
        let is_free_text = sample.kinds[width - 1] == Kind::Text || separator == Separator::Space;
        (!sample.rows.is_empty()).then_some(Self {
            sample,
            header: header.map(|row| rows.remove(row)),
            title_rows: rows,
            first_line,
            lead,
            max_width: if is_free_text { usize::MAX } else { width },
        })
    }

    pub fn lead_kind(&self) -> Kind {
        self.sample.kinds[self.lead]
    }

    pub fn fits_lead(&self, cell: &[u8]) -> bool {
        Kind::of(cell.trim_ascii(), &self.sample.stamps) == self.lead_kind()
    }
}

fn is_aside(row: &Row) -> bool {
    row.is_comment() || row.is_restart()
}

/// Adds the titles that a header leaves out: R and pandas number the rows, and spaces part a date
/// from its time of day.
fn align(sample: &mut Sample) {
    let counts_from = |first: usize| {
        let mut cells = (first..).zip(sample.cells(0));
        cells.all(|(number, cell)| cell == number.to_string().as_bytes())
    };
    let is_numbered = counts_from(0) || counts_from(1);
    let (titles, kinds) = (&mut sample.titles, &sample.kinds);
    let is_short =
        |titles: &[Title]| !titles.is_empty() && kinds.get(titles.len()) > Some(&Kind::Empty);
    let has_gaps = matches!(sample.separator, Separator::Space | Separator::Tab);
    if has_gaps && is_short(titles) && is_numbered && (!titles[0].is_time() || kinds[1].is_value())
    {
        titles.insert(0, Title::new("row"));
    }
    if let Some(time) = titles.iter().position(Title::is_time)
        && sample.separator == Separator::Space
        && is_short(titles)
        && kinds[time..].starts_with(&[Kind::Date, Kind::Clock])
        && !titles.get(time + 1).is_some_and(Title::is_time)
    {
        titles.insert(time + 1, Title::default());
    }
}

struct Probe<'a> {
    rows: &'a [Row],
    are_words: bool,
    /// What each row's cells hold; nothing for a comment.
    cells: Vec<Vec<Kind>>,
    kinds: Vec<Kind>,
    lead: usize,
}

impl<'a> Probe<'a> {
    fn new(rows: &'a [Row], sample: &Sample) -> Option<Self> {
        let kinds_of = |row: &Row| {
            let cells = (!is_aside(row)).then(|| row.cells()).into_iter().flatten();
            Vec::from_iter(cells.map(|cell| Kind::of(cell, &sample.stamps)))
        };
        let cells = Vec::from_iter(rows.iter().take(PROBED_ROWS).map(kinds_of));
        // The later rows vote, since the earlier may be export details.
        let mut voters = Vec::from_iter(&cells);
        voters.retain(|row| row.iter().any(|kind| kind.is_value()));
        voters.drain(..(voters.len() / 2).min(voters.len().saturating_sub(3)));
        voters.sort_by_key(|row| row.len());
        let vote = |column| Kind::vote(voters.iter().filter_map(|row| row.get(column).copied()));
        let kinds = Vec::from_iter((0..voters.get(voters.len() / 2)?.len()).map(vote));
        let lead_kind = kinds.iter().max().filter(|kind| kind.is_value())?;
        let lead = kinds.iter().position(|kind| kind == lead_kind)?;
        Some(Self {
            rows,
            are_words: sample.separator == Separator::Space,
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
        let (cells, lead) = (&self.cells[row], self.kinds[self.lead]);
        let mut pairs = cells.iter().zip(&self.kinds);
        let fits = pairs.all(|(&cell, column)| cell != Kind::Text || !column.is_value());
        // A full date excuses a "-" among the numbers, but not "Started" above a blank line.
        let next = self.rows.get(row + 1);
        let adjoins = next.is_none_or(|next| next.line == self.rows[row].line + 1);
        cells.get(self.lead) == Some(&lead) && (fits || (lead == Kind::DateAndClock && adjoins))
    }

    fn first_data(&self) -> Option<usize> {
        let mut all = 0..self.cells.len();
        let first = all.clone().find(|&row| self.is_data(row));
        let first = first.or_else(|| all.find(|&row| self.has_value(row)))?;
        // A row that is like the next in all but its time is a bad row, not a title.
        let is_like_next = |&row: &usize| {
            let pairs = self.cells[row].iter().zip(&self.cells[row + 1]);
            pairs.filter(|(a, b)| a.is_value() && a == b).count() >= 2
                && self.cells[row].len() == self.kinds.len()
                && self.timelike(row) == Timelike::No
        };
        Some(first - (0..first).rev().take_while(is_like_next).count())
    }

    /// Whether `row` has no value, and a cell above each column that has.
    fn covers(&self, row: usize) -> bool {
        let mut beyond = self.kinds.iter().skip(self.rows[row].len());
        !self.has_value(row) && (self.are_words || !beyond.any(|kind| kind.is_value()))
    }

    /// How surely `row` calls one of the columns of values the time.
    fn timelike(&self, row: usize) -> Timelike {
        let titles = self.titles(row).into_iter().zip(&self.kinds);
        let named = titles.filter(|(title, kind)| kind.is_value() && !title.is_unit());
        named.fold(Timelike::No, |most, (title, _)| most.max(title.timelike()))
    }

    /// The best header that names a time.
    fn time_header(&self, among: Range<usize>) -> Option<usize> {
        let is_words = |&row: &usize| !self.has_value(row) && !self.rows[row].is_ruler();
        let merit = |row| {
            (
                self.covers(row),
                !is_aside(&self.rows[row]),
                self.timelike(row),
            )
        };
        let merits = among.filter(is_words).map(|row| (merit(row), row));
        Some(merits.filter(|(merit, _)| merit.2 > Timelike::No).max()?.1)
    }

    fn header(&self, first_data: usize) -> Option<usize> {
        let mut above = (0..first_data).filter(|&row| !is_aside(&self.rows[row]));
        // Under its banner, sar writes a time of day where the first title belongs.
        if self.rows[0].cell(0) == b"Linux" && self.kinds[0] == Kind::Clock && first_data > 1 {
            return above.nth(1);
        }
        // Export details can look like data, so a header below two such rows still counts.
        let last = self.cells.len() - 1;
        let third_data = (first_data..last).filter(|&row| self.is_data(row)).nth(2);
        let regions = [0..first_data, first_data..third_data.unwrap_or(last)];
        let named = regions.map(|among| self.time_header(among));
        let covering = named.into_iter().flatten().find(|&row| self.covers(row));
        if let Some(row) = covering.or(named[0].filter(|&row| self.rows[row].len() > 1)) {
            return Some(row);
        }
        // The nearest row of words above the data, unless it holds the units of the one before.
        let is_figure = |row: usize| matches!(self.rows[row].cell(0), [b'0'..=b'9', ..]);
        let mut above = above
            .rev()
            .filter(|&row| self.covers(row) && !is_figure(row));
        let nearest = above.next()?;
        let is_units = self.titles(nearest).iter().all(Title::is_unit);
        above.next().filter(|_| is_units).or(Some(nearest))
    }

    /// Whether `row` gives units for the columns that have these `titles`.
    fn is_units(&self, row: usize, titles: &[Title]) -> bool {
        let is_stamp = |column| self.kinds.get(column) > Some(&Kind::Number);
        let is_time = |column| is_stamp(column) || titles.get(column).is_some_and(Title::is_time);
        let units = self.titles(row);
        let has_unit = |unit: &Title| !unit.text.is_empty() && unit.is_unit();
        let fits = |(column, unit): (usize, &Title)| unit.is_unit() || !is_time(column);
        !self.has_value(row) && units.iter().any(has_unit) && units.iter().enumerate().all(fits)
    }

    fn titles(&self, row: usize) -> Vec<Title> {
        let mut titles: Vec<Title> = Vec::new();
        for cell in self.rows[row].cells() {
            // Spaces also part a comment mark from the first title, and a title from its unit.
            match (cell, titles.last_mut()) {
                _ if !self.are_words => titles.push(Title::new(cell)),
                (b"#" | b"#Fields:", None) => {}
                ([b'(' | b'[', ..], Some(title)) => title.words.extend(Title::new(cell).words),
                ([b'0'..=b'9', _, b':', ..], None) | (b"AM" | b"PM", _) => {
                    titles.push(Title::new(""))
                }
                _ => titles.push(Title::new(cell)),
            }
        }
        titles
    }
}
