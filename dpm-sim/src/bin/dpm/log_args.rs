//! The log and its flags, shared by every subcommand that reads one.

use anyhow::{Context, Result, ensure};
use dpm_sim::log::{
    self, DateOrder, DecimalMark, Interval, Options, Separator, TimeJump, TimeUnit,
};
use dpm_sim::text::{listed, printable, quoted};
use dpm_sim::workload::RoadDay;
use dpm_sim::{Trace, units};
use dpm_traits::Duration;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub const HEADING: &str = "Reading the file (a COLUMN is a title, part of one, or a number from 1)";

/// How a table and its times are written, for logs and captures alike.
#[derive(clap::Args)]
pub struct TableArgs {
    /// The column of times; give it twice for a date and a time of day
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    time_column: Vec<String>,
    /// The unit of times that are plain numbers
    #[arg(long, value_name = "UNIT", requires = "path", help_heading = HEADING)]
    time_unit: Option<TimeUnit>,
    /// The times count ticks, so many a second
    #[arg(long, value_name = "HZ", requires = "path", conflicts_with = "time_unit", help_heading = HEADING)]
    tick_rate: Option<f64>,
    /// The format of unusual times, as for strptime, such as "%Y|%j %H:%M:%S%.f"
    #[arg(long, value_name = "FORMAT", requires = "path", help_heading = HEADING)]
    time_format: Option<String>,
    /// What separates the cells
    #[arg(long, value_name = "NAME", requires = "path", help_heading = HEADING)]
    separator: Option<Separator>,
    /// The decimal mark, for numbers such as 1,234
    #[arg(long, value_name = "MARK", requires = "path", help_heading = HEADING)]
    decimal: Option<DecimalMark>,
}

impl TableArgs {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.time_column = self.time_column.clone();
        options.time_unit = self.time_unit;
        options.tick_rate = self.tick_rate;
        options.time_format = self.time_format.clone();
        options.separator = self.separator;
        options.decimal = self.decimal;
        options
    }
}

#[derive(clap::Args)]
pub struct LogArgs {
    /// A log of requests, or - for standard input [default: a synthetic day of road traffic]
    #[arg(value_name = "TRACE")]
    pub path: Option<PathBuf>,
    /// Only the lines that match are requests; a named group, such as (?<source>\w+), is a column
    #[arg(long = "match", value_name = "REGEX", requires = "path", help_heading = HEADING)]
    pattern: Option<String>,
    #[command(flatten)]
    table: TableArgs,
    /// The zone of local times, such as Europe/Berlin, for a log across a change of summer time
    #[arg(long, value_name = "ZONE", requires = "path", help_heading = HEADING)]
    time_zone: Option<String>,
    /// Why the time goes back
    #[arg(long, value_name = "CAUSE", requires = "path", help_heading = HEADING)]
    time_jump: Option<TimeJump>,
    /// The order of dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", requires = "path", help_heading = HEADING)]
    date_order: Option<DateOrder>,
    /// The year of the first row, if the dates have none
    #[arg(long, requires = "path", help_heading = HEADING)]
    year: Option<i16>,
    /// Each row counts the requests of an interval, in this column; repeat to add columns
    #[arg(long, value_name = "COLUMN", requires = "path", group = "per_interval", help_heading = HEADING)]
    count_column: Vec<String>,
    /// Each row gives an interval's requests per second, in this column; repeat to add columns
    #[arg(long, value_name = "COLUMN", requires = "path", group = "per_interval", help_heading = HEADING)]
    rate_column: Vec<String>,
    /// The longest time that a count or rate covers [default: up to the adjacent row]
    #[arg(long, value_name = "S", requires = "per_interval", value_parser = units::duration, help_heading = HEADING)]
    interval: Option<Duration>,
    /// Each row is one request, even though the rows are evenly spaced
    #[arg(long, requires = "path", conflicts_with = "per_interval", help_heading = HEADING)]
    one_per_row: bool,
    /// The column of service times [default: service_s, if there is one]
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    service_column: Option<String>,
    /// The unit of service times
    #[arg(long, value_name = "UNIT", requires = "path", help_heading = HEADING)]
    service_unit: Option<TimeUnit>,
    /// The column that marks urgent requests [default: urgent, if there is one]
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    urgent_column: Option<String>,
    /// The column of deadlines [default: deadline_s, if there is one]
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    deadline_column: Option<String>,
    /// The unit of deadlines
    #[arg(long, value_name = "UNIT", requires = "path", help_heading = HEADING)]
    deadline_unit: Option<TimeUnit>,
    /// The column that says what caused each request [default: source, or a console's tag]
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    source_column: Option<String>,
    /// The column that says which part each request is for [default: part or device, if there is one]
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    part_column: Option<String>,
    /// Only the rows of this part are requests
    #[arg(long, value_name = "NAME", requires = "path", help_heading = HEADING)]
    only_part: Option<String>,
    /// Send the requests of all the log's parts to the one device
    #[arg(long, requires = "path", conflicts_with = "only_part", help_heading = HEADING)]
    merge_parts: bool,
}

