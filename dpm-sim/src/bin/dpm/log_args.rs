//! The log and its flags, shared by every subcommand that reads one.

use anyhow::{Context, Result, ensure};
use dpm_sim::log::{self, DateOrder, DecimalMark, Interval, Options, Separator, TimeUnit};
use dpm_sim::text::{printable, quoted};
use dpm_sim::workload::RoadDay;
use dpm_sim::{Trace, units};
use dpm_traits::Duration;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

const HEADING: &str = "Reading the log (a COLUMN is a title, part of one, or a number from 1)";

#[derive(clap::Args)]
pub struct LogArgs {
    /// A log of requests, or - for standard input [default: a synthetic day of road traffic]
    #[arg(value_name = "TRACE")]
    path: Option<PathBuf>,
    /// The column of arrival times; give it twice for a date and a time of day
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    time_column: Vec<String>,
    /// The unit of times that are plain numbers
    #[arg(long, value_name = "UNIT", requires = "path", help_heading = HEADING)]
    time_unit: Option<TimeUnit>,
    /// The order of dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", requires = "path", help_heading = HEADING)]
    date_order: Option<DateOrder>,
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
    /// The column that says what caused each request [default: source, if there is one]
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    source_column: Option<String>,
    /// The column that says which part each request is for [default: part or device, if there is one]
    #[arg(long, value_name = "COLUMN", requires = "path", help_heading = HEADING)]
    part_column: Option<String>,
    /// Send the requests of all the log's parts to the one device
    #[arg(long, requires = "path", help_heading = HEADING)]
    merge_parts: bool,
    /// What separates the cells
    #[arg(long, value_name = "NAME", requires = "path", help_heading = HEADING)]
    separator: Option<Separator>,
    /// The decimal mark, for numbers such as 1,234
    #[arg(long, value_name = "MARK", requires = "path", help_heading = HEADING)]
    decimal: Option<DecimalMark>,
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
}

impl LogArgs {
    /// Reads the log for one device, or makes the built-in day. Notes go to standard error.
    pub fn load(&self) -> Result<Input> {
        self.for_one_device(self.load_parts()?)
    }

    /// Reads the log at `path` for one device.
    pub fn read(&self, path: &Path) -> Result<Input> {
        self.for_one_device(self.read_parts(path)?)
    }

    fn for_one_device(&self, input: Input) -> Result<Input> {
        let parts = input.trace.part_names();
        ensure!(
            parts.len() < 2 || self.merge_parts,
            "{}: the requests are for {} parts, such as {} and {}; simulate them all with --board FILE, \
             or send them to one device with --merge-parts",
            input.name,
            parts.len(),
            quoted(&parts[0]),
            quoted(&parts[1]),
        );
        Ok(input)
    }

    /// As [`load`](Self::load), but the log may be for several parts.
    pub fn load_parts(&self) -> Result<Input> {
        let Some(path) = &self.path else {
            eprintln!("No log given: using a synthetic day of road traffic.");
            return Ok(Input {
                name: "synthetic road traffic".into(),
                trace: RoadDay::DEFAULT.trace(0),
                intervals: Vec::new(),
                reading: Vec::new(),
                warnings: Vec::new(),
            });
        };
        self.read_parts(path)
    }

    fn read_parts(&self, path: &Path) -> Result<Input> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin {
            "standard input".into()
        } else {
            printable(&path.to_string_lossy())
        };
        let log = if is_stdin {
            log::read(io::stdin().lock(), &name, &self.options())?
        } else {
            let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
            log::read(file, &name, &self.options())?
        };
        for warning in &log.warnings {
            eprintln!("note: {name}: {warning}");
        }
        Ok(Input {
            name,
            trace: log.trace,
            intervals: log.intervals,
            reading: log.reading,
            warnings: log.warnings,
        })
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.time_column = self.time_column.clone();
        options.time_unit = self.time_unit;
        options.date_order = self.date_order;
        options.count_column = self.count_column.clone();
        options.rate_column = self.rate_column.clone();
        options.interval = self.interval;
        options.one_per_row = self.one_per_row;
        options.service_column = self.service_column.clone();
        options.service_unit = self.service_unit;
        options.urgent_column = self.urgent_column.clone();
        options.deadline_column = self.deadline_column.clone();
        options.source_column = self.source_column.clone();
        options.part_column = self.part_column.clone();
        options.separator = self.separator;
        options.decimal = self.decimal;
        options
    }
}
