//! What the user can say about a log.

use dpm_traits::Duration;

/// Settles what a log leaves open. Each field is the `dpm` flag of the same name.
///
/// A column is named by its title, by a part that only its title has, or by its number from 1.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `--match`: only the lines that match this regex are requests. Each named group is a column.
    pub pattern: Option<String>,
    /// What separates the cells.
    pub separator: Option<Separator>,
    /// The decimal mark, for numbers such as `1,234`.
    pub decimal: Option<DecimalMark>,
    /// The column of arrival times. A date column brings its time-of-day column along, and the
    /// reverse; name both if there is a choice.
    pub time_column: Vec<String>,
    /// The unit of times that are plain numbers.
    pub time_unit: Option<TimeUnit>,
    /// Times that are plain numbers count ticks, so many a second.
    pub tick_rate: Option<f64>,
    /// The format of the times, as for `strptime`, if it is no usual one.
    pub time_format: Option<String>,
    /// The zone of times that have no UTC offset, such as `Europe/Berlin`.
    pub time_zone: Option<String>,
    /// What it means when the time goes back.
    pub time_jump: Option<TimeJump>,
    /// The year of the first row, if the dates have none.
    pub year: Option<i16>,
    /// The order of dates such as `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// Columns whose sum is the number of requests in the interval that starts at the row's time.
    pub count_column: Vec<String>,
    /// Columns whose sum is the rate of requests in the interval that ends at the row's time. A rate
    /// is per second, unless its title says otherwise.
    pub rate_column: Vec<String>,
    /// The longest interval that a count or rate covers. By default it reaches the adjacent row.
    pub interval: Option<Duration>,
    /// Each row is one request, even if the rows look like regular samples.
    pub one_per_row: bool,
    /// The column of service times. By default, one titled `service_s` or the like.
    pub service_column: Option<String>,
    /// The unit of service times, if their title does not give it.
    pub service_unit: Option<TimeUnit>,
    /// The column that marks urgent requests. By default, one titled `urgent`.
    pub urgent_column: Option<String>,
    /// The column of deadlines. By default, one titled `deadline_s` or the like.
    pub deadline_column: Option<String>,
    /// The unit of deadlines, if their title does not give it.
    pub deadline_unit: Option<TimeUnit>,
    /// The column that says what caused each request. By default, one titled `source`, or a
    /// console's `tag`.
    pub source_column: Option<String>,
    /// The column that says which part of a board each request is for. By default, one titled
    /// `part` or `device`.
    pub part_column: Option<String>,
    /// Only the rows of this part are requests.
    pub only_part: Option<String>,
    /// The requests are all for one device, whatever their parts.
    pub merge_parts: bool,
    /// The parts of the board that the log is for, if it is for one. Each row must name one of
    /// them. A console names it with its `tag`, unless it has another column for that.
    pub parts: Vec<String>,
}

impl Options {
    /// The columns that are named to describe single requests.
    pub(crate) fn request_columns(&self) -> impl Iterator<Item = &String> {
        let spans = self.service_column.iter().chain(&self.deadline_column);
        spans.chain(&self.urgent_column).chain(&self.source_column)
    }

    /// Every column that is named.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        let lists = [&self.time_column, &self.count_column, &self.rate_column];
        let single = self.request_columns().chain(&self.part_column);
        single
            .chain(lists.into_iter().flatten())
            .map(|name| &**name)
    }
}

/// Why a log's time goes back, or leaps by years.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum TimeJump {
    /// The clock started again: each run follows the last row of the run before.
    Reboot,
    /// A counter of 16, 24 or 32 bits overflowed, at any usual rate.
    Wrap,
    /// The times are right as they are, and the rows are out of order.
    Sort,
}

/// What separates the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Separator {
    /// A tab.
    Tab,
    /// A semicolon.
    Semicolon,
    /// A vertical bar.
    Bar,
    /// A comma.
    Comma,
    /// Nothing: the log has one column.
    None,
    /// One or more spaces.
    Space,
}

impl Separator {
    pub(crate) fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Bar => b'|',
            Self::Comma => b',',
            // Never occurs in UTF-8.
            Self::None => 0xff,
            Self::Space => b' ',
        }
    }
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum DecimalMark {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

/// The order of the parts of a date that is all numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day.
    Ymd,
}

/// The unit of a time that is a plain number. Only differences matter, so any epoch will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum TimeUnit {
    /// Nanoseconds.
    #[cfg_attr(feature = "clap", value(name = "ns"))]
    Nanoseconds,
    /// Ticks of 100 ns, as in Windows FILETIME and .NET.
    #[cfg_attr(feature = "clap", value(alias = "100ns"))]
    Filetime,
    /// Microseconds.
    #[cfg_attr(feature = "clap", value(name = "us", alias = "µs"))]
    Microseconds,
    /// Milliseconds.
    #[cfg_attr(feature = "clap", value(name = "ms"))]
    Milliseconds,
    /// Seconds.
    #[cfg_attr(feature = "clap", value(name = "s", alias = "seconds"))]
    Seconds,
    /// Minutes.
    #[cfg_attr(feature = "clap", value(name = "min", alias = "minutes"))]
    Minutes,
    /// Hours.
    #[cfg_attr(feature = "clap", value(name = "h", alias = "hours"))]
    Hours,
    /// Days, as in a spreadsheet's serial dates.
    #[cfg_attr(feature = "clap", value(name = "d", alias = "days"))]
    Days,
}

impl TimeUnit {
    /// The unit that a lower-case word stands for.
    pub(crate) fn from_word(word: &str) -> Option<Self> {
        Some(match word {
            "ns" | "nsec" | "nsecs" | "nanos" | "nanosecond" | "nanoseconds" => Self::Nanoseconds,
            "filetime" | "100ns" => Self::Filetime,
            "us" | "µs" | "μs" | "usec" | "usecs" | "µsec" | "micros" | "microsecond"
            | "microseconds" => Self::Microseconds,
            "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => {
                Self::Milliseconds
            }
            "s" | "sec" | "secs" | "second" | "seconds" => Self::Seconds,
            "min" | "mins" | "minute" | "minutes" => Self::Minutes,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::Hours,
            "d" | "day" | "days" => Self::Days,
            _ => return None,
        })
    }

    /// The unit in microseconds, as a factor and a power of ten.
    pub(crate) fn micros(self) -> (u64, i32) {
        match self {
            Self::Nanoseconds => (1, -3),
            Self::Filetime => (1, -1),
            Self::Microseconds => (1, 0),
            Self::Milliseconds => (1, 3),
            Self::Seconds => (1, 6),
            Self::Minutes => (60, 6),
            Self::Hours => (3_600, 6),
            Self::Days => (86_400, 6),
        }
    }

    pub(crate) fn nanos(self) -> f64 {
        let (factor, exponent) = self.micros();
        (factor * 10u64.pow((exponent + 3) as u32)) as f64
    }

    pub(crate) fn name(self) -> String {
        match self {
            Self::Filetime => "ticks of 100 ns".into(),
            unit => format!("{unit:?}").to_lowercase(),
        }
    }
}
