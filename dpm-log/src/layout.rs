//! Gives each column its job.

use super::kind::Kind;
use super::lookup::{find_all, find_or_default};
use super::scan::digits;
use super::stamp_columns::rule_out_ranges;
use super::table::Table;
use super::time_column::{self, TimeColumn};
use super::title::Title;
use super::{DecimalMark, Notes, Options, Problem, Separator, TimeUnit, time_unit};
use crate::text::quoted;

/// A column of numbers.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub column: usize,
    pub mark: Option<DecimalMark>,
}

pub(super) struct Layout {
    pub time: TimeColumn,
    /// These two are for times that are plain numbers.
    pub time_mark: Option<DecimalMark>,
    pub time_unit: TimeUnit,
    pub service: Option<(Numbers, TimeUnit)>,
    pub urgent: Option<usize>,
    pub deadline: Option<(Numbers, TimeUnit)>,
    pub source: Option<usize>,
    pub part: Option<usize>,
    /// The counts or rates to sum, each with its divisor; none if each row is a request.
    pub amounts: Vec<(Numbers, f64)>,
    /// Columns of numbers that have no job, and so might be counts.
    pub spare_numbers: Vec<usize>,
    /// A row with more cells than this has a stray separator, which may have cut a number.
    pub max_width: usize,
}

impl Layout {
    pub fn detect(table: &Table, options: &Options, notes: &mut Notes) -> Result<Self, Problem> {
        let amounts = amount_columns(table, options)?;
        let (service, urgent) = request_columns(table, options, !amounts.is_empty())?;
        let find = |flag, name: &Option<String>, is_default| {
            find_or_default(table, flag, name.as_deref(), is_default)
        };
        let deadline = find("--deadline-column", &options.deadline_column, |title| {
            title.has(&["deadline"]) && title.words.len() <= 2
        })?;
        let source = find("--source-column", &options.source_column, |title| {
            title.words == ["source"]
        })?;
        let part = find("--part-column", &options.part_column, |title| {
            title.words == ["part"] || title.words == ["device"]
        })?;
        let mut taken: Vec<_> = amounts
            .iter()
            .copied()
            .chain(service)
            .chain(urgent)
            .chain(deadline)
            .chain(source)
            .chain(part)
            .collect();
        let named = find_all(table, "--time-column", &options.time_column)?;
        let time = time_column::choose(table, &named, &taken, notes)?;
        if let Some(&both) = time.columns().iter().find(|column| taken.contains(column)) {
            return Err(Problem::new(format!(
                "{} is the time, and cannot have another job",
                table.name(both)
            )));
        }
        rule_out_ranges(table, time.main())?;
        taken.extend(time.columns());

        notes.reading.push(describe_table(table));
        let numbers = |column| Numbers {
            column,
            mark: options
                .decimal
                .or_else(|| DecimalMark::detect(table.cells(column), table.separator)),
        };
        let time_mark = numbers(time.main()).mark;
        let time_unit = match (&time, options.time_unit) {
            (&TimeColumn::Number(column), None) => {
                time_unit::detect(table, column, time_mark, notes)?
            }
            (_, unit) => unit.unwrap_or(TimeUnit::Seconds),
        };
        notes.reading.push(describe_time(table, &time, time_unit));
        if matches!(
            time,
            TimeColumn::Stamp {
                kind: Kind::Date,
                ..
            }
        ) && amounts.is_empty()
        {
            notes
                .warnings
                .push("found dates but no time of day, so every request is at midnight".into());
        }
        let service = match service {
            Some(column) => Some((
                numbers(column),
                service_unit(table, column, options, notes)?,
            )),
            None => None,
        };
        notes.reading.extend(
            urgent.map(|column| format!("Urgent requests are marked in {}.", table.name(column))),
        );
        if amounts.is_empty() {
            notes.reading.push("Each row is one request.".into());
        }
        let amounts = amounts
            .into_iter()
            .map(|column| (numbers(column), divisor(table, column, options, notes)));
        Ok(Self {
            time,
            time_mark,
            time_unit,
            service,
            urgent,
            deadline: deadline.map(|column| {
                (
                    numbers(column),
                    table.title(column).unit().unwrap_or(TimeUnit::Seconds),
                )
            }),
            source,
            part,
            amounts: amounts.collect(),
            spare_numbers: table
                .columns()
                .filter(|column| has_numbers(table, *column) && !taken.contains(column))
                .collect(),
            max_width: max_width(table, &taken),
        })
    }
}

