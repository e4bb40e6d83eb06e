//! Picks the column, or columns, that say when each request arrived.

use super::kind::Kind;
use super::stamp_columns::stamps;
use super::table::Table;
use super::title::Timelike;
use super::{Notes, Problem, Separator, TimeUnit, partial_time, time_unit};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum TimeColumn {
    Number(usize),
    Stamp {
        /// Adjacent cells that make one text, as spaces or a column for AM and PM cut it up.
        cells: Range<usize>,
        /// What they hold.
        kind: Kind,
        /// Where the date is, if `cells` has only the time of day.
        date: Option<usize>,
    },
}

impl TimeColumn {
    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Number(column) => vec![*column],
            Self::Stamp { cells, date, .. } => date.iter().copied().chain(cells.clone()).collect(),
        }
    }

    /// The column that has the finest part of the time.
    pub fn main(&self) -> usize {
        match self {
            Self::Number(column) => *column,
            Self::Stamp { cells, .. } => cells.start,
        }
    }
}

/// From the weakest sign of being the arrival time to the strongest.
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
pub(super) fn choose(
    table: &Table,
    named: &[usize],
    taken: &[usize],
    notes: &mut Notes,
) -> Result<TimeColumn, Problem> {
    let mut candidates = stamps(table, named);
    let in_stamps: Vec<_> = candidates.iter().flat_map(TimeColumn::columns).collect();
    let numbers = table
        .columns()
        .filter(|column| !in_stamps.contains(column))
        .filter(|&column| {
            // A column that claims to be the time, but is not, gets an error that quotes its first cell.
            table.kind(column) == Kind::Number
                || table.title(column).timelike() == Timelike::Wholly
                || named.contains(&column)
        });
    candidates.extend(numbers.map(TimeColumn::Number));

    if !named.is_empty() {
        candidates.retain(|candidate| {
            named
                .iter()
                .all(|column| candidate.columns().contains(column))
        });
        return match candidates.as_slice() {
            [only] => Ok(only.clone()),
            _ => Err(Problem::new(
                "--time-column takes one column, or is given twice for a date and a time of day",
            )),
        };
    }

    if taken.is_empty() && may_be_decimal_commas(table) {
        return Err(Problem::new(
            "the commas may part two columns or be decimal commas; choose with --time-column, --count-column or --separator none",
        ));
    }
    candidates.retain(|candidate| !taken.contains(&candidate.main()));
    let sole = table
        .columns()
        .filter(|column| table.kind(*column) != Kind::Empty && !taken.contains(column))
        .count()
        == 1;
    let merit = |candidate: &TimeColumn| {
        let evidence = evidence(table, candidate, sole)?;
        let varies = candidate
            .columns()
            .iter()
            .any(|&column| table.varies(column));
        // An export date in every row must not outrank the times.
        let live =
            varies && evidence >= Evidence::Titled && table.kind(candidate.main()) != Kind::Text;
        Some((
            live,
            evidence,
            evidence == Evidence::DateAndClock
                && table.title(candidate.main()).timelike() == Timelike::Wholly,
        ))
    };
    let best = candidates.iter().filter_map(merit).max();
    candidates.retain(|candidate| best.is_some() && merit(candidate) == best);

    let ask = |finding: String| {
        Err(Problem::new(format!(
            "{finding}; choose with --time-column"
        )))
    };
    match candidates.as_slice() {
        [] => ask(format!(
            "found no column of arrival times among {} (see also --separator)",
            table.names_with_examples(table.columns())
        )),
        [only] => {
            partial_time::rule_out(table, only, taken)?;
            if best.is_some_and(|(_, evidence, _)| evidence == Evidence::OnlyInOrder) && !sole {
                notes.warnings.push(format!(
                    "assumed that {} is the time, as only it is in order (see --time-column)",
                    table.name(only.main())
                ));
            }
            Ok(only.clone())
        }
        several
            if several
                .iter()
                .any(|time| partial_time::is_calendar_number(table, time)) =>
        {
            Err(partial_time::spread_over(
                table,
                several.iter().map(TimeColumn::main),
            ))
        }
        several => ask(format!(
            "the time could be any of {}",
            table.names_with_examples(several.iter().map(TimeColumn::main))
        )),
    }
}

fn may_be_decimal_commas(table: &Table) -> bool {
    let is_whole = |column| {
        table
            .cells(column)
            .all(|cell| cell.iter().all(u8::is_ascii_digit))
    };
    // An epoch time is no fraction, and has one only if it is in seconds.
    let epoch = |column| time_unit::epoch(&table.values(column)).map(|(_, unit)| unit);
    let untitled_pair =
        table.separator == Separator::Comma && table.columns().len() == 2 && table.titles.len() < 2;
    untitled_pair
        && is_whole(0)
        && is_whole(1)
        && epoch(0).is_none_or(|unit| unit == TimeUnit::Seconds)
        && epoch(1).is_none()
}

fn evidence(table: &Table, candidate: &TimeColumn, sole: bool) -> Option<Evidence> {
    let column = match *candidate {
        TimeColumn::Stamp {
            kind: Kind::DateAndClock,
            ..
        }
        | TimeColumn::Stamp { date: Some(_), .. } => return Some(Evidence::DateAndClock),
        TimeColumn::Stamp {
            kind: Kind::Clock, ..
        } if table.title(candidate.main()).is_span() => return None,
        TimeColumn::Stamp {
            kind: Kind::Clock, ..
        } => return Some(Evidence::TitledEpoch),
        TimeColumn::Stamp { .. } => return Some(Evidence::Titled),
        TimeColumn::Number(column) => column,
    };
    let (title, values) = (table.title(column), table.values(column));
    let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let (ups, downs) = (
        steps().filter(|&step| step > 0.0).count(),
        steps().filter(|&step| step < 0.0).count(),
    );
    let in_order = ups + downs > 0 && 10 * ups.min(downs) <= ups + downs;
    let running_number = steps().all(|step| step.abs() == 1.0);
    Some(
        match (title.timelike(), time_unit::epoch(&values).is_some()) {
            (Timelike::Wholly | Timelike::Partly, true) => Evidence::TitledEpoch,
            (Timelike::Wholly, false) => Evidence::Titled,
            (Timelike::Partly, _) | (_, true) if in_order => Evidence::HintedAndInOrder,
            (Timelike::Partly, _) | (_, true)
                if sole || title.timelike() == Timelike::No || values.len() == 1 =>
            {
                Evidence::Hinted
            }
            _ if title.is_span() => return None,
            _ if sole && (in_order || table.titles.is_empty() || values.len() == 1) => {
                Evidence::OnlyInOrder
            }
            _ if in_order
                && !running_number
                && (table.titles.is_empty() || title.unit().is_some()) =>
            {
                Evidence::OnlyInOrder
            }
            _ => return None,
        },
    )
}
