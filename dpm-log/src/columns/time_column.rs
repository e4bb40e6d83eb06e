//! Picks the column, or columns, that say when each row is.

use crate::columns::time_unit::epoch;
use crate::input::{Problem, refuse};
use crate::notes::Notes;
use crate::options::{Separator, TimeUnit};
use crate::table::kind::Kind;
use crate::table::preview::Preview;
use crate::table::row::Row;
use crate::table::title::{Timelike, Title};
use crate::text::quoted;
use crate::time::stamp::{JOINT, Stamp, Stamps};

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
    fn new(cells: impl IntoIterator<Item = usize>, kind: Kind) -> Self {
        Self {
            cells: cells.into_iter().collect(),
            kind,
            date: None,
        }
    }

    pub fn main(&self) -> usize {
        self.cells[0]
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> + Clone {
        self.date.into_iter().chain(self.cells.iter().copied())
    }

    /// Its text in `row`, built in `buffer` if it has several cells.
    pub fn text<'a>(&self, row: &'a Row, buffer: &'a mut Vec<u8>, joint: u8) -> &'a [u8] {
        if let (None, &[only]) = (self.date, &self.cells[..]) {
            return row.cell(only);
        }
        buffer.clear();
        for column in self.columns() {
            buffer.extend_from_slice(row.cell(column));
            buffer.push(if Some(column) == self.date {
                joint
            } else {
                b' '
            });
        }
        buffer.trim_ascii_end()
    }

    /// What it holds in most rows, if that is a stamp.
    fn stamp_kind(&self, preview: &Preview, stamps: &Stamps) -> Option<Kind> {
        let (rows, mut buffer) = (&preview.rows[..preview.rows.len().min(40)], Vec::new());
        let complete = rows
            .iter()
            .filter(|row| self.columns().all(|column| !row.cell(column).is_empty()));
        let parsed = complete.filter_map(|row| stamps.parse(self.text(row, &mut buffer, JOINT)));
        let parsed = Vec::from_iter(parsed.filter(Stamp::exists));
        // A spreadsheet pads a date with midnight.
        let kind = match parsed.iter().any(|stamp| stamp.nanos > Some(0)) {
            _ if parsed.iter().all(|stamp| stamp.date.is_none()) => Kind::Clock,
            true => Kind::DateAndClock,
            false => Kind::Date,
        };
        (2 * parsed.len() >= rows.len()).then_some(kind)
    }
}

pub fn is_zone(title: &Title) -> bool {
    title.is(
        "tz zone timezone utcoffset gmtoff tzoffset",
        "time offset name",
    ) || (title.has("offset") && title.has("utc gmt"))
}

/// Every date, time of day, or pairing of the two. The user has `named` some columns.
fn stamp_columns(preview: &Preview, named: &[usize], stamps: &Stamps) -> Vec<TimeColumn> {
    let Preview { titles, kinds, .. } = preview;
    // Spaces cut "Thu Nov 16 6:17:03 PM CET 2023" into seven.
    let continues = |&column: &usize| match kinds[column] {
        _ if preview.separator == Separator::Space => true,
        Kind::Number => {
            titles[column].words == ["time"] || titles[column].has("fraction fractional")
        }
        kind => kind == Kind::Text && stamps.format.is_none(),
    };
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(title) = titles.get(start) {
        // 20231116 is a date only if nothing says that it is a number.
        let is_packed = preview.rows[0]
            .cell(start)
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()
            == 14;
        let may_be_date = title.unit().is_none() && (title.has("date day") || is_packed);
        let first = start + usize::from(kinds[start] == Kind::Number && !may_be_date);
        let last = (start + 1..titles.len())
            .take(6)
            .take_while(continues)
            .last()
            .unwrap_or(start);
        let longest = (first..=last).rev().find_map(|last| {
            let kind = TimeColumn::new(start..=last, Kind::Text).stamp_kind(preview, stamps)?;
            Some(TimeColumn::new(start..=last, kind))
        });
        start += longest.as_ref().map_or(1, |time| time.cells.len());
        found.extend(longest);
    }

    let is_date = |time: &&TimeColumn| time.kind == Kind::Date && time.cells.len() == 1;
    let dates = Vec::from_iter(found.iter().filter(is_date).map(TimeColumn::main));
    let zones = preview.titled(|title| is_zone(title) || title.words == ["offset"]);
    for time in found
        .iter_mut()
        .filter(|time| !titles[time.main()].is_span())
    {
        let distance = |&date: &usize| (!named.contains(&date), date.abs_diff(time.main()), date);
        time.date = dates
            .iter()
            .copied()
            .min_by_key(distance)
            .filter(|_| time.kind == Kind::Clock);
        for &zone in zones
            .iter()
            .filter(|&&zone| kinds[zone] != Kind::Number || is_zone(&titles[zone]))
        {
            time.cells.push(zone);
            if time.stamp_kind(preview, stamps).is_none() {
                time.cells.pop();
            }
        }
    }
    let paired = Vec::from_iter(found.iter().filter_map(|time| time.date));
    found.retain(|time| !paired.contains(&time.main()) && !zones.contains(&time.main()));
    found
}

