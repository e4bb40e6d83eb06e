//! Console logs: lines of text with a time in them, among others that have none.

use super::lines::lines;
use super::scan::{Form, Found, Rule};
use crate::context::Context;
use crate::input::{Result, refuse};
use crate::table::{Row, Rows};
use crate::text::{counted, quoted};
use crate::time::time_pattern;
use jiff::fmt::strtime::BrokenDownTime;
use regex::bytes::Regex;
use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::sync::LazyLock;

/// The cells of a row. The last is what stands before a time of day, if it may be a date.
pub const TITLES: [&str; 3] = ["time", "tag", "date"];

static CONTROLS: LazyLock<Regex> =
    LazyLock::new(|| time_pattern(r"\x1b\[[0-9;?]*[A-Za-z] | [\x00-\x08\x0b-\x1f] | \xef\xbb\xbf"));

/// From a time to the end of a tag with no colon, as Arduino, candump, logcat and Python write them.
static TO_TAG: LazyLock<Regex> = LazyLock::new(|| {
    time_pattern(
        r"^(?: \]\[[EWIDV]\]\[ [^:\]]+ | \)\ +\w+\ +[[:xdigit:]]+[\ \#]
        | (?:\ +\d+)* \ [VDIWEF][\ /] [^:(]+ [:(] | \ -\ \S+\ -\  )",
    )
});

/// `text` without colour codes, NUL bytes and their like.
pub fn plain(text: &[u8]) -> Cow<'_, [u8]> {
    CONTROLS.replace_all(text, b"")
}

/// How to find a line's time.
#[derive(Clone)]
pub enum Format {
    Found(Rule),
    /// Lines start with a time in `--time-format`.
    Given(String),
    /// `--match` has a group `time`.
    Matched,
}

impl Format {
    /// The time of `line`; or else what it has that looks like one, if anything.
    pub fn time(&self, line: &[u8]) -> Result<Range<usize>, Option<Found>> {
        match self {
            Self::Found(rule) => rule.time(line),
            Self::Given(form) => Ok(0..BrokenDownTime::parse_prefix(form, line).or(Err(None))?.1),
            Self::Matched => Ok(0..0),
        }
    }
}

/// The text of each plain line, with the place in the source that defmt puts on the next.
pub fn entries<'a>(input: impl Read + 'a, cx: &'a Context) -> Rows<'a> {
    let (mut next_line, mut ahead, mut has_ahead) = (lines(input), Row::default(), None);
    let mut next = move |row: &mut Row| {
        let is_line = next_line(row)?;
        if let Cow::Owned(text) = plain(&row.text) {
            row.text = text;
            let warning = "removed colour codes or control bytes from {lines}";
            cx.tally(row.line, warning);
        }
        Result::<_>::Ok(is_line)
    };
    Box::new(move |row| {
        let is_entry = has_ahead.map_or_else(|| next(&mut ahead), Ok)?;
        std::mem::swap(row, &mut ahead);
        has_ahead = Some(is_entry && next(&mut ahead)?);
        if let Some(place) = ahead.text.strip_prefix("└─ ".as_bytes()) {
            row.text.extend([b" (", place, b")"].concat());
            has_ahead = None;
        }
        Ok(is_entry)
    })
}

