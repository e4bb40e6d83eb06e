//! Console logs: lines that start with a time, among others that do not.

use super::lines::lines;
use crate::context::Context;
use crate::input::Result;
use crate::options::{DateOrder, TimeUnit};
use crate::table::ConsoleTime::{self, Any, Dates, Uptime};
use crate::table::{Row, Rows};
use crate::time::{Shapes, time_pattern};
use jiff::fmt::strtime::BrokenDownTime;
use regex::bytes::Regex;
use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::sync::LazyLock;

/// Each format's name, how its lines start, and what its times are. Of two that fit as many lines,
/// the first is taken. Without a group `tag`, the tag is the first word after these that has a colon.
#[rustfmt::skip]
const FORMATS: [(&str, &str, ConsoleTime); 16] = [
    ("Zephyr", r"[^\d\[]* \[ (?<time> \d+:\d\d:\d\d\.\d{3}(?:,\d{3})? ) \] \ <", Uptime(TimeUnit::Seconds)),
    ("ESP-IDF", r"\D*? [EWIDV]\ \( (?<time> \d+ ) \)\ ", Uptime(TimeUnit::Milliseconds)),
    ("ESP-IDF", r"\D*? [EWIDV]\ \( (?<time> [\d-]*\ ?\d\d:[\d:.]+ ) \)\ ", Any),
    ("Arduino-ESP32", r"\[\ * (?<time> \d+ ) \] \[[EWIDV]\] \[ (?<tag> [^:\]]+ )", Uptime(TimeUnit::Milliseconds)),
    ("dmesg", r"(?: <\d+> | [a-z]+\ *:[a-z]+\ *:\ )? \[\ * (?<time> \d+\.\d{6} ) \] (?: \[\ *[TC]\d+\] )?", Uptime(TimeUnit::Seconds)),
    ("defmt", r"(?<time> \d+\.\d{3,6} | \d+:\d\d:\d\d\.\d{3,6} ) \ \[? LEVEL \ *\]? \ ", Uptime(TimeUnit::Seconds)),
    ("candump", r"\ * \( (?<time> \d[\d\ :.-]+ ) \) \ + \w+ \ + (?<tag> [[:xdigit:]]+ ) [\ \#]", Any),
    ("logcat", r"(?<time> \d\d-\d\d\ \d\d:\d\d:\d\d\.\d+ ) (?: \ +\d+ )* \ [VDIWEF][\ /] (?<tag> [^:(]* )", Dates(DateOrder::Mdy)),
    ("syslog", r"<\d+> (?:\d\ )? (?<time> DATE [T\ ] CLOCK ) \ ", Any),
    ("a web server", r"\S+\ \S+\ \S+\ \[ (?<time> \d\d/[A-Z][a-z]{2}/\d{4}:[^\]]+ ) \]", Any),
    ("Python's logging or dmesg", r"(?<time> \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d:\d\d,(?:\d{3}|\d{6}) (?:[+-]\d\d:?\d\d)? ) [\ :] (?: -\ (?<tag>\S+)\ -\  )?", Any),
    // From here on, the rows of a table may start in the same way.
    ("timed lines", r"START (?<time> WEEKDAY MONTH\ +\d\d?\ [\d:.]+ (?:\ [AP]M)? (?:\ [A-Z]{3,4})? \ \d{4} ) END", Any),
    ("timed lines", r"START (?<time> WEEKDAY? DATE [T_,\ ]+ CLOCK ) END", Any),
    ("timed lines", r"START (?<time> \d+:\d\d:\d\d (?:[.,:]\d+(?:,\d{3})?)? (?:\ ?(?i:[ap]\.?m\.?))? (?:,?\ \d+[-/.]\d\d?[-/.]\d{2,4})? ) END", Any),
    ("timed lines", r"START (?<time> \d+ (?:\.\d+)? (?:\ ?[mun]?s)? ) (?: [\])] | :\ | \ \[?LEVEL )", Any),
    ("timed lines", r"\ * (?<time> \d+\.\d{6} ) \ ", Any),
];
const ESP_IDF: Format = Format::Known(1);
const FIRST_TABLE_LIKE: usize = 11;

static PATTERNS: LazyLock<[Regex; FORMATS.len()]> = LazyLock::new(|| {
    FORMATS.map(|(_, pattern, _)| {
        // Segger's RTT viewer puts its channel before each line.
        let pattern = format!(r"^(?:\d\d>\ )? {pattern}")
            .replace("START", r"(?: \[?LEVEL\ *\]? [\ |:]+ )? \ * [\[(]? \ *")
            .replace("END", r"(?: [\])] | [:,;]? (?:\s|$) )")
            .replace("LEVEL", "(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL)");
        time_pattern(&pattern)
    })
});

static CONTROLS: LazyLock<Regex> =
    LazyLock::new(|| time_pattern(r"\x1b\[[0-9;?]*[A-Za-z] | [\x00-\x08\x0b-\x1f] | \xef\xbb\xbf"));

/// `text` without colour codes, NUL bytes and their like.
pub fn plain(text: &[u8]) -> Cow<'_, [u8]> {
    CONTROLS.replace_all(text, b"")
}