/// The requests that a subcommand works on.
pub struct Input {
    /// What to call it in output. This is the user's text.
    pub name: String,
    pub trace: Trace,
    /// For a log of counts or rates, its rows; otherwise empty.
    pub intervals: Vec<Interval>,
    /// How it was read.
    pub reading: Vec<String>,
    /// What was assumed or skipped; already printed.
    pub warnings: Vec<String>,
    /// The titles of its columns of currents or energies, which nothing uses.
    pub unused_draws: Vec<String>,
}

impl Input {
    /// What stands in for a log that was not given.
    pub fn synthetic(name: String, trace: Trace) -> Self {
        Self {
            name,
            trace,
            intervals: Vec::new(),
            reading: Vec::new(),
            warnings: Vec::new(),
            unused_draws: Vec::new(),
        }
    }
}

/// What to call the file at `path`, which may be `-`, and its bytes.
pub fn open(path: &Path) -> Result<(String, Box<dyn Read>)> {
    if path == Path::new("-") {
        return Ok(("standard input".into(), Box::new(io::stdin().lock())));
    }
    let name = printable(&path.to_string_lossy());
    let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
    Ok((name, Box::new(file)))
}

impl LogArgs {
    /// Reads the log for one device, or makes the built-in day. Notes go to standard error.
    pub fn load(&self) -> Result<Input> {
        (self.path.as_ref()).map_or_else(|| Ok(synthetic_day()), |path| self.read(path))
    }

    /// Reads the log at `path` for one device.
    pub fn read(&self, path: &Path) -> Result<Input> {
        let input = self.read_parts(path, Vec::new())?;
        let parts = input.trace.part_names();
        ensure!(
            parts.len() < 2,
            "{}: the requests are for several parts ({}); run or compare them all with --board FILE, \
             pick one with --only-part NAME, or send them to one device with --merge-parts",
            input.name,
            listed(parts.iter().map(quoted)),
        );
        Ok(input)
    }

    /// Reads the log, if one was named, for a board that has these `parts`. With none, any will do.
    pub fn load_parts(&self, parts: Vec<String>) -> Result<Option<Input>> {
        let path = self.path.as_ref();
        path.map(|path| self.read_parts(path, parts)).transpose()
    }

    fn read_parts(&self, path: &Path, parts: Vec<String>) -> Result<Input> {
        ensure!(
            parts.len() < 2 || !self.merge_parts,
            "--merge-parts is for one device, not a board"
        );
        let (name, file) = open(path)?;
        self.read_from(name, file, parts)
    }

    /// Reads a log that is already open, and is called `name`.
    pub fn read_from(&self, name: String, file: impl Read, parts: Vec<String>) -> Result<Input> {
        let log = log::read(file, &name, &self.options(parts))?;
        for warning in &log.warnings {
            eprintln!("note: {name}: {warning}");
        }
        Ok(Input {
            name,
            trace: log.trace,
            intervals: log.intervals,
            reading: log.reading,
            warnings: log.warnings,
            unused_draws: log.unused_draws,
        })
    }

    fn options(&self, parts: Vec<String>) -> Options {
        let mut options = self.table.options();
        options.pattern = self.pattern.clone();
        options.time_zone = self.time_zone.clone();
        options.time_jump = self.time_jump;
        options.date_order = self.date_order;
        options.year = self.year;
        options.count_column = self.count_column.clone();
        options.rate_column = self.rate_column.clone();
        options.interval = self.interval;
        options.one_per_row = self.one_per_row;
        options.service_column = self.service_column.clone();
        options.service_unit = self.service_unit;
        options.urgent_column = self.urgent_column.clone();
        options.deadline_column = self.deadline_column.clone();
        options.deadline_unit = self.deadline_unit;
        options.source_column = self.source_column.clone();
        options.part_column = self.part_column.clone();
        options.only_part = self.only_part.clone();
        options.merge_parts = self.merge_parts;
        options.parts = parts;
        options
    }
}

/// What stands in for a log that was not given.
pub fn synthetic_day() -> Input {
    eprintln!("No log given: using a synthetic day of road traffic.");
    Input::synthetic("synthetic road traffic".into(), RoadDay::DEFAULT.trace(0))
}
