//! Finds the columns that describe a request, or count requests.

use crate::input::{Result, refuse};
use crate::options::{DecimalMark, TimeUnit};
use crate::table::{Kind, Number, Row, Sample, Title, why_not};

/// A column of numbers that may be blank, and the unit that they are in or per.
#[derive(Clone, Copy)]
pub struct Numbers {
    pub column: usize,
    mark: Option<DecimalMark>,
    pub unit: TimeUnit,
}

impl Numbers {
    fn new(sample: &Sample, column: usize, unit: Option<TimeUnit>) -> Self {
        let (mark, unit) = (sample.mark(column), unit.unwrap_or(TimeUnit::Seconds));
        Self { column, mark, unit }
    }

    /// The number in `row`, which must be the `expected` thing and not negative.
    pub fn read(self, row: &Row, sample: &Sample, expected: &str) -> Result<Option<Number>> {
        let cell = row.cell(self.column);
        let number = Number::parse(cell, self.mark);
        if cell.is_empty() || number.is_some_and(|number| (0.0..1e18).contains(&number.value())) {
            return Ok(number);
        }
        let cause = why_not(cell, self.mark, expected);
        refuse!(row.line => "{cause} ({})", sample.name(self.column))
    }
}

#[derive(Default)]
pub struct Layout {
    pub service: Option<Numbers>,
    pub deadline: Option<Numbers>,
    /// How long before its row a request arrived, in the lines of `Managed`.
    pub age: Option<Numbers>,
    pub urgent: Option<usize>,
    pub optional: Option<usize>,
    pub activity: Option<usize>,
    pub source: Option<usize>,
    pub part: Option<usize>,
    /// The counts or rates to sum; none if each row is a request.
    pub amounts: Vec<Numbers>,
    /// `sadf` says how long each rate was measured for.
    pub interval: Option<Numbers>,
}

impl Layout {
    pub fn detect(sample: &Sample) -> Result<Self> {
        let (options, mut layout) = (sample.cx.options, Self::default());
        let called = |name: &str| sample.titled(|title| title.words == [name]);
        let tag = called("tag").pop().filter(|_| sample.cx.is_console.get());
        let needs_part = options.parts.len() > 1 || options.only_part.is_some();
        let part = sample.pick("part", &options.part_column, &called("part"))?;
        layout.part = (part.or(called("device").pop())).or(tag.filter(|_| needs_part));
        if needs_part && layout.part.is_none() {
            refuse!(
                "no column says which part each request is for; title one \"part\", or give --part-column"
            );
        }

        layout.amounts = amounts(sample)?;
        if layout.amounts.is_empty() {
            let (name, unit) = (&options.service_column, options.service_unit);
            layout.service = spans(sample, "service", name, unit)?;
            let (name, unit) = (&options.deadline_column, options.deadline_unit);
            layout.deadline = spans(sample, "deadline", name, unit)?;
            let is_use =
                sample.titled(|title| ["uptime_us", "age_us"].contains(&&*title.text)) == [0, 1];
            layout.age = is_use.then(|| Numbers::new(sample, 1, sample.titles[1].unit()));
            let urgent = sample.titled(|title| title.is("urgent", "is"));
            layout.urgent = sample.pick("urgent", &options.urgent_column, &urgent)?;
            layout.optional = sample.titled(|title| title.is("optional", "is")).pop();
            layout.activity = called("activity").pop();
            layout.source =
                (sample.pick("source", &options.source_column, &called("source"))?).or(tag);
            sample.cx.say("Each row is one request.");
        } else if options.request_columns().next().is_some() {
            refuse!("counts and rates cannot go with service times, urgency, deadlines or sources");
        } else if called("hostname") == [0] && !options.rate_column.is_empty() {
            layout.interval =
                (called("interval").pop()).map(|column| Numbers::new(sample, column, None));
        }
        Ok(layout)
    }

    /// The columns that have a job.
    pub fn taken(&self) -> Vec<usize> {
        let spans = self.service.iter().chain(&self.deadline).chain(&self.age);
        let numbers = spans.chain(&self.amounts).map(|numbers| numbers.column);
        let (marks, names) = ([self.urgent, self.optional], [self.activity, self.source]);
        let others = marks.into_iter().chain(names).chain([self.part]);
        numbers.chain(others.flatten()).collect()
    }
}

fn amounts(sample: &Sample) -> Result<Vec<Numbers>> {
    let (cx, options) = (sample.cx, sample.cx.options);
    let (flag, names) = match (&options.count_column[..], &options.rate_column[..]) {
        (counts, []) => ("--count-column", counts),
        ([], rates) => ("--rate-column", rates),
        _ => refuse!("give --count-column or --rate-column, not both"),
    };
    let amount = |name: &String| {
        let column = sample.find(flag, name)?;
        let (name, mut per) = (sample.name(column), sample.titles[column].per());
        if options.count_column.is_empty() {
            let per = per.unwrap_or(TimeUnit::Seconds).name();
            let per = per.trim_end_matches('s');
            cx.say(format!(
                "Each row gives the requests per {per} since the row before, in {name}."
            ));
        } else {
            cx.say(format!(
                "Each row counts the requests from its time to the next, in {name}."
            ));
            if per.take().is_some() {
                cx.warn(format!(
                    "read {name} as counts, though it is titled as a rate (see --rate-column)"
                ));
            }
        }
        Ok(Numbers::new(sample, column, per))
    };
    names.iter().map(amount).collect()
}

/// The column of service times or of deadlines.
fn spans(
    sample: &Sample,
    job: &str,
    name: &Option<String>,
    unit: Option<TimeUnit>,
) -> Result<Option<Numbers>> {
    // A column titled `service` may name one, and one titled `deadline` may hold dates.
    let mut usual = sample.titled(|title: &Title| title.is(job, "time in"));
    let is_clear = |at: usize| {
        sample.titles[at].words.len() > 1 || (job == "deadline" && sample.kinds[at] != Kind::Text)
    };
    usual.retain(|&at| sample.kinds[at] <= Kind::Number && is_clear(at));
    let Some(column) = sample.pick(job, name, &usual)? else {
        return Ok(None);
    };
    let (name, title) = (sample.name(column), &sample.titles[column]);
    let is_bare = |cell: &[u8]| cell.last().is_some_and(u8::is_ascii_digit);
    let lacks_unit = title.unit().is_none() && sample.cells(column).any(is_bare);
    let are_whole = sample.all(column, |cell| cell.iter().all(u8::is_ascii_digit));
    if unit.is_none() && (title.has_unknown_unit() || (lacks_unit && are_whole)) {
        refuse!("{name} has no unit that is known here; choose with --{job}-unit");
    } else if unit.is_none() && lacks_unit {
        sample.cx.warn(format!(
            "assumed that {name} is in seconds (see --{job}-unit)"
        ));
    }
    Ok(Some(Numbers::new(sample, column, unit.or(title.unit()))))
}