/// How to find a line's time.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// A place in `FORMATS`.
    Known(usize),
    /// Lines start with a time in `--time-format`.
    Given,
    /// `--match` has a group `time`.
    Matched,
}

impl Format {
    /// The format that most lines of `head` have, and how many they are.
    pub fn likeliest(head: &[u8], cx: &Context) -> Option<(Self, usize)> {
        let lines = Vec::from_iter(head.split(|&byte| byte == b'\n').map(plain));
        let count = |test: &dyn Fn(&[u8]) -> bool| lines.iter().filter(|line| test(line)).count();
        // Times with no words after them are a table's.
        let has_words = |rest: &[u8]| {
            rest.iter()
                .any(|&byte| byte.is_ascii_alphabetic() || byte == b'>')
        };
        let fits = |index: usize, line: &[u8]| {
            let start = PATTERNS[index].find(line);
            start.is_some_and(|start| index < FIRST_TABLE_LIKE || has_words(&line[start.end()..]))
        };
        let known = |index| (Self::Known(index), count(&|line| fits(index, line)));
        let best = match cx.options.time_format {
            Some(_) => Some((Self::Given, count(&|line| given_time(line, cx).is_some()))),
            None => (0..FORMATS.len())
                .rev()
                .map(known)
                .max_by_key(|best| best.1),
        };
        // Any long text has a line or two that start with a number.
        let least = |format: Self| {
            if format.is_table_like() {
                lines.len() / 200
            } else {
                0
            }
        };
        best.filter(|&(format, count)| count > least(format))
    }

    pub fn is_table_like(self) -> bool {
        !matches!(self, Self::Known(..FIRST_TABLE_LIKE))
    }

    pub fn name_and_time(self) -> (&'static str, ConsoleTime) {
        match self {
            Self::Known(index) => (FORMATS[index].0, FORMATS[index].2),
            _ => ("timed lines", Any),
        }
    }
}

fn given_time(line: &[u8], cx: &Context) -> Option<Range<usize>> {
    let format = cx.options.time_format.as_ref()?;
    Some(0..BrokenDownTime::parse_prefix(format, line).ok()?.1)
}

/// Rows of a time and a tag.
pub fn rows<'a>(input: impl Read + 'a, format: Format, cx: &'a Context) -> Rows<'a> {
    let (mut next_line, mut shapes) = (lines(input), Shapes::default());
    let mut next = move |row: &mut Row| {
        let is_line = next_line(row)?;
        if let Cow::Owned(text) = plain(&row.text) {
            row.text = text;
            cx.tally(
                row.line,
                "removed colour codes or control bytes from {lines}",
            );
        }
        Result::<_>::Ok(is_line)
    };
    let mut time_and_tag = move |line: &[u8]| match format {
        Format::Matched => Some((0..0, Some(0..0))),
        Format::Given => Some((given_time(line, cx)?, None)),
        Format::Known(index) => {
            let groups = shapes.get(PATTERNS[index].find(line)?.as_bytes(), |shape| {
                let found = PATTERNS[index].captures(shape)?;
                let [time, tag] = ["time", "tag"].map(|name| Some(found.name(name)?.range()));
                Some((time?, tag))
            });
            groups.clone()
        }
    };
    // defmt names the module on the next line, so each line waits for that.
    let (mut ahead, mut has_ahead, mut has_run) = (Row::default(), None, false);
    Box::new(move |row| {
        while has_ahead.map_or_else(|| next(&mut ahead), Ok)? {
            std::mem::swap(row, &mut ahead);
            has_ahead = Some(next(&mut ahead)?);
            let Some((time, mut tag)) = time_and_tag(&row.text) else {
                cx.tally(row.line, "skipped {lines} with no time");
                // Each wake from deep sleep is a boot, whose one line may be no earlier than the last.
                if format == ESP_IDF
                    && row.text.starts_with(b"rst:0x")
                    && std::mem::take(&mut has_run)
                {
                    row.record.push_field(b"1");
                    row.is_unmatched = true;
                    return Ok(true);
                }
                continue;
            };
            has_run = true;
            if let Some(place) = ahead.text.strip_prefix("└─".as_bytes()) {
                let module = place.trim_ascii_start().split(|&byte| byte == b' ').next();
                tag = module.map(|module| row.text.len() + 1..row.text.len() + 1 + module.len());
                row.text.extend([b" ", place.trim_ascii_start()].concat());
                has_ahead = None;
            }
            let tag = tag.map_or_else(|| first_tag(&row.text[time.end..]), |tag| &row.text[tag]);
            row.record.extend([&row.text[time], tag]);
            return Ok(true);
        }
        Ok(false)
    })
}

/// As `uplink` in `<inf> uplink: sent`, `usb` in `usb 1-1: reset`, or `cron` in `pi cron[7]: run`.
fn first_tag(text: &[u8]) -> &[u8] {
    let (words, mut name) = (text.split(|&byte| byte == b' '), &b""[..]);
    for word in words.filter(|word| !word.is_empty()).take(5) {
        if word[0].is_ascii_alphabetic() {
            let end = word.iter().position(|byte| b"[(:".contains(byte));
            name = &word[..end.unwrap_or(word.len())];
        }
        if word.len() > 1 && word.ends_with(b":") {
            return name;
        }
    }
    b""
}