fn amount_columns(table: &Table, options: &Options) -> Result<Vec<usize>, Problem> {
    match (&options.count_column[..], &options.rate_column[..]) {
        (counts, []) => find_all(table, "--count-column", counts),
        ([], rates) => find_all(table, "--rate-column", rates),
        _ => Err(Problem::new(
            "give --count-column or --rate-column, not both",
        )),
    }
}

/// The columns of service times and of urgency.
fn request_columns(
    table: &Table,
    options: &Options,
    has_intervals: bool,
) -> Result<(Option<usize>, Option<usize>), Problem> {
    match (
        options.service_column.as_deref(),
        options.urgent_column.as_deref(),
    ) {
        (None, None) if has_intervals => Ok((None, None)),
        _ if has_intervals => Err(Problem::new(
            "counts and rates cannot go with service times or urgency",
        )),
        (service, urgent) => Ok((
            find_or_default(table, "--service-column", service, Title::is_service)?,
            find_or_default(table, "--urgent-column", urgent, Title::is_urgent)?,
        )),
    }
}

fn service_unit(
    table: &Table,
    column: usize,
    options: &Options,
    notes: &mut Notes,
) -> Result<TimeUnit, Problem> {
    let (name, title) = (table.name(column), table.title(column));
    let unit = match (options.service_unit, title.unit()) {
        (None, _) if title.has_unknown_unit() => {
            return Err(Problem::new(format!(
                "{name} has a unit that is not known here; choose with --service-unit"
            )));
        }
        (Some(unit), _) | (_, Some(unit)) => unit,
        (None, None) => {
            notes.warnings.push(format!(
                "assumed that {name} is in seconds (see --service-unit)"
            ));
            TimeUnit::Seconds
        }
    };
    notes
        .reading
        .push(format!("The service time is {name}, in {}.", unit.name()));
    Ok(unit)
}

/// What turns the column's numbers into a count, or into requests a second.
fn divisor(table: &Table, column: usize, options: &Options, notes: &mut Notes) -> f64 {
    let (name, per) = (table.name(column), table.title(column).per());
    if options.rate_column.is_empty() {
        notes.reading.push(format!(
            "Each row counts the requests from its time to the next, in {name}."
        ));
        notes.warnings.extend(per.map(|_| {
            format!("read {name} as counts, though it is titled as a rate (see --rate-column)")
        }));
        return 1.0;
    }
    let per = per.unwrap_or(TimeUnit::Seconds);
    notes.reading.push(format!(
        "Each row gives the requests per {} since the row before, in {name}.",
        per.name().trim_end_matches('s')
    ));
    per.seconds()
}

/// Counts a dashboard's `5 req/s` too.
fn has_numbers(table: &Table, column: usize) -> bool {
    let has_unit = |cell: &[u8]| {
        let after = digits(digits(cell).2.strip_prefix(b".").unwrap_or(cell)).2;
        after.len() < cell.len() && matches!(after, [b' ', unit @ ..] if !unit.contains(&b' '))
    };
    table.kind(column) == Kind::Number
        || (table.kind(column) == Kind::Text && table.cells(column).all(has_unit))
}

fn max_width(table: &Table, taken: &[usize]) -> usize {
    let width = if table.titles.is_empty() {
        table.kinds.len()
    } else {
        table.titles.len()
    };
    let last = width.saturating_sub(1);
    let ends_in_free_text = table.kind(last) == Kind::Text && !taken.contains(&last);
    if ends_in_free_text || table.separator == Separator::Space {
        usize::MAX
    } else {
        width
    }
}

fn describe_table(table: &Table) -> String {
    let cells = match table.separator {
        Separator::None => "There is one column".into(),
        separator => format!(
            "Cells are separated by {}s",
            format!("{separator:?}").to_lowercase()
        ),
    };
    match &table.header {
        Some(header) => format!("{cells}, under a header on line {}.", header.line),
        None => format!("{cells}, with no header."),
    }
}

fn describe_time(table: &Table, time: &TimeColumn, unit: TimeUnit) -> String {
    let format = match time {
        TimeColumn::Number(_) => format!("in {}", unit.name()),
        TimeColumn::Stamp { .. } => {
            let cells = time
                .columns()
                .into_iter()
                .map(|column| table.sample[0].cell(column));
            format!("as in {}", quoted(Vec::from_iter(cells).join(&b' ')))
        }
    };
    format!("The time is {}, {format}.", table.names(time.columns()))
}