/// From the weakest sign of being the time to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    OnlyInOrder,
    Hinted,
    HintedAndInOrder,
    Titled,
    TitledEpoch,
    DateAndClock,
}

/// `named` are the columns that the user chose; `taken` have other jobs.
pub fn choose(
    preview: &Preview,
    named: &[usize],
    taken: &[usize],
    stamps: &Stamps,
    notes: &mut Notes,
) -> Result<TimeColumn, Problem> {
    let Preview { titles, kinds, .. } = preview;
    let mut candidates = stamp_columns(preview, named, stamps);
    let in_stamps = Vec::from_iter(candidates.iter().flat_map(TimeColumn::columns));
    // A column that claims to be the time, but is not, gets an error that quotes its first cell.
    let claims =
        |column: usize| titles[column].timelike() == Timelike::Wholly || named.contains(&column);
    let numbers = preview.columns().filter(|&column| {
        !in_stamps.contains(&column) && (kinds[column] == Kind::Number || claims(column))
    });
    candidates.extend(numbers.map(|column| TimeColumn::new([column], Kind::Number)));
    if !named.is_empty() {
        candidates.retain(|time| {
            named
                .iter()
                .all(|&named| time.columns().any(|column| column == named))
        });
        match &candidates[..] {
            [only] => return Ok(only.clone()),
            _ => refuse!(
                "--time-column takes one column, or is given twice for a date and a time of day"
            ),
        }
    } else if taken.is_empty() && may_be_decimal_commas(preview) {
        refuse!(
            "the commas may part two columns or be decimal commas; choose with --time-column, --count-column or --separator none"
        );
    }

    let is_sole = preview
        .columns()
        .filter(|column| kinds[*column] != Kind::Empty && !taken.contains(column))
        .count()
        == 1;
    let merit = |time: &TimeColumn| {
        let evidence =
            evidence(preview, time, is_sole).filter(|_| !taken.contains(&time.main()))?;
        // An export date in every row must not outrank the times.
        let varies = time.columns().any(|column| preview.varies(column));
        let is_live = varies
            && evidence >= Evidence::Titled
            && (time.kind > Kind::Number || kinds[time.main()] != Kind::Text);
        Some((
            is_live,
            evidence,
            evidence == Evidence::DateAndClock && claims(time.main()),
        ))
    };
    let Some(best) = candidates.iter().filter_map(merit).max() else {
        let names = preview.names(preview.columns());
        refuse!(
            "found no column of arrival times among {names}; choose with --time-column (see also --separator and --time-format)"
        );
    };
    candidates.retain(|time| merit(time) == Some(best));
    let (time, names) = (
        candidates[0].clone(),
        preview.names(candidates.iter().map(TimeColumn::main)),
    );
    if candidates.len() > 1
        && !(time.kind == Kind::Number && is_calendar_part(preview, time.main()))
    {
        refuse!("the time could be any of {names}; choose with --time-column");
    } else if best.1 == Evidence::OnlyInOrder && !is_sole {
        notes.warn(format!(
            "assumed that {names} is the time, as only it is in order (see --time-column)"
        ));
    }
    if stamps.format.is_none() {
        rule_out_partial(preview, &time, taken)?;
    }
    Ok(time)
}

fn may_be_decimal_commas(preview: &Preview) -> bool {
    let is_whole = |column| (preview.cells(column)).all(|cell| cell.iter().all(u8::is_ascii_digit));
    // An epoch time is no fraction, and has one only if it is in seconds.
    let unit = |column| epoch(&preview.values(column)).map(|(_, unit)| unit);
    (preview.separator, preview.titles.len()) == (Separator::Comma, 2)
        && preview.titles[1].text.is_empty()
        && (is_whole(0) && unit(0).is_none_or(|unit| unit == TimeUnit::Seconds))
        && (is_whole(1) && unit(1).is_none())
}