/// A row for each line that has a time. Of those that `only` picks, few may have another kind.
pub fn rows<'a>(
    mut next: Rows<'a>,
    format: Format,
    only: Option<Regex>,
    cx: &'a Context,
) -> Rows<'a> {
    let (mut timed, mut others, mut example, mut has_run) = (0, 0, None, false);
    let has = |form| matches!(&format, Format::Found(rule) if rule.place.0 == form);
    let (is_millis, is_clock) = (has(Form::Millis), has(Form::Clock));
    Box::new(move |row| {
        while next(row)? {
            let (line, text) = (row.line, &row.text);
            let is_picked = || only.as_ref().is_none_or(|only| only.is_match(text));
            let warning = match format.time(text) {
                Ok(time) => {
                    (timed, has_run) = (timed + usize::from(is_picked()), true);
                    let (before, after) = (&text[..time.start], &text[time.end..]);
                    let date = if is_clock { stray_date(before) } else { b"" };
                    let tag = if time.is_empty() { b"" } else { tag(after) };
                    // ST's LoRaWAN stack writes 12.5 s as 12s500.
                    let time = match &text[time] {
                        [whole @ .., b's', a, b, c] => &[whole, &[b'.', *a, *b, *c]].concat(),
                        time => time,
                    };
                    row.record.extend([time, tag, date]);
                    return Ok(true);
                }
                Err(Some(other)) if is_picked() => {
                    example.get_or_insert((line, quoted(&text[other.span]), other.place.0));
                    others += 1;
                    "skipped {lines} whose time is cut short, or on another clock"
                }
                Err(Some(_)) => "--match left out {lines}",
                Err(None) => "skipped {lines} with no time",
            };
            cx.tally(line, warning);
            // Each wake from deep sleep is a boot, whose one line may be no earlier than the last.
            if is_millis && row.text.starts_with(b"rst:0x") && std::mem::take(&mut has_run) {
                row.record.push_field(b"1");
                row.is_unmatched = true;
                return Ok(true);
            }
        }
        if let (Some((line, time, other)), Format::Found(rule)) = (&example, &format)
            && (timed == 0 || (others > 2 && 9 * others > timed))
        {
            let (others, [other, own]) =
                (counted(others, "line"), [*other, rule.place.0].map(pattern));
            refuse!(*line => "{others} have a time like {time}, and {timed} have one on another clock; pick the requests of one clock with --match, such as --match '{other}' for these or --match '{own}' for the others");
        }
        Ok(false)
    })
}

/// A regex for the lines that have a time of this `form`.
fn pattern(form: Form) -> &'static str {
    match form {
        Form::Date(true) => r"\d{4}\D\d+\D\d+\D+\d+:\d\d",
        Form::Date(false) => r"[a-z]\W+\d+\W[\d ]+:\d\d|(^|[^\d-])\d\d?[-/.]\d\d?\S* \d+:\d\d",
        Form::Clock => r"(^|\D\W)\d+:\d\d:\d\d|^\W\d+:\d\d:\d\d",
        Form::Millis => r"[EWIDV] \(\d+\)|\d\]\[[EWIDV]\]",
        Form::Seconds => r"^\D*(?<time>\d+\.\d+)",
        Form::Number(_) => r"^(\D*|.*?\s)(?<time>\d+)[^\d:.]",
    }
}

/// The end of `before`, if it is a weekday or could be part of a date.
fn stray_date(before: &[u8]) -> &[u8] {
    static STRAY: LazyLock<Regex> = LazyLock::new(|| {
        time_pattern(r"\b(?: WEEKDAY | [a-z]{3,}\.?\ +\d\d?\ | \d+[-/]\d[\d/-]*[\]\[\ ]+ )$")
    });
    STRAY.find(before).map_or(b"", |found| found.as_bytes())
}

/// As `uplink` in `<inf> uplink: sent` or `sent (uplink src/uplink.rs:7)`, `usb` in `usb 1-1: reset`,
/// or `cron` in `pi cron[7]: run`.
fn tag(text: &[u8]) -> &[u8] {
    let (mut name, words) = (&b""[..], text.split(|&byte| byte == b' '));
    let place = text.rsplit(|&byte| byte == b'(').next().unwrap_or(name);
    if place.ends_with(b")") && place.windows(4).any(|part| part == b".rs:") {
        return place.split(|&byte| byte == b' ').next().unwrap_or(name);
    } else if let Some(found) = TO_TAG.find(text) {
        let mut parts = found.as_bytes().rsplit(|byte| b" [/#:(".contains(byte));
        return parts.find(|part| !b"-".starts_with(part)).unwrap_or(name);
    }
    for word in words.filter(|word| !word.is_empty()).take(6) {
        if word[0].is_ascii_alphabetic() {
            let end = word.iter().position(|byte| b"[(:".contains(byte));
            name = &word[..end.unwrap_or(word.len())];
        }
        if word.len() > 1 && word.ends_with(b":") && !name.is_empty() {
            return name;
        }
    }
    b""
}
