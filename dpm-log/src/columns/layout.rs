//! Finds the columns that describe a request, or count requests.

use crate::input::{Problem, refuse};
use crate::notes::Notes;
use crate::options::{DecimalMark, Options, TimeUnit};
use crate::table::kind::Kind;
use crate::table::number::{Number, why_not};
use crate::table::preview::Preview;
use crate::table::row::Row;
use crate::table::title::Title;

/// A column of numbers that may be blank, and the unit that they are in or per.
#[derive(Clone, Copy)]
pub struct Numbers {
    pub column: usize,
    mark: Option<DecimalMark>,
    pub unit: TimeUnit,
}

impl Numbers {
    /// The number in `row`, which must be the `expected` kind and one that `convert` accepts.
    pub fn read<T>(
        self,
        row: &Row,
        preview: &Preview,
        expected: &str,
        convert: impl Fn(Number) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let cell = row.cell(self.column);
        if cell.is_empty() {
            return Ok(None);
        }
        let blame = || {
            format!(
                "{} ({})",
                why_not(cell, self.mark, expected),
                preview.name(self.column)
            )
        };
        Number::parse(cell, self.mark)
            .and_then(convert)
            .map(Some)
            .ok_or_else(blame)
    }
}

#[derive(Default)]
pub struct Layout {
    pub service: Option<Numbers>,
    pub deadline: Option<Numbers>,
    pub urgent: Option<usize>,
    pub source: Option<usize>,
    pub part: Option<usize>,
    /// The counts or rates to sum; none if each row is a request.
    pub amounts: Vec<Numbers>,
    /// `sadf` says how long each rate was measured for.
    pub interval: Option<Numbers>,
}

impl Layout {
    pub fn detect(
        preview: &Preview,
        options: &Options,
        notes: &mut Notes,
    ) -> Result<Self, Problem> {
        let tag = preview
            .titled(|title| title.text == "tag" && preview.console.is_some())
            .pop();
        let part = preview.find_or("--part-column", &options.part_column, |title| {
            title.words == ["part"]
        })?;
        let device = preview.titled(|title| title.words == ["device"]).pop();
        let needs_part = options.parts.len() > 1 || options.only_part.is_some();
        let mut layout = Self {
            part: part.or(device).or(tag.filter(|_| needs_part)),
            ..Self::default()
        };
        if needs_part && layout.part.is_none() {
            refuse!(
                "no column says which part each request is for; title one \"part\", or give --part-column"
            );
        }
        let numbers = |column, unit| Numbers {
            column,
            mark: preview.mark(column, options),
            unit,
        };
        let (flag, names) = match (&options.count_column[..], &options.rate_column[..]) {
            (counts, []) => ("--count-column", counts),
            ([], rates) => ("--rate-column", rates),
            _ => refuse!("give --count-column or --rate-column, not both"),
        };
        for name in names {
            let column = preview.find(flag, name)?;
            let (name, mut per) = (preview.name(column), preview.titles[column].per());
            if options.rate_column.is_empty() {
                notes.say(format!(
                    "Each row counts the requests from its time to the next, in {name}."
                ));
                (notes.warnings).extend(per.take().map(|_| {
                    format!(
                        "read {name} as counts, though it is titled as a rate (see --rate-column)"
                    )
                }));
            } else {
                let per = per.unwrap_or(TimeUnit::Seconds).name();
                notes.say(format!(
                    "Each row gives the requests per {} since the row before, in {name}.",
                    per.trim_end_matches('s')
                ));
            }
            layout
                .amounts
                .push(numbers(column, per.unwrap_or(TimeUnit::Seconds)));
        }
        if !names.is_empty() {
            let named = [
                &options.service_column,
                &options.urgent_column,
                &options.deadline_column,
                &options.source_column,
            ];
            if named.iter().any(|name| name.is_some()) {
                refuse!(
                    "counts and rates cannot go with service times, urgency, deadlines or sources"
                );
            }
            let is_sadf =
                preview.titles[0].words == ["hostname"] && !options.rate_column.is_empty();
            let interval = preview
                .titled(|title| is_sadf && title.text == "interval")
                .pop();
            layout.interval = interval.map(|column| numbers(column, TimeUnit::Seconds));
            return Ok(layout);
        }

        let mut spans = |job: &str, name, unit: Option<TimeUnit>| {
            // A column titled `service` may name one, and one titled `deadline` may hold dates.
            let are_spans = |title: &Title| match preview
                .titles
                .iter()
                .position(|other| other.text == title.text)
            {
                Some(column) if title.words == ["deadline"] => {
                    matches!(preview.kinds[column], Kind::Number | Kind::Empty)
                }
                _ => title.words.len() > 1 && title.is(job, "time in"),
            };
            let are_spans = |title: &Title| title.has(job) && are_spans(title);
            let Some(column) = preview.find_or(&format!("--{job}-column"), name, are_spans)? else {
                return Ok(None);
            };
            let unit = unit.map_or_else(|| span_unit(preview, column, job, notes), Ok)?;
            Ok::<_, Problem>(Some(numbers(column, unit)))
        };
        layout.service = spans("service", &options.service_column, options.service_unit)?;
        layout.deadline = spans("deadline", &options.deadline_column, options.deadline_unit)?;
        layout.urgent = preview.find_or("--urgent-column", &options.urgent_column, |title| {
            title.is("urgent", "is")
        })?;
        let source = preview.find_or("--source-column", &options.source_column, |title| {
            title.words == ["source"]
        })?;
        layout.source = source.or(tag);
        notes.say("Each row is one request.".into());
        Ok(layout)
    }

    /// The columns that have a job.
    pub fn taken(&self) -> Vec<usize> {
        let numbers = self
            .amounts
            .iter()
            .chain(&self.service)
            .chain(&self.deadline);
        let others = [self.urgent, self.source, self.part].into_iter().flatten();
        numbers
            .map(|numbers| numbers.column)
            .chain(others)
            .collect()
    }
}

/// The unit of a column of service times or deadlines.
fn span_unit(
    preview: &Preview,
    column: usize,
    job: &str,
    notes: &mut Notes,
) -> Result<TimeUnit, Problem> {
    let (name, title) = (preview.name(column), &preview.titles[column]);
    let bare = Vec::from_iter(
        preview
            .cells(column)
            .filter(|cell| cell.last().is_some_and(u8::is_ascii_digit)),
    );
    let are_whole = !bare.is_empty() && bare.iter().all(|cell| cell.iter().all(u8::is_ascii_digit));
    if title.has_unknown_unit() || (title.unit().is_none() && are_whole) {
        refuse!("{name} has no unit that is known here; choose with --{job}-unit");
    } else if title.unit().is_none() && !bare.is_empty() {
        notes.warn(format!(
            "assumed that {name} is in seconds (see --{job}-unit)"
        ));
    }
    Ok(title.unit().unwrap_or(TimeUnit::Seconds))
}