fn evidence(preview: &Preview, time: &TimeColumn, is_sole: bool) -> Option<Evidence> {
    let (title, values) = (&preview.titles[time.main()], preview.values(time.main()));
    let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let [ups, downs] = [1.0, -1.0].map(|sign| steps().filter(|step| step * sign > 0.0).count());
    let in_order = ups + downs > 0 && 10 * ups.min(downs) <= ups + downs;
    let is_running_number = steps().all(|step| step.abs() == 1.0);
    let (is_bare, is_single) = (!preview.has_header(), values.len() == 1);
    Some(
        match (time.kind, title.timelike(), epoch(&values).is_some()) {
            (Kind::DateAndClock, ..) => Evidence::DateAndClock,
            _ if time.date.is_some() => Evidence::DateAndClock,
            (Kind::Clock, ..) => Some(Evidence::TitledEpoch).filter(|_| !title.is_span())?,
            (Kind::Date, ..) | (_, Timelike::Wholly, false) => Evidence::Titled,
            (_, Timelike::Wholly | Timelike::Partly, true) => Evidence::TitledEpoch,
            (_, Timelike::Partly, _) | (.., true) if in_order => Evidence::HintedAndInOrder,
            (_, Timelike::Partly, _) if is_sole || is_single => Evidence::Hinted,
            (.., true) => Evidence::Hinted,
            _ if title.is_span() => return None,
            _ if is_sole && (in_order || is_bare || is_single) => Evidence::OnlyInOrder,
            _ if in_order && !is_running_number && (is_bare || title.unit().is_some()) => {
                Evidence::OnlyInOrder
            }
            _ => return None,
        },
    )
}

fn is_calendar_part(preview: &Preview, column: usize) -> bool {
    let title = &preview.titles[column];
    preview.kinds[column] == Kind::Date
        || (title.words.len() == 1 && title.has("date year month day hour minute"))
}

/// Refuses `time` if it may be only part of the time.
fn rule_out_partial(preview: &Preview, time: &TimeColumn, taken: &[usize]) -> Result<(), Problem> {
    let (main, title) = (time.main(), &preview.titles[time.main()]);
    let is_dated = time.kind == Kind::DateAndClock
        || time.date.is_some()
        || epoch(&preview.values(main)).is_some();
    let is_spare = |&column: &usize| {
        !time.columns().any(|used| used == column)
            && !taken.contains(&column)
            && preview.varies(column)
    };
    let seconds = |cell| {
        <[u8]>::rsplit(cell, |&byte| byte == b':')
            .next()
            .unwrap_or_default()
    };
    let lacks_fraction = !preview
        .cells(main)
        .any(|cell| seconds(cell).iter().any(|byte| b".,".contains(byte)));
    // As `tv_usec` or `Millisecond`: titled with a unit alone, and always under a second.
    let is_fraction = |column: usize| {
        let (title, values) = (&preview.titles[column], preview.values(column));
        let tick = title.unit().map_or(1e9, TimeUnit::nanos);
        (title.timelike() == Timelike::Wholly || title.has("tv"))
            && tick < 1e9
            && !values.is_empty()
            && values.iter().all(|value| value * tick < 1e9)
    };
    for column in preview.columns().filter(is_spare) {
        let has_clock = |cell: &[u8]| {
            cell.windows(4)
                .any(|part| matches!(part, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']))
        };
        if (!is_dated && is_calendar_part(preview, column))
            || (lacks_fraction
                && time.cells.contains(&column.wrapping_sub(1))
                && is_fraction(column))
        {
            let names = preview.names([main, column]);
            refuse!(
                "{names} may each hold part of the time; join them into one column, or use one alone with --time-column"
            );
        } else if time.kind == Kind::Date
            && preview.cells(column).all(has_clock)
            && !preview.titles[column].is_span()
        {
            let (cell, name) = (quoted(preview.rows[0].cell(column)), preview.name(column));
            return Err(Problem::at(
                preview.rows[0].line,
                format!(
                    "{cell} in {name} is not a time of day that can be read; write it like 23:59:30.5"
                ),
            ));
        }
    }
    let has_two_parts = preview
        .cells(main)
        .all(|cell| matches!(cell, [_, b':', _, _] | [_, _, b':', _, _]));
    if has_two_parts
        && time.kind == Kind::Clock
        && !is_dated
        && (title.has("ss sec s")
            || preview
                .cells(main)
                .any(|cell| cell.len() == 5 && cell > b"25"))
    {
        refuse!(
            "{} may be minutes and seconds; give --time-format %M:%S, or if it is hours and minutes --time-column",
            preview.name(main)
        );
    }
    Ok(())
}
