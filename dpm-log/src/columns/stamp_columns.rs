//! Finds the columns that hold dates and times of day, and joins those that belong together.

use crate::options::Separator;
use crate::table::{Kind, Row, Sample, Title, leading_digits};
use crate::time::{JOINT, Stamp};

#[derive(Clone)]
pub struct TimeColumn {
    /// The cells that make one text, such as a time of day, AM or PM, and an offset from UTC.
    pub cells: Vec<usize>,
    /// What they hold.
    pub kind: Kind,
    /// Where the date is, if `cells` has only the time of day.
    pub date: Option<usize>,
}

impl TimeColumn {
    pub fn new(cells: impl IntoIterator<Item = usize>) -> Self {
        let (cells, kind, date) = (Vec::from_iter(cells), Kind::Number, None);
        Self { cells, kind, date }
    }

    pub fn main(&self) -> usize {
        self.cells[0]
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.date.into_iter().chain(self.cells.iter().copied())
    }

    pub fn has(&self, column: usize) -> bool {
        self.columns().any(|own| own == column)
    }

    pub fn is_dated(&self) -> bool {
        self.kind >= Kind::Date || self.date.is_some()
    }

    /// Its text in `row`, built in `buffer` if it has several cells. `joint` follows the date.
    pub fn text<'a>(&self, row: &'a Row, buffer: &'a mut Vec<u8>, joint: u8) -> &'a [u8] {
        if let (None, &[only]) = (self.date, &self.cells[..]) {
            return row.cell(only);
        }
        buffer.clear();
        for column in self.columns() {
            let is_date = Some(column) == self.date;
            buffer.extend_from_slice(row.cell(column));
            buffer.push(if is_date { joint } else { b' ' });
        }
        buffer.trim_ascii_end()
    }

    /// What it holds in most rows, if that is a stamp.
    fn stamp_kind(&self, sample: &Sample) -> Option<Kind> {
        let (rows, mut buffer) = (&sample.rows[..sample.rows.len().min(40)], Vec::new());
        let is_whole = |row: &&Row| self.columns().all(|column| !row.cell(column).is_empty());
        let parse = |row| sample.stamps.parse(self.text(row, &mut buffer, JOINT));
        let stamps = rows.iter().filter(is_whole).filter_map(parse);
        let stamps = Vec::from_iter(stamps.filter(Stamp::exists));
        // A spreadsheet pads a date with midnight.
        let kind = match stamps.iter().any(|stamp| stamp.nanos > Some(0)) {
            _ if stamps.iter().all(|stamp| stamp.date.is_none()) => Kind::Clock,
            true => Kind::DateAndClock,
            false => Kind::Date,
        };
        (2 * stamps.len() >= rows.len()).then_some(kind)
    }
}

pub fn is_zone(title: &Title) -> bool {
    let is_offset = title.has("offset") && title.has("utc gmt");
    is_offset || title.is("tz zone timezone utcoffset gmtoff", "time offset name")
}

/// The most cells from `start` that make a date or a time.
fn longest_stamp(sample: &Sample, start: usize) -> Option<TimeColumn> {
    let Sample { titles, kinds, .. } = sample;
    let continues = |&column: &usize| match (kinds[column], &titles[column]) {
        _ if sample.separator == Separator::Space => true,
        (Kind::Number, title) => title.words == ["time"] || title.has("fraction fractional"),
        (kind, _) => kind == Kind::Text && sample.stamps.format.is_none(),
    };
    // Spaces cut "Thu Nov 16 6:17:03 PM CET 2023" into seven.
    let more = (start + 1..titles.len()).take(6).take_while(continues);
    // 20231116 is a date only if nothing says that it is a number.
    let is_packed = titles[start].has("date day") || leading_digits(sample.first(start)) == 14;
    let is_number = kinds[start] == Kind::Number && !(is_packed && titles[start].unit().is_none());
    (usize::from(is_number)..=more.count())
        .rev()
        .find_map(|more| {
            let mut time = TimeColumn::new(start..=start + more);
            time.kind = time.stamp_kind(sample)?;
            Some(time)
        })
}

/// Every date, time of day, or pairing of the two. The user has `named` some columns.
pub fn find(sample: &Sample, named: &[usize]) -> Vec<TimeColumn> {
    let mut found: Vec<TimeColumn> = Vec::new();
    for start in sample.columns() {
        if !found.last().is_some_and(|time| time.has(start)) {
            found.extend(longest_stamp(sample, start));
        }
    }
    let is_date = |time: &&TimeColumn| time.kind == Kind::Date && time.cells.len() == 1;
    let dates = Vec::from_iter(found.iter().filter(is_date).map(TimeColumn::main));
    let mut zones = sample.titled(|title| is_zone(title) || title.words == ["offset"]);
    zones.retain(|&zone| sample.kinds[zone] != Kind::Number || is_zone(&sample.titles[zone]));
    for time in &mut found {
        let distance = |&date: &usize| (!named.contains(&date), date.abs_diff(time.main()), date);
        let is_clock = time.kind == Kind::Clock && !sample.titles[time.main()].is_span();
        time.date = is_clock
            .then(|| dates.iter().copied().min_by_key(distance))
            .flatten();
        for &zone in zones.iter().take(3) {
            time.cells.push(zone);
            time.cells
                .truncate(time.cells.len() - usize::from(time.stamp_kind(sample).is_none()));
        }
    }
    let absorbed = Vec::from_iter(found.iter().filter_map(|time| time.date).chain(zones));
    found.retain(|time| !absorbed.contains(&time.main()));
    found
}
