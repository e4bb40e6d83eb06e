//! Console logs: lines that start with a time, among others that do not.

use crate::format::lines::Lines;
use crate::input::Problem;
use crate::notes::Notes;
use crate::options::{DateOrder, TimeUnit};
use crate::table::preview::ConsoleTime::{self, Any, Dates, Uptime};
use crate::table::row::{Row, Rows};
use crate::time::shapes::Shapes;
use crate::time::stamp::time_pattern;
use jiff::fmt::strtime::BrokenDownTime;
use regex::bytes::Regex;
use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::sync::LazyLock;

/// Each format's name, how its lines start, and what its times are. Of two that fit as many lines,
/// the first is taken. Without a group `tag`, the tag is the first word after these that has a colon.
#[rustfmt::skip]
const FORMATS: [(&str, &str, ConsoleTime); 14] = [
    ("Zephyr", r"[^\d\[]* \[ (?<time> \d+:\d\d:\d\d\.\d{3},\d{3} ) \]", Uptime(TimeUnit::Seconds)),
    ("ESP-IDF", r"\D*? [EWIDV]\ \( (?<time> \d+ ) \)\ ", Uptime(TimeUnit::Milliseconds)),
    ("ESP-IDF", r"\D*? [EWIDV]\ \( (?<time> [\d-]*\ ?\d\d:[\d:.]+ ) \)\ ", Any),
    ("Arduino-ESP32", r"\[\ * (?<time> \d+ ) \] \[[EWIDV]\] \[ (?<tag> [^:\]]+ )", Uptime(TimeUnit::Milliseconds)),
    ("dmesg", r"(?: <\d+> | [a-z]+\ *:[a-z]+\ *:\ )? \[\ * (?<time> \d+\.\d{6} ) \] (?: \[\ *[TC]\d+\] )?", Uptime(TimeUnit::Seconds)),
    ("defmt", r"(?<time> \d+\.\d{3,6} | \d+:\d\d:\d\d\.\d{3,6} ) \ \[? (?:TRACE|DEBUG|INFO|WARN|ERROR) \ *\]? \ ", Uptime(TimeUnit::Seconds)),
    ("candump", r"\ * \( (?<time> \d[\d\ :.-]+ ) \) \ + \w+ \ + (?<tag> [[:xdigit:]]+ ) [\ \#]", Any),
    ("logcat", r"(?<time> \d\d-\d\d\ \d\d:\d\d:\d\d\.\d+ ) (?: \ +\d+ )* \ [VDIWEF][\ /] (?<tag> [^:(]* )", Dates(DateOrder::Mdy)),
    ("syslog", r"<\d+> (?:\d\ )? (?<time> DATE [T\ ] CLOCK ) \ ", Any),
    ("a web server", r"\S+\ \S+\ \S+\ \[ (?<time> \d\d/[A-Z][a-z]{2}/\d{4}:[^\]]+ ) \]", Any),
    ("Python's logging or dmesg", r"(?<time> \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d:\d\d,(?:\d{3}|\d{6}) (?:[+-]\d\d:?\d\d)? ) [\ :] (?: -\ (?<tag>\S+)\ -\  )?", Any),
    // From here on, the rows of a table may start in the same way.
    ("timed lines", r"\ * [\[(]? (?<time> WEEKDAY? DATE [T_,\ ]+ CLOCK (?:\ \d{4})? ) (?: [\])] | :?\ +(?:->|[^\d\ +.-]) )", Any),
    ("timed lines", r"\ * [\[(]? (?<time> \d+:\d\d:\d\d (?:[.,:]\d+)? (?:\ [AP]M)? ) (?: [\])] | :?\ +(?:->|[^\d\ +.-]) )", Any),
    ("timed lines", r"\ * [\[(]?\ * (?<time> \d+ (?:\.\d+)? (?:\ ?[mun]?s)? ) (?: [\])] | :\ | \ \[?[A-Z]{4,5}\b )", Any),
];
const FIRST_TABLE_LIKE: usize = 11;

static PATTERNS: LazyLock<[Regex; FORMATS.len()]> =
    LazyLock::new(|| FORMATS.map(|(_, pattern, _)| time_pattern(&format!("^{pattern}"))));

static CONTROLS: LazyLock<Regex> =
    LazyLock::new(|| time_pattern(r"\x1b\[[0-9;?]*[A-Za-z] | [\x00-\x08\x0b-\x1f] | \xef\xbb\xbf"));

/// `text` without colour codes, NUL bytes and their like.
pub fn plain(text: &[u8]) -> Cow<'_, [u8]> {
    CONTROLS.replace_all(text, b"")
}

/// How to find a line's time.
#[derive(Clone)]
pub enum Format {
    /// A place in `FORMATS`.
    Known(usize),
    /// Lines start with a time in this `strptime` format.
    Strptime(String),
    /// `--match` has a group `time`.
    Matched,
}

impl Format {
    /// The format that most lines of `head` have, and how many they are.
    pub fn likeliest(head: &[u8], time_format: Option<&str>) -> Option<(Self, usize)> {
        let lines = Vec::from_iter(head.split(|&byte| byte == b'\n').map(plain));
        let count = |test: &dyn Fn(&[u8]) -> bool| lines.iter().filter(|line| test(line)).count();
        let best = match time_format {
            Some(format) => Some((
                Self::Strptime(format.into()),
                count(&|line| strptime(format, line).is_some()),
            )),
            None => (0..FORMATS.len())
                .rev()
                .map(|index| {
                    (
                        Self::Known(index),
                        count(&|line| PATTERNS[index].is_match(line)),
                    )
                })
                .max_by_key(|&(_, lines)| lines),
        };
        best.filter(|&(_, lines)| lines > 0)
    }

    pub fn is_table_like(&self) -> bool {
        !matches!(self, Self::Known(..FIRST_TABLE_LIKE))
    }

    pub fn name_and_time(&self) -> (&'static str, ConsoleTime) {
        match *self {
            Self::Known(index) => (FORMATS[index].0, FORMATS[index].2),
            _ => ("timed lines", Any),
        }
    }
}

fn strptime(format: &str, line: &[u8]) -> Option<Range<usize>> {
    Some(0..BrokenDownTime::parse_prefix(format, line).ok()?.1)
}

/// Gives rows of a time and a tag.
pub struct Console<R> {
    lines: Lines<R>,
    format: Format,
    groups: Shapes<[Option<Range<usize>>; 2]>,
}

impl<R: Read> Console<R> {
    pub fn new(input: R, format: Format) -> Self {
        Self {
            lines: Lines::new(input),
            format,
            groups: Shapes::default(),
        }
    }

    fn time_and_tag(&mut self) -> Option<[&[u8]; 2]> {
        let line = &self.lines.text[..];
        let [time, tag] = match &self.format {
            Format::Matched => return Some([b"", b""]),
            Format::Strptime(format) => [strptime(format, line), None],
            &Format::Known(index) => {
                let start = PATTERNS[index].find(line)?.as_bytes();
                let groups = self.groups.get(start, |shape| {
                    let found = PATTERNS[index].captures(shape);
                    ["time", "tag"].map(|name| Some(found.as_ref()?.name(name)?.range()))
                });
                groups.clone()
            }
        };
        let time = time?;
        let tag = tag.map_or_else(|| first_tag(&line[time.end..]), |tag| &line[tag]);
        Some([&line[time], tag])
    }
}

/// As `uplink` in `<inf> uplink: sent`, `usb` in `usb 1-1: reset`, or `cron` in `pi cron[7]: run`.
fn first_tag(text: &[u8]) -> &[u8] {
    let words = text
        .split(|&byte| byte == b' ')
        .filter(|word| !word.is_empty());
    let mut name: &[u8] = b"";
    for word in words.take(5) {
        if word[0].is_ascii_alphabetic() {
            name = word
                .split(|byte| b"[(:".contains(byte))
                .next()
                .unwrap_or(word);
        }
        if word.len() > 1 && word.ends_with(b":") {
            return name;
        }
    }
    b""
}

impl<R: Read> Rows for Console<R> {
    fn read(&mut self, row: &mut Row, notes: &mut Notes) -> Result<bool, Problem> {
        while self.lines.advance()? {
            row.line = self.lines.number;
            if let Cow::Owned(text) = plain(&self.lines.text) {
                self.lines.text = text;
                notes.tally(
                    "removed colour codes or control bytes from {lines}",
                    row.line,
                );
            }
            if let Some(cells) = self.time_and_tag() {
                row.record.clear();
                row.record.extend(cells);
                return Ok(true);
            }
            notes.tally("skipped {lines} with no time", row.line);
        }
        Ok(false)
    }

    fn text(&mut self, _: &Row) -> &[u8] {
        &self.lines.text
    }
}
